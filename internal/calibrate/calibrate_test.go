package calibrate

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify"
	"gproxy/internal/testkit"
	"gproxy/planner/material"
	"gproxy/thermal"
)

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*math.Abs(want) }

// truth is a world in which overhangs deviate more than in the study.
func truth() *thermal.Weights {
	return &thermal.Weights{Formula: thermal.Formula{
		Terms: thermal.Terms{thermal.TermBase: 0.5, thermal.TermSpanSquared: 0.001}, Scale: thermal.ScaleExpansion, Filled: 0.5,
	}}
}

// asKind makes the prints of another kind than waves, with risks that do not follow their spans.
func asKind(set *Set, kind classify.Kind) *Set {
	for i := range set.Samples {
		s := &set.Samples[i]
		s.Kind, s.RiskKind, s.Risk = kind.String(), kind.String(), new(100*s.Features.Reheat)
	}
	return set
}

// prints makes one of each of five geometries in each of four materials, measured with a relative noise.
func prints(seed uint64, noise float64) *Set {
	random, set := rand.New(rand.NewPCG(seed, 0)), &Set{Measure: "curl"}
	for _, name := range []string{"PLA", "ABS", "PLA-CF", "PA-GF"} {
		for geometry := range 5 {
			s := Sample{ID: fmt.Sprint(seed, name, geometry), Material: name, Geometry: fmt.Sprint(geometry), Kind: "wave", RiskKind: "wave"}
			s.Features = thermal.Features{SpanMM: float64(3 + 6*geometry), Polymer: material.BuiltIn().Find(name).Polymer}
			s.Features.Observables = thermal.Observables{HotAboveS: 20 * random.Float64(), HotS: 20 * random.Float64(), Reheat: random.Float64()}
			s.MeasuredMM = new(truth().Curl(&s.Features) * math.Exp(noise*random.NormFloat64()))
			set.Samples = append(set.Samples, s)
		}
	}
	return set
}

func fit(t *testing.T, set *Set, inUse *thermal.Weights) *Result {
	t.Helper()
	result, err := Run(t.Context(), set, inUse)
	testkit.Check(t, err)
	return result
}

func TestAFitRecoversTheWeightsThatMadeTheData(t *testing.T) {
	result := fit(t, prints(1, 0.02), thermal.DefaultWeights())
	got, want := result.Weights, truth()
	if got == nil || got.Scale != want.Scale || !near(got.Filled, want.Filled, 0.1) ||
		!slices.EqualFunc(got.Terms[:], want.Terms[:], func(a, b float64) bool { return near(a, b, 0.1) }) {
		t.Fatalf("got %+v from %+v", got, result.Deviation)
	}
	if status := got.Status(classify.Wave); status != "CALIBRATED_ENGINEERING_DELTA (20 prints, 5 geometries, 4 materials)" {
		t.Errorf("the status is %q", status)
	}
	if got.Deviation(classify.Cantilever, &thermal.Features{}) != nil {
		t.Error("it makes a claim for cantilevers, which it has not seen")
	}
}

func TestPrintsOfOtherKindsGiveADeviationAndChangeNoRisk(t *testing.T) {
	set, shipped := asKind(prints(1, 0.02), classify.Cantilever), thermal.DefaultWeights()
	w, s := fit(t, set, shipped).Weights, &set.Samples[13]
	if d := w.Deviation(classify.Cantilever, &s.Features); d == nil || !near(d.MM, *s.MeasuredMM, 0.1) {
		t.Errorf("expects %v of a print that measured %g", d, *s.MeasuredMM)
	}
	if w.Formula != shipped.Formula || w.Status(classify.Cantilever) != thermal.Uncalibrated || w.Deviation(classify.Bridge, &s.Features) != nil {
		t.Errorf("got %+v", w)
	}
}

func TestAVersion1FitOfOtherKindsIsNotReplacedByAWorseOne(t *testing.T) {
	inUse := truth()
	inUse.Fit = &thermal.Fit{Evidence: thermal.Evidence{Kinds: []string{"cantilever"}}}
	if result := fit(t, asKind(prints(3, 0.25), classify.Cantilever), inUse); result.Weights != nil {
		t.Errorf("got %+v", result.OtherDeviation)
	}
}

