package wave_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"
)

const lineMM = 0.45

// An outline returns its corners, anticlockwise, when it is shrunk by insetMM.
type outline func(insetMM float64) []xy

func box(x, y, width, depth float64) outline {
	return func(d float64) []xy {
		return []xy{complex(x+d, y+d), complex(x+width-d, y+d), complex(x+width-d, y+depth-d), complex(x+d, y+depth-d)}
	}
}

// blob is a disc with ripples round it, each an amplitude and a phase.
func blob(centre xy, radiusMM float64, ripples ...xy) outline {
	at := func(angle float64) xy {
		scale := 1.0
		for i, ripple := range ripples {
			scale += real(ripple * cmplx.Rect(1, float64(i+2)*angle))
		}
		return centre + cmplx.Rect(radiusMM*scale, angle)
	}
	return func(d float64) (corners []xy) {
		for i := range 72 {
			angle := float64(i) * math.Pi / 36
			corners = append(corners, at(angle)+cmplx.Rect(d, cmplx.Phase(at(angle+1e-3)-at(angle-1e-3))+math.Pi/2))
		}
		return corners
	}
}

// polygon has its corners moved along their bisectors.
func polygon(corners ...xy) outline {
	return func(d float64) (moved []xy) {
		for i, c := range corners {
			in := cmplx.Rect(1, cmplx.Phase(c-corners[(i+len(corners)-1)%len(corners)]))
			out := cmplx.Rect(1, cmplx.Phase(corners[(i+1)%len(corners)]-c))
			moved = append(moved, c+1i*(in+out)*complex(d/(1+real(out/in)), 0))
		}
		return moved
	}
}

type hole struct {
	centre   xy
	radiusMM float64
}

// A part is a plate with holes, on columns. Its underside is printed at plateZ.
type part struct {
	columns []outline
	plate   outline
	holes   []hole
}

const plateZ = 1.2

func cantilever(lengthMM, widthMM float64) part {
	return part{columns: []outline{box(50, 50, 6, widthMM)}, plate: box(50, 50, 6+lengthMM, widthMM)}
}

// A slicer writes plain G-code for parts, in the many manners of real ones.
type slicer struct {
	RelativeE, FirmwareRetraction, Hop, Wipe, Arcs, Labels, CRLF, InfillFirst bool

	Walls      int
	FillRad    float64
	FilamentMM float64

	lines []string
	at    xy
	back  xy // where a wipe goes
	z, e  float64
}

func (s *slicer) say(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *slicer) feed(mm float64) string {
	mm = math.Round(mm*1e5) / 1e5
	if s.e += mm; s.RelativeE {
		return fmt.Sprintf("E%.5f", mm)
	}
	return fmt.Sprintf("E%.5f", s.e)
}

func words(p xy) string { return fmt.Sprintf("X%.3f Y%.3f", real(p), imag(p)) }

func (s *slicer) travel(to xy) {
	far := cmplx.Abs(to-s.at) > 2
	switch {
	case !far:
	case s.FirmwareRetraction:
		s.say("G10")
	case s.Wipe && s.back != 0:
		s.say("G1 %s %s F4800\nG1 %s F2400", words(s.back), s.feed(-0.6), s.feed(-0.2))
	default:
		s.say("G1 %s F2400", s.feed(-0.8))
	}
	if far && s.Hop {
		s.say("G1 Z%.2f F600\nG0 %s F9000\nG1 Z%.2f F600", s.z+0.4, words(to), s.z)
	} else {
		s.say("G0 %s F9000", words(to))
	}
	if far && s.FirmwareRetraction {
		s.say("G11")
	} else if far {
		s.say("G1 %s F1800", s.feed(0.8))
	}
	s.say("G1 F1500")
	s.at = to
}

func (s *slicer) plastic(lengthMM float64) string {
	return s.feed(lengthMM * lineMM * 0.2 / (math.Pi / 4 * s.FilamentMM * s.FilamentMM))
}

