package scaffold

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"sync"

	"gproxy/geom"
)

const (
	// roofLevels keep the head's shape, so that the roof is anchored on an upright wall.
	roofLevels = 2
	// leanShare is a wall's step, as a share of the layer's height or of half a bead: 42°.
	leanShare = 0.9
	// mostOffsetMM is the farthest that a column leans away from its head.
	mostOffsetMM = 16
	// footMM is the widest that a foot gets beyond its column.
	footMM = 2.5
	// mostSlenderness is the most that any part of a column carries above it, in its own widths.
	mostSlenderness = 15
	// stopMM is what it costs to go to one more ring, as a length of bead.
	stopMM = 4
)

// A build is how stout a trunk is: its least width, and the height that it carries in widths.
type build struct{ leastMM, slenderness float64 }

// Slim is for where there is little room, and stubby for a gap of a few layers.
var sturdy, slim, stubby = build{2.6, 8}, build{1.2, 12}, build{0.6, 4}

func (b build) widthMM(depthMM float64) float64 { return max(b.leastMM, depthMM/b.slenderness) }

// A footing is what a column stands on.
type footing uint8

const (
	onBed footing = iota
	onColumn
	onPart
)

// A column is a hollow support, one bead thick. From its head it narrows to a trunk, which widens again with depth.
type column struct {
	need *need
	unit ring // its corners' bearings
	// roofAlong is the direction of the roof's lines, and roofPitchMM their distance. A pin has no roof, and 0.
	roofAlong   geom.Point
	roofPitchMM float64

	top     int    // its head's level
	rings   []ring // from there down
	footing footing
	// landing is the level from which down the part cuts into the wall, or -1.
	landing int
	costMM  float64
	box     geom.Box
}

func (c *column) bottom() int { return c.top - len(c.rings) + 1 }

func (c *column) ringAt(k int) *ring { return &c.rings[c.top-k] }

// An obstruction is why a column cannot be built. Of several, the greatest is told.
type obstruction uint8

const (
	unobstructed obstruction = iota
	narrowed                 // is none: the column has become a trunk, and its way ends there
	noFooting
	outOfReach
	skirtInTheWay
	towerInTheWay
	objectInTheWay
	headCouldStrike
	noLayers
	inVase
	tooLarge
)

// router finds the ways down for one object's columns.
type router struct {
	*object
	obstacles *obstacles
}

func (r *router) zone(c *column, k int) zone { return r.obstacles.zone(&r.levels[k], c.need.zMM) }

// A way is a plan for a column's descent.
type way struct {
	build
	from []ring // from the head down
	to   geom.Point
	host *column // to lean toward in place of a point
	// narrowsFirst keeps the column upright until it is a trunk, which takes less plastic but more room.
	// Without a host, the way ends there.
	narrowsFirst bool
}

// search is the best descent from one head so far.
type search struct {
	*router
	start column
	near  []*column // planned already, and within reach
	best  *column
	why   obstruction
	spare []ring
	// Points along the ring that is landing, and room for those that have not come down yet.
	rim, free []geom.Point
}

// route returns the best column under a head, or why there is none.
func (r *router) route(start column) (*column, obstruction) {
	s := search{router: r, start: start}
	centre := start.rings[0].centre()
	s.findNear(centre)
	for _, b := range []build{sturdy, slim, stubby} {
		for _, host := range s.hosts(centre) {
			s.try(way{build: b, host: host, narrowsFirst: true, from: start.rings})
		}
		neck := sync.OnceValue(func() neck { return s.narrow(b) })
		for _, offsetMM := range []float64{0, 1, 2, 3.5, 5, 7, 9.5, 12.5, mostOffsetMM} {
			s.tryOffset(b, centre, offsetMM, neck)
			if s.best != nil && s.best.footing != onPart && (s.best.landing < 0 || offsetMM > b.leastMM) || offsetMM > r.levels[start.top].zMM {
				break
			}
		}
		if s.best != nil {
			break
		}
	}
	return s.best, max(s.why, noFooting)
}

