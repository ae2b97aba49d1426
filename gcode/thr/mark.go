package thr

import (
	"math"

	"gproxy/gcode"
)

// A .thr line is drawing unless both its ends are at the rim. Once it is cut into
// moves, those where it meets the rim look like edge moves, so they carry a mark.
// Hosts strip comments, so the mark is in the numbers: X and Y both end in 0007
// after their fifth decimal, as in X12.345000007. No motor can show that, and a
// number with fewer than nine decimals cannot have it.
const (
	pointDecimals = 5
	markDecimals  = 9
	mark          = 7e-9
)

// Marked returns the X or Y of a move that is drawing wherever it lies.
func Marked(w gcode.Word) gcode.Word {
	value := gcode.Round(w.Value, min(w.Decimals, pointDecimals))
	return gcode.Word{Letter: w.Letter, Value: value + math.Copysign(mark, value), Decimals: markDecimals}
}

// IsMarked reports whether the line's X and Y both came from Marked.
func IsMarked(line *gcode.Line) bool { return hasMark(line, 'X') && hasMark(line, 'Y') }

func hasMark(line *gcode.Line, letter byte) bool {
	value, _ := line.Value(letter)
	return gcode.Round(math.Abs(value-gcode.Round(value, pointDecimals)), markDecimals) == mark
}
