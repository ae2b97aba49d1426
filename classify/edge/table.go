// Package edge tells a sand table's moves along its limit from those that draw.
package edge

import (
	"math"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

const (
	// wallSlackMM is how far past the limit a move may reach and still be on the
	// table. It covers hosts' rounding, and does not grow with the edge tolerance.
	wallSlackMM = 0.5

	roundingMM = 1e-7 // lets a tolerance of 0 mean "equal as written"
	arcSagMM   = 0.005
	traceSagMM = 0.1
)

// Table is a sand table's geometry.
type Table struct {
	Shape       Shape
	ToleranceMM float64 // how close to the limit an edge move stays
	Masks       []Shape // further borders that count as edge
	// Kinematics is nil where X and Y are the ball's own. Otherwise Shape is a Circle.
	Kinematics motion.Kinematics
}

// Classify returns the kind of a move between known places, and how far the ball travels.
func (t *Table) Classify(m *gcode.Move) (kind classify.Kind, ballMM float64) {
	switch {
	case t.Kinematics != nil:
		return t.classifyTurn(m)
	case m.IsArc():
		return t.classifyArc(m), math.Abs(m.SweepRad) * m.RadiusMM()
	}
	ballMM = geom.Distance(m.To, m.From)
	switch {
	case !t.Shape.Holds(m.From, m.To, wallSlackMM):
		return classify.Outside, ballMM
	case ballMM > 0 && t.hugs(m.From, m.To, t.ToleranceMM):
		return classify.Edge, ballMM
	}
	return classify.Drawing, ballMM
}

func (t *Table) hugs(a, b geom.Point, toleranceMM float64) bool {
	return t.Shape.Hugs(a, b, toleranceMM+roundingMM) || t.hugsMask(a, b, toleranceMM)
}

func (t *Table) hugsMask(a, b geom.Point, toleranceMM float64) bool {
	for _, mask := range t.Masks {
		if mask.Hugs(a, b, toleranceMM+roundingMM) {
			return true
		}
	}
	return false
}

// classifyArc follows the arc in chords, whose sag comes off the tolerance.
func (t *Table) classifyArc(m *gcode.Move) classify.Kind {
	kind, from, chords := classify.Edge, m.From, m.Chords(arcSagMM)
	for i := 1; i <= chords; i++ {
		to := m.At(float64(i) / float64(chords))
		if !t.Shape.Holds(from, to, wallSlackMM) {
			return classify.Outside
		}
		if kind == classify.Edge && !t.hugs(from, to, t.ToleranceMM-arcSagMM) {
			kind = classify.Drawing
		}
		from = to
	}
	return kind
}

// classifyTurn is Classify for a table whose motors turn the ball about the
// centre. Along a straight motor move the radius is least at one end.
func (t *Table) classifyTurn(m *gcode.Move) (classify.Kind, float64) {
	if m.IsArc() {
		return classify.Unknown, 0
	}
	from, to := t.Kinematics.Ball(m.From), t.Kinematics.Ball(m.To)
	if !from.OnTable() || !to.OnTable() {
		return classify.Outside, 0
	}
	disc := t.Disc()
	ballMM := disc.RadiusMM * t.turnLength(m.From, m.To, from, to)
	rimRho := 1 - (t.ToleranceMM+roundingMM)/disc.RadiusMM
	switch {
	case ballMM == 0:
	case from.Rho >= rimRho && to.Rho >= rimRho:
		return classify.Edge, ballMM
	case len(t.Masks) > 0 && t.hugsMask(disc.Motors(from), disc.Motors(to), t.ToleranceMM-t.turnSagMM(m)):
		return classify.Edge, ballMM
	}
	return classify.Drawing, ballMM
}

// turnSagMM bounds how far the ball strays from the chord of a motor move. A
// change of radius counts as a bend too, because it swings a SCARA's arms.
func (t *Table) turnSagMM(m *gcode.Move) float64 {
	from, to := t.Kinematics.Ball(m.From), t.Kinematics.Ball(m.To)
	bendRad := math.Abs(to.ThetaRad-from.ThetaRad) + math.Abs(math.Acos(min(max(to.Rho, 0), 1))-math.Acos(min(max(from.Rho, 0), 1)))
	return t.Disc().RadiusMM * bendRad * bendRad / 8
}

// BallMM returns how far the ball travels in a straight motor move on a table with Kinematics.
func (t *Table) BallMM(from, to geom.Point) float64 {
	return t.Disc().RadiusMM * t.turnLength(from, to, t.Kinematics.Ball(from), t.Kinematics.Ball(to))
}

// turnLength returns the length in radii. It is exact at a constant radius, so only the radius needs small steps.
func (t *Table) turnLength(a, b geom.Point, from, to motion.Polar) float64 {
	const stepRho, bulgeRho = 0.02, 1e-4
	outward, middle := to.Rho-from.Rho, a.Add(b).Scale(0.5)
	if ball := t.Kinematics.Ball(middle); math.Abs(outward) > stepRho || math.Abs(ball.Rho-from.Rho-outward/2) > bulgeRho {
		return t.turnLength(a, middle, from, ball) + t.turnLength(middle, b, ball, to)
	}
	around := (from.Rho + to.Rho) / 2 * (to.ThetaRad - from.ThetaRad)
	return math.Sqrt(outward*outward + around*around)
}

// Holds reports whether a motor position puts the ball on the table.
func (t *Table) Holds(motors geom.Point) bool {
	if t.Kinematics != nil {
		return t.Kinematics.Ball(motors).OnTable()
	}
	return t.Shape.DepthMM(motors) >= -wallSlackMM
}

// Disc returns the largest circle about the table's middle, which is where a .thr pattern is drawn.
func (t *Table) Disc() motion.Disc {
	switch shape := t.Shape.(type) {
	case Circle:
		return motion.Disc(shape)
	case Oval:
		return motion.Disc{Centre: shape.Centre, RadiusMM: min(shape.Half.X, shape.Half.Y)}
	}
	centre := t.Outline().Extent().Centre()
	return motion.Disc{Centre: centre, RadiusMM: t.Shape.DepthMM(centre)}
}

// Outline returns the table's limit, for pictures. The last corner joins the first.
func (t *Table) Outline() Polygon { return t.Shape.Corners(traceSagMM) }

// Ball returns where a motor position puts the ball, in millimetres.
func (t *Table) Ball(motors geom.Point) geom.Point {
	if t.Kinematics == nil {
		return motors
	}
	return t.Disc().Motors(t.Kinematics.Ball(motors))
}

// AppendTrace appends the ball's path in a move, without its start, finely enough for a picture.
func (t *Table) AppendTrace(dst []geom.Point, m *gcode.Move) []geom.Point {
	const mostChords = 1 << 14
	if t.Kinematics == nil && !m.IsArc() || !m.Known.Has(gcode.AxesXY) {
		return append(dst, t.Ball(m.To))
	}
	chords := float64(m.Chords(traceSagMM))
	if t.Kinematics != nil {
		chords = max(chords, math.Ceil(math.Sqrt(t.turnSagMM(m)/traceSagMM)))
	}
	chords = min(chords, mostChords)
	for i := 1.0; i <= chords; i++ {
		dst = append(dst, t.Ball(m.At(i/chords)))
	}
	return dst
}
