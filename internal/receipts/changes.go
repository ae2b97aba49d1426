package receipts

import (
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner"
)

// maxChanges bounds a receipt's list. Beyond it neighbours are merged, so that the totals stay right.
const maxChanges = 2000

// change is a Change as sums, which can be added.
type change struct {
	line      int64
	low, high geom.Point
	gates     planner.Gates
	applied   bool
	lengthMM  float64
	feed, fan Pair // each times the length
	addedS    float64
}

type changeLog []change

// newChange describes the part of a move from start to the stretch's end, and reports whether it is changed.
func newChange(state *gcode.State, start float64, stretch planner.Stretch) (change, bool) {
	move := &state.Move
	feed, fan := Pair{move.FeedMMS, move.FeedMMS}, Pair{state.Fan, state.Fan}
	if stretch.FeedMMS != 0 && move.FeedMMS != 0 {
		feed.After = stretch.FeedMMS
	}
	if state.FanKnown {
		fan.After = max(fan.Before, stretch.Fan)
	}
	lengthMM := move.LengthMM * (stretch.End - start)
	if lengthMM <= 0 || feed.Before == feed.After && fan.Before == fan.After {
		return change{}, false
	}
	from, to := move.At(start), move.At(stretch.End)
	c := change{
		low: lowest(from, to), high: highest(from, to), gates: stretch.Gates,
		lengthMM: lengthMM, feed: feed.times(lengthMM), fan: fan.times(lengthMM),
	}
	if feed.Before != 0 {
		c.addedS = (lengthMM/feed.After - lengthMM/feed.Before) / state.FeedFactor
	}
	return c, true
}

// add joins c to an entry for the same gates at about the same height, or starts one.
func (l *changeLog) add(c change) {
	const layerMM = 1 // a slope or a spiral gets one entry for several layers
	log := *l
	for i := len(log) - 1; i >= 0 && max(c.high.Z-log[i].low.Z, log[i].low.Z-c.low.Z) < layerMM; i-- {
		if log[i].gates == c.gates && log[i].applied == c.applied {
			log[i].absorb(c)
			return
		}
	}
	if len(log) == maxChanges {
		for i := range maxChanges / 2 {
			log[i] = log[2*i]
			log[i].absorb(log[2*i+1])
		}
		*l = log[:maxChanges/2]
	}
	*l = append(*l, c)
}

func (c *change) absorb(other change) {
	c.low, c.high = lowest(c.low, other.low), highest(c.high, other.high)
	c.gates |= other.gates
	c.applied = c.applied || other.applied
	c.lengthMM += other.lengthMM
	c.feed, c.fan = c.feed.plus(other.feed), c.fan.plus(other.fan)
	c.addedS += other.addedS
}

func (l changeLog) list() []Change {
	changes := make([]Change, len(l))
	for i, c := range l {
		changes[i] = Change{
			Line:         c.line,
			ZMM:          [2]float64{round(c.low.Z), round(c.high.Z)},
			BoxMM:        corners(geom.Box{Min: c.low, Max: c.high}),
			Gates:        c.gates.Names(),
			Applied:      c.applied,
			LengthMM:     round(c.lengthMM),
			FeedMMS:      c.feed.times(1 / c.lengthMM).rounded(),
			FanPercent:   c.fan.times(100 / c.lengthMM).rounded(),
			SecondsAdded: round(c.addedS),
		}
	}
	return changes
}

func (p Pair) times(k float64) Pair { return Pair{p.Before * k, p.After * k} }
func (p Pair) plus(q Pair) Pair     { return Pair{p.Before + q.Before, p.After + q.After} }
func (p Pair) rounded() Pair        { return Pair{round(p.Before), round(p.After)} }

func round(value float64) float64 { return gcode.Round(value, 4) }

func lowest(p, q geom.Point) geom.Point {
	return geom.Point{X: min(p.X, q.X), Y: min(p.Y, q.Y), Z: min(p.Z, q.Z)}
}

func highest(p, q geom.Point) geom.Point {
	return geom.Point{X: max(p.X, q.X), Y: max(p.Y, q.Y), Z: max(p.Z, q.Z)}
}
