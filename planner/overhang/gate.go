package overhang

import (
	"math"
	"sort"

	"gproxy/classify"
	"gproxy/planner"
	"gproxy/thermal"
)

// GateSettings are the thresholds of the gates, and how far they may go.
type GateSettings struct {
	Anchor      float64 // the least hold of support; see thermal.Anchor
	HotS        float64
	GradientKMM float64
	// The longest span, for each way of crossing it.
	SpanMM, BridgeSpanMM, WaveSpanMM float64
	NeckMM                           float64

	OverhangMMS float64 // the slowest that the anchor and gradient gates go
	CoolingMMS  float64 // the slowest that the hot-time gate goes
	AddedShare  float64 // the most time to add, as a share of the job's
}

const (
	// release is the share of its threshold to which a reading must fall for a gate to let go.
	release = 0.8
	// readingMM is the length of bead over which a reading is averaged.
	readingMM = 10
	// aimRisk is what a rough stretch is brought down to.
	aimRisk = thermal.RoughRisk - 1
	// worthShare is how far under its own a stretch's feed must go for a change to be worth making.
	worthShare = 0.87
	// briefFloors is how much faster than the floor a tip or a corner stays. There is hardly room to brake for it.
	briefFloors = 3.4
	// allAirSlack is how much faster than OverhangMMS a bead all over air may run, however cool it is.
	allAirSlack = 1.51
)

// rungsMMS are the speeds that a gate chooses from, so that like walls get the very same feed.
var rungsMMS = [...]float64{8, 10, 12, 14, 17, 20, 24, 28, 33, 40, 48, 57, 68, 82, 100, 120, 145, 175, 210, 250, 300, 360}

// rungUnder returns the highest rung that is at most so fast.
func rungUnder(feedMMS float64) float64 {
	return rungsMMS[max(sort.SearchFloat64s(rungsMMS[:], math.Nextafter(feedMMS, math.Inf(1)))-1, 0)]
}

// latch is a threshold with hysteresis.
type latch bool

func (l *latch) above(reading, threshold float64) bool {
	*l = latch(reading > threshold || bool(*l) && reading > release*threshold)
	return bool(*l)
}

// reading is a mean over the last stretch of bead.
type reading struct{ value, weight float64 }

func (r *reading) add(value, lengthMM float64) {
	keep := readingMM / (readingMM + lengthMM)
	r.weight = r.weight*keep + 1 - keep
	if r.weight > 0 {
		r.value += (value - r.value) * (1 - keep) / r.weight
	}
}

// action is what is done to a piece.
type action struct {
	gates planner.Gates // those that are closed on it, if it is rough
	fan   float64       // 0 leaves the job's
	// ceilingMMS is the feed that it should not pass. That is also given if it is there
	// already, so that a file which has been gated spends the cap on added time alike.
	ceilingMMS float64
	wanted     bool    // it is over that ceiling
	feedMMS    float64 // as it runs; 0 keeps the job's
	riskBefore float64 // at the job's own feed and fan
}

// gatekeeper runs the three gates that a stream can cure. A closed gate allows
// an action, and the score says whether one is needed, and how much.
type gatekeeper struct {
	*Options
	hotS, gradientKMM reading // from the heat field
	sensed            bool    // in this layer
	hot, steep        latch
}

func (g *gatekeeper) nextLayer() {
	if !g.sensed {
		g.hotS, g.gradientKMM = reading{}, reading{}
	}
	g.sensed = false
	g.review()
}

// review lets the heat gates follow their readings. It runs between paths, so
// that no decision turns on how a path is cut into moves.
func (g *gatekeeper) review() {
	g.hot.above(g.hotS.value, g.Gates.HotS)
	g.steep.above(g.gradientKMM.value, g.Gates.GradientKMM)
}

// sense takes the readings from a piece that has just been laid, beadK over the air.
func (g *gatekeeper) sense(role thermal.Role, p *piece, met thermal.Contact, beadK float64) {
	if met.OverhangMM == 0 || role == thermal.Spared {
		return
	}
	g.hotS.add(met.HotS, met.OverhangMM)
	g.sensed = true
	if role == thermal.Overhang {
		g.gradientKMM.add(thermal.Gradient(beadK, met.ExcessK, thermal.Anchor(p.DistanceMM)), p.lengthMM)
	}
}

