package motion

import (
	"math"

	"gproxy/geom"
)

// Stand-ins for "no limit" that keep the arithmetic finite.
const (
	unlimitedMMS  = 1e6
	unlimitedMMS2 = 1e7
)

// FlatOut is the feed of a move that runs as fast as the axes allow.
const FlatOut = unlimitedMMS

// shortestMM is far below a motor step. Firmware drops shorter moves.
const shortestMM = 1e-6

// Block is a straight move with the machine's limits resolved along it. It
// does not depend on the feed, so one Block can be timed at several.
type Block struct {
	LengthMM    float64
	MaxSpeedMMS float64
	AccelMMS2   float64
	cornerSq    float64 // the square of the highest speed through the corner at its start
}

// Part returns the stretch of the block between two fractions of its length.
func (b Block) Part(from, to float64) Block {
	b.LengthMM *= to - from
	if from > 0 {
		b.cornerSq = unlimitedMMS * unlimitedMMS
	}
	return b
}

// Path turns consecutive moves into Blocks. The zero value is ready.
type Path struct {
	heading [4]float64
}

// Next returns the block for a move, or false if the move has no length.
func (p *Path) Next(l *Limits, delta geom.Point, eMM float64) (Block, bool) {
	b := Block{LengthMM: delta.Norm(), MaxSpeedMMS: orElse(l.SpeedMMS, unlimitedMMS), AccelMMS2: l.AccelMMS2}
	onlyE := b.LengthMM < shortestMM
	switch {
	case onlyE:
		b.LengthMM, b.AccelMMS2 = math.Abs(eMM), orElse(l.RetractAccelMMS2, b.AccelMMS2)
		if b.LengthMM < shortestMM {
			return b, false
		}
	case eMM == 0:
		b.AccelMMS2 = orElse(l.TravelAccelMMS2, b.AccelMMS2)
	}
	perMM := 1 / b.LengthMM
	heading := [4]float64{delta.X * perMM, delta.Y * perMM, delta.Z * perMM, eMM * perMM}
	pathAccelMMS2 := orElse(b.AccelMMS2, unlimitedMMS2)
	travel := [4]float64{delta.X, delta.Y, delta.Z, eMM}
	b.MaxSpeedMMS = min(b.MaxSpeedMMS, b.LengthMM*withinAxes(&l.MaxSpeedMMS, &travel))
	b.AccelMMS2 = min(pathAccelMMS2, b.LengthMM*withinAxes(&l.MaxAccelMMS2, &travel))
	if !onlyE {
		heading[3] = 0
	}
	b.cornerSq = p.cornerSq(l, &heading, pathAccelMMS2)
	p.heading = heading
	return b, true
}

// cornerSq is the junction deviation rule: the corner is taken at the speed
// that the acceleration allows on a circle that misses it by the deviation.
func (p *Path) cornerSq(l *Limits, heading *[4]float64, accelMMS2 float64) float64 {
	const straight = 0.999999 // the cosine beyond which firmware sees no corner
	cos := p.heading[0]*heading[0] + p.heading[1]*heading[1] + p.heading[2]*heading[2] + p.heading[3]*heading[3]
	switch {
	case cos > straight:
		return unlimitedMMS * unlimitedMMS
	case cos < -straight:
		return 0
	}
	sinHalf := math.Sqrt((1 + cos) / 2)
	radiusPerDeviation := sinHalf / (1 - sinHalf)
	if l.CornerSpeedMMS > 0 {
		return l.CornerSpeedMMS * l.CornerSpeedMMS * (math.Sqrt2 - 1) * radiusPerDeviation
	}
	if l.MaxAccelMMS2[0] > 0 || l.MaxAccelMMS2[1] > 0 {
		turn := [4]float64{heading[0] - p.heading[0], heading[1] - p.heading[1], heading[2] - p.heading[2], heading[3] - p.heading[3]}
		accelMMS2 = min(accelMMS2, math.Sqrt(2-2*cos)*withinAxes(&l.MaxAccelMMS2, &turn))
	}
	return accelMMS2 * l.JunctionDeviationMM * radiusPerDeviation
}

// withinAxes returns how many times a vector fits within each axis's limit.
func withinAxes(limits, vector *[4]float64) float64 {
	times := func(axis int) float64 { return orElse(limits[axis], math.MaxFloat64) / math.Abs(vector[axis]) }
	return min(min(times(0), times(1)), min(times(2), times(3)))
}

func orElse(value, fallback float64) float64 {
	if value > 0 {
		return value
	}
	return fallback
}

// lesser is min without its care for NaN and signed zero, which costs a third of the queue's time.
func lesser(a, b float64) float64 {
	if a < b {
		return a
	}
	return b
}
