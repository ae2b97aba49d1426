package gcode

import (
	"math"

	"gproxy/geom"
)

// Axes is a set of axes.
type Axes uint8

// The axes that State tracks.
const (
	AxisX Axes = 1 << iota
	AxisY
	AxisZ
	AxisE

	AxesXY  = AxisX | AxisY
	AxesXYZ = AxesXY | AxisZ
)

// Has reports whether every axis in want is in a.
func (a Axes) Has(want Axes) bool { return a&want == want }

// Move is one G0-G3 with every mode resolved. Its points are in the frame of
// the last homing: a later G92 changes the numbers in the job, not these.
type Move struct {
	Code      Code // G0 to G3, also for a line that only implies it
	From, To  geom.Point
	Known     Axes    // the axes on which From and To are both right
	Measured  bool    // the length is right, as it also is for a relative move from an unknown place
	LengthMM  float64 // along the path in X, Y and Z
	EMM       float64 // filament fed; negative when retracting, and 0 when unknown
	FeedMMS   float64 // the F in force, before M220; 0 when unknown
	DurationS float64 // what the move asks for in place of a feed, under G93
	FlatOut   bool    // the firmware ignores FeedMMS for this move

	Centre   geom.Point // of an arc in the XY plane
	SweepRad float64    // anticlockwise; 0 for a straight move
}

// IsArc reports whether the move bends.
func (m *Move) IsArc() bool { return m.SweepRad != 0 }

// RadiusMM returns an arc's radius.
func (m *Move) RadiusMM() float64 { return geom.Distance(m.From, m.Centre) }

// Extrudes reports whether the move lays a bead, unlike a travel or a retraction.
func (m *Move) Extrudes() bool {
	return m.EMM > 0 && (m.From.X != m.To.X || m.From.Y != m.To.Y || m.IsArc())
}

// At returns the point at a fraction of the way, from 0 to 1.
func (m *Move) At(fraction float64) geom.Point {
	if fraction >= 1 {
		return m.To
	}
	p := m.From.Add(m.To.Sub(m.From).Scale(fraction))
	if m.IsArc() {
		sin, cos := math.Sincos(m.SweepRad * fraction)
		arm := m.From.Sub(m.Centre)
		p.X, p.Y = m.Centre.X+arm.X*cos-arm.Y*sin, m.Centre.Y+arm.X*sin+arm.Y*cos
	}
	return p
}

// Chords returns how many equal straight pieces follow the move within toleranceMM.
func (m *Move) Chords(toleranceMM float64) int {
	if !m.IsArc() {
		return 1
	}
	stepRad := 2 * math.Acos(1-min(toleranceMM/m.RadiusMM(), 1))
	return max(1, int(math.Ceil(math.Abs(m.SweepRad)/stepRad)))
}

// arcSlackMM is how far an arc's end may lie off its circle before the path is
// anybody's guess. GRBL refuses the arc at the same distance.
const arcSlackMM = 0.5

// bend sets the arc's centre, sweep and length from its I, J or R, and reports whether they make sense.
func (m *Move) bend(l *Line, unitMM float64) bool {
	chord := m.To.Sub(m.From)
	clockwise := m.Code == G2
	var toCentre geom.Point
	if r, ok := l.Value('R'); ok {
		r *= unitMM
		half := chord.NormXY() / 2
		if half == 0 || half > math.Abs(r)+arcSlackMM {
			return false
		}
		side := math.Sqrt(max(r*r-half*half, 0)) / (2 * half)
		if clockwise != (r < 0) {
			side = -side
		}
		toCentre = geom.Point{X: chord.X/2 - chord.Y*side, Y: chord.Y/2 + chord.X*side}
	} else {
		i, _ := l.Value('I')
		j, _ := l.Value('J')
		toCentre = geom.Point{X: i * unitMM, Y: j * unitMM}
	}
	from, to := toCentre.Scale(-1), chord.Sub(toCentre)
	radiusMM := from.NormXY()
	if radiusMM == 0 || radiusMM > MaxCoordinateMM || math.Abs(radiusMM-to.NormXY()) > arcSlackMM {
		return false
	}
	const fullCircleRad = 1e-7 // ends this close together mean a whole turn
	sweep := math.Atan2(from.Cross(to), from.X*to.X+from.Y*to.Y)
	if clockwise && sweep > -fullCircleRad {
		sweep -= 2 * math.Pi
	} else if !clockwise && sweep < fullCircleRad {
		sweep += 2 * math.Pi
	}
	m.Centre, m.SweepRad = m.From.Add(toCentre), sweep
	m.LengthMM = math.Hypot(sweep*radiusMM, chord.Z)
	return true
}
