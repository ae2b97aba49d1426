package marlin

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

const (
	// startNumber is the number of the M110 that starts a sequence.
	startNumber = queue.FirstLineNumber - 1
	// historyLines is far more than a firmware rewinds: its planner and its queue.
	historyLines = 256
	// ProbeText is the command that every firmware answers, and that changes nothing.
	ProbeText = "M105"
)

// sentLine is a numbered line. Its bytes never change, so a resend runs no rewriter again.
type sentLine struct {
	frame   []byte
	command *queue.Command // nil for a probe, and once acknowledged
	probe   bool
	moves   bool
	tries   int
	trusted bool // it was sent once and acknowledged by an ok that nothing else explains
}

// history numbers lines and keeps the latest.
type history struct {
	dialect *dialect.Dialect
	lines   [historyLines]sentLine
	done    int // the oldest line not known to have run
	next    int // the first number not given out
}

func (h *history) at(number int) *sentLine { return &h.lines[number&(historyLines-1)] }

func (h *history) holds(number int) bool {
	return number > startNumber && number > h.next-historyLines && number <= h.next
}

func (h *history) frameProbe(number int) { h.frame(number, nil, []byte(ProbeText)) }

// frame gives a number to a command with that text, or to a probe if c is nil.
func (h *history) frame(number int, c *queue.Command, text []byte) {
	line := h.at(number)
	frame := line.frame[:0]
	if !h.dialect.Acks.Unnumbered {
		frame = strconv.AppendInt(append(frame, 'N'), int64(number), 10)
		if c == nil || !isPacked(c) {
			frame = append(frame, ' ')
		}
	}
	if c != nil && c.Traits.Has(gcode.ShowsText) {
		text = shortened(text, h.dialect.LineBytes-len(frame)-len("*255"))
	}
	frame = append(frame, text...)
	if !h.dialect.Acks.Unnumbered {
		frame = appendChecksum(frame)
	}
	*line = sentLine{frame: frame, command: c, probe: c == nil, moves: c != nil && c.Class == queue.Move}
}

// SendNumbered sends one line with its number and checksum.
func SendNumbered(bus *wire.Bus, number int, text string) {
	bus.SendLine(appendChecksum(fmt.Appendf(nil, "N%d %s", number, text)))
}

// SendRenumbering makes number the last that the controller has had.
func SendRenumbering(bus *wire.Bus, number int) {
	SendNumbered(bus, number, string(gcode.AppendLine(nil, gcode.M|110, "", gcode.Word{Letter: 'N', Value: float64(number)})))
}

func appendChecksum(line []byte) []byte {
	return strconv.AppendUint(append(line, '*'), uint64(gcode.XOR(line)), 10)
}

// isPacked reports whether the command is a move spelled without spaces.
func isPacked(c *queue.Command) bool {
	return c.Class == queue.Move && c.Plain && len(c.Text) > 2 && c.Text[2] != ' '
}

// widen turns a number that the controller may have cut to 16 bits into the nearest of ours.
func (h *history) widen(number int) int {
	if !h.dialect.Acks.ShortNumbers || number < 0 {
		return number
	}
	return h.next + int(int16(number-h.next))
}

// shortened cuts text to at most size bytes, between characters.
func shortened(text []byte, size int) []byte {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return bytes.TrimRight(text[:size], " ")
}
