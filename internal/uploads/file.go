package uploads

import (
	"context"
	"errors"

	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/planner"
)

// File is a file that has been through its passes and a dry run, and is ready to stream.
type File struct {
	Report   *job.Report
	Job      *job.Job
	Settings config.Machine
	Timeline Timeline
}

// Close removes the file's temporary copies.
func (f *File) Close() { f.Job.Close() }

// Prepare checks a file and runs its passes, with the firmware's dialect and limits if they are known. Nothing moves.
func (s *Store) Prepare(ctx context.Context, path string, overrides config.Overrides) (*File, error) {
	settings, err := s.settings(overrides)
	if err != nil {
		return nil, err
	}
	j, err := job.OpenToSend(ctx, path, settings)
	if err != nil {
		return nil, err
	}
	f := &File{Job: j, Settings: settings}
	if j.Machine.Table.IsSet() != s.isTable {
		err = errors.New(j.Name() + " is a sand pattern, and this machine is a printer")
	} else {
		f.Report, f.Timeline, err = dryRun(j)
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	return f, nil
}

func dryRun(j *job.Job) (*job.Report, Timeline, error) {
	clock := planner.NewClock(j.Machine.Limits.Motion(j.Machine.Table.IsSet()))
	var moments Timeline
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

// Retime dry-runs a file again with other settings, unless it is no longer wanted when its turn comes.
func (s *Store) Retime(f *File, settings config.Machine, wanted func() bool) (Timeline, error) {
	s.dryRuns.Lock()
	defer s.dryRuns.Unlock()
	if !wanted() {
		return nil, context.Canceled
	}
	j, err := job.OpenToSend(s.ctx, f.Job.Path, settings)
	if err != nil {
		return nil, err
	}
	defer j.Close()
	_, moments, err := dryRun(j)
	return moments, err
}
