package wave_test

// The checker shares no code with the product. It takes outlines from the
// slicer's comments, and measures with vectors only.

import (
	"fmt"
	"math"
	"slices"

	"gproxy/internal/testkit/replay"
)

type (
	xy     = complex128
	strand = replay.Move
)

// interpret returns the straight pieces of plastic in a print.
func interpret(text string) []strand {
	return slices.DeleteFunc(replay.Moves(text), func(s strand) bool { return !s.Lays() })
}

func filter(strands []strand, keep func(strand) bool) []strand {
	return slices.DeleteFunc(slices.Clone(strands), func(s strand) bool { return !keep(s) })
}

func atZ(strands []strand, z float64) []strand {
	return filter(strands, func(s strand) bool { return math.Abs(s.Z-z) < 1e-6 })
}

func totalLength(strands []strand) (mm float64) {
	for _, s := range strands {
		mm += s.Length()
	}
	return mm
}

// buckets finds strands within a millimetre of a point.
type buckets map[[2]int][]*strand

func bucketOf(p xy) [2]int { return [2]int{int(math.Floor(real(p))), int(math.Floor(imag(p)))} }

func (b buckets) add(strands ...strand) buckets {
	for i := range strands {
		for _, p := range strands[i].Points(0.1) {
			if key := bucketOf(p); len(b[key]) == 0 || b[key][len(b[key])-1] != &strands[i] {
				b[key] = append(b[key], &strands[i])
			}
		}
	}
	return b
}

func (b buckets) within(p xy, mm float64) bool {
	low, high := bucketOf(p-complex(mm+0.1, mm+0.1)), bucketOf(p+complex(mm+0.1, mm+0.1))
	for x := low[0]; x <= high[0]; x++ {
		for y := low[1]; y <= high[1]; y++ {
			if slices.ContainsFunc(b[[2]int{x, y}], func(s *strand) bool { return s.Distance(p) <= mm }) {
				return true
			}
		}
	}
	return false
}

// section is a part's cross-section: the inside of its outer walls, and the walls.
type section struct {
	rows   map[int][]strand
	walls  buckets
	halfMM float64
}

func sectionOf(layer []strand, wallMM float64) section {
	walls := filter(layer, func(s strand) bool { return s.Feature == "External perimeter" || s.Feature == "WALL-OUTER" })
	for i, start, count := 0, 0, len(walls); i < count; i++ {
		if i == count-1 || walls[i+1].From != walls[i].To {
			if seam := (strand{From: walls[i].To, To: walls[start].From}); seam.Length() > 0 {
				walls = append(walls, seam)
			}
			start = i + 1
		}
	}
	s := section{rows: map[int][]strand{}, walls: buckets{}.add(walls...), halfMM: wallMM / 2}
	for _, wall := range walls {
		a, b := bucketOf(wall.From)[1], bucketOf(wall.To)[1]
		for row := min(a, b); row <= max(a, b); row++ {
			s.rows[row] = append(s.rows[row], wall)
		}
	}
	return s
}

func (s section) encloses(p xy) (odd bool) {
	for _, wall := range s.rows[bucketOf(p)[1]] {
		if a, b := wall.From-p, wall.To-p; imag(a) > 0 != (imag(b) > 0) && real(a)-imag(a)*real(b-a)/imag(b-a) > 0 {
			odd = !odd
		}
	}
	return odd
}

func (s section) within(p xy, mm float64) bool {
	return s.encloses(p) || s.walls.within(p, s.halfMM+mm)
}

// A check compares a file with its waved version. The part is a prism for two layers from z up.
type check struct {
	z, layerMM, wallMM float64
	spacingMM, widthMM float64
	prunedMM2          float64
	prunedBoxes        [][2]xy
}

type verdict struct {
	waveMM, regionMM2, covered float64
	faults                     []string
}

func (v *verdict) fault(format string, args ...any) {
	if len(v.faults) < 5 {
		v.faults = append(v.faults, fmt.Sprintf(format, args...))
	}
}

func (c check) run(beforeText, afterText string) (v verdict) {
	before, after := interpret(beforeText), interpret(afterText)
	c.otherLayers(&v, before, after)
	below, part := sectionOf(atZ(before, c.z-c.layerMM), c.wallMM), sectionOf(atZ(before, c.z+c.layerMM), c.wallMM)
	old, layer := atZ(before, c.z), atZ(after, c.z)
	c.waves(&v, layer, below, part)
	c.slicersPaths(&v, old, layer, below)
	c.coverage(&v, old, layer, below, part)
	return v
}

func (c check) otherLayers(v *verdict, before, after []strand) {
	other := func(s strand) bool { return math.Abs(s.Z-c.z) > 1e-6 }
	before, after = filter(before, other), filter(after, other)
	if len(before) != len(after) {
		v.fault("other layers have %d strands, want %d", len(after), len(before))
		return
	}
	for i, want := range before {
		if !sameStrand(after[i], want) {
			v.fault("another layer has %+v, want %+v", after[i], want)
		}
	}
}

