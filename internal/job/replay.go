package job

import (
	"context"
	"errors"
	"io"

	"gproxy/gcode"
	"gproxy/internal/receipts"
	"gproxy/planner"
	"gproxy/planner/overhang"
)

// Replay models a print a line at a time, to keep pace with a printer that runs the file by itself.
type Replay struct {
	// Rule has modelled the file both as it stands, in each region's Before, and as the gates would have it.
	Rule *overhang.Rule
	// Marked reports whether gproxy has rewritten the file.
	Marked bool
	// Notes are what its header has given cause to say.
	Notes []planner.Event

	Offset   int64 // bytes so far
	Commands int64 // as Report.Lines counts them

	file    io.ReadCloser
	lines   *gcode.Scanner
	line    gcode.Line
	planner *planner.Planner
	unused  []byte
}

// Replay returns the prepared file's Replay, which outlasts the Job and must be closed.
func (j *Job) Replay() (*Replay, error) {
	p, ok := j.kind.(*printer)
	if !ok {
		return nil, j.named(errors.New("is a pattern for a table, not a print"))
	}
	rule, err := j.Machine.NewPrinterRule(overhang.Options{Weights: p.weights, Compare: true})
	if err != nil {
		return nil, err
	}
	file, err := j.Lines()
	if err != nil {
		return nil, err
	}
	r := &Replay{
		Rule: rule, Marked: p.marked, Notes: p.notes, file: file, lines: gcode.NewScanner(file),
		planner: j.Machine.NewPlanner(rule),
	}
	r.planner.Observe(true)
	return r, nil
}

// Next models one more line. It returns nil at the end of the file.
func (r *Replay) Next() (*gcode.Line, *planner.Decision) {
	raw := r.lines.Scan()
	if raw == nil {
		return nil, nil
	}
	r.line.Parse(raw)
	r.unused, r.Offset = r.planner.Rewrite(r.unused[:0], &r.line), r.Offset+int64(len(raw))
	if r.line.Code != gcode.Blank {
		r.Commands++
	}
	return &r.line, r.planner.Decision()
}

// Lines returns the number so far, with comments and blank lines.
func (r *Replay) Lines() int64 { return int64(r.lines.Count) }

// End closes the regions that are still open, and returns what that has found.
func (r *Replay) End() []planner.Event {
	r.planner.EndJob()
	return r.planner.Decision().Events
}

// Close frees the file.
func (r *Replay) Close() { _ = r.file.Close() }

// RewriteRecorded is Rewrite for a print that will run by itself. The recorder is
// told of each change, which cannot be read back from the finished file. From now on the
// Job works until ctx ends, since an upload outlasts the request that opened it.
func (j *Job) RewriteRecorded(ctx context.Context, w io.Writer, recorder *receipts.Recorder) (*Report, error) {
	if p, ok := j.kind.(*printer); ok {
		recorder.SetAdded(p.waves, p.change.Delays)
	}
	j.ctx, recorder.Applied = ctx, true
	j.watch = func(line *gcode.Line, d *planner.Decision) error {
		recorder.Observe(line, d)
		return nil
	}
	defer func() { j.watch = nil }()
	return j.Rewrite(w)
}
