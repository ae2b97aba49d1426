package stream

import (
	"bytes"
	"unicode/utf8"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// X comes first: some firmwares read "Y0X10" as hexadecimal.
const moveWordOrder = "XYZIJKRPEFS"

// appendShortMove appends the shortest spelling of a readable move that keeps every digit that counts.
func appendShortMove(dst []byte, l *gcode.Line, spaced, withoutFeed bool) []byte {
	start := len(dst)
	dst = l.Code.Append(dst)
	for i := range len(moveWordOrder) {
		letter := moveWordOrder[i]
		if !l.Has(letter) || letter == 'F' && withoutFeed {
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
	if bytes.IndexByte(number, '.') >= 0 {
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

// appendSpelled appends any other command, without its comments and in the case that firmwares read.
func appendSpelled(dst []byte, l *gcode.Line, d *dialect.Dialect) []byte {
	start := len(dst)
	dst = l.AppendCommand(dst)
	text := dst[start:]
	switch {
	case d.Family == dialect.FamilyGRBL || l.Code == gcode.Extended:
	case isDisplayText(l.Code):
		text[0] = 'M'
		makeSafeToFrame(text, d)
	case l.Code.TakesText() || !l.Readable() && (l.Code.Letter() != codeG || l.Fault != gcode.FaultNone):
		toUpper(text[:1])
	default:
		toUpper(text)
	}
	return dst
}

func toUpper(text []byte) {
	for i, c := range text {
		if c-'a' < 26 {
			text[i] = c &^ 0x20
		}
	}
}

func isDisplayText(code gcode.Code) bool {
	return code == codeM|117 || code == codeM|118 || waitsForUser(code)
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
