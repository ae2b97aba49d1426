// Package motion models how long moves take: a look-ahead queue of blocks with
// trapezoidal speed profiles, as GRBL, Marlin and Klipper plan them.
package motion

import (
	"math"

	"gproxy/gcode"
	"gproxy/geom"
)

// Limits are a machine's motion settings. Axes are in the order X, Y, Z, E.
type Limits struct {
	MaxSpeedMMS  [4]float64 // 0 for no limit
	MaxAccelMMS2 [4]float64 // 0 for no limit
	SpeedMMS     float64    // along the path, as Klipper has it; 0 leaves it to the axes

	AccelMMS2        float64 // along the path (M204); 0 leaves it to the axes
	TravelAccelMMS2  float64 // for moves without E; 0 for AccelMMS2
	RetractAccelMMS2 float64 // for moves of E alone; 0 for AccelMMS2

	JunctionDeviationMM float64
	// CornerSpeedMMS, where it is set, replaces the deviation: it is the speed through
	// a right angle, which is Klipper's square corner velocity and close to Marlin's jerk.
	CornerSpeedMMS float64
	// IgnoresJerk is true of firmware that has reported a junction deviation.
	IgnoresJerk bool

	PlannerBlocks  int     // look-ahead, the running block included; 0 for MaxPlannerBlocks
	ArcToleranceMM float64 // GRBL's $12; 0 cuts arcs as Marlin does
}

// MaxPlannerBlocks stands for unlimited look-ahead.
const MaxPlannerBlocks = 4096

// TableLimits are assumed for a sand table that has not reported its own: a
// quick belt-driven one with GRBL's cornering and look-ahead.
func TableLimits() Limits {
	return Limits{AccelMMS2: 5000, JunctionDeviationMM: 0.01, PlannerBlocks: 15, ArcToleranceMM: 0.002}
}

// PrinterLimits are assumed for a printer that has not reported its own. They
// are Marlin 2.1's defaults.
func PrinterLimits() Limits {
	return Limits{
		MaxSpeedMMS:  [4]float64{300, 300, 5, 25},
		MaxAccelMMS2: [4]float64{3000, 3000, 100, 10000},
		AccelMMS2:    3000, JunctionDeviationMM: 0.013, PlannerBlocks: 15,
	}
}

// Marlin's defaults for arcs.
const (
	shortestChordMM    = 0.1
	longestChordMM     = 1
	leastChordsPerTurn = 72
)

// mostChords bounds the work for one line. No real arc is timed differently for it.
const mostChords = 4096

// Chords returns the number of blocks that the firmware makes of a move.
func (l *Limits) Chords(m *gcode.Move) int {
	if !m.IsArc() {
		return 1
	}
	radiusMM, sweepRad := m.RadiusMM(), math.Abs(m.SweepRad)
	arcMM := radiusMM * sweepRad
	var chords float64
	if toleranceMM := min(l.ArcToleranceMM, radiusMM); toleranceMM > 0 {
		chords = arcMM / 2 / math.Sqrt(toleranceMM*(2*radiusMM-toleranceMM))
	} else {
		chords = max(arcMM/longestChordMM, math.Ceil(leastChordsPerTurn*sweepRad/(2*math.Pi)))
		chords = min(chords, arcMM/shortestChordMM)
	}
	return int(min(max(chords, 1), mostChords))
}

// Chord returns the travel of chord i, from 0, of a move that is cut into n.
func Chord(m *gcode.Move, i, n int) (delta geom.Point, eMM float64) {
	switch {
	case !m.Measured:
		return geom.Point{}, m.EMM
	case n == 1:
		return m.To.Sub(m.From), m.EMM
	}
	return m.At(float64(i+1) / float64(n)).Sub(m.At(float64(i) / float64(n))), m.EMM / float64(n)
}
