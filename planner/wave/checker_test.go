package wave_test

// The checker shares no code with the product. It has its own interpreter,
// takes outlines from the slicer's comments, and measures with vectors only.

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"
)

type xy = complex128

// machine is a printer's state.
type machine struct {
	at                   xy
	z, e, feed, fan      float64
	retractedMM          float64
	relativeE, retracted bool
	feature, object      string
}

// strand is a straight piece of plastic.
type strand struct {
	machine  // after it
	from     xy
	filament float64
	wave     bool
	line     string
}

func (s strand) length() float64 { return cmplx.Abs(s.at - s.from) }

func (s strand) distance(p xy) float64 {
	along := s.at - s.from
	t := min(max(real((p-s.from)/along), 0), 1)
	return cmplx.Abs(p - s.from - along*complex(t, 0))
}

func (s strand) points(stepMM float64) (points []xy) {
	n := math.Ceil(s.length() / stepMM)
	for i := 0.0; i <= n; i++ {
		points = append(points, s.from+(s.at-s.from)*complex(i/n, 0))
	}
	return points
}

func interpret(text string) (strands []strand) {
	var m machine
	wave := false
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		command, comment, _ := strings.Cut(line, ";")
		comment = strings.TrimSpace(comment)
		switch {
		case strings.HasPrefix(comment, "TYPE:"):
			m.feature = comment[5:]
		case strings.HasPrefix(comment, "WAVE_OVERHANG_"):
			wave = strings.HasSuffix(comment, "START")
		case strings.Contains(comment, "printing object") || strings.HasPrefix(comment, "MESH:") || strings.HasPrefix(line, "EXCLUDE_OBJECT_"):
			m.object = line
		}
		fields := strings.Fields(strings.ToUpper(command))
		if len(fields) == 0 {
			continue
		}
		words := map[byte]float64{}
		for _, field := range fields[1:] {
			words[field[0]], _ = strconv.ParseFloat(field[1:], 64)
		}
		for _, s := range m.run(fields[0], words) {
			s.wave, s.line = wave, line
			strands = append(strands, s)
		}
	}
	return strands
}

func (m *machine) run(code string, words map[byte]float64) []strand {
	switch code {
	case "G0", "G1", "G2", "G3":
		return m.move(code, words)
	case "G10", "G11":
		m.retracted = code == "G10"
	case "G92":
		m.e = words['E']
	case "M82", "M83":
		m.relativeE = code == "M83"
	case "M106", "M107":
		m.fan = words['S']
	}
	return nil
}

func (m *machine) move(code string, words map[byte]float64) (strands []strand) {
	word := func(letter byte, old float64) float64 {
		if value, ok := words[letter]; ok {
			return value
		}
		return old
	}
	from, fed := m.at, word('E', m.e)-m.e
	if m.relativeE {
		fed = words['E']
	}
	m.at, m.z, m.feed, m.e = complex(word('X', real(from)), word('Y', imag(from))), word('Z', m.z), word('F', m.feed), m.e+fed
	if fed <= 0 || m.at == from {
		m.retractedMM -= fed
		return nil
	}
	corners := []xy{m.at}
	centre := from + complex(words['I'], words['J'])
	if code == "G2" || code == "G3" {
		sweep := math.Mod(cmplx.Phase((m.at-centre)/(from-centre))+2*math.Pi, 2*math.Pi)
		if code == "G2" {
			sweep -= 2 * math.Pi
		}
		const chords = 64
		for i := chords - 1; i > 0; i-- {
			corners = slices.Insert(corners, 0, centre+(from-centre)*cmplx.Rect(1, sweep*float64(i)/chords))
		}
	}
	for _, corner := range corners {
		s := strand{machine: *m, from: from, filament: fed / float64(len(corners))}
		s.at, from = corner, corner
		strands = append(strands, s)
	}
	return strands
}

func filter(strands []strand, keep func(strand) bool) []strand {
	return slices.DeleteFunc(slices.Clone(strands), func(s strand) bool { return !keep(s) })
}

func atZ(strands []strand, z float64) []strand {
	return filter(strands, func(s strand) bool { return math.Abs(s.z-z) < 1e-6 })
}

func totalLength(strands []strand) (mm float64) {
	for _, s := range strands {
		mm += s.length()
	}
	return mm
}

// buckets finds strands within a millimetre of a point.
type buckets map[[2]int][]*strand

func bucketOf(p xy) [2]int { return [2]int{int(math.Floor(real(p))), int(math.Floor(imag(p)))} }

