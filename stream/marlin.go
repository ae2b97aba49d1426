package stream

import (
	"bytes"
	"strconv"
	"strings"
	"time"
)

const (
	// maxStagedBytes leaves a staged line, once framed, within the smallest receive buffer.
	maxStagedBytes = 50
	// After an error so many lines go unstaged, and after a false alarm a tenth as many.
	calmLines = 300
	// lastNumber is where numbering starts over, well before a firmware's counter overflows.
	lastNumber = 1_000_000_000
)

// erase removes a staged line: Marlin's line is at most 95 bytes.
var erase = strings.Repeat("\b", 100) + "\n"

// marlinPhase is what a marlinLink is waiting for.
type marlinPhase uint8

const (
	linkIdle     marlinPhase = iota
	linkWaiting              // the ok to the one line in flight
	linkSettling             // the end of the replies to a damaged line
	linkProbing              // the answer to a numbered M105
	linkDraining             // the oks to further probes, after one was answered
	linkErasing              // the echo of the marker sent behind an erasure
	linkAsking               // the complaint about a lone N, which names the line wanted
)

// marlinEvents is what a marlinLink tells its session.
type marlinEvents interface {
	heard(line []byte, kind replyKind, during *command)
	restarted()
	halted(reason string)
	failed(reason string)
}

// marlinLink sends to a controller of the Marlin family. One terminated line
// is in flight at a time; the next may wait behind it without its newline.
// This file is the flow without faults, and recovery.go is the rest.
type marlinLink struct {
	*wires
	history
	hold     *hold
	events   marlinEvents
	patience patience
	doubts   doubts

	phase   marlinPhase
	timer   timer
	sentAt  time.Duration
	heardAt time.Duration

	erases       bool // backspace works
	canStage     bool
	staged       bool // line next-1 is in the controller without its newline
	unverified   bool // lines were staged since the controller last said where it stands
	calm         int  // lines to go before staging again
	checks       bool // a line out of sequence is refused, so an answered probe proves the lines before it
	answersBlank bool // a blank line earns an ok
	numbersOKs   bool // oks carry the line's number
	plainProbeOK bool // the ok to M105 looks like any other
	markers      int

	complaint complaint
}

func newMarlinLink(w *wires, h *hold, events marlinEvents, id identity) *marlinLink {
	m := &marlinLink{
		wires: w, hold: h, events: events, history: history{dialect: id.dialect},
		erases: id.erases, checks: !id.skipsNumbers, answersBlank: id.answersBlank, plainProbeOK: id.dialect.Acks.PlainM105,
		patience: patience{roundTrip: id.roundTrip, omitsOK: id.dialect.Acks.NoOKOnResend}, heardAt: w.now,
	}
	m.renumber()
	return m
}

// renumber starts a new sequence. The probe behind the M110 proves that it took.
func (m *marlinLink) renumber() {
	m.done, m.next = startNumber+1, startNumber+1
	m.doubts = doubts{rounds: m.doubts.rounds, renumbering: true, unsure: true}
	if m.dialect.Acks.Unnumbered {
		m.probe()
		return
	}
	m.sendNumbered(startNumber, "M110 N"+strconv.Itoa(startNumber))
	m.await(linkWaiting, m.patience.brief())
}

func (m *marlinLink) await(phase marlinPhase, wait time.Duration) {
	m.phase, m.timer = phase, m.after(wait)
}

func (m *marlinLink) quiet() bool { return m.phase == linkIdle && m.done == m.next && !m.unverified }

func (m *marlinLink) deadline() timer { return earliest(m.timer, m.complaint.timer) }

func (m *marlinLink) pump() {
	if m.staged && m.hold.gated() {
		m.resync()
	}
	if m.phase == linkIdle {
		m.sendNext()
	}
	if m.phase == linkWaiting && m.canStage && !m.staged {
		m.stageNext()
	}
}

func (m *marlinLink) sendNext() {
	if m.done == m.next {
		c := m.hold.peek()
		for ; c != nil && len(c.text) == 0; c = m.hold.peek() {
			m.hold.finish(m.hold.take())
		}
		switch {
		case c == nil:
			if m.unverified && m.timer == 0 {
				m.timer = m.after(m.patience.brief())
			}
			return
		case c.stored && m.unverified:
			m.resync()
			return
		case m.next >= lastNumber && !c.stored:
			m.renumber()
			return
		}
		m.add(m.hold.take())
		m.heardAt = m.now // an idle controller's silence means nothing
	}
	// A move that is asked for again during a pause waits too.
	if line := m.at(m.done); !m.hold.paused || !line.moves || line.command != nil && (line.tries == 0 || line.command.void) {
		m.transmit(m.done)
	}
}

