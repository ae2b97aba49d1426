package edge

import (
	"math"

	"gproxy/gcode/motion"
	"gproxy/geom"
)

const turnRad = 2 * math.Pi

// RimMM returns the ball's travel along the rim per unit of motor travel.
func (t *Table) RimMM() float64 {
	if t.Kinematics == nil {
		return 1
	}
	return turnRad * t.Disc().RadiusMM / t.OneTurn().NormXY()
}

// OneTurn returns the motor travel that takes the ball once round the centre.
func (t *Table) OneTurn() geom.Point {
	return t.Kinematics.Motors(motion.Polar{ThetaRad: turnRad, Rho: 1}).Sub(t.Kinematics.Motors(motion.Polar{Rho: 1}))
}

// TurnsBetween returns the motor travel, in whole turns, that brings from within half a turn of to.
// It moves the ball nowhere, and is zero on a Cartesian table.
func (t *Table) TurnsBetween(from, to geom.Point) geom.Point {
	if t.Kinematics == nil {
		return geom.Point{}
	}
	return t.OneTurn().Scale(math.Round((t.Kinematics.Ball(to).ThetaRad - t.Kinematics.Ball(from).ThetaRad) / turnRad))
}

// AppendStroke appends the motor positions that take the ball in a straight
// line, from where the motors are to a place in millimetres.
func (t *Table) AppendStroke(dst []geom.Point, motors, ball geom.Point) []geom.Point {
	if t.Kinematics == nil {
		return append(dst, ball)
	}
	// More than the sag of an outline's chord, which so stays one move along the rim.
	const strayMM = 1.5 * traceSagMM
	place := t.Disc().Ball(ball)
	place.Rho = min(place.Rho, 1)
	if place.Rho*t.Disc().RadiusMM < roundingMM {
		place.ThetaRad = t.Kinematics.Ball(motors).ThetaRad // any angle will do at the centre
	}
	end := t.Kinematics.Motors(place)
	end = end.Add(t.TurnsBetween(end, motors))
	line := geom.Segment{A: t.Ball(motors), B: ball}
	middle := line.At(0.5)
	if geom.Distance(line.A, line.B) <= strayMM || geom.Distance(t.Ball(motors.Add(end).Scale(0.5)), middle) <= strayMM {
		return append(dst, end)
	}
	dst = t.AppendStroke(dst, motors, middle)
	return t.AppendStroke(dst, dst[len(dst)-1], ball)
}