func TestTheCurveIsFittedToTheRiskThatIsReported(t *testing.T) {
	set := asKind(judged(func(s *Sample) bool { return s.Features.Reheat > 0.6 }), classify.Slope)
	for i := range 10 { // on the old scale, and against the trend
		set.Samples = append(set.Samples, Sample{Kind: "slope", RiskKind: "slope", Passed: new(i%2 == 0)})
	}
	w := fit(t, set, truth()).Weights
	if evenAt := -w.Failure.Intercept / w.Failure.Slope; !near(evenAt, 60, 0.1) || w.Failure.Prints != 60 || set.Unscored() != 10 {
		t.Errorf("the odds are even at %g, from %+v", evenAt, w.Failure)
	}
	slope := &thermal.Features{Polymer: set.Samples[0].Features.Polymer, Strands: thermal.Strands{LengthMM: 50, Loose: 1, Heat: thermal.Heat{TrailMM: 900}}}
	if got, want := *w.FailureChance(classify.Slope, slope), w.Failure.Chance(w.Risk(classify.Slope, slope)); got != want {
		t.Errorf("the chance is %g, want %g", got, want)
	}
	if w.Status(classify.Slope) != thermal.Uncalibrated || w.Failure.General {
		t.Errorf("slopes have raised a status: %+v", w.Failure)
	}
}

func TestACurveGoesOnlyWithTheFormulaThatItWasFittedTo(t *testing.T) {
	for _, c := range []struct {
		curve  thermal.Failure
		refit  classify.Kind
		stands bool
	}{
		{thermal.Failure{Evidence: thermal.Evidence{Kinds: []string{"wave"}}}, classify.Wave, false},
		{thermal.Failure{Evidence: thermal.Evidence{Kinds: []string{"slope"}}}, classify.Wave, true},
		{thermal.Failure{Evidence: thermal.Evidence{Kinds: []string{"slope"}}, OfCurl: true}, classify.Wave, false},
		{thermal.Failure{Evidence: thermal.Evidence{Kinds: []string{"slope"}}, OfCurl: true}, classify.Slope, true},
	} {
		inUse := *thermal.DefaultWeights()
		inUse.Failure = &c.curve
		if r := fit(t, asKind(prints(1, 0.02), c.refit), &inUse); (r.Weights.Failure != nil) != c.stands || (r.Withdrawn == "") != c.stands {
			t.Errorf("%+v: the curve is %+v, withdrawn %q", c, r.Weights.Failure, r.Withdrawn)
		}
	}
}

func TestAHeldOutGroupHasNoSayInItsOwnPrediction(t *testing.T) {
	for _, by := range []grouping{byMaterial, byGeometry} {
		samples := prints(2, 0.3).Samples
		before := holdOut(samples, by, 1).predictedMM
		_, members := groups(samples, by)
		for i, index := range members[0] {
			samples[index].MeasuredMM = new(float64(50 - 9*i))
		}
		after := holdOut(samples, by, 1).predictedMM
		if !slices.Equal(pick(before, members[0]), pick(after, members[0])) || slices.Equal(before, after) {
			t.Errorf("changing group %v took the predictions from %v to %v", members[0], before, after)
		}
	}
}

func TestShuffledOrConstantOutcomesInstallNothing(t *testing.T) {
	for seed := range uint64(4) {
		set := prints(seed, 0.1)
		s := set.Samples
		rand.New(rand.NewPCG(seed, 1)).Shuffle(len(s), func(i, j int) { s[i].MeasuredMM, s[j].MeasuredMM = s[j].MeasuredMM, s[i].MeasuredMM })
		for i := 0; seed == 0 && i < len(s); i++ {
			s[i].MeasuredMM = new(0.0)
		}
		if result := fit(t, set, thermal.DefaultWeights()); result.Weights != nil || !strings.Contains(result.Deviation.Refused, "chance") {
			t.Errorf("seed %d: %+v", seed, result.Deviation)
		}
	}
}

