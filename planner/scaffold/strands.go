package scaffold

import (
	"slices"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
)

// A line is a segment in plan. A full bed has half a million of these and of spots, hence float32.
type line struct{ x0, y0, x1, y1 float32 }

func lineOf(s geom.Segment) line {
	return line{float32(s.A.X), float32(s.A.Y), float32(s.B.X), float32(s.B.Y)}
}

func (l *line) segment() geom.Segment {
	return geom.Segment{A: geom.Point{X: float64(l.x0), Y: float64(l.y0)}, B: geom.Point{X: float64(l.x1), Y: float64(l.y1)}}
}

// A spot is a point of a strand, with the strand's direction there.
type spot struct{ x, y, alongX, alongY float32 }

func newSpot(at, along geom.Point) spot {
	return spot{float32(at.X), float32(at.Y), float32(along.X), float32(along.Y)}
}

func (s spot) at() geom.Point    { return geom.Point{X: float64(s.x), Y: float64(s.y)} }
func (s spot) along() geom.Point { return geom.Point{X: float64(s.alongX), Y: float64(s.alongY)} }

// spotsOn calls visit at both ends of each line and between, with the way from the first one's start.
func spotsOn(lines []geom.Segment, stepMM float64, visit func(at spot, alongMM float64)) (lengthMM float64) {
	for _, line := range lines {
		line.A.Z, line.B.Z = 0, 0
		mm := geom.Distance(line.A, line.B)
		along := line.B.Sub(line.A).Scale(1 / mm)
		for step, steps := 0, int(mm/stepMM)+1; step <= steps && mm > 0; step++ {
			fraction := float64(step) / float64(steps)
			visit(newSpot(line.At(fraction), along), lengthMM+fraction*mm)
		}
		lengthMM += mm
	}
	return lengthMM
}

// A strand is a stretch of a bead that has nothing under it.
type strand struct {
	from, to   int32 // in its layer's lines
	distanceMM float64
	kind       classify.Kind
	midAir     bool // no earlier strand lies beside it
	role       role
	inWaves    bool
	course     *course
}

// hangingLayer is the strands of one of the support map's layers, by their Index.
type hangingLayer struct {
	number, line int
	zMM          float64
	strands      []strand
	lines        []line         // of those
	chords       []geom.Segment // scratch
}

// add takes a stretch of a move, as a new strand or as more of the last.
func (l *hangingLayer) add(index int, m *gcode.Move, from, to float64, s strand) {
	s.from = int32(len(l.lines))
	if index < len(l.strands) {
		last := l.strands[index]
		s.from, s.distanceMM, l.strands = last.from, max(s.distanceMM, last.distanceMM), l.strands[:index]
	}
	l.chords = m.AppendChords(l.chords[:0], from, to)
	for _, chord := range l.chords {
		l.lines = append(l.lines, lineOf(chord))
	}
	s.to = int32(len(l.lines))
	l.strands = append(append(l.strands, make([]strand, index-len(l.strands))...), s)
}

// linesOf returns a strand's lines, which are valid until the next call.
func (l *hangingLayer) linesOf(s *strand) []geom.Segment {
	l.chords = l.chords[:0]
	for _, line := range l.lines[s.from:s.to] {
		l.chords = append(l.chords, line.segment())
	}
	return l.chords
}

func (s *strand) bridges() bool { return s.kind == classify.Bridge }

func only(strands []*strand, keep func(*strand) bool) []*strand {
	return slices.DeleteFunc(slices.Clone(strands), func(s *strand) bool { return !keep(s) })
}

// strandsOf returns a region's strands, less the slicer's support and what belongs to no object.
func (l *hangingLayer) strandsOf(r *support.Region) (strands []*strand) {
	for _, index := range r.Stretches {
		if int(index) < len(l.strands) {
			if s := &l.strands[index]; s.course != nil && s.role < slicerSupport {
				strands = append(strands, s)
			}
		}
	}
	return strands
}
