package support

import "gproxy/geom"

// An Index finds the nearest of many lines, up to a reach. It keeps them as a Map keeps a layer's beads.
type Index struct {
	Lines []geom.Segment

	reachMM float32
	zoom    float32 // by which the layer is enlarged, so that a tile holds fewer lines
	layer   *layer
}

// Reset gives an Index, or the zero one, other lines. It keeps its memory.
func (x *Index) Reset(reachMM float64, lines ...geom.Segment) {
	if x.layer == nil {
		x.layer = newLayer()
	}
	x.layer.empty(x.layer)
	x.Lines, x.reachMM, x.zoom = x.Lines[:0], float32(reachMM), 1
	for _, line := range lines {
		x.Add(line)
	}
}

// ResetFine empties an Index, and makes it quicker for short lines side by side, all within a box.
func (x *Index) ResetFine(reachMM float64, box geom.Box) {
	const mostZoom = 4
	x.Reset(reachMM)
	box = box.Padded(reachMM + 8*cellMM)
	for zoom := 2.0; zoom <= mostZoom; zoom *= 2 {
		if size := box.Size(); max(size.X, size.Y)*zoom < maxLayerMM && inWorld(box.Min.Scale(zoom)) && inWorld(box.Max.Scale(zoom)) {
			x.zoom = float32(zoom)
		}
	}
}

// Add appends a line. One past a layer's limits is never found.
func (x *Index) Add(line geom.Segment) {
	from, to := plan(line.A).scale(x.zoom), plan(line.B).scale(x.zoom)
	x.Lines, x.layer.strands = append(x.Lines, line), append(x.layer.strands, strand{from: from, along: to.sub(from)})
	if inWorld(from.point()) && inWorld(to.point()) {
		x.layer.draw(from, to)
	}
}

// Nearest returns the closest line and its distance in plan, or -1 and the reach.
func (x *Index) Nearest(p geom.Point) (line int32, mm float64) {
	best := nearness{gapMM: x.reachMM * x.zoom, index: -1}
	x.layer.search(plan(p).scale(x.zoom), &best, 0, never)
	return best.index, float64(best.gapMM / x.zoom)
}

// DistanceMM returns the distance to the closest line, up to the reach.
func (x *Index) DistanceMM(p geom.Point) float64 {
	_, mm := x.Nearest(p)
	return mm
}
