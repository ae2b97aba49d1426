package daemon

import (
	"cmp"
	"context"
	"time"

	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/receipts"
	"gproxy/planner"
	"gproxy/stream"
)

const (
	tickEvery = time.Second
	// lookAheadMoves is as many moves as a firmware may still be running after its last ok.
	lookAheadMoves = 32
	// patternGap is the rest after which a host's next move starts a new pattern.
	patternGap = 5 * time.Second
)

// run is the job in progress.
type run struct {
	file     *fileRun           // nil under a host
	recorder *receipts.Recorder // nil on a table
	savedAt  time.Time

	startBeforeS, startAfterS float64 // on the pipeline's clock
	pause

	moves, beads int64
	recentS      [lookAheadMoves]float64 // of the last moves, at their feed
	// Where the print began, which is off the part, and the highest bead.
	firstBead gcode.Point
	topMM     float64

	// As the last tick found them.
	tickMoves int64
	movedAt   time.Time
}

func (r *run) source() string {
	if r.file != nil {
		return "file"
	}
	return "host"
}

func (r *run) observe(line *gcode.Line, d *planner.Decision, applied bool) {
	if r.recorder != nil {
		r.recorder.Applied = applied
		r.recorder.Observe(line, d)
	}
	move := &d.State.Move
	switch {
	case d.Effect == gcode.Dwelled:
		r.noteMotion(d.State.DwellS)
	case d.Effect != gcode.Moved:
	case move.Extrudes():
		if r.beads++; r.beads == 1 {
			r.firstBead = move.To
		}
		r.moves++
		r.topMM = max(r.topMM, move.To.Z)
	case len(d.Stretches) > 0:
		r.noteMotion(move.LengthMM / max(cmp.Or(d.Stretches[0].FeedMMS, move.FeedMMS), 1))
	}
}

func (r *run) noteMotion(seconds float64) {
	r.recentS[r.moves%lookAheadMoves] = seconds
	r.moves++
}

// atRest reports whether the moves that the controller has taken must be over.
func (r *run) atRest(now time.Time) bool {
	queuedS := 0.0
	for _, seconds := range r.recentS {
		queuedS += seconds
	}
	return now.Sub(r.movedAt).Seconds() > queuedS+patternGap.Seconds()
}

// followHost finds where jobs start and end in a host's stream.
func (d *Daemon) followHost(line *gcode.Line, decision *planner.Decision) {
	if d.pipeline.isTable() {
		if d.run == nil && len(decision.Stretches) > 0 {
			d.beginRun(nil)
		}
		return
	}
	boundary := d.detector.Step(line, decision)
	if boundary.Ended != receipts.Running {
		d.finishRun(boundary.Ended, "")
	}
	if boundary.Started {
		d.beginRun(nil)
	}
}

func (d *Daemon) beginRun(file *fileRun) {
	now := time.Now()
	r := &run{file: file, savedAt: now, movedAt: now}
	r.startBeforeS, r.startAfterS = d.pipeline.clock.Seconds()
	d.run, d.problem = r, ""
	if now.Sub(d.asked.at) > hostPatience || file != nil {
		d.asked = request{} // it was not about this job
	}
	d.progress.begin()
	if d.pipeline.isTable() {
		d.pipeline.trail.restart()
	} else {
		r.recorder = receipts.NewRecorder(r.source(), now)
		r.recorder.Rule = d.pipeline.overhang
		r.recorder.Machine, r.recorder.Firmware = d.cfg.Machine.Name, d.link.firmware
		d.saveReceipt(receipts.Running, now)
	}
	d.tell("job_started", "%s started", d.jobName())
}

func (d *Daemon) jobName() string { return cmp.Or(d.progress.name, "the host's job") }

func (d *Daemon) saveReceipt(ending receipts.Ending, now time.Time) {
	if r := d.run; r.recorder != nil {
		r.recorder.Job, r.savedAt = d.progress.name, now
		d.receipts.Save(r.recorder.Snapshot(ending, now))
	}
}

// endRun ends the job, if there is one, for a reason that the stream did not show.
func (d *Daemon) endRun(ending receipts.Ending, why string) {
	d.detector.Close()
	d.finishRun(ending, why)
}

