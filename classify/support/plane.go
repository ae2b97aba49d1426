package support

import "gproxy/classify/raster"

// plane is a mask on the coarse cells, which can be asked about any point.
type plane struct {
	raster.Mask
	origin cell
	beyond bool // the answer outside the mask
}

// reset empties the plane and lays it over some tiles, with one more all round.
func (m *plane) reset(e extent) {
	m.resetCells(cell{(e.low.i - 1) << 3, (e.low.j - 1) << 3}, int(e.high.i-e.low.i+3)*8, int(e.high.j-e.low.j+3)*8)
}

func (m *plane) resetCells(origin cell, w, h int) {
	m.origin = origin
	m.Reset(raster.Grid{X0: float64(origin.i-originCell) * cellMM, Y0: float64(origin.j-originCell) * cellMM, CellMM: cellMM, W: w, H: h})
}

func (m *plane) copy(from *plane, beyond bool) {
	m.Copy(&from.Mask)
	m.origin, m.beyond = from.origin, beyond
}

// draw adds some of the cells of each of a layer's tiles.
func (m *plane) draw(l *layer, cells func(*tile) uint64) {
	for n := range l.tiles {
		t := &l.tiles[n]
		m.SetBlock(int(t.at.i<<3-m.origin.i), int(t.at.j<<3-m.origin.j), cells(t))
	}
}

func allCells(t *tile) uint64     { return t.cells }
func openCells(t *tile) uint64    { return t.cells &^ t.loops }
func hangingCells(t *tile) uint64 { return t.hanging }
func steepCells(t *tile) uint64   { return t.steep }

func (m *plane) index(p vec) (i, j int) {
	c := cellAt(p)
	return int(c.i - m.origin.i), int(c.j - m.origin.j)
}

func (m *plane) has(p vec) bool {
	i, j := m.index(p)
	if uint(i) >= uint(m.W) || uint(j) >= uint(m.H) {
		return m.beyond
	}
	return m.At(i, j)
}