func (s *search) findNear(centre geom.Point) {
	room := geom.Box{Min: centre, Max: centre}.Padded(mostOffsetMM)
	for k := s.start.top; k >= 0; k-- {
		for _, c := range s.levels[k].columns {
			if min(c.top, s.start.top) == k && c.box.Overlaps(room) {
				s.near = append(s.near, c)
			}
		}
	}
}

// hosts returns the few nearest columns that stand by themselves.
func (s *search) hosts(centre geom.Point) []*column {
	const few, mostAwayMM = 4, 11 // a longer branch would be a lever
	awayMM := func(c *column) float64 { return geom.Distance(centre, c.ringAt(c.bottom()).centre()) }
	hosts := slices.DeleteFunc(slices.Clone(s.near), func(c *column) bool { return c.footing == onColumn || awayMM(c) > mostAwayMM })
	slices.SortStableFunc(hosts, func(a, b *column) int { return cmp.Compare(awayMM(a), awayMM(b)) })
	return hosts[:min(len(hosts), few)]
}

// A neck is the upright start of a column, down to where it has narrowed to a trunk. Many ways share it.
type neck struct {
	rings   []ring // nil if the column ends before that
	reached bool   // and stays off the part
}

func (s *search) narrow(b build) neck {
	c, why := s.follow(way{build: b, narrowsFirst: true, from: s.start.rings})
	if why == narrowed {
		return neck{rings: slices.Clone(c.rings)}
	}
	return neck{reached: s.weigh(c, why)}
}

func (s *search) tryOffset(b build, centre geom.Point, offsetMM float64, neck func() neck) {
	const directions = 12
	if offsetMM == 0 {
		s.try(way{build: b, to: centre, from: s.start.rings})
		return
	}
	for i := range directions {
		sin, cos := math.Sincos(float64(i) * 2 * math.Pi / directions)
		to, reached := centre.Add(geom.Point{X: cos, Y: sin}.Scale(offsetMM)), false
		if offsetMM > b.leastMM {
			n := neck()
			reached = n.reached || n.rings != nil && s.try(way{build: b, to: to, from: n.rings})
		}
		if !reached {
			s.try(way{build: b, to: to, from: s.start.rings})
		}
	}
}

// try follows a way, keeps it if it is the best, and reports whether it stays off the part.
func (s *search) try(w way) bool { return s.weigh(s.follow(w)) }

// follow returns the column that takes a way. Its rings last until the next call.
func (s *search) follow(w way) (column, obstruction) {
	c := s.start
	s.spare = append(s.spare[:0], w.from...)
	c.rings, c.landing = s.spare, -1
	why := s.descend(&c, w)
	s.spare = c.rings
	return c, why
}

func (s *search) weigh(c column, why obstruction) bool {
	s.why = max(s.why, why)
	if why != unobstructed {
		return false
	}
	c.costMM = s.costMM(&c)
	if s.best == nil || c.costMM < s.best.costMM {
		s.best = new(c)
		s.best.rings = slices.Clone(c.rings)
	}
	return c.footing != onPart
}

// costMM weighs a column by its plastic and its stops. One on the part leaves a mark, so it must save much.
func (s *search) costMM(c *column) (mm float64) {
	const onPartTimes, onPartMM, slopeMM, crossingMM, footLevels, branchTimes = 4, 1000, 50, 300, 6, 1.3
	for i := range c.rings {
		mm += c.rings[i].lengthMM() + stopMM
	}
	switch {
	case c.footing == onPart:
		// On a slope the wall rests on little, and it has no foot to lean out from.
		return onPartTimes*mm + onPartMM + slopeMM*(float64(c.landing-c.bottom())+geom.Distance(c.rings[0].centre(), c.ringAt(c.bottom()).centre()))
	case c.landing >= 0:
		return mm + crossingMM
	case c.footing == onBed:
		return mm + footLevels*c.ringAt(0).lengthMM()
	}
	return branchTimes * mm
}

