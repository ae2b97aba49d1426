package wave

import (
	"gproxy/classify/raster"
	"gproxy/classify/support"
	"gproxy/geom"
)

// G-code holds no outline, only centrelines. A gap between them is air, as
// opposed to a flaw in the fill, by how far it gets from all of them, in pitches.
const (
	crackPitches = 0.65 // air goes on for as long as it is this far
	holePitches  = 1    // this far is air if one closed path goes round it
	openPitches  = 2.2  // this far is always air
)

// A layout is the beads of a layer that may lie on a grid.
type layout struct {
	beads []*bead
	lines []geom.Segment // their centrelines
	loops []int32        // for each line, the closed path that it is part of, or -1
}

func layOut(g *raster.Grid, layer *beads) (l layout) {
	beads := layer.all
	var chords []geom.Segment
	for c := range layer.near(g.Box()) {
		loop := int32(-1)
		if c.seam != nil {
			loop = int32(c.start)
			if reaches(g, *c.seam) {
				l.lines, l.loops = append(l.lines, *c.seam), append(l.loops, loop)
			}
		}
		for i := c.start; i < c.end; i++ {
			if !beads[i].IsArc() && !reaches(g, geom.Segment{A: beads[i].From, B: beads[i].To}) {
				continue
			}
			before := len(l.lines)
			chords = beads[i].AppendChords(chords[:0], 0, 1)
			for _, chord := range chords {
				if reaches(g, chord) {
					l.lines, l.loops = append(l.lines, chord), append(l.loops, loop)
				}
			}
			if len(l.lines) > before {
				l.beads = append(l.beads, &beads[i])
			}
		}
	}
	return l
}

// air returns the cells in and beside free that are outside the part, up to crackPitches from
// its outer wall's centreline. Solid is the plastic of the layer below, and lines is working memory.
func (l *layout) air(lines *support.Index, free, solid *raster.Mask, pitchMM float64) *raster.Mask {
	beyond := func(pitches float64) *raster.Mask {
		return inverted(raster.Stroked(free.Grid, l.lines, pitches*pitchMM))
	}
	gaps, wide := beyond(crackPitches), beyond(holePitches)
	air := touching(intersect(gaps, free), beyond(openPitches))
	// A gap is judged whole: it may run on over support, or lie there with only its wall hanging.
	doubtful := touching(subtract(gaps, air), intersect(wide, grown(free, 2*pitchMM)))
	if doubtful.Empty() {
		return air
	}
	hanging := touching(doubtful, intersect(wide, free))
	lines.Reset(openPitches*pitchMM, l.lines...)
	for gap := range doubtful.Components() {
		// Over support, a hole has a floor and the void inside a part without infill has none.
		if (mostlyIn(hanging, gap) || mostlyIn(solid, gap)) && l.encircles(lines, &free.Grid, gap) {
			for _, run := range gap {
				air.SetRun(run)
			}
		}
	}
	return air
}

func mostlyIn(m *raster.Mask, runs []raster.Run) bool {
	margin := 0
	for _, run := range runs {
		for i := run.From; i < run.To; i++ {
			margin--
			if m.At(i, run.Row) {
				margin += 2
			}
		}
	}
	return margin > 0
}

// encircles reports whether one closed path is the nearest to almost all of a gap's rim.
func (l *layout) encircles(lines *support.Index, g *raster.Grid, gap []raster.Run) bool {
	const almostAll = 0.85
	votes, all, most := map[int32]int{}, 0, 0
	for _, run := range gap {
		for i := run.From; i < run.To; i++ {
			x, y := g.Centre(i, run.Row)
			id, _ := lines.Nearest(geom.Point{X: x, Y: y})
			if id < 0 {
				continue
			}
			all++
			if l.loops[id] >= 0 {
				votes[l.loops[id]]++
				most = max(most, votes[l.loops[id]])
			}
		}
	}
	return float64(most) >= almostAll*float64(all)
}
