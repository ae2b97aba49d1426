package planner

import (
	"iter"
	"math"

	"gproxy/gcode"
	"gproxy/geom"
)

// Polyline yields the points that a drawing of a move passes after its start,
// each with the stretch that leads there. An arc is drawn as chords.
func Polyline(m *gcode.Move, stretches []Stretch, toleranceMM float64) iter.Seq2[geom.Point, *Stretch] {
	const mostChords = 64
	return func(yield func(geom.Point, *Stretch) bool) {
		chords, from := float64(min(m.Chords(toleranceMM), mostChords)), 0.0
		for i := range stretches {
			s := &stretches[i]
			for chord := math.Floor(from*chords) + 1; chord < s.End*chords; chord++ {
				if !yield(m.At(chord/chords), s) {
					return
				}
			}
			if !yield(m.At(s.End), s) {
				return
			}
			from = s.End
		}
	}
}
