package classify

import (
	"math"

	"gproxy/gcode"
)

// Shape is the outline of a sand table, or of a mask on it.
type Shape interface {
	// Holds reports whether the line from a to b stays inside, or at most slackMM outside.
	Holds(a, b gcode.Point, slackMM float64) bool
	// Hugs reports whether the line from a to b stays within toleranceMM of the outline.
	Hugs(a, b gcode.Point, toleranceMM float64) bool
	// DepthMM returns the distance to the outline, which is negative outside.
	DepthMM(p gcode.Point) float64
	// Corners returns the outline in order, a curve as chords that lie at most sagMM inside it.
	Corners(sagMM float64) Polygon
	// String returns the shape as ParseShape reads it.
	String() string
}

// Rectangle has walls along X and Y.
type Rectangle struct{ Min, Max gcode.Point }

// NoExtent returns the rectangle that holds nothing, for Grow to start from.
func NoExtent() Rectangle {
	far := gcode.Point{X: math.Inf(1), Y: math.Inf(1)}
	return Rectangle{far, gcode.Point{X: -far.X, Y: -far.Y}}
}

// Grow moves the walls out as far as needed to hold p.
func (r *Rectangle) Grow(p gcode.Point) {
	if !r.holds(p, 0) {
		r.Min.X, r.Min.Y = min(r.Min.X, p.X), min(r.Min.Y, p.Y)
		r.Max.X, r.Max.Y = max(r.Max.X, p.X), max(r.Max.Y, p.Y)
	}
}

// Centre returns the middle of the rectangle.
func (r Rectangle) Centre() gcode.Point { return r.Min.Add(r.Max).Scale(0.5) }

func (r *Rectangle) holds(p gcode.Point, slackMM float64) bool {
	return p.X >= r.Min.X-slackMM && p.X <= r.Max.X+slackMM && p.Y >= r.Min.Y-slackMM && p.Y <= r.Max.Y+slackMM
}

// Holds implements Shape.
func (r Rectangle) Holds(a, b gcode.Point, slackMM float64) bool {
	return r.holds(a, slackMM) && r.holds(b, slackMM)
}

// Hugs wants both ends near the same wall.
func (r Rectangle) Hugs(a, b gcode.Point, toleranceMM float64) bool {
	near := func(a, b, wall float64) bool {
		return math.Abs(a-wall) <= toleranceMM && math.Abs(b-wall) <= toleranceMM
	}
	return (near(a.X, b.X, r.Min.X) || near(a.X, b.X, r.Max.X) || near(a.Y, b.Y, r.Min.Y) || near(a.Y, b.Y, r.Max.Y)) &&
		r.Holds(a, b, toleranceMM)
}

// DepthMM implements Shape.
func (r Rectangle) DepthMM(p gcode.Point) float64 {
	return min(p.X-r.Min.X, r.Max.X-p.X, p.Y-r.Min.Y, r.Max.Y-p.Y)
}

// Corners implements Shape.
func (r Rectangle) Corners(float64) Polygon {
	return Polygon{r.Min, {X: r.Max.X, Y: r.Min.Y}, r.Max, {X: r.Min.X, Y: r.Max.Y}}
}

// Circle is a round table.
type Circle struct {
	Centre   gcode.Point
	RadiusMM float64
}

// Holds implements Shape.
func (c Circle) Holds(a, b gcode.Point, slackMM float64) bool {
	return c.DepthMM(a) >= -slackMM && c.DepthMM(b) >= -slackMM
}

// Hugs tests the middle of the chord too: a stroke from rim to rim crosses open sand.
func (c Circle) Hugs(a, b gcode.Point, toleranceMM float64) bool {
	return math.Abs(c.DepthMM(b)) <= toleranceMM && c.DepthMM(a) >= -toleranceMM &&
		c.DepthMM(nearestOnLine(a, b, c.Centre)) <= toleranceMM
}

// DepthMM implements Shape.
func (c Circle) DepthMM(p gcode.Point) float64 { return c.RadiusMM - p.Sub(c.Centre).NormXY() }

