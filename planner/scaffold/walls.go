package scaffold

import (
	"slices"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
)

const (
	// farWallMM is how far from the edge of the plastic below a wall may lie, unless it bridges.
	// That is under 3 mm between centrelines.
	farWallMM = 2.5
	// heldMM is how near to that edge a bridge ends.
	heldMM = 0.9
	// kinkMM is how far a bridge may stray from a straight line.
	kinkMM = 0.8
)

// A farWall is a run of wall that gets too far from the plastic below, and is no bridge.
type farWall struct {
	spots  []spot
	course *course
	isLoop bool // none of it is held
}

// wallFinder measures walls against the beads below them. The support map is
// more lenient: it takes small holes, and what a skirt encloses, for solid.
type wallFinder struct {
	found []farWall // in this layer

	// The path in hand. Nearly all are held all along, which a few points show, and are never measured.
	lines   []geom.Segment
	aheadMM float64 // of its end, for which the last of those points vouches
	points  []wallPoint
	course  *course
	named   bool // the slicer calls it a wall
}

type wallPoint struct {
	spot
	gapMM float32
}

// add takes a bead that the map has just taken.
func (w *wallFinder) add(m *gcode.Move, role role, course *course, ground *support.FileMap) {
	const stepMM, joinMM = 0.7, 0.5
	if n := len(w.lines); n > 0 {
		gapMM := geom.Distance(w.lines[n-1].B, m.From)
		w.aheadMM -= gapMM
		if role > wall || gapMM > joinMM || max(n, len(w.points)) >= mostStrands {
			w.endPath()
		}
	}
	if role > wall {
		return
	}
	first := len(w.lines)
	w.course, w.named, w.lines = course, role == wall, m.AppendChords(w.lines, 0, 1)
	if len(w.points) == 0 {
		var near bool
		w.aheadMM, near = vouchFor(m, w.aheadMM, ground)
		if near {
			return
		}
		first = 0
	}
	spotsOn(w.lines[first:], stepMM, func(s spot, _ float64) {
		if n := len(w.points); n == 0 || w.points[n-1].at() != s.at() {
			w.points = append(w.points, wallPoint{s, float32(ground.GapMM(s.at(), heldMM, farWallMM))})
		}
	})
}

// vouchFor reports whether it is sure that no point of a bead is far out, given
// that for some length from its start. It returns that length for the next bead.
func vouchFor(m *gcode.Move, aheadMM float64, ground *support.FileMap) (nextMM float64, near bool) {
	const vouchedMM = farWallMM - heldMM - 0.1 // with room for an arc's chords
	for aheadMM = max(aheadMM, 0); aheadMM < m.LengthMM; aheadMM += vouchedMM {
		if ground.GapMM(m.At(aheadMM/m.LengthMM), heldMM, farWallMM) > heldMM {
			return 0, false
		}
	}
	return aheadMM - m.LengthMM, true
}

func (w *wallFinder) endPath() {
	const seamMM = 1
	points := w.points
	w.lines, w.aheadMM, w.points = w.lines[:0], 0, w.points[:0]
	if !slices.ContainsFunc(points, wallPoint.isFar) {
		return
	}
	closed, firstHeld := geom.Distance(points[0].at(), points[len(points)-1].at()) < seamMM, slices.IndexFunc(points, wallPoint.isHeld)
	switch {
	case !closed && !w.named:
		return
	case firstHeld < 0:
		w.note(points, true)
		return
	case closed:
		points = slices.Concat(points[firstHeld:], points[:firstHeld+1])
	}
	for start := 0; start < len(points)-1; {
		end := start + 1
		for end < len(points)-1 && !points[end].isHeld() {
			end++
		}
		if run := points[start : end+1]; slices.ContainsFunc(run, wallPoint.isFar) && !isBridge(run) {
			w.note(run, false)
		}
		start = end
	}
}

func (p wallPoint) isFar() bool  { return p.gapMM >= farWallMM }
func (p wallPoint) isHeld() bool { return p.gapMM <= heldMM }

func isBridge(run []wallPoint) bool {
	first, last := run[0], run[len(run)-1]
	chord := geom.Segment{A: first.at(), B: last.at()}
	return first.isHeld() && last.isHeld() && !slices.ContainsFunc(run, func(p wallPoint) bool { return chord.DistanceSq(p.at().X, p.at().Y) > kinkMM*kinkMM })
}

func (w *wallFinder) note(run []wallPoint, isLoop bool) {
	found := farWall{course: w.course, isLoop: isLoop}
	for _, p := range run {
		found.spots = append(found.spots, p.spot)
	}
	w.found = append(w.found, found)
}

// crosses reports whether a far wall runs through a region.
func (w *wallFinder) crosses(r *support.Region) bool {
	return slices.ContainsFunc(w.found, func(far farWall) bool {
		return slices.ContainsFunc(far.spots, func(s spot) bool { return r.Contains(s.at().X, s.at().Y) })
	})
}
