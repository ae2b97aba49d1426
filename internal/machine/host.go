package machine

import (
	"cmp"
	"errors"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/planner"
)

// A host never says that a job starts, pauses or ends. This file reads it from what the host sends, and from when it stops.

const (
	// briefRest without a command shows that a host has stopped, where it has a reason to.
	briefRest = 750 * time.Millisecond
	// pauseRest shows that where it has none.
	pauseRest = 3 * time.Second
	// patternGap is the rest after which a table's next move starts a new pattern.
	patternGap = 5 * time.Second
	// hostTimeout is how long a host may go on printing after it was asked to stop.
	hostTimeout = 10 * time.Second
)

type host struct {
	attached bool
	restarts bool // its last command may restart the controller, and take its USB port away
	unlocks  bool // it has sent what ends GRBL's alarm, and may draw without waiting for that
	request  request
	detector receipts.Detector // of a printer's jobs

	// Since its last bead or stroke, it has waited for the machine or asked where that is, as hosts do to pause or to finish.
	signedOff bool
	// When it last asked GRBL for its status, and last drew on after doing so.
	polledAt, drewOnAt time.Duration
	// It asks all the time, so an answer of Idle marks no end by itself.
	alwaysAsks bool
}

// request is what a printer's host has been asked to do, and has yet to.
type request struct {
	button Press // empty for none
	at     time.Duration
}

func (h *host) forgetJob() {
	h.detector.Close()
	h.request, h.alwaysAsks = request{}, false
}

// work takes a bead or a stroke.
func (h *host) work(now time.Duration) {
	if h.polledAt > h.drewOnAt {
		h.alwaysAsks, h.drewOnAt = h.alwaysAsks || h.drewOnAt != 0 && now-h.drewOnAt < pauseRest, now
	}
	h.signedOff, h.restarts = false, false
}

func (m *Machine) takeFromHost(l *gcode.Line, d *planner.Decision) {
	h := &m.host
	works := d.Effect == gcode.Moved && d.State.Move.Extrudes()
	if m.config.Table {
		works = len(d.Stretches) > 0 && (!m.link.locked || h.unlocks)
		if works && !m.job.isOpen() {
			m.beginJob(status.FromHost)
			h.polledAt = 0
		}
	} else {
		m.findPrint(l, d)
	}
	traits := l.Traits()
	if works {
		h.work(m.now)
		if m.pause.by == byHost && !m.activity.Held {
			m.goOn()
		}
	} else if l.Code != gcode.Blank {
		h.signedOff = h.signedOff || traits.Has(gcode.Drains|gcode.Pauses|gcode.FreesMotors|gcode.ReportsPosition)
		h.restarts, h.unlocks = traits.Has(gcode.Restarts), h.unlocks || traits.Has(gcode.Unlocks)
	}
}

func (m *Machine) findPrint(l *gcode.Line, d *planner.Decision) {
	boundary := m.host.detector.Step(l, d)
	if boundary.Ended != receipts.Running {
		next := m.host.detector // which has already seen the next job's first bead
		if m.pause.by == byFirmware {
			m.out.order(abort)
		}
		m.endJob(boundary.Ended, "")
		m.host.detector = next
	}
	if boundary.Started {
		m.beginJob(status.FromHost)
	}
}

// hostsEnding is how the job has ended if the host sends no more of it.
func (m *Machine) hostsEnding() receipts.Ending {
	if m.config.Table {
		return m.patternEnding()
	}
	return cmp.Or(m.host.detector.Close(), receipts.Cancelled)
}

func (m *Machine) patternEnding() receipts.Ending {
	if m.pause.by == byOwner || m.activity.Held || m.progress.short() {
		return receipts.Cancelled
	}
	return receipts.Done
}

func (m *Machine) attachHost(attached bool) {
	m.progress.mark()
	m.host.attached, m.host.restarts = attached, false
	if attached {
		return
	}
	switch {
	case m.job.isFile():
	case !m.job.isOpen():
		m.host.forgetJob()
		m.progress.abandon()
	case m.config.Table:
		if m.pause.by == byOwner {
			m.out.order(abort)
		}
		m.endJob(m.patternEnding(), "")
	default:
		// Its heaters stay on for a while, as on a bare cable: it may come back.
		m.endJob(m.hostsEnding(), "the host disconnected")
		if m.job.ending != receipts.Done && m.heat.ours&gcode.Nozzles != 0 {
			m.out.alarm(status.EventWarning, "the host disconnected in the middle of a print, and has left the heaters on")
		}
	}
}

