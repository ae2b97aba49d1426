package overhang

import (
	"fmt"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/thermal"
)

// GateSettings are the thresholds of the gates and the ceilings that they set.
type GateSettings struct {
	Anchor      float64 // the least hold of support; see thermal.Anchor
	HotS        float64
	GradientKMM float64
	// The longest span, for each way of crossing it.
	SpanMM, BridgeSpanMM, WaveSpanMM float64
	NeckMM                           float64

	OverhangMMS float64 // the ceiling on a stretch that is far from its anchor
	CoolingMMS  float64 // the ceiling on and above an overhang that stays hot
	AddedShare  float64 // the most time to add, as a share of the job's
}

const (
	// release is the share of its threshold to which a reading must fall for a gate to let go.
	release = 0.8
	// fanHoldS is how long the fan stays up between gated stretches. A fan takes about that long to run down.
	fanHoldS = 3
	// queuedS is about the most motion that a firmware has planned when a fan command overtakes it.
	queuedS = 2
	// drainingFanHoldS replaces fanHoldS where each change of fan stops the nozzle, which leaves a blob.
	drainingFanHoldS = 15
	// readingMM is the length of bead over which a reading is averaged.
	readingMM = 10
	// warmShare is how far from the air towards softening an overhang must
	// still be, when the next bead comes, for more time between them to help.
	warmShare = 0.25
	// worthShare is how much an action must lower the gradient to be taken.
	worthShare = 0.04
	// shortJobS is the least time that the cap on added time counts a job as.
	shortJobS = 600
)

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
	if r.weight = r.weight*keep + 1 - keep; r.weight > 0 {
		r.value += (value - r.value) * (1 - keep) / r.weight
	}
}

// gradientAction is what the gradient gate does to an unsupported stretch.
type gradientAction uint8

const (
	leaveAlone gradientAction = iota
	spareFan                  // keep the other gates from raising it
	blow
	blowAndSlow
)

// gatekeeper runs the three gates that a stream can cure. Its readings come
// from the heat of the motion as gated, so a file that it has gated gives the same ones.
type gatekeeper struct {
	*GateSettings
	filament *material.Filament

	hotS, warmK                 reading // on and above overhangs
	metK, anchor, fan, speedMMS reading // along unsupported strands
	sensed                      bool    // in this layer

	loose, hot, warm, steep latch
	action                  gradientAction
	steepKMM                float64

	fanHeld, fanHeldS float64
	budget            budget
}

// budget caps the added time. It counts all the time that a stretch spends at a
// gate's ceiling, not just the added part, so that a file which is already gated spends the same.
type budget struct {
	freeS, gatedS float64
	refused       planner.Gates // for the rest of this layer
}

// spend reports whether a gate may have this much time. The hot-time gate stops at a quarter, leaving the rest for anchors.
func (b *budget) spend(gate planner.Gates, seconds, share float64) bool {
	if gate == planner.GateHotTime {
		share /= 4
	}
	if b.refused&gate != 0 || b.gatedS+seconds > share*max(b.freeS, shortJobS) {
		b.refused |= gate
		return false
	}
	b.gatedS += seconds
	return true
}

func (g *gatekeeper) nextLayer() {
	if !g.sensed {
		g.hotS, g.warmK, g.metK, g.anchor, g.fan, g.speedMMS = reading{}, reading{}, reading{}, reading{}, reading{}, reading{}
	}
	g.sensed, g.budget.refused = false, 0
}

// review lets the heat gates follow their readings. It runs between runs of
// bead, so that neither the speed nor the decision turns on how a run is cut into moves.
func (g *gatekeeper) review(s *gcode.State) {
	airC := airC(s)
	g.hot.above(g.hotS.value, g.HotS)
	g.warm.above(g.warmK.value, warmShare*(g.filament.Material().SoftC-airC))
	if g.metK.weight == 0 {
		g.steep, g.action = false, leaveAlone
		return
	}
	g.reviewGradient(g.filament.NozzleC()-airC, s.Fan)
}

// reviewGradient forecasts the gradient under each action, and picks one that lowers it.
func (g *gatekeeper) reviewGradient(beadK, jobFan float64) {
	forecast := func(fan, speedMMS float64) float64 {
		return thermal.Gradient(beadK, thermal.Cooled(beadK, g.metK.value, g.fan.value, fan, g.speedMMS.value/speedMMS), g.anchor.value)
	}
	fullFan, plannedFan := max(jobFan, g.filament.FanCeiling()), jobFan
	if g.loose || g.hot {
		plannedFan = fullFan
	}
	was, slowMMS := g.action, min(g.speedMMS.value, g.OverhangMMS)
	g.action, g.steepKMM = leaveAlone, forecast(plannedFan, g.speedMMS.value)
	if !g.steep.above(g.steepKMM, g.GradientKMM) {
		return
	}
	bestKMM := g.steepKMM
	for _, option := range [...]struct {
		action        gradientAction
		fan, speedMMS float64
	}{{spareFan, jobFan, g.speedMMS.value}, {blow, fullFan, g.speedMMS.value}, {blowAndSlow, fullFan, slowMMS}} {
		worth := worthShare
		if option.action == was {
			worth /= 2
		}
		if kmm := forecast(option.fan, option.speedMMS); kmm < bestKMM*(1-worth) {
			g.action, bestKMM = option.action, kmm
		}
	}
	// The forecast starts from the speed that slowing has already given, so it cannot show that gain again.
	if was == blowAndSlow && g.action != spareFan {
		g.action = was
	}
}

