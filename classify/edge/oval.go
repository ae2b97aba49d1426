package edge

import (
	"math"

	"gproxy/geom"
)

// Oval is an ellipse with its axes along X and Y.
type Oval struct {
	Centre geom.Point
	// Half is half its width and half its height.
	Half geom.Point
}

// Holds implements Shape.
func (o Oval) Holds(a, b geom.Point, slackMM float64) bool {
	return o.holds(a, slackMM) && o.holds(b, slackMM)
}

func (o Oval) holds(p geom.Point, slackMM float64) bool {
	return slackMM >= 0 && o.rho(p) <= 1 || o.DepthMM(p) >= -slackMM
}

// rho is 0 at the centre and 1 on the outline.
func (o Oval) rho(p geom.Point) float64 { return o.Squash(p).NormXY() }

// Squash returns where p lies once the oval is squashed into the unit circle about the origin.
func (o Oval) Squash(p geom.Point) geom.Point {
	return geom.Point{X: (p.X - o.Centre.X) / o.Half.X, Y: (p.Y - o.Centre.Y) / o.Half.Y}
}

// Hugs tests the deepest point of the chord too: a stroke from wall to wall crosses open sand.
func (o Oval) Hugs(a, b geom.Point, toleranceMM float64) bool {
	// No point is nearer to the wall than this, which rules most strokes out cheaply.
	if (1-min(o.rho(a), o.rho(b)))*min(o.Half.X, o.Half.Y) > toleranceMM {
		return false
	}
	if math.Abs(o.DepthMM(a)) > toleranceMM || math.Abs(o.DepthMM(b)) > toleranceMM {
		return false
	}
	// Along a chord of a convex shape the depth has one peak.
	for geom.Distance(a, b) > finestMM {
		chord := geom.Segment{A: a, B: b}
		near, far := chord.At(1.0/3), chord.At(2.0/3)
		switch nearMM, farMM := o.DepthMM(near), o.DepthMM(far); {
		case max(nearMM, farMM) > toleranceMM:
			return false
		case nearMM < farMM:
			a = near
		default:
			b = far
		}
	}
	return true
}

// DepthMM finds the nearest point of the outline by following the centre of
// curvature, which settles in a few steps however long the oval is.
func (o Oval) DepthMM(p geom.Point) float64 {
	const steps = 6
	a, b := o.Half.X, o.Half.Y
	p = geom.Point{X: math.Abs(p.X - o.Centre.X), Y: math.Abs(p.Y - o.Centre.Y)}
	cos, sin := math.Sqrt2/2, math.Sqrt2/2
	for range steps {
		pivot := geom.Point{X: (a*a - b*b) * cos * cos * cos / a, Y: (b*b - a*a) * sin * sin * sin / b}
		arm := p.Sub(pivot)
		if arm.NormXY() == 0 {
			break
		}
		next := pivot.Add(arm.Scale(geom.Distance(geom.Point{X: a * cos, Y: b * sin}, pivot) / arm.NormXY()))
		unit := geom.Point{X: max(next.X/a, 0), Y: max(next.Y/b, 0)}
		cos, sin = unit.X/unit.NormXY(), unit.Y/unit.NormXY()
	}
	return math.Copysign(geom.Distance(p, geom.Point{X: a * cos, Y: b * sin}), 1-math.Hypot(p.X/a, p.Y/b))
}

// Corners implements Shape.
func (o Oval) Corners(sagMM float64) Polygon {
	longMM := max(o.Half.X, o.Half.Y)
	corners := Circle{RadiusMM: longMM}.Corners(sagMM)
	for i, p := range corners {
		corners[i] = o.Centre.Add(geom.Point{X: p.X * o.Half.X / longMM, Y: p.Y * o.Half.Y / longMM})
	}
	return corners
}