func (d *Daemon) finishRun(ending receipts.Ending, why string) {
	if d.run == nil {
		return
	}
	p := d.pipeline
	p.planner.EndJob()
	d.report(p.planner.Decision().Events)
	p.clock.Stop()
	beforeS, afterS := d.runSeconds()
	d.saveReceipt(ending, time.Now())
	d.progress.end(ending == receipts.Done, beforeS-afterS)
	if file := d.run.file; file != nil {
		file.ended = true
	}
	d.run, d.asked = nil, request{}

	switch ending {
	case receipts.Done:
		d.heat.end() // whatever is still on, the job meant to leave on
		times := "modelled time " + job.DescribeTimes(beforeS, afterS)
		if p.mode != config.ModeActive {
			times = "nothing was changed; in active mode, " + times
		}
		d.tell("job_done", "%s is done: %s", d.jobName(), times)
	case receipts.Cancelled:
		d.tell("job_cancelled", "%s was cancelled%s", d.jobName(), because(why))
	default:
		d.alarm("job_failed", "%s failed%s", d.jobName(), because(why))
	}
}

func because(why string) string {
	if why == "" {
		return ""
	}
	return ": " + why
}

// runSeconds returns the job's modelled time so far, before and after rewriting.
func (d *Daemon) runSeconds() (beforeS, afterS float64) {
	beforeS, afterS = d.pipeline.clock.Seconds()
	return beforeS - d.run.startBeforeS, afterS - d.run.startAfterS
}

// hostLeft ends the host's job. Heaters stay as the host left them, as on a bare cable: it may come back.
func (d *Daemon) hostLeft(s *stream.Session) {
	r := d.run
	switch {
	case r == nil:
		d.detector.Close()
		d.progress.abandon()
	case d.pipeline.isTable():
		if r.paused {
			s.Abort()
		}
		d.finishRun(d.patternEnding(), "")
	default:
		d.finishRun(d.detector.Close(), "the host disconnected")
		if state := d.pipeline.state(); d.heat.hot && (state.NozzleC[state.Tool] > 0 || above(d.thermometer.NozzleTargetC, 0)) {
			d.alarm("warning", "the host disconnected in the middle of a print, and has left the heaters on")
		}
	}
}

// patternLooksOver reports whether a table's host, which never says that it is done, has stopped sending.
func (d *Daemon) patternLooksOver(s *stream.Session) bool {
	r := d.run
	return r != nil && r.file == nil && d.pipeline.isTable() && s.Quiet() && r.moves == r.tickMoves && time.Since(r.movedAt) > tickEvery
}

func (d *Daemon) patternEnding() receipts.Ending {
	const nearlyAll = 0.95 // hosts count lines in different ways
	if p := &d.progress; d.run.paused || float64(p.lines) < nearlyAll*float64(p.totalLines) {
		return receipts.Cancelled
	}
	return receipts.Done
}

// keepTime ticks while anything happens, and sleeps otherwise.
func (d *Daemon) keepTime(ctx context.Context) {
	for busy := true; ; {
		changed := d.Changed()
		if !sleep(ctx, tickEvery) {
			return
		}
		d.loop.Do(func(s *stream.Session) { busy = d.tick(s, time.Now()) })
		if !busy {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
}

// tick does what depends on the wall clock, and reports whether it must run again.
func (d *Daemon) tick(s *stream.Session, now time.Time) bool {
	if d.link.measure(s.Counters().Lines, now) {
		d.touch()
	}
	watching := d.watchTemperatures(s, now)
	r := d.run
	if r == nil {
		return d.settleRelay(s) || watching || d.link.linesPerS > 0
	}
	if r.moves != r.tickMoves || r.paused {
		r.tickMoves, r.movedAt = r.moves, now
	}
	if now.Sub(r.savedAt) >= receipts.SnapshotEvery {
		d.saveReceipt(receipts.Running, now)
	}
	d.followPause(s, now)
	switch {
	case d.run == nil || r.file != nil || !s.Quiet():
	case d.pipeline.isTable() && (r.atRest(now) || d.progress.complete()):
		d.finishRun(d.patternEnding(), "")
	case d.progress.complete() && now.Sub(r.movedAt) > patternGap:
		d.endRun(receipts.Done, "")
	case d.detector.Lapsing() && now.Sub(r.movedAt) > receipts.LapseAfter:
		d.finishRun(d.detector.Close(), "")
	}
	return true
}
