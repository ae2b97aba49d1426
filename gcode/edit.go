package gcode

import (
	"math"
	"strconv"
)

// Word is a letter and a number, to be written with at most Decimals places.
type Word struct {
	Letter   byte
	Value    float64
	Decimals int
}

// Append appends the word, such as "X10.5".
func (w Word) Append(dst []byte) []byte {
	return AppendNumber(append(dst, w.Letter), w.Value, w.Decimals)
}

// AppendNumber appends value with at most that many decimals and no trailing zeros.
func AppendNumber(dst []byte, value float64, decimals int) []byte {
	scaled := math.Round(value * powersOfTen[decimals])
	if !(math.Abs(scaled) < 1e15) {
		return strconv.AppendFloat(dst, value, 'f', -1, 64)
	}
	if scaled < 0 {
		dst = append(dst, '-')
	}
	unit := uint64(powersOfTen[decimals])
	units := uint64(math.Abs(scaled))
	dst = strconv.AppendUint(dst, units/unit, 10)
	if units%unit == 0 {
		return dst
	}
	// The added unit keeps leading zeros, and its digit makes room for the point.
	point := len(dst)
	dst = strconv.AppendUint(dst, unit+units%unit, 10)
	dst[point] = '.'
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

// Round returns the value that AppendNumber writes.
func Round(value float64, decimals int) float64 {
	return math.Round(value*powersOfTen[decimals]) / powersOfTen[decimals]
}

// AppendLine appends a new line made of a command, its words and an ending.
func AppendLine(dst []byte, code Code, ending string, words ...Word) []byte {
	start := len(dst)
	dst = code.Append(dst)
	for _, word := range words {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		dst = word.Append(dst)
	}
	return append(dst, ending...)
}

// AppendEdited appends the line with words replaced or added and, unless motion
// is Blank, with that as its G0-G3. Every other byte stays, and a checksum is
// made good again.
func (l *Line) AppendEdited(dst []byte, motion Code, words ...Word) []byte {
	start := len(dst)
	copied := int32(0)
	if motion != Blank && l.motion.end == 0 {
		dst = append(motion.Append(append(dst, l.Raw[:l.command.start]...)), ' ')
		copied, motion = l.command.start, Blank
	}
	for {
		at, index := l.nextEdit(copied, motion != Blank, words)
		if at.end == 0 {
			break
		}
		dst = append(dst, l.Raw[copied:at.start]...)
		if index < 0 {
			dst = motion.Append(dst)
		} else {
			dst = words[index].Append(dst)
		}
		copied = at.end
	}
	dst = append(dst, l.Raw[copied:l.command.end]...)
	for _, word := range words {
		if !l.Has(word.Letter) {
			dst = word.Append(append(dst, ' '))
		}
	}
	if l.Checksum != ChecksumGood {
		return append(dst, l.Raw[l.command.end:]...)
	}
	sum := XOR(dst[start:][skipBlank(dst[start:], 0):])
	_, end, _ := scanNumber(l.Raw, int(l.star)+1)
	return append(strconv.AppendUint(append(dst, '*'), uint64(sum), 10), l.Raw[end:]...)
}

// nextEdit finds the first word to replace at or after from. Index -1 is the motion code.
func (l *Line) nextEdit(from int32, motion bool, words []Word) (at span, index int) {
	if motion && l.motion.start >= from {
		at, index = l.motion, -1
	}
	for i, word := range words {
		if !l.Has(word.Letter) {
			continue
		}
		if s := l.word(word.Letter).span; s.start >= from && (at.end == 0 || s.start < at.start) {
			at, index = s, i
		}
	}
	return at, index
}
