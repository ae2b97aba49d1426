package thr

import (
	"math"

	"gproxy/gcode"
)

// Mark tells the planner something about a move that its place does not show.
// Hosts strip comments, so the mark is in the numbers: it is the ninth decimal of
// both X and Y, after three zeros, as in X12.345000007. No motor can show that,
// and a number with fewer than nine decimals cannot have it.
type Mark uint8

// The marks.
const (
	Unmarked Mark = 0
	// Drawing is a move that is no edge move wherever it lies. A .thr line is drawing unless both its ends
	// are at the rim, but once it is cut into moves, those where it meets the rim look like edge moves.
	Drawing Mark = 7
	// Erasing is a stroke of a wipe, which keeps the speed that it states.
	Erasing Mark = 3
)

const (
	pointDecimals = 5
	markDecimals  = 9
	markUnit      = 1e-9
)

// On returns an X or Y with the mark.
func (m Mark) On(w gcode.Word) gcode.Word {
	if m == Unmarked {
		return w
	}
	value := gcode.Round(w.Value, min(w.Decimals, pointDecimals))
	return gcode.Word{Letter: w.Letter, Value: value + math.Copysign(float64(m)*markUnit, value), Decimals: markDecimals}
}

// MarkOf returns the mark that the line's X and Y both have.
func MarkOf(line *gcode.Line) Mark {
	if mark := markOn(line.Text('X')); mark != Unmarked && mark == markOn(line.Text('Y')) {
		return mark
	}
	return Unmarked
}

func markOn(number []byte) Mark {
	n := len(number)
	if n <= markDecimals || number[n-1-markDecimals] != '.' || string(number[n-4:n-1]) != "000" {
		return Unmarked
	}
	if mark := Mark(number[n-1] - '0'); mark == Drawing || mark == Erasing {
		return mark
	}
	return Unmarked
}
