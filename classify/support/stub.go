package support

import (
	"slices"

	"gproxy/classify"
	"gproxy/geom"
)

const (
	// smallMM is the length of strand under which an island may be only a crumb.
	smallMM = 15
	// storeys is how many layers must stand on a small island before it matters.
	storeys = 2
	// growthMM is how far an island may spread in one layer. What reaches further has joined the part.
	growthMM = 1.5
	maxStubs = 64
)

// standing says whether a region belongs to the part.
type standing uint8

const (
	ofThePart standing = iota
	// A scrap has neither wall nor skin: the edge of a support structure, or a filament changer's ramming.
	scrap
	// A stub starts in the air, and only the layers above will show whether it is the tip of something.
	stub
)

// finding is a region as its own layer shows it.
type finding struct {
	Region
	standing standing
}

func (t *tally) standing(r *Region) standing {
	totalMM := t.totalMM()
	sparse := t.wallMM == 0 && t.packedMM < totalMM/3
	switch {
	case !r.Anchored && (sparse || totalMM < smallMM):
		return stub
	case r.Kind == classify.Cantilever && sparse && !r.InMidAir() && totalMM < 4*t.midAirMM+smallMM:
		return scrap
	case r.Kind == classify.Slope && t.wallMM == 0 && t.nearestMM > besideMM:
		return scrap
	}
	return ofThePart
}

// stubs are the small islands that are being watched.
type stubs []watchedStub

type watchedStub struct {
	Region
	box     geom.Box // of its newest layer
	topZMM  float64
	storeys int // those that have a wall
}

// sort returns the regions that belong to the part, and keeps the stubs.
func (s *stubs) sort(found []finding) (regions []Region) {
	for _, f := range found {
		switch {
		case f.standing == ofThePart:
			regions = append(regions, f.Region)
		case f.standing == stub && len(*s) < maxStubs:
			*s = append(*s, watchedStub{Region: f.Region, box: f.Box, topZMM: f.ZMM})
		}
	}
	return regions
}

// follow takes a layer that has ended, and returns the stubs that have turned out to be islands of the part.
func (s *stubs) follow(l *layer) (islands []Region) {
	kept := (*s)[:0]
	for _, w := range *s {
		if l.z > w.topZMM+leastDepthMM || l.z < w.ZMM && l.z <= BedMM {
			continue
		}
		joined := false
		if l.z > w.topZMM+sameZMM {
			joined = w.grow(l)
		}
		switch {
		case joined:
		case w.storeys >= storeys:
			islands = append(islands, w.Region)
		default:
			kept = append(kept, w)
		}
	}
	*s = slices.Clip(kept)
	return islands
}

// grow adds what a layer has laid on the stub, and reports whether that reaches beyond it.
func (w *watchedStub) grow(l *layer) bool {
	room, grown, walled := w.box.Padded(growthMM), geom.EmptyBox(), false
	centre := plan(room.Centre())
	for index := range l.strandsIn(room) {
		s := &l.strands[index]
		away, _ := s.toward(centre)
		from, to := s.from.point(), s.from.add(s.along).point()
		switch nearest := centre.sub(away).point(); {
		case room.Contains(from.X, from.Y) && room.Contains(to.X, to.Y):
			grown.Grow(from)
			grown.Grow(to)
			walled = walled || l.inLoop(index)
		case room.Contains(nearest.X, nearest.Y):
			return true
		}
	}
	if grown != geom.EmptyBox() {
		w.box, w.topZMM = grown, l.z
		if walled {
			w.storeys++
		}
	}
	return false
}
