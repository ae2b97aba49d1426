package stream

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

const (
	// greetingDelay lets a host finish opening, since that throws its input away.
	greetingDelay = 400 * time.Millisecond
	// keepAliveInterval is well within the 3 s to which OctoPrint cuts its timeout.
	keepAliveInterval = time.Second
)

// host is what is known of the host that is attached.
type host struct {
	attached bool
	spoke    bool
	greeted  bool
	backlog  []byte // sent before the controller was ready
	lines    splitter
	line     gcode.Line
	leftAt   time.Duration // with its backlog unread
	movedAt  time.Duration
	refusal  string // the reply to the rest of a job that has been broken off

	greeting  timer
	keepAlive timer
	untold    timer // the refusal has not been given to any line yet

	sequence sequence
	packing  packing // Marlin
	overtook []byte  // Marlin: the line last sent before its turn
	comment  byte    // GRBL: what opened the comment that is being read
}

func (h *host) deadline() timer {
	return earliest(h.greeting, h.keepAlive, h.untold, h.sequence.timer, h.sequence.stalled)
}

func (h *host) refuse(d *dialect.Dialect, reason string) {
	if h.refusal = "error:9"; d.Family == dialect.FamilyMarlin {
		h.refusal = "Error:gproxy: " + reason + ", so the job cannot go on; reconnect or start it again"
	}
}

// HostOpened starts on a host that has just connected.
func (s *Session) HostOpened() {
	s.host = host{attached: true, sequence: newSequence(&s.wires, s.host.sequence.next)}
	s.toHost = s.toHost[:0]
	switch {
	case s.phase == Halted:
		// Klipper still answers, and its host needs to be able to restart it.
		s.identifyAgain().start()
	case s.phase == Ready && !s.relaying():
		s.host.greeting = s.after(greetingDelay)
	}
}

// HostFlushed says that the host has thrown its input away. Some do before
// every line, so only one that has not spoken is greeted again.
func (s *Session) HostFlushed() {
	if s.host.attached && !s.host.spoke && s.phase == Ready && !s.relaying() {
		s.host.greeting = s.after(greetingDelay)
	}
}

// HostClosed says that the host has gone. What it sent still runs.
func (s *Session) HostClosed() {
	if s.phase == Connecting && len(s.host.backlog) > 0 {
		s.host.attached, s.host.leftAt = false, s.now
		return
	}
	s.host = host{sequence: sequence{next: s.host.sequence.next}}
	s.toHost = s.toHost[:0]
	s.hold.forgive()
	if s.proxying() && !s.job.running {
		s.intake.endUpload()
		s.intake.restore()
		s.step()
	}
}

// HostAttached reports whether there is a host.
func (s *Session) HostAttached() bool { return s.host.attached }

// Full reports whether a host that never waits for an ok is so far ahead that its port should not be read.
func (s *Session) Full() bool {
	return len(s.host.backlog) >= maxBacklogBytes || s.hold.ledger.size >= maxOwed || s.hold.open >= maxHeld
}

func (s *Session) proxying() bool { return s.phase == Ready && s.link != nil }

// FromHost takes bytes that the host has sent.
func (s *Session) FromHost(p []byte) {
	if !s.host.attached || len(p) == 0 {
		return
	}
	s.host.spoke = true
	switch {
	case s.relaying():
		s.toController = append(s.toController, p...)
	case s.phase == Ready || s.phase == Halted:
		s.readHost(p)
		s.step()
	default:
		s.keepForLater(p)
	}
}

func (s *Session) readHost(p []byte) {
	if s.id.dialect.Family == dialect.FamilyGRBL {
		s.readGRBLHost(p)
		return
	}
	// To a host that has already spoken, "start" would mean a reset.
	s.host.greeting, s.host.greeted = 0, true
	s.readMarlinHost(p)
}

func (s *Session) greet() {
	s.host.greeting, s.host.greeted = 0, true
	if s.id.greeting != "" {
		s.tell(s.id.greeting)
	} else {
		s.tell(s.id.dialect.Greeting)
	}
	if s.grbl != nil && s.grbl.locked {
		s.tell("[MSG:'$H'|'$X' to unlock]")
	}
}

func (s *Session) tickHost() {
	h := &s.host
	if s.fired(&h.greeting) && s.phase == Ready {
		s.greet()
	}
	if s.fired(&h.keepAlive) {
		if s.hold.paused {
			s.tell("echo:busy: paused for user")
		} else {
			s.tell("echo:busy: processing")
		}
	}
	if s.fired(&h.untold) {
		s.tell(h.refusal)
	}
	if s.fired(&h.sequence.stalled) && s.proxying() {
		s.readHost([]byte("\n"))
	}
	if s.fired(&h.sequence.timer) {
		h.sequence.remind(s.hold.ledger.size > 0)
	}
}

// acknowledge gives the host the replies that are due, and keeps it patient for the rest.
func (s *Session) acknowledge() {
	for c := s.hold.due(); c != nil; c = s.hold.due() {
		s.reply(c)
	}
	if s.hold.ledger.size > 0 && s.host.keepAlive == 0 && s.marlin != nil {
		s.host.keepAlive = s.after(keepAliveInterval)
	}
}

func (s *Session) reply(c *command) {
	if len(c.reply) > 0 {
		s.relay(c.reply)
	} else {
		s.tell("ok")
	}
	s.hold.settle()
	s.host.keepAlive = 0
}

// Tell sends the host one line.
func (s *Session) Tell(line string) {
	if !s.relaying() {
		s.tell(strings.NewReplacer("\r", " ", "\n", " ").Replace(line))
	}
}

func (s *Session) tell(line string) {
	if s.host.attached {
		s.toHost = append(s.toHost, strings.ToValidUTF8(line, "?")...)
		s.endHostLine()
	}
}

// relay passes a controller's line on. Invalid UTF-8 would kill printcore's reader.
func (s *Session) relay(line []byte) {
	if !s.host.attached {
		return
	}
	if !utf8.Valid(line) {
		line = bytes.ToValidUTF8(line, []byte("?"))
	}
	s.toHost = append(s.toHost, line...)
	s.endHostLine()
}

func (s *Session) endHostLine() {
	if s.id.dialect.Family == dialect.FamilyGRBL {
		s.toHost = append(s.toHost, '\r')
	}
	s.toHost = append(s.toHost, '\n')
}

// tellBroken gives the host the kind of line that makes it stop its job.
func (s *Session) tellBroken(reason string) {
	if s.id.dialect.Family == dialect.FamilyGRBL {
		s.tell("[MSG:gproxy: " + reason + "]")
		s.tell("ALARM:3")
		return
	}
	s.tell("Error:gproxy: " + reason)
}

// isCutShort reports whether the splitter has dropped more of the line than a comment.
func isCutShort(l *gcode.Line) bool {
	return len(l.Raw) >= maxLineBytes && bytes.IndexByte(l.Raw, ';') < 0 && l.Code != gcode.Blank
}

// admit holds a host's line, and owes it the reply.
func (s *Session) admit(l *gcode.Line, overtakes bool) *command {
	c := s.intake.admit(l, fromHost, overtakes)
	s.hold.owe(c)
	if c.class == move {
		s.host.movedAt = s.now
	}
	return c
}
