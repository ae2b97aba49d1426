package motion

import (
	"math"

	"gproxy/geom"
)

const turnRad = 2 * math.Pi

// Polar is a place on a round table, as .thr files give it.
type Polar struct {
	ThetaRad float64 // clockwise from +Y, counting whole turns
	Rho      float64 // 0 at the centre and 1 at the rim
}

// rhoSlack covers rounding, and the published patterns that reach 1.005.
const rhoSlack = 0.01

// OnTable reports whether the ball can be there.
func (p Polar) OnTable() bool { return p.Rho >= -rhoSlack && p.Rho <= 1+rhoSlack }

// Toward returns the place at a fraction of the spiral from p to q.
func (p Polar) Toward(q Polar, fraction float64) Polar {
	return Polar{p.ThetaRad + (q.ThetaRad-p.ThetaRad)*fraction, p.Rho + (q.Rho-p.Rho)*fraction}
}

// Kinematics converts between the ball's place and the X and Y of the G-code.
type Kinematics interface {
	Ball(motors geom.Point) Polar
	Motors(ball Polar) geom.Point
}

// Disc is the Kinematics of a Cartesian table: X and Y are the ball's own.
type Disc struct {
	Centre   geom.Point
	RadiusMM float64
}

// Ball returns an angle within half a turn of zero.
func (d Disc) Ball(motors geom.Point) Polar {
	arm := motors.Sub(d.Centre)
	return Polar{math.Atan2(arm.X, arm.Y), arm.NormXY() / d.RadiusMM}
}

// Motors returns the place in millimetres.
func (d Disc) Motors(ball Polar) geom.Point {
	sin, cos := math.Sincos(ball.ThetaRad)
	return geom.Point{X: d.Centre.X + d.RadiusMM*ball.Rho*sin, Y: d.Centre.Y + d.RadiusMM*ball.Rho*cos}
}

// SCARA has two arms of half the table's radius. X and Y are their angles, as Sandify exports them.
type SCARA struct{ UnitsPerTurn float64 }

// Ball returns a negative Rho where the elbow has folded past the centre.
func (s SCARA) Ball(motors geom.Point) Polar {
	halfRad := math.Pi / s.UnitsPerTurn
	return Polar{(motors.X + motors.Y) * halfRad, math.Cos(min(math.Abs(motors.X-motors.Y)*halfRad, math.Pi))}
}

// Motors bends the elbow the way Sandify does.
func (s SCARA) Motors(ball Polar) geom.Point {
	bendRad, perRad := math.Acos(min(ball.Rho, 1)), s.UnitsPerTurn/turnRad
	return geom.Point{X: (ball.ThetaRad + bendRad) * perRad, Y: (ball.ThetaRad - bendRad) * perRad}
}

// Rotary is a polar table: X turns an arm and Y slides the ball along it.
type Rotary struct {
	UnitsPerTurn   float64
	UnitsPerRadius float64
	Coupling       float64 // the Y that holds the radius still, per unit of X
	CentreY        float64 // the Y that puts the ball at the centre when X is 0
}

// Ball returns a Rho outside 0 to 1 where the slide would be past its end.
func (r Rotary) Ball(motors geom.Point) Polar {
	return Polar{motors.X * turnRad / r.UnitsPerTurn, (motors.Y - r.Coupling*motors.X - r.CentreY) / r.UnitsPerRadius}
}

// Motors is the inverse of Ball.
func (r Rotary) Motors(ball Polar) geom.Point {
	x := ball.ThetaRad * r.UnitsPerTurn / turnRad
	return geom.Point{X: x, Y: ball.Rho*r.UnitsPerRadius + r.Coupling*x + r.CentreY}
}