func TestAFitThatDoesWorseThanTheOneInUseIsRefused(t *testing.T) {
	if result := fit(t, prints(3, 0.25), truth()); result.Weights != nil || !strings.Contains(result.Deviation.Refused, "in use") {
		t.Errorf("got %+v", result.Deviation)
	}
}

func TestAFitThatOrdersPrintsAsTheWeightsInUseDoTiesWithThem(t *testing.T) {
	// Only the span counts, so any weights give one order, while each fold's level differs with the noise.
	inUse := &thermal.Weights{Formula: thermal.Formula{Terms: thermal.Terms{thermal.TermSpan: 1}, Scale: thermal.ScaleNone, Filled: 1}}
	set := prints(9, 0)
	for i := range set.Samples {
		s := &set.Samples[i]
		s.Features = thermal.Features{SpanMM: s.Features.SpanMM, Polymer: set.Samples[0].Features.Polymer}
		s.MeasuredMM = new(0.1 * s.Features.SpanMM * (1 + 0.05*float64(i/5)))
	}
	d := fit(t, set, inUse).Deviation
	pooled := spearman(predictions(d.formula, d.samples, unseenMM), each(d.samples, measuredMM))
	if d.New.Spearman != d.InUse.Spearman || d.Refused != "" || pooled >= d.InUse.Spearman {
		t.Errorf("%+v against %+v, pooled %g, refused %q", d.New, d.InUse, pooled, d.Refused)
	}
	d.New.Spearman -= 0.001
	if !strings.Contains(d.objection(), "ranks these prints worse") {
		t.Error("a slightly worse ranking would be installed")
	}
}

func TestTheWeightsInUseGetNoCreditForPrintsThatTheyWereFittedTo(t *testing.T) {
	set := prints(4, 0.15)
	first := fit(t, set, thermal.DefaultWeights())
	if first.Weights == nil {
		t.Fatalf("got %+v", first.Deviation)
	}
	heldOutMM := each(set.Samples, func(s *Sample) float64 { return first.Weights.Fit.HeldOutMM[s.ID] })
	want := Skill{spearman(heldOutMM, each(set.Samples, measuredMM)), first.Deviation.New.ErrorFactor}
	if again := fit(t, set, first.Weights); again.Weights == nil || *again.Deviation.InUse != want {
		t.Errorf("held out they had %+v, and in use %+v", want, again.Deviation.InUse)
	}
}

