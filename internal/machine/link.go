package machine

import (
	"strings"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/stream/event"
)

type linkState uint8

const (
	away linkState = iota // absent, or being identified
	ready
	relaying
	halted // until it has been identified again
)

// link is what the controller has said of itself.
type link struct {
	state   linkState
	dialect *dialect.Dialect
	locked  bool // GRBL is in alarm, and moves only to home

	// The last command, other than a move or a setting, if it has yet to be acknowledged.
	running   gcode.Traits
	runningAt time.Duration
	checkedAt time.Duration

	unknown map[string]bool // a file's commands that have been reported as not understood
}

func (m *Machine) hear(e event.Event) {
	text := m.link.dialect.Explain(status.Printable(e.Text))
	switch e.Kind {
	case event.Connected:
		m.connected(e.Controller)
	case event.Relaying:
		m.link.state = relaying
	case event.Closed, event.Reset, event.Restarted, event.Failed, event.Halted:
		m.loseLink(e.Kind, text)
	case event.EmergencyStop:
		m.endJob(receipts.Cancelled, "emergency stop")

	case event.Started:
		m.started(parse(e.Text))
	case event.Finished:
		m.finished(parse(e.Text))
	case event.Marked:
		m.reach(e.Mark)
	case event.Error:
		m.out.tell(status.EventControllerError, "%s", text)
	case event.Unknown:
		m.link.noteUnknown(&m.out, text)
	case event.FileRefused:
		m.refuseFile(e.Number, text)
	case event.Alarm:
		m.out.tell(status.EventControllerError, "%s", text)
		m.endJob(receipts.Failed, "the controller raised "+text)
		m.host.unlocks = false
	case event.Locked:
		m.link.locked, m.host.unlocks = true, false
	case event.Unlocked:
		m.link.locked = false

	case event.Paused, event.Resumed, event.PauseWanted, event.ResumeWanted, event.HostWentOn:
		m.hearOfPause(e.Kind)
	case event.Cancelled:
		m.cancelledAtDisplay()
	case event.Temperatures:
		m.noteTemperatures(e.Readings)
	case event.CardSelected, event.CardProgress, event.CardPaused, event.CardIdle, event.CardDone:
		m.card.hear(e, &m.heat, m.link.dialect, m.now)

	case event.HostStopped:
		m.endJob(receipts.Cancelled, text)
	case event.HostRenumbered:
		m.progress.mark()
	case event.HostPolled:
		m.host.polledAt = m.now
	case event.Located:
		m.noteRest()
	case event.Warning:
		m.out.tell(status.EventWarning, "%s", text)
	}
}

func (m *Machine) connected(c *event.Controller) {
	if m.link.state == halted {
		m.out.problem = "" // its advice has been taken
	}
	m.link = link{state: ready, dialect: c.Dialect}
	m.card.absent = c.NoCard || m.draws()
	for tool := range c.Nozzles {
		m.heat.known |= gcode.Nozzle(tool)
	}
	if m.heat.phase == coolingDue {
		m.switchOffUnlessCardPrints() // it has just been asked
	}
	if c.Held && m.config.Table {
		m.out.order(abort)
		m.out.tell(status.EventWarning, "the table was found in a feed hold, so the rest of its old pattern is dropped")
	}
	if c.Dialect.Family == dialect.FamilyMarlin { // GRBL has said so already
		m.askPosition()
	}
}

// askPosition has a table say where it stands.
func (m *Machine) askPosition() {
	switch {
	case !m.config.Table || m.link.state != ready:
	case m.link.dialect.Family == dialect.FamilyMarlin:
		m.out.send("M114")
	default:
		m.out.order(check)
	}
}

// loseLink stops the job, since nobody knows what the controller has run.
func (m *Machine) loseLink(how event.Kind, why string) {
	wasHalted, wasUsed := m.link.state == halted, m.job.phase == running || m.heat.ours != 0
	m.link = link{dialect: m.link.dialect}
	if wasHalted || how == event.Halted {
		m.link.state = halted
	}
	m.activity, m.readings, m.card = event.Activity{Standing: true}, readings{}, card{byteRead: m.Hot().CardByte}
	m.heat.interrupt()

	switch how {
	case event.Restarted:
		m.endJob(m.hostsEnding(), why)
	case event.Reset:
		m.out.tell(status.EventControllerReset, "%s", why)
	case event.Failed:
		why = "the link failed" + status.Because(why)
		m.out.tell(status.EventControllerError, "%s", why)
	case event.Halted:
		why = "the controller halted" + status.Because(why)
	case event.Closed:
		// A bare cable's port would be gone too, and printcore would otherwise wait for ever.
		if wasUsed && !wasHalted && m.host.attached && !m.host.restarts {
			m.out.HangUp = true
		}
	}
	m.endJob(receipts.Failed, why)
	m.concludeJob()
	if how == event.Halted && !wasHalted {
		m.out.alarm(status.EventControllerError, "%s; reconnect the host, or run gproxy reset", why)
	}
	m.cool()
}

func parse(command string) *gcode.Line {
	var l gcode.Line
	l.Parse([]byte(command))
	return &l
}

// started takes a command that has gone out.
func (m *Machine) started(l *gcode.Line) {
	m.link.running, m.link.runningAt = l.Traits(), m.now
	m.heat.started(l)
	if _, targetC := l.Heating(m.heat.tool); targetC != 0 {
		// The next job is heating up, so the last one and its alarm are over.
		m.concludeJob()
		if m.job.phase == noJob {
			m.out.problem = ""
		}
	}
}

// finished takes a command that has been acknowledged.
func (m *Machine) finished(l *gcode.Line) {
	m.link.running, m.link.locked = 0, m.link.locked && !l.Traits().Has(gcode.Homes)
	m.heat.finished(l)
	m.card.ran(l.Traits(), m.now)
	if m.pause.by == byCommand {
		m.goOn()
	}
}

func (m *Machine) reach(mark event.Mark) {
	switch mark {
	case polled:
		m.readings.asked = false
	case cardAsked:
		m.card.asking = false
		if m.heat.phase == askingCard {
			m.switchOffUnlessCardPrints()
		}
	case cold:
		m.heat.confirmOff(&m.out)
	case fileRan:
		m.fileRan()
	}
}

// watchMotion asks the controller whether it stands, whenever that matters and is in doubt.
func (m *Machine) watchMotion() {
	const grblEvery = 450 * time.Millisecond
	a := &m.activity
	var ask bool
	if m.link.dialect.Family == dialect.FamilyGRBL {
		ask = (!a.Standing || a.Held) && m.now-m.link.checkedAt >= grblEvery
	} else {
		// Its answer drains the planner, so Marlin is asked only when no more moves are expected.
		expectsRest := m.pause.phase == stopping && m.answersInPause() || m.job.phase == ending && (m.job.source == status.FromFile || a.IdleFor > briefRest) ||
			m.config.Table && a.IdleFor > briefRest
		ask = !a.Standing && !a.Busy && expectsRest
	}
	if ask {
		m.link.checkedAt = m.now
		m.out.order(check)
	}
}

func (l *link) noteUnknown(out *outbox, command string) {
	name, _, _ := strings.Cut(command, " ")
	if !l.unknown[name] {
		if l.unknown == nil {
			l.unknown = map[string]bool{}
		}
		l.unknown[name] = true
		out.tell(status.EventWarning, "the controller does not know %q", command)
	}
}
