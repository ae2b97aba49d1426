package scaffold

import (
	"slices"

	"gproxy/geom"
)

const (
	// roofPitchMM is the distance between a roof's lines. An island has nothing else to hold on to, and gets twice as many.
	roofPitchMM = 1.9
	// pinMM is the width of a pin's tip, between centrelines.
	pinMM = 0.8
	// roomyMM is the room beyond the clearance that a spot must have. Nearer to the part, it holds itself up.
	roomyMM = 0.15
	// The heads under a loose island are one or two cells apart, or this much higher.
	steadyCellMM, steadyRiseMM = 2, 3
	// fewCrumbs is how many small patches beside the part may go without support, and without a word.
	fewCrumbs = 4
	// mostRings bounds the memory, at 200 bytes each.
	mostRings = 600_000
)

// builder plans the columns for one need.
type builder struct {
	router
	need   *need
	region *Region
	top    int
	rings  *int // of the whole job so far
	failed []failure
}

// A failure is spots that no column can be put under.
type failure struct {
	spots []spot
	why   obstruction
}

// build plans the columns of every need, and returns the objects that may have some. The tallest come first, so that lower ones can join them.
func (r *Result) build(needs []need, objectOf func(*course) *object, obstacles *obstacles, stopped func() error) (objects []*object, err error) {
	needs = thinned(needs)
	r.Regions = make([]Region, len(needs))
	builders, rings := make([]builder, len(needs)), 0
	for i := range needs {
		n, o := &needs[i], objectOf(needs[i].course)
		r.Regions[i] = Region{ZMM: n.zMM, Box: n.box, Cause: n.cause, Line: n.line, unheld: geom.EmptyBox()}
		builders[i] = builder{router: router{o, obstacles}, need: n, region: &r.Regions[i], top: o.levelUnder(n.zMM, n.cause == Curl), rings: &rings}
		if !slices.Contains(objects, o) {
			objects = append(objects, o)
		}
	}
	slices.SortStableFunc(builders, func(a, b builder) int { return b.top - a.top })
	for i := range builders {
		if err := stopped(); err != nil {
			return nil, err
		}
		builders[i].build()
	}
	r.sumUp()
	return objects, nil
}

// thinned drops the spots under a loose island that have a head close by, a little lower down. Needs come in the order of printing.
func thinned(needs []need) []need {
	heldMM := map[cell]float64{} // the height of the last head in or beside each cell
	for i := range needs {
		n := &needs[i]
		if n.cause == Loose {
			n.spots = slices.DeleteFunc(n.spots, func(s spot) bool {
				zMM, ok := heldMM[cellOf(s.at(), steadyCellMM)]
				return ok && n.zMM >= zMM && n.zMM < zMM+steadyRiseMM
			})
		}
		if n.cause != Loose && n.cause != Island {
			continue
		}
		for _, s := range n.spots {
			for _, near := range cellOf(s.at(), steadyCellMM).around() {
				heldMM[near] = n.zMM
			}
		}
	}
	return slices.DeleteFunc(needs, func(n need) bool { return len(n.spots) == 0 })
}

func (b *builder) build() {
	switch {
	case !b.reaches(b.need.zMM) && b.spiralMM > b.flatMM/4:
		b.refuse(b.need.spots, inVase)
	case !b.reaches(b.need.zMM):
		b.refuse(b.need.spots, noLayers)
	case b.obstacles.overflowed():
		b.refuse(b.need.spots, tooLarge)
	case b.top < 0: // it is only the gap above the bed
	case b.need.cause == Curl:
		for _, s := range b.need.spots {
			c := column{need: b.need, top: b.top, unit: bearings(s.along())}
			why := b.raise(c, regular(s.at(), pinMM, &c.unit))
			if why != unobstructed {
				b.refuse([]spot{s}, why)
			}
		}
	default:
		b.holdAll()
	}
	b.need.spots = nil
}

// holdAll puts columns under the need's spots, less those that the part or an earlier head holds.
func (b *builder) holdAll() {
	zone := b.obstacles.zone(&b.levels[b.top], b.need.zMM)
	nearPart := func(s spot, spareMM float64) bool {
		blocker := zone.blockerAt(s.at(), spareMM)
		return blocker != nil && b.cannotStandOn(blocker, b.top) == unobstructed
	}
	spots, withinMM := slices.DeleteFunc(b.need.spots, func(s spot) bool { return nearPart(s, roomyMM) }), strayMM
	if b.need.cause == FarWall {
		withinMM = coveredMM
	}
	// The second round is for what sticks out in a lane.
	for round := range 2 {
		b.failed, spots = nil, b.uncovered(spots, withinMM)
		for _, cluster := range clusters(slices.Clone(spots)) {
			b.hold(newPatch(cluster))
		}
		if round > 0 || b.region.Columns.Count() == 0 {
			break
		}
		withinMM = coveredMM
		if b.need.cause != FarWall {
			spots = b.unbridged(b.uncovered(spots, withinMM))
		}
	}
	for _, f := range b.failed {
		// A crumb beside a head or the part leans on it.
		left := b.uncovered(f.spots, coveredMM)
		if b.need.cause != Island && len(b.failed) <= fewCrumbs {
			left = slices.DeleteFunc(left, func(s spot) bool { return nearPart(s, farWallMM-zone.widthMM/2-clearanceMM) })
		}
		if len(left) > 0 {
			b.refuse(left, f.why)
		}
	}
}

