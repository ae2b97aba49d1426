package scaffold

import (
	"math"

	"gproxy/geom"
)

const corners = 8

// A ring is a column's wall in one layer: a convex loop, anticlockwise, whose corners may coincide.
// Each corner keeps its bearing from layer to layer, so moving the corners a little moves the wall no more.
type ring [corners]geom.Point

// bearings returns the ring of radius 1 round the origin that has sides along and across a direction.
func bearings(axis geom.Point) (unit ring) {
	for i := range unit {
		sin, cos := math.Sincos((float64(i) + 0.5) * 2 * math.Pi / corners)
		unit[i] = axis.Scale(cos).Add(axis.Left().Scale(sin))
	}
	return unit
}

// around returns the ring through the points that lie farthest along each bearing.
func around(points []geom.Point, unit *ring) (g ring) {
	for i, bearing := range unit {
		g[i] = points[0]
		for _, p := range points {
			if p.Dot(bearing) > g[i].Dot(bearing) {
				g[i] = p
			}
		}
	}
	return g
}

// regular returns the ring of a width round a point.
func regular(centre geom.Point, widthMM float64, unit *ring) (g ring) {
	for i := range g {
		g[i] = centre
	}
	return g.grown(widthMM/2, unit)
}

// grown moves each side out.
func (g ring) grown(mm float64, unit *ring) ring {
	cornerMM := mm / math.Cos(math.Pi/corners)
	for i := range g {
		g[i] = g[i].Add(unit[i].Scale(cornerMM))
	}
	return g
}

func (g ring) moved(by geom.Point) ring {
	for i := range g {
		g[i] = g[i].Add(by)
	}
	return g
}

// toward returns the ring that is nearest to a goal with no corner moved by more than a step.
func (g ring) toward(goal *ring, stepMM float64) ring {
	farMM := g.offsetMM(goal)
	if farMM <= stepMM {
		return *goal
	}
	for i := range g {
		g[i] = geom.Segment{A: g[i], B: goal[i]}.At(stepMM / farMM)
	}
	return g
}

// offsetMM returns the farthest that a corner is from the same corner of another ring.
func (g *ring) offsetMM(other *ring) (mm float64) {
	for i := range g {
		mm = max(mm, geom.Distance(g[i], other[i]))
	}
	return mm
}

func (g *ring) side(i int) geom.Segment { return geom.Segment{A: g[i], B: g[(i+1)%corners]} }

func (g *ring) centre() (sum geom.Point) {
	for _, corner := range g {
		sum = sum.Add(corner)
	}
	return sum.Scale(1.0 / corners)
}

func (g *ring) box() geom.Box { return geom.BoxOf(g[:]) }

func (g *ring) lengthMM() (mm float64) {
	for i := range g {
		mm += geom.Distance(g[i], g[(i+1)%corners])
	}
	return mm
}

// inward returns the unit normal of a side, or false if the side is too short to have one.
func (g *ring) inward(i int) (geom.Point, bool) {
	const leastMM = 0.02
	along := g[(i+1)%corners].Sub(g[i])
	mm := along.NormXY()
	return along.Left().Scale(1 / mm), mm > leastMM
}

// widthMM returns the least distance between two parallel lines round the ring.
func (g *ring) widthMM() float64 {
	leastMM := math.Inf(1)
	for i := range g {
		if normal, ok := g.inward(i); ok {
			low, high := spread(g[:], normal)
			leastMM = min(leastMM, high-low)
		}
	}
	if math.IsInf(leastMM, 1) {
		return 0
	}
	return leastMM
}

// spread returns how far points lie along a direction, at the least and at the most.
func spread(points []geom.Point, direction geom.Point) (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, p := range points {
		// Not min and max, which take several times as long to mind NaN.
		along := p.X*direction.X + p.Y*direction.Y
		if along < low {
			low = along
		}
		if along > high {
			high = along
		}
	}
	return low, high
}

