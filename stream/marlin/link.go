// Package marlin is the controller's side of the protocol for Marlin and the
// firmwares that talk like it: line numbers, checksums and requests to resend.
package marlin

import (
	"bytes"
	"strconv"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// phase is what a Link is waiting for.
type phase uint8

const (
	linkIdle     phase = iota
	linkWaiting        // the ok to the one line in flight
	linkSettling       // the end of the replies to a damaged line
	linkProbing        // the answer to a numbered M105
	linkDraining       // the oks to further probes, after one was answered
	linkErasing        // the echo of the marker sent behind an erasure
	linkAsking         // the complaint about a lone N, which names the line wanted
	linkLocating       // the answer to M114, from a firmware that checks no numbers
)

// Firmware is what a controller has turned out to be.
type Firmware struct {
	Dialect      *dialect.Dialect
	Erases       bool // backspace works
	SkipsNumbers bool // a line out of sequence runs
	AnswersBlank bool // a blank line earns an ok
	RoundTrip    time.Duration
}

// Listener takes what is not the link's own business.
type Listener interface {
	// Heard takes a line, and the command that was in flight if the line may be about it.
	Heard(line []byte, kind ReplyKind, during *queue.Command)
	// Restarted takes the line that shows it, if one does.
	Restarted(line []byte)
	Halted(reason string)
	// Failed says that what has run can no longer be known.
	Failed(reason string)
}

// Link sends to a controller of the Marlin family. One terminated line
// is in flight at a time; the next may wait behind it without its newline.
// This file and staging.go are the flow without faults, and recovery.go is the rest.
type Link struct {
	*wire.Bus
	history
	queue    *queue.Queue
	listener Listener
	timeouts timeouts
	recovery recovery
	demand   demand

	phase   phase
	timer   wire.Timer
	sentAt  time.Duration
	heardAt time.Duration

	erases       bool // backspace works
	canStage     bool
	staged       bool // line next-1 is in the controller without its last digit and newline
	unverified   bool // lines were staged since the controller last said where it stands
	calm         int  // lines to go before staging again
	checks       bool // a line out of sequence is refused, so an answered probe proves the lines before it
	answersBlank bool // a blank line earns an ok
	numbersOKs   bool // oks carry the line's number
	plainProbeOK bool // the ok to M105 looks like any other
	markers      int
	staging      []byte
	// silent holds the settings that were last answered with ok alone, so that a move may be staged behind them.
	silent map[gcode.Code]bool

	complaint complaint
}

// NewLink starts a link. With staging, a move may wait in the controller behind the one in flight.
func NewLink(bus *wire.Bus, q *queue.Queue, listener Listener, f Firmware, staging bool) *Link {
	acks := &f.Dialect.Acks
	m := &Link{
		Bus: bus, queue: q, listener: listener, history: history{dialect: f.Dialect},
		erases: f.Erases, canStage: f.Erases && staging, checks: !f.SkipsNumbers, answersBlank: f.AnswersBlank, plainProbeOK: acks.PlainM105,
		timeouts: timeouts{roundTrip: f.RoundTrip, omitsOK: acks.NoOKOnResend}, heardAt: bus.Now, silent: map[gcode.Code]bool{},
	}
	q.AcksEarly = !acks.DeepBuffer
	m.renumber()
	return m
}

// renumber starts a new sequence. The probe behind the M110 proves that it took.
func (m *Link) renumber() {
	m.done, m.next = startNumber+1, startNumber+1
	m.recovery = recovery{rounds: m.recovery.rounds, renumbering: true, unsure: true}
	if m.dialect.Acks.Unnumbered {
		m.probe()
		return
	}
	SendNumbered(m.Bus, startNumber, "M110 N"+strconv.Itoa(startNumber))
	m.await(linkWaiting, m.timeouts.brief())
}

func (m *Link) await(next phase, wait time.Duration) {
	m.phase, m.timer = next, m.After(wait)
}

// Quiet reports whether nothing is in flight or in doubt.
func (m *Link) Quiet() bool { return m.phase == linkIdle && m.done == m.next && !m.unverified }

// Deadline returns when Tick is next due.
func (m *Link) Deadline() wire.Timer { return wire.Earliest(m.timer, m.complaint.timer) }

// UnendedOK returns how long an ok may wait for its newline.
func (m *Link) UnendedOK() time.Duration { return 2 * m.timeouts.settle() }

func (m *Link) parked() bool {
	return m.queue.Parking == queue.Paused || m.queue.Parking == queue.Blocked
}

// Pump sends what can be sent.
func (m *Link) Pump() {
	if m.staged && m.queue.Gated() {
		m.resync()
	}
	if m.phase == linkIdle {
		m.sendNext()
	}
	if m.phase == linkWaiting && m.canStage && !m.staged {
		m.stageNext()
	}
}

func (m *Link) sendNext() {
	if m.done == m.next {
		c := m.queue.Peek()
		for ; c != nil && len(c.Text) == 0; c = m.queue.Peek() {
			m.queue.Finish(m.queue.Take())
		}
		switch {
		case c == nil:
			if m.unverified && m.timer == 0 {
				m.timer = m.After(m.timeouts.brief())
			}
			return
		case c.Stored && m.unverified:
			m.resync()
			return
		case m.next >= queue.LastLineNumber && !c.Stored:
			m.renumber()
			return
		}
		m.add(m.queue.Take())
		m.heardAt = m.Now // an idle controller's silence means nothing
	}
	// A move that is asked for again during a pause waits too.
	if line := m.at(m.done); !m.parked() || !line.moves || line.command != nil && (line.tries == 0 || line.command.Void) {
		m.transmit(m.done)
	}
}

// transmit sends a whole line, for the first time or again.
func (m *Link) transmit(number int) {
	line := m.at(number)
	if c := line.command; c != nil && c.Void {
		m.frameProbe(number)
		m.queue.Drop(c)
	}
	line.tries++
	if m.givesUp(line) {
		return
	}
	m.SendLine(line.frame)
	m.sentAt = m.Now
	if line.command == nil {
		// The controller may ignore a line that it has had.
		m.await(linkWaiting, m.timeouts.brief())
		return
	}
	m.await(linkWaiting, m.timeouts.forCommand(line.command, m.Now, m.calm > 0))
}

// Receive takes a line from the controller.
func (m *Link) Receive(line []byte) {
	if len(line) == 0 {
		return
	}
	r := ParseReply(line)
	r.Number = m.widen(r.Number)
	if m.Now-m.heardAt > 2*BusyInterval && m.phase != linkIdle && r.Kind == ReplyOK {
		m.timeouts.blocksMutely = true
	}
	m.heardAt = m.Now
	if c := m.Pending(); r.Kind == ReplyStart && c != nil && c.Code == gcode.M|118 && bytes.HasSuffix(c.Text, line) {
		r.Kind = ReplyJunk // the host's own words, which it would take for a restart
	}
	m.weighComplaint(line, r.Kind)
	if m.phase == linkLocating && m.receiveLocation(line, r.Kind) {
		return
	}
	switch r.Kind {
	case ReplyOK:
		m.receiveOK(r)
	case ReplyBusy, ReplyTemperature:
		m.receiveSignOfLife(line, r.Kind)
	case ReplyWait:
	case ReplyStart:
		m.listener.Restarted(line)
	case ReplyHalt:
		m.listener.Halted(string(line))
	case ReplyResend:
		m.receiveResend(r.Number)
	default:
		m.receiveOther(line, r)
	}
}

func (m *Link) receiveSignOfLife(line []byte, kind ReplyKind) {
	m.timeouts.saysBusy = m.timeouts.saysBusy || kind == ReplyBusy
	working := kind == ReplyBusy || wire.ContainsAny(line, " W:") || m.dialect.Acks.Unnumbered
	if working && (m.phase == linkWaiting || m.phase == linkProbing || m.phase == linkErasing) {
		m.timer = m.After(BusyInterval + m.timeouts.brief())
	}
	m.listener.Heard(line, kind, m.Pending())
}

func (m *Link) receiveOK(r Reply) {
	c := m.Pending()
	if len(r.Rest) > 0 {
		if c != nil && c.Class == queue.Barrier && (c.Code == gcode.M|105 || !isTemperatures(r.Rest)) {
			c.Reply = append(append(c.Reply[:0], "ok "...), r.Rest...)
		}
		m.listener.Heard(r.Rest, ReplyOK, c)
	}
	if m.phase != linkWaiting || m.recovery.underWay() || !m.isOKFor(m.at(m.done), r) {
		m.receiveDoubtfulOK(r)
		return
	}
	flying := m.at(m.done)
	flying.trusted = flying.tries == 1 && flying.command != nil && !m.recovery.explained
	if flying.command != nil {
		m.timeouts.timed(flying.command, m.Now-m.sentAt, m.Now)
		m.demand.observe(flying.command, m.Now-m.sentAt, m.timeouts.roundTrip)
		if c.Class == queue.Setting && c.Code.Letter() == gcode.M {
			m.silent[c.Code] = !m.recovery.explained
		}
		m.recovery = recovery{}
		m.calm = max(m.calm-1, 0)
	}
	m.recovery.explained = false
	m.numbersOKs = m.numbersOKs || r.Number >= 0
	m.phase, m.timer = linkIdle, 0
	if m.staged {
		m.commitStaged()
	}
	m.creditUpTo(m.done + 1)
}

// isOKFor reports whether the ok is exactly the one that the line should earn.
func (m *Link) isOKFor(line *sentLine, r Reply) bool {
	switch {
	case r.Number >= 0 && r.Number != m.done:
		return false
	case len(r.Rest) == 0:
		return r.Number >= 0 || !m.numbersOKs || !m.staged
	case line.probe:
		return true
	}
	c := line.command
	return c != nil && c.Class == queue.Barrier && (c.Code == gcode.M|105 || !isTemperatures(r.Rest))
}

// creditUpTo records that every line before number has run.
func (m *Link) creditUpTo(number int) {
	for m.done < number {
		line := m.at(m.done)
		c := line.command
		line.command = nil
		m.done++
		if c != nil {
			m.releaseComplaint(c)
			m.queue.Finish(c)
		}
	}
}
