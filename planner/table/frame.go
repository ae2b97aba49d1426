package table

import (
	"bytes"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

// tableFrame keeps a State's position in the table's coordinates through the
// ways in which tables are homed.
type tableFrame struct {
	table      *edge.Table
	home       *geom.Point
	configured motion.Kinematics // before any crash homing moved a polar table's origin

	homings    int
	rho        float64
	pastWall   bool       // the last move was outside, so the ball may have stalled at a wall
	blind      bool       // the last move ended at an unknown place, so it may have too
	justHomed  gcode.Axes // since the last move: "G28 X" and "G28 Y" may be two lines
	blindMoves int        // since the last homing
}

// Bearings are what a Rule has learnt from homing. They outlive a job.
type Bearings struct {
	Homings int
	// Rho is where along a polar table's arm the last move has left the ball.
	Rho float64
	// Kinematics are the table's, with the centre where the last homing has put it.
	Kinematics motion.Kinematics
}

// Bearings returns what the rule has learnt so far.
func (r *Rule) Bearings() Bearings {
	return Bearings{r.frame.homings, r.frame.rho, r.settings.Table.Kinematics}
}

// SetBearings takes over from the rule of an earlier job. A centre is taken only from a table that is otherwise the same.
func (r *Rule) SetBearings(b Bearings) {
	r.frame.homings, r.frame.rho = b.Homings, b.Rho
	learnt, _ := b.Kinematics.(motion.Rotary)
	if own, polar := r.frame.configured.(motion.Rotary); polar {
		own.CentreY = learnt.CentreY
		if own == learnt {
			r.settings.Table.Kinematics = learnt
		}
	}
}

// Restarted takes the first position that a controller reports. If it has begun to count from 0,0
// again, the ball of a polar table is still where it was, so the numbers of the centre have changed.
func (r *Rule) Restarted(reported geom.Point) {
	if rotary, polar := r.settings.Table.Kinematics.(motion.Rotary); polar && reported == (geom.Point{}) && r.frame.homings > 0 {
		rotary.CentreY = -r.frame.rho * rotary.UnitsPerRadius
		r.settings.Table.Kinematics = rotary
	}
}

// Locate takes the position that a controller reports at rest. The next stalling jog finds the centre from there.
func (r *Rule) Locate(s *gcode.State, reported geom.Point) {
	if r.isPolar() && !s.Known.Has(gcode.AxesXY) {
		s.Position.X, s.Position.Y = reported.X+s.Shift.X, reported.Y+s.Shift.Y
	}
}

// follow sees every line that is not a move, and reports whether it homed the table.
func (f *tableFrame) follow(s *gcode.State, line *gcode.Line) (homed bool) {
	switch traits, jogY := line.Traits(), f.stallingJogY(s, line); {
	case traits.Has(gcode.Renumbers):
		f.setPosition(s, line)
		return false
	case traits.Has(gcode.Homes) && line.Code == gcode.Extended:
		axes := bytes.ToUpper(line.Name()[len("$H"):])
		f.homeAxes(s, len(axes) == 0 || bytes.Contains(axes, []byte("X")), len(axes) == 0 || bytes.Contains(axes, []byte("Y")))
	case traits.Has(gcode.Homes):
		all := !line.Has('X') && !line.Has('Y') && !line.Has('Z')
		f.homeAxes(s, all || line.Has('X'), all || line.Has('Y'))
	case jogY < 0:
		f.stallAtCentre(s, jogY)
	default:
		f.justHomed &= s.Known
		return false
	}
	f.pastWall, f.blind, f.blindMoves = false, false, 0
	f.homings, f.rho = f.homings+1, 0
	return true
}

func (f *tableFrame) homeAxes(s *gcode.State, x, y bool) {
	f.table.Kinematics = f.configured
	if f.home == nil {
		return
	}
	if x {
		s.Position.X, f.justHomed = f.home.X, f.justHomed|gcode.AxisX
	}
	if y {
		s.Position.Y, f.justHomed = f.home.Y, f.justHomed|gcode.AxisY
	}
	s.Known |= f.justHomed
}

// setPosition takes a G92 at its word after the ball has been driven into a
// wall. Anywhere else it only renumbers a place that is known, as State has it.
func (f *tableFrame) setPosition(s *gcode.State, line *gcode.Line) {
	if !f.pastWall && !f.blind || f.table.Kinematics != nil {
		return
	}
	if line.Has('X') {
		s.Position.X, s.Shift.X = s.Position.X-s.Shift.X, 0
	}
	if line.Has('Y') {
		s.Position.Y, s.Shift.Y = s.Position.Y-s.Shift.Y, 0
	}
	f.pastWall = f.pastWall && !f.table.Holds(s.Position)
}

// stallingJogY returns the travel of Dune Weaver's homing, which is a jog inwards by more than the radius, or 0 for any other line.
func (f *tableFrame) stallingJogY(s *gcode.State, line *gcode.Line) float64 {
	rotary, polar := f.table.Kinematics.(motion.Rotary)
	move, isJog := line.Jog()
	if !polar || !isJog {
		return 0
	}
	var jog gcode.Line
	jog.Parse(move)
	// From zero, an absolute jog would read the same, so the mode is checked.
	probe := gcode.NewState(s.Dialect)
	probe.Motion = gcode.G1
	effect := probe.Apply(&jog)
	if effect != gcode.Moved || !probe.Relative || probe.Position.X != 0 || probe.Position.Y > -rotary.UnitsPerRadius {
		return 0
	}
	return probe.Position.Y
}

// stallAtCentre follows that jog: the slide stops at the centre, and the motors keep their numbers.
func (f *tableFrame) stallAtCentre(s *gcode.State, jogY float64) {
	rotary := f.table.Kinematics.(motion.Rotary)
	s.Position.Y += jogY
	s.Known |= gcode.AxesXY
	rotary.CentreY = s.Position.Y - rotary.Coupling*s.Position.X
	f.table.Kinematics = rotary
}