// Corners implements Shape.
func (c Circle) Corners(sagMM float64) Polygon {
	const fewest, most = 16, 4096
	rim := gcode.Move{Centre: c.Centre, From: c.Centre.Add(gcode.Point{X: c.RadiusMM}), SweepRad: 2 * math.Pi}
	rim.To = rim.From
	corners := make(Polygon, min(max(rim.Chords(sagMM), fewest), most))
	for i := range corners {
		corners[i] = rim.At(float64(i) / float64(len(corners)))
	}
	return corners
}

// Polygon is its corners in order. It need not be convex.
type Polygon []gcode.Point

// finestMM is where halving a line to follow a polygon stops.
const finestMM = 0.02

// Side returns the ends of side i.
func (g Polygon) Side(i int) (from, to gcode.Point) { return g[i], g[(i+1)%len(g)] }

// Nearest returns the point of the outline that is closest to p, and its side.
func (g Polygon) Nearest(p gcode.Point) (nearest gcode.Point, side int) {
	leastMM := math.Inf(1)
	for i := range g {
		from, to := g.Side(i)
		q := nearestOnLine(from, to, p)
		if mm := q.Sub(p).NormXY(); mm < leastMM {
			leastMM, nearest, side = mm, q, i
		}
	}
	return nearest, side
}

// Extent returns the rectangle around the corners.
func (g Polygon) Extent() Rectangle {
	extent := NoExtent()
	for _, corner := range g {
		extent.Grow(corner)
	}
	return extent
}

// DepthMM implements Shape.
func (g Polygon) DepthMM(p gcode.Point) float64 {
	nearest, _ := g.Nearest(p)
	depthMM := -nearest.Sub(p).NormXY()
	for i := range g {
		// Each side that a ray towards +X crosses swaps outside and inside.
		if from, to := g.Side(i); (from.Y > p.Y) != (to.Y > p.Y) && p.X < from.X+(p.Y-from.Y)/(to.Y-from.Y)*(to.X-from.X) {
			depthMM = -depthMM
		}
	}
	return depthMM
}

// Holds also finds a line that leaves and comes back, across a notch.
func (g Polygon) Holds(a, b gcode.Point, slackMM float64) bool {
	roomA, roomB := g.DepthMM(a)+slackMM, g.DepthMM(b)+slackMM
	if roomA < 0 || roomB < 0 {
		return false
	}
	if b.Sub(a).NormXY() <= max(roomA+roomB, finestMM) || g.alongOneSide(a, b, slackMM) {
		return true
	}
	middle := a.Add(b).Scale(0.5)
	return g.Holds(a, middle, slackMM) && g.Holds(middle, b, slackMM)
}

// Hugs also follows a line past a shallow corner.
func (g Polygon) Hugs(a, b gcode.Point, toleranceMM float64) bool {
	if g.alongOneSide(a, b, toleranceMM) {
		return true
	}
	if math.Abs(g.DepthMM(a)) > toleranceMM || math.Abs(g.DepthMM(b)) > toleranceMM {
		return false
	}
	middle := a.Add(b).Scale(0.5)
	return b.Sub(a).NormXY() <= finestMM || g.Hugs(a, middle, toleranceMM) && g.Hugs(middle, b, toleranceMM)
}

func (g Polygon) alongOneSide(a, b gcode.Point, toleranceMM float64) bool {
	for i := range g {
		from, to := g.Side(i)
		if nearestOnLine(from, to, a).Sub(a).NormXY() <= toleranceMM && nearestOnLine(from, to, b).Sub(b).NormXY() <= toleranceMM {
			return true
		}
	}
	return false
}

// Corners implements Shape.
func (g Polygon) Corners(float64) Polygon { return g }

// nearestOnLine returns the point between a and b that is closest to p in plan.
func nearestOnLine(a, b, p gcode.Point) gcode.Point {
	dx, dy := b.X-a.X, b.Y-a.Y
	along, lengthSq := (p.X-a.X)*dx+(p.Y-a.Y)*dy, dx*dx+dy*dy
	switch {
	case along <= 0:
		return a
	case along >= lengthSq:
		return b
	}
	return gcode.Point{X: a.X + dx*along/lengthSq, Y: a.Y + dy*along/lengthSq}
}
