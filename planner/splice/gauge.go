package splice

import (
	"cmp"
	"math"
	"slices"

	"gproxy/gcode"
	"gproxy/geom"
)

// Neighbouring beads are between these distances apart.
const leastPitchMM, mostPitchMM = 0.15, 1.3

// PitchMM measures the distance between neighbouring lines, which is also their
// width, or returns 0. Unlike E, it does not depend on the filament or on bridge flow.
func PitchMM(lines []geom.Segment) float64 {
	var gaps []float64
	sample(lines, 41, func(i int, fraction float64) {
		if gapMM := gapBeside(lines[i], fraction, lines); gapMM > 0 {
			gaps = append(gaps, gapMM)
		}
	})
	return median(gaps)
}

// sample visits so many points, evenly spread along lines.
func sample(lines []geom.Segment, count int, visit func(line int, fraction float64)) {
	totalMM := 0.0
	for _, s := range lines {
		totalMM += geom.Distance(s.A, s.B)
	}
	stepMM := totalMM / float64(count)
	aheadMM := stepMM / 2
	for i, s := range lines {
		lengthMM := geom.Distance(s.A, s.B)
		for ; aheadMM < lengthMM; aheadMM += stepMM {
			visit(i, aheadMM/lengthMM)
		}
		aheadMM -= lengthMM
	}
}

// gapBeside returns how far it is, at right angles from a point of s, to the next line, or 0 if it has no neighbour.
func gapBeside(s geom.Segment, fraction float64, lines []geom.Segment) float64 {
	from, along := s.At(fraction), s.B.Sub(s.A).Scale(1/geom.Distance(s.A, s.B))
	along.Z = 0
	gapMM := math.Inf(1)
	for _, line := range lines {
		a, b := line.A.Sub(from).Dot(along), line.B.Sub(from).Dot(along)
		if a > 0 != (b > 0) {
			if mm := geom.Distance(from, line.At(a/(a-b))); mm > leastPitchMM {
				gapMM = min(gapMM, mm)
			}
		}
	}
	if gapMM > mostPitchMM {
		return 0
	}
	return gapMM
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// A reading is the shape of one bead. Its height is taken from the bead right
// under it, so a low tower or support with layers of its own does not mislead.
type reading struct {
	tool    int
	ePerMM2 float64 // for each mm of length and of height
	pitchMM float64 // 0 if it has no neighbour
}

// A gauge takes readings in the first layers of a job.
type gauge struct {
	readings []reading
	courses  []course // the last few, oldest first
	closed   int
}

// A course is beads that one tool lays in a row at one height.
type course struct {
	tool   int
	zMM    float64
	lines  []geom.Segment
	ePerMM []float64
}

func (g *gauge) add(m *gcode.Move, tool int) {
	const enoughReadings, mostCourses, keptCourses, mostLines, sameMM = 240, 200, 8, 20_000, 0.02
	if len(g.readings) >= enoughReadings || g.closed >= mostCourses {
		return
	}
	if last := len(g.courses) - 1; last < 0 || math.Abs(g.courses[last].zMM-m.To.Z) > sameMM || g.courses[last].tool != tool {
		g.close()
		next := course{tool: tool, zMM: m.To.Z}
		if len(g.courses) > keptCourses {
			next.lines, next.ePerMM, g.courses = g.courses[0].lines[:0], g.courses[0].ePerMM[:0], g.courses[1:]
		}
		g.courses = append(g.courses, next)
	}
	if c := &g.courses[len(g.courses)-1]; len(c.lines) < mostLines {
		for c.lines = m.AppendChords(c.lines, 0, 1); len(c.ePerMM) < len(c.lines); {
			c.ePerMM = append(c.ePerMM, m.EMM/m.LengthMM)
		}
	}
}

// close reads the newest course.
func (g *gauge) close() {
	const perCourse = 12
	if len(g.courses) < 2 {
		return
	}
	g.closed++
	c := &g.courses[len(g.courses)-1]
	sample(c.lines, perCourse, func(i int, fraction float64) {
		if heightMM := g.heightMM(c.lines[i].At(fraction)); heightMM > 0 {
			g.readings = append(g.readings, reading{c.tool, c.ePerMM[i] / heightMM, gapBeside(c.lines[i], fraction, c.lines)})
		}
	})
}

// heightMM returns how far a point lies above the bead under it, or 0 if there is none.
func (g *gauge) heightMM(p geom.Point) float64 {
	const underMM, leastMM, mostMM = 0.15, 0.03, 1
	for _, c := range slices.Backward(g.courses[:len(g.courses)-1]) {
		if heightMM := p.Z - c.zMM; heightMM > leastMM && heightMM < mostMM &&
			slices.ContainsFunc(c.lines, func(s geom.Segment) bool { return s.DistanceSq(p.X, p.Y) < underMM*underMM }) {
			return heightMM
		}
	}
	return 0
}

// beads are readings that have a pitch.
type beads []reading

// of returns a tool's readings, or the whole job's if it has few. Where hardly
// a bead has a neighbour, as in a single wall, each is given the usual pitch.
func (g *gauge) of(tool int, usualPitchMM float64) beads {
	const few = 10
	own := slices.DeleteFunc(slices.Clone(g.readings), func(r reading) bool { return r.tool != tool })
	if len(own) < few {
		own = slices.Clone(g.readings)
	}
	if paired := slices.DeleteFunc(slices.Clone(own), func(r reading) bool { return r.pitchMM == 0 }); len(paired) >= max(few, len(own)/10) {
		// Dense infill, and walls of which every other one is raised, skip a neighbour.
		const skipsTimes = 1.6
		slices.SortFunc(paired, func(a, b reading) int { return cmp.Compare(a.pitchMM, b.pitchMM) })
		closeMM := paired[len(paired)/5].pitchMM
		return slices.DeleteFunc(paired, func(r reading) bool { return r.pitchMM > skipsTimes*closeMM })
	}
	for i := range own {
		own[i].pitchMM = cmp.Or(own[i].pitchMM, usualPitchMM)
	}
	return own
}

func (b beads) median(of func(reading) float64) float64 {
	values := make([]float64, len(b))
	for i, r := range b {
		values[i] = of(r)
	}
	return median(values)
}

// fit reports whether most of the beads have the size that they would if a unit of
// E were this volume. The volumes in use are 2.4 times apart, or more.
func (b beads) fit(mm3PerE float64) bool {
	const within = 1.4
	count := 0
	for _, r := range b {
		if ratio := r.ePerMM2 * mm3PerE / r.pitchMM; ratio < within && ratio > 1/within {
			count++
		}
	}
	return 2*count > len(b)
}
