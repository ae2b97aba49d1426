package stream

import "bytes"

// complaint holds back what the controller said until it is known whether it
// was about the host's command, which the host must hear, or about damage on
// the wire, which would make the host stop the print.
type complaint struct {
	err     []byte // an error that may be a garbled line error
	timer   timer
	unknown []byte // "Unknown command", quoting something other than what was sent
}

// weighComplaint decides about a held error by the line that follows it.
func (m *marlinLink) weighComplaint(next []byte, kind replyKind) {
	switch {
	case m.complaint.timer == 0:
	case kind == replyResend || kind == replyLineError && !hasPrefixFold(next, "error"):
		m.complaint.timer = 0
	case kind != replyBusy && kind != replyTemperature && kind != replyJunk:
		m.reportError()
	}
}

func (m *marlinLink) holdError(line []byte) {
	m.complaint.err, m.complaint.timer = append(m.complaint.err[:0], line...), m.after(m.patience.brief())
}

func (m *marlinLink) reportError() {
	m.complaint.timer = 0
	m.events.heard(m.complaint.err, replyError, m.pending())
}

// quotesLineInFlight reports whether an "Unknown command" is about the intact line in flight.
func (m *marlinLink) quotesLineInFlight(quoted []byte) bool {
	if m.done == m.next || m.at(m.done).command == nil {
		return false
	}
	line := m.at(m.done)
	return bytes.Equal(quoted, line.command.text) || bytes.Equal(quoted, line.frame)
}

// releaseComplaint relays a held "Unknown command" now that c is known to have been accepted.
func (m *marlinLink) releaseComplaint(c *command) {
	if line := m.complaint.unknown; len(line) > 0 {
		m.complaint.unknown = line[:0]
		m.events.heard(line, replyUnknown, c)
	}
}
