package wave

import (
	"math"
	"slices"

	"gproxy/geom"
)

// A path is a polyline. A closed one ends with its first point.
type path []geom.Point

func (p path) first() geom.Point { return p[0] }
func (p path) last() geom.Point  { return p[len(p)-1] }
func (p path) closed() bool      { return geom.IsLoop(p) }

func (p path) lengthMM() float64 { return geom.PathMM(p) }

func (p path) reversed() path {
	back := slices.Clone(p)
	slices.Reverse(back)
	return back
}

// nearest returns the segment, by its first point, that is closest to a point, and the distance.
func (p path) nearest(to geom.Point) (index int, mm float64) {
	least := math.Inf(1)
	for i := range len(p) - 1 {
		if d := (&geom.Segment{A: p[i], B: p[i+1]}).DistanceSq(to.X, to.Y); d < least {
			index, least = i, d
		}
	}
	return index, math.Sqrt(least)
}

// farthest returns the index of the corner that is farthest from a point.
func (p path) farthest(from geom.Point) (index int) {
	for i := range p {
		if geom.Distance(p[i], from) > geom.Distance(p[index], from) {
			index = i
		}
	}
	return index
}

// startingNear returns a closed path that starts at its closest point to another.
func (p path) startingNear(to geom.Point) path {
	i, _ := p.nearest(to)
	along := p[i+1].Sub(p[i])
	start := geom.Segment{A: p[i], B: p[i+1]}.At(min(max(to.Sub(p[i]).Dot(along)/max(along.Dot(along), 1e-12), 0), 1))
	return slices.Compact(slices.Concat(path{start}, p[i+1:], p[1:i+1], path{start}))
}

// smooth eases the grid's ripple out of the path, in place. No point moves by more than limitMM, so corners stay.
func (p path) smooth(limitMM float64) {
	before := p.first()
	for i := 1; i < len(p)-1; i++ {
		chord := p[i+1].Sub(before)
		normal := chord.Left().Scale(1 / max(chord.NormXY(), 1e-9))
		offMM := before.Sub(p[i]).Dot(normal) / 2
		before = p[i]
		p[i] = p[i].Add(normal.Scale(min(max(offMM, -limitMM), limitMM)))
	}
}

// simplified drops the points that lie within toleranceMM of the rest (Douglas and Peucker).
func (p path) simplified(toleranceMM float64) path {
	return p.appendCorners(path{p.first()}, toleranceMM*toleranceMM)
}

func (p path) appendCorners(dst path, tolerance2 float64) path {
	chord := geom.Segment{A: p.first(), B: p.last()}
	corner, worst := 0, tolerance2
	for i := 1; i < len(p)-1; i++ {
		if d := chord.DistanceSq(p[i].X, p[i].Y); d > worst {
			corner, worst = i, d
		}
	}
	if corner == 0 {
		return append(dst, p.last())
	}
	return p[corner:].appendCorners(p[:corner+1].appendCorners(dst, tolerance2), tolerance2)
}

// where returns the parts of the path on which slack is not negative. Slack is
// in mm and changes no faster than the point moves, so it is also a safe step.
func (p path) where(slack func(geom.Point) float64) []path {
	const leastStepMM, mostStepMM = 0.02, 1
	var parts []path
	var part path
	for i := range len(p) - 1 {
		edge := geom.Segment{A: p[i], B: p[i+1]}
		lengthMM := geom.Distance(edge.A, edge.B)
		if lengthMM == 0 {
			continue
		}
		for alongMM, goodMM := 0.0, 0.0; ; {
			point := edge.B
			if alongMM < lengthMM {
				point = edge.At(alongMM / lengthMM)
			}
			slackMM := slack(point)
			switch {
			case slackMM >= 0:
				goodMM = alongMM + min(slackMM, mostStepMM)
				if part == nil || alongMM >= lengthMM {
					part = append(part, point)
				}
			case part != nil:
				parts, part = append(parts, slices.Compact(append(part, edge.At(min(goodMM/lengthMM, 1))))), nil
			}
			if alongMM >= lengthMM {
				break
			}
			alongMM += min(max(math.Abs(slackMM), leastStepMM), mostStepMM)
		}
	}
	if part == nil {
		return parts
	}
	if p.closed() && len(parts) > 0 && parts[0].first() == p.first() {
		parts[0] = append(part, parts[0][1:]...)
		return parts
	}
	return append(parts, part)
}
