package thermal

import (
	"cmp"
	"iter"
	"slices"

	"gproxy/geom"
)

// Map is a view of part of the field, until that next changes.
type Map struct {
	CellMM float64
	Cells  iter.Seq[MapCell] // those with plastic, in rows that run along X and follow each other up Y
}

// MapCell is one cell of a Map.
type MapCell struct {
	X, Y         float64 // its middle
	TemperatureC float64
	HotS         float64
	Reheats      float64 // how many times the layers above have softened it
	Cover        float64 // the share of it that is overhang
}

// Map shows the cells in a box whose plastic was laid within DepthMM of zMM. It does not change what the field does next.
func (f *Field) Map(box geom.Box, zMM float64) Map {
	lowX, lowY := f.cellAt(box.Min)
	highX, highY := f.cellAt(box.Max)
	return Map{f.cellMM, func(yield func(MapCell) bool) {
		for y := lowY; y <= highY; y++ {
			for x := lowX; x <= highX; x++ {
				if cell, ok := f.mapCell(x, y, zMM); ok && !yield(cell) {
					return
				}
			}
		}
	}}
}

func (f *Field) mapCell(x, y int, zMM float64) (MapCell, bool) {
	tileX, tileY, i := locate(x, y)
	t := f.tiles.find(tileX, tileY)
	if t == nil || t.plastic&(1<<i) == 0 {
		return MapCell{}, false
	}
	c, excessK := &t.cells[i], t.excessK[i]
	if Buried(zMM, float64(c.baseZMM)) {
		return MapCell{}, false
	}
	if t.flow == nil {
		excessK *= decay(c.folds(f.stepped.since(t.slept), 1/float64(c.capacityJK)))
	}
	return MapCell{
		X: (float64(x) + 0.5) * f.cellMM, Y: (float64(y) + 0.5) * f.cellMM,
		TemperatureC: f.air.C + excessK,
		HotS:         t.hotS(i, f.far.sum) - float64(c.laidHotS),
		Reheats:      float64(c.reheats - c.laidReheats),
		Cover:        float64(c.coverMM2) / (f.cellMM * f.cellMM),
	}, true
}

// Since yields the map's cells that an earlier one had too, as they were and as they are.
func (m Map) Since(earlier []MapCell) iter.Seq2[MapCell, MapCell] {
	return func(yield func(MapCell, MapCell) bool) {
		for cell := range m.Cells {
			i, found := slices.BinarySearchFunc(earlier, cell, func(p, q MapCell) int { return cmp.Or(cmp.Compare(p.Y, q.Y), cmp.Compare(p.X, q.X)) })
			if found && !yield(earlier[i], cell) {
				return
			}
		}
	}
}
