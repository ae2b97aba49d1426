package stream

import (
	"bytes"
	"errors"
	"slices"

	"gproxy/gcode"
)

// readGRBLHost takes bytes from a host of the GRBL family. Real-time bytes go
// out at once. GRBL obeys them in comments too, which is never meant, so there
// they are dropped unless they come alone. In a line with a checksum they are damage.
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
		case isRealtime(c) && (!h.sequence.numbering || len(p) == 1):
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
	if s.readGRBLLines(p[start:]); h.sequence.numbering {
		h.sequence.heard(h.lines.partial)
	}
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
	if !s.inSequence(l) {
		return
	}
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

// inSequence reports whether the line is one to run. A printer's host, such as printcore,
// frames its lines whatever the controller; without a checksum, N is only a label to GRBL.
func (s *Session) inSequence(l *gcode.Line) bool {
	q := &s.host.sequence
	if !q.numbering && l.Checksum == gcode.ChecksumNone && l.Code != codeM|110 {
		return true
	}
	verdict := q.check(l)
	switch {
	case verdict == renumbered || verdict == repeated:
		s.hold.answer("")
	case verdict == rejected || len(l.Raw) == 0:
		// A blank line is the debris of a damaged one, and its ok would let the host run ahead.
	case holdsRealtime(l):
		s.hold.answer("error:1")
	default:
		return true
	}
	return false
}

// holdsRealtime reports whether GRBL would obey a character of the line, comments apart, at once.
func holdsRealtime(l *gcode.Line) bool {
	return slices.ContainsFunc(l.Command(), isRealtime) && slices.ContainsFunc(l.AppendCommand(nil), isRealtime)
}

// startsAfresh reports whether the line shows that the host is not just
// carrying on: it unlocks, homes, jogs, reads the settings or sets the position.
func startsAfresh(l *gcode.Line) bool {
	return hasPrefix(l.Command(), "$") && !isNamed(l, "$G") || l.Code == codeG|28 || l.Code == codeG|92 || l.Code == codeG|10
}
