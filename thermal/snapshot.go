package thermal

import (
	"math"

	"gproxy/geom"

	"gonum.org/v1/gonum/mat"
)

// Map is a copy of part of the field. Rows run up Y and columns along X, and
// a cell without plastic is NaN.
type Map struct {
	Origin       geom.Point // the low corner of the first cell
	CellMM       float64
	TemperatureC *mat.Dense
	HotS         *mat.Dense
	Reheats      *mat.Dense // how many times the layers above have softened the cell
	Cover        *mat.Dense // the share of the cell that is overhang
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
	blank := func() *mat.Dense {
		values := make([]float64, rows*columns)
		for i := range values {
			values[i] = math.NaN()
		}
		return mat.NewDense(rows, columns, values)
	}
	m := &Map{geom.Point{X: float64(lowX), Y: float64(lowY)}.Scale(f.cellMM), f.cellMM, blank(), blank(), blank(), blank()}
	for y := lowY; y <= highY; y++ {
		for x := lowX; x <= highX; x++ {
			f.copyCell(m, y-lowY, x-lowX, x, y, zMM)
		}
	}
	return m
}

func (f *Field) copyCell(m *Map, row, column, x, y int, zMM float64) {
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
	m.TemperatureC.Set(row, column, f.air.C+excessK)
	m.HotS.Set(row, column, t.hotS(i, f.far.sum)-float64(c.laidHotS))
	m.Reheats.Set(row, column, float64(c.reheats-c.laidReheats))
	m.Cover.Set(row, column, float64(c.coverMM2)/(f.cellMM*f.cellMM))
}

// Dims returns the size of the map.
func (m *Map) Dims() (columns, rows int) {
	rows, columns = m.HotS.Dims()
	return columns, rows
}

// X returns the middle of a column.
func (m *Map) X(column int) float64 { return m.Origin.X + (float64(column)+0.5)*m.CellMM }

// Y returns the middle of a row.
func (m *Map) Y(row int) float64 { return m.Origin.Y + (float64(row)+0.5)*m.CellMM }
