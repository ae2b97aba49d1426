package edge

import (
	"math"

	"gproxy/gcode"
	"gproxy/geom"
)

// Shape is the outline of a sand table, or of a mask on it.
type Shape interface {
	// Holds reports whether the line from a to b stays inside, or at most slackMM outside.
	Holds(a, b geom.Point, slackMM float64) bool
	// Hugs reports whether the line from a to b stays within toleranceMM of the outline.
	Hugs(a, b geom.Point, toleranceMM float64) bool
	// DepthMM returns the distance to the outline, which is negative outside.
	DepthMM(p geom.Point) float64
	// Corners returns the outline in order, a curve as chords that lie at most sagMM inside it.
	Corners(sagMM float64) Polygon
	// String returns the shape as ParseShape reads it.
	String() string
}

// Rectangle has walls along X and Y.
type Rectangle geom.Box

func (r *Rectangle) holds(p geom.Point, slackMM float64) bool {
	return p.X >= r.Min.X-slackMM && p.X <= r.Max.X+slackMM && p.Y >= r.Min.Y-slackMM && p.Y <= r.Max.Y+slackMM
}

// Holds implements Shape.
func (r Rectangle) Holds(a, b geom.Point, slackMM float64) bool {
	return r.holds(a, slackMM) && r.holds(b, slackMM)
}

// Hugs wants both ends near the same wall.
func (r Rectangle) Hugs(a, b geom.Point, toleranceMM float64) bool {
	near := func(a, b, wall float64) bool {
		return math.Abs(a-wall) <= toleranceMM && math.Abs(b-wall) <= toleranceMM
	}
	return (near(a.X, b.X, r.Min.X) || near(a.X, b.X, r.Max.X) || near(a.Y, b.Y, r.Min.Y) || near(a.Y, b.Y, r.Max.Y)) &&
		r.Holds(a, b, toleranceMM)
}

// DepthMM implements Shape.
func (r Rectangle) DepthMM(p geom.Point) float64 {
	return min(p.X-r.Min.X, r.Max.X-p.X, p.Y-r.Min.Y, r.Max.Y-p.Y)
}

// Corners implements Shape.
func (r Rectangle) Corners(float64) Polygon {
	return Polygon{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}}
}

// Circle is a round table.
type Circle struct {
	Centre   geom.Point
	RadiusMM float64
}

// Holds implements Shape.
func (c Circle) Holds(a, b geom.Point, slackMM float64) bool {
	return c.DepthMM(a) >= -slackMM && c.DepthMM(b) >= -slackMM
}

// Hugs tests the middle of the chord too: a stroke from rim to rim crosses open sand.
func (c Circle) Hugs(a, b geom.Point, toleranceMM float64) bool {
	return math.Abs(c.DepthMM(b)) <= toleranceMM && c.DepthMM(a) >= -toleranceMM &&
		c.DepthMM((geom.Segment{A: a, B: b}).Nearest(c.Centre)) <= toleranceMM
}

// DepthMM implements Shape.
func (c Circle) DepthMM(p geom.Point) float64 { return c.RadiusMM - geom.Distance(p, c.Centre) }

// Corners implements Shape.
func (c Circle) Corners(sagMM float64) Polygon {
	const fewest, most = 16, 4096
	rim := gcode.Move{Centre: c.Centre, From: c.Centre.Add(geom.Point{X: c.RadiusMM}), SweepRad: 2 * math.Pi}
	rim.To = rim.From
	corners := make(Polygon, min(max(rim.Chords(sagMM), fewest), most))
	for i := range corners {
		corners[i] = rim.At(float64(i) / float64(len(corners)))
	}
	return corners
}

// Polygon is its corners in order. It need not be convex.
type Polygon []geom.Point

// finestMM is where halving a line to follow a polygon stops.
const finestMM = 0.02

// Side returns the ends of side i.
func (g Polygon) Side(i int) (from, to geom.Point) { return g[i], g[(i+1)%len(g)] }

// Nearest returns the point of the outline that is closest to p, and its side.
func (g Polygon) Nearest(p geom.Point) (nearest geom.Point, side int) {
	leastMM := math.Inf(1)
	for i := range g {
		from, to := g.Side(i)
		q := (geom.Segment{A: from, B: to}).Nearest(p)
		if mm := geom.Distance(q, p); mm < leastMM {
			leastMM, nearest, side = mm, q, i
		}
	}
	return nearest, side
}

// Extent returns the box around the corners.
func (g Polygon) Extent() geom.Box { return geom.BoxOf(g) }

// DepthMM implements Shape.
func (g Polygon) DepthMM(p geom.Point) float64 {
	nearest, _ := g.Nearest(p)
	depthMM := -geom.Distance(nearest, p)
	for i := range g {
		// Each side that a ray towards +X crosses swaps outside and inside.
		if from, to := g.Side(i); (from.Y > p.Y) != (to.Y > p.Y) && p.X < from.X+(p.Y-from.Y)/(to.Y-from.Y)*(to.X-from.X) {
			depthMM = -depthMM
		}
	}
	return depthMM
}

// Holds also finds a line that leaves and comes back, across a notch.
func (g Polygon) Holds(a, b geom.Point, slackMM float64) bool {
	roomA, roomB := g.DepthMM(a)+slackMM, g.DepthMM(b)+slackMM
	if roomA < 0 || roomB < 0 {
		return false
	}
	if geom.Distance(b, a) <= max(roomA+roomB, finestMM) || g.alongOneSide(a, b, slackMM) {
		return true
	}
	middle := a.Add(b).Scale(0.5)
	return g.Holds(a, middle, slackMM) && g.Holds(middle, b, slackMM)
}

// Hugs also follows a line past a shallow corner.
func (g Polygon) Hugs(a, b geom.Point, toleranceMM float64) bool {
	if g.alongOneSide(a, b, toleranceMM) {
		return true
	}
	if math.Abs(g.DepthMM(a)) > toleranceMM || math.Abs(g.DepthMM(b)) > toleranceMM {
		return false
	}
	middle := a.Add(b).Scale(0.5)
	return geom.Distance(b, a) <= finestMM || g.Hugs(a, middle, toleranceMM) && g.Hugs(middle, b, toleranceMM)
}

func (g Polygon) alongOneSide(a, b geom.Point, toleranceMM float64) bool {
	for i := range g {
		from, to := g.Side(i)
		side := geom.Segment{A: from, B: to}
		if geom.Distance(side.Nearest(a), a) <= toleranceMM && geom.Distance(side.Nearest(b), b) <= toleranceMM {
			return true
		}
	}
	return false
}

// Corners implements Shape.
func (g Polygon) Corners(float64) Polygon { return g }

// Middle returns the centre of a shape's extent or, where a notch comes near that, a place further from the walls.
func Middle(shape Shape) geom.Point {
	switch shape := shape.(type) {
	case Circle:
		return shape.Centre
	case Oval:
		return shape.Centre
	}
	const steps = 32
	extent := shape.Corners(0).Extent()
	middle := extent.Centre()
	depthMM := shape.DepthMM(middle)
	for i := range steps * steps {
		p := extent.Min.Add(geom.Point{X: extent.Size().X * float64(i%steps) / steps, Y: extent.Size().Y * float64(i/steps) / steps})
		if mm := shape.DepthMM(p); mm > depthMM+finestMM {
			middle, depthMM = p, mm
		}
	}
	return middle
}
