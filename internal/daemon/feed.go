package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/uploads"
	"gproxy/stream"
)

// batchBytes is how much of a file is read ahead, so that the disk is never read under the loop's lock.
const batchBytes = 16 << 10

// fileRun is the part of a run that only a file has.
type fileRun struct {
	*uploads.File
	settings config.Machine // the File's, as commands have changed them since
	timeline uploads.Timeline
	doneS    float64 // of the timeline, at timedAt
	timedAt  time.Time
	retimed  int // counts changes of settings, so that only the latest dry run counts

	linesBefore int64 // the link's count at the start
	cues        []job.Cue
	nextCue     int
	line        int // of the prepared file, last pushed
	allSent     bool
	ended       bool
}

// Play starts a file, which must stay open until the event that ends its job.
func (d *Daemon) Play(ctx context.Context, f *uploads.File) error { return d.play(ctx, f, func() {}) }

// play calls done once it no longer needs the file, unless it returns an error.
func (d *Daemon) play(ctx context.Context, f *uploads.File, done func()) error {
	if err := d.hosts.take(ctx, f.Job.Name(), nil); err != nil {
		return err
	}
	run := &fileRun{File: f, settings: f.Settings, timeline: f.Timeline, cues: f.Report.Cues}
	// The job before may have been cancelled a moment ago, and still be stopping.
	patience, cancel := context.WithTimeout(ctx, connectPatience)
	defer cancel()
	_ = d.loop.Until(patience, (*stream.Session).Quiet) // if it is not, beginFile says so
	content, err := d.beginFile(run)
	if err != nil {
		d.hosts.leave()
		return err
	}
	d.workers.Go(func() {
		defer d.hosts.leave()
		err := d.feed(run, content)
		_ = content.Close()
		done()
		d.loop.Do(func(s *stream.Session) { d.endFile(s, run, err) })
	})
	return nil
}

func (d *Daemon) beginFile(run *fileRun) (io.ReadCloser, error) {
	rules, err := d.newRules(&run.Job.Machine, d.State().Mode)
	if err != nil {
		return nil, err
	}
	content, err := run.Job.Lines()
	if err != nil {
		return nil, err
	}
	err = d.locked(func(s *stream.Session) error {
		p := d.pipeline
		switch {
		case s.PrintingSD():
			return errors.New("the printer is printing from its SD card")
		case p.mode == config.ModeRelay:
			return errors.New("relay mode is a plain pipe, which cannot send files: use observe")
		}
		if err := s.BeginJob(); err != nil {
			return err
		}
		// The file was checked for a machine that has just started, whatever the last job has left it in.
		fresh := gcode.NewState(p.state().Dialect)
		left := p.state().ModeCommands()
		for i, mode := range fresh.ModeCommands() {
			if mode != left[i] {
				s.Push([]byte(mode + "\n"))
			}
		}
		p.state().Forget()
		p.use(rules)
		run.linesBefore, run.timedAt = s.Counters().Lines, time.Now()
		d.progress = progress{name: status.Printable(run.Job.Name()), totalLines: run.Report.Lines}
		d.beginRun(run)
		return nil
	})
	if err != nil {
		_ = content.Close()
		return nil, err
	}
	return content, nil
}

// feed streams the file until the machine has finished it or the run has ended.
func (d *Daemon) feed(run *fileRun, content io.Reader) (err error) {
	lines := gcode.NewScanner(content)
	var batch [][]byte
	buffer, over := make([]byte, 0, 2*batchBytes), false
	stopped := func(s *stream.Session) bool {
		var done bool
		done, err = s.Job()
		over = done || run.ended
		return over
	}
	for !over {
		if batch = readBatch(lines, batch[:0], buffer); len(batch) == 0 {
			break
		}
		rest := batch
		if waitErr := d.loop.Until(d.ctx, func(s *stream.Session) bool {
			if !stopped(s) {
				rest = d.push(s, run, rest)
			}
			return over || len(rest) == 0
		}); waitErr != nil {
			return waitErr
		}
	}
	if over || lines.Err() != nil {
		return errors.Join(err, lines.Err())
	}
	waitErr := d.loop.Until(d.ctx, func(s *stream.Session) bool {
		if !stopped(s) && !run.allSent && !d.run.paused {
			run.allSent = true
			s.Restore()
			s.Drain()
			s.EndJob()
		}
		return over
	})
	return errors.Join(err, waitErr)
}

func readBatch(lines *gcode.Scanner, batch [][]byte, buffer []byte) [][]byte {
	for len(buffer) < batchBytes {
		line := lines.Scan()
		if line == nil {
			break
		}
		buffer = append(buffer, line...)
		batch = append(batch, buffer[len(buffer)-len(line):])
	}
	return batch
}

// push hands the link as many lines as it has room for, and returns the rest.
func (d *Daemon) push(s *stream.Session, run *fileRun, lines [][]byte) [][]byte {
	for ; len(lines) > 0 && d.run != nil && s.Room(); lines = lines[1:] {
		if !d.pipeline.isTable() {
			if d.parkIfAsked(s); d.run.paused {
				break
			}
		}
		for run.line++; run.nextCue < len(run.cues) && run.cues[run.nextCue].Line <= run.line; run.nextCue++ {
			if cue := d.pipeline.planner.Cue(nil, run.cues[run.nextCue].Fan, ""); len(cue) > 0 {
				s.Queue(string(cue))
			}
		}
		s.Push(lines[0])
	}
	return lines
}

// timeFile follows a running file along its timeline: by the wall clock, as far as the controller's oks allow.
func (d *Daemon) timeFile(s *stream.Session) {
	if d.run == nil || d.run.file == nil {
		return
	}
	run, now := d.run.file, time.Now()
	if !d.run.paused {
		run.doneS += now.Sub(run.timedAt).Seconds()
	}
	leastS, mostS := run.timeline.Between(min(s.Counters().Lines-run.linesBefore, d.progress.lines), lookAheadMoves)
	run.doneS, run.timedAt = min(max(run.doneS, leastS), mostS), now
	d.progress.follow(run.doneS, run.timeline.TotalS(), now)
}

// endFile ends the run, unless something else has.
func (d *Daemon) endFile(s *stream.Session, run *fileRun, err error) {
	switch {
	case run.ended:
	case err == nil:
		d.endRun(receipts.Done, "")
	default:
		s.Discard()
		d.endRun(receipts.Failed, fmt.Sprintf("near line %d: %v", run.line, err))
		d.coolDown(s)
	}
}

// retime runs a file's dry run again after its settings have changed, for a true ETA.
func (d *Daemon) retime(change func(*config.Machine)) {
	if d.run == nil || d.run.file == nil {
		return
	}
	run := d.run.file
	change(&run.settings)
	run.retimed++
	settings, turn := run.settings, run.retimed
	d.workers.Go(func() {
		moments, err := d.uploads.Retime(run.File, settings, func() (current bool) {
			d.loop.Do(func(*stream.Session) { current = run.retimed == turn && !run.ended })
			return current
		})
		if err == nil { // otherwise the old ETA stands
			d.loop.Do(func(*stream.Session) { run.timeline = moments })
		}
	})
}
