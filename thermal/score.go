package thermal

import (
	"math"

	"gproxy/classify"
)

// Features is what the score knows of a region.
type Features struct {
	Observables
	Strands Strands `json:"strands"`
	SpanMM  float64 `json:"span_mm"`
	AreaMM2 float64 `json:"area_mm2"`
	MidAir  bool    `json:"mid_air"` // it is an island, or has strands that nothing holds
	Polymer Polymer `json:"polymer"`
}

// The risks at which the verdict changes.
const (
	RoughRisk   = 35
	FailingRisk = 70
)

// Verdict is a risk in a word.
type Verdict string

// The verdicts.
const (
	Unchanged Verdict = "unchanged" // nothing hangs
	Fine      Verdict = "fine"      // it should print cleanly
	Rough     Verdict = "rough"     // the underside may sag or curl
	Fails     Verdict = "fails"     // it needs waves or support
)

// VerdictOf returns the verdict on a job, of which gproxy may have changed a line.
func VerdictOf(risk float64, changed bool) Verdict {
	switch {
	case risk >= FailingRisk:
		return Fails
	case risk >= RoughRisk:
		return Rough
	case risk > 0 || changed:
		return Fine
	}
	return Unchanged
}

// RiskOf puts a curl score on the scale from 0 to 100.
func RiskOf(curl float64) float64 { return 100 * curl / (1 + curl) }

// The weights for slopes, ledges and bridges. No print was measured for them,
// so each is anchored to other evidence or is an assumption, as it says.
const (
	roughCurl = RoughRisk / (100.0 - RoughRisk)

	// trailWeight, per root millimetre, puts an ordinary PLA wall at roughCurl near
	// the speeds of tuned profiles: 14 mm/s all over air, and 27 at three quarters.
	// The root makes those speeds fall as the profiles' do, with the square of the share.
	trailWeight = 0.06
	// belowWeight is assumed. It takes about a third off those speeds at 2 s a layer.
	belowWeight = 0.03
	// faceWeight, per K, is assumed, and small: more fan must never score worse, though it steepens this.
	faceWeight = 0.003

	// ledgeWeight, per mm² of reach past the first two beads, makes a gated ledge fail at 5 mm, the default --max-span.
	ledgeWeight, firstBeadsMM = 0.25, 1.0
	// PLA strands under a full fan come loose past about 37 mm (Yang et al. 2021, doi 10.1088/1755-1315/772/1/012069).
	roughBridgeSpanMM, roughBridgeSoftS = 37.0 / 2, 8.5
	// FastestBridgeMMS is the upper quartile of tuned profiles' bridges. Up to it, speed costs a bridge nothing.
	FastestBridgeMMS = 50
	// midAirCurl puts what nothing holds over FailingRisk, whatever else is true of it.
	midAirCurl = 2.4
	// wholeMM is the length of strand under which a region is too small to count in full.
	wholeMM = 10
)

// Looseness is the anchor's term: the share of a bead that is over air. Tuned
// profiles leave a bead alone up to about half, so it sets in from there.
func Looseness(overAir float64) float64 {
	const noneAt, fullAt = 0.44, 0.56
	return overAir * min(max((overAir-noneAt)/(fullAt-noneAt), 0), 1)
}

// Score returns a region's curl score, which RiskOf puts on the scale of risk.
//
// For waves it is the fitted deviation in millimetres. For the rest it is how
// much hangs (anchor, span) times how soft it is (hot time, reheat, gradient).
func (w *Weights) Score(kind classify.Kind, f *Features) (curl float64) {
	s, shrinks := &f.Strands, DefaultWeights().MaterialFactor(&f.Polymer) // an owner's fit moves no gate
	switch kind {
	case classify.Wave:
		curl = w.Curl(f)
	case classify.Bridge:
		span := f.SpanMM / roughBridgeSpanMM
		curl = roughCurl * shrinks * span * span * math.Sqrt(max(s.SoftS, s.TrailMM/FastestBridgeMMS)/roughBridgeSoftS)
	default:
		reachMM := max(f.SpanMM-firstBeadsMM, 0)
		hangs := (s.Loose + ledgeWeight*shrinks*reachMM*reachMM) * math.Sqrt(min(s.LengthMM/wholeMM, 1))
		curl = hangs * (trailWeight*math.Sqrt(s.TrailMM*sagFactor(&f.Polymer)) + belowWeight*s.Below + faceWeight*shrinks*s.FaceK)
	}
	if f.MidAir {
		curl += midAirCurl
	}
	return curl
}

// sagFactor returns how much faster than PLA a plastic is taken to sag while it is soft.
// Most set sooner by their constants, yet tuned profiles run every plastic at the same speeds,
// with about half the fan. So laid that way, as far over its softening point, each scores as PLA does.
func sagFactor(p *Polymer) float64 {
	const overSoftK, anchorMM, plaSoftS = 150, 0.1, 4.9
	air := Air{C: RoomC, Fan: 0.5}
	strand := Strand{Polymer: p, NozzleC: p.SoftC + overSoftK, AnchorMM: anchorMM}
	forecast := strand.In(air)
	return max(plaSoftS*forecast.farPerS/forecast.folds, 1)
}

// Risk returns a region's score on the scale from 0 to 100.
func (w *Weights) Risk(kind classify.Kind, f *Features) float64 { return RiskOf(w.Score(kind, f)) }
