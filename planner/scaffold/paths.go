package scaffold

import (
	"math"
	"slices"

	"gproxy/geom"
)

const (
	// sharedMM is how near to an earlier column's wall another's is left out, as the same wall.
	sharedMM = 0.15
	// clipStepMM is how finely a path is cut.
	clipStepMM = 0.05
	// leastPathMM is the shortest path that is more than a dot.
	leastPathMM = 0.5
)

func loop(g *ring) geom.Path {
	p := slices.CompactFunc(append(slices.Clone(g[:]), g[0]), func(a, b geom.Point) bool { return geom.Distance(a, b) < sameMM })
	p[len(p)-1] = p[0]
	return p
}

// walk visits the path's corners, and points at most stepMM apart between them.
func walk(p geom.Path, stepMM float64, visit func(at geom.Point, isCorner bool)) {
	visit(p[0], true)
	for i := 1; i < len(p); i++ {
		side := geom.Segment{A: p[i-1], B: p[i]}
		steps := math.Ceil(geom.Distance(side.A, side.B) / stepMM)
		for step := 1.0; step < steps; step++ {
			visit(side.At(step/steps), false)
		}
		visit(side.B, true)
	}
}

func appendPoints(p geom.Path, points []geom.Point, stepMM float64) []geom.Point {
	walk(p, stepMM, func(at geom.Point, _ bool) { points = append(points, at) })
	return points
}

// where returns the parts of the path whose points pass a test.
func where(p geom.Path, test func(geom.Point) bool) (parts []geom.Path) {
	var part geom.Path
	loose := false // the part's last point is no corner, and moves on with it
	walk(p, clipStepMM, func(at geom.Point, isCorner bool) {
		switch {
		case !test(at):
			if part != nil {
				parts, part = append(parts, part), nil
			}
		case part == nil:
			part, loose = geom.Path{at}, false
		case loose:
			part[len(part)-1], loose = at, !isCorner
		default:
			part, loose = append(part, at), !isCorner
		}
	})
	return slices.DeleteFunc(p.AppendLastPart(parts, part), func(part geom.Path) bool { return part.LengthMM() < leastPathMM })
}

// A piece is what one column lays in one level.
type piece struct {
	walls, roof []geom.Path
	start       geom.Point // of the first
}

// pieces returns the paths of a level, column by column. Where columns run into
// each other, the later one gives way, and stands on the earlier one's wall.
func (r *router) pieces(k int) (pieces []piece) {
	columns := r.levels[k].columns
	for i, c := range columns {
		g := c.ringAt(k)
		var earlier []outline
		for _, other := range overlapping(columns[:i], k, g.box().Padded(sharedMM)) {
			earlier = append(earlier, other.ringAt(k).outline(sharedMM))
		}
		clip := func(p geom.Path) []geom.Path {
			if len(earlier) == 0 && k > c.landing {
				return []geom.Path{p}
			}
			return where(p, func(at geom.Point) bool {
				return !anyHolds(earlier, at) && r.isFree(c, k, at)
			})
		}
		p := piece{walls: clip(loop(g))}
		if roof := r.roof(c, k); len(roof) > 1 {
			p.roof = clip(roof)
		}
		if k == 0 {
			p.walls = append(p.walls, r.foot(c)...)
		}
		if all := slices.Concat(p.walls, p.roof); len(all) > 0 {
			p.start = all[0][0]
			pieces = append(pieces, p)
		}
	}
	return pieces
}

func overlapping(columns []*column, k int, box geom.Box) (near []*column) {
	for _, c := range columns {
		if c.box.Overlaps(box) && c.ringAt(k).box().Overlaps(box) {
			near = append(near, c)
		}
	}
	return near
}

// isFree reports whether a point of a column has not come down on the part, at a level or above it.
func (r *router) isFree(c *column, k int, at geom.Point) bool {
	for ; k <= c.landing; k++ {
		if r.zone(c, k).blockerAt(at, 0) != nil {
			return false
		}
	}
	return true
}

