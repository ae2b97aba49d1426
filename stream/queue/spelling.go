package queue

import (
	"bytes"
	"math"
	"slices"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// X comes first: some firmwares read "Y0X10" as hexadecimal.
const moveWordOrder = "XYZIJKRPEFS"

// appendShortMove appends the shortest spelling of a readable move that keeps every digit that counts.
// An axis that does not change is still sent: it puts the machine right if something else has moved it.
func appendShortMove(dst []byte, l *gcode.Line, spaced bool) []byte {
	start := len(dst)
	dst = l.Code.Append(dst)
	for i := range len(moveWordOrder) {
		letter := moveWordOrder[i]
		if !l.Has(letter) {
			continue
		}
		if spaced && len(dst) > start {
			dst = append(dst, ' ')
		}
		dst = appendShortNumber(append(dst, letter), l.Text(letter))
	}
	return dst
}

func appendShortNumber(dst, number []byte) []byte {
	negative := number[0] == '-'
	if negative || number[0] == '+' {
		number = number[1:]
	}
	for len(number) > 0 && number[0] == '0' {
		number = number[1:]
	}
	if slices.Contains(number, '.') {
		for number[len(number)-1] == '0' {
			number = number[:len(number)-1]
		}
		if number[len(number)-1] == '.' {
			number = number[:len(number)-1]
		}
	}
	if len(number) == 0 {
		return append(dst, '0')
	}
	if negative {
		dst = append(dst, '-')
	}
	return append(dst, number...)
}

// AppendSpelled appends any other command, without its comments and in the case that firmwares read.
func AppendSpelled(dst []byte, l *gcode.Line, d *dialect.Dialect) []byte {
	start := len(dst)
	dst = l.AppendCommand(dst)
	text := dst[start:]
	switch {
	case d.Family == dialect.FamilyGRBL || l.Code == gcode.Extended:
	case l.Traits().Has(gcode.ShowsText):
		text[0] = 'M'
		makeSafeToFrame(text, d)
	case l.Code.TakesText() || !l.Readable() && (l.Code.Letter() != gcode.G || l.Fault != gcode.FaultNone):
		gcode.ToUpper(text[:1])
	default:
		gcode.ToUpper(text)
	}
	if d.Family == dialect.FamilyMarlin && !d.Acks.SkipsNumbers {
		hideRenumbering(text)
	}
	return dst
}

// hideRenumbering puts an M110 in a message or a name in lower case. Marlin looks
// for it anywhere in a numbered line, and would count on from whatever follows an N.
func hideRenumbering(text []byte) {
	for i := 1; i < len(text); i++ {
		if text[i] == 'M' && bytes.HasPrefix(text[i:], []byte("M110")) {
			text[i] = 'm'
		}
	}
}

// withSpaceBeforeE mends a line whose words a host has run together, as those with MeatPack do.
// RepRapFirmware overlooks an E that follows a digit, and Repetier reads it as an exponent.
func withSpaceBeforeE(text []byte) []byte {
	if i := bytes.IndexByte(text, 'E'); i > 0 && bytes.IndexByte(text, ' ') < 0 {
		return slices.Insert(text, i, ' ')
	}
	return text
}

// makeSafeToFrame replaces what the firmware's line reader would remove or
// mistake, and so fail the checksum for ever.
func makeSafeToFrame(text []byte, d *dialect.Dialect) {
	for i, c := range text {
		switch {
		case c < ' ':
			text[i] = ' '
		case c == '\\':
			text[i] = '/'
		case c == '*' && !d.Acks.LastStar:
			text[i] = 'x'
		}
	}
}

// A link numbers its lines between these. Damage can turn N112 into M112, but no four-digit number
// into a real command. The numbering starts over well before a firmware's counter overflows.
const (
	FirstLineNumber = 1000
	LastLineNumber  = 1_000_000_000
)

// framingBytes is the most that a line number of so many digits and a checksum add.
func framingBytes(d *dialect.Dialect, digits int) int {
	if d.Family == dialect.FamilyGRBL || d.Acks.Unnumbered {
		return 0
	}
	return len("N *255") + digits
}

// Overlong returns the length on the wire of a file's nth command, if the firmware cannot take it, and otherwise 0.
func Overlong(l *gcode.Line, n int, d *dialect.Dialect) int {
	framing := framingBytes(d, 1+int(math.Log10(float64(FirstLineNumber+n)+0.5)))
	if len(l.Command())+framing <= d.LineBytes || l.Traits().Has(gcode.ShowsText) && d.Family == dialect.FamilyMarlin {
		return 0
	}
	text := AppendSpelled(nil, l, d)
	if l.Code.IsMove() && l.Readable() && len(l.More()) == 0 {
		text = appendShortMove(nil, l, true)
	}
	if d.Family == dialect.FamilyGRBL {
		text = bytes.ReplaceAll(text, []byte(" "), nil) // which it drops as it reads
	}
	if size := len(text) + framing; size > d.LineBytes {
		return size
	}
	return 0
}
