package gcode

import "strconv"

// Code names a command: a letter, a number and a subcode. G1 is G|1 and M106 is M|106.
type Code uint32

// Lines that have no numbered command.
const (
	Blank    Code = iota // nothing but space and comments
	Bare                 // words without a command, such as GRBL's "X10 Y10"
	Extended             // a name, such as SET_VELOCITY_LIMIT or $H
)

// Command letters.
const (
	G Code = 'G' << 24
	M Code = 'M' << 24
	T Code = 'T' << 24
)

// The moves.
const (
	G0 = G | iota
	G1
	G2
	G3
)

const subShift = 16

// Letter returns G, M or T, or Blank for a line with none.
func (c Code) Letter() Code { return c &^ (1<<24 - 1) }

// Number returns 38 for G38.2.
func (c Code) Number() int { return int(c & (1<<subShift - 1)) }

// Sub returns 2 for G38.2.
func (c Code) Sub() int { return int(c >> subShift & 0xff) }

// IsMove reports whether c is G0, G1, G2 or G3.
func (c Code) IsMove() bool { return c >= G0 && c <= G3 }

// isMacroSlot reports whether c is one of Marlin's M810 to M819, which store and run commands.
func (c Code) isMacroSlot() bool { return c >= M|810 && c <= M|819 }

// Append appends the code's shortest spelling, which is empty without a letter.
func (c Code) Append(dst []byte) []byte {
	if c.Letter() == Blank {
		return dst
	}
	dst = strconv.AppendInt(append(dst, byte(c>>24)), int64(c.Number()), 10)
	if c.Sub() != 0 {
		dst = strconv.AppendInt(append(dst, '.'), int64(c.Sub()), 10)
	}
	return dst
}

func (c Code) String() string { return string(c.Append(nil)) }

// TakesText reports whether the rest of the line is a message or a file name, not words.
func (c Code) TakesText() bool {
	switch c {
	case M | 0, M | 1, M | 16, M | 23, M | 28, M | 30, M | 32, M | 33, M | 117, M | 118, M | 928:
		return true
	}
	return c.isMacroSlot()
}
