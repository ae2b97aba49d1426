package support

import (
	"math"

	"gproxy/classify"
	"gproxy/gcode"
)

const (
	sliverMM   = 0.12
	leastRunMM = 3.5  // a shorter run that stays near support is a corner, a seam or fuzzy skin
	leastTipMM = 0.5  // but a run this long counts in the next layer, if that hangs there too
	cornerMM   = 0.04 // past the edge below, that rounding a corner takes a bead
	breakMM    = 3    // an overhang goes on after a supported gap up to this long
	slopeMM    = 1.2  // a bead this close to support belongs to a leaning wall: 82° at 0.2 mm layers
	anchorMM   = 1.0  // a bridge has support this close to each end
	besideMM   = 0.4  // a strand whose edge is this close to a centreline is its neighbour
	ownTrailMM = 1.5  // the bead just behind the nozzle is no neighbour
	// A bead that is fatter than both of these, and no wave, is laid as a filament changer rams.
	fatTimes    = 1.9 // the usual cross-section
	leastFatMM2 = 0.15
	// WaveFeedMMS is the feed below which a strand laid against its neighbour is a wave.
	WaveFeedMMS = 8
)

// pathState follows the path that is being laid from move to move.
type pathState struct {
	end       vec
	held      bool    // some of it has had support
	heldMM    float32 // how much
	hangingMM float32 // since it last had support
	gapLeftMM float32 // above 0 while it is on an overhang that counts
	longestMM float32 // the most that hangingMM has been on this overhang
	midAirMM  float32 // since it last had a neighbour
	onHung    bool    // it goes on from the layer's last hungStretch
	crossing  crossing
}

// regain notes a length of bead that has support.
func (m *Map) regain(lengthMM float32) {
	p := &m.path
	if p.crossing.open {
		m.land()
	}
	p.heldMM, p.onHung = p.heldMM+lengthMM, false
	p.held, p.hangingMM, p.midAirMM, p.gapLeftMM = true, 0, 0, p.gapLeftMM-lengthMM
}

// hungStretch is what a region needs to know of a stretch without support.
type hungStretch struct {
	middle     vec
	lengthMM   float32
	distanceMM float32
	nearestMM  float32 // from support, at either end
	halfMM     float32
	midAirMM   float32 // the longest run without a neighbour that ends in it
	kind       classify.Kind
	wave       bool // laid as waves are, whatever its kind: the first tracks lie as close as a slope
	packed     bool // see tally.packedMM
}

// mayAbsorb reports whether a stretch and the next are short pieces of a wave track. A bed of waves has hundreds of thousands.
func (h *hungStretch) mayAbsorb(next *hungStretch) bool {
	const mostMM = 6
	return h.kind == next.kind && h.isWaveOverAir() && next.isWaveOverAir() && h.lengthMM+next.lengthMM <= mostMM
}

func (h *hungStretch) absorb(next *hungStretch) {
	lengthMM := h.lengthMM + next.lengthMM
	if next.midAirMM > h.midAirMM {
		h.midAirMM, h.middle = next.midAirMM, next.middle
	}
	h.halfMM += (next.halfMM - h.halfMM) * next.lengthMM / lengthMM
	h.lengthMM, h.distanceMM, h.nearestMM = lengthMM, max(h.distanceMM, next.distanceMM), min(h.nearestMM, next.nearestMM)
}

func (h *hungStretch) isWaveOverAir() bool {
	return h.wave && h.kind != classify.Bridge && h.nearestMM > h.halfMM
}

// course is a move that is being divided into stretches.
type course struct {
	*gcode.Move
	halfMM, lengthMM float32
}

func (c *course) at(fraction float64) vec { return plan(c.At(fraction)) }

// span is a part of a course that has no support.
type span struct {
	*course
	from, to                           float64
	startMM, endMM, farthestMM, meanMM float32 // from support
}

func (s *span) lengthMM() float32 { return float32(s.to-s.from) * s.course.lengthMM }
func (s *span) middle() vec       { return s.at((s.from + s.to) / 2) }
func (s *span) startsHeld() bool  { return s.from > 0 || s.startMM <= anchorMM }
func (s *span) endsHeld() bool    { return s.to < 1 || s.endMM <= anchorMM }

// divide lists the stretches of a move that leaves support.
func (m *Map) divide(move *gcode.Move, halfMM float32) {
	c := course{move, halfMM, float32(move.LengthMM)}
	// The very ends go untested, so a move that was split at an edge has no sliver beyond it.
	inset := min(float64(sliverMM/c.lengthMM), 0.5)
	samples := int(math.Ceil((1 - 2*inset) * move.LengthMM / sampleMM))
	start, last, hanging := 0.0, inset, m.ground.hangs(c.at(inset))
	for n := 1; n <= samples; n++ {
		next := inset + (1-2*inset)*float64(n)/float64(samples)
		if m.ground.hangs(c.at(next)) != hanging {
			edge := m.edgeBetween(&c, last, next, hanging)
			m.addPart(&c, start, edge, hanging)
			start, hanging = edge, !hanging
		}
		last = next
	}
	m.addPart(&c, start, 1, hanging)
}

