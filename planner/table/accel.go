package table

import (
	"cmp"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/planner"
)

// edgeAccel gives edge moves an acceleration of their own, where the job's is known and can be put back.
type edgeAccel struct {
	// The job's own acceleration for moves without E, and the letter of M204 that set it.
	jobMMS2   float64
	jobLetter byte
	warned    bool
}

// follow sees every line that is not a move.
func (a *edgeAccel) follow(d *planner.Decision, line *gcode.Line) {
	var set motion.Limits
	set.Apply(line, d.State.Dialect)
	if line.Code != gcode.M|204 && set.AccelMMS2 == 0 {
		return
	}
	// The line may set only a part of what the edge has changed.
	d.Restore, d.Accel = true, planner.Accel{}
	switch {
	case line.Has('T'):
		a.jobLetter, a.jobMMS2 = 'T', set.TravelAccelMMS2
	case line.Has('S'):
		a.jobLetter, a.jobMMS2 = 'S', cmp.Or(set.TravelAccelMMS2, set.AccelMMS2)
	case line.Code == gcode.Extended:
		a.jobMMS2 = set.AccelMMS2
	}
}

// decide sets the acceleration of a move of this kind.
func (a *edgeAccel) decide(d *planner.Decision, kind classify.Kind, s *Settings) {
	d.Accel = planner.Accel{}
	if kind != classify.Edge || s.EdgeAccelMMS2 == 0 {
		return
	}
	firmware := d.State.Dialect
	letter, ownMMS2 := firmware.TravelAccel, cmp.Or(a.jobMMS2, s.OwnAccelMMS2)
	if firmware == dialect.Unknown {
		letter = a.jobLetter // the firmware is not known, but the job shows what it takes
	}
	switch {
	case letter == 0 && firmware == dialect.Unknown:
		a.warn(d, "the firmware is not known, so --edge-accel is not applied: add --firmware")
	case letter == 0:
		a.warn(d, firmware.Name+" has no command to change the acceleration in a job, so --edge-accel is not applied")
	case ownMMS2 == 0:
		a.warn(d, "there is no acceleration to return to after an edge, so --edge-accel is not applied: add --accel, or M204 to the job")
	case ownMMS2 != s.EdgeAccelMMS2:
		d.Accel = planner.NewAccel(letter, s.EdgeAccelMMS2, ownMMS2)
	}
}

func (a *edgeAccel) warn(d *planner.Decision, message string) {
	if !a.warned {
		a.warned = true
		warn(d, message)
	}
}