func TestTooLittleDataSaysWhatIsMissing(t *testing.T) {
	set := prints(5, 0)
	set.Samples = set.Samples[:4]
	set.Samples[0].Passed = new(false)
	_, err := Run(t.Context(), set, thermal.DefaultWeights())
	for _, want := range []string{"12 prints with a measured curl (have 4)", "2 materials among them (have 1)", "5 prints that failed (have 1)"} {
		if !errors.Is(err, ErrTooFew) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "geometries among them (have 4)") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFitThatWouldCoverNoKindIsNotMade(t *testing.T) {
	set := prints(5, 0)
	for i := range set.Samples {
		s := &set.Samples[i]
		s.Kind, s.Risk, s.Passed = fmt.Sprint(i%4), new(float64(i)), new(i < 10)
		s.RiskKind = s.Kind
	}
	if _, err := Run(t.Context(), set, truth()); strings.Count(fmt.Sprint(err), "6 prints of one kind") != 2 {
		t.Errorf("got %v", err)
	}
}

// judged gives sixty prints only a verdict.
func judged(fails func(*Sample) bool) *Set {
	set := &Set{Samples: slices.Concat(prints(6, 0).Samples, prints(7, 0).Samples, prints(8, 0).Samples)}
	for i := range set.Samples {
		s := &set.Samples[i]
		s.Passed, s.MeasuredMM = new(!fails(s)), nil
	}
	return set
}

func TestOnlyFailuresThatRiseWithinGeometriesAndMaterialsRaiseTheStatus(t *testing.T) {
	for _, c := range []struct {
		name  string
		fails func(*Sample) bool
		want  string
	}{
		{"by score", func(s *Sample) bool { return truth().Curl(&s.Features) > 0.8 }, "CALIBRATED_FAILURE_RISK (60 prints, 5 geometries, 4 materials)"},
		{"one material always fails", func(s *Sample) bool { return s.Material == "ABS" }, thermal.Uncalibrated},
		{"one geometry always fails", func(s *Sample) bool { return s.Geometry == "4" }, thermal.Uncalibrated},
	} {
		w := fit(t, judged(c.fails), truth()).Weights
		if w == nil || w.Status(classify.Wave) != c.want || w.Status(classify.Cantilever) != thermal.Uncalibrated {
			t.Fatalf("%s: got %+v", c.name, w)
		}
		if low, high := w.Failure.Chance(20), w.Failure.Chance(80); low > 0.15 || high < 0.5 {
			t.Errorf("%s: the chance of failure goes from %.2f to %.2f", c.name, low, high)
		}
	}
}

func TestOutcomesThatContradictAClaimWithdrawIt(t *testing.T) {
	claimed := fit(t, judged(func(s *Sample) bool { return truth().Curl(&s.Features) > 1 }), truth()).Weights
	result := fit(t, judged(func(s *Sample) bool { return s.Features.Reheat > 0.5 }), claimed)
	if result.Failure.Refused == "" || result.Weights == nil || result.Weights.Failure != nil {
		t.Errorf("got %+v and %+v", result.Failure, result.Weights)
	}
}

func TestAThresholdIsSuggestedOnlyForTheObservableThatParts(t *testing.T) {
	result := fit(t, judged(func(s *Sample) bool { return s.Features.SpanMM > 18 }), truth())
	if got, want := result.Failure.Thresholds, []Threshold{{Flag: "max-wave-span", Effect: "raises an alarm", Value: 18, Caught: 24}}; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestRankStatisticsMatchSumsDoneByHand(t *testing.T) {
	// The ranks are 1, 2.5, 2.5, 4 and 1, 3, 2, 4.
	if got := spearman([]float64{1, 5, 5, 90}, []float64{0.1, 0.3, 0.2, 0.4}); !near(got, 4.5/math.Sqrt(4.5*5), 1e-12) {
		t.Errorf("Spearman is %g", got)
	}
	// Of four pairs, three are in order and one is tied.
	if got := auc([]float64{1, 5, 5, 90}, []float64{0, 0, 1, 1}); got != 3.5/4 {
		t.Errorf("AUC is %g", got)
	}
}

func TestCountingRanksAResamplingAsSortingDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.SampledFrom([]float64{-1, 0, 0.3, 7, 90}), 1, 20).Draw(t, "values")
		drawn := rapid.SliceOfN(rapid.IntRange(0, len(values)-1), len(values), len(values)).Draw(t, "drawn")
		if got, want := rerank(pick(ranks(values), drawn)), ranks(pick(values, drawn)); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestNoNonNegativeStepImprovesTheLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, least int) (values []float64) {
			for _, value := range rapid.SliceOfN(rapid.IntRange(least, 9), 5, 5).Draw(t, name) {
				values = append(values, float64(value))
			}
			return values
		}
		x, y, weights := draw("x", 0), draw("y", 0), draw("weights", 1)
		loss := func(intercept, slope float64) (sum float64) {
			for i := range x {
				miss := intercept + slope*x[i] - y[i]
				sum += weights[i] * miss * miss
			}
			return sum
		}
		a, b := nonNegativeLine(x, y, weights)
		for _, step := range [][2]float64{{1e-3, 0}, {-1e-3, 0}, {0, 1e-3}, {0, -1e-3}} {
			if !(min(a, b) >= 0) || loss(max(a+step[0], 0), max(b+step[1], 0)) < loss(a, b)-1e-9 {
				t.Fatalf("%g + %g x is improved by %v", a, b, step)
			}
		}
	})
}

func BenchmarkRun(b *testing.B) {
	for _, count := range []int{40, 400, 4000} {
		set := &Set{}
		for seed := range count / 20 {
			set.Samples = append(set.Samples, prints(uint64(seed), 0.3).Samples...)
		}
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				_, err := Run(b.Context(), set, thermal.DefaultWeights())
				testkit.Check(b, err)
			}
		})
	}
}