// gates returns those that a piece of a move falls under.
func (g *gatekeeper) gates(p *piece, feedMMS float64) (gates planner.Gates) {
	if p.kind == classify.Bridge || p.isWave(feedMMS) {
		return 0 // the slicer chose the speed and fan of bridges and waves for the purpose
	}
	if bool(g.hot) && (p.above || p.kind.Hangs()) {
		gates |= planner.GateHotTime
	}
	if !p.kind.Hangs() {
		return gates
	}
	if g.loose.above(1-thermal.Anchor(p.distanceMM), 1-g.Anchor) {
		gates |= planner.GateAnchor
	}
	if g.action != leaveAlone {
		gates |= planner.GateGradient
	}
	return gates
}

// ceiling returns the feed that a set of gates asks for and the gate that asks, or zeros.
func (g *gatekeeper) ceiling(gates planner.Gates) (feedMMS float64, gate planner.Gates) {
	switch {
	case gates&planner.GateAnchor != 0:
		return g.OverhangMMS, planner.GateAnchor
	case gates&planner.GateGradient != 0 && g.action == blowAndSlow:
		return g.OverhangMMS, planner.GateGradient
	case gates&planner.GateHotTime != 0 && bool(g.warm):
		return g.CoolingMMS, planner.GateHotTime
	}
	return 0, 0
}

// act sets a stretch's feed and fan from its gates, and returns how long it takes.
func (g *gatekeeper) act(stretch *planner.Stretch, lengthMM float64, s *gcode.State) (seconds float64) {
	const sameFeed = 0.9999 // an F that gproxy wrote reads back rounded
	ownMMS := s.Move.FeedMMS
	if feedMMS, gate := g.ceiling(stretch.Gates); gate != 0 && ownMMS >= sameFeed*feedMMS &&
		g.budget.spend(gate, lengthMM/(feedMMS*s.FeedFactor), g.AddedShare) {
		if seconds = lengthMM / (feedMMS * s.FeedFactor); ownMMS*sameFeed > feedMMS {
			stretch.FeedMMS = feedMMS
		}
	} else {
		seconds = ownSeconds(lengthMM, s)
		g.budget.freeS += seconds
	}
	switch {
	case stretch.Gates&planner.GateGradient != 0 && g.action == spareFan:
		g.dropFan()
	case stretch.Gates != 0:
		g.fanHeld, g.fanHeldS = g.filament.FanCeiling(), fanHoldFor(s.Dialect)
	default:
		g.idle(seconds)
	}
	stretch.Fan = min(g.fanHeld, g.filament.FanCeiling())
	return seconds
}

// fanHoldFor returns how long the fan stays up after a gated stretch.
func fanHoldFor(d *dialect.Dialect) (seconds float64) {
	switch {
	case d.FanDrains:
		return drainingFanHoldS
	case d.FanEarly:
		return fanHoldS + queuedS
	}
	return fanHoldS
}

// idle lets time pass with no gate asking for the fan.
func (g *gatekeeper) idle(seconds float64) {
	if g.fanHeldS -= seconds; g.fanHeldS <= 0 {
		g.dropFan()
	}
}

func (g *gatekeeper) dropFan() { g.fanHeld, g.fanHeldS = 0, 0 }

// sense takes the readings from a bead that has just been laid.
func (g *gatekeeper) sense(b *thermal.Bead, met thermal.Contact, lengthMM, fan float64) {
	if b.Role == thermal.Bridge || met.OverhangMM == 0 {
		return
	}
	g.hotS.add(met.HotS, met.OverhangMM)
	if g.sensed = true; b.Role == thermal.Supported {
		g.warmK.add(met.ExcessK, met.LengthMM)
		return
	}
	g.metK.add(met.ExcessK, lengthMM)
	g.anchor.add(thermal.Anchor(b.AnchorMM), lengthMM)
	g.fan.add(fan, lengthMM)
	g.speedMMS.add(lengthMM/b.Seconds, lengthMM)
}

// reason says why a gate has closed on a piece, and what it does.
func (g *gatekeeper) reason(gate planner.Gates, p *piece, stretch *planner.Stretch, jobFan float64) string {
	action := "its speed and fan stay as they are"
	switch raised := stretch.Fan > jobFan; {
	case gate == planner.GateGradient && g.action == spareFan:
		action = "the fan stays as sliced, since more would steepen it"
	case stretch.FeedMMS != 0 && raised:
		action = fmt.Sprintf("slowed to %g mm/s, with the fan at %.0f%%", stretch.FeedMMS, 100*stretch.Fan)
	case stretch.FeedMMS != 0:
		action = fmt.Sprintf("slowed to %g mm/s", stretch.FeedMMS)
	case raised:
		action = fmt.Sprintf("fan raised to %.0f%%", 100*stretch.Fan)
	}
	switch gate {
	case planner.GateAnchor:
		return fmt.Sprintf("a %v hangs %.1f mm from support: %s", p.kind, p.distanceMM, action)
	case planner.GateHotTime:
		return fmt.Sprintf("the overhang stays soft for a modelled %.1f s, against a limit of %g: %s", g.hotS.value, g.HotS, action)
	}
	return fmt.Sprintf("the modelled gradient is %.0f K/mm, against a limit of %g: %s", g.steepKMM, g.GradientKMM, action)
}

func ownSeconds(lengthMM float64, s *gcode.State) float64 {
	if s.Move.FeedMMS == 0 {
		return lengthMM / planner.AssumedFeedMMS
	}
	return lengthMM / (s.Move.FeedMMS * s.FeedFactor)
}

func airC(s *gcode.State) float64 {
	const hottestC = 150
	if s.ChamberC > thermal.RoomC {
		return min(s.ChamberC, hottestC)
	}
	return thermal.RoomC
}
