package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/planner"
	"gproxy/stream"
)

// connectPatience is how long a file waits for the firmware to identify itself.
const connectPatience = 30 * time.Second

// File is a file that has been through its passes and a dry run, and is ready to stream.
type File struct {
	Report *job.Report

	job      *job.Job
	settings config.Machine
	timeline timeline
}

// Close removes the file's temporary copies.
func (f *File) Close() { f.job.Close() }

// AwaitController waits until the firmware is known and takes commands.
func (d *Daemon) AwaitController(ctx context.Context) error {
	patience, cancel := context.WithTimeout(ctx, connectPatience)
	defer cancel()
	var phase stream.Phase
	_ = d.loop.Until(patience, func(s *stream.Session) bool { // the phase says what came of it
		phase = s.Phase()
		return phase == stream.Ready || phase == stream.Halted || d.controller.isReleased()
	})
	switch name := d.cfg.Link.Device; {
	case phase == stream.Ready || ctx.Err() != nil:
		return ctx.Err()
	case phase == stream.Halted:
		return fmt.Errorf("%s is halted: run gproxy reset", name)
	case d.controller.isReleased():
		return fmt.Errorf("%s has been released: run gproxy reset", name)
	case phase == stream.Detached:
		return fmt.Errorf("%s is not connected", name)
	default:
		return fmt.Errorf("%s has not answered in %v: check its power and --baud %d, or run gproxy doctor", name, connectPatience, d.cfg.Link.Baud)
	}
}

// Settings returns the daemon's settings as they are now, with a sender's laid over them.
func (d *Daemon) Settings(overrides config.Overrides) (config.Machine, error) {
	var settings config.Machine
	mode := ""
	d.loop.Do(func(*stream.Session) { settings, mode = d.pipeline.settings, d.pipeline.mode })
	settings, err := settings.With(overrides)
	if mode != config.ModeActive {
		settings.Waves.On, settings.Table.TrimEdges = false, false
	}
	return settings, err
}

// Prepare checks a file and runs its passes, with the firmware's dialect and limits if they are known. Nothing moves.
func (d *Daemon) Prepare(ctx context.Context, path string, overrides config.Overrides) (*File, error) {
	settings, err := d.Settings(overrides)
	if err != nil {
		return nil, err
	}
	j, err := job.OpenToSend(ctx, path, settings)
	if err != nil {
		return nil, err
	}
	f := &File{job: j, settings: settings}
	if j.Machine.Table.IsSet() != d.cfg.Machine.Table.IsSet() {
		err = errors.New(j.Name() + " is a sand pattern, and this machine is a printer")
	} else {
		f.Report, f.timeline, err = dryRun(j)
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	return f, nil
}

func dryRun(j *job.Job) (*job.Report, timeline, error) {
	clock := planner.NewClock(j.Machine.Limits.Motion(j.Machine.Table.IsSet()))
	var moments timeline
	lines := int64(0)
	report, err := j.Analyze(job.Analysis{Watch: func(line *gcode.Line, d *planner.Decision) error {
		if line != nil && line.Code != gcode.Blank {
			lines++
			clock.Add(d, line)
			_, seconds := clock.Seconds()
			moments.add(moment{lines, seconds, line.Code == gcode.M|109 || line.Code == gcode.M|190})
		}
		return nil
	}})
	if err != nil {
		return nil, nil, err
	}
	return report, append(moments, moment{lines: lines + 1, seconds: report.SecondsAfter}), nil
}
