package thermal

import (
	"math"
	"strings"
	"testing"

	"gproxy/classify"
)

func TestWeightsThatCouldMisleadAreRefused(t *testing.T) {
	const good = `{"version": 1, "terms": {"span": 0.1}, "scale": "none", "filled": 1}`
	if w, err := ParseWeights([]byte(good)); err != nil || w.Risk(classify.Wave, &Features{SpanMM: 10}) != 50 || w.Status(classify.Wave) != Uncalibrated {
		t.Errorf("got %+v, %v", w, err)
	}
	for _, c := range [][3]string{
		{`"version": 1`, `"version": 3, "new": 0`, "version is 3"},
		{"0.1", "-0.1", "span is -0.1"},
		{"0.1", "1e300", "span is 1e+300"},
		{`"span"`, `"spam"`, `a term is "spam"`},
		{"none", "colour", `scale is "colour"`},
		{`"filled": 1`, `"filled": 0`, "filled is 0"},
		{`"filled"`, `"others": {"scale": "none"}, "filled"`, "filled is 0"},
		{`"filled"`, `"status": "CALIBRATED", "filled"`, "unknown field"},
	} {
		if _, err := ParseWeights([]byte(strings.Replace(good, c[0], c[1], 1))); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("got %v, want %q", err, c[2])
		}
	}
}

func TestVersion1KeepsItsMeaning(t *testing.T) {
	w, err := ParseWeights([]byte(`{"version": 1, "terms": {"span": 0.05, "hot_time": 0.1}, "scale": "none", "filled": 1,
		"fit": {"kinds": ["slope", "wave"], "max_span_mm": 20, "soft_c": [60]},
		"failure": {"kinds": ["slope", "wave"], "intercept": -5, "slope": 0.1, "general": true}}`))
	if err != nil {
		t.Fatal(err)
	}
	f := &Features{SpanMM: 10, Observables: Observables{HotS: 5}, Polymer: pla}
	if d, chance := w.Deviation(classify.Slope, f), w.FailureChance(classify.Slope, f); d.MM != 1 || !d.Extrapolated || *chance != 0.5 {
		t.Errorf("a slope deviates by %v, and fails with a chance of %g", d, *chance)
	}
	if w.Risk(classify.Wave, f) != 50 || !strings.HasPrefix(w.Status(classify.Wave), FailureRisk) {
		t.Errorf("a wave has the risk %g, %s", w.Risk(classify.Wave, f), w.Status(classify.Wave))
	}
	if w.Risk(classify.Slope, f) != DefaultWeights().Risk(classify.Slope, f) || w.Status(classify.Slope) != Uncalibrated {
		t.Error("it has a say in the risk of a slope")
	}
}

func FuzzParseWeights(f *testing.F) {
	f.Add(defaultWeights)
	f.Fuzz(func(t *testing.T, data []byte) {
		if w, err := ParseWeights(data); err == nil {
			risk := w.Risk(classify.Wave, &Features{SpanMM: 500, Polymer: Polymer{ExpansionPPMK: 500, SoftC: 400, StiffnessGPa: 0.001, Filled: true}})
			if math.IsNaN(risk) || risk < 0 || risk > 100 {
				t.Errorf("the risk is %g", risk)
			}
		}
	})
}