func (s *slicer) line(to xy) {
	s.say("G1 %s %s", words(to), s.plastic(cmplx.Abs(to-s.at)))
	s.back, s.at = (s.at+to)/2, to
}

func (s *slicer) loop(corners []xy) {
	s.travel(corners[len(corners)-1])
	for _, corner := range corners {
		s.line(corner)
	}
}

func (s *slicer) walls(edge outline, holes []hole) {
	for i := s.Walls - 1; i >= 0; i-- {
		s.say(";TYPE:%s", map[bool]string{true: "External perimeter", false: "Perimeter"}[i == 0])
		insetMM := (float64(i) + 0.5) * lineMM
		s.loop(edge(insetMM))
		for _, h := range holes {
			if radiusMM := h.radiusMM + insetMM; s.Arcs {
				s.travel(h.centre + complex(radiusMM, 0))
				s.say("G2 %s I%.3f J0 %s", words(h.centre-complex(radiusMM, 0)), -radiusMM, s.plastic(math.Pi*radiusMM))
				s.say("G2 %s I%.3f J0 %s", words(s.at), radiusMM, s.plastic(math.Pi*radiusMM))
			} else {
				s.loop(blob(h.centre, radiusMM)(0))
			}
		}
	}
}

func (s *slicer) fill(edge outline, holes []hole) {
	s.say(";TYPE:Solid infill")
	insetMM, turn := (float64(s.Walls)+0.3)*lineMM, cmplx.Rect(1, s.FillRad)
	loops := [][]xy{edge(insetMM)}
	for _, h := range holes {
		loops = append(loops, blob(h.centre, h.radiusMM+insetMM)(0))
	}
	for row := -700; row < 700; row++ {
		y := (float64(row) + 0.123) * lineMM
		var cuts []float64
		for _, loop := range loops {
			for i := range loop {
				if a, b := loop[i]/turn, loop[(i+1)%len(loop)]/turn; imag(a) > y != (imag(b) > y) {
					cuts = append(cuts, real(a)+real(b-a)*(y-imag(a))/imag(b-a))
				}
			}
		}
		if slices.Sort(cuts); row%2 == 0 {
			slices.Reverse(cuts)
		}
		for ends := range slices.Chunk(cuts, 2) {
			if math.Abs(ends[0]-ends[1]) > 0.2 {
				s.travel(complex(ends[0], y) * turn)
				s.line(complex(ends[1], y) * turn)
			}
		}
	}
}

func (s *slicer) island(edge outline, holes []hole) {
	if s.InfillFirst {
		s.fill(edge, holes)
	}
	if s.walls(edge, holes); !s.InfillFirst {
		s.fill(edge, holes)
	}
}

func (s slicer) slice(parts ...part) string {
	if s.Walls = max(s.Walls, 1); s.FilamentMM == 0 {
		s.FilamentMM = 1.75
	}
	s.say("M109 S210\nG28\nG90\n%s\nG92 E0\nG1 X0 Y0 Z2 F600\nM106 S128", map[bool]string{true: "M83", false: "M82"}[s.RelativeE])
	for layer := 1; layer <= 7; layer++ {
		s.z = 0.2 * float64(layer)
		s.say("G1 Z%.2f F600\nM73 P%d R%d", s.z, layer*10, 10-layer)
		for i, p := range parts {
			if s.Labels {
				s.say("EXCLUDE_OBJECT_START NAME=part%d", i)
			}
			if s.z > plateZ-0.1 {
				s.island(p.plate, p.holes)
			} else {
				for _, column := range p.columns {
					s.island(column, nil)
				}
			}
			if s.Labels {
				s.say("EXCLUDE_OBJECT_END NAME=part%d", i)
			}
		}
	}
	text := strings.Join(s.lines, "\n") + "\nM107\n"
	if s.CRLF {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}
