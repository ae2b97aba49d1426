package wave

import (
	"math"
	"slices"

	"gproxy/classify/raster"
	"gproxy/classify/support"
	"gproxy/geom"
	"gproxy/planner/splice"
)

const (
	// The support map rounds off the corners of what is supported. A site
	// reaches this far past its region, so that waves start on real plastic.
	nearMM = 1.2
	// marginMM leaves room round a site for the air outside the part.
	marginMM = nearMM + 2
)

// shortMM returns how far a very large region may stop short of its support, since the map draws it on coarse cells.
func shortMM(region *raster.Mask) float64 {
	const fineMM = 0.85
	return 2 * max(region.CellMM-fineMM, 0)
}

// siteBox returns the box of a region's site.
func siteBox(r *support.Region) geom.Box { return r.Box.Padded(shortMM(r.Mask) + marginMM) }

// A site is the shape of the part round one region, worked out from the beads
// of the layer and of the one below.
type site struct {
	raster.Grid
	*scratch
	pitchMM float64
	region  *raster.Mask   // as the support map has it
	footing []geom.Segment // the centrelines that waves can start from
	solid   *raster.Mask   // over those
	air     *raster.Mask   // outside the part, up to a little short of its edge
	body    *raster.Mask   // the part, where nothing is below it

	beads     []*bead // all that come near
	walls     []piece // what hangs of the outer wall, in printing order
	wallLines []geom.Segment
	bridges   []piece // beside the region; they stay as they are
	fill      []piece // all else that hangs
}

// scratch is working memory that the sites of a layer use in turn.
type scratch struct {
	marcher raster.Marcher
	field   raster.Field  // for one step at a time
	below   support.Index // the site's footing
	outer   support.Index // the centrelines of its outer wall
	laid    support.Index // the tracks of a drawing's earlier levels
}

// gridFor returns the grid over a site's box, or false if that is too large. To bound the
// memory, one over 240 mm square gets coarser cells, which last to 360 mm at the usual spacing.
func gridFor(box geom.Box, spacingMM float64) (raster.Grid, bool) {
	const usualMM, finest, coarsest, mostCells = 0.14, 0.4, 0.6, 3e6 // finest and coarsest in spacings
	cellMM := max(min(finest*spacingMM, usualMM), math.Sqrt(box.Size().X*box.Size().Y/mostCells))
	return raster.GridOver(box, cellMM), cellMM <= min(coarsest*spacingMM, 1.5*usualMM)
}

// reaches reports whether the box round a segment meets the grid.
func reaches(g *raster.Grid, s geom.Segment) bool { return s.Box().Overlaps(g.Box()) }

// survey leaves out what is taken: the sites of the layer's earlier regions, which may reach this far.
func survey(memory *scratch, g raster.Grid, region *raster.Mask, beads *beads, below support.Footing, taken []*raster.Mask, usualPitchMM float64) *site {
	s := &site{Grid: g, scratch: memory, footing: below.Lines, region: raster.NewMask(g)}
	s.region.Sample(region)
	s.region = grown(s.region, shortMM(region))
	layout := layOut(&g, beads)
	var hanging []geom.Segment
	for _, line := range layout.lines {
		if holds(s.region, line.At(0.2)) || holds(s.region, line.At(0.5)) || holds(s.region, line.At(0.8)) {
			hanging = append(hanging, line)
		}
	}
	// A few walls, with one missing between them, would give twice the pitch.
	const mostTimes = 1.7
	s.pitchMM = splice.PitchMM(hanging)
	if s.pitchMM == 0 || s.pitchMM > mostTimes*usualPitchMM {
		s.pitchMM = usualPitchMM
	}
	s.below.Reset(s.pitchMM/2+1, s.footing...)
	s.solid = below.Solid(g, 0.4*s.pitchMM)

	// The walls below keep the voids of sparse infill out of this.
	free := touching(inverted(s.solid), s.region)
	s.air = layout.air(&s.outer, free, s.solid, s.pitchMM)
	s.body = touching(subtract(intersect(free, grown(s.region, nearMM)), s.air), s.region)
	for _, other := range taken {
		if g.Box().Overlaps(other.Box()) {
			theirs := raster.NewMask(g)
			theirs.Sample(other)
			s.body.AndNot(theirs)
		}
	}
	s.beads = layout.beads
	s.sort()
	s.body.AndNot(raster.Stroked(g, centrelines(s.bridges), crackPitches*s.pitchMM))
	return s
}

// hangMM returns how far a point is from the edge of the plastic below, up to 1 mm.
func (s *site) hangMM(p geom.Point) float64 { return s.below.DistanceMM(p) - s.pitchMM/2 }

func (s *site) hangs(p geom.Point) bool { return holds(s.body, p) && s.hangMM(p) > 0 }

// sort finds what hangs of each bead, and tells the outer wall from the rest.
func (s *site) sort() {
	var pieces []piece
	for _, b := range s.beads {
		for _, uncut := range b.kept() {
			pieces = piece{b, uncut}.split(pieces, s.hangs)
		}
	}
	for len(pieces) > 0 {
		n := 1
		for n < len(pieces) && pieces[n-1].At(pieces[n-1].to) == pieces[n].At(pieces[n].from) {
			n++
		}
		s.sortPath(pieces[:n])
		pieces = pieces[n:]
	}
	s.wallLines = centrelines(s.walls)
}

// sortPath lets the pieces of one path vote, since a wall sees no air in its tightest corners.
func (s *site) sortPath(pieces []piece) {
	besideAir, marginMM := make([]bool, len(pieces)), 0.0
	for i, p := range pieces {
		besideAir[i] = s.besideAir(p)
		if besideAir[i] {
			marginMM += p.lengthMM()
		} else {
			marginMM -= p.lengthMM()
		}
	}
	for i, p := range pieces {
		switch {
		case marginMM > 0 || besideAir[i]:
			s.walls = append(s.walls, p)
		case s.passesBy(p):
			s.bridges = append(s.bridges, p)
		default:
			s.fill = append(s.fill, p)
		}
	}
}

// passesBy reports whether a piece is part of a bridge beside the region, which a cut would bring down.
func (s *site) passesBy(p piece) bool {
	const clearMM = 0.8 // more than any corner that the support map rounds off
	inRegion := func(fraction float64) bool { return holds(s.region, p.along(fraction)) }
	// A line that grazes the support is outside the region too, but not where it hangs far.
	return !mostly(inRegion) && slices.ContainsFunc([]float64{0, 0.25, 0.5, 0.75, 1}, func(fraction float64) bool {
		return !inRegion(fraction) && s.hangMM(p.along(fraction)) > clearMM
	})
}

// mostly reports whether a test passes on most of the way from 0 to 1.
func mostly(test func(fraction float64) bool) bool {
	const samples = 5
	votes := 0
	for i := range samples {
		if test((float64(i) + 0.5) / samples) {
			votes++
		}
	}
	return votes > samples/2
}

// besideAir reports whether most of a piece has air on one side.
func (s *site) besideAir(p piece) bool {
	nearMM, farMM := crackPitches*s.pitchMM+s.CellMM/3, crackPitches*s.pitchMM+s.CellMM
	return mostly(func(fraction float64) bool {
		point := p.along(fraction)
		heading := point.Sub(p.along(fraction - 1e-3))
		side := heading.Left().Scale(1 / heading.NormXY())
		return slices.ContainsFunc([]float64{nearMM, -nearMM, farMM, -farMM}, func(mm float64) bool {
			return holds(s.air, point.Add(side.Scale(mm)))
		})
	})
}