// headsOver returns the columns that have their heads in the need's level and reach into a box.
func (b *builder) headsOver(box geom.Box) []*column {
	return slices.DeleteFunc(overlapping(b.levels[b.top].columns, b.top, box), func(c *column) bool { return c.top != b.top })
}

// dropByHeads drops the spots that pass a test, which is made for each few of them from the heads within a distance.
func (b *builder) dropByHeads(spots []spot, mm float64, testFor func(heads []*column) func(spot) bool) []spot {
	const together = 64
	heads, kept := b.headsOver(b.need.box.Padded(mm)), spots[:0]
	for group := range slices.Chunk(spots, together) {
		box := geom.EmptyBox()
		for _, s := range group {
			box.Grow(s.at())
		}
		kept = append(kept, slices.DeleteFunc(group, testFor(overlapping(heads, b.top, box.Padded(mm))))...)
	}
	return kept
}

// uncovered drops the spots that lie within a distance of a head in the need's level.
func (b *builder) uncovered(spots []spot, mm float64) []spot {
	return b.dropByHeads(spots, mm, func(heads []*column) func(spot) bool {
		var outlines []outline
		for _, c := range heads {
			if c.need.cause != Curl {
				outlines = append(outlines, c.ringAt(c.top).outline(mm))
			}
		}
		return func(s spot) bool { return anyHolds(outlines, s.at()) }
	})
}

// unbridged drops the spots whose strands cross a lane from one head to another.
// Walls may only seem to, where they curve, but they have a need of their own.
func (b *builder) unbridged(spots []spot) []spot {
	const mostMM, besideMM = wideLaneMM, narrowLaneMM + 0.2
	return b.dropByHeads(spots, mostMM+besideMM, func(heads []*column) func(spot) bool {
		heads = overlapping(heads, b.top, b.need.box)
		lands := func(s spot, mm float64) bool {
			way := geom.Segment{A: s.at(), B: s.at().Add(s.along().Scale(mm))}
			box := way.Box().Padded(besideMM)
			return slices.ContainsFunc(heads, func(c *column) bool { return c.box.Overlaps(box) && c.ringAt(c.top).touches(&way, besideMM) })
		}
		return func(s spot) bool { return lands(s, mostMM) && lands(s, -mostMM) }
	})
}

// hold puts one column under a patch or, where that cannot be done, several.
func (b *builder) hold(p *patch) {
	const leastSplitMM = 2
	why := noFooting
	if p.lengthMM <= mostHeadMM {
		c := column{need: b.need, top: b.top, unit: bearings(p.axis), roofAlong: p.across(), roofPitchMM: roofPitchMM}
		if b.need.cause == Island {
			c.roofPitchMM /= 2
		}
		if head, fits := p.head(&c.unit); fits || p.lengthMM < leastSplitMM {
			why = b.raise(c, head)
			if why == unobstructed {
				return
			}
		}
	}
	if p.lengthMM < leastSplitMM || why == tooLarge {
		b.failed = append(b.failed, failure{p.spots, why})
		return
	}
	for _, part := range p.split() {
		b.hold(newPatch(part))
	}
}

// raise plans a column under a head, which is nudged clear of the part if need be.
func (b *builder) raise(c column, head ring) obstruction {
	if *b.rings > mostRings {
		return tooLarge
	}
	head, why := b.seat(&c, head)
	if why != unobstructed {
		return why
	}
	c.rings = []ring{head}
	best, why := b.route(c)
	if best == nil {
		return why
	}
	best.box = geom.EmptyBox()
	for k := best.bottom(); k <= best.top; k++ {
		best.box.Join(best.ringAt(k).box())
		b.levels[k].columns = append(b.levels[k].columns, best)
	}
	*b.rings += len(best.rings)
	b.region.count(best)
	return unobstructed
}

func (b *builder) seat(c *column, head ring) (ring, obstruction) {
	const nudgeMM, thinnestMM = leastHeadMM / 2, 0.3
	zone, why := b.zone(c, b.top), noFooting
	for i := -1; i < corners; i++ {
		seated := head
		if i >= 0 {
			seated = head.moved(c.unit[i].Scale(nudgeMM))
		}
		seated = b.reach.confine(seated)
		switch blocker := zone.blocker(&seated); {
		case b.reach.strikes(seated.box()):
			why = headCouldStrike
		case blocker != nil:
			why = max(why, b.cannotStandOn(blocker, b.top))
		case seated.widthMM() < thinnestMM:
			why = max(why, outOfReach)
		default:
			return seated, unobstructed
		}
	}
	return head, why
}

func (b *builder) refuse(spots []spot, why obstruction) {
	for _, s := range spots {
		b.region.unheld.Grow(s.at())
	}
	b.region.why = max(b.region.why, why)
}
