package overhang

import (
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/thermal"
)

// waves are the last strands that were laid as waves. The fit that scores them was made
// with their walls as the wave tool laid them, so no gate could show a gain on either.
type waves struct {
	zMM float64 // 0 before the first
	box geom.Box
}

// claims reports whether a piece that hangs is a wave, or a wall laid against one.
// It goes by speed, since the first tracks lie as close to support as a slope.
func (w *waves) claims(m *gcode.Move, p *piece) bool {
	const wallsMM = 2
	end := m.At(p.End)
	if m.FeedMMS == 0 || m.FeedMMS >= support.WaveFeedMMS {
		near := w.box.Padded(wallsMM)
		return m.To.Z == w.zMM && !p.MidAir && near.Contains(end.X, end.Y)
	}
	if m.To.Z != w.zMM {
		*w = waves{m.To.Z, geom.EmptyBox()}
	}
	w.box.Grow(m.At(p.from))
	w.box.Grow(end)
	return true
}

// under reports whether a bead at this height reheats them.
func (w *waves) under(zMM float64) bool { return w.zMM != 0 && !thermal.Buried(zMM, w.zMM) }
