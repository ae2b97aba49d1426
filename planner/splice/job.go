// Package splice has what the passes that add plastic to a print share. Survey
// learns the job's filament, beads and travels, a Job follows the file line by
// line, a Writer adds moves in the job's own style and then restores its state,
// and a Profile corrects the slicer's totals afterwards.
package splice

import (
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
)

// Firmware is what runs the file.
type Firmware struct {
	Dialect *dialect.Dialect
	Still   []string
	Limits  motion.Limits
}

// Start returns the Job before a file's first line.
func (f *Firmware) Start() Job {
	j := Job{State: gcode.NewState(f.Dialect)}
	j.State.Still = f.Still
	return j
}

// StartTimed is Start for a pass that writes.
func (f *Firmware) StartTimed() TimedJob { return TimedJob{Job: f.Start(), limits: f.Limits} }

// A Job is what is known at one line of the file. A copy can run on by itself.
type Job struct {
	State gcode.State
	trail
}

// Run takes the next line.
func (j *Job) Run(line *gcode.Line) gcode.Effect {
	effect := j.State.Apply(line)
	j.follow(line, effect, &j.State)
	return effect
}

// A TimedJob also has what only a Writer needs: the limits that time its moves, and the wear of its filament.
type TimedJob struct {
	Job
	limits motion.Limits
	wear   wear
}

// Run takes the next line.
func (j *TimedJob) Run(line *gcode.Line) gcode.Effect {
	effect := j.Job.Run(line)
	j.wear.note(effect, &j.State)
	if effect == gcode.NoEffect {
		j.limits.Apply(line, j.State.Dialect)
	}
	return effect
}

// LostBy returns the last command that left the position unknown.
func (j *Job) LostBy() string { return j.presumer.Cause() }

// trail is what a Job and a Writer each keep of their own lines, beside the state.
type trail struct {
	Style
	presumer gcode.Presumer
}

// follow takes a line that the state has run. After a macro or a tool change a
// move is taken to be what the job presumes, as the gates take it: the job goes on to print there itself.
func (t *trail) follow(line *gcode.Line, effect gcode.Effect, s *gcode.State) {
	if move := t.presumer.See(s, effect, line); move != nil && move != &s.Move {
		s.Move = *move
	}
	t.note(line)
}

// Plain reports whether the move that has just run is in millimetres, between
// known absolute points, so that moves can be put in its place or after it.
func (j *Job) Plain(line *gcode.Line) bool {
	s := &j.State
	return s.Move.Measured && s.Move.Known.Has(gcode.AxesXYZ|gcode.AxisE) && !s.Relative && !s.Inches &&
		s.Move.FeedMMS > 0 && len(line.More()) == 0 && line.Code.IsMove() && !line.Numbered
}
