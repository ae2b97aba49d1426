package support

import (
	"math"

	"gproxy/classify"
	"gproxy/gcode"
)

const (
	sliverMM   = 0.12
	leastRunMM = 3.5 // a shorter run that stays near support is a corner, a seam or fuzzy skin
	slopeMM    = 1.2 // a bead this close to support belongs to a leaning wall: 82° at 0.2 mm layers
	anchorMM   = 1.0 // a bridge has support this close to each end
	besideMM   = 0.4 // a strand whose edge is this close to a centreline is its neighbour
	ownTrailMM = 1.5 // the bead just behind the nozzle is no neighbour
	// WaveFeedMMS is the feed below which a strand laid against its neighbour is a wave.
	WaveFeedMMS = 8
)

// strandState follows the path that is being laid from move to move.
type strandState struct {
	end       vec
	hangingMM float32 // since it last had support
	midAirMM  float32 // since it last had a neighbour
}

// hungStretch is what a region needs to know of a stretch without support.
type hungStretch struct {
	middle     vec
	lengthMM   float32
	distanceMM float32
	halfMM     float32
	midAirMM   float32 // the longest run without a neighbour that ends in it
	kind       classify.Kind
	wave       bool // laid as waves are, whatever its kind: the first tracks lie as close as a slope
}

// course is a move that is being divided into stretches.
type course struct {
	*gcode.Move
	halfMM, lengthMM float32
}

func (c *course) at(fraction float64) vec { return plan(c.At(fraction)) }

// divide lists the stretches of a move that leaves support.
func (m *Map) divide(move *gcode.Move, halfMM float32) {
	c := course{move, halfMM, float32(move.LengthMM)}
	if m.strand.end != m.corners[0] {
		m.strand = strandState{}
	}
	// The very ends go untested, so a move that was split at an edge has no sliver beyond it.
	inset := min(float64(sliverMM/c.lengthMM), 0.5)
	samples := int(math.Ceil((1 - 2*inset) * move.LengthMM / sampleMM))
	start, last, hanging := 0.0, inset, m.ground.hangs(c.at(inset))
	for n := 1; n <= samples; n++ {
		next := inset + (1-2*inset)*float64(n)/float64(samples)
		if m.ground.hangs(c.at(next)) != hanging {
			edge := m.edgeBetween(&c, last, next, hanging)
			m.addStretch(&c, start, edge, hanging)
			start, hanging = edge, !hanging
		}
		last = next
	}
	m.addStretch(&c, start, 1, hanging)
	m.strand.end = plan(move.To)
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

func (m *Map) addStretch(c *course, from, to float64, hanging bool) {
	stretch := Stretch{End: to, Kind: classify.Supported}
	m.strand.hangingMM += float32(to-from) * c.lengthMM
	switch {
	case !hanging:
		m.strand = strandState{}
	case m.strand.hangingMM >= leastRunMM || m.ground.distanceMM(c.at((from+to)/2)) > slopeMM:
		stretch = m.name(c, from, to)
	default:
		m.stack.top.markHanging(c, from, to) // too slight to act on, but part of any region beside it
	}
	list := &m.step.Stretches
	if n := len(*list) - 1; n >= 0 && stretch.Kind == classify.Supported && (*list)[n].Kind == classify.Supported {
		*list = (*list)[:n]
	}
	*list = append(*list, stretch)
}

// name tells what kind of overhang a stretch is, and records it for its region.
func (m *Map) name(c *course, from, to float64) Stretch {
	hung := hungStretch{middle: c.at((from + to) / 2), lengthMM: float32(to-from) * c.lengthMM, halfMM: c.halfMM}
	startMM, endMM := m.ground.distanceMM(c.at(from)), m.ground.distanceMM(c.at(to))
	hung.distanceMM = max(startMM, endMM)
	for n, inner := 1, min(int(hung.lengthMM/(2*sampleMM))|1, 7); n <= inner && hung.distanceMM < FarMM && hung.lengthMM > sampleMM; n++ {
		hung.distanceMM = max(hung.distanceMM, m.ground.distanceMM(c.at(from+(to-from)*float64(n)/float64(inner+1))))
	}
	alone, slow := false, c.FeedMMS > 0 && c.FeedMMS < WaveFeedMMS
	anchored := !c.IsArc() && (from > 0 || startMM <= anchorMM) && (to < 1 || endMM <= anchorMM)
	top, inCavity := m.stack.top, m.ground.outline.cavity.has(hung.middle)
	switch {
	case anchored && inCavity && !top.hasLedge && (hung.distanceMM > slopeMM || m.landsAtBothEnds(c, from, to)):
		// The ceiling of a sealed void is laid like the top of any part with little infill.
		m.strand = strandState{}
		return Stretch{End: to, Kind: classify.Supported}
	case hung.distanceMM <= slopeMM:
		hung.kind, m.strand.midAirMM = classify.Slope, 0
	case anchored:
		hung.kind, m.strand.midAirMM = classify.Bridge, 0
	default:
		hung.kind, top.hasLedge = classify.Cantilever, top.hasLedge || inCavity
		hung.midAirMM, alone = m.followNeighbours(c, from, to)
		if slow && !alone {
			hung.kind = classify.Wave
		}
	}
	hung.wave = slow && !alone
	if len(top.hung) < maxStrands {
		top.hung = append(top.hung, hung)
		top.markHanging(c, from, to)
	}
	return Stretch{End: to, Kind: hung.kind, DistanceMM: float64(hung.distanceMM), MidAir: alone}
}

// landsAtBothEnds tells a line of a ceiling from a wall that leans into a cavity.
func (m *Map) landsAtBothEnds(c *course, from, to float64) bool {
	const cornerMM = closingCells * cellMM // the outline fills a cavity's corners this far
	return (from*c.LengthMM > cornerMM || m.ground.beadUnder(c.at(0))) &&
		((1-to)*c.LengthMM > cornerMM || m.ground.beadUnder(c.at(1)))
}

// followNeighbours returns the longest run without an earlier strand beside it, and whether most of the stretch has none.
func (m *Map) followNeighbours(c *course, from, to float64) (longestMM float32, alone bool) {
	top, lengthMM := m.stack.top, float32(to-from)*c.lengthMM
	samples, lonely := int(lengthMM/(2*sampleMM))+1, 0
	for n := range samples {
		fraction := from + (to-from)*(float64(n)+0.5)/float64(samples)
		p, neighbour := c.at(fraction), nearness{gapMM: besideMM + c.halfMM - leastBeadMM/2}
		top.search(p, &neighbour, never, top.odometerMM-float32(1-fraction)*c.lengthMM-ownTrailMM)
		if neighbour.layer != nil || m.ground.outline.isNear(p) && m.ground.distanceMM(p) <= besideMM {
			m.strand.midAirMM = 0
			continue
		}
		lonely++
		m.strand.midAirMM += lengthMM / float32(samples)
		longestMM = max(longestMM, m.strand.midAirMM)
	}
	return longestMM, 2*lonely > samples
}

// markHanging marks the cells of a stretch of the newest move.
func (l *layer) markHanging(c *course, from, to float64) {
	steps := int((to-from)*c.LengthMM/cellMM) + 1
	for n := 0; n <= steps; n++ {
		at := cellAt(c.at(from + (to-from)*float64(n)/float64(steps)))
		if t := l.find(at.tile()); t != nil {
			t.hanging |= at.bit()
		}
	}
}
