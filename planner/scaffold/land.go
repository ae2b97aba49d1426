package scaffold

import (
	"slices"

	"gproxy/geom"
)

// landStepMM is how finely a ring is tested as it lands. What could slip between is too short to be laid.
const landStepMM = 0.6 * leastPathMM

// land stands the last ring on what blocks it at a level. On a slope, what is
// still free of the wall goes on down, but only for about the ring's own size.
func (s *search) land(c *column, k int) obstruction {
	const mostDepth, spareMM = 1.3, 0.6
	c.landing, c.footing = k, onPart
	if k > 0 && s.best != nil && s.costMM(c) >= s.best.costMM {
		return noFooting // it can only get dearer
	}
	g := c.rings[len(c.rings)-1]
	size := g.box().Size()
	lowestMM := s.levels[k].zMM - mostDepth*min(max(size.X, size.Y), 2*g.widthMM()) - spareMM
	s.rim = appendPoints(loop(&g), s.rim[:0], landStepMM)
	s.free = append(s.free[:0], s.rim...)
	free := s.free
	for ; k >= 0; k-- {
		zone, why := s.zone(c, k), unobstructed
		free = zone.dropBlocked(free, 0, func(blocker *slab) { why = max(why, s.cannotStandOn(blocker, k)) })
		switch {
		case why != unobstructed:
			return why
		case len(free) == 0:
			return unobstructed
		case s.levels[k].zMM < lowestMM || zone.blocker(&g) == nil:
			c.rings = append(c.rings, g)
			return s.perch(c)
		}
		c.rings = append(c.rings, g)
	}
	if c.landing == 0 { // it only crosses a skirt or a brim
		c.footing = onBed
	}
	return unobstructed
}

// perch stands the ring that is landing on something that is narrower than itself, if a good part of it is carried and the rest is close.
func (s *search) perch(c *column) obstruction {
	const carriedShare, closeMM = 0.2, 0.35
	for k := c.landing; k >= c.bottom(); k-- {
		zone := s.zone(c, k)
		if slices.ContainsFunc(s.rim, func(p geom.Point) bool { return zone.blockerAt(p, closeMM) == nil }) {
			continue
		}
		overAir := zone.dropBlocked(slices.Clone(s.rim), -clearanceMM-zone.widthMM/2, func(*slab) {})
		if float64(len(s.rim)-len(overAir)) >= carriedShare*float64(len(s.rim)) {
			c.rings = c.rings[:c.top-k]
			return unobstructed
		}
	}
	return noFooting
}

// cannotStandOn returns why a column may not come down on a slab that it meets at a level, if there is a reason.
func (r *router) cannotStandOn(b *slab, k int) obstruction {
	switch {
	case b.role == tower, b.role == purge:
		return towerInTheWay
	case b.role == skirt && k > 0:
		return skirtInTheWay
	case b.role == skirt:
		return unobstructed
	case b.label != r.label || b.line < r.courses[0].line:
		return objectInTheWay
	case b.zMM < r.levels[k].zMM+sameMM && k+1 < len(r.levels) && b.line > r.levels[k+1].line:
		return towerInTheWay // a low one, which is laid too late to stand on
	}
	return unobstructed
}
