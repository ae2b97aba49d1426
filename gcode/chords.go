package gcode

import (
	"math"

	"gproxy/geom"
)

// ChordMM is how closely AppendChords follows an arc.
const ChordMM = 0.01

// AppendChords appends the straight lines that follow the move between two fractions of it.
func (m *Move) AppendChords(dst []geom.Segment, from, to float64) []geom.Segment {
	n := max(1, int(math.Ceil(float64(m.Chords(ChordMM))*(to-from))))
	a := m.At(from)
	for i := 1; i < n; i++ {
		b := m.At(from + (to-from)*float64(i)/float64(n))
		dst, a = append(dst, geom.Segment{A: a, B: b}), b
	}
	return append(dst, geom.Segment{A: a, B: m.At(to)})
}
