package wave

import (
	"math"
	"slices"

	"gproxy/geom"
)

// farthest returns the index of the corner that is farthest from a point.
func farthest(p geom.Path, from geom.Point) (index int) {
	for i := range p {
		if geom.Distance(p[i], from) > geom.Distance(p[index], from) {
			index = i
		}
	}
	return index
}

// startingNear returns a closed path that starts at its closest point to another.
func startingNear(p geom.Path, to geom.Point) geom.Path {
	i, _ := p.Nearest(to)
	along := p[i+1].Sub(p[i])
	start := geom.Segment{A: p[i], B: p[i+1]}.At(min(max(to.Sub(p[i]).Dot(along)/max(along.Dot(along), 1e-12), 0), 1))
	return slices.Compact(slices.Concat(geom.Path{start}, p[i+1:], p[1:i+1], geom.Path{start}))
}

// smooth eases the grid's ripple out of the path, in place. No point moves by more than limitMM, so corners stay.
func smooth(p geom.Path, limitMM float64) {
	before := p.First()
	for i := 1; i < len(p)-1; i++ {
		chord := p[i+1].Sub(before)
		normal := chord.Left().Scale(1 / max(chord.NormXY(), 1e-9))
		offMM := before.Sub(p[i]).Dot(normal) / 2
		before = p[i]
		p[i] = p[i].Add(normal.Scale(min(max(offMM, -limitMM), limitMM)))
	}
}

// simplified drops the points that lie within toleranceMM of the rest (Douglas and Peucker).
func simplified(p geom.Path, toleranceMM float64) geom.Path {
	return appendCorners(p, geom.Path{p.First()}, toleranceMM*toleranceMM)
}

func appendCorners(p geom.Path, dst geom.Path, tolerance2 float64) geom.Path {
	chord := geom.Segment{A: p.First(), B: p.Last()}
	corner, worst := 0, tolerance2
	for i := 1; i < len(p)-1; i++ {
		if d := chord.DistanceSq(p[i].X, p[i].Y); d > worst {
			corner, worst = i, d
		}
	}
	if corner == 0 {
		return append(dst, p.Last())
	}
	return appendCorners(p[corner:], appendCorners(p[:corner+1], dst, tolerance2), tolerance2)
}

// where returns the parts of the path on which slack is not negative. Slack is
// in mm and changes no faster than the point moves, so it is also a safe step.
func where(p geom.Path, slack func(geom.Point) float64) []geom.Path {
	const leastStepMM, mostStepMM = 0.02, 1
	var parts []geom.Path
	var part geom.Path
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
	return p.AppendLastPart(parts, part)
}
