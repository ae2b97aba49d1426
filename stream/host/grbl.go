package host

import (
	"bytes"
	"cmp"
	"time"

	"gproxy/gcode"
	"gproxy/stream/event"
	"gproxy/stream/grbl"
)

// readGRBL takes bytes from a host of the GRBL family. Real-time bytes go
// out at once. GRBL obeys them in comments too, which is never meant, so there
// they are dropped unless they come alone. In a line with a checksum they are damage.
func (h *Host) readGRBL(p []byte) {
	if !h.greeted && bytes.IndexByte(p, grbl.SoftReset) < 0 {
		h.Greet()
	}
	h.greet = 0
	start := 0
	for i, c := range p {
		switch {
		case c >= '0' && c < ';' || c > grbl.StatusQuery && c < grbl.CycleStart:
		case grbl.IsRealtime(c) && (!h.sequence.numbering || len(p) == 1):
			h.readGRBLLines(p[start:i])
			start = i + 1
			if h.comment == 0 || len(p) == 1 || c == grbl.SoftReset {
				h.readRealtime(c)
			}
		case c == '\n' || c == '\r' || c == ')' && h.comment == '(':
			h.comment = 0
		case h.comment == 0 && (c == '(' || c == ';'):
			h.comment = c
		}
	}
	h.readGRBLLines(p[start:])
	if h.sequence.numbering {
		h.sequence.heard(h.lines.Partial)
	}
}

func (h *Host) readRealtime(c byte) {
	switch {
	case c == grbl.SoftReset || c == grbl.Stop && h.Dialect.HasStop:
		h.lines.Clear()
		h.comment, h.greeted = 0, true
		h.StartOver(true)
		h.Notify(event.HostStopped, "the host has stopped the controller")
	case c == grbl.CycleStart && h.refusal.until == resuming:
		h.refusal = refusal{}
	case c == grbl.StatusQuery:
		h.Notify(event.HostPolled, "")
		h.polled = cmp.Or(h.polled, h.After(reportTimeout))
	}
	h.controller.Realtime(c)
}

// reportTimeout is how long early oks wait for a status report, which GRBL does not give while it homes.
const reportTimeout = 100 * time.Millisecond

// Report passes on the status that the host has asked for. As on a bare cable, no ok has overtaken it:
// Dune Weaver asks from a second thread, which would swallow that ok and leave the first waiting for it.
func (h *Host) Report(line string) {
	h.Relay(line)
	h.polled = 0
	h.Acknowledge()
}

func (h *Host) readGRBLLines(p []byte) {
	for line, rest, ok := h.lines.Next(p); ok; line, rest, ok = h.lines.Next(rest) {
		h.line.Parse(line)
		h.readGRBLLine(&h.line)
	}
}

func (h *Host) readGRBLLine(l *gcode.Line) {
	if !h.inSequence(l) {
		return
	}
	switch {
	case h.mode == Stopping:
	case isCutShort(l):
		h.queue.Answer("error:11")
	default:
		h.admitWork(l, startsAfresh(l))
	}
}

// inSequence reports whether the line is one to run. A printer's host, such as printcore,
// frames its lines whatever the controller; without a checksum, N is only a label to GRBL.
func (h *Host) inSequence(l *gcode.Line) bool {
	if !h.sequence.numbering && l.Checksum == gcode.ChecksumNone && !l.Code.Traits().Has(gcode.SetsLineNumber) {
		return true
	}
	verdict := h.sequence.check(l)
	switch {
	case verdict == renumbered || verdict == repeated:
		h.queue.Answer("")
	case verdict == rejected || len(l.Raw) == 0:
		// A blank line is the debris of a damaged one, and its ok would let the host run ahead.
	case grbl.HoldsRealtime(l):
		h.queue.Answer("error:1")
	default:
		return true
	}
	return false
}

// startsAfresh reports whether the line shows that the host is not just
// carrying on: it unlocks, homes, jogs, reads the settings or sets the position.
func startsAfresh(l *gcode.Line) bool {
	return l.IsSystemCommand() && !gcode.HasPrefixFold(l.Command(), "$G") || l.Traits().Has(gcode.Homes|gcode.Renumbers|gcode.SetsOffset)
}
