package overhang

import (
	"gproxy/gcode"
	"gproxy/planner"
)

// heightWatch keeps the layer across a tool change.
//
// A tool change leaves the position unknown, and a slicer restores X and Y but
// often states no Z until the next layer: the job goes on in the layer that it
// was in. So once absolute moves have restored X and Y, beads are judged in that
// layer. Z itself stays unknown, and is never written. After anything else that
// loses the position, the layer is unknown too.
type heightWatch struct {
	sameLayer bool
	placed    gcode.Move
}

func (h *heightWatch) see(d *planner.Decision, line *gcode.Line) {
	switch {
	case d.State.Known.Has(gcode.AxisZ):
		h.sameLayer = true
	case d.Effect == gcode.Lost:
		h.sameLayer = h.sameLayer && line.Code.Letter() == gcode.T
	}
}

// place returns the move as the support map is to see it.
func (h *heightWatch) place(m *gcode.Move) *gcode.Move {
	if m.Known.Has(gcode.AxisZ) || !h.sameLayer || !m.Measured {
		return m
	}
	h.placed = *m
	h.placed.Known |= gcode.AxisZ
	return &h.placed
}
