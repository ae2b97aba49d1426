package wave

import (
	"math"

	"gproxy/geom"
)

// stepMM is how finely the slicer's beads are cut.
const stepMM = 0.07

// A piece is a stretch of one of the slicer's beads.
type piece struct {
	*bead
	span
}

// along returns the point at a fraction of the piece.
func (p piece) along(fraction float64) geom.Point { return p.At(p.from + (p.to-p.from)*fraction) }

// split appends the stretches of a piece whose points pass a test.
func (p piece) split(dst []piece, test func(geom.Point) bool) []piece {
	steps := int(math.Ceil(min(p.lengthMM()/stepMM, 1<<16)))
	at := func(step float64) float64 { return p.from + (p.to-p.from)*step/float64(steps) }
	open := false
	for i := range steps {
		passes := test(p.At(at(float64(i) + 0.5)))
		if passes && !open {
			dst = append(dst, piece{p.bead, span{at(float64(i)), p.to}})
		} else if open && !passes {
			dst[len(dst)-1].to = at(float64(i))
		}
		open = passes
	}
	return dst
}

func (p piece) lengthMM() float64 { return (p.to - p.from) * p.LengthMM }

func centrelines(pieces []piece) (lines []geom.Segment) {
	for _, p := range pieces {
		lines = p.AppendChords(lines, p.from, p.to)
	}
	return lines
}
