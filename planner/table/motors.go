package table

import (
	"math"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/planner"
)

const (
	// mostOverRim caps a feed where no motor limit is set. Turning at the centre moves the ball not at all.
	mostOverRim = 10
	// A move is halved while the ball is evenSpeeds times faster in one half than in the other,
	// unless it is short for the ball, or for the decimals that a split is written with.
	evenSpeeds         = 1.05
	shortestSplitMM    = 5
	shortestSplitUnits = 0.002
	// splitRoundingMM is more than those decimals can move the ball.
	splitRoundingMM = 0.05
)

// A polar table's job has its F taken for the speed at the rim. A feed that was worked out for
// the ball must not be taken so again, by a second rewrite or by the daemon. So it is marked:
// its F, which otherwise has at most three decimals, has a fourth of 7.
const pacedMarkMMS = 0.0007 / 60

func isPaced(feedMMS float64) bool { return math.Mod(math.Round(feedMMS*60*1e6), 1000) == 700 }

func (r *Rule) isPolar() bool {
	_, polar := r.settings.Table.Kinematics.(motion.Rotary)
	return polar
}

// runMotors appends the stretches that hold the ball at one speed on a table with kinematics.
func (r *Rule) runMotors(d *planner.Decision, kind classify.Kind, ballMMS, ballMM float64) {
	m := &d.State.Move
	// Without a known stroke of the ball there is nothing to pace.
	if !m.Known.Has(gcode.AxesXY) || geom.Distance(m.To, m.From) == 0 || !r.settings.Table.Holds(m.From) {
		d.Stretches = append(d.Stretches, planner.Stretch{End: 1, Kind: kind, FeedMMS: r.plainFeedMMS})
		return
	}
	pace := ballPace{rule: r, state: d.State, kind: kind, ballMMS: ballMMS}
	d.Stretches = pace.appendEven(d.Stretches, 0, 1, m.From, m.To, ballMM)
}

// ballPace finds the feeds for one motor move. The cuts depend on no speed, and each part
// is measured as it will be written, so a rewritten file is cut nowhere else.
type ballPace struct {
	rule    *Rule
	state   *gcode.State
	kind    classify.Kind
	ballMMS float64
}

// appendEven halves a part of the move, from a to b, until the ball's speed is even along it.
func (p *ballPace) appendEven(stretches []planner.Stretch, from, to float64, a, b geom.Point, ballMM float64) []planner.Stretch {
	if !p.wantsHalving(a, b, ballMM) {
		return append(stretches, planner.Stretch{End: to, Cut: true, Kind: p.kind, FeedMMS: p.feedMMS(b.Sub(a), ballMM)})
	}
	table, middle := p.rule.Table(), (from+to)/2
	written := p.state.Move.At(middle).Sub(p.state.Shift)
	written.X, written.Y = gcode.Round(written.X, planner.SplitDecimals), gcode.Round(written.Y, planner.SplitDecimals)
	at := written.Add(p.state.Shift)
	stretches = p.appendEven(stretches, from, middle, a, at, table.BallMM(a, at))
	return p.appendEven(stretches, middle, to, at, b, table.BallMM(at, b))
}

func (p *ballPace) wantsHalving(a, b geom.Point, ballMM float64) bool {
	if p.kind != classify.Drawing || ballMM <= shortestSplitMM || geom.Distance(b, a) <= shortestSplitUnits {
		return false
	}
	table, middle := *p.rule.Table(), a.Add(b).Scale(0.5)
	if firstMM := table.BallMM(a, middle); max(firstMM, ballMM-firstMM) <= evenSpeeds*min(firstMM, ballMM-firstMM) {
		return false
	}
	// Neither half may pass for an edge move, once it is a line of its own.
	table.ToleranceMM += splitRoundingMM
	first, _ := table.Classify(&gcode.Move{From: a, To: middle})
	second, _ := table.Classify(&gcode.Move{From: middle, To: b})
	return first == classify.Drawing && second == classify.Drawing
}

// feedMMS returns the feed that gives the ball its speed, or the most that the motors allow.
func (p *ballPace) feedMMS(travel geom.Point, ballMM float64) float64 {
	mostMMS := math.Inf(1)
	for i, share := range [...]float64{travel.X, travel.Y} {
		if limit := p.rule.settings.MotorMMS[i]; limit > 0 {
			mostMMS = min(mostMMS, limit*travel.NormXY()/math.Abs(share))
		}
	}
	if math.IsInf(mostMMS, 1) {
		mostMMS = mostOverRim * p.ballMMS / p.rule.rimMM
	}
	feedMMS := shortFeedMMS(min(p.ballMMS*travel.NormXY()/ballMM, mostMMS))
	if p.rule.isPolar() {
		feedMMS += pacedMarkMMS
	}
	return feedMMS
}

// shortFeedMMS rounds down to an F of about four digits, since every line carries one.
func shortFeedMMS(feedMMS float64) float64 {
	const leastF = 0.001
	perF := 1.0
	for f := feedMMS * 60; f*perF < 1000 && perF < 1/leastF; {
		perF *= 10
	}
	return max(math.Floor(feedMMS*60*perF+1e-6)/perF, leastF) / 60
}