func (b buckets) add(strands ...strand) buckets {
	for i := range strands {
		for _, p := range strands[i].points(0.1) {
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
			if slices.ContainsFunc(b[[2]int{x, y}], func(s *strand) bool { return s.distance(p) <= mm }) {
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
	walls := filter(layer, func(s strand) bool { return s.feature == "External perimeter" || s.feature == "WALL-OUTER" })
	for i, start, count := 0, 0, len(walls); i < count; i++ {
		if i == count-1 || walls[i+1].from != walls[i].at {
			if seam := (strand{machine: machine{at: walls[start].from}, from: walls[i].at}); seam.length() > 0 {
				walls = append(walls, seam)
			}
			start = i + 1
		}
	}
	s := section{rows: map[int][]strand{}, walls: buckets{}.add(walls...), halfMM: wallMM / 2}
	for _, wall := range walls {
		a, b := bucketOf(wall.from)[1], bucketOf(wall.at)[1]
		for row := min(a, b); row <= max(a, b); row++ {
			s.rows[row] = append(s.rows[row], wall)
		}
	}
	return s
}

func (s section) encloses(p xy) (odd bool) {
	for _, wall := range s.rows[bucketOf(p)[1]] {
		if a, b := wall.from-p, wall.at-p; imag(a) > 0 != (imag(b) > 0) && real(a)-imag(a)*real(b-a)/imag(b-a) > 0 {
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
	other := func(s strand) bool { return math.Abs(s.z-c.z) > 1e-6 }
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
	if math.Abs(a.e-b.e)+math.Abs(a.filament-b.filament)+math.Abs(a.retractedMM-b.retractedMM) > 1e-4 {
		return false
	}
	a.e, a.filament, a.retractedMM = b.e, b.filament, b.retractedMM
	return a == b
}

func (c check) waves(v *verdict, layer []strand, below, part section) {
	reachMM := 1.25 * c.spacingMM
	laid, pending := buckets{}, []strand(nil)
	for _, s := range filter(layer, func(s strand) bool { return s.wave }) {
		// A strand may not lean on its own last few millimetres, unless it has turned back.
		for len(pending) > 0 && (pending[len(pending)-1].at != s.from || totalLength(pending[1:]) > 4*reachMM) {
			laid.add(pending[0])
			pending = pending[1:]
		}
		for _, p := range s.points(0.1) {
			turnedBack := func(earlier strand) bool {
				return earlier.distance(p) <= reachMM && (s.length() < 3*c.spacingMM || real((s.at-s.from)/(earlier.at-earlier.from)) < 0)
			}
			if !laid.within(p, reachMM) && !below.within(p, reachMM) && !slices.ContainsFunc(pending, turnedBack) {
				v.fault("%q leans on nothing at %.2f", s.line, p)
			}
			if !part.encloses(p) || part.walls.within(p, (c.widthMM-c.wallMM)/2) {
				v.fault("%q leaves the part at %.2f", s.line, p)
			}
		}
		pending, v.waveMM = append(pending, s), v.waveMM+s.length()
	}
}

// slicersPaths checks that all else in the layer is the slicer's, as it was meant, and that nothing supported is lost.
func (c check) slicersPaths(v *verdict, old, layer []strand, below section) {
	oldAt, kept := buckets{}.add(old...), buckets{}
	for _, s := range layer {
		middle := (s.from + s.at) / 2
		twin := func(o *strand) bool {
			return o.distance(middle) < 0.02 && o.feed == s.feed && o.fan <= s.fan && o.feature == s.feature && o.object == s.object &&
				math.Abs(o.filament/o.length()*s.length()-s.filament) < 1e-4+0.01*s.filament
		}
		if s.retracted || math.Abs(s.retractedMM-old[0].retractedMM) > 1e-3 {
			v.fault("%q is laid while retracted", s.line)
		}
		if s.wave {
			continue
		}
		kept.add(s)
		if !slices.ContainsFunc(slices.Concat(oldAt[bucketOf(middle)], oldAt[bucketOf(s.from)], oldAt[bucketOf(s.at)]), twin) && !slices.ContainsFunc(old, func(o strand) bool { return twin(&o) }) {
			v.fault("%q is not one of the slicer's paths: %+v", s.line, s)
		}
	}
	for _, s := range old {
		for _, p := range s.points(0.5) {
			if below.encloses(p) && !kept.within(p, 0.02) {
				v.fault("the supported %q is lost at %.2f", s.line, p)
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
	waves := buckets{}.add(filter(layer, func(s strand) bool { return s.wave })...)
	walls := buckets{}.add(filter(layer, func(s strand) bool { return !s.wave && part.walls.within((s.from+s.at)/2, 0.1) })...)
	low, high := old[0].at, old[0].at
	for _, s := range old {
		low = complex(min(real(low), real(s.at)), min(imag(low), imag(s.at)))
		high = complex(max(real(high), real(s.at)), max(imag(high), imag(s.at)))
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
