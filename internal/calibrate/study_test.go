package calibrate

import (
	"fmt"
	"maps"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/internal/config"
	"gproxy/internal/receipts"
	"gproxy/internal/testkit"
	"gproxy/thermal"
)

const refit = `refit as "The shipped weights" in docs/developers.md says`

func study(t testing.TB) *Set {
	t.Helper()
	file, err := os.Open("study.csv")
	testkit.Check(t, err)
	defer file.Close()
	set, err := ReadTable(file, false)
	testkit.Check(t, err)
	return set
}

func TestTheShippedWeightsAndTheManualFollowFromTheCommittedTable(t *testing.T) {
	shipped := thermal.DefaultWeights()
	result := fit(t, study(t), shipped)
	got := result.Fitted(shipped)
	// Processors round differently, which can show in the fourth digit.
	same := func(a, b float64) bool { return near(a, b, 2e-3) }
	numbers := func(w *thermal.Weights) []float64 {
		return append(w.Terms[:], w.Filled, w.Fit.LowRatio, w.Fit.HighRatio, w.Fit.MaxSpanMM)
	}
	if !slices.EqualFunc(numbers(got), numbers(shipped), same) || !maps.EqualFunc(got.Fit.HeldOutMM, shipped.Fit.HeldOutMM, same) ||
		got.Scale != shipped.Scale || !reflect.DeepEqual(got.Fit.Evidence, shipped.Fit.Evidence) || got.Fit.Credit != shipped.Fit.Credit || got.Fit.Covered != shipped.Fit.Covered {
		t.Errorf("the table gives %s, and %s is shipped; %s", spell(&got.Formula), spell(&shipped.Formula), refit)
	}
	d := result.Deviation
	manualSays(t, fmt.Sprintf("| %v | %v |", d.Material.Spearman, d.Geometry.Spearman))
	manualSays(t, fmt.Sprintf("| %v | %v |", d.Material.Baseline, d.Geometry.Baseline))
	manualSays(t, spell(&shipped.Formula))
}

func manualSays(t *testing.T, want string) {
	t.Helper()
	manual, err := os.ReadFile(testkit.Repo("docs", "developers.md"))
	testkit.Check(t, err)
	if !strings.Contains(string(manual), want) {
		t.Errorf("docs/developers.md does not say %q", want)
	}
}

// The study's TS00 is its TS01 in PLA with nothing on top of the waves.
func TestTheManualGivesWhatTheLayersAboveExplain(t *testing.T) {
	bare := study(t).Samples[0]
	bare.Features.AboveMM = 0
	for name, factor := range map[string]func(aboveMM float64) float64{
		"span²":                         func(float64) float64 { return 1 },
		"span² × thickness above":       func(aboveMM float64) float64 { return aboveMM },
		"span², if anything lies above": func(aboveMM float64) float64 { return math.Ceil(min(aboveMM, 1)) },
	} {
		samples := slices.Concat(study(t).Samples, []Sample{bare})
		for i := range samples {
			samples[i].Features.SpanMM *= math.Sqrt(factor(samples[i].Features.AboveMM))
		}
		fitted := samples[:len(samples)-1]
		d := fitDeviation(&Set{}, "waves", fitted, nil)
		manualSays(t, fmt.Sprintf("| %s | %.2f | %.2f | %.2f mm |", name, d.Material.Spearman.Value, d.Geometry.Spearman.Value, predictMM(d.formula, &samples[len(fitted)])))
	}
	if !thermal.DefaultWeights().Deviation(classify.Wave, &bare.Features).Extrapolated {
		t.Error("a bare wave passes for one like the study's")
	}
}

func TestTheCommittedTableFollowsFromTheStudysGCode(t *testing.T) {
	committed, fresh := study(t), study(t)
	testkit.Check(t, fresh.MeasureFeatures(t.Context(), testkit.Shared(t, "study"), config.Instance{State: t.TempDir()}))
	for i, s := range fresh.Samples {
		got, want := thermal.DefaultWeights().Curl(&s.Features), thermal.DefaultWeights().Curl(&committed.Samples[i].Features)
		if s.Kind != "wave" || !near(got, want, 0.03) {
			t.Errorf("%s is a %s that scores %.3f, and %.3f in the table; %s", s.ID, s.Kind, got, want, refit)
		}
	}
}

