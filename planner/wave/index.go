package wave

import (
	"math"

	"gproxy/classify/raster"
	"gproxy/geom"
)

// An index finds the exact distance to the nearest of many segments, up to a reach.
// Each bucket lists every segment within reach of any point in it.
type index struct {
	raster.Grid
	reachMM  float64
	heads    []int32 // into entries, from 1
	entries  entries
	segments []geom.Segment
}

type entry struct{ segment, next int32 }

// entries grow by pages. A full bed has millions, and a slice would hold them twice over while it grew.
type entries struct {
	pages []*[pageEntries]entry
	count uint32
}

const pageEntries = 1 << 12

func (e *entries) at(i int32) *entry { return &e.pages[uint32(i)/pageEntries][uint32(i)%pageEntries] }

func (e *entries) add(value entry) int32 {
	if e.count%pageEntries == 0 {
		e.pages = append(e.pages, new([pageEntries]entry))
	}
	i := int32(e.count)
	*e.at(i), e.count = value, e.count+1
	return i
}

func newIndex(over raster.Grid, reachMM float64, segments ...geom.Segment) *index {
	const bucketMM = 0.5
	box := diagonal(&over)
	grid := raster.GridOver(box.A.X, box.A.Y, box.B.X, box.B.Y, bucketMM)
	x := &index{Grid: grid, reachMM: reachMM, heads: make([]int32, grid.W*grid.H)}
	x.entries.add(entry{})
	for _, s := range segments {
		x.add(s)
	}
	return x
}

func (x *index) add(s geom.Segment) {
	id := int32(len(x.segments))
	x.segments = append(x.segments, s)
	if s.A.Y > s.B.Y {
		s.A, s.B = s.B, s.A
	}
	_, firstRow := x.Cell(0, s.A.Y-x.reachMM)
	_, lastRow := x.Cell(0, s.B.Y+x.reachMM)
	for j := max(firstRow, 0); j <= min(lastRow, x.H-1); j++ {
		a, b := s.A.X, s.B.X
		if rise := s.B.Y - s.A.Y; rise > 0 {
			low := x.Y0 + float64(j)*x.CellMM - s.A.Y
			a, b = s.At(max((low-x.reachMM)/rise, 0)).X, s.At(min((low+x.CellMM+x.reachMM)/rise, 1)).X
		}
		first, _ := x.Cell(min(a, b)-x.reachMM, 0)
		last, _ := x.Cell(max(a, b)+x.reachMM, 0)
		for i := max(first, 0); i <= min(last, x.W-1); i++ {
			x.heads[j*x.W+i] = x.entries.add(entry{id, x.heads[j*x.W+i]})
		}
	}
}

// nearest returns the closest segment and its distance, or -1 and the reach.
func (x *index) nearest(p geom.Point) (id int32, mm float64) {
	i, j := x.Cell(p.X, p.Y)
	if uint(i) >= uint(x.W) || uint(j) >= uint(x.H) {
		return -1, x.reachMM
	}
	id, least := int32(-1), x.reachMM*x.reachMM
	for at := x.heads[j*x.W+i]; at != 0; {
		e := x.entries.at(at)
		if d := x.segments[e.segment].DistanceSq(p.X, p.Y); d < least {
			id, least = e.segment, d
		}
		at = e.next
	}
	return id, math.Sqrt(least)
}

func (x *index) distanceMM(p geom.Point) float64 {
	_, mm := x.nearest(p)
	return mm
}
