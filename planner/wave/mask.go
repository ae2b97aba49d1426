package wave

import (
	"iter"
	"math"

	"gproxy/classify/raster"
	"gproxy/geom"
)

func holds(m *raster.Mask, p geom.Point) bool { return m.Contains(p.X, p.Y) }

func grown(m *raster.Mask, mm float64) *raster.Mask {
	m = m.Clone()
	m.Grow(int(math.Round(mm / m.CellMM)))
	return m
}

func inverted(m *raster.Mask) *raster.Mask {
	m = m.Clone()
	m.Invert()
	return m
}

func intersect(a, b *raster.Mask) *raster.Mask {
	a = a.Clone()
	a.And(b)
	return a
}

func subtract(a, b *raster.Mask) *raster.Mask {
	a = a.Clone()
	a.AndNot(b)
	return a
}

// touching returns the components of m that have a cell in seeds.
func touching(m, seeds *raster.Mask) *raster.Mask {
	rest := m.Clone()
	rest.TakeTouching(nil, seeds)
	rest.Invert()
	rest.And(m)
	return rest
}

// cells yields the place in a Field, and the centre, of each set cell.
func cells(m *raster.Mask) iter.Seq2[int, geom.Point] {
	return func(yield func(int, geom.Point) bool) {
		for run := range m.Runs() {
			for i := run.From; i < run.To; i++ {
				x, y := m.Centre(i, run.Row)
				if !yield(run.Row*m.W+i, geom.Point{X: x, Y: y}) {
					return
				}
			}
		}
	}
}

// sampled gives a field a function's values on a mask, leaves it unreached elsewhere, and returns it.
func sampled(f *raster.Field, m *raster.Mask, value func(geom.Point) float64) *raster.Field {
	f.Reset(m.Grid, raster.Unreached())
	for at, centre := range cells(m) {
		f.V[at] = float32(value(centre))
	}
	return f
}
