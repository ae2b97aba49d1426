package support

import (
	"cmp"
	"slices"

	"gproxy/gcode"
)

const (
	sameZMM      = 0.004 // heights this close are one layer
	spiralStepMM = 0.04  // a spiral is cut into layers this far apart

	// Material counts as support down to three layers below the nozzle, within
	// these bounds: a support's Z gap plus a thick bridging bead.
	leastDepthMM = 0.9
	mostDepthMM  = 2.5

	maxLayers  = 48
	stackBytes = 16 << 20 // past either limit the oldest layers are forgotten
)

// stack holds the layers that may yet carry a bead.
type stack struct {
	top   *layer
	older []*layer // oldest first
	// Layers that are forgotten may still be measured for a while. After that they are spare.
	forgotten, spare []*layer
	count            int // of the layers begun
	// recent are the heights that could carry the last few layers. They are
	// remembered so that a visit to a low wipe tower or a high purge loses nothing.
	recent [4]heights
	// curvedToZ is the top of any non-planar printing, which flat layers cannot map.
	curvedToZ float64
}

type heights struct{ low, high float64 }

func (h heights) has(z float64) bool { return z >= h.low && z <= h.high }

// startsLayer reports whether a bead lies in another layer than the last. Beads are usually usualMM2 in section.
func (s *stack) startsLayer(move *gcode.Move, usualMM2 float32) bool {
	if s.top == nil {
		return true
	}
	rise := move.To.Z - s.top.z
	switch {
	case rise < -sameZMM:
		// A scarf seam climbs to its own layer from the one below, and starts with next to no plastic.
		return move.From.Z == move.To.Z && sectionMM2(move) > usualMM2/3 || rise < -leastDepthMM
	case s.top.spiral:
		return rise > spiralStepMM
	}
	return rise > sameZMM
}

// push starts the move's layer and returns what lies under it, highest first.
func (s *stack) push(move *gcode.Move, below []*layer) []*layer {
	z, lastZ, first := move.To.Z, 0.0, s.top == nil
	if !first {
		s.older, lastZ = append(s.older, s.top), s.top.z
	}
	riseMM, beadMM := s.riseTo(z), 2*float64(beadHalfMM(move, 0))
	depthMM := min(max(3*riseMM, 1.5*beadMM, leastDepthMM), mostDepthMM) + sameZMM
	copy(s.recent[1:], s.recent[:])
	s.recent[0] = heights{z - depthMM, z + sameZMM}
	if z > lastZ && z-lastZ < depthMM {
		// The print has moved up, and what it has buried is of no more use.
		for n := range s.recent {
			s.recent[n].low = max(s.recent[n].low, z-depthMM)
		}
	}
	s.forget()
	for _, l := range s.older {
		if (heights{z - depthMM, z - sameZMM}).has(l.z) {
			below = append(below, l)
		}
	}
	slices.SortStableFunc(below, func(a, b *layer) int { return cmp.Compare(b.z, a.z) })

	top := s.emptyLayer()
	s.count++
	top.number, top.guesses = s.count, mostGuesses
	top.z, top.riseMM, top.beadMM, top.spiral = z, riseMM, beadMM, move.From.Z != z
	// After walls that were raised by half a layer, all that the rest of the layer lies on is still here.
	top.dropped = lastZ-z > depthMM/3
	if z < lastZ && top.spiral && z > leastDepthMM {
		s.curvedToZ = max(s.curvedToZ, lastZ)
	} else if z <= BedMM {
		s.curvedToZ = 0
	}
	// With nothing below, what was printed at this height before may have been forgotten, or never seen.
	top.partial = len(below) == 0 && (first || z > BedMM) || s.curvedToZ > 0 && z <= s.curvedToZ
	s.top = top
	return below
}

// riseTo returns the height of a layer at z over the next one down.
func (s *stack) riseTo(z float64) float64 {
	riseMM := float64(mostDepthMM)
	for _, l := range s.older {
		if l.z < z-sameZMM {
			riseMM = min(riseMM, z-l.z)
		}
	}
	return riseMM
}

func (s *stack) emptyLayer() *layer {
	var l *layer
	if last := len(s.spare) - 1; last >= 0 {
		l = s.spare[last]
		s.spare = slices.Delete(s.spare, last, last+1)
	} else {
		l = newLayer()
	}
	l.empty(cmp.Or(s.top, l))
	return l
}

func (s *stack) forget() {
	bytes := 0
	for n := len(s.older) - 1; n >= 0; n-- {
		l, newer := s.older[n], len(s.older)-1-n
		wanted := slices.ContainsFunc(s.recent[:], func(h heights) bool { return h.has(l.z) })
		fits := newer == 0 || bytes+l.bytes() <= stackBytes && newer < maxLayers
		if wanted && fits {
			bytes += l.bytes()
			continue
		}
		s.older = slices.Delete(s.older, n, n+1)
		s.forgotten = append(s.forgotten, l)
	}
}

// release gives up the layers that were forgotten, and keeps them for reuse if nothing is looking at them.
func (s *stack) release(reuse bool) {
	for _, l := range s.forgotten {
		// The next object forgets several small layers at once, and will want as many.
		if reuse && (len(s.spare) == 0 || l.bytes() < stackBytes/maxLayers) {
			s.spare = append(s.spare, l)
		}
	}
	s.forgotten = slices.Delete(s.forgotten, 0, len(s.forgotten))
}
