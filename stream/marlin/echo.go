package marlin

import (
	"slices"
	"strings"

	"gproxy/gcode"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// echoed finds the message of an M118, behind its options. Some builds end it at a star.
var echoed = lazy(`^M\d+ *(?:[AEP]\d *)*(([^*]*).*)`)

// isEcho reports whether a line is the message that c asks for.
func isEcho(line string, c *queue.Command) bool {
	if c == nil || !c.Traits.Has(gcode.Echoes) {
		return false
	}
	match := echoed().FindStringSubmatch(string(c.Text))
	line = strings.TrimSpace(line)
	return match != nil && slices.ContainsFunc(match[1:], func(message string) bool {
		message = strings.TrimSpace(message)
		return line == message || line == "echo:"+message
	})
}

// kindOfEcho sorts the host's own words. They are text, unless the host would take them for a step of the protocol.
func kindOfEcho(r Reply) ReplyKind {
	if r.Kind == ReplyOK || r.Kind == ReplyStart || r.Kind == ReplyResend || r.Kind == ReplyJunk && wire.Contains(r.Text, "ok", "esend", "rs ") {
		return ReplyJunk // a probe then shows that the command has run
	}
	return ReplyText
}
