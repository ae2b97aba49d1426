// Package table is the planner's rule for sand tables: edge moves run fast, and drawing stays slow.
package table

import (
	"fmt"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/thr"
	"gproxy/geom"
	"gproxy/planner"
)

// The types of a table's events.
const (
	EventOutsideTable    planner.EventType = "outside_table"
	EventWrongKinematics planner.EventType = "wrong_kinematics"
	EventWrongMachine    planner.EventType = "wrong_machine"
)

// Settings are what a Rule needs to know.
type Settings struct {
	Table edge.Table
	// The ball's speeds. 0 leaves the job's own.
	DrawMMS, EdgeMMS float64
	// Home is the X and Y after G28 or $H, or nil if that is not known.
	Home *geom.Point
	// MotorMMS limits X and Y on a table with kinematics. 0 is no limit.
	MotorMMS [2]float64
	// EdgeAccelMMS2 is for edge moves, and OwnAccelMMS2 is the controller's, to go back to. 0 is not set.
	EdgeAccelMMS2, OwnAccelMMS2 float64
}

// Rule runs moves along a sand table's limit at one speed and all others
// at another. Call its methods from the goroutine that drives the Planner.
type Rule struct {
	settings Settings
	frame    tableFrame
	accel    edgeAccel
	rimMM    float64 // the ball's travel along the rim per unit of motor travel
	// plainFeedMMS is the one feed that has the drawing speed where the ball is fastest, at the rim.
	plainFeedMMS float64

	edgeMM, drawMM             float64
	warnedFeed, warnedPosition bool
	printing                   bool // the job has turned out to be a print
	distrusted                 bool // the kinematics have put the ball off the table since the last homing
}

// New returns the rule for a table.
func New(settings Settings) *Rule {
	r := &Rule{settings: settings, rimMM: settings.Table.RimMM()}
	r.frame = tableFrame{table: &r.settings.Table, home: settings.Home, configured: settings.Table.Kinematics}
	r.SetSpeeds(settings.DrawMMS, settings.EdgeMMS)
	return r
}

// Table returns the geometry, for the outline and the ball's path.
func (r *Rule) Table() *edge.Table { return &r.settings.Table }

// Speeds returns the ball's speeds, with 0 for the job's own.
func (r *Rule) Speeds() (drawMMS, edgeMMS float64) {
	return r.settings.DrawMMS, r.settings.EdgeMMS
}

// SetSpeeds changes the speeds from the next line on.
func (r *Rule) SetSpeeds(drawMMS, edgeMMS float64) {
	r.settings.DrawMMS, r.settings.EdgeMMS = drawMMS, edgeMMS
	r.plainFeedMMS = drawMMS
	if drawMMS > 0 && r.settings.Table.Kinematics != nil {
		r.plainFeedMMS = shortFeedMMS(drawMMS / r.rimMM)
	}
}

// SetOwnAccel gives the acceleration that the controller has reported, to go back to after an edge.
func (r *Rule) SetOwnAccel(accelMMS2 float64) { r.settings.OwnAccelMMS2 = accelMMS2 }

// Lengths returns the ball's travel since the rule was made, along the edge and in open sand.
func (r *Rule) Lengths() (edgeMM, drawMM float64) { return r.edgeMM, r.drawMM }

// EndJob implements Rule.
func (r *Rule) EndJob(*planner.Decision) {
	r.warnedFeed, r.warnedPosition, r.accel.warned, r.printing = false, false, false, false
}

