package support

import (
	"math"

	"gproxy/classify"
)

const (
	// kinkCos is how far a bridge may turn from its first heading: 47°.
	kinkCos = 0.68
	// longestGuessMM is the farthest that a landing is looked for.
	longestGuessMM = 80
	// mostGuesses bounds that work in one layer.
	mostGuesses = 1000
)

// crossing is a path that has left support and not turned since. Slicers cut a
// bridge into several moves, so only its landing shows that it was one.
type crossing struct {
	open    bool
	heading vec
	first   int  // its first stretch among the layer's
	far     bool // it has been further from support than a slope
	guessed bool // support lies ahead, so its stretches are given out as a bridge's
}

// cross follows the path into a span, and reports whether that is expected to be part of a bridge.
func (m *Map) cross(s *span) bool {
	const mostSweepRad = 0.6
	c, top := &m.path.crossing, m.stack.top
	heading := s.at(s.to).sub(s.at(s.from))
	heading = heading.scale(1 / max(heading.norm(), 1e-6))
	bends := math.Abs(s.SweepRad)*(s.to-s.from) > mostSweepRad
	if c.open && (bends || heading.dot(c.heading) < kinkCos) {
		if c.guessed {
			top.guesses = 0 // it was a shelf that points at something else
		}
		*c = crossing{}
	}
	if !c.open && s.startsHeld() && !bends {
		*c = crossing{open: true, heading: heading, first: len(top.hung)}
	}
	if !c.open {
		return false
	}
	c.far = c.far || s.farthestMM > slopeMM
	// A leaning wall runs beside its support, and a bridge away from it.
	leaves := c.far || s.endMM-s.startMM > 0.7*s.lengthMM()
	switch {
	case s.endsHeld() && c.far:
		return true
	case !c.guessed && leaves && s.to == 1 && s.endMM > anchorMM/2 && top.guesses > 0:
		top.guesses--
		c.guessed = m.supportAhead(s.at(1), heading)
	}
	return c.guessed
}

// supportAhead reports whether a strand that goes on from p, straight or with a slight kink, comes down on support.
func (m *Map) supportAhead(p, heading vec) bool {
	const kink = 0.2
	across := vec{-heading.y, heading.x}
	for _, way := range [...]vec{heading, heading.add(across.scale(kink)), heading.sub(across.scale(kink))} {
		for mm := float32(sampleMM / 2); mm < longestGuessMM; mm += sampleMM / 2 {
			if !m.ground.hangs(p.add(way.scale(mm))) {
				return true
			}
		}
	}
	return false
}

// land ends a crossing on support, which makes a bridge of all of it.
func (m *Map) land() {
	c, hung := &m.path.crossing, m.stack.top.hung
	for n := c.first; n < len(hung) && c.far; n++ {
		if h := &hung[n]; !h.wave {
			h.kind, h.midAirMM = classify.Bridge, 0
		}
	}
	*c, m.path.midAirMM = crossing{}, 0
}
