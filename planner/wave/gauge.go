package wave

import (
	"cmp"
	"math"
	"slices"

	"gproxy/geom"
)

// pitchMM measures the distance between neighbouring lines of the slicer's fill,
// which is also their width. Unlike E, it does not depend on the filament or on bridge flow.
func pitchMM(lines []geom.Segment) float64 {
	const samples, leastMM, mostMM, usualMM = 41, 0.15, 1.3, 0.45
	totalMM := 0.0
	for _, s := range lines {
		totalMM += geom.Distance(s.A, s.B)
	}
	var gaps []float64
	stepMM := totalMM / samples
	aheadMM := stepMM / 2
	for _, s := range lines {
		lengthMM := geom.Distance(s.A, s.B)
		for ; aheadMM < lengthMM; aheadMM += stepMM {
			if gap := gapBeside(s, aheadMM/lengthMM, lines, leastMM); gap < mostMM {
				gaps = append(gaps, gap)
			}
		}
		aheadMM -= lengthMM
	}
	return cmp.Or(median(gaps), usualMM)
}

// gapBeside returns how far it is, at right angles from a point of s, to the nearest line beyond leastMM.
func gapBeside(s geom.Segment, fraction float64, lines []geom.Segment, leastMM float64) float64 {
	from, along := s.At(fraction), s.B.Sub(s.A).Scale(1/geom.Distance(s.A, s.B))
	gap := math.Inf(1)
	for _, line := range lines {
		a, b := line.A.Sub(from).Dot(along), line.B.Sub(from).Dot(along)
		if a > 0 != (b > 0) {
			if mm := geom.Distance(from, line.At(a/(a-b))); mm > leastMM {
				gap = min(gap, mm)
			}
		}
	}
	return gap
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// filamentMM2 returns the volume that one unit of E stands for: that of the stated filament, of 1.75
// or 2.85 mm, or 1 where E is a volume. A wrong guess is out by 2.4 times or more, so the width of
// the job's beads, and the E that they take for each mm of length and of height, show which it is.
func filamentMM2(statedMM, widthMM, ePerMM2 float64) float64 {
	misfit := func(mm2 float64) float64 { return math.Abs(math.Log(mm2 * ePerMM2 / widthMM)) }
	if stated := discAreaMM2(statedMM); !(misfit(stated) > math.Log(1.55)) {
		return stated
	}
	return slices.MinFunc([]float64{discAreaMM2(1.75), discAreaMM2(2.85), 1}, func(a, b float64) int {
		return cmp.Compare(misfit(a), misfit(b))
	})
}
