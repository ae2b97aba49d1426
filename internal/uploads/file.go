package uploads

import (
	"context"
	"errors"
	"io"
	"os"
	"reflect"

	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/shape"
	"gproxy/planner"
	"gproxy/stream"
)

// File is a file that has been through its passes and a dry run, and is ready to stream.
type File struct {
	UploadID string // empty unless it is an upload
	Report   *job.Report
	Job      *job.Job
	Settings config.Machine
	// Timeline is its time as it is rewritten, and OwnTimeline as it came.
	Timeline, OwnTimeline Timeline
}

// Close removes the file's temporary copies.
func (f *File) Close() { f.Job.Close() }

// Prepare checks a file and runs its passes, with the firmware's dialect and limits if they are known. Nothing moves.
func (s *Store) Prepare(ctx context.Context, path string, overrides config.Overrides) (*File, error) {
	settings, err := s.settings(overrides)
	if err != nil {
		return nil, err
	}
	return s.prepareWith(ctx, path, settings, "")
}

// prepareWith also records the job's path at shapePath, unless that is empty.
func (s *Store) prepareWith(ctx context.Context, path string, settings config.Machine, shapePath string) (*File, error) {
	f, err := s.prepare(ctx, path, settings, shapePath)
	if plain := settings.WithoutPasses(); errors.As(err, new(*gcode.LineError)) && !reflect.DeepEqual(plain, settings) {
		// Passes add lines, so the number that the user can look up is the one without them.
		other, plainErr := s.prepare(ctx, path, plain, "")
		if plainErr != nil {
			return nil, plainErr
		}
		other.Close()
	}
	return f, err
}

// PrepareFrom is Prepare for a table that is about to play the file, and so adds the way to its start.
func (s *Store) PrepareFrom(ctx context.Context, path string, settings config.Machine, start *config.Start) (*File, error) {
	settings.Table.Start = start
	return s.prepare(ctx, path, settings, "")
}

// Thumbnail writes a pattern as a small PNG.
func (s *Store) Thumbnail(ctx context.Context, path string, w io.Writer) error {
	s.dryRuns.Lock()
	defer s.dryRuns.Unlock()
	settings, err := s.settings(nil)
	if err != nil {
		return err
	}
	settings.Table.TrimEdges = false // which draws the same strokes
	j, err := job.OpenToSend(ctx, path, settings)
	if err == nil {
		defer j.Close()
		err = j.WriteThumbnail(w)
	}
	return job.Unnamed(err)
}

func (s *Store) prepare(ctx context.Context, path string, settings config.Machine, shapePath string) (*File, error) {
	j, err := job.OpenToSend(ctx, path, settings)
	if err != nil {
		return nil, err
	}
	f := &File{Job: j, Settings: settings}
	switch {
	case j.Machine.Table.IsSet() != s.isTable:
		err = errors.New(j.Name() + " is a sand pattern, and this machine is a printer")
	case shapePath != "":
		err = f.dryRunRecorded(shapePath)
	default:
		err = f.dryRun(nil)
	}
	if err != nil {
		j.Close()
		return nil, err
	}
	return f, nil
}

// dryRunRecorded leaves no recording if the disk is full or the job too long, since the job can do without one.
func (f *File) dryRunRecorded(shapePath string) error {
	recording, err := os.Create(shapePath)
	if err != nil {
		return f.dryRun(nil)
	}
	recorder, err := f.Job.NewShapeRecorder(&boundedWriter{recording, mostShapeBytes})
	if err != nil {
		return errors.Join(err, recording.Close())
	}
	err = f.dryRun(recorder)
	if errors.Join(recorder.Flush(), recording.Close()) != nil {
		_ = os.Remove(shapePath)
	}
	return err
}

// mostShapeBytes is 16 million points. Arcs are cut into many, so a recording can be far larger than its file.
const mostShapeBytes = 256 << 20

type boundedWriter struct {
	io.Writer
	roomBytes int
}

func (w *boundedWriter) Write(data []byte) (int, error) {
	w.roomBytes -= len(data)
	if w.roomBytes < 0 {
		return 0, io.ErrShortWrite
	}
	return w.Writer.Write(data)
}

// dryRun fills in the file's report and its timelines, and refuses what is sure to fail. The recorder may be nil.
func (f *File) dryRun(recorder *shape.Recorder) error {
	checker := newChecker(&f.Job.Machine)
	return f.time(func(line *gcode.Line, d *planner.Decision) error {
		if line != nil && recorder != nil {
			recorder.Add(line, d)
		}
		if line != nil && !isSent(line) {
			return nil
		}
		return checker.check(line, d)
	})
}

// Time is the dry run of a job that is under way, when it is too late to refuse it.
func Time(j *job.Job) (*File, error) {
	f := &File{Job: j, Settings: j.Machine}
	return f, f.time(func(*gcode.Line, *planner.Decision) error { return nil })
}

func (f *File) time(watch job.Watcher) (err error) {
	timer := newTimer(f.Job.Machine.MotionLimits())
	f.Report, err = f.Job.Analyze(job.Analysis{Watch: func(line *gcode.Line, d *planner.Decision) error {
		switch ownS, activeS := f.Job.Seconds(); {
		case line == nil:
			f.Timeline, f.OwnTimeline = timer.finish(ownS, activeS)
		case isSent(line):
			timer.add(d.Effect, ownS, activeS)
		}
		return watch(line, d)
	}})
	return err
}

func isSent(line *gcode.Line) bool { return line.Code != gcode.Blank && !stream.IsSkipped(line) }

// Retime dry-runs a file again with other settings.
func (s *Store) Retime(ctx context.Context, path string, settings config.Machine) (Timeline, error) {
	s.dryRuns.Lock()
	defer s.dryRuns.Unlock()
	j, err := job.OpenToSend(ctx, path, settings)
	if err != nil {
		return nil, err
	}
	defer j.Close()
	again, err := Time(j)
	return again.Timeline, err
}
