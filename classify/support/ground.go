package support

import "math"

const (
	// propMM is how far a bead may lie from a support structure, whose lines are sparse.
	propMM = 2.6
	// sampleMM is the spacing at which a move is tested.
	sampleMM = 0.8

	never = math.MaxFloat32
)

// ground is what lies under one layer. A point is held if a bead below covers
// it, which on a centreline leaves at most half the new bead over air; if
// it lies inside the part's outline; or if a support structure is near.
type ground struct {
	blind   bool     // nothing can be told, so everything is held
	layers  []*layer // highest first
	contact int      // how many of them touch the new layer; the rest lie across a gap

	outline outline
	// searches are allowed before the outline is drawn: a spiral never needs it.
	searches int
	// last is the strand that held the last point. A wall follows the wall below.
	last nearness
}

func (g *ground) reset(top *layer, below []*layer) {
	g.layers, g.contact, g.last, g.searches = below, 0, nearness{}, 4
	g.outline.drawn, g.outline.hasNear = false, false
	g.blind = top.z <= BedMM || top.dropped || len(below) == 0
	if g.blind {
		return
	}
	const leastGapMM = 0.25
	touchMM := max(1.5*top.riseMM, leastGapMM)
	if top.spiral {
		touchMM = max(touchMM, 0.75*top.beadMM) // its rise is not its pitch
	}
	whole, loops := below[0].extent, false
	for _, l := range below {
		whole, loops = whole.union(l.extent), loops || l.hasLoops
		touches := top.z-l.z <= touchMM+sameZMM
		if touches {
			g.contact++
		}
		g.blind = g.blind || l.partial && (touches || l.z > BedMM)
	}
	// A first layer that is thick, or has a Z offset, lies above its purge line.
	onlyPurge := below[0].z <= BedMM && !loops && top.riseMM > leastGapMM
	g.blind = g.blind || onlyPurge || whole.tooWide()
	g.outline.extent = whole
}

// shape returns the outline, which is drawn when it is first needed.
func (g *ground) shape() *outline {
	if !g.outline.drawn {
		g.outline.draw(g.layers, g.contact)
	}
	return &g.outline
}

// holdsPath is the quick test that nearly every move passes.
func (g *ground) holdsPath(corners []vec, lengthMM float32) bool {
	samples := int(lengthMM*(1/sampleMM)) + 1
	if len(corners) > 2 {
		samples = samples/(len(corners)-1) + 1
	}
	for n, to := range corners[1:] {
		if !g.holdsLine(corners[n], to, samples) {
			return false
		}
	}
	return true
}

func (g *ground) holdsLine(from, to vec, samples int) bool {
	step := to.sub(from).scale(1 / float32(samples))
	for n := 0; n <= samples; n++ {
		if g.outline.drawn {
			n = g.outline.nextDoubt(from, step, n, samples)
			if n > samples {
				break
			}
		}
		p := from.add(step.scale(float32(n)))
		if g.followsLast(p) || g.searchFor(p) {
			// A bead is convex, so it covers what lies between two points that it covers.
			if g.last.layer.strands[g.last.index].covers(to) {
				break
			}
		} else if g.hangs(p) {
			return false
		}
	}
	return true
}

// followsLast looks for a bead under p next to the last one found, either way round.
func (g *ground) followsLast(p vec) bool {
	if g.last.layer == nil {
		return false
	}
	strands := g.last.layer.strands
	for _, offset := range [...]int32{0, 1, 2, -1, 3, -2} {
		if at := g.last.index + offset; uint(at) < uint(len(strands)) && strands[at].covers(p) {
			g.last.index = at
			return true
		}
	}
	return false
}

// searchFor is beadUnder, unless the outline has become the cheaper way to settle p.
func (g *ground) searchFor(p vec) bool {
	g.searches--
	if g.searches < 0 && !g.shape().doubt.has(p) {
		return false
	}
	return g.beadUnder(p)
}

// beadUnder looks for a bead under p in every layer.
func (g *ground) beadUnder(p vec) bool {
	var found nearness
	for _, l := range g.layers {
		l.search(p, &found, 0, never)
		if found.layer != nil {
			g.last = found
			return true
		}
	}
	return false
}

// hangs reports whether nothing holds a point.
func (g *ground) hangs(p vec) bool {
	_, hangs := g.probe(p)
	return hangs
}

// probe returns whether p hangs and, if so, its distance from the edge of support, up to propMM.
func (g *ground) probe(p vec) (gapMM float32, hangs bool) {
	shape := g.shape()
	if !shape.doubt.has(p) {
		return 0, false
	}
	if !shape.isNear(p) {
		return propMM, true
	}
	// Nearly every search ends within the first, small reach.
	own := g.nearestOwn(p, slopeMM/2)
	if own.layer == nil {
		own = g.nearestOwn(p, propMM)
	}
	if own.gapMM <= 0 {
		return 0, false
	}
	// The outline's rim is coarse, but the side of a wall that faces the air is not.
	// A wall that leans goes on hanging when it comes close to another.
	if !shape.air.has(p) && !own.steep(p) && (own.layer == nil || !shape.air.has(p.add(own.away.scale(1.5*cellMM/own.away.norm())))) {
		return 0, false
	}
	if g.propped(p, own.gapMM) {
		return 0, false
	}
	return own.gapMM, true
}

// propped reports whether a support structure holds a point: material that is
// lower than the layer below, and nearer than that layer's ownMM.
func (g *ground) propped(p vec, ownMM float32) bool {
	const chamferMM = 1.2 // the part's own walls may stick out this far lower down
	const nearerMM = 0.15
	for _, l := range g.layers[g.contact:] {
		prop := nearness{gapMM: max(ownMM-nearerMM, 0)}
		l.search(p, &prop, 0, never)
		if prop.layer == nil {
			continue
		}
		if prop.gapMM <= 0 || !l.inLoop(prop.index) || g.nearestOwn(p.sub(prop.away), chamferMM).layer == nil {
			return true
		}
	}
	return false
}

// nearestOwn returns the nearest bead within reachMM in the layers that touch the new one.
func (g *ground) nearestOwn(p vec, reachMM float32) nearness {
	own := nearness{gapMM: reachMM}
	for _, l := range g.layers[:g.contact] {
		l.search(p, &own, 0, never)
	}
	return own
}

// distanceMM returns how far a point is from the edge of support, up to FarMM.
func (g *ground) distanceMM(p vec) float32 {
	gapMM, _ := g.probe(p)
	if gapMM < propMM {
		return gapMM
	}
	material := &g.outline.material
	i, j := material.index(p)
	const limit = FarMM/cellMM + 1
	return min(max(float32(material.Nearest(i, j, limit)-0.5)*cellMM, propMM), FarMM)
}