func (m *Machine) announce(a Announced) error {
	switch open := m.job.isOpen(); {
	case m.job.isFile():
		return errors.New("gproxy is sending a file of its own")
	case open && m.config.Table && m.progress.totalLines > 0:
		m.endJob(m.patternEnding(), "") // the next pattern of a playlist
	case open && a.Name != "" && m.progress.name != "" && a.Name != m.progress.name:
		m.endJob(m.hostsEnding(), "the host announced another job")
	}
	if !m.job.isOpen() {
		m.progress = progress{}
	}
	m.progress.name, m.progress.totalLines = a.Name, a.Lines
	return nil
}

func (m *Machine) askHost(button Press) {
	if button == Pause && m.pause.phase != notPaused {
		return
	}
	m.out.tellHost(button)
	m.host.request = request{button, m.now}
	if button == Resume {
		m.host.request = request{} // it has resumed once it prints again
	}
}

// watchHost runs every tick.
func (m *Machine) watchHost() {
	m.watchRequest()
	if m.job.phase != running || m.job.source != status.FromHost || m.activity.Busy {
		return
	}
	switch idleFor := m.activity.IdleFor; {
	case m.config.Table:
		m.watchPattern()
	case m.progress.complete():
		if idleFor > patternGap {
			m.endJob(receipts.Done, "")
		}
	case m.host.detector.Lapsing() && idleFor > receipts.LapseAfter:
		m.endJob(m.hostsEnding(), "")
	case idleFor > pauseRest || idleFor > briefRest && (m.host.request.button == Pause || m.host.detector.Paused()):
		m.stopFor(byHost)
	}
}

// watchRequest sees whether a printer's host does as it was asked.
func (m *Machine) watchRequest() {
	r, a := &m.host.request, &m.activity
	resting := !a.Busy && a.IdleFor > briefRest
	switch {
	case r.button == "":
	case r.button == Pause && (m.pause.phase != notPaused || resting && !m.job.isOpen()):
		*r = request{}
	case r.button == Cancel && resting && m.now-r.at > briefRest && !m.job.isOpen() && m.heat.ours&gcode.Nozzles == 0:
		*r = request{}
	case r.button == Cancel && resting && min(a.IdleFor, m.now-r.at) > hostTimeout:
		// Its script normally ends the job. Without one, it has merely stopped sending.
		m.cool()
		m.endJob(receipts.Cancelled, "")
	case m.link.running != 0 || a.Busy && a.IdleFor > pauseRest:
		r.at = m.now // it can do nothing until it has its ok
	case !resting && m.now-r.at > hostTimeout:
		m.out.alarm(status.EventPauseIgnored, "the host ignored // action:%s and is still printing: %[1]s it there", r.button)
		*r = request{}
	}
}

// watchPattern tells the end of a pattern from a pause. Only at an end does Dune Weaver wait to hear Idle.
func (m *Machine) watchPattern() {
	a := &m.activity
	showsPauses := m.link.dialect.Family == dialect.FamilyGRBL && !m.host.signedOff || m.progress.short()
	switch {
	case !a.Standing || a.Held || m.pause.by == byOwner:
	case m.progress.complete() || !showsPauses && a.IdleFor > patternGap:
		m.endJob(m.patternEnding(), "")
	case showsPauses && a.IdleFor > pauseRest:
		m.stopFor(byHost)
	}
}

// noteRest takes GRBL's word that it is idle. A host that has waited for that starts its next pattern at once.
func (m *Machine) noteRest() {
	h := &m.host
	if !m.config.Table || m.job.phase != running || m.job.source != status.FromHost || h.polledAt <= h.drewOnAt || m.now-h.polledAt > tickEvery {
		return
	}
	h.signedOff = true
	if !h.alwaysAsks && m.pause.by != byOwner && !m.progress.short() {
		m.endJob(receipts.Done, "")
	}
}

// patternLooksOver reports whether a table's host has stopped sending.
func (m *Machine) patternLooksOver() bool {
	return m.config.Table && m.job.source == status.FromHost && !m.activity.Busy && m.activity.IdleFor > briefRest
}
