package wave

import (
	"math"

	"gproxy/classify/raster"
	"gproxy/gcode"
)

// An index finds the exact distance to the nearest of many segments, up to a reach.
// Each bucket lists every segment within reach of any point in it.
type index struct {
	raster.Grid
	reachMM  float64
	heads    []int32 // into entries, from 1
	entries  []entry
	segments []segment
}

type entry struct{ segment, next int32 }

func newIndex(over raster.Grid, reachMM float64, segments ...segment) *index {
	const bucketMM = 0.5
	box := diagonal(&over)
	grid := raster.GridOver(box.a.X, box.a.Y, box.b.X, box.b.Y, bucketMM)
	x := &index{Grid: grid, reachMM: reachMM, heads: make([]int32, grid.W*grid.H), entries: make([]entry, 1)}
	for _, s := range segments {
		x.add(s)
	}
	return x
}

func (x *index) add(s segment) {
	id := int32(len(x.segments))
	x.segments = append(x.segments, s)
	if s.a.Y > s.b.Y {
		s.a, s.b = s.b, s.a
	}
	_, firstRow := x.Cell(0, s.a.Y-x.reachMM)
	_, lastRow := x.Cell(0, s.b.Y+x.reachMM)
	for j := max(firstRow, 0); j <= min(lastRow, x.H-1); j++ {
		a, b := s.a.X, s.b.X
		if rise := s.b.Y - s.a.Y; rise > 0 {
			low := x.Y0 + float64(j)*x.CellMM - s.a.Y
			a, b = s.at(max((low-x.reachMM)/rise, 0)).X, s.at(min((low+x.CellMM+x.reachMM)/rise, 1)).X
		}
		first, _ := x.Cell(min(a, b)-x.reachMM, 0)
		last, _ := x.Cell(max(a, b)+x.reachMM, 0)
		for i := max(first, 0); i <= min(last, x.W-1); i++ {
			x.entries = append(x.entries, entry{id, x.heads[j*x.W+i]})
			x.heads[j*x.W+i] = int32(len(x.entries) - 1)
		}
	}
}

// nearest returns the closest segment and its distance, or -1 and the reach.
func (x *index) nearest(p gcode.Point) (id int32, mm float64) {
	i, j := x.Cell(p.X, p.Y)
	if uint(i) >= uint(x.W) || uint(j) >= uint(x.H) {
		return -1, x.reachMM
	}
	id, least := int32(-1), x.reachMM*x.reachMM
	for at := x.heads[j*x.W+i]; at != 0; at = x.entries[at].next {
		candidate := x.entries[at].segment
		if d := x.segments[candidate].distance2(p.X, p.Y); d < least {
			id, least = candidate, d
		}
	}
	return id, math.Sqrt(least)
}

func (x *index) distanceMM(p gcode.Point) float64 {
	_, mm := x.nearest(p)
	return mm
}
