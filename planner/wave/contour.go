package wave

import (
	"iter"
	"math"
	"slices"

	"gproxy/classify/raster"
	"gproxy/geom"
)

// A crossing is a level set's way through one square of four cell centres, from
// one edge to another. Edge 2n joins cell n to the next in its row, and 2n+1 to the one above.
type crossing struct{ in, out int32 }

// levelSets yields the curves on which a field equals first + k·step, for each
// k from 0, with lower values on their left (marching squares). They end where the field
// is unreached, and are valid until the next.
func levelSets(f *raster.Field, first, step float64) iter.Seq[[]geom.Path] {
	var levels [][]crossing
	value := func(k int) float32 { return float32(first + float64(k)*step) }
	for j := range f.H - 1 {
		row, above := f.Row(j), f.Row(j+1)
		for i := range f.W - 1 {
			if row[i]+row[i+1]+above[i]+above[i+1] == raster.Unreached() {
				continue
			}
			corners := [4]float32{row[i], row[i+1], above[i+1], above[i]} // anticlockwise
			low, high := corners[0], corners[0]
			for _, corner := range corners[1:] {
				if corner < low {
					low = corner
				} else if corner > high {
					high = corner
				}
			}
			at, up := int32(2*(j*f.W+i)), int32(2*f.W)
			for k := max(int(math.Floor((float64(low)-first)/step)), 0); value(k) <= high; k++ {
				for len(levels) <= k {
					levels = append(levels, nil)
				}
				if value(k) > low {
					levels[k] = appendCrossings(levels[k], &corners, [4]int32{at, at + 3, at + up, at + 1}, value(k))
				}
			}
		}
	}
	return func(yield func([]geom.Path) bool) {
		tracer := tracer{Field: f, next: map[int32]int32{}}
		for k, crossings := range levels {
			levels[k] = nil
			if !yield(tracer.trace(crossings, value(k))) {
				return
			}
		}
	}
}

// levelSet returns the curves of one level.
func levelSet(f *raster.Field, level float64) []geom.Path {
	const noSecondLevel = 1e9
	for paths := range levelSets(f, level, noSecondLevel) {
		return paths
	}
	return nil
}

// appendCrossings cuts off each run of high corners, so fronts that meet at a saddle join.
func appendCrossings(dst []crossing, corners *[4]float32, edges [4]int32, level float32) []crossing {
	for i := range 4 {
		if corners[i] < level && corners[(i+1)&3] >= level {
			out := (i + 1) & 3
			for corners[(out+1)&3] >= level {
				out = (out + 1) & 3
			}
			dst = append(dst, crossing{edges[i], edges[out]})
		}
	}
	return dst
}

// A tracer chains crossings into paths.
type tracer struct {
	*raster.Field
	next   map[int32]int32 // by edge: the edge after it plus 1
	points geom.Path       // of the last paths
}

func (t *tracer) trace(crossings []crossing, level float32) (paths []geom.Path) {
	const entered = 1 << 30 // marks an edge that a crossing leads to
	clear(t.next)
	t.points = t.points[:0]
	for _, c := range crossings {
		t.next[c.in] |= c.out + 1
		t.next[c.out] |= entered
	}
	// Open paths first, so that only loops are left for the second round.
	for _, skip := range [...]int32{entered, 0} {
		for _, c := range crossings {
			if t.next[c.in] == 0 || t.next[c.in]&skip != 0 {
				continue
			}
			first := len(t.points)
			for edge := c.in; edge >= 0; {
				t.points = append(t.points, t.point(edge, level))
				edge, t.next[edge] = t.next[edge]&^entered-1, 0
			}
			p := slices.Clip(slices.Compact(t.points[first:]))
			if len(p) > 1 {
				paths = append(paths, p)
			}
		}
	}
	return paths
}

func (t *tracer) point(edge int32, level float32) geom.Point {
	at := int(edge >> 1)
	x, y := t.Centre(at%t.W, at/t.W)
	if edge&1 == 0 {
		return geom.Point{X: x + t.CellMM*float64((level-t.V[at])/(t.V[at+1]-t.V[at])), Y: y}
	}
	return geom.Point{X: x, Y: y + t.CellMM*float64((level-t.V[at])/(t.V[at+t.W]-t.V[at]))}
}
