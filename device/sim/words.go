package sim

import (
	"fmt"
	"strconv"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// words are a command's parameters.
type words struct {
	seen, valued uint32
	values       [26]float64
}

func mask(letters string) (set uint32) {
	for _, letter := range []byte(letters) {
		set |= 1 << (letter - 'A')
	}
	return set
}

// has reports whether any of the letters is present.
func (w *words) has(letters string) bool { return w.seen&mask(letters) != 0 }

func (w *words) get(letter byte) (float64, bool) {
	return w.values[letter-'A'], w.valued&(1<<(letter-'A')) != 0
}

// or returns a word's value, or otherwise.
func (w *words) or(letter byte, otherwise float64) float64 {
	if value, ok := w.get(letter); ok {
		return value
	}
	return otherwise
}

func (w *words) set(letter byte, value float64, valued bool) {
	bit := uint32(1) << (letter - 'A')
	w.seen, w.valued, w.values[letter-'A'] = w.seen|bit, w.valued&^bit, value
	if valued {
		w.valued |= bit
	}
}

// target returns where the X, Y and Z words lead. Absolute words count from origin.
func (w *words) target(from, origin geom.Point, relative bool, unitMM float64) geom.Point {
	if relative {
		origin = from
	}
	axis := func(letter byte, from, origin float64) float64 {
		if value, ok := w.get(letter); ok {
			return origin + value*unitMM
		}
		return from
	}
	return geom.Point{X: axis('X', from.X, origin.X), Y: axis('Y', from.Y, origin.Y), Z: axis('Z', from.Z, origin.Z)}
}

// originFor returns the origin that gives position the coordinates in the words, as G92 does.
func (w *words) originFor(position, origin geom.Point, unitMM float64) geom.Point {
	return position.Sub(w.target(position.Sub(origin), geom.Point{}, false, unitMM))
}

// arc returns the arc that the I, J or R words describe, if they describe one.
func (w *words) arc(code gcode.Code, from, to geom.Point, unitMM float64) (gcode.Move, bool) {
	text := fmt.Appendf(nil, "%v X%.9f Y%.9f Z%.9f", code, to.X, to.Y, to.Z)
	for _, letter := range []byte("IJR") {
		if value, ok := w.get(letter); ok {
			text = fmt.Appendf(text, " %c%.9f", letter, value*unitMM)
		}
	}
	var line gcode.Line
	line.Parse(text)
	state := gcode.NewState(dialect.Unknown)
	state.Position, state.Known = from, gcode.AxesXYZ
	moved := state.Apply(&line) == gcode.Moved
	state.Move.To = to
	return state.Move, moved && state.Move.IsArc()
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }
func isUpper(c byte) bool { return c >= 'A' && c <= 'Z' }

// cutNumber reads the decimal that text starts with.
func cutNumber(text string) (value float64, rest string, ok bool) {
	end, digits, dotted := 0, 0, false
	for ; end < len(text); end++ {
		if c := text[end]; isDigit(c) {
			digits++
		} else if c == '.' && !dotted {
			dotted = true
		} else if end > 0 || c != '-' && c != '+' {
			break
		}
	}
	if digits == 0 {
		return 0, text, false
	}
	value, _ = strconv.ParseFloat(text[:end], 64) // a line is too short to overflow
	return value, text[end:], true
}
