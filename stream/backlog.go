package stream

import (
	"bytes"
	"slices"
	"time"

	"gproxy/gcode"
)

const maxBacklogBytes = 1 << 16

// keepForLater holds a host's bytes until the controller is ready. A stop does not wait.
func (s *Session) keepForLater(p []byte) {
	h := &s.host
	from := bytes.LastIndexAny(h.backlog, "\r\n") + 1
	if s.phase != Detached && s.marlin == nil {
		p = s.passRealtime(p, len(bytes.TrimLeft(h.backlog[from:], "?")) == 0)
		from = min(from, len(h.backlog))
	}
	h.backlog = append(h.backlog, p...)
	if s.phase != Detached && s.grbl == nil {
		s.passStops(from)
	}
}

// passRealtime sends GRBL's real-time bytes on, and returns the rest. The host may yet turn
// out to be a printer's, so only those that come between lines count. A status query can wait.
func (s *Session) passRealtime(p []byte, betweenLines bool) []byte {
	h := &s.host
	// After a hard limit, GRBL answers nothing else.
	if i := bytes.LastIndexByte(p, softReset); i >= 0 {
		s.toController = append(s.toController, softReset)
		h.backlog, h.greeted = nil, false
		s.identifyAgain().boot()
		return p[i+1:]
	}
	end := bytes.LastIndexAny(p, "\r\n") + 1
	tail := p[end:]
	if end == 0 && !betweenLines || slices.ContainsFunc(tail, func(c byte) bool { return !isRealtime(c) || c == meatPackSignal }) {
		return p
	}
	kept := slices.Clip(p[:end])
	for _, c := range tail {
		if c == statusQuery {
			kept = append(kept, c)
		} else {
			s.toController = append(s.toController, c)
		}
	}
	// A machine that is held answers no more questions.
	if id, ok := s.link.(*identifier); ok && id.question == askStatus && !id.booting && bytes.IndexByte(tail, feedHold) >= 0 {
		id.start()
	}
	return kept
}

// passStops acts on the lines that jump the queue, in the backlog from an offset on.
// Identification may be waiting behind the very command that one of them ends.
func (s *Session) passStops(from int) {
	h := &s.host
	for line := range bytes.Lines(h.backlog[from:]) {
		h.line.Parse(line)
		switch {
		case isEmergencyStop(&h.line):
			h.backlog = nil
			s.EmergencyStop()
			return
		case jumpsQueue(h.line.Code) && h.line.Checksum != gcode.ChecksumBad && bytes.ContainsAny(line, "\r\n"):
			s.overtake(&h.line)
		}
	}
}

// welcomeHost turns to a host that was waiting for the controller.
func (s *Session) welcomeHost() {
	h := &s.host
	backlog := h.backlog
	h.backlog = nil
	// A script may write its lines and go. They must not surprise anybody much later.
	const shelfLife = 10 * time.Second
	switch {
	case len(backlog) > 0 && !h.attached:
		if s.now-h.leftAt <= shelfLife {
			s.readHost(backlog)
		}
		s.HostClosed()
	case len(backlog) > 0:
		s.readHost(backlog)
		s.link.pump()
	case h.attached && !h.greeted:
		s.greet()
	}
}
