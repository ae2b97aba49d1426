package raster

import (
	"math"
	"slices"
)

// Field holds a number for each cell of a grid, at V[j*W+i].
type Field struct {
	Grid
	V []float32
}

// Unreached is the value of a cell that has no distance: +Inf.
func Unreached() float32 { return float32(math.Inf(1)) }

// Reset gives the field a new grid and one value everywhere, reusing its memory.
func (f *Field) Reset(g Grid, value float32) {
	f.Grid, f.V = g, slices.Grow(f.V[:0], g.W*g.H)[:g.W*g.H]
	for done := copy(f.V, []float32{value}); done < len(f.V); {
		done += copy(f.V[done:], f.V[:done])
	}
}

// Row returns the values of one row.
func (f *Field) Row(j int) []float32 { return f.V[j*f.W : (j+1)*f.W] }

// Distance fills and returns the field with the exact distance in mm from each cell's centre to the
// nearest set cell's: down the columns first, then the lower envelope of
// parabolas along each row (Felzenszwalb and Huttenlocher, 2012).
func (f *Field) Distance(m *Mask) *Field {
	f.Reset(m.Grid, Unreached())
	m.Fill(f, 0)
	for j := 1; j < f.H; j++ {
		stepFrom(f.Row(j), f.Row(j-1))
	}
	for j := f.H - 2; j >= 0; j-- {
		stepFrom(f.Row(j), f.Row(j+1))
	}
	hull := make([]parabola, 0, f.W)
	for j := range f.H {
		envelope(f.Row(j), hull, f.CellMM)
	}
	return f
}

func stepFrom(row, beside []float32) {
	for i, v := range beside {
		if v+1 < row[i] {
			row[i] = v + 1
		}
	}
}

// parabola is (x - column)² + rise², kept as column and column² + rise².
type parabola struct{ column, level float64 }

func envelope(row []float32, hull []parabola, cellMM float64) {
	for i, rise := range row {
		if rise == Unreached() {
			continue
		}
		p := parabola{float64(i), float64(i)*float64(i) + float64(rise)*float64(rise)}
		for n := len(hull); n >= 2; n-- {
			a, b := hull[n-2], hull[n-1]
			if (p.level-b.level)*(b.column-a.column) > (b.level-a.level)*(p.column-b.column) {
				break
			}
			hull = hull[:n-1]
		}
		hull = append(hull, p)
	}
	if len(hull) == 0 {
		return
	}
	for i := range row {
		x := float64(i)
		for len(hull) > 1 && hull[1].level-hull[0].level <= 2*x*(hull[1].column-hull[0].column) {
			hull = hull[1:]
		}
		row[i] = float32(math.Sqrt(hull[0].level+x*(x-2*hull[0].column)) * cellMM)
	}
}