// Decide implements Rule.
func (r *Rule) Decide(d *planner.Decision, line *gcode.Line) {
	d.DefaultFeedMMS = r.plainFeedMMS
	r.watchForPrint(d)
	if r.printing {
		d.Accel = planner.Accel{}
		return
	}
	if d.Effect != gcode.Moved {
		homed := r.frame.follow(d.State, line)
		if homed {
			r.distrusted = false
		} else if d.Effect == gcode.Lost && line.Has('X') {
			r.warnOfPosition(d)
		}
		warnOfLongDwell(d, line)
		r.accel.follow(d, line)
		// A feed does not outlive G93, so no change may be left to put back.
		d.Restore = d.Restore || d.State.InverseTime
		return
	}
	m := &d.State.Move
	if !MovesBall(line, d) {
		// A feed on its own, or another axis, which must not inherit the edge speed.
		if line.Has('Z') || line.Has('E') {
			d.Accel = planner.Accel{}
			if m.FeedMMS == 0 && !d.State.InverseTime {
				d.Stretches = append(d.Stretches, planner.Stretch{End: 1, FeedMMS: r.plainFeedMMS})
			}
		}
		return
	}
	kind, ballMM := r.classify(d)
	mark := thr.MarkOf(line)
	if kind == classify.Edge && mark != thr.Unmarked {
		kind = classify.Drawing
	}
	// A repeated point keeps the acceleration of the move before it.
	if ballMM > 0 || m.From != m.To || !m.Measured {
		r.accel.decide(d, kind, &r.settings)
	}
	switch kind {
	case classify.Edge:
		r.edgeMM += ballMM
	case classify.Drawing:
		r.drawMM += ballMM
	}
	switch {
	case d.State.InverseTime: // each move states its own time
		d.Stretches = append(d.Stretches, planner.Stretch{End: 1, Kind: kind})
	case kind == classify.Edge:
		r.run(d, kind, r.edgeSpeedMMS(d), ballMM)
	case kind == classify.Drawing && mark == thr.Erasing:
		r.run(d, kind, d.State.Move.FeedMMS*r.rimMM, ballMM)
	case kind == classify.Drawing:
		r.run(d, kind, r.settings.DrawMMS, ballMM)
	default:
		d.Stretches = append(d.Stretches, planner.Stretch{End: 1, Kind: kind, FeedMMS: r.cautiousFeedMMS(&d.State.Move, kind)})
	}
}

// MovesBall reports whether a line is a move of X or Y, unlike a feed on its own.
func MovesBall(line *gcode.Line, d *planner.Decision) bool {
	return d.Effect == gcode.Moved && (line.Has('X') || line.Has('Y') || d.State.Move.IsArc())
}

// watchForPrint notes a job that heats a nozzle or lays plastic. A printer's move is never sped up.
func (r *Rule) watchForPrint(d *planner.Decision) {
	const meltingC = 150
	if s := d.State; !r.printing && (s.NozzleC[s.Tool] >= meltingC || d.Effect == gcode.Moved && s.Move.Extrudes()) {
		r.printing = true
		const cause = "the job is a print, and --table makes this machine a sand table"
		d.Events = append(d.Events, planner.Event{Type: EventWrongMachine, Alarm: true, Refusal: cause, Message: cause + "; no speed is changed"})
	}
}

// classify names the move, and says what a person should know about it.
func (r *Rule) classify(d *planner.Decision) (kind classify.Kind, ballMM float64) {
	s, table := d.State, &r.settings.Table
	wasPastWall := r.frame.pastWall
	r.frame.justHomed, r.frame.blind = 0, !s.Known.Has(gcode.AxesXY)
	switch {
	case r.distrusted:
		return classify.Unknown, 0
	case s.Move.Known.Has(gcode.AxesXY):
		kind, ballMM = table.Classify(&s.Move)
	case !r.frame.blind:
		kind = classify.Outside // until its end says otherwise
	default:
		r.warnOfPosition(d)
		return classify.Unknown, 0
	}
	// A move onto the table from an unknown place, or from a home beside the sand, is a stroke like any other.
	if kind == classify.Outside && !wasPastWall && table.Holds(s.Move.To) && (!s.Move.Known.Has(gcode.AxesXY) || !table.Holds(s.Move.From)) {
		kind, ballMM = classify.Drawing, 0
	}
	if r.isPolar() && kind != classify.Outside {
		r.frame.rho = table.Kinematics.Ball(s.Move.To).Rho
	}
	r.frame.pastWall = kind == classify.Outside
	if r.frame.pastWall && !wasPastWall {
		r.reportOutside(d)
	}
	return kind, ballMM
}

