package thermal

import (
	"fmt"
	"math"
	"slices"

	"gproxy/classify"
)

// Term is one addend of a Formula. None is negative.
type Term uint8

// The terms. gproxy fits TermBase and TermSpanSquared; stored weights may have any.
const (
	TermBase Term = iota // 1: what any print deviates by
	TermSpan
	TermSpanSquared
	TermGradient
	TermReheat
	TermHotTime
	TermHotTimeAbove
	TermLooseness // 1 - anchor, so that a firm anchor lowers the score with a positive weight
	TermCount
)

// Values returns each Term of a region.
func (f *Features) Values() [TermCount]float64 {
	return [...]float64{1, f.SpanMM, f.SpanMM * f.SpanMM, f.GradientKMM, f.Reheat, f.HotS, max(f.HotAboveS, 0), max(1-f.Anchor, 0)}
}

// Scale is the property of a plastic that multiplies a Formula. Each is 1 for PLA.
type Scale string

// The scales. gproxy fits with ScaleExpansion; stored weights may have any.
const (
	ScaleNone        Scale = "none"
	ScaleExpansion   Scale = "expansion"
	ScaleContraction Scale = "contraction" // expansion times the fall from soft to room temperature
	ScaleCompliance  Scale = "contraction_over_stiffness"
)

func (s Scale) of(p *Polymer) float64 {
	const plaExpansionPPMK, plaFallK, plaStiffnessGPa = 68, 60 - RoomC, 3.5
	// A rubber is never frozen, and would otherwise count as not shrinking at all.
	contraction := p.ExpansionPPMK / plaExpansionPPMK * max(p.SoftC-RoomC, plaFallK/2) / plaFallK
	switch {
	case s == ScaleExpansion:
		return p.ExpansionPPMK / plaExpansionPPMK
	case s == ScaleCompliance && p.StiffnessGPa > 0:
		return contraction * plaStiffnessGPa / p.StiffnessGPa
	case s == ScaleCompliance, s == ScaleContraction:
		return contraction
	}
	return 1
}

// Curl returns the deviation, in millimetres: the weighted terms, times the material factor.
func (m *Formula) Curl(f *Features) float64 {
	sum := 0.0
	for term, value := range f.Values() {
		sum += m.Terms[term] * value
	}
	return sum * m.MaterialFactor(&f.Polymer)
}

// usesHeat reports whether a term comes from the heat model. Only version 1 fitted those, to the model of its day.
func (m *Formula) usesHeat() bool {
	return m.Terms[TermGradient]+m.Terms[TermReheat]+m.Terms[TermHotTime]+m.Terms[TermHotTimeAbove] > 0
}

// MaterialFactor returns how much more a plastic curls than plain PLA.
func (m *Formula) MaterialFactor(p *Polymer) float64 {
	if p.Filled {
		return m.Filled * m.Scale.of(p)
	}
	return m.Scale.of(p)
}

// The levels of a score's status.
const (
	Uncalibrated = "UNCALIBRATED"
	// EngineeringDelta ranks measured deviations, and says nothing of failure.
	EngineeringDelta = "CALIBRATED_ENGINEERING_DELTA"
	// FailureRisk has also risen with failures, within each of several geometries and materials.
	FailureRisk = "CALIBRATED_FAILURE_RISK"
)

// Status says how far the risk of a kind of region can be trusted. Show it wherever the risk is shown.
// Only that of waves is fitted, so no prints raise the status of another kind.
func (w *Weights) Status(kind classify.Kind) string {
	switch {
	case kind != classify.Wave:
	case w.Failure != nil && w.Failure.General && w.Failure.Covers(kind):
		return FailureRisk + w.Failure.counts()
	case w.Fit != nil && w.Fit.Covers(kind):
		return EngineeringDelta + w.Fit.counts()
	}
	return Uncalibrated
}

// Covers reports whether there were enough prints of a kind.
func (e *Evidence) Covers(kind classify.Kind) bool { return slices.Contains(e.Kinds, kind.String()) }

func (e *Evidence) counts() string {
	return fmt.Sprintf(" (%d prints, %d geometries, %d materials)", e.Prints, e.Geometries, e.Materials)
}

// Deviation is how far a region is expected to end up from its intended shape.
type Deviation struct {
	MM      float64 `json:"mm"`
	LowMM   float64 `json:"low_mm"` // eight in ten held-out prints fell between low and high
	HighMM  float64 `json:"high_mm"`
	Measure string  `json:"measure"`
	// Extrapolated says that no print behind the fit had such a span, such a plastic, or nothing on top,
	// or that their heat came from an earlier model.
	Extrapolated bool `json:"extrapolated"`
}

// Deviation returns what to expect of a region, or nil for a kind that no fit has seen.
func (w *Weights) Deviation(kind classify.Kind, f *Features) *Deviation {
	formula := &w.Formula // version 1 had one for all kinds
	if kind != classify.Wave && w.Others != nil {
		formula = w.Others
	}
	fit := formula.Fit
	if fit == nil || !fit.Covers(kind) {
		return nil
	}
	const spanSlack = 1.1
	curlMM := formula.Curl(f)
	hundredths := func(ratio float64) float64 { return math.Round(100*curlMM*ratio) / 100 }
	return &Deviation{
		MM: hundredths(1), LowMM: hundredths(fit.LowRatio), HighMM: hundredths(fit.HighRatio), Measure: fit.Measure,
		Extrapolated: f.SpanMM > spanSlack*fit.MaxSpanMM || !slices.Contains(fit.SoftC, f.Polymer.SoftC) || fit.Covered && f.AboveMM == 0 ||
			formula.usesHeat(),
	}
}

func (d *Deviation) String() string {
	text := fmt.Sprintf("%.2f mm %s (%.2f to %.2f)", d.MM, d.Measure, d.LowMM, d.HighMM)
	if d.Extrapolated {
		return text + ", extrapolated"
	}
	return text
}

// FailureChance returns the probability that a region fails, or nil without outcomes for its kind.
func (w *Weights) FailureChance(kind classify.Kind, f *Features) *float64 {
	switch {
	case w.Failure == nil || !w.Failure.Covers(kind):
		return nil
	case w.Failure.OfCurl:
		return new(w.Failure.Chance(RiskOf(w.Curl(f))))
	}
	return new(w.Failure.Chance(w.Risk(kind, f)))
}

// Chance returns the probability of failure at a risk.
func (f *Failure) Chance(risk float64) float64 { return 1 / (1 + math.Exp(-f.Intercept-f.Slope*risk)) }
