package job

import (
	"errors"
	"io"

	"gproxy/gcode"
	"gproxy/planner"
)

// plan runs the prepared file through a Planner with this rule, and writes the
// result to w unless that is nil. It fills the Report's common fields. Nil
// watchers are skipped, and an error from one is given its line.
func (j *Job) plan(rule planner.Rule, w io.Writer, watchers ...Watcher) (*Report, error) {
	run := &planRun{
		job:     j,
		planner: j.Machine.NewPlanner(rule),
		report:  &Report{File: j.Path, Plate: j.plate, Rewritten: j.source != j.text, kind: j.kind},
	}
	for _, watch := range append(watchers, j.watch) {
		if watch != nil {
			run.watchers = append(run.watchers, watch)
		}
	}
	err := j.read(func(r io.Reader) error {
		if j.planned != nil {
			r = io.TeeReader(r, j.planned)
		}
		return run.stream(w, gcode.NewReader(r))
	})
	if err != nil {
		return nil, err
	}
	return run.report, nil
}

type planRun struct {
	job      *Job
	planner  *planner.Planner
	report   *Report
	watchers []Watcher
}

func (run *planRun) stream(w io.Writer, lines *gcode.Reader) error {
	out, at := make([]byte, 0, 2*bufferBytes), &run.job.at
	for at.offset = 0; lines.Next(); at.offset += int64(len(lines.Line.Raw)) {
		start := len(out)
		out = run.planner.Rewrite(out, &lines.Line)
		at.output = out[start:]
		if err := run.record(&lines.Line, lines.Count); err != nil {
			return &gcode.LineError{Line: lines.Count, Err: err}
		}
		if w == nil {
			out = out[:0]
		} else if len(out) >= bufferBytes {
			if _, err := w.Write(out); err != nil {
				return err
			}
			out = out[:0]
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	run.planner.EndJob()
	at.output = run.planner.Restore(nil, lines.Ending)
	if len(at.output) > 0 && lines.Unterminated {
		out = append(out, lines.Ending...)
	}
	if err := run.record(nil, lines.Count); err != nil {
		return &gcode.LineError{Line: lines.Count, Err: err}
	}
	if w == nil {
		return nil
	}
	_, err := w.Write(append(out, at.output...))
	return err
}

func (run *planRun) record(line *gcode.Line, number int) error {
	d, report := run.planner.Decision(), run.report
	if line != nil && line.Code != gcode.Blank {
		report.Lines++
	}
	if d.Changed {
		report.ChangedLines++
		report.Rewritten = true
	}
	for _, event := range d.Events {
		if event.Refusal != "" {
			return errors.New(event.Refusal)
		}
		report.addEvent(number, event)
	}
	for _, watch := range run.watchers {
		if err := watch(line, d); err != nil {
			return err
		}
	}
	return nil
}

// keepTime starts the job's clock, and returns the Watcher that runs it. Those that read the time come after it.
func (j *Job) keepTime() Watcher {
	clock := planner.NewClock(j.Machine.MotionLimits())
	j.clock = clock
	return func(line *gcode.Line, d *planner.Decision) error {
		switch {
		case line == nil:
			clock.Stop()
		case line.Code != gcode.Blank:
			clock.Add(d, line)
		}
		return nil
	}
}

// Seconds gives a dry run's Watcher the time of the prepared file so far, as planner.Clock does.
func (j *Job) Seconds() (before, after float64) { return j.clock.Seconds() }
