package daemon

import (
	"errors"
	"time"

	"gproxy/internal/receipts"
	"gproxy/stream"
)

// hostPatience is how long a host may go on printing after it was asked to pause.
const hostPatience = 10 * time.Second

// pause is where a job stands between running and paused.
type pause struct {
	paused    bool
	byPrinter bool // the firmware has parked, and will say when it resumes
	pauseSoon bool // an alarm asks for it, or gproxy's own print waits for a known position

	beadsAtTick int64
	unpark      []string
}

// request is what a printer's host has been asked to do, and has yet to.
type request struct {
	action string // empty for none
	at     time.Time
}

// press runs pause, resume or cancel.
func (d *Daemon) press(s *stream.Session, button string) error {
	switch r := d.run; {
	case s.PrintingSD():
		return errors.New("the print is from the SD card, which gproxy never touches")
	case r != nil && r.byPrinter && button == "resume":
		return errors.New("the printer paused by itself, so resume it at its display")
	case r != nil && r.paused && button == "pause":
	case !d.pipeline.isTable() && s.HostAttached() && !d.relaying:
		// Also with no job yet, since one that is heating up does not show.
		// Holding the lines back instead would leave a hot nozzle on the part.
		d.askHost(s, button)
	case r == nil:
		return errors.New("no job is running")
	case button == "pause":
		return d.pauseJob(s)
	case button == "resume":
		d.resumeJob(s)
	default:
		d.cancelJob(s)
	}
	return nil
}

func (d *Daemon) askHost(s *stream.Session, action string) {
	s.Tell("// action:" + action) // Pronterface needs the space
	if d.asked = (request{action, time.Now()}); action == "resume" {
		d.asked = request{} // it has resumed once it prints again
	}
	if r := d.run; r != nil {
		r.beadsAtTick = r.beads
	}
}

// pauseJob, resumeJob and cancelJob are for a table, or for gproxy's own print.
func (d *Daemon) pauseJob(s *stream.Session) error {
	switch r := d.run; {
	case d.pipeline.isTable():
		s.Hold(true)
		d.setPaused(true)
	case r.file == nil || r.file.allSent:
		return errors.New("the print is on its last moves")
	default:
		r.pauseSoon = true
		d.parkIfAsked(s)
	}
	return nil
}

func (d *Daemon) resumeJob(s *stream.Session) {
	r := d.run
	if d.pipeline.isTable() {
		s.Hold(false)
	}
	s.Queue(r.unpark...)
	r.unpark, r.pauseSoon = nil, false
	d.setPaused(false)
}

func (d *Daemon) cancelJob(s *stream.Session) {
	d.timeFile(s)
	if d.pipeline.isTable() {
		s.Abort()
		d.hangUp(s) // or it would draw on from the wrong place
	} else {
		s.Discard()
		s.HeatersOff()
		s.Queue("M107")
		// Also when paused, since the way to the park position may just have been discarded.
		if d.run.beads > 0 {
			s.Queue("G21", "G91", moveCommand(parkZMMS, word('Z', parkLiftMM)))
			d.pipeline.planner.Reset(d.link.dialect)
			s.Queue(d.pipeline.state().ModeCommands()...)
		}
	}
	d.endRun(receipts.Cancelled, "")
}

func (d *Daemon) setPaused(paused bool) {
	if d.run.paused == paused {
		return
	}
	if d.run.paused = paused; paused {
		d.Tell("paused", "%s is paused", d.jobName())
	} else {
		d.Tell("resumed", "%s goes on", d.jobName())
	}
}

func (d *Daemon) printerPaused(paused bool) {
	if r := d.run; r != nil {
		r.byPrinter, r.beadsAtTick = paused, r.beads
		d.setPaused(paused || r.unpark != nil)
	}
}

// followPause runs every tick, and watches whether a printer's host does as it was asked.
func (d *Daemon) followPause(s *stream.Session, now time.Time) {
	r := d.run
	if r.pauseSoon {
		r.pauseSoon = false
		_ = d.press(s, "pause") // too late is no fault
	}
	if r.file != nil || d.pipeline.isTable() || r.byPrinter {
		return
	}
	printing := r.beads != r.beadsAtTick
	r.beadsAtTick = r.beads
	switch asked := d.asked.action != ""; {
	case printing && r.paused:
		d.setPaused(false)
	case asked && !printing && d.asked.action == "cancel":
		// Its script normally ends the job. Without one, it has merely stopped sending.
		if s.Quiet() && now.Sub(r.movedAt) > hostPatience {
			d.coolDown(s)
			d.endRun(receipts.Cancelled, "")
		}
	case d.detector.Paused(), asked && !printing && s.Quiet():
		d.asked = request{}
		d.setPaused(true)
	case asked && printing && now.Sub(d.asked.at) > hostPatience:
		d.requestIgnored()
	}
}

// followEarlyRequest is followPause before a job has shown, and reports whether it must run again.
func (d *Daemon) followEarlyRequest(s *stream.Session, now time.Time) bool {
	const pollsPerS = 2
	switch sending := d.link.linesPerS > pollsPerS; {
	case d.asked.action == "":
	case !sending && s.Quiet():
		d.asked = request{}
	case !sending:
		d.asked.at = now // it may be waiting for a heater
	case now.Sub(d.asked.at) > hostPatience:
		d.requestIgnored()
	}
	return d.asked.action != ""
}

func (d *Daemon) requestIgnored() {
	d.alarm("pause_ignored", "the host ignored // action:%s and is still printing: %[1]s it there", d.asked.action)
	d.asked = request{}
}