// closed returns the gates that are closed on a piece that hangs, and the slowest that they may go.
func (g *gatekeeper) closed(p *piece) (gates planner.Gates, floorMMS float64) {
	floorMMS = math.Inf(1)
	if thermal.Anchor(p.DistanceMM) < g.Gates.Anchor || g.Gates.Anchor == 1 {
		gates, floorMMS = planner.GateAnchor, g.Gates.OverhangMMS
	}
	if g.steep {
		gates, floorMMS = gates|planner.GateGradient, g.Gates.OverhangMMS
	}
	if g.hot {
		gates, floorMMS = gates|planner.GateHotTime, min(floorMMS, g.Gates.CoolingMMS)
	}
	return gates, floorMMS
}

// act returns the action for a piece that hangs: the fan first, then the least slowing that brings its risk down to aimRisk.
func (g *gatekeeper) act(p *piece, strand thermal.Strand, air thermal.Air, fanCeiling, ownMMS, feedFactor float64) (a action) {
	forecast := strand.In(air)
	risk := func(feedMMS float64) float64 {
		return forecastRisk(g.Weights, p, strand.Polymer, forecast.At(feedMMS*feedFactor))
	}
	a.riskBefore = risk(ownMMS)
	gates, floorMMS := g.closed(p)
	if gates == 0 {
		return a
	}
	helped := air
	helped.Fan = max(air.Fan, fanCeiling)
	forecast = strand.In(helped)
	ceilingMMS, mustSlow := g.ceiling(p, gates, floorMMS, ownMMS, risk)
	if ceilingMMS < keepRatio*ownMMS {
		a.ceilingMMS = ceilingMMS
	}
	if a.riskBefore < thermal.RoughRisk && !mustSlow {
		return a
	}
	a.gates = gates
	if helped.Fan > air.Fan {
		a.fan = helped.Fan
	}
	a.wanted = ceilingMMS < worthShare*ownMMS && (mustSlow || p.Kind != classify.Bridge && risk(ownMMS) >= thermal.RoughRisk)
	return a
}

// ceiling returns the feed that a piece should not pass, and whether its own is too fast whatever its risk.
func (g *gatekeeper) ceiling(p *piece, gates planner.Gates, floorMMS, ownMMS float64, risk func(feedMMS float64) float64) (feedMMS float64, mustSlow bool) {
	anchored := gates&planner.GateAnchor == 0
	if p.Kind == classify.Bridge {
		// Slower, it would sag more. So only one that its slicer took for an ordinary wall is slowed.
		feedMMS = max(rungUnder(thermal.FastestBridgeMMS), floorMMS)
		return feedMMS, !anchored && ownMMS > 2*feedMMS
	}
	first := sort.Search(len(rungsMMS), func(i int) bool { return risk(rungsMMS[i]) > aimRisk })
	feedMMS = rungsMMS[max(first-1, 0)]
	switch {
	case p.Brief:
		floorMMS = rungUnder(briefFloors * floorMMS)
	case p.OverAir == 1 && !anchored:
		feedMMS, mustSlow = min(feedMMS, rungUnder(allAirSlack*floorMMS)), ownMMS > allAirSlack*floorMMS
	}
	return max(feedMMS, floorMMS), mustSlow
}

// forecastRisk returns the risk of a region that is all like one piece.
func forecastRisk(w *thermal.Weights, p *piece, polymer *thermal.Polymer, heat thermal.Heat) float64 {
	const halfBeadMM, ampleMM = 0.2, 100
	f := thermal.Features{
		Strands: thermal.Strands{LengthMM: ampleMM, Loose: thermal.Looseness(p.OverAir), Heat: heat},
		SpanMM:  p.DistanceMM + halfBeadMM, Polymer: *polymer,
	}
	if p.Kind == classify.Bridge {
		f.SpanMM = max(p.DistanceMM, p.lengthMM/2)
	}
	return w.Risk(p.Kind, &f)
}
