package host

import (
	"bytes"
	"slices"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream/grbl"
	"gproxy/stream/wire"
)

const (
	// MaxBacklogBytes of a host's wait for the controller.
	MaxBacklogBytes = 1 << 16
	// shelfLife is how long the lines of a script that writes and goes may wait. Later they would be a surprise.
	shelfLife = 10 * time.Second
)

// backlog is what a host has sent before the controller was ready.
type backlog struct {
	text    []byte
	fresh   wire.Timer // runs for its shelf life
	spoiled bool       // it was too much for too long, so all of it is dropped
}

// Full reports whether a host that never waits for an ok is so far ahead that its port should not be read.
// That must not last, or nobody would see the host go, and its lines would run whenever a controller came.
func (h *Host) Full() bool {
	return h.mode != Stopping && (h.queue.Full() || len(h.backlog.text) >= MaxBacklogBytes && h.isFresh())
}

func (h *Host) isFresh() bool {
	hasController := h.controller.MaySpeak(dialect.FamilyMarlin) || h.controller.MaySpeak(dialect.FamilyGRBL)
	return hasController && h.backlog.fresh != 0
}

func (h *Host) outlivesHost() bool {
	return h.mode == Waiting && len(h.backlog.text) > 0 && h.isFresh()
}

// DropBacklog gives a host that waits for the controller one reply to all that it has sent.
func (h *Host) DropBacklog(reply string) {
	if len(h.backlog.text) > 0 {
		h.backlog = backlog{}
		h.Tell(reply)
	}
}

// keepForLater holds a host's bytes until the controller is ready. A stop does not wait.
func (h *Host) keepForLater(p []byte) {
	b := &h.backlog
	if len(b.text) == 0 {
		b.fresh = h.After(shelfLife)
	}
	from := bytes.LastIndexAny(b.text, "\r\n") + 1
	if h.controller.MaySpeak(dialect.FamilyGRBL) {
		p = h.passRealtime(p, len(bytes.TrimLeft(b.text[from:], "?")) == 0)
		from = min(from, len(b.text))
	}
	b.text = append(b.text, p...)
	if h.controller.MaySpeak(dialect.FamilyMarlin) {
		h.passStops(from)
	}
	if b.spoiled || len(b.text) >= MaxBacklogBytes && !h.isFresh() {
		*b = backlog{spoiled: true}
	}
}

// passRealtime sends GRBL's real-time bytes on, and returns the rest. The host may yet turn
// out to be a printer's, so only those that come between lines count. A status query can wait.
func (h *Host) passRealtime(p []byte, betweenLines bool) []byte {
	// After a hard limit, GRBL answers nothing else.
	if i := bytes.LastIndexByte(p, grbl.SoftReset); i >= 0 {
		h.backlog, h.greeted = backlog{fresh: h.After(shelfLife)}, false
		h.controller.Realtime(grbl.SoftReset)
		return p[i+1:]
	}
	end := bytes.LastIndexAny(p, "\r\n") + 1
	tail := p[end:]
	if end == 0 && !betweenLines || slices.ContainsFunc(tail, func(c byte) bool { return !grbl.IsRealtime(c) }) {
		return p
	}
	kept := slices.Clip(p[:end])
	for _, c := range tail {
		if c == grbl.StatusQuery {
			kept = append(kept, c)
		} else {
			h.controller.Realtime(c)
		}
	}
	return kept
}

// passStops acts on the lines that jump the queue, in the backlog from an offset on.
// Identification may be waiting behind the very command that one of them ends.
func (h *Host) passStops(from int) {
	for line := range bytes.Lines(h.backlog.text[from:]) {
		h.line.Parse(line)
		switch {
		case isEmergencyStop(&h.line):
			h.backlog.text = nil
			h.controller.EmergencyStop()
			return
		case h.line.Traits().Has(gcode.Urgent) && h.line.Checksum != gcode.ChecksumBad && bytes.ContainsAny(line, "\r\n"):
			h.overtake(&h.line)
		}
	}
}

// welcome turns to a host that was waiting for the controller.
func (h *Host) welcome() {
	b, fresh := h.backlog, h.isFresh()
	h.backlog, h.greet = backlog{}, 0
	switch {
	case b.spoiled:
		h.refuse("its start was sent while there was no controller", resting)
	case len(b.text) > 0 && h.attached:
		h.read(b.text)
	case len(b.text) > 0:
		if fresh {
			h.read(b.text)
		}
		h.Closed()
	case h.attached && !h.greeted && h.mode == Proxied:
		h.Greet()
	}
}
