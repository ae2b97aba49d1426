package overhang

import (
	"gproxy/gcode"
	"gproxy/geom"
)

const (
	// A slicer has slowed for an overhang if the feed falls to under both of these as a bead leaves support.
	slicerSlowedMMS, slicerSlowedShare = 60, 0.8
	// sameTipMM is how far a tip may wander from one layer to the next.
	sameTipMM = 3
	mostTips  = 256
)

// tips decides who sees to the overhangs that are only a few millimetres long. Where a
// slicer slows for one, a second change just beside its own would only make the speed flicker.
type tips struct {
	slicerSlows  bool    // somewhere in this job
	pathMMS      float64 // the fastest supported feed on this path
	layer, below []tip
}

type tip struct {
	at     geom.Point
	slowed bool // by the slicer
}

func (t *tips) nextLayer() {
	if len(t.layer) > 0 {
		t.layer, t.below = t.below[:0], t.layer
	}
}

// leaves takes a piece that hangs, and reports whether it is to be left as the slicer has it.
func (t *tips) leaves(m *gcode.Move, p *piece) bool {
	here := tip{m.At(p.End), m.FeedMMS <= slicerSlowedMMS && m.FeedMMS < slicerSlowedShare*t.pathMMS}
	t.slicerSlows = t.slicerSlows || here.slowed
	n := len(t.layer)
	if (p.Brief || here.slowed) && n < mostTips && (n == 0 || t.layer[n-1].slowed != here.slowed || geom.Distance(t.layer[n-1].at, here.at) > 1) {
		t.layer = append(t.layer, here)
	}
	if !p.Brief || !t.slicerSlows {
		return false
	}
	missed := false // by the slicer, in the layer below
	for _, other := range t.below {
		if geom.Distance(other.at, here.at) < sameTipMM {
			if other.slowed {
				return true
			}
			missed = true
		}
	}
	return here.slowed || !missed
}