// roof returns the zigzag across a head. It turns along the inside of the wall, which anchors it.
// An island has nothing else to hold on to, and gets a second layer, which the first keeps flat.
func (r *router) roof(c *column, k int) (zigzag geom.Path) {
	const insetShare = 0.7 // of a pitch
	if c.roofPitchMM == 0 || k < c.top && (k <= c.top-roofLevels || c.need.cause != Island) {
		return nil
	}
	g, across := c.ringAt(c.top), c.roofAlong.Left()
	low, high := spread(g[:], across)
	gaps := max(math.Ceil((high-low)/c.roofPitchMM), 2)
	for i := 1.0; i < gaps; i++ {
		line, ok := g.chord(across.Scale(low+(high-low)*i/gaps), c.roofAlong, insetShare*r.levels[k].pitchMM)
		switch {
		case !ok || geom.Distance(line.A, line.B) < leastPathMM:
		case len(zigzag)%4 == 0:
			zigzag = append(zigzag, line.A, line.B)
		default:
			zigzag = append(zigzag, line.B, line.A)
		}
	}
	return zigzag
}

// footLoops returns how many loops go round a column on the bed.
func (r *router) footLoops(c *column) int {
	const perHeight = 0.12
	return int(min(perHeight*r.levels[c.top].zMM, footMM) / r.levels[0].pitchMM)
}

// foot returns the loops that stick a column to the bed, as a brim does. Feet that meet become one.
func (r *router) foot(c *column) (loops []geom.Path) {
	bed, zone := &r.levels[0], r.zone(c, 0)
	others := slices.DeleteFunc(overlapping(bed.columns, 0, c.ringAt(0).box().Padded(3*footMM)), func(other *column) bool { return other == c })
	inner := where(loop(c.ringAt(0)), func(at geom.Point) bool { return r.isFree(c, 0, at) })
	lostMM := 0.0
	for n := 1; n <= r.footLoops(c); n++ {
		var taken []outline
		for _, other := range others {
			loops := min(float64(n)-0.05, float64(r.footLoops(other))+0.9)
			taken = append(taken, new(other.ringAt(0).grown(loops*bed.pitchMM, &other.unit)).outline(0))
		}
		g := c.ringAt(0).grown(float64(n)*bed.pitchMM, &c.unit)
		inner = where(loop(&g), func(at geom.Point) bool {
			// A loop that the part or a skirt has cut off from the one inside it would hold nothing.
			return at == r.reach.nearest(at) && !r.reach.strikes(geom.Box{Min: at, Max: at}) && !anyHolds(taken, at) &&
				zone.blockerAt(at, 0) == nil && isBeside(inner, at, 1.5*bed.pitchMM)
		})
		loops, lostMM = append(loops, inner...), lostMM+g.lengthMM()
		for _, p := range inner {
			lostMM -= p.LengthMM()
		}
	}
	// What there is no room for outside is laid inside.
	for g := *c.ringAt(0); c.landing < 0 && lostMM > g.lengthMM()/2 && g.widthMM() > 3*bed.pitchMM; lostMM -= g.lengthMM() {
		centre := regular(g.centre(), 0, &c.unit)
		g = g.toward(&centre, g.offsetMM(&centre)*2*bed.pitchMM/g.widthMM())
		loops = append(loops, where(loop(&g), func(at geom.Point) bool {
			return !slices.ContainsFunc(others, func(other *column) bool { return other.ringAt(0).holds(at, bed.pitchMM) })
		})...)
	}
	return loops
}

func isBeside(paths []geom.Path, at geom.Point, mm float64) bool {
	return slices.ContainsFunc(paths, func(p geom.Path) bool {
		_, awayMM := p.Nearest(at)
		return awayMM < mm
	})
}

// startingNear returns the same path, from its corner or end that is closest to a point.
func startingNear(p geom.Path, to geom.Point) geom.Path {
	if !p.Closed() {
		if geom.Distance(p[len(p)-1], to) < geom.Distance(p[0], to) {
			return p.Reversed()
		}
		return p
	}
	best := 0
	for i := range p {
		if geom.Distance(p[i], to) < geom.Distance(p[best], to) {
			best = i
		}
	}
	return slices.Concat(p[best:], p[1:best+1])
}
