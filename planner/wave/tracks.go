package wave

import (
	"slices"

	"gproxy/classify/raster"
	"gproxy/geom"
)

const (
	// reachSpacings is the farthest that a track may lie from earlier plastic.
	// Level sets are one spacing apart; whatever the grid puts beyond this is cut off.
	reachSpacings = 1.19
	// toleranceMM is how far smoothing, and then simplifying, may move a track.
	toleranceMM = 0.015
	// leastTrackMM is the shortest strand that is more than a dot.
	leastTrackMM = 0.15
)

// A drawing is the tracks of a front so far.
type drawing struct {
	*front
	tracks []track
	owners []int32 // the track of each segment in laid
	level  int
}

// draw returns the tracks, level by level.
func (f *front) draw() []track {
	d := drawing{front: f}
	d.laid.ResetFine((reachSpacings+0.1)*f.SpacingMM, f.Box())
	for curves := range levelSets(f.arrival, f.firstTrackMM(), f.SpacingMM) {
		var paths []geom.Path
		for _, curve := range curves {
			smooth(curve, toleranceMM)
			paths = append(paths, where(d.sharpened(simplified(curve, toleranceMM)), f.roomMM)...)
		}
		d.addLevel(paths, leastTrackMM)
	}
	d.addLevel(d.rims(), 2*f.SpacingMM)
	d.addLevel(d.seams(), 2*f.SpacingMM)
	return d.tracks
}

// sharpened puts back the corners where two fronts meet. The grid bevels them, which takes the track out of reach.
func (d *drawing) sharpened(p geom.Path) geom.Path {
	const farSpacings = 1.1
	out := make(geom.Path, 0, len(p))
	add := func(point, heading geom.Point, always bool) {
		id, mm := d.laid.Nearest(point)
		if id >= 0 && mm > farSpacings*d.SpacingMM && heading != (geom.Point{}) {
			left := heading.Left().Scale(1 / heading.NormXY())
			out = append(out, point.Add(left.Scale(mm-d.SpacingMM)))
		} else if always {
			out = append(out, point)
		}
	}
	out = append(out, p.First())
	for i := 1; i < len(p); i++ {
		add(geom.Segment{A: p[i-1], B: p[i]}.At(0.5), p[i].Sub(p[i-1]), false)
		if i < len(p)-1 {
			in, on := p[i].Sub(p[i-1]), p[i+1].Sub(p[i])
			add(p[i], in.Scale(on.NormXY()).Add(on.Scale(in.NormXY())), true)
		}
	}
	return append(out, p.Last())
}

// addLevel adds the parts of paths that lean on support or on an earlier level.
func (d *drawing) addLevel(paths []geom.Path, leastMM float64) {
	first := len(d.tracks)
	for _, p := range paths {
		var parents []int32
		parts := where(p, func(point geom.Point) float64 {
			id, mm := d.laid.Nearest(point)
			if id >= 0 && !slices.Contains(parents, d.owners[id]) {
				parents = append(parents, d.owners[id])
			}
			if mm > d.SpacingMM*1.1 {
				mm = min(mm, d.hangMM(point))
			}
			return reachSpacings*d.SpacingMM - mm
		})
		for _, part := range parts {
			if part.LengthMM() >= leastMM {
				d.tracks = append(d.tracks, track{part, d.level, d.arrivalMM(part[len(part)/2]), parents})
			}
		}
	}
	for id := first; id < len(d.tracks); id++ {
		for p, i := d.tracks[id].Path, 1; i < len(p); i++ {
			d.laid.Add(geom.Segment{A: p[i-1], B: p[i]})
			d.owners = append(d.owners, int32(id))
		}
	}
	d.level++
}

// rims run along the outer wall where the last front stops short of it, so that the wall has something to lean on.
func (d *drawing) rims() (paths []geom.Path) {
	const gapSpacings = 0.3
	const spareMM = 1e-3 // so that a row of cells exactly at the wall's inset is outside the level
	edge := intersect(grown(d.domain, d.CellMM), grown(inverted(d.domain), 2*d.CellMM))
	for _, curve := range levelSet(sampled(&d.field, edge, d.roomMM), spareMM) {
		paths = append(paths, where(simplified(curve, toleranceMM), func(p geom.Point) float64 {
			return min(d.laid.DistanceMM(p)-gapSpacings*d.SpacingMM, d.hangMM(p)-d.firstTrackMM())
		})...)
	}
	return paths
}

// seams close the slits that are left where two fronts meet head on.
func (d *drawing) seams() (paths []geom.Path) {
	const slitSpacings = 0.62
	radiusMM := slitSpacings * d.SpacingMM
	slits := subtract(d.domain, raster.Stroked(d.Grid, d.laid.Lines, radiusMM))
	if slits.Empty() {
		return nil
	}
	// The outline of a slit is two long sides. One of them fills it.
	for _, outline := range levelSet(sampled(&d.field, intersect(grown(slits, d.CellMM), d.domain), d.laid.DistanceMM), radiusMM) {
		a := farthest(outline, outline.First())
		b := farthest(outline, outline[a])
		paths = append(paths, where(simplified(outline[min(a, b):max(a, b)+1], 3*toleranceMM), d.roomMM)...)
	}
	return paths
}
