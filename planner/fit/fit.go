// Package fit scales and moves a sand pattern, keeping its shape.
package fit

import (
	"slices"

	"gproxy/classify/edge"
	"gproxy/geom"
)

// Placement scales a pattern about the origin, and then moves it.
type Placement struct {
	Scale  float64
	Offset geom.Point
}

// Of returns where a point of the pattern comes to lie.
func (p Placement) Of(point geom.Point) geom.Point {
	return geom.Point{X: point.X*p.Scale + p.Offset.X, Y: point.Y*p.Scale + p.Offset.Y, Z: point.Z}
}

// about returns the placement that scales about from, and takes it to to.
func about(from, to geom.Point, scale float64) Placement {
	return Placement{scale, to.Sub(from.Scale(scale))}
}

// leastExtent is the size, in the pattern's own units, below which it is only a point.
const leastExtent = 1e-3

// Into returns the placement that makes a pattern with this hull as large as
// the shape holds, in its middle. It reports false if the pattern has no extent.
func Into(shape edge.Shape, hull edge.Polygon) (Placement, bool) {
	extent := hull.Extent()
	size := extent.Size()
	if len(hull) == 0 || size.NormXY() < leastExtent {
		return Placement{Scale: 1}, false
	}
	switch shape := shape.(type) {
	case edge.Rectangle:
		box := geom.Box(shape)
		return about(extent.Centre(), box.Centre(), min(box.Size().X/size.X, box.Size().Y/size.Y)), true
	case edge.Circle:
		return intoOval(edge.Oval{Centre: shape.Centre, Half: geom.Point{X: shape.RadiusMM, Y: shape.RadiusMM}}, hull), true
	case edge.Oval:
		return intoOval(shape, hull), true
	}
	placement := intoPolygon(shape.Corners(0), hull)
	return placement, placement.Scale > 0
}

// intoOval squashes the oval into a circle, and the pattern with it.
func intoOval(oval edge.Oval, hull edge.Polygon) Placement {
	squashed := slices.Clone(hull)
	for i, p := range hull {
		squashed[i] = edge.Oval{Half: oval.Half}.Squash(p)
	}
	circle := smallestCircle(squashed)
	return about(geom.Point{X: circle.Centre.X * oval.Half.X, Y: circle.Centre.Y * oval.Half.Y}, oval.Centre, 1/circle.RadiusMM)
}

// intoPolygon tries two middles: that of its extent, which suits a pattern of
// its own shape, and its deepest point, which is inside it whatever its notches.
func intoPolygon(table, hull edge.Polygon) (best Placement) {
	const halvings, slackMM = 30, 1e-3
	from := hull.Extent().Centre()
	for _, to := range []geom.Point{table.Extent().Centre(), edge.Middle(table)} {
		fits, tooLarge := 0.0, 2*table.Extent().Size().NormXY()/hull.Extent().Size().NormXY()
		// A pattern of the table's own shape may fit at one size only.
		own, _ := Into(edge.Rectangle(table.Extent()), hull)
		for scale, left := own.Scale, halvings; left > 0; scale, left = (fits+tooLarge)/2, left-1 {
			if Holds(table, hull, about(from, to, scale), slackMM) {
				fits = scale
			} else {
				tooLarge = scale
			}
		}
		if fits > best.Scale {
			best = about(from, to, fits)
		}
	}
	return best
}

// Holds reports whether the shape holds a pattern with this hull, so placed.
func Holds(shape edge.Shape, hull edge.Polygon, p Placement, slackMM float64) bool {
	for i := range hull {
		if from, to := hull.Side(i); !shape.Holds(p.Of(from), p.Of(to), slackMM) {
			return false
		}
	}
	return true
}
