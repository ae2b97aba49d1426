package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gproxy/classify"
	"gproxy/thermal"
)

const (
	minOfEach = 5 // passes, and failures
	several   = 3 // geometries and materials that must each show the rise
)

// FailureFit is the probability of failure against the score.
type FailureFit struct {
	thermal.Failure
	Failures int      `json:"failures"`
	AUC      Interval `json:"auc"`
	// These count the groups within which failure rises with the score.
	RisingGeometries int         `json:"rising_geometries"`
	RisingMaterials  int         `json:"rising_materials"`
	Thresholds       []Threshold `json:"thresholds"`
	// Refused says why the curve should not be used, or is empty.
	Refused string `json:"refused"`
}

// Threshold is the setting of a gate that best parts failures from passes.
type Threshold struct {
	Flag        string  `json:"flag"`
	Effect      string  `json:"effect"` // of the gate, on what is above Value
	Value       float64 `json:"value"`
	Caught      int     `json:"failures_above"`
	FalseAlarms int     `json:"passes_above"`
}

func failed(s *Sample) float64 {
	if *s.Passed {
		return 0
	}
	return 1
}

func lackForFailure(samples []Sample) []string {
	failures := int(floats.Sum(each(samples, failed)))
	return lacks(need{"prints that passed", len(samples) - failures, minOfEach}, need{"prints that failed", failures, minOfEach})
}

// riskOf returns the risk that some weights report for a print.
func riskOf(w *thermal.Weights, s *Sample) float64 {
	if s.riskIsOfWaves() {
		return w.Risk(classify.Wave, &s.Features)
	}
	return *s.Risk
}

// unseenRisk is riskOf without the advantage of a formula fitted to the print. A print's
// curl and its verdict go together, so a score fitted to the one would flatter the other.
func unseenRisk(w *thermal.Weights, s *Sample) float64 {
	if wasFittedTo(&w.Formula, s) {
		heldOut := thermal.Formula{Terms: thermal.Terms{thermal.TermBase: w.Fit.HeldOutMM[s.ID]}, Scale: thermal.ScaleNone, Filled: 1}
		w = &thermal.Weights{Formula: heldOut}
	}
	return riskOf(w, s)
}

// fitFailure fits the curve to the risks as they are reported, and judges it by the unseen ones.
func fitFailure(samples []Sample, w *thermal.Weights) *FailureFit {
	unseen := func(s *Sample) float64 { return unseenRisk(w, s) }
	outcomes := each(samples, failed)
	f := &FailureFit{Failures: int(floats.Sum(outcomes)), AUC: bootstrap(aucOfRanks, each(samples, unseen), outcomes), Thresholds: thresholds(samples)}
	f.Evidence = evidence(samples, byRiskKind)
	intercept, slope := logistic(each(samples, func(s *Sample) float64 { return riskOf(w, s) }), outcomes)
	f.Intercept, f.Slope = significant(intercept), significant(slope)
	f.RisingGeometries, _ = risingWithin(samples, byGeometry, unseen)
	f.RisingMaterials, _ = risingWithin(samples, byMaterial, unseen)
	if f.AUC.Low <= 0.5 || slope <= 0 {
		f.Refused = "these prints do not show failure rising with the score"
		return f
	}
	// The status that this raises is that of waves, so the other prints cannot earn it for them.
	f.General = risesWidely(samples, unseen) && risesWidely(where(samples, (*Sample).riskIsOfWaves), unseen)
	return f
}

// risesWidely reports whether failures score higher within several geometries and
// materials, and within over two thirds of those that hold both outcomes.
func risesWidely(samples []Sample, risk func(*Sample) float64) bool {
	return !slices.ContainsFunc([]grouping{byGeometry, byMaterial}, func(by grouping) bool {
		rising, mixed := risingWithin(samples, by, risk)
		return rising < several || 3*rising <= 2*mixed
	})
}

// risingWithin counts the groups where failures score higher, and those that hold both outcomes.
func risingWithin(samples []Sample, by grouping, risk func(*Sample) float64) (rising, mixed int) {
	_, members := groups(samples, by)
	for _, indices := range members {
		outcomes := each(pick(samples, indices), failed)
		if slices.Contains(outcomes, 0) && slices.Contains(outcomes, 1) {
			mixed++
		}
		if auc(each(pick(samples, indices), risk), outcomes) > 0.5 {
			rising++
		}
	}
	return rising, mixed
}

