package machine

import (
	"errors"
	"time"

	"gproxy/gcode"
	"gproxy/internal/status"
	"gproxy/stream/event"
)

// pausePhase is where a job stands between running and paused.
//
//	notPaused ─► (gproxy's own print: wanted) ─► stopping ─► paused ─► notPaused
type pausePhase uint8

const (
	notPaused pausePhase = iota
	wanted               // once the way back is known
	stopping             // no more of the job is sent
	paused               // and the machine stands
)

// pauser is whose pause it is, and so who can end it.
type pauser uint8

const (
	byNobody   pauser = iota
	byOwner           // gproxy's buttons
	byHost            // it has stopped sending, or has held GRBL's feed
	byFirmware        // which says when it resumes
	byCommand         // one that waits for the user, until its ok
)

const (
	keepAwakeEvery = 2 * time.Second
	// nudgeEvery is half the time after which Marlin frees its motors.
	nudgeEvery = time.Minute
)

type pause struct {
	phase pausePhase
	by    pauser

	// Of gproxy's own print.
	park     parking
	targets  targets // to resume at
	entered  bool    // the firmware has been told to pause too
	firmware bool    // and has said that it did
	since    time.Duration
	wokenAt  time.Duration
}

// stopFor starts a pause, unless there is one.
func (m *Machine) stopFor(by pauser) {
	if m.pause.phase == notPaused && m.job.isOpen() {
		m.pause = pause{phase: stopping, by: by, since: m.now}
	}
}

func (m *Machine) goOn() {
	if m.pause.phase == paused {
		m.out.tell(status.EventResumed, "%s goes on", m.jobName())
	}
	m.pause = pause{}
}

func (m *Machine) pauseJob() error {
	switch {
	case m.draws():
		m.out.hold(true)
		m.stopFor(byOwner)
		if m.job.phase == ending {
			m.pause.phase = stopping
		}
		m.pause.by, m.activity.Standing = byOwner, false
	case m.pause.phase != notPaused:
	case m.job.phase != running:
		return errors.New("the print is on its last moves")
	default:
		m.pause = pause{phase: wanted, by: byOwner}
		m.park()
	}
	return nil
}

// park stops gproxy's own print after the lines that it has taken, if it knows the way back.
func (m *Machine) park() {
	if j := &m.job; j.beads > 0 {
		if !knowsWayBack(j.state) {
			return
		}
		spot := j.firstBead
		if m.config.Park != nil {
			spot = *m.config.Park
		}
		spot.Z = max(j.topMM, j.state.Position.Z) + parkLiftMM
		m.pause.park = parkAt(spot, j.state)
		m.out.order(restore)
		m.out.send(m.pause.park.there...)
	}
	m.pause.phase, m.activity.Standing = stopping, false
}

func (m *Machine) resumeJob() {
	p := &m.pause
	switch {
	case m.draws():
		m.out.hold(false)
		m.activity.Held = false
	case p.by != byOwner:
		return
	default:
		m.out.send(m.reheatCommands(p.targets)...)
		if p.entered {
			m.out.send(m.link.dialect.Pause.Leave)
		}
		m.out.send(p.park.back...)
		if p.firmware {
			*p = pause{phase: paused, by: byFirmware} // the way back waits in the queue until it says that it has resumed
			return
		}
	}
	m.goOn()
}

func (m *Machine) resumeFirmware() error {
	leave := m.link.dialect.Pause.Leave
	if leave == "" {
		return errors.New("the printer paused by itself, so resume it at its display")
	}
	m.out.sendAhead("", leave)
	return nil
}

func (m *Machine) hearOfPause(kind event.Kind) {
	p, ownPrint := &m.pause, m.job.isFile()
	switch {
	case kind == event.Paused && p.by == byOwner && p.entered:
		p.firmware = true
	case kind == event.Paused && (p.by == byHost || p.by == byCommand):
		p.by = byFirmware
	case kind == event.Paused:
		m.stopFor(byFirmware)
	case kind == event.HostWentOn && p.by == byFirmware:
		p.by = byHost // until it lays plastic again
	case kind == event.PauseWanted && ownPrint:
		_ = m.pauseJob() // too late is no fault
	case kind == event.PauseWanted && m.job.isOpen() && p.phase == notPaused:
		m.host.request = request{Pause, m.now}
	case kind == event.HostWentOn || kind == event.PauseWanted:
	case p.by == byFirmware:
		m.goOn()
	case p.by == byOwner && ownPrint && (p.firmware || kind == event.ResumeWanted):
		p.entered, p.firmware = p.entered && !p.firmware, false
		m.resumeJob()
	}
}

// answersInPause reports whether the controller can be asked if it stands. One with other clients never stops listening.
func (m *Machine) answersInPause() bool {
	return m.pause.by != byFirmware || m.link.dialect.SharedConsole
}

// watchPause runs every tick.
func (m *Machine) watchPause() {
	p, a := &m.pause, &m.activity
	switch {
	case a.Held:
		m.stopFor(byHost)
	case p.by == byHost && m.config.Table && a.Moving:
		m.goOn()
	case m.link.running.Has(gcode.WaitsForUser|gcode.Pauses) && m.now-m.link.runningAt > briefRest:
		m.stopFor(byCommand)
	}
	// A firmware that has paused may answer nothing, so there the estimates and its busy messages say when it stands.
	blocked := !m.answersInPause() || p.by == byCommand
	switch {
	case p.phase == stopping && (a.Standing || blocked && !a.Moving && !a.Working && m.now-p.since > briefRest):
		p.phase, p.since, p.wokenAt = paused, m.now, m.now
		m.out.tell(status.EventPaused, "%s is paused", m.jobName())
		if p.by == byOwner && !m.draws() {
			m.enterOwnPause()
		}
	case p.phase == paused && p.by == byOwner && !m.draws():
		m.keepAwake()
	}
}

func (m *Machine) enterOwnPause() {
	m.pause.targets = m.heat.targets
	if enter := m.link.dialect.Pause.Enter; enter != "" {
		m.out.send(enter)
		m.pause.entered = true
	}
}

// keepAwake keeps the firmware's idle timer from freeing the motors, which would lose the position.
func (m *Machine) keepAwake() {
	p, command := &m.pause, m.link.dialect.Pause.KeepAwake
	switch sleptFor := m.now - p.wokenAt; {
	case m.activity.Busy:
	case command != "" && sleptFor >= keepAwakeEvery:
		p.wokenAt = m.now
		m.out.sendAhead("", command)
	case command == "" && !p.firmware && sleptFor >= nudgeEvery:
		p.wokenAt = m.now
		m.out.send(p.park.nudge...)
	}
}
