package calibrate

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"gproxy/planner/material"
	"gproxy/thermal"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func near(got, want, share float64) bool { return math.Abs(got-want) <= share*math.Abs(want) }

// truth is a world in which reheating from above matters, unlike the study's.
func truth() *thermal.Weights {
	return &thermal.Weights{
		Terms: thermal.Terms{thermal.TermBase: 0.2, thermal.TermSpanSquared: 0.003, thermal.TermHotTimeAbove: 0.05},
		Scale: thermal.ScaleExpansion, Filled: 0.5,
	}
}

// prints makes one of each of five geometries in each of four materials, measured with a relative noise.
func prints(seed uint64, noise float64) *Set {
	random, set := rand.New(rand.NewPCG(seed, 0)), &Set{Measure: "curl"}
	for _, name := range []string{"PLA", "ABS", "PLA-CF", "PA-GF"} {
		for geometry := range 5 {
			s := Sample{ID: fmt.Sprint(seed, name, geometry), Material: name, Geometry: fmt.Sprint(geometry), Kind: "cantilever"}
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
	must(t, err)
	return result
}

func TestAFitRecoversTheWeightsThatMadeTheData(t *testing.T) {
	result := fit(t, prints(1, 0.02), thermal.DefaultWeights())
	got, want := result.Weights, truth()
	if got == nil || got.Scale != want.Scale || !near(got.Filled, want.Filled, 0.1) ||
		!slices.EqualFunc(got.Terms[:], want.Terms[:], func(a, b float64) bool { return near(a, b, 0.1) }) {
		t.Fatalf("got %+v from %+v", got, result.Deviation)
	}
	if status := got.Status("cantilever"); status != "CALIBRATED_ENGINEERING_DELTA (20 prints, 5 geometries, 4 materials)" {
		t.Errorf("the status is %q", status)
	}
	if got.Status("wave") != thermal.Uncalibrated || got.Deviation("wave", &thermal.Features{}) != nil {
		t.Error("it makes a claim for waves, which it has not seen")
	}
}

func TestAHeldOutGroupHasNoSayInItsOwnPrediction(t *testing.T) {
	for _, by := range holdOuts {
		samples := prints(2, 0.3).Samples
		before := holdOut(samples, by, 1).PredictedMM
		_, members := groups(samples, by)
		for i, index := range members[0] {
			samples[index].MeasuredMM = new(float64(50 - 9*i))
		}
		after := holdOut(samples, by, 1).PredictedMM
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
	inUse := &thermal.Weights{Terms: thermal.Terms{thermal.TermSpan: 1}, Scale: thermal.ScaleNone, Filled: 1}
	set := prints(9, 0)
	for i := range set.Samples {
		s := &set.Samples[i]
		s.Features = thermal.Features{SpanMM: s.Features.SpanMM, Polymer: set.Samples[0].Features.Polymer}
		s.MeasuredMM = new(0.1 * s.Features.SpanMM * (1 + 0.05*float64(i/5)))
	}
	d := fit(t, set, inUse).Deviation
	pooled := spearman(predictions(d.weights, d.samples, unseenMM), each(d.samples, measuredMM))
	if d.New.Spearman != d.InUse.Spearman || d.Refused != "" || pooled >= d.InUse.Spearman {
		t.Errorf("%+v against %+v, pooled %g, refused %q", d.New, d.InUse, pooled, d.Refused)
	}
	if d.New.Spearman -= 0.001; !strings.Contains(d.objection(), "ranks these prints worse") {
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
	if again := fit(t, set, first.Weights); again.Weights == nil || again.Deviation.InUse != want {
		t.Errorf("held out they had %+v, and in use %+v", want, again.Deviation.InUse)
	}
}

func TestTooLittleDataSaysWhatIsMissing(t *testing.T) {
	set := prints(5, 0)
	set.Samples = set.Samples[:4]
	set.Samples[0].Passed = new(false)
	_, err := Run(t.Context(), set, thermal.DefaultWeights())
	for _, want := range []string{"12 prints with a measured curl (have 4)", "2 materials among them (have 1)", "5 prints that failed (have 1)"} {
		if !errors.Is(err, ErrTooFew) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "geometries") {
			t.Errorf("got %v, want %q", err, want)
		}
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
		{"by score", func(s *Sample) bool { return truth().Curl(&s.Features) > 1 }, "CALIBRATED_FAILURE_RISK (60 prints, 5 geometries, 4 materials)"},
		{"one material always fails", func(s *Sample) bool { return s.Material == "ABS" }, thermal.Uncalibrated},
		{"one geometry always fails", func(s *Sample) bool { return s.Geometry == "4" }, thermal.Uncalibrated},
	} {
		w := fit(t, judged(c.fails), truth()).Weights
		if w == nil || w.Status("cantilever") != c.want || w.Status("wave") != thermal.Uncalibrated {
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
	if got, want := result.Failure.Thresholds, []Threshold{{Flag: "max-span", Value: 18, Caught: 24}}; !slices.Equal(got, want) {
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

func TestNoNonNegativeStepImprovesTheSolution(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		design, target, x := mat.NewDense(15, 4, nil), mat.NewVecDense(15, nil), make([]float64, 4)
		design.Apply(func(int, int, float64) float64 { return random.Float64() }, design)
		for i := range 15 {
			target.SetVec(i, design.At(i, 0)-design.At(i, 1)+random.Float64())
		}
		solveNonNegative(x, design, target)
		var residual, slope mat.VecDense
		residual.MulVec(design, mat.NewVecDense(4, x))
		residual.SubVec(&residual, target)
		slope.MulVec(design.T(), &residual)
		for j, weight := range x {
			if weight < 0 || slope.AtVec(j) < -1e-5 || weight > 0 && slope.AtVec(j) > 1e-5 {
				t.Fatalf("at %v the slope is %v", x, slope.RawVector().Data)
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
				must(b, err)
			}
		})
	}
}
