package thermal

import (
	"cmp"
	"iter"
	"slices"

	"gproxy/geom"
)

// Map is a copy of part of the field.
type Map struct {
	CellMM float64
	Cells  []MapCell // those with plastic, in rows that run along X and follow each other up Y
}

// MapCell is one cell of a Map.
type MapCell struct {
	X, Y         float64 // its middle
	TemperatureC float64
	HotS         float64
	Reheats      float64 // how many times the layers above have softened it
	Cover        float64 // the share of it that is overhang
}

// Map copies the cells in a box whose plastic was laid within DepthMM of zMM,
// or returns nil if the box is larger than the field can be. It does not change what the field does next.
func (f *Field) Map(box geom.Box, zMM float64) *Map {
	lowX, lowY := f.cellAt(box.Min)
	highX, highY := f.cellAt(box.Max)
	rows, columns := highY-lowY+1, highX-lowX+1
	if rows <= 0 || columns <= 0 || float64(rows)*float64(columns) > maxTiles*tileCells {
		return nil
	}
	m := &Map{CellMM: f.cellMM}
	for y := lowY; y <= highY; y++ {
		for x := lowX; x <= highX; x++ {
			f.copyCell(m, x, y, zMM)
		}
	}
	return m
}

func (f *Field) copyCell(m *Map, x, y int, zMM float64) {
	tileX, tileY, i := locate(x, y)
	t := f.tiles.find(tileX, tileY)
	if t == nil || t.plastic&(1<<i) == 0 {
		return
	}
	c, excessK := &t.cells[i], t.excessK[i]
	if Buried(zMM, float64(c.baseZMM)) {
		return
	}
	if t.flow == nil {
		excessK *= decay(c.folds(f.stepped.since(t.slept), 1/float64(c.capacityJK)))
	}
	m.Cells = append(m.Cells, MapCell{
		X: (float64(x) + 0.5) * f.cellMM, Y: (float64(y) + 0.5) * f.cellMM,
		TemperatureC: f.air.C + excessK,
		HotS:         t.hotS(i, f.far.sum) - float64(c.laidHotS),
		Reheats:      float64(c.reheats - c.laidReheats),
		Cover:        float64(c.coverMM2) / (f.cellMM * f.cellMM),
	})
}

// Shared yields the cells that two maps of one field both have.
func Shared(a, b *Map) iter.Seq2[MapCell, MapCell] {
	return func(yield func(MapCell, MapCell) bool) {
		for _, cell := range a.Cells {
			i, found := slices.BinarySearchFunc(b.Cells, cell, func(p, q MapCell) int { return cmp.Or(cmp.Compare(p.Y, q.Y), cmp.Compare(p.X, q.X)) })
			if found && !yield(cell, b.Cells[i]) {
				return
			}
		}
	}
}