// holds reports whether a point lies inside the ring, or within a margin of it.
func (g *ring) holds(p geom.Point, marginMM float64) bool {
	inside := false
	for i := range g {
		if a, b := &g[i], &g[(i+1)%corners]; a.Y > p.Y != (b.Y > p.Y) && p.X < a.X+(b.X-a.X)*(p.Y-a.Y)/(b.Y-a.Y) {
			inside = !inside
		}
	}
	for i := 0; i < corners && !inside && marginMM > 0; i++ {
		side := g.side(i)
		inside = side.DistanceSq(p.X, p.Y) < marginMM*marginMM
	}
	return inside
}

// An outline is a ring and a margin, made ready to be asked about many points.
type outline struct {
	ring     *ring
	marginMM float64
	box      geom.Box
}

func (g *ring) outline(marginMM float64) outline {
	return outline{g, marginMM, g.box().Padded(marginMM)}
}

func anyHolds(outlines []outline, p geom.Point) bool {
	for i := range outlines {
		if o := &outlines[i]; o.box.Contains(p.X, p.Y) && o.ring.holds(p, o.marginMM) {
			return true
		}
	}
	return false
}

// touches reports whether a segment enters the ring, or comes within a margin of it.
func (g *ring) touches(s *geom.Segment, marginMM float64) bool {
	across := s.B.Sub(s.A).Left()
	for i, corner := range g {
		if s.DistanceSq(corner.X, corner.Y) < marginMM*marginMM {
			return true
		}
		side := g.side(i)
		if a, b := side.A.Sub(s.A).Dot(across), side.B.Sub(s.A).Dot(across); a > 0 != (b > 0) {
			if crossing := side.At(a / (a - b)); s.DistanceSq(crossing.X, crossing.Y) < marginMM*marginMM {
				return true
			}
		}
	}
	return g.holds(s.A, marginMM) || g.holds(s.B, marginMM)
}

// passes reports whether a segment is sure not to touch the ring, which is quicker to tell. Centre is a point near its middle.
func (g *ring) passes(s *geom.Segment, centre geom.Point, marginMM float64) bool {
	if g.isApart(s, s.Nearest(centre).Sub(centre), marginMM) {
		return true
	}
	for i := range g {
		outward := g[i].Sub(g[(i+1)%corners]).Left()
		if isBeyond(s, outward, g[i].Dot(outward), marginMM) {
			return g.isApart(s, outward, marginMM) // a side of no length may point anywhere
		}
	}
	return false
}

// isApart reports whether all of a segment lies a margin beyond the ring, in some direction.
func (g *ring) isApart(s *geom.Segment, direction geom.Point, marginMM float64) bool {
	_, high := spread(g[:], direction)
	return isBeyond(s, direction, high, marginMM)
}

func isBeyond(s *geom.Segment, direction geom.Point, limit, marginMM float64) bool {
	a, b, room := s.A.Dot(direction)-limit, s.B.Dot(direction)-limit, marginMM*marginMM*direction.Dot(direction)
	return a > 0 && b > 0 && a*a > room && b*b > room
}

// chord returns the part of a line that lies at least insetMM inside the ring.
func (g *ring) chord(through, direction geom.Point, insetMM float64) (geom.Segment, bool) {
	from, to := math.Inf(-1), math.Inf(1)
	for i := range g {
		normal, ok := g.inward(i)
		if !ok {
			continue
		}
		edge, _ := spread(g[:], normal) // not the side itself: a ring that was kept within reach may have a dent
		switch slackMM, rate := through.Dot(normal)-edge-insetMM, direction.Dot(normal); {
		case rate > 1e-9:
			from = max(from, -slackMM/rate)
		case rate < -1e-9:
			to = min(to, -slackMM/rate)
		case slackMM < 0:
			return geom.Segment{}, false
		}
	}
	return geom.Segment{A: through.Add(direction.Scale(from)), B: through.Add(direction.Scale(to))}, from < to && !math.IsInf(to-from, 0)
}
