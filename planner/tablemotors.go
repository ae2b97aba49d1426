package planner

import (
	"math"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/motion"
)

const (
	// mostOverRim caps a feed where no motor limit is set. Turning at the centre moves the ball not at all.
	mostOverRim = 10
	// A move is halved while the ball is evenSpeeds times faster in one half than in the other,
	// unless it is short for the ball, or for the decimals that a split is written with.
	evenSpeeds         = 1.05
	shortestSplitMM    = 5
	shortestSplitUnits = 0.002
)

// rimTravelMM returns the ball's travel along the rim per unit of motor travel.
func rimTravelMM(table *classify.Table) float64 {
	if table.Kinematics == nil {
		return 1
	}
	radian := table.Kinematics.Motors(motion.Polar{ThetaRad: 1, Rho: 1}).Sub(table.Kinematics.Motors(motion.Polar{Rho: 1}))
	return table.Disc().RadiusMM / radian.NormXY()
}

// runMotors appends the stretches that hold the ball at one speed on a table with kinematics.
func (r *TableRule) runMotors(d *Decision, kind classify.Kind, ballMMS, ballMM float64) {
	m := &d.State.Move
	travel := m.To.Sub(m.From)
	if !m.Known.Has(gcode.AxesXY) || travel.NormXY() == 0 || ballMM == 0 && !r.settings.Table.Holds(m.From) {
		d.Stretches = append(d.Stretches, Stretch{End: 1, Kind: kind, FeedMMS: r.plainFeedMMS})
		return
	}
	pace := ballPace{table: &r.settings.Table, state: d.State, kind: kind, ballMMS: ballMMS, mostMMS: math.Inf(1)}
	for i, share := range [...]float64{travel.X, travel.Y} {
		if limit := r.settings.MotorMMS[i]; limit > 0 {
			pace.mostMMS = min(pace.mostMMS, limit*travel.NormXY()/math.Abs(share))
		}
	}
	if math.IsInf(pace.mostMMS, 1) {
		pace.mostMMS = mostOverRim * ballMMS / r.rimMM
	}
	d.Stretches = pace.appendEven(d.Stretches, 0, 1, m.From, m.To, ballMM)
}

// ballPace finds the feeds for one motor move.
type ballPace struct {
	table            *classify.Table
	state            *gcode.State
	kind             classify.Kind
	ballMMS, mostMMS float64
}

// appendEven halves a part of the move until the ball's speed is even along it.
// It measures each part as it will be written, so that a rewritten file is not split again.
func (p *ballPace) appendEven(stretches []Stretch, from, to float64, a, b gcode.Point, ballMM float64) []Stretch {
	motorMM := b.Sub(a).NormXY()
	if ballMM > shortestSplitMM && motorMM > shortestSplitUnits {
		firstMM := p.table.BallMM(a, a.Add(b).Scale(0.5))
		if secondMM := ballMM - firstMM; max(firstMM, secondMM) > evenSpeeds*min(firstMM, secondMM) {
			middle := (from + to) / 2
			written := p.state.Move.At(middle).Sub(p.state.Shift)
			written.X, written.Y = gcode.Round(written.X, splitDecimals), gcode.Round(written.Y, splitDecimals)
			at := written.Add(p.state.Shift)
			stretches = p.appendEven(stretches, from, middle, a, at, p.table.BallMM(a, at))
			return p.appendEven(stretches, middle, to, at, b, p.table.BallMM(at, b))
		}
	}
	return append(stretches, Stretch{End: to, Kind: p.kind, FeedMMS: shortFeedMMS(min(p.ballMMS*motorMM/ballMM, p.mostMMS))})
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
