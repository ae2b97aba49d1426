package support

import "gproxy/geom"

// An Index finds the nearest of many lines, up to a reach. It keeps them as a Map keeps a layer's beads.
type Index struct {
	Lines []geom.Segment

	reachMM float32
	layer   *layer
}

// NewIndex returns an Index of some lines.
func NewIndex(reachMM float64, lines ...geom.Segment) *Index {
	x := &Index{reachMM: float32(reachMM), layer: newLayer(nil)}
	for _, line := range lines {
		x.Add(line)
	}
	return x
}

// Add appends a line. One past a layer's limits is never found.
func (x *Index) Add(line geom.Segment) {
	from, to := plan(line.A), plan(line.B)
	x.Lines, x.layer.strands = append(x.Lines, line), append(x.layer.strands, strand{from: from, along: to.sub(from)})
	if inWorld(line.A) && inWorld(line.B) {
		x.layer.draw(from, to)
	}
}

// Nearest returns the closest line and its distance in plan, or -1 and the reach.
func (x *Index) Nearest(p geom.Point) (line int32, mm float64) {
	best := nearness{gapMM: x.reachMM, index: -1}
	x.layer.search(plan(p), &best, 0, never)
	return best.index, float64(best.gapMM)
}

// DistanceMM returns the distance to the closest line, up to the reach.
func (x *Index) DistanceMM(p geom.Point) float64 {
	_, mm := x.Nearest(p)
	return mm
}
