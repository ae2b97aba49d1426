package motion

import (
	"math"

	"gproxy/gcode"
	"gproxy/geom"
)

// Marlin's defaults for arcs.
const (
	shortestChordMM    = 0.1
	longestChordMM     = 1
	leastChordsPerTurn = 72
)

// mostChords bounds the work for one line. No real arc is timed differently for it.
const mostChords = 4096

// Chords are the equal blocks that the firmware makes of a move.
type Chords struct {
	Count int
	Delta geom.Point // of the one in hand
	EMM   float64    // of each

	sin, cos float64 // of the turn from one to the next
}

// Cut stands at a move's first block. It works in place, since a copy would stall the processor.
func (c *Chords) Cut(m *gcode.Move, l *Limits) {
	c.Count, c.EMM = 1, m.EMM
	switch {
	case !m.Measured:
		c.Delta = geom.Point{}
	case m.IsArc():
		count := float64(l.Chords(m))
		c.Count, c.Delta, c.EMM = int(count), m.At(1/count).Sub(m.From), m.EMM/count
		c.sin, c.cos = math.Sincos(m.SweepRad / count)
	default:
		c.Delta.X, c.Delta.Y, c.Delta.Z = m.To.X-m.From.X, m.To.Y-m.From.Y, m.To.Z-m.From.Z
	}
}

// Chords returns the number of blocks that the firmware makes of a move.
func (l *Limits) Chords(m *gcode.Move) int {
	if !m.IsArc() {
		return 1
	}
	radiusMM, sweepRad := m.RadiusMM(), math.Abs(m.SweepRad)
	arcMM := radiusMM * sweepRad
	var count float64
	if toleranceMM := min(l.ArcToleranceMM, radiusMM); toleranceMM > 0 {
		count = arcMM / 2 / math.Sqrt(toleranceMM*(2*radiusMM-toleranceMM))
	} else {
		count = max(arcMM/longestChordMM, math.Ceil(leastChordsPerTurn*sweepRad/(2*math.Pi)))
		count = min(count, arcMM/shortestChordMM)
	}
	return int(min(max(count, 1), mostChords))
}

// Next goes on to the next block.
func (c *Chords) Next() {
	c.Delta.X, c.Delta.Y = c.Delta.X*c.cos-c.Delta.Y*c.sin, c.Delta.X*c.sin+c.Delta.Y*c.cos
}
