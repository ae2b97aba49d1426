// Package marlin is the controller's side of the protocol for Marlin and the
// firmwares that talk like it: line numbers, checksums and requests to resend.
package marlin

import (
	"time"

	"gproxy/gcode"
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

// Firmware is what tests have shown of a controller, beyond its dialect.
type Firmware struct {
	Erases       bool // backspace works
	SkipsNumbers bool // a line out of sequence runs, so an answered probe does not prove the lines before it
	AnswersBlank bool // a blank line earns an ok
	RoundTrip    time.Duration
}

// Listener takes what is not the link's own business.
type Listener interface {
	// Heard takes a line, and the command that was in flight if the line may be about it.
	Heard(r Reply, during *queue.Command)
	// Restarted takes the line that shows it, if one does.
	Restarted(line string)
	Halted(reason string)
	// Failed says that what has run can no longer be known.
	Failed(reason string)
}

// Link sends to a controller of the Marlin family. One terminated line
// is in flight at a time; the next may wait behind it without its newline.
// This file and staging.go are the flow without faults, and recovery.go is the rest.
type Link struct {
	*wire.Bus
	Firmware
	history
	queue     *queue.Queue
	listener  Listener
	timeouts  timeouts
	recovery  recovery
	complaint complaint
	staging

	phase   phase
	timer   wire.Timer
	sentAt  time.Duration
	heardAt time.Duration

	numbersOKs   bool // oks carry the line's number
	plainProbeOK bool // the ok to M105 looks like any other
}

// NewLink starts a link. If it stages, a move may wait in the controller behind the one in flight.
func NewLink(bus *wire.Bus, q *queue.Queue, listener Listener, f Firmware, stages bool) *Link {
	acks := &bus.Dialect.Acks
	m := &Link{
		Bus: bus, Firmware: f, queue: q, listener: listener, history: history{dialect: bus.Dialect}, plainProbeOK: acks.PlainM105,
		timeouts: timeouts{roundTrip: f.RoundTrip, omitsOK: acks.NoOKOnResend}, heardAt: bus.Now,
		staging: staging{canStage: f.Erases && stages, silent: map[gcode.Code]bool{}},
	}
	q.AcksEarly = !acks.DeepBuffer
	m.renumber()
	return m
}

// renumber starts a new sequence. The probe behind the M110 proves that it took.
func (m *Link) renumber() {
	m.done, m.next = startNumber+1, startNumber+1
	m.recovery = recovery{rounds: m.recovery.rounds, renumbering: true, unsure: true}
	if m.Dialect.Acks.Unnumbered {
		m.probe()
		return
	}
	SendRenumbering(m.Bus, startNumber)
	m.await(linkWaiting, m.timeouts.brief())
}

func (m *Link) await(next phase, wait time.Duration) {
	m.phase, m.timer = next, m.After(wait)
}

// Quiet reports whether nothing is in flight or in doubt.
func (m *Link) Quiet() bool { return m.phase == linkIdle && m.done == m.next && !m.unverified }

// UnendedOK returns how long an ok may wait for its newline.
func (m *Link) UnendedOK() time.Duration { return 2 * m.timeouts.settle() }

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
		if m.recovery.renumbering {
			m.probe() // a command would be forgotten if the numbers had to start again
			return
		}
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
		m.frame(m.next, m.queue.Take(), c.Text)
		m.next++
		m.heardAt = m.Now // an idle controller's silence means nothing
	}
	// A move that is asked for again during a pause waits too.
	if line := m.at(m.done); !m.queue.Parking.ByFirmware() || !line.moves || line.command != nil && (line.tries == 0 || line.command.Void) {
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
	if reason := m.whyHopeless(line); reason != "" {
		m.listener.Failed(reason)
		return
	}
	m.SendLine(line.frame)
	m.sentAt = m.Now
	if line.command == nil {
		// The controller may ignore a line that it has had.
		m.await(linkWaiting, m.timeouts.brief())
		return
	}
	m.await(linkWaiting, m.timeouts.forCommand(line.command, &m.queue.Planner, m.calm > 0))
}

// Receive takes a line from the controller.
func (m *Link) Receive(line string) {
	if line == "" {
		return
	}
	r, c := ParseReply(line), m.queue.Oldest()
	r.Number = m.widen(r.Number)
	if m.Now-m.heardAt > 2*BusyInterval && m.phase != linkIdle && r.Kind == ReplyOK {
		m.timeouts.blocksMutely = true
	}
	m.heardAt = m.Now
	if isEcho(line, c) && (r.Kind != ReplyOK || m.phase == linkWaiting) {
		r.Kind = kindOfEcho(r)
	}
	m.weighComplaint(r)
	switch {
	case m.phase == linkLocating && (r.Kind == ReplyOK || positionReport().MatchString(line)):
		m.receiveLocation(r)
	case r.Kind == ReplyOK:
		m.receiveOK(r, c)
	case r.Kind == ReplyBusy || r.Kind == ReplyTemperature:
		m.receiveSignOfLife(r)
		m.listener.Heard(r, c)
	case r.Kind == ReplyStart:
		m.listener.Restarted(line)
	case r.Kind == ReplyHalt:
		m.listener.Halted(line)
	case r.Kind == ReplyResend:
		m.receiveResend(r.Number)
	case r.Kind != ReplyWait:
		m.receiveOther(r, c)
	}
}

func (m *Link) receiveSignOfLife(r Reply) {
	m.timeouts.saysBusy = m.timeouts.saysBusy || r.Kind == ReplyBusy
	blocks, _ := r.Blocks()
	if (blocks || m.Dialect.Acks.Unnumbered) && (m.phase == linkWaiting || m.phase == linkProbing || m.phase == linkErasing) {
		m.timer = m.After(BusyInterval + m.timeouts.brief())
	}
}

func (m *Link) receiveOK(r Reply, c *queue.Command) {
	if r.Rest != "" {
		if mayEarn(c, r) {
			c.Reply = "ok " + r.Rest
		}
		m.listener.Heard(Reply{Kind: ReplyOK, Text: r.Rest}, c)
	}
	flying := m.at(m.done)
	if m.phase != linkWaiting || m.recovery.underWay() || !m.isOKFor(flying, r) {
		m.receiveDoubtfulOK(r)
		return
	}
	flying.trusted = flying.tries == 1 && flying.command != nil && !m.recovery.explained
	if flying.command != nil {
		m.timeouts.timed(c, m.Now-m.sentAt)
		m.observe(c)
		m.recovery = recovery{}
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
	case r.Rest == "":
		return r.Number >= 0 || !m.numbersOKs || !m.staged
	}
	return line.probe || mayEarn(line.command, r)
}

// mayEarn reports whether an ok with words on it can be the reply to c.
func mayEarn(c *queue.Command, r Reply) bool {
	return c != nil && c.Class == queue.Barrier && (c.Traits.Has(gcode.ReportsHeat) || !temperatures().MatchString(r.Rest))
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
