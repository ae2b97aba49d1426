package wave

import (
	"math"
	"slices"

	"gproxy/geom"
)

// A track is a piece of one level set, with earlier plastic on its left.
type track struct {
	geom.Path
	level     int
	arrivalMM float64 // the front's distance from support
	parents   []int32 // the tracks that it leans on, all of lower level
}

// A stroke is a track as it is printed.
type stroke struct {
	geom.Path
	track  int32
	joined bool    // it is reached by extruding from the end of the stroke before
	waitS  float64 // before it
	startS float64 // since the first stroke
}

// ground is what ordering needs to know of the region.
type ground interface {
	// hold returns how well supported a track's point is, from 0 to 1.
	hold(p geom.Point, arrivalMM float64) float64
	// inside reports whether a track may pass through a point.
	inside(p geom.Point) bool
}

// A policy is an Order, and whether the anchor gate has asked for smart starts within it.
type policy struct {
	order       Order
	smartStarts bool
}

// An orderer turns tracks into strokes. In every order a track follows all that it leans on.
type orderer struct {
	*Settings
	ground
	policy
	tracks   []track
	children [][]int32
	waiting  []int // parents not yet laid
	ready    []int32
	startS   []float64
	strokes  []stroke
	at       geom.Point
	nowS     float64
	backward bool // the last stroke ran against its track
}

func order(tracks []track, g ground, s *Settings, p policy, from geom.Point) []stroke {
	o := orderer{
		Settings: s, ground: g, policy: p, tracks: tracks, at: from, backward: true,
		children: make([][]int32, len(tracks)), waiting: make([]int, len(tracks)), startS: make([]float64, len(tracks)),
	}
	for i, t := range tracks {
		for _, parent := range t.parents {
			o.children[parent] = append(o.children[parent], int32(i))
		}
		o.waiting[i] = len(t.parents)
		if len(t.parents) == 0 {
			o.ready = append(o.ready, int32(i))
		}
	}
	for len(o.ready) > 0 {
		o.lay(o.takeNext())
	}
	return o.strokes
}

// takeNext picks the nearest ready track. Only zig-zag may leave a front unfinished for it.
func (o *orderer) takeNext() int32 {
	best, bestLevel, bestMM := 0, math.MaxInt, math.Inf(1)
	for i, id := range o.ready {
		t := &o.tracks[id]
		level := t.level
		if o.order == ZigZag {
			level = 0
		}
		if level > bestLevel {
			continue
		}
		mm := min(geom.Distance(o.at, t.First()), geom.Distance(o.at, t.Last()))
		if t.Closed() && len(o.ready) > 1 {
			_, mm = t.Nearest(o.at)
		}
		if level < bestLevel || mm < bestMM {
			best, bestLevel, bestMM = i, level, mm
		}
	}
	id := o.ready[best]
	o.ready = slices.Delete(o.ready, best, best+1)
	return id
}

func (o *orderer) lay(id int32) {
	t := &o.tracks[id]
	s := stroke{Path: t.Path, track: id}
	if t.Closed() {
		s.Path = startingNear(t.Path, o.at)
	}
	o.backward = o.runsBackward(t)
	if o.backward {
		s.Path = s.Reversed()
	}
	speedMMS := o.TravelMMS
	s.joined = o.order == ZigZag && o.canJoin(s.First())
	if s.joined {
		speedMMS = o.SpeedMMS
	}
	if len(o.strokes) > 0 {
		o.nowS += geom.Distance(o.at, s.First()) / speedMMS
	}
	for _, parent := range t.parents {
		s.waitS = max(s.waitS, o.startS[parent]+o.MinTimeS-o.nowS)
	}
	s.startS = o.nowS + s.waitS
	o.startS[id], o.nowS, o.at = s.startS, s.startS+s.LengthMM()/o.SpeedMMS, s.Last()
	o.strokes = append(o.strokes, s)
	for _, child := range o.children[id] {
		o.waiting[child]--
		if o.waiting[child] == 0 {
			o.ready = append(o.ready, child)
		}
	}
}

func (o *orderer) runsBackward(t *track) bool {
	if t.Closed() {
		return o.order == ZigZag && !o.backward
	}
	start, end := t.First(), t.Last()
	backward := o.order == ZigZag && geom.Distance(o.at, end) < geom.Distance(o.at, start)
	if backward {
		start, end = end, start
	}
	if o.order != Smart && (!o.smartStarts || o.order == ZigZag && o.canJoin(start)) {
		return backward
	}
	// Between ends that are held alike, running the same way as the last track meets the cooler plastic.
	const alike = 0.07
	atStart, atEnd := o.hold(start, t.arrivalMM), o.hold(end, t.arrivalMM)
	turn := atStart < leastHold && atEnd > atStart || o.order == Smart && atEnd > atStart+alike
	return backward != turn
}

// canJoin reports whether a straight bead to a point would lean on the last stroke all the way.
func (o *orderer) canJoin(to geom.Point) bool {
	const mostSpacings, samples = 3, 8
	if len(o.strokes) == 0 || geom.Distance(o.at, to) > mostSpacings*o.SpacingMM {
		return false
	}
	last := o.strokes[len(o.strokes)-1].Path
	for i := 1; i <= samples; i++ {
		p := geom.Segment{A: o.at, B: to}.At(float64(i) / samples)
		if _, mm := last.Nearest(p); mm > reachSpacings*o.SpacingMM || !o.inside(p) {
			return false
		}
	}
	return true
}
