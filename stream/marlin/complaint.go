package marlin

import (
	"bytes"
	"math"
	"strings"

	"gproxy/gcode"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// complaint holds back what the controller said until it is known whether it
// was about the host's command, which the host must hear, or about damage on
// the wire, which would make the host stop the print.
type complaint struct {
	err     Reply // an error that may be a garbled line error
	timer   wire.Timer
	unknown string // "Unknown command", quoting something other than what was sent
}

// weighComplaint decides about a held error by the line that follows it.
func (m *Link) weighComplaint(next Reply) {
	switch {
	case m.complaint.timer == 0:
	case next.Kind == ReplyResend || next.Kind == ReplyLineError && !wire.HasPrefix(strings.ToLower(next.Text), "error"):
		m.complaint.timer = 0
	case next.Kind != ReplyBusy && next.Kind != ReplyTemperature && next.Kind != ReplyJunk:
		m.reportError(true)
	}
}

// reportError passes the held error on, with the command that it is about, if any. Klipper sends its errors to
// all its clients, such as a typo in Mainsail's console, and follows one with an ok only for the client at fault.
func (m *Link) reportError(followed bool) {
	c := m.queue.Oldest()
	if c != nil && m.Dialect.SharedConsole && (!followed || !isAbout(m.complaint.err.Text, c)) {
		c = nil
	}
	m.complaint.timer = 0
	m.listener.Heard(m.complaint.err, c)
}

var (
	// moveErrors start what Klipper says when it refuses a move. Some go on with the move's X and Y.
	moveErrors = lazy(`^!! (?:(?:Move out of range|Must home axis first)(?:: (-?[\d.]+) (-?[\d.]+))?|Move |Must |Extrude |Invalid speed|Unable to parse move|G2/G3)`)
	quotation  = lazy(`'([^']+)'`)
)

// isAbout reports whether the words of Klipper's error fit a command.
func isAbout(line string, c *queue.Command) bool {
	if quoted := quotation().FindStringSubmatch(line); quoted != nil && !c.Traits.Has(gcode.Macro) {
		return strings.Contains(strings.ToUpper(string(c.Text)), strings.ToUpper(quoted[1]))
	}
	if c.Class != queue.Move {
		return c.Class == queue.Barrier && !c.Traits.Has(gcode.Reports|gcode.OnlyWaits) || c.Traits.Has(gcode.SetsHeater)
	}
	match := moveErrors().FindStringSubmatch(line)
	if match == nil || match[1] == "" || c.Code != gcode.G1 && c.Code != gcode.G0 || !c.Shows {
		return match != nil
	}
	const offsetsMM = 5 // of a tool, a mesh or a skew
	return math.Hypot(decimal(match[1])-c.To.X, decimal(match[2])-c.To.Y) < offsetsMM || !c.Plain
}

// ifNamed returns c if it is the command that Klipper does not know, and nil if that was typed in another console.
func ifNamed(c *queue.Command, unknown string) *queue.Command {
	if c == nil {
		return nil
	}
	var named, sent gcode.Line
	named.Parse([]byte(unknown))
	sent.Parse(c.Text)
	if named.Code != sent.Code || sent.Code == gcode.Extended && !bytes.EqualFold(named.Name(), sent.Name()) {
		return nil
	}
	return c
}

// quotesLineInFlight reports whether an "Unknown command" is about the intact line in flight.
func (m *Link) quotesLineInFlight(quoted string) bool {
	line := m.at(m.done)
	return m.done < m.next && line.command != nil &&
		(m.Dialect.Acks.Unnumbered || quoted == string(line.command.Text) || quoted == string(line.frame))
}

// releaseComplaint relays a held "Unknown command" now that c is known to have been accepted.
func (m *Link) releaseComplaint(c *queue.Command) {
	if line := m.complaint.unknown; line != "" {
		m.complaint.unknown = ""
		m.listener.Heard(Reply{Kind: ReplyUnknown, Text: line}, c)
	}
}
