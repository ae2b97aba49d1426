package picture

import (
	"image/color"
	"math"

	"gproxy/geom"
)

// plot is the part of a panel inside its axes. Its own methods take the data's
// units, add to the canvas's path, and leave out what lies beyond the axes.
type plot struct {
	canvas
	area      geom.Box // in pixels
	shown     geom.Box
	pxPerUnit float64
}

func newPlot(c canvas, area, least geom.Box) *plot {
	const smallest = 1e-3
	pxPerUnit := min(area.Size().X/max(least.Size().X, smallest), area.Size().Y/max(least.Size().Y, smallest))
	half := area.Size().Scale(0.5 / pxPerUnit)
	return &plot{c, area, geom.Box{Min: least.Centre().Sub(half), Max: least.Centre().Add(half)}, pxPerUnit}
}

func (p *plot) place(at geom.Point) geom.Point {
	at = at.Sub(p.shown.Min).Scale(p.pxPerUnit)
	return geom.Point{X: p.area.Min.X + at.X, Y: p.area.Max.Y - at.Y}
}

func (p *plot) addLine(points ...geom.Point) {
	joined := false
	for i := 1; i < len(points); i++ {
		side := geom.Segment{A: p.place(points[i-1]), B: p.place(points[i])}
		from, to := within(side, p.area)
		if from > to {
			joined = false
			continue
		}
		start := side.At(from)
		if !joined {
			p.MoveTo(start.X, start.Y)
		}
		end := side.At(to)
		p.LineTo(end.X, end.Y)
		joined = to == 1
	}
}

// within returns the fractions of a segment between which it is in a box. If it never is, from is above to.
func within(s geom.Segment, box geom.Box) (from, to float64) {
	from, to = 0, 1
	for _, axis := range [...]struct{ a, b, least, most float64 }{{s.A.X, s.B.X, box.Min.X, box.Max.X}, {s.A.Y, s.B.Y, box.Min.Y, box.Max.Y}} {
		switch run := axis.b - axis.a; {
		case run != 0:
			low, high := (axis.least-axis.a)/run, (axis.most-axis.a)/run
			from, to = max(from, min(low, high)), min(to, max(low, high))
		case axis.a < axis.least || axis.a > axis.most:
			return 1, 0
		}
	}
	return from, to
}

func (p *plot) addBox(box geom.Box) {
	if s := p.shown; box.Overlaps(s) {
		traceBox(p, geom.Box{
			Min: p.place(geom.Point{X: max(box.Min.X, s.Min.X), Y: max(box.Min.Y, s.Min.Y)}),
			Max: p.place(geom.Point{X: min(box.Max.X, s.Max.X), Y: min(box.Max.Y, s.Max.Y)}),
		})
	}
}

func traceBox(c canvas, box geom.Box) {
	c.MoveTo(box.Min.X, box.Min.Y)
	c.LineTo(box.Max.X, box.Min.Y)
	c.LineTo(box.Max.X, box.Max.Y)
	c.LineTo(box.Min.X, box.Max.Y)
}

// mark draws a marker at once, so the path must be empty.
func (p *plot) mark(m marker, at geom.Point, colour color.Color) {
	if p.shown.Contains(at.X, at.Y) {
		m.draw(p, p.place(at), colour)
	}
}

// marker is a regular polygon with a corner at the top.
type marker struct {
	corners  int
	radiusPx float64
	hollow   bool
}

const roundCorners = 16

func (m marker) draw(c canvas, at geom.Point, colour color.Color) {
	c.MoveTo(at.X, at.Y-m.radiusPx)
	for corner := range m.corners {
		sin, cos := math.Sincos(2 * math.Pi * float64(corner+1) / float64(m.corners))
		c.LineTo(at.X+m.radiusPx*sin, at.Y-m.radiusPx*cos)
	}
	if m.hollow {
		c.stroke(lineStyle{colour: colour, widthPx: 1.2})
	} else {
		c.fill(colour)
	}
}