// edgeBetween finds where support starts or ends, to 0.05 mm.
func (m *Map) edgeBetween(c *course, from, to float64, fromHangs bool) float64 {
	for range 3 {
		if middle := (from + to) / 2; m.ground.hangs(c.at(middle)) == fromHangs {
			from = middle
		} else {
			to = middle
		}
	}
	return (from + to) / 2
}

func (m *Map) addPart(c *course, from, to float64, hanging bool) {
	if !hanging {
		m.regain(float32(to-from) * c.lengthMM)
		m.list(Stretch{End: to, Kind: classify.Supported})
		return
	}
	s, p := m.measureSpan(c, from, to), &m.path
	if p.hangingMM == 0 {
		m.slight = m.slight[:0]
	}
	if p.gapLeftMM <= 0 {
		p.longestMM = 0
	}
	p.hangingMM += s.lengthMM()
	p.longestMM = max(p.longestMM, p.hangingMM)
	p.held = p.held || min(s.startMM, s.endMM) <= anchorMM
	bridges := m.cross(&s)
	if p.gapLeftMM <= 0 && p.hangingMM < leastRunMM && s.farthestMM <= slopeMM && !m.countsAtOnce(&s) {
		m.mark(&s, p.hangingMM >= leastTipMM) // too slight to act on, but part of any region beside it
		m.list(Stretch{End: to, Kind: classify.Supported})
		return
	}
	m.name(&s, bridges)
}

// countsAtOnce reports whether a run that is still short is an overhang all the
// same: it goes on from one in the layer below, or a wall steps out sharply.
func (m *Map) countsAtOnce(s *span) bool {
	const leadMM = 2 // of held path; one that starts over air is infill
	p, middle := &m.path, s.middle()
	if m.stack.top.spiral || m.fuzz.on(m.stack.top) {
		return false
	}
	below := m.ground.nearestOwn(middle, slopeMM)
	stepsOut := p.hangingMM >= leastRegionMM && s.farthestMM > cornerMM && s.farthestMM < 2*s.halfMM && p.heldMM > leadMM
	return below.steep(middle) || stepsOut && below.layer != nil && below.layer.inLoop(below.index) && !m.ground.outline.cavity.has(middle)
}

func (m *Map) measureSpan(c *course, from, to float64) span {
	s := span{course: c, from: from, to: to, startMM: m.ground.distanceMM(c.at(from)), endMM: m.ground.distanceMM(c.at(to))}
	s.farthestMM = max(s.startMM, s.endMM)
	lengthMM := s.lengthMM()
	inner := min(int(lengthMM/(2*sampleMM))|1, 7)
	for n := 1; n <= inner; n++ {
		mm := float32(FarMM)
		if s.farthestMM < FarMM {
			mm = m.ground.distanceMM(c.at(from + (to-from)*float64(n)/float64(inner+1)))
		}
		s.farthestMM, s.meanMM = max(s.farthestMM, mm), s.meanMM+mm/float32(inner)
	}
	return s
}

func (m *Map) list(stretch Stretch) {
	list := &m.step.Stretches
	if n := len(*list) - 1; n >= 0 && stretch.Kind == classify.Supported && (*list)[n].Kind == classify.Supported {
		*list = (*list)[:n]
	}
	*list = append(*list, stretch)
}

// name tells what kind of overhang a span is, and records it for its region.
func (m *Map) name(s *span, bridges bool) {
	top, inCavity := m.stack.top, m.ground.outline.cavity.has(s.middle())
	anchored := !s.IsArc() && s.startsHeld() && s.endsHeld()
	if anchored && inCavity && !top.hasLedge && (s.farthestMM > slopeMM || m.landsAtBothEnds(s.course, s.from, s.to)) {
		// The ceiling of a sealed void is laid like the top of any part with little infill.
		m.path.gapLeftMM = 0
		m.regain(s.lengthMM())
		m.list(Stretch{End: s.to, Kind: classify.Supported})
		return
	}
	slow := s.FeedMMS > 0 && s.FeedMMS < WaveFeedMMS
	fat := !slow && sectionMM2(s.Move) > max(fatTimes*m.usualMM2, leastFatMM2)
	hung := hungStretch{nearestMM: min(s.startMM, s.endMM), halfMM: s.halfMM, kind: classify.Cantilever}
	var stretch Stretch
	switch {
	case s.farthestMM <= slopeMM:
		hung.kind, m.path.midAirMM = classify.Slope, 0
	case anchored:
		hung.kind, m.path.midAirMM = classify.Bridge, 0
	default:
		top.hasLedge = top.hasLedge || inCavity && !bridges
		hung.midAirMM, stretch.MidAir = m.followNeighbours(s.course, s.from, s.to)
		if slow && !stretch.MidAir {
			hung.kind = classify.Wave
		}
		stretch.Loose = !m.path.held && (fat || stretch.MidAir && hung.nearestMM >= FarMM)
		hung.packed = !fat && !stretch.MidAir
	}
	stretch.Brief = m.path.longestMM < leastRunMM && hung.kind == classify.Slope
	hung.wave = slow && !stretch.MidAir
	stretch.Kind = hung.kind
	if bridges && !hung.wave {
		stretch.Kind = classify.Bridge
	}
	m.path.gapLeftMM = breakMM
	if stretch.Kind == classify.Slope {
		m.recordSlope(s, hung, stretch)
	} else {
		m.record(s, hung, stretch)
	}
	if m.path.crossing.open && s.endsHeld() {
		m.land()
	}
}

