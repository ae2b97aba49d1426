// Package slicer gives tests G-code to work on: from a small slicer of its own,
// which shares no code with the product, or from PrusaSlicer. A point in plan is a complex number.
package slicer

import (
	"cmp"
	"fmt"
	"math"
	"math/cmplx"
	"slices"
	"strings"
)

// A Slicer writes plain G-code in the many manners of real ones. Its zero value is an ordinary one.
type Slicer struct {
	RelativeE, FirmwareRetraction, Hop, Wipe, Arcs, Labels, CRLF, InfillFirst bool
	// Sequential finishes each object before the next.
	Sequential bool

	Walls                                  int
	FillRad                                float64
	FilamentMM, LineMM, LayerMM, RetractMM float64
	// Each, if set, is called as each layer starts, with its number from 1.
	Each func(s *Slicer, layer int)

	lines []string
	at    complex128
	back  complex128 // where a wipe goes
	z, e  float64
}

// Say adds a line.
func (s *Slicer) Say(format string, args ...any) {
	s.lines = append(s.lines, fmt.Sprintf(format, args...))
}

func (s *Slicer) feed(mm float64) string {
	mm = math.Round(mm*1e5) / 1e5
	s.e += mm
	if s.RelativeE {
		return fmt.Sprintf("E%.5f", mm)
	}
	return fmt.Sprintf("E%.5f", s.e)
}

func words(p complex128) string { return fmt.Sprintf("X%.3f Y%.3f", real(p), imag(p)) }

func (s *Slicer) travel(to complex128) {
	far := cmplx.Abs(to-s.at) > 2
	switch {
	case !far:
	case s.FirmwareRetraction:
		s.Say("G10")
	case s.Wipe && s.back != 0:
		s.Say("G1 %s %s F4800\nG1 %s F2400", words(s.back), s.feed(0.2-s.RetractMM), s.feed(-0.2))
	default:
		s.Say("G1 %s F2400", s.feed(-s.RetractMM))
	}
	if far && s.Hop {
		s.Say("G1 Z%.2f F600\nG0 %s F9000\nG1 Z%.2f F600", s.z+0.4, words(to), s.z)
	} else {
		s.Say("G0 %s F9000", words(to))
	}
	if far && s.FirmwareRetraction {
		s.Say("G11")
	} else if far {
		s.Say("G1 %s F1800", s.feed(s.RetractMM))
	}
	s.Say("G1 F1500")
	s.at = to
}

func (s *Slicer) plastic(lengthMM float64) string {
	return s.feed(lengthMM * s.LineMM * s.LayerMM / (math.Pi / 4 * s.FilamentMM * s.FilamentMM))
}

func (s *Slicer) line(to complex128) {
	s.Say("G1 %s %s", words(to), s.plastic(cmplx.Abs(to-s.at)))
	s.back, s.at = (s.at+to)/2, to
}

// Loop lays a closed path.
func (s *Slicer) Loop(corners []complex128) {
	s.travel(corners[len(corners)-1])
	for _, corner := range corners {
		s.line(corner)
	}
}

func (s *Slicer) walls(edge Outline, holes []Hole) {
	for i := s.Walls - 1; i >= 0; i-- {
		s.Say(";TYPE:%s", map[bool]string{true: "External perimeter", false: "Perimeter"}[i == 0])
		insetMM := (float64(i) + 0.5) * s.LineMM
		s.Loop(edge(insetMM))
		for _, h := range holes {
			radiusMM := h.RadiusMM + insetMM
			if s.Arcs {
				s.travel(h.Centre + complex(radiusMM, 0))
				s.Say("G2 %s I%.3f J0 %s", words(h.Centre-complex(radiusMM, 0)), -radiusMM, s.plastic(math.Pi*radiusMM))
				s.Say("G2 %s I%.3f J0 %s", words(s.at), radiusMM, s.plastic(math.Pi*radiusMM))
			} else {
				s.Loop(Blob(h.Centre, radiusMM)(0))
			}
		}
	}
}

func (s *Slicer) fill(edge Outline, holes []Hole) {
	s.Say(";TYPE:Solid infill")
	insetMM, turn := (float64(s.Walls)+0.3)*s.LineMM, cmplx.Rect(1, s.FillRad)
	loops := [][]complex128{edge(insetMM)}
	for _, h := range holes {
		loops = append(loops, Blob(h.Centre, h.RadiusMM+insetMM)(0))
	}
	low, high := math.Inf(1), math.Inf(-1)
	for _, corner := range loops[0] {
		low, high = min(low, imag(corner/turn)), max(high, imag(corner/turn))
	}
	for row := int(low/s.LineMM) - 2; row <= int(high/s.LineMM)+1; row++ {
		y := (float64(row) + 0.123) * s.LineMM
		var cuts []float64
		for _, loop := range loops {
			for i := range loop {
				if a, b := loop[i]/turn, loop[(i+1)%len(loop)]/turn; imag(a) > y != (imag(b) > y) {
					cuts = append(cuts, real(a)+real(b-a)*(y-imag(a))/imag(b-a))
				}
			}
		}
		slices.Sort(cuts)
		if row%2 == 0 {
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

func (s *Slicer) island(edge Outline, holes []Hole) {
	if s.InfillFirst {
		s.fill(edge, holes)
	}
	s.walls(edge, holes)
	if !s.InfillFirst {
		s.fill(edge, holes)
	}
}

// MoveZ takes the nozzle to another height, and returns the one that it was at.
func (s *Slicer) MoveZ(zMM float64) (was float64) {
	s.Say("G1 Z%.2f F600", zMM)
	was, s.z = s.z, zMM
	return was
}

// Slice returns the G-code for objects, up to a height.
func (s Slicer) Slice(topMM float64, objects ...Object) string {
	s.Walls, s.FilamentMM, s.LineMM = max(s.Walls, 1), cmp.Or(s.FilamentMM, 1.75), cmp.Or(s.LineMM, 0.45)
	s.LayerMM, s.RetractMM = cmp.Or(s.LayerMM, 0.2), cmp.Or(s.RetractMM, 0.8)
	s.Say("M109 S210\nG28\nG90\n%s\nG92 E0\nG1 X0 Y0 Z2 F600\nM106 S128", map[bool]string{true: "M83", false: "M82"}[s.RelativeE])
	for first, count := 0, len(objects); first < len(objects); first += count {
		if s.Sequential {
			count = 1
		}
		for layer := 1; float64(layer)*s.LayerMM < topMM+0.01; layer++ {
			s.MoveZ(s.LayerMM * float64(layer))
			s.Say("M73 P%d R%d", min(layer*10, 99), max(10-layer, 0))
			if s.Each != nil {
				s.Each(&s, layer)
			}
			for i := first; i < first+count; i++ {
				s.object(i, objects[i](s.z))
			}
		}
	}
	text := strings.Join(s.lines, "\n") + "\nM107\n"
	if s.CRLF {
		return strings.ReplaceAll(text, "\n", "\r\n")
	}
	return text
}

func (s *Slicer) object(number int, islands []Island) {
	if s.Labels && len(islands) > 0 {
		s.Say("EXCLUDE_OBJECT_START NAME=part%d", number)
		defer s.Say("EXCLUDE_OBJECT_END NAME=part%d", number)
	}
	for _, island := range islands {
		s.island(island.Edge, island.Holes)
	}
}
