package stream

import (
	"bytes"
	"errors"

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
