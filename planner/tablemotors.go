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
	// A move is halved while its halves want feeds further apart than evenFeeds and it is longer than shortestSplitMM.
	evenFeeds       = 1.05
	shortestSplitMM = 5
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
	pace := ballPace{table: &r.settings.Table, move: m, kind: kind, ballMMS: ballMMS, motorMM: travel.NormXY(), mostMMS: math.Inf(1)}
	for i, share := range [...]float64{travel.X, travel.Y} {
		if limit := r.settings.MotorMMS[i]; limit > 0 {
			pace.mostMMS = min(pace.mostMMS, limit*pace.motorMM/math.Abs(share))
		}
	}
	if math.IsInf(pace.mostMMS, 1) {
		pace.mostMMS = mostOverRim * ballMMS / r.rimMM
	}
	d.Stretches = pace.appendEven(d.Stretches, 0, 1, ballMM)
}

// ballPace finds the feeds for one motor move.
type ballPace struct {
	table            *classify.Table
	move             *gcode.Move
	kind             classify.Kind
	ballMMS          float64
	motorMM, mostMMS float64
}

func (p *ballPace) feedMMS(fraction, ballMM float64) float64 {
	return min(p.ballMMS*p.motorMM*fraction/ballMM, p.mostMMS)
}

// appendEven halves, so that a part, once it is a line of its own, is not split again.
func (p *ballPace) appendEven(stretches []Stretch, from, to, ballMM float64) []Stretch {
	if middle := (from + to) / 2; ballMM > shortestSplitMM {
		firstMM := p.table.BallMM(p.move.At(from), p.move.At(middle))
		secondMM := p.table.BallMM(p.move.At(middle), p.move.At(to))
		if first, second := p.feedMMS(middle-from, firstMM), p.feedMMS(to-middle, secondMM); max(first, second) > evenFeeds*min(first, second) {
			return p.appendEven(p.appendEven(stretches, from, middle, firstMM), middle, to, secondMM)
		}
	}
	return append(stretches, Stretch{End: to, Kind: p.kind, FeedMMS: shortFeedMMS(p.feedMMS(to-from, ballMM))})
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
