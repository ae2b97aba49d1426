package marlin

import (
	"bytes"
	"math"
	"regexp"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream/queue"
)

// moveErrors start what Klipper says when it refuses a move. Some go on with the move's X and Y.
var moveErrors = regexp.MustCompile(`^!! (?:(?:Move out of range|Must home axis first)(?:: (-?[\d.]+) (-?[\d.]+))?|Move |Must |Extrude |Invalid speed|Unable to parse move|G2/G3)`)

var quotation = regexp.MustCompile(`'([^']+)'`)

// IsAbout reports whether an error is about the command in flight. On Klipper it may
// be anybody's, such as a typo in Mainsail's console, and only its words say whose.
func IsAbout(line []byte, c *queue.Command, d *dialect.Dialect) bool {
	if c == nil || !d.SharedConsole {
		return c != nil
	}
	if quoted := quotation.FindSubmatch(line); quoted != nil && !c.Traits.Has(gcode.Macro) {
		return bytes.Contains(bytes.ToUpper(c.Text), bytes.ToUpper(quoted[1]))
	}
	if c.Class != queue.Move {
		return c.Class == queue.Barrier && !c.Traits.Has(gcode.Reports) && c.Code != gcode.M|400 || c.Traits.Has(gcode.SetsHeater)
	}
	match := moveErrors.FindSubmatch(line)
	if match == nil || len(match[1]) == 0 || c.Code != gcode.G1 && c.Code != gcode.G0 || !c.Shows {
		return match != nil
	}
	const offsetsMM = 5 // of a tool, a mesh or a skew
	return math.Hypot(decimal(match[1], false)-c.To.X, decimal(match[2], false)-c.To.Y) < offsetsMM || !c.Plain
}
