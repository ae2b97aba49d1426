package wave

import (
	"math"

	"gproxy/classify"
	"gproxy/classify/raster"
	"gproxy/gcode"
)

const (
	// The support map rounds off the corners of what is supported. A site
	// reaches this far past its region, so that waves start on real plastic.
	nearMM = 1.2
	// marginMM leaves room round a site for the air outside the part.
	marginMM = nearMM + 2
	// stepMM is how finely the slicer's beads are cut.
	stepMM = 0.07

	// A gap between centrelines is air if somewhere it is wider than twice
	// airPitches, and then for as long as it is wider than twice crackPitches.
	airPitches, crackPitches = 1.05, 0.65
)

// A site is the shape of the part round one region, worked out from the beads
// of the layer and of the one below.
type site struct {
	raster.Grid
	pitchMM float64
	region  *raster.Mask // as the support map has it
	below   *index       // the centrelines that waves can start from
	solid   *raster.Mask // over those
	air     *raster.Mask // outside the part, up to a little short of its edge
	body    *raster.Mask // the part, where nothing is below it

	walls     []piece // what hangs of the outer wall, in printing order
	wallLines []segment
	fill      []piece // all else that hangs
}

// maxCells bounds the memory of a site to about 150 MB. It is 340 mm square at the usual spacing.
const maxCells = 6 << 20

func gridFor(box classify.Box, spacingMM float64) raster.Grid {
	const cellsPerSpacing, coarsestMM = 2.5, 0.14
	return raster.GridOver(box.MinX-marginMM, box.MinY-marginMM, box.MaxX+marginMM, box.MaxY+marginMM, min(spacingMM/cellsPerSpacing, coarsestMM))
}

// reaches reports whether the box round a segment meets the grid.
func reaches(g *raster.Grid, s segment) bool {
	return max(s.a.X, s.b.X) >= g.X0 && min(s.a.X, s.b.X) <= g.X0+float64(g.W)*g.CellMM &&
		max(s.a.Y, s.b.Y) >= g.Y0 && min(s.a.Y, s.b.Y) <= g.Y0+float64(g.H)*g.CellMM
}

// beadsOn returns the beads that may lie on a grid, and their centrelines.
func beadsOn(g *raster.Grid, beads []bead) (near []*bead, lines []segment) {
	var chords []segment
	for i := range beads {
		before := len(lines)
		chords = appendChords(chords[:0], &beads[i].Move, 0, 1)
		for _, chord := range chords {
			if reaches(g, chord) {
				lines = append(lines, chord)
			}
		}
		if len(lines) > before {
			near = append(near, &beads[i])
		}
	}
	return near, lines
}

func survey(g raster.Grid, region *raster.Mask, beads []bead, below []segment) *site {
	s := &site{Grid: g, region: raster.NewMask(g)}
	s.region.Sample(region)
	near, lines := beadsOn(&g, beads)
	var hanging []segment
	for _, line := range lines {
		if middle := line.at(0.5); s.region.Contains(middle.X, middle.Y) {
			hanging = append(hanging, line)
		}
	}
	s.pitchMM = pitchMM(hanging)
	s.below, s.solid = newIndex(g, s.pitchMM/2+1, below...), stroked(g, below, 0.4*s.pitchMM)

	// The walls below keep the voids of sparse infill out of this.
	free := s.solid.Clone()
	free.Invert()
	free = touching(free, s.region)
	gaps := without(free, stroked(g, lines, crackPitches*s.pitchMM))
	s.air = touching(gaps, without(gaps, stroked(g, lines, airPitches*s.pitchMM)))
	s.body = touching(without(both(free, grown(s.region, nearMM)), s.air), s.region)
	s.sort(near)
	return s
}

// hangMM returns how far a point is from the edge of the plastic below, up to 1 mm.
func (s *site) hangMM(p gcode.Point) float64 { return s.below.distanceMM(p) - s.pitchMM/2 }

func (s *site) hangs(p gcode.Point) bool { return s.body.Contains(p.X, p.Y) && s.hangMM(p) > 0 }

// split appends the stretches of a piece whose points pass a test.
func (p piece) split(dst []piece, test func(gcode.Point) bool) []piece {
	steps := int(math.Ceil(min(p.lengthMM()/stepMM, 1<<16)))
	at := func(step float64) float64 { return p.from + (p.to-p.from)*step/float64(steps) }
	open := false
	for i := range steps {
		passes := test(p.At(at(float64(i) + 0.5)))
		if passes && !open {
			dst = append(dst, piece{p.bead, span{at(float64(i)), p.to}})
		} else if open && !passes {
			dst[len(dst)-1].to = at(float64(i))
		}
		open = passes
	}
	return dst
}

func (p piece) lengthMM() float64 { return (p.to - p.from) * p.LengthMM }

// sort finds what hangs of each bead, and tells the outer wall from the rest.
func (s *site) sort(beads []*bead) {
	var pieces []piece
	for _, b := range beads {
		pieces = piece{b, span{0, 1}}.split(pieces, s.hangs)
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

func centrelines(pieces []piece) (lines []segment) {
	for _, p := range pieces {
		lines = appendChords(lines, &p.Move, p.from, p.to)
	}
	return lines
}

// sortPath lets the pieces of one path vote, since a wall sees no air in its tightest corners.
func (s *site) sortPath(pieces []piece) {
	besideAir, marginMM := make([]bool, len(pieces)), 0.0
	for i, p := range pieces {
		if besideAir[i] = s.besideAir(p); besideAir[i] {
			marginMM += p.lengthMM()
		} else {
			marginMM -= p.lengthMM()
		}
	}
	for i, p := range pieces {
		if marginMM > 0 || besideAir[i] {
			s.walls = append(s.walls, p)
		} else {
			s.fill = append(s.fill, p)
		}
	}
}

// besideAir reports whether most of a piece has air on one side.
func (s *site) besideAir(p piece) bool {
	const samples = 5
	votes := 0
	for i := range samples {
		at := p.from + (p.to-p.from)*(float64(i)+0.5)/samples
		point, along := p.At(at), p.At(at).Sub(p.At(at-1e-4))
		side := gcode.Point{X: -along.Y, Y: along.X}.Scale(1 / along.NormXY())
		nearMM, farMM := crackPitches*s.pitchMM+s.CellMM/3, crackPitches*s.pitchMM+s.CellMM
		for _, mm := range [...]float64{nearMM, -nearMM, farMM, -farMM} {
			if probe := point.Add(side.Scale(mm)); s.air.Contains(probe.X, probe.Y) {
				votes++
				break
			}
		}
	}
	return votes > samples/2
}