// transmit sends a whole line, for the first time or again.
func (m *marlinLink) transmit(number int) {
	line := m.at(number)
	if c := line.command; c != nil && c.void {
		m.frame(number, nil)
		m.hold.drop(c)
	}
	if line.tries++; m.givesUp(line) {
		return
	}
	m.toController = append(append(m.toController, line.frame...), '\n')
	m.sentAt = m.now
	if line.command == nil {
		// The controller may ignore a line that it has had.
		m.await(linkWaiting, m.patience.brief())
		return
	}
	m.await(linkWaiting, m.patience.forCommand(line.command, m.now, m.calm > 0))
}

// stageNext sends the next move without its newline, if the link is what holds the machine back.
func (m *marlinLink) stageNext() {
	if m.calm > 0 || m.next != m.done+1 || m.doubts.any() || m.hold.express.size > 0 {
		return
	}
	flying, c := m.at(m.done).command, m.hold.peek()
	if flying == nil || c == nil || flying.class != move || c.class != move || !c.early ||
		!m.patience.isTiny(c) || !m.patience.starving(m.now-flying.duration) ||
		len(c.text) > maxStagedBytes {
		return
	}
	m.add(m.hold.take())
	line := m.at(m.done + 1)
	line.tries = 1
	m.toController = append(m.toController, line.frame...)
	m.staged, m.unverified = true, true
}

func (m *marlinLink) receive(line []byte) {
	if len(line) == 0 {
		return
	}
	r := parseReply(line)
	r.number = m.widen(r.number)
	if m.now-m.heardAt > 2*busyInterval && m.phase != linkIdle && r.kind == replyOK {
		m.patience.blocksMutely = true
	}
	m.heardAt = m.now
	if c := m.pending(); r.kind == replyStart && c != nil && c.code == codeM|118 && bytes.HasSuffix(c.text, line) {
		r.kind = replyJunk // the host's own words, which it would take for a restart
	}
	m.weighComplaint(line, r.kind)
	switch r.kind {
	case replyOK:
		m.receiveOK(r)
	case replyBusy, replyTemperature:
		m.receiveSignOfLife(line, r.kind)
	case replyWait:
	case replyStart:
		m.events.restarted()
	case replyHalt:
		m.events.halted(string(line))
	case replyResend:
		m.receiveResend(r.number)
	default:
		m.receiveOther(line, r)
	}
}

func (m *marlinLink) receiveSignOfLife(line []byte, kind replyKind) {
	m.patience.saysBusy = m.patience.saysBusy || kind == replyBusy
	working := kind == replyBusy || containsAny(line, " W:")
	if working && (m.phase == linkWaiting || m.phase == linkProbing || m.phase == linkErasing) {
		m.timer = m.after(busyInterval + m.patience.brief())
	}
	m.events.heard(line, kind, nil)
}

func (m *marlinLink) receiveOK(r reply) {
	c := m.pending()
	if len(r.rest) > 0 {
		if c != nil && c.class == barrier && (c.code == codeM|105 || !isTemperatures(r.rest)) {
			c.reply = append(append(c.reply[:0], "ok "...), r.rest...)
		}
		m.events.heard(r.rest, replyOK, c)
	}
	if m.phase != linkWaiting || m.doubts.any() || !m.isOKFor(m.at(m.done), r) {
		m.receiveDoubtfulOK(r)
		return
	}
	flying := m.at(m.done)
	flying.trusted = flying.tries == 1 && flying.command != nil && !m.doubts.explained
	if flying.command != nil {
		m.patience.timed(flying.command, m.now-m.sentAt, m.now)
		m.doubts = doubts{}
		m.calm = max(m.calm-1, 0)
	}
	m.doubts.explained = false
	m.numbersOKs = m.numbersOKs || r.number >= 0
	m.phase, m.timer = linkIdle, 0
	if m.staged {
		m.staged, m.sentAt = false, m.now
		m.send("\n")
		m.await(linkWaiting, m.patience.forCommand(m.at(m.done+1).command, m.now, false))
	}
	m.creditUpTo(m.done + 1)
}

// isOKFor reports whether the ok is exactly the one that the line should earn.
func (m *marlinLink) isOKFor(line *sentLine, r reply) bool {
	switch {
	case r.number >= 0 && r.number != m.done:
		return false
	case len(r.rest) == 0:
		return r.number >= 0 || !m.numbersOKs || !m.staged
	case line.probe:
		return true
	}
	c := line.command
	return c != nil && c.class == barrier && (c.code == codeM|105 || !isTemperatures(r.rest))
}

// creditUpTo records that every line before number has run.
func (m *marlinLink) creditUpTo(number int) {
	for m.done < number {
		line := m.at(m.done)
		c := line.command
		line.command = nil
		m.done++
		if c != nil {
			m.releaseComplaint(c)
			m.hold.finish(c)
		}
	}
}
