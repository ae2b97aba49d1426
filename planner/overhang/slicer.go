package overhang

import (
	"gproxy/classify"
	"gproxy/gcode"
)

// slicerHabits is what a job shows of its slicer's own care for overhangs.
type slicerHabits struct {
	// Of the bead that has been all over air: how much more ran slowed than at the speed of its path.
	slowedMM float64
	pathMMS  float64 // the fastest supported feed on this path
}

// leaves takes a piece that hangs, and reports whether it is to stay as sliced. That is any tip, where the
// slicer mostly slows for overhangs: a second change beside its own would only make the speed flicker.
func (s *slicerHabits) leaves(m *gcode.Move, p *piece) bool {
	const slowMMS, slowShare = 60, 0.8
	switch {
	case p.OverAir < 1 || p.Kind == classify.Bridge || s.pathMMS == 0:
	case m.FeedMMS <= slowMMS && m.FeedMMS < slowShare*s.pathMMS:
		s.slowedMM += p.lengthMM
	default:
		s.slowedMM -= p.lengthMM
	}
	return p.Brief && s.slowedMM > 0
}
