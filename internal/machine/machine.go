// Package machine knows what the printer or table is doing, and decides what
// to do about it. It has no I/O and no clock: Step takes an event and the time,
// and returns actions.
//
// Its state is a few parts, each in the file of its name: the link, the job,
// its pause, the heat and the SD card. What a part needs no other part for is
// that part's own method.
package machine

import (
	"errors"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/geom"
	"gproxy/internal/receipts"
	"gproxy/stream/event"
	"gproxy/stream/wire"
)

// Config is what a Machine is told once.
type Config struct {
	Table bool
	// Park is where the nozzle waits in a pause. Nil is where the print began.
	Park *geom.Point
	// IdleHeatLimit is how long heaters stay on for a host that has gone or is silent. 0 is for ever.
	IdleHeatLimit time.Duration
	// PauseOnAlarm pauses a print at an overhang that gating cannot cure.
	PauseOnAlarm bool
}

// Machine is one printer or table. It is not safe for concurrent use.
type Machine struct {
	config Config
	out    outbox
	now    time.Duration

	link     link
	activity event.Activity // at the last tick
	tickAt   time.Duration  // 0 while nothing can change by itself

	host     host
	job      job
	progress progress
	pause    pause
	heat     heat
	readings readings
	fan      fanGuard
	card     card
}

// New returns a machine with no controller.
func New(config Config) *Machine {
	return &Machine{config: config, link: link{dialect: dialect.Unknown}, activity: event.Activity{Standing: true}}
}

// Step takes an event. The actions are valid until the next Step. An error is for whoever asked, and means that nothing was done.
func (m *Machine) Step(e Event, now time.Duration) (actions *Actions, err error) {
	m.now, m.out.Actions = now, Actions{Events: m.out.Events[:0], Orders: m.out.Orders[:0]}
	if m.tickAt == 0 || m.tickAt > now+tickEvery {
		m.tickAt = max(now, 1) // to see what the event has changed, without another wake-up
	}
	switch e := e.(type) {
	case *Line:
		m.take(e)
	case Heard:
		m.hear(event.Event(e))
		m.leaveHeatToCard()
	case Tick:
		m.tick(event.Activity(e))
	case Findings:
		m.report(e)
	case Press:
		err = m.press(e)
	case HostAttached:
		m.attachHost(bool(e))
	case Announced:
		err = m.announce(e)
	case FileWanted:
		m.askCard()
		if e.Locate {
			m.askPosition()
		}
	case FileBegan:
		err = m.beginFile(e)
	case FileRetimed:
		m.progress.timeline = e.Timeline
	case FileRead:
		m.endFile(e.Err)
	case LeftOn:
		m.heat.ours, m.card.byteRead = m.heat.ours|e.Heaters, e.CardByte
		m.cool()
	case Leaving:
		m.leave(e.Now)
	}
	return &m.out.Actions, err
}

const (
	// tickEvery is how often a machine at work is looked at.
	tickEvery = 250 * time.Millisecond
	// watchEvery is the same for one that stands, and is hot or in a feed hold.
	watchEvery = time.Second
)

// NextTick returns when a Tick is due, or 0 if none is.
func (m *Machine) NextTick() time.Duration { return m.tickAt }

// tick follows the machine, and sets the next by what it waits for: one that stands cold waits only for its deadlines.
func (m *Machine) tick(a event.Activity) {
	m.activity = a
	var dueAt wire.Timer
	if m.link.state == ready {
		m.progress.follow(a.LinesBehind, m.now)
		m.watchMotion()
		m.watchHost()
		m.watchPause()
		m.watchEnding()
		dueAt = m.poll()
	}
	m.watchIdleHeat()
	dueAt = wire.Earliest(dueAt, m.readings.expire(m.now))
	switch {
	case m.link.state == ready && (m.job.phase != noJob || !a.Standing || m.host.request.button != ""),
		m.link.state == relaying && a.HostSilentFor < tickEvery:
		dueAt = wire.Timer(m.now + tickEvery)
	case m.heat.ours != 0 || a.Held:
		dueAt = wire.Earliest(dueAt, wire.Timer(m.now+watchEvery))
	}
	m.tickAt = time.Duration(dueAt)
}

func (m *Machine) press(button Press) error {
	switch {
	case button == Dismiss:
		m.out.problem = ""
	case button == Cool:
		return m.coolOnRequest()
	case m.card.state >= cardPrinting:
		return errCardsOwn
	case m.link.state != ready:
		return errNoJob
	case button == Resume && m.pause.by == byFirmware:
		return m.resumeFirmware()
	case m.host.attached && !m.draws():
		// Also with no job yet, since one that is heating up does not show.
		// Holding the lines back instead would leave a hot nozzle on the part.
		m.askHost(button)
	case m.job.phase == noJob && !m.activity.Held:
		return errNoJob
	case button == Pause:
		return m.pauseJob()
	case button == Resume:
		m.resumeJob()
	default:
		m.stopJob(receipts.Cancelled, "")
	}
	return nil
}

var errNoJob = errors.New("no job is running")

// draws reports whether the machine may simply stop where it is, having nothing hot.
func (m *Machine) draws() bool { return m.config.Table || m.link.dialect.Family == dialect.FamilyGRBL }

// report passes on what a rule has to say.
func (m *Machine) report(f Findings) {
	for _, e := range f.Events {
		if e.Type.IsGate() && !f.Applied {
			e.Message = Would(e.Message, e.Alarm)
		}
		if !e.Alarm {
			m.out.tell(e.Type, "%s", e.Message)
			continue
		}
		m.out.alarm(e.Type, "%s", e.Message)
		if m.config.PauseOnAlarm && m.job.phase == running && f.Applied && m.pause.phase == notPaused {
			_ = m.press(Pause) // too late is no fault
		}
	}
}

// Would words what a gate has done as what it would do, where nothing is changed. An alarm holds in any mode.
func Would(message string, alarm bool) string {
	if alarm {
		return "nothing is changed, and gating would not cure this: " + message
	}
	return "nothing is changed; in active mode it would be: " + message
}

// leave makes the machine safe to be left alone.
func (m *Machine) leave(now bool) {
	if now {
		m.heat.leave(&m.out, m.link.dialect, true)
		return
	}
	if m.draws() && (m.pause.by == byOwner || m.activity.Held && m.job.phase != noJob) {
		m.out.order(abort) // or the next start would find the rest of this pattern behind a feed hold
	}
	if m.patternLooksOver() {
		m.endJob(m.patternEnding(), "")
	}
	if m.config.Table {
		m.out.order(restore) // the last stroke may have been an edge, with its feed and acceleration
	}
	m.cool()
	m.heat.leave(&m.out, m.link.dialect, false)
	m.endJob(receipts.Failed, "gproxy stopped")
	m.concludeJob()
}
