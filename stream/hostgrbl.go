package stream

import (
	"bytes"
	"errors"
	"fmt"

	"gproxy/gcode"
)

// readGRBLHost takes bytes from a host of the GRBL family. Real-time bytes go
// out at once. GRBL obeys them in comments too, which is never meant, so there
// they are dropped unless they come alone.
func (s *Session) readGRBLHost(p []byte) {
	h := &s.host
	if !h.greeted && bytes.IndexByte(p, softReset) < 0 {
		s.greet()
	}
	h.greeting = 0
	start := 0
	for i, c := range p {
		switch {
		case c >= '0' && c < ';' || c > statusQuery && c < cycleStart:
		case isRealtime(c):
			s.readGRBLLines(p[start:i])
			if start = i + 1; h.comment == 0 || len(p) == 1 || c == softReset {
				s.readRealtime(c)
			}
		case c == '\n' || c == '\r' || c == ')' && h.comment == '(':
			h.comment = 0
		case h.comment == 0 && (c == '(' || c == ';'):
			h.comment = c
		}
	}
	s.readGRBLLines(p[start:])
}

func (s *Session) readRealtime(c byte) {
	switch c {
	case softReset:
		s.host.lines.clear()
		s.host.comment, s.host.greeted = 0, true
		s.notify(Cancelled, "the host sent a soft reset")
		s.softReset(errors.New("the host sent a soft reset"))
		return
	case cycleStart:
		if s.host.refusal != "error:9" {
			s.host.refusal, s.host.untold = "", 0
		}
	}
	s.grbl.realtime(c)
}

func (s *Session) softReset(cause error) {
	s.job.stop(cause)
	s.hold.clear()
	s.host.refusal, s.host.untold, s.host.movedAt = "", 0, 0
	s.grbl.reset()
	s.intake.reset(s.id.dialect, false)
}

func (s *Session) stoodStill() { s.softReset(ErrCancelled) }

func (s *Session) readGRBLLines(p []byte) {
	h := &s.host
	for {
		line, rest, ok := h.lines.next(p)
		if !ok {
			return
		}
		h.line.Parse(line)
		s.readGRBLLine(&h.line)
		p = rest
	}
}

func (s *Session) readGRBLLine(l *gcode.Line) {
	h := &s.host
	if h.refusal != "" && startsAfresh(l) {
		h.refusal, h.untold = "", 0
	}
	switch {
	case s.stopping:
	case isCutShort(l):
		s.hold.answer("error:11")
	case s.job.running && l.Code != gcode.Blank:
		s.hold.answer("error:8")
	case s.job.running:
		s.hold.answer("")
	case h.refusal != "" && l.Code != gcode.Blank && !isHarmless(l):
		h.untold = 0
		s.hold.answer(h.refusal)
	default:
		s.admit(l, false)
	}
}

// startsAfresh reports whether the line shows that the host is not just
// carrying on: it unlocks, homes, jogs, reads the settings or sets the position.
func startsAfresh(l *gcode.Line) bool {
	return hasPrefix(l.Command(), "$") && !isNamed(l, "$G") || l.Code == codeG|28 || l.Code == codeG|92 || l.Code == codeG|10
}

func (s *Session) heardGRBL(line []byte, during *command) {
	isReport := line[0] == '<'
	switch {
	case s.phase == Connecting:
		s.collect(line)
	case during == nil || during.from != fromSetup && !(hasPrefix(line, "[GC:") && during.from != fromHost) || isReport:
		if isGRBLGreeting(line) {
			s.host.greeted, s.host.greeting = true, 0
		}
		// Replies keep their order with the oks before them.
		s.acknowledge()
		s.relay(line)
	}
}

// refused handles GRBL's error for a line.
func (s *Session) refused(c *command, reply []byte) {
	if c.from == fromSetup && s.phase == Connecting {
		return
	}
	if !hasPrefix(reply, "error:") {
		reply = []byte("error:1")
	}
	problem := fmt.Sprintf("%s for %q", reply, c.text)
	s.notify(ControllerError, problem)
	c.reply = append(c.reply[:0], reply...)
	if c.class == move || c.code.Letter() == codeG {
		s.intake.lose()
	}
	switch {
	case c.owed || c.from == fromOwner || s.grbl.locked && c.from == fromHost && s.host.refusal != "":
	case c.from == fromFile && (c.alone || s.grbl.locked):
		s.discard(isAnything, "the controller answered "+problem)
	case c.from == fromFile:
		s.discard(isAnything, "the controller answered "+problem)
		s.grbl.abort()
	default:
		s.retractAcknowledgement(string(reply), problem)
	}
}

func isAnything(*command) bool { return true }

// retractAcknowledgement stops after an error for a line that the host was told is accepted.
// The host gets the error as its next reply, and for every line until it resumes or resets.
func (s *Session) retractAcknowledgement(reply, problem string) {
	h := &s.host
	if !s.grbl.locked {
		s.grbl.realtime(feedHold)
	}
	s.tell("[MSG:gproxy: " + problem + ", which had been accepted early; the rest is dropped]")
	s.failWaiting(reply)
	if h.refusal != "" || !h.attached {
		return
	}
	h.refusal = reply
	if s.hold.ledger.size == 0 {
		h.untold = s.after(hostPatience)
		return
	}
	// The line that the host waits for may be in the controller, where the hold would keep its ok.
	if c := s.hold.ledger.at(0); !c.done {
		s.relay([]byte(reply))
		s.hold.settle()
	}
}

// failWaiting drops every command not yet sent, with this reply for those that are owed one.
func (s *Session) failWaiting(reply string) {
	s.hold.discard(func(c *command) bool {
		c.reply = append(c.reply[:0], reply...)
		return true
	})
	s.intake.lose()
}

func (s *Session) alarmed(line []byte) {
	s.heardGRBL(line, nil)
	if s.phase == Connecting || s.grbl.booting {
		return
	}
	s.notify(ControllerError, string(line))
	s.job.stop(errors.New("the controller raised " + string(line)))
	s.failWaiting("error:9")
}
