package scaffold

import (
	"gproxy/classify/support"
	"gproxy/geom"
)

// assumedHeadMM is the room round the nozzle that a head is taken to need, if the slicer does not say.
const assumedHeadMM = 60

// A reach is where support may be laid. The file does not give the bed's shape, but a
// rectangular bed holds the box round the job's beads, and a round one the circle round them.
type reach struct {
	box      geom.Box
	radiusMM float64
	finished []finished
}

// finished is an object that stands on the bed already, and how near to it the nozzle may come down.
type finished struct {
	box    geom.Box
	roomMM float64
}

func newReach(p *printRun, radiusMM, headMM float64) reach {
	r, own := reach{box: p.box, radiusMM: radiusMM}, p.partBox()
	for _, other := range p.earlier {
		box := other.partBox()
		// A slicer that states the head's size has left that room round the whole object, and
		// only the boxes are nearer. Otherwise the job's first layer shows what is enough.
		roomMM := min(assumedHeadMM, box.GapMM(p.bedBox))
		if headMM > 0 {
			roomMM = min(headMM, box.GapMM(own))
		}
		r.finished = append(r.finished, finished{box, roomMM})
	}
	return r
}

// partBox returns the box round what stands up from the bed, which leaves out purge lines.
func (p *printRun) partBox() geom.Box {
	box := geom.EmptyBox()
	for _, c := range p.courses {
		if c.zMM > support.BedMM {
			box.Join(c.box)
		}
	}
	return box
}

// nearest returns the closest point to p that the job reaches.
func (r *reach) nearest(p geom.Point) geom.Point {
	if mm := p.NormXY(); mm > r.radiusMM {
		p = p.Scale(r.radiusMM / mm)
	}
	return r.box.Nearest(p)
}

func (r *reach) confine(g ring) ring {
	for i, corner := range g {
		g[i] = r.nearest(corner)
	}
	return g
}

// strikes reports whether the head could hit a finished object while it prints in a box.
func (r *reach) strikes(box geom.Box) bool {
	for _, f := range r.finished {
		if f.box.GapMM(box) < f.roomMM-sameMM {
			return true
		}
	}
	return false
}