// descend adds rings under the head until the column stands on something.
func (s *search) descend(c *column, w way) obstruction {
	g, upright := *c.ringAt(c.bottom()), c.rings[0].centre()
	for k := c.bottom() - 1; k >= 0; k-- {
		above := &s.levels[k+1]
		stepMM, depthMM := leanShare*min(above.heightMM, above.widthMM/2), s.levels[c.top].zMM-s.levels[k].zMM
		widthMM, to := w.widthMM(depthMM), w.to
		if w.host != nil {
			if k < w.host.bottom() {
				return noFooting
			}
			to, widthMM = w.host.ringAt(k).centre(), min(widthMM, w.host.ringAt(k).widthMM())
		}
		if w.narrowsFirst {
			goal := s.reach.confine(regular(upright, widthMM, &c.unit))
			w.narrowsFirst = g.offsetMM(&goal) > stepMM
			if w.narrowsFirst {
				to = upright
			} else if w.host == nil {
				return narrowed
			}
		}
		goal, zone := s.reach.confine(regular(to, widthMM, &c.unit)), s.zone(c, k)
		if k > c.top-roofLevels {
			goal = g
		}
		next, free := s.step(c, zone, &g, &goal, widthMM, stepMM)
		switch {
		case !free:
			return s.land(c, k)
		case s.reach.strikes(next.box()):
			return headCouldStrike
		case depthMM > mostSlenderness*next.widthMM():
			if goal != regular(to, widthMM, &c.unit) {
				return outOfReach
			}
			return noFooting
		case s.joins(&next, k):
			c.footing = onColumn
			return unobstructed
		}
		g, c.rings = next, append(c.rings, next)
	}
	c.footing = onBed
	return unobstructed
}

// step returns the next ring down: toward the goal if that is free, or else sliding along what is in the way.
func (s *search) step(c *column, zone zone, g, goal *ring, widthMM, stepMM float64) (ring, bool) {
	next := g.toward(goal, stepMM)
	met := zone.contact(&next)
	if met.slab == nil {
		return next, true
	}
	for next = range s.detours(c, g, widthMM, stepMM) {
		if next.touches(&met.line, met.marginMM) {
			continue // as most do
		}
		met = zone.contact(&next)
		if met.slab == nil {
			return next, geom.Distance(next.centre(), c.rings[0].centre()) <= mostOffsetMM
		}
	}
	return next, false
}

// detours yields the other rings that may lie under one, best first.
func (s *search) detours(c *column, g *ring, widthMM, stepMM float64) iter.Seq[ring] {
	const pinchTimes = 1.4 // a wall may lean this much more to get past a corner: 52°
	return func(yield func(ring) bool) {
		trunk := s.reach.confine(regular(g.centre(), widthMM, &c.unit))
		if !yield(g.toward(&trunk, stepMM)) || !yield(*g) {
			return
		}
		for _, mm := range [...]float64{stepMM, pinchTimes * stepMM} {
			for _, bearing := range c.unit {
				if !yield(s.reach.confine(g.moved(bearing.Scale(mm)))) {
					return
				}
			}
			if !c.mayPinch() {
				return
			}
		}
	}
}

// mayPinch reports whether the column is still so short that a steeper lean carries next to nothing.
func (c *column) mayPinch() bool { return len(c.rings) <= 3*roofLevels }

// joins reports whether a ring lies inside a column that is there already, so that the ring above stands on its wall.
func (s *search) joins(g *ring, k int) bool {
	centre := g.centre()
	return slices.ContainsFunc(s.near, func(other *column) bool {
		if k < other.bottom() || k >= other.top || k <= other.landing || !other.box.Contains(centre.X, centre.Y) {
			return false
		}
		wall := other.ringAt(k)
		return wall.holds(centre, sharedMM) && !slices.ContainsFunc(g[:], func(corner geom.Point) bool { return !wall.holds(corner, sharedMM) })
	})
}
