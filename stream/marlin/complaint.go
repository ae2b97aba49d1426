package marlin

import (
	"bytes"

	"gproxy/gcode"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// complaint holds back what the controller said until it is known whether it
// was about the host's command, which the host must hear, or about damage on
// the wire, which would make the host stop the print.
type complaint struct {
	err     []byte // an error that may be a garbled line error
	timer   wire.Timer
	unknown []byte // "Unknown command", quoting something other than what was sent
}

// weighComplaint decides about a held error by the line that follows it.
func (m *Link) weighComplaint(next []byte, kind ReplyKind) {
	switch {
	case m.complaint.timer == 0:
	case kind == ReplyResend || kind == ReplyLineError && !gcode.HasPrefixFold(next, "error"):
		m.complaint.timer = 0
	case kind != ReplyBusy && kind != ReplyTemperature && kind != ReplyJunk:
		m.reportError(m.Pending())
	}
}

func (m *Link) holdError(line []byte) {
	m.complaint.err, m.complaint.timer = append(m.complaint.err[:0], line...), m.After(m.timeouts.brief())
}

func (m *Link) reportError(during *queue.Command) {
	m.complaint.timer = 0
	m.listener.Heard(m.complaint.err, ReplyError, during)
}

// quotesLineInFlight reports whether an "Unknown command" is about the intact line in flight.
func (m *Link) quotesLineInFlight(quoted []byte) bool {
	if m.done == m.next || m.at(m.done).command == nil {
		return false
	}
	line := m.at(m.done)
	return m.dialect.Acks.Unnumbered || bytes.Equal(quoted, line.command.Text) || bytes.Equal(quoted, line.frame)
}

// releaseComplaint relays a held "Unknown command" now that c is known to have been accepted.
func (m *Link) releaseComplaint(c *queue.Command) {
	if line := m.complaint.unknown; len(line) > 0 {
		m.complaint.unknown = line[:0]
		m.listener.Heard(line, ReplyUnknown, c)
	}
}

// blamedWithoutOK returns the command that an error is about when nothing has followed it.
// Klipper sends its errors to all its clients, and follows one with an ok only for the client at fault.
func (m *Link) blamedWithoutOK() *queue.Command {
	if m.dialect.SharedConsole {
		return nil
	}
	return m.Pending()
}