func sameStrand(a, b strand) bool {
	if math.Abs(a.E-b.E)+math.Abs(a.Fed-b.Fed)+math.Abs(a.UnlaidMM-b.UnlaidMM) > 1e-4 {
		return false
	}
	a.E, a.Fed, a.UnlaidMM, a.BackMM, a.Line = b.E, b.Fed, b.UnlaidMM, b.BackMM, b.Line
	return a == b
}

func (c check) waves(v *verdict, layer []strand, below, part section) {
	reachMM := 1.25 * c.spacingMM
	laid, pending := buckets{}, []strand(nil)
	for _, s := range filter(layer, func(s strand) bool { return s.IsWave() }) {
		// A strand may not lean on its own last few millimetres, unless it has turned back.
		for len(pending) > 0 && (pending[len(pending)-1].To != s.From || totalLength(pending[1:]) > 4*reachMM) {
			laid.add(pending[0])
			pending = pending[1:]
		}
		for _, p := range s.Points(0.1) {
			turnedBack := func(earlier strand) bool {
				return earlier.Distance(p) <= reachMM && (s.Length() < 3*c.spacingMM || real((s.To-s.From)/(earlier.To-earlier.From)) < 0)
			}
			if !laid.within(p, reachMM) && !below.within(p, reachMM) && !slices.ContainsFunc(pending, turnedBack) {
				v.fault("%q leans on nothing at %.2f", s.Text, p)
			}
			if !part.encloses(p) || part.walls.within(p, (c.widthMM-c.wallMM)/2) {
				v.fault("%q leaves the part at %.2f", s.Text, p)
			}
		}
		pending, v.waveMM = append(pending, s), v.waveMM+s.Length()
	}
}

// slicersPaths checks that all else in the layer is the slicer's, as it was meant, and that nothing supported is lost.
func (c check) slicersPaths(v *verdict, old, layer []strand, below section) {
	oldAt, kept := buckets{}.add(old...), buckets{}
	for _, s := range layer {
		middle := (s.From + s.To) / 2
		twin := func(o *strand) bool {
			return o.Distance(middle) < 0.02 && o.Feed == s.Feed && o.Fan <= s.Fan && o.Feature == s.Feature && o.Label == s.Label &&
				math.Abs(o.Fed/o.Length()*s.Length()-s.Fed) < 1e-4+0.01*s.Fed
		}
		if s.Retracted || math.Abs(s.UnlaidMM-old[0].UnlaidMM) > 1e-3 {
			v.fault("%q is laid while retracted", s.Text)
		}
		if s.IsWave() {
			continue
		}
		kept.add(s)
		if !slices.ContainsFunc(slices.Concat(oldAt[bucketOf(middle)], oldAt[bucketOf(s.From)], oldAt[bucketOf(s.To)]), twin) && !slices.ContainsFunc(old, func(o strand) bool { return twin(&o) }) {
			v.fault("%q is not one of the slicer's paths: %+v", s.Text, s)
		}
	}
	for _, s := range old {
		for _, p := range s.Points(0.5) {
			if below.encloses(p) && !kept.within(p, 0.02) {
				v.fault("the supported %q is lost at %.2f", s.Text, p)
			}
		}
	}
}

func (c check) pruned(p xy) bool {
	return slices.ContainsFunc(c.prunedBoxes, func(b [2]xy) bool {
		return min(real(p-b[0]), imag(p-b[0]), real(b[1]-p), imag(b[1]-p)) >= 0
	})
}

// coverage counts the overhang under a wave or, outside the pruned parts, under the outer wall.
func (c check) coverage(v *verdict, old, layer []strand, below, part section) {
	const stepMM = 0.13
	waves := buckets{}.add(filter(layer, func(s strand) bool { return s.IsWave() })...)
	walls := buckets{}.add(filter(layer, func(s strand) bool { return !s.IsWave() && part.walls.within((s.From+s.To)/2, 0.1) })...)
	low, high := old[0].To, old[0].To
	for _, s := range old {
		low = complex(min(real(low), real(s.To)), min(imag(low), imag(s.To)))
		high = complex(max(real(high), real(s.To)), max(imag(high), imag(s.To)))
	}
	coveredMM2 := 0.0
	for y := imag(low) - 1; y < imag(high)+1; y += stepMM {
		for x := real(low) - 1; x < real(high)+1; x += stepMM {
			if p := complex(x, y); part.within(p, 0) && !below.within(p, 0) {
				v.regionMM2 += stepMM * stepMM
				if waves.within(p, max(c.widthMM, c.spacingMM)/2+0.005) || walls.within(p, c.wallMM/2+0.005) && !c.pruned(p) {
					coveredMM2 += stepMM * stepMM
				}
			}
		}
	}
	v.covered = coveredMM2 / (v.regionMM2 - c.prunedMM2)
	if v.covered < 0.97 {
		v.fault("%.1f%% of the region is covered, want 97%%", 100*v.covered)
	}
}
