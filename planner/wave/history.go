package wave

import (
	"cmp"
	"slices"

	"gproxy/classify/raster"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
)

const (
	// depthMM is how far down plastic still counts as support, as in the support map.
	depthMM = 0.7
	// mostCourses bounds the history where Z creeps up, as in a vase, or starts again for another object.
	mostCourses = 24
)

// A course is the centrelines of one layer.
type course struct {
	zMM    float64
	lines  []geom.Segment
	closed bool // lines include the seams of loops
}

func (c *course) add(m *gcode.Move, zMM float64) {
	c.zMM, c.lines = zMM, m.AppendChords(c.lines, 0, 1)
}

func (c *course) close() {
	if !c.closed {
		for loop := range chains(len(c.lines), func(i int) geom.Segment { return c.lines[i] }) {
			if loop.seam != nil {
				c.lines = append(c.lines, *loop.seam)
			}
		}
	}
	c.closed = true
}

// history holds the last few layers. Waves start from their exact edges, which the support map has only to a cell.
type history struct {
	courses []course
}

// add takes a layer, and returns the memory of one that is now too deep, if any.
func (h *history) add(c course) (spare []geom.Segment) {
	held := len(c.lines)
	for i := len(h.courses) - 1; i >= 0; i-- {
		old := h.courses[i]
		if held += len(old.lines); old.zMM < c.zMM-depthMM || len(h.courses)-i >= mostCourses || held > 2*maxLayerLines {
			spare, h.courses = old.lines[:0], slices.Delete(h.courses, i, i+1)
		}
	}
	h.courses = append(h.courses, c)
	return spare
}

// under returns the centrelines that a region hangs from. That is not always
// the last layer: supports have layers of their own between the part's.
func (h *history) under(region *support.Region, g *raster.Grid) (lines []geom.Segment) {
	const sameMM, nearMM, enough = 0.02, 0.6, 0.7
	for i := range h.courses {
		h.courses[i].close()
	}
	courses := slices.SortedFunc(slices.Values(h.courses), func(a, b course) int { return cmp.Compare(b.zMM, a.zMM) })
	bare, zMM := region.Anchor.Clone(), 0.0
	for _, c := range courses {
		if c.zMM > region.ZMM-sameMM || c.zMM < region.ZMM-depthMM {
			continue
		}
		bareCells := bare.Count()
		if c.zMM < zMM-sameMM && float64(bareCells) < (1-enough)*float64(region.Anchor.Count()) {
			break
		}
		before := len(lines)
		for _, line := range c.lines {
			if reaches(g, line) {
				lines = append(lines, line)
			}
		}
		if bare.AndNot(stroked(bare.Grid, lines[before:], nearMM)); bare.Count() < bareCells {
			zMM = c.zMM
		}
	}
	return lines
}