func (r *Rule) reportOutside(d *planner.Decision) {
	table, to := &r.settings.Table, d.State.Move.To
	if table.Kinematics == nil {
		d.Events = append(d.Events, planner.Event{Type: EventOutsideTable, Message: fmt.Sprintf(
			"the move to %s leaves the table %s", edge.FormatPoint(to), table.Shape)})
		return
	}
	r.distrusted = true
	cause := fmt.Sprintf("the move to %s would put the ball at %.0f%% of the radius, so --kinematics or its settings do not fit this table",
		edge.FormatPoint(to), 100*table.Kinematics.Ball(to).Rho)
	d.Events = append(d.Events, planner.Event{
		Type: EventWrongKinematics, Alarm: true, Refusal: cause, Message: cause + "; no speed is changed until it has homed",
	})
}

// warnOfPosition speaks up when a drawing goes on without a known position. Homing by hand takes a few moves.
func (r *Rule) warnOfPosition(d *planner.Decision) {
	const homingMoves = 10
	r.frame.blindMoves++
	if r.frame.blindMoves > homingMoves && !r.warnedPosition {
		r.warnedPosition = true
		warn(d, "the ball's position is not known, so no move is sped up: "+
			"home first and give --home X,Y, or start with an absolute G1 move")
	}
}

// warnOfLongDwell catches a pause that was written for firmware whose P is milliseconds.
func warnOfLongDwell(d *planner.Decision, line *gcode.Line) {
	const longS = 600
	if s := d.State; d.Effect == gcode.Dwelled && s.Dialect.DwellPSeconds && !line.Has('S') && s.DwellS >= longS {
		warn(d, fmt.Sprintf(
			"G4 P%g waits %.0f minutes on this firmware, whose P is seconds; for milliseconds write P%g", s.DwellS, s.DwellS/60, s.DwellS/1000))
	}
}

// edgeSpeedMMS returns the edge speed, unless there would be no feed to go back to.
func (r *Rule) edgeSpeedMMS(d *planner.Decision) float64 {
	if r.settings.EdgeMMS == 0 || r.settings.DrawMMS > 0 || d.State.FeedMMS > 0 {
		return r.settings.EdgeMMS
	}
	if !r.warnedFeed {
		r.warnedFeed = true
		warn(d, "the job has set no feed (F) to return to after an edge, "+
			"so edges are not sped up: add --draw-speed")
	}
	return 0
}

// cautiousFeedMMS is for a move that may end at a wall, so it is never sped up. One to an
// unknown place keeps the job's feed, which a second rewrite could not otherwise bring back.
func (r *Rule) cautiousFeedMMS(m *gcode.Move, kind classify.Kind) float64 {
	switch {
	case m.FeedMMS == 0:
		return r.plainFeedMMS
	case r.distrusted || r.plainFeedMMS == 0:
		return 0
	case kind == classify.Outside:
		return min(m.FeedMMS, r.plainFeedMMS)
	case m.Code == gcode.G0:
		return m.FeedMMS // stated, so that it is obeyed
	}
	return 0
}

// run gives the move the feed at which the ball has that speed.
func (r *Rule) run(d *planner.Decision, kind classify.Kind, ballMMS, ballMM float64) {
	switch ownMMS := d.State.Move.FeedMMS; {
	case ballMMS > 0:
	case ownMMS == 0:
		ballMMS = r.settings.DrawMMS // it stands in for the job's own
	case r.isPolar() && r.settings.DrawMMS == 0 && kind == classify.Drawing && !isPaced(ownMMS):
		ballMMS = ownMMS * r.rimMM // a host's speed setting, which moves the ball fastest at the rim
	}
	if r.settings.Table.Kinematics == nil || ballMMS == 0 {
		d.Stretches = append(d.Stretches, planner.Stretch{End: 1, Kind: kind, FeedMMS: ballMMS})
		return
	}
	r.runMotors(d, kind, ballMMS, ballMM)
}

func warn(d *planner.Decision, message string) {
	d.Events = append(d.Events, planner.Event{Type: planner.EventWarning, Message: message})
}
