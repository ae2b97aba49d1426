package scaffold

import (
	"cmp"
	"slices"

	"gproxy/classify"
	"gproxy/classify/raster"
	"gproxy/classify/support"
	"gproxy/geom"
)

const (
	// pinnedFromMM is the distance from support at which the edge of waves gets pins, and pinPitchMM how far apart they stand.
	pinnedFromMM, pinPitchMM = 10, 12
	// leansMM is how far from a wave track a strand still leans on it, as the outer wall does.
	leansMM = 1.2
)

// judgeWaves reports whether a region is laid as waves. If so it asks for pins, and for support under what the waves leave out.
func (f *finder) judgeWaves(r *support.Region, l *hangingLayer, strands []*strand) bool {
	const mostMidAirMM = 10 // a slicer's slow overhang has more
	tracks := only(strands, func(s *strand) bool { return s.inWaves })
	if len(tracks) == 0 && r.Kind == classify.Wave && r.MidAirMM <= mostMidAirMM {
		tracks = only(strands, func(s *strand) bool { return s.kind == classify.Wave })
	}
	if len(tracks) == 0 || !r.Anchored {
		return false
	}
	const cellMM = 0.3
	box := r.Box.Padded(2 * farWallMM)
	waved := raster.NewMask(raster.GridOver(box, cellMM))
	for _, s := range tracks {
		for _, line := range l.linesOf(s) {
			waved.Stroke(line.A.X, line.A.Y, line.B.X, line.B.Y, leansMM)
		}
	}
	f.waved = append(f.waved, waved)
	near, far := waved.Within((farWallMM-leansMM)/cellMM), false
	rest := only(strands, func(s *strand) bool { return !s.inWaves && !s.bridges() })
	for _, s := range rest {
		spotsOn(l.linesOf(s), spotMM, func(at spot, _ float64) {
			far = far || s.distanceMM > farWallMM && !near.Contains(at.at().X, at.at().Y)
		})
	}
	if far || r.InMidAir() {
		f.hold(MidAir, l, rest, func(p geom.Point) bool { return !waved.Contains(p.X, p.Y) })
	}
	if r.InMidAir() { // another tool's tracks may start in the air
		f.hold(MidAir, l, only(tracks, func(s *strand) bool { return s.midAir }), everywhere)
	}
	if r.SpanMM > pinnedFromMM {
		f.pin(r, l, tracks)
	}
	return true
}

// pin picks points along the far edge of waves: those beyond which the tracks go no further from support.
func (f *finder) pin(r *support.Region, l *hangingLayer, tracks []*strand) {
	const lookMM, risesMM = 2.0, 0.8
	type place struct {
		spot
		course *course
		awayMM float64
	}
	away := new(raster.Field).Distance(r.Anchor)
	awayMM := func(p geom.Point) float64 {
		if i, j := away.Cell(p.X, p.Y); r.Mask.At(i, j) {
			return float64(away.Row(j)[i])
		}
		return 0
	}
	var edge []place
	unit := bearings(geom.Point{X: 1})
	for _, s := range tracks {
		spotsOn(l.linesOf(s), spotMM, func(at spot, _ float64) {
			mm := awayMM(at.at())
			if mm >= pinnedFromMM-leansMM && !slices.ContainsFunc(unit[:], func(way geom.Point) bool { return awayMM(at.at().Add(way.Scale(lookMM))) > mm+risesMM }) {
				edge = append(edge, place{at, s.course, mm})
			}
		})
	}
	// Corners curl most. Each next pin is the place farthest from those so far, which finds the corners first.
	gapsMM, first := make([]float64, len(edge)), len(f.needs)
	for i := range edge {
		gapsMM[i] = pinPitchMM + edge[i].awayMM + geom.Distance(edge[i].at(), r.Box.Centre())
	}
	for count := 0; len(edge) > 0; count++ {
		best := slices.Index(gapsMM, slices.MaxFunc(gapsMM, cmp.Compare))
		if gapsMM[best] < pinPitchMM*2/3 {
			break
		}
		f.add(first, Curl, l, edge[best].course, edge[best].spot)
		for i := range edge {
			if mm := geom.Distance(edge[i].at(), edge[best].at()); count == 0 || mm < gapsMM[i] {
				gapsMM[i] = mm
			}
		}
	}
}