func TestTheShippedWeightsClaimOnlyWavesLikeTheStudys(t *testing.T) {
	w, pla := thermal.DefaultWeights(), study(t).Samples[0].Features
	if status := w.Status(classify.Wave); status != "CALIBRATED_ENGINEERING_DELTA (36 prints, 6 geometries, 6 materials)" {
		t.Errorf("a wave's status is %q", status)
	}
	for _, kind := range []classify.Kind{classify.Cantilever, classify.Bridge, classify.Slope, classify.Unknown} {
		if w.Status(kind) != thermal.Uncalibrated || w.Deviation(kind, &pla) != nil || w.FailureChance(classify.Wave, &pla) != nil {
			t.Errorf("it makes a claim for %q", kind)
		}
	}
	wide, nylon := pla, pla
	wide.SpanMM, nylon.Polymer.SoftC = 40, 56
	if w.Deviation(classify.Wave, &pla).Extrapolated || !w.Deviation(classify.Wave, &wide).Extrapolated || !w.Deviation(classify.Wave, &nylon).Extrapolated {
		t.Error("it does not tell the study's range from what lies beyond")
	}
}

func TestReceiptsOfOneShapeAreOneGeometryWhateverTheirNames(t *testing.T) {
	receipt := func(job, material string, spanMM float64) *receipts.Receipt {
		r := &receipts.Receipt{ID: job, Job: &job, Ended: receipts.Done, Outcome: receipts.Outcome{Passed: new(true)}}
		r.Geometry.Regions = []receipts.Region{
			{Kind: "bridge", Material: material, Features: thermal.Features{SpanMM: 50}},
			{Kind: "wave", Material: material, Features: thermal.Features{SpanMM: spanMM, AreaMM2: 20 * spanMM}},
		}
		return r
	}
	named, unjudged := receipt("named", "PLA", 20), receipt("unjudged", "PLA", 20)
	named.Geometry.Label, unjudged.Outcome.Passed = new("Thick"), nil
	set, leftOut := FromReceipts([]*receipts.Receipt{
		receipt("damaged", "PLA", 1e300),
		unjudged, named, receipt("mystery", "unknown", 20), receipt("short", "PLA", 10), receipt("b", "ABS", 20.4), receipt("a", "PLA", 20),
	})
	names, members := groups(set.Samples, byGeometry)
	if got := fmt.Sprint(names, members, len(leftOut)); got != "[10 mm over 200 mm2 20 mm over 400 mm2 thick] [[2] [0 1] [3]] 2" {
		t.Errorf("got %s", got)
	}
}

func TestAVerdictIsAboutTheRiskiestRegionAndACurlAboutTheWidestWave(t *testing.T) {
	r := &receipts.Receipt{Version: receipts.Version, Ended: receipts.Done, Outcome: receipts.Outcome{Passed: new(false)}}
	r.Geometry.Regions = []receipts.Region{
		{Kind: "slope", Material: "PLA", Risk: 80}, {Kind: "wave", Material: "PLA", Risk: 30, Features: thermal.Features{SpanMM: 20}},
	}
	old := *r
	old.Version = 1
	fromReceipts, _ := FromReceipts([]*receipts.Receipt{&old, r})
	var table strings.Builder
	testkit.Check(t, fromReceipts.WriteTable(&table))
	fromTable, err := ReadTable(strings.NewReader(table.String()), false)
	testkit.Check(t, err)
	for _, set := range []*Set{fromReceipts, fromTable} {
		if s := &set.Samples[0]; riskOf(truth(), s) != 80 || s.Features.SpanMM != 20 || set.Samples[1].scored() {
			t.Errorf("got %+v", set.Samples)
		}
	}
}

func FuzzReadTable(f *testing.F) {
	var seed strings.Builder
	set := study(f)
	set.Samples = set.Samples[:2]
	testkit.Check(f, set.WriteTable(&seed))
	f.Add(seed.String())
	f.Fuzz(func(t *testing.T, text string) {
		set, err := ReadTable(strings.NewReader(text), false)
		if err != nil {
			return
		}
		if measured := where(set.Samples, func(s *Sample) bool { return s.MeasuredMM != nil }); len(measured) > 0 {
			if w := fitFormula(measured, 1); !(predictMM(w, &measured[0]) > 0) {
				t.Errorf("the fit is %+v", w)
			}
		}
	})
}