// recordSlope records a long slope in parts, if it leans more in some than in others.
func (m *Map) recordSlope(s *span, hung hungStretch, stretch Stretch) {
	const partMM, alikeMM, mostParts = 3, 0.025, 64
	parts := min(int(s.lengthMM()/partMM), mostParts)
	if parts < 2 {
		m.record(s, hung, stretch)
		return
	}
	part, leastMM := *s, float32(0)
	for n := range parts {
		start := s.from + (s.to-s.from)*float64(n)/float64(parts)
		gapMM := m.ground.distanceMM(s.at(start + (s.to-s.from)/float64(2*parts)))
		// Once all of the bead is over air, further makes no difference.
		if n > 0 && min(max(part.farthestMM, gapMM), s.halfMM)-min(leastMM, gapMM, s.halfMM) <= alikeMM {
			leastMM, part.farthestMM = min(leastMM, gapMM), max(part.farthestMM, gapMM)
		} else {
			part.to = start
			if n > 0 {
				m.record(&part, hung, stretch)
			}
			part.from, leastMM, part.farthestMM = start, gapMM, gapMM
		}
		part.meanMM = part.farthestMM
	}
	part.to = s.to
	m.record(&part, hung, stretch)
}

func (m *Map) record(s *span, hung hungStretch, stretch Stretch) {
	top := m.stack.top
	hung.middle, hung.lengthMM, hung.distanceMM = s.middle(), s.lengthMM(), s.farthestMM
	stretch.End, stretch.DistanceMM, stretch.Index = s.to, float64(s.farthestMM), len(top.hung)
	stretch.OverAir = float64(min(0.5+(s.meanMM+bendMM)/(2*s.halfMM), 1))
	if m.path.onHung && top.hung[len(top.hung)-1].mayAbsorb(&hung) {
		top.hung[len(top.hung)-1].absorb(&hung)
		stretch.Index--
		m.mark(s, true)
	} else if len(top.hung) < maxStrands {
		top.hung = append(top.hung, hung)
		m.mark(s, true)
	}
	m.path.onHung = stretch.Index < len(top.hung)
	m.list(stretch)
}

// landsAtBothEnds tells a line of a ceiling from a wall that leans into a cavity.
func (m *Map) landsAtBothEnds(c *course, from, to float64) bool {
	const filledMM = closingCells * cellMM // the outline fills a cavity's corners this far
	return (from*c.LengthMM > filledMM || m.ground.nearestOwn(c.at(0), sliverMM).layer != nil) &&
		((1-to)*c.LengthMM > filledMM || m.ground.nearestOwn(c.at(1), sliverMM).layer != nil)
}

// followNeighbours returns the longest run without an earlier strand beside it, and whether most of the stretch has none.
func (m *Map) followNeighbours(c *course, from, to float64) (longestMM float32, alone bool) {
	top, lengthMM := m.stack.top, float32(to-from)*c.lengthMM
	samples, lonely := int(lengthMM/(2*sampleMM))+1, 0
	for n := range samples {
		fraction := from + (to-from)*(float64(n)+0.5)/float64(samples)
		p, neighbour := c.at(fraction), nearness{gapMM: besideMM + c.halfMM - leastBeadMM/2}
		top.search(p, &neighbour, never, top.odometerMM-float32(1-fraction)*c.lengthMM-ownTrailMM)
		const tiedMM = 1.8
		awayMM := float32(tiedMM)
		if neighbour.layer == nil && m.ground.outline.isNear(p) {
			awayMM = min(m.ground.distanceMM(p), tiedMM)
		}
		if neighbour.layer != nil || awayMM <= besideMM {
			m.path.midAirMM = 0
			continue
		}
		lonely++
		// Close to the wall, the strands that follow soon tie it in.
		m.path.midAirMM += lengthMM / float32(samples) * awayMM / tiedMM
		longestMM = max(longestMM, m.path.midAirMM)
	}
	return longestMM, 2*lonely > samples
}

// mark marks the cells of a span of the newest move. Once a run is steep, all of it is.
func (m *Map) mark(s *span, steep bool) {
	top, steps := m.stack.top, int(s.lengthMM()/cellMM)+1
	for n := 0; n <= steps; n++ {
		at := cellAt(s.at(s.from + (s.to-s.from)*float64(n)/float64(steps)))
		if t := top.find(at.tile()); t != nil {
			t.hanging |= at.bit()
			m.slight = append(m.slight, at)
		}
	}
	if !steep {
		return
	}
	for _, at := range m.slight {
		if t := top.find(at.tile()); t != nil {
			t.steep |= at.bit()
		}
	}
	m.slight, top.hasSteep = m.slight[:0], true
}
