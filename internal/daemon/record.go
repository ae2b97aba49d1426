package daemon

import (
	"fmt"
	"time"

	"gproxy/gcode"
	"gproxy/internal/job"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/planner"
	"gproxy/planner/overhang"
)

// recordKeeper holds the receipt and the modelled times of the job that is running, or was last.
type recordKeeper struct {
	pipeline *pipeline
	writer   *receipts.Writer
	// reloadWeights gives a rule that outlives many jobs the fit that is installed now.
	reloadWeights func(*overhang.Rule)

	isOpen   bool
	recorder *receipts.Recorder // nil on a table
	times    times
}

// times are a job's modelled seconds: as it came, as it has run, and as active mode would have run it.
type times struct {
	ownS, runS, activeS float64
	applied, observed   bool // some of it

	clockOwnS, clockActiveS float64 // the pipeline's, when they were last counted
}

// count adds what the pipeline has taken since, all of it in the mode that is in force.
func (t *times) count(p *pipeline) {
	ownS, activeS := p.clock.Seconds()
	ownS, activeS, t.clockOwnS, t.clockActiveS = ownS-t.clockOwnS, activeS-t.clockActiveS, ownS, activeS
	t.ownS, t.activeS = t.ownS+ownS, t.activeS+activeS
	if p.applies() {
		t.runS, t.applied = t.runS+activeS, true
	} else {
		t.runS, t.observed = t.runS+ownS, true
	}
}

func (t *times) describe() string {
	text := "modelled time " + job.DescribeTimes(t.ownS, t.runS)
	if !t.applied {
		text += fmt.Sprintf("; nothing was changed; in active mode it would have been %s", job.DescribeTimes(t.activeS, t.activeS))
	}
	return text
}

func (r *recordKeeper) open(name string, file *playing, firmware string) {
	p := r.pipeline
	r.isOpen, r.recorder, r.times = true, nil, times{}
	r.times.clockOwnS, r.times.clockActiveS = p.clock.Seconds()
	if p.isTable() {
		p.trail.Restart()
		return
	}
	if file == nil {
		r.recorder = receipts.NewRecorder(status.FromHost, time.Now())
		r.reloadWeights(p.overhang)
	} else {
		r.recorder = receipts.NewRecorder(status.FromFile, time.Now())
		r.recorder.SetAdded(file.Report.Waves, file.Report.Delays)
	}
	r.recorder.Rule, r.recorder.Machine, r.recorder.Firmware = p.overhang, p.settings.Name, firmware
	r.save(name, receipts.Running)
}

func (r *recordKeeper) observe(line *gcode.Line, d *planner.Decision) {
	if r.recorder != nil {
		r.recorder.Applied = r.pipeline.applies()
		r.recorder.Observe(line, d)
	}
}

// keepUp counts the times, and saves the receipt if that is due. Call it before the mode changes.
func (r *recordKeeper) keepUp(name string) {
	if r.isOpen {
		r.times.count(r.pipeline)
	}
	if r.recorder != nil && r.recorder.Due(time.Now()) {
		r.save(name, receipts.Running)
	}
}

func (r *recordKeeper) save(name string, ending receipts.Ending) {
	if r.recorder != nil {
		r.recorder.Job = name
		r.writer.Save(r.recorder.Snapshot(ending, time.Now()))
	}
}

// close returns what the rule has to say at the end of the job.
func (r *recordKeeper) close(name string, file *playing, ending receipts.Ending) (findings []planner.Event) {
	p := r.pipeline
	if ending == receipts.Done {
		p.planner.EndJob()
		findings = p.planner.Decision().Events
		r.save(name, ending)
	} else {
		// A layer that was cut short is not judged: a bridge that has yet to land would count as a cantilever.
		r.save(name, ending)
		p.planner.EndJob()
	}
	p.clock.Stop()
	r.times.count(p)
	if file != nil && ending == receipts.Done && !r.times.observed {
		r.times.ownS = file.Report.SecondsBefore // before waves and trimming too
	}
	r.isOpen, r.recorder = false, nil
	return findings
}
