package daemon

import (
	"cmp"
	"time"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/receipts"
	"gproxy/planner"
	"gproxy/stream"
)

const (
	// lookAheadMoves is as many moves as a firmware may still be running after its last ok.
	lookAheadMoves = 32
	// patternGap is the rest after which a host's next move starts a new pattern.
	patternGap = 5 * time.Second
)

// run is the job in progress.
type run struct {
	file     *fileRun           // nil under a host
	recorder *receipts.Recorder // nil on a table

	startBeforeS, startAfterS float64 // on the pipeline's clock
	pause
	resting bool // a table's host has stopped short of the lines that it announced

	moves, beads int64
	recentS      [lookAheadMoves]float64 // of the last moves, at their feed
	// Where the print began, which is off the part, and the highest bead.
	firstBead geom.Point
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
	r := &run{file: file, movedAt: now}
	r.startBeforeS, r.startAfterS = d.pipeline.clock.Seconds()
	d.run, d.problem = r, ""
	d.progress.begin()
	if d.pipeline.isTable() {
		d.pipeline.trail.Restart()
	} else {
		r.recorder = receipts.NewRecorder(r.source(), now)
		r.recorder.Rule = d.pipeline.overhang
		if file != nil {
			r.recorder.SetAdded(file.Report.Waves, file.Report.Delays)
		} else {
			d.reloadWeights(d.pipeline.overhang)
		}
		r.recorder.Machine, r.recorder.Firmware = d.cfg.Machine.Name, d.link.firmware
		d.saveReceipt(receipts.Running, now)
	}
	d.Tell("job_started", "%s started", d.jobName())
}

func (d *Daemon) jobName() string { return cmp.Or(d.progress.name, "the host's job") }

func (d *Daemon) saveReceipt(ending receipts.Ending, now time.Time) {
	if r := d.run; r.recorder != nil {
		r.recorder.Job = d.progress.name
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
	if file := d.run.file; file != nil && ending == receipts.Done {
		beforeS = file.Report.SecondsBefore // before waves and trimming too
	}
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
		d.Tell("job_done", "%s is done: %s", d.jobName(), times)
	case receipts.Cancelled:
		d.Tell("job_cancelled", "%s was cancelled%s", d.jobName(), because(why))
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
		d.asked = request{}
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
	if d.run.paused || d.progress.short() {
		return receipts.Cancelled
	}
	return receipts.Done
}