// logistic fits by Newton's method. A weak prior keeps the slope finite when the score parts the outcomes perfectly.
func logistic(x, y []float64) (intercept, slope float64) {
	const priorPrecision, rounds = 0.16, 50 // the slope per standard deviation is 0 ± 2.5
	m, n := momentsOf(x, y, nil), float64(len(x))
	mean, spread := m.meanX, math.Sqrt(m.xx*n/(n-1))
	if spread == 0 {
		spread = 1
	}
	var curve thermal.Failure
	for range rounds {
		byIntercept, bySlope := 0.0, -priorPrecision*curve.Slope // the gradient
		a, b, d := 0.0, 0.0, priorPrecision                      // the curvature, [a b; b d]
		for i := range x {
			z := (x[i] - mean) / spread
			chance := curve.Chance(z)
			miss, weight := y[i]-chance, chance*(1-chance)
			byIntercept, bySlope = byIntercept+miss, bySlope+miss*z
			a, b, d = a+weight, b+weight*z, d+weight*z*z
		}
		determinant := a*d - b*b
		if !(determinant > 0) {
			break
		}
		stepIntercept, stepSlope := (d*byIntercept-b*bySlope)/determinant, (a*bySlope-b*byIntercept)/determinant
		damping := max(1, math.Hypot(stepIntercept, stepSlope))
		curve.Intercept, curve.Slope = curve.Intercept+stepIntercept/damping, curve.Slope+stepSlope/damping
	}
	return curve.Intercept - curve.Slope*mean/spread, curve.Slope / spread
}

// thresholds suggests a setting for each gate whose observable is higher in the prints that failed.
func thresholds(samples []Sample) []Threshold {
	suggested := []Threshold{}
	spanMM := func(s *Sample) float64 { return s.Features.SpanMM }
	const alarm = "raises an alarm"
	ledges := []classify.Kind{classify.Slope, classify.Cantilever}
	for _, gate := range []struct {
		flag, effect string
		kinds        []classify.Kind
		value        func(*Sample) float64
	}{
		{"max-span", alarm, ledges, spanMM},
		{"max-bridge-span", alarm, []classify.Kind{classify.Bridge}, spanMM},
		{"max-wave-span", alarm, []classify.Kind{classify.Wave}, spanMM},
		{
			"max-hot-time", "raises the fan on the layers above", []classify.Kind{classify.Slope, classify.Cantilever, classify.Wave},
			func(s *Sample) float64 { return s.Features.HotS },
		},
		{
			"max-gradient", "lets the score slow a bead that a --min-anchor under 1 would leave alone", ledges,
			func(s *Sample) float64 { return s.Features.GradientKMM },
		},
	} {
		gated := where(samples, func(s *Sample) bool {
			// Without a risk, the figures may be an earlier heat model's.
			return (s.Risk != nil || gate.effect == alarm) && slices.ContainsFunc(gate.kinds, func(kind classify.Kind) bool { return kind.String() == s.Kind })
		})
		if lackForFailure(gated) != nil {
			continue
		}
		if values, outcomes := each(gated, gate.value), each(gated, failed); bootstrap(aucOfRanks, values, outcomes).Low > 0.5 {
			t := bestCut(values, outcomes)
			t.Flag, t.Effect = gate.flag, gate.effect
			suggested = append(suggested, t)
		}
	}
	return suggested
}

// bestCut maximises the share of failures above the cut less the share of passes above it.
func bestCut(values, outcomes []float64) Threshold {
	order := make([]int, len(values))
	floats.Argsort(values, order)
	failures := floats.Sum(outcomes)
	var best, above Threshold
	bestGain := 0.0
	for place := len(values) - 1; place > 0; place-- {
		if outcomes[order[place]] == 1 {
			above.Caught++
		} else {
			above.FalseAlarms++
		}
		gain := float64(above.Caught)/failures - float64(above.FalseAlarms)/(float64(len(values))-failures)
		if values[place-1] < values[place] && gain >= bestGain {
			best, bestGain = above, gain
			best.Value = significant((values[place-1] + values[place]) / 2)
		}
	}
	return best
}
