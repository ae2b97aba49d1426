package fit

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"gproxy/classify/edge"
	"gproxy/geom"
)

// Hull collects the convex hull of a pattern's points. The zero value is empty.
type Hull struct {
	points  []geom.Point
	corners int // how many of them the last wrapping left
}

// Add takes a point in plan.
func (h *Hull) Add(p geom.Point) {
	const spare = 4096
	h.points = append(h.points, geom.Point{X: p.X, Y: p.Y})
	if len(h.points) > 2*h.corners+spare {
		h.Corners()
	}
}

// Corners returns the hull in order, until the next Add.
func (h *Hull) Corners() edge.Polygon {
	slices.SortFunc(h.points, func(p, q geom.Point) int { return cmp.Or(cmp.Compare(p.X, q.X), cmp.Compare(p.Y, q.Y)) })
	h.points = slices.Compact(h.points)
	if len(h.points) > 2 {
		lower := leftTurns(h.points)
		slices.Reverse(h.points)
		h.points = slices.Concat(lower, leftTurns(h.points))
	}
	h.corners = len(h.points)
	return h.points
}

// leftTurns returns one side of the hull of sorted points, without its last corner.
func leftTurns(points []geom.Point) (chain []geom.Point) {
	for _, p := range points {
		for n := len(chain); n > 1 && chain[n-1].Sub(chain[n-2]).Cross(p.Sub(chain[n-2])) <= 0; n-- {
			chain = chain[:n-1]
		}
		chain = append(chain, p)
	}
	return chain[:len(chain)-1]
}

// smallestCircle encloses the points, which it reorders. It is Welzl's method, which takes linear time on shuffled points.
func smallestCircle(points []geom.Point) edge.Circle {
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(points), func(i, j int) { points[i], points[j] = points[j], points[i] })
	circle := edge.Circle{Centre: points[0]}
	holds := func(p geom.Point) bool { return circle.DepthMM(p) >= -1e-9*circle.RadiusMM }
	for i, p := range points {
		if holds(p) {
			continue
		}
		circle = edge.Circle{Centre: p}
		for j, q := range points[:i] {
			if holds(q) {
				continue
			}
			circle = edge.Circle{Centre: p.Add(q).Scale(0.5), RadiusMM: geom.Distance(p, q) / 2}
			for _, r := range points[:j] {
				if !holds(r) {
					circle = circleThrough(p, q, r)
				}
			}
		}
	}
	return circle
}

func circleThrough(p, q, r geom.Point) edge.Circle {
	a, b := q.Sub(p), r.Sub(p)
	arm := geom.Point{X: b.Y*a.Dot(a) - a.Y*b.Dot(b), Y: a.X*b.Dot(b) - b.X*a.Dot(a)}.Scale(0.5 / a.Cross(b))
	return edge.Circle{Centre: p.Add(arm), RadiusMM: arm.NormXY()}
}
