package gcode

import (
	"bytes"
	"strconv"
)

var byteOrderMark = []byte("\xef\xbb\xbf")

func isSpace(c byte) bool  { return c == ' ' || c >= '\t' && c <= '\r' }
func isDigit(c byte) bool  { return c-'0' < 10 }
func isLetter(c byte) bool { return c|0x20-'a' < 26 }

// Parse reads one line, with or without its ending. It never fails: what
// cannot be read is kept as text, and Fault says why.
func (l *Line) Parse(raw []byte) { l.finish(raw, l.start(raw)) }

// start forgets the last line, and reads what is plain of the one that a text starts with. It returns where that ends.
func (l *Line) start(text []byte) int {
	l.Code, l.Number, l.Numbered = Blank, 0, false
	l.Checksum, l.Fault, l.Letters, l.valued = ChecksumNone, FaultNone, 0, 0
	l.commented, l.more, l.count, l.motion = false, 0, 0, span{}
	return l.scanPlainMove(text)
}

// finish reads the rest of the line, from where start has ended.
func (l *Line) finish(raw []byte, end int) {
	l.Raw = raw
	rest := raw[end:]
	l.plain = end > 0 && (string(rest) == "\n" || string(rest) == "\r\n" || len(rest) == 0)
	switch {
	case l.plain:
	case end > 0:
		l.scanWords(0, end)
	default:
		l.scanLine()
	}
}

func (l *Line) scanLine() {
	raw, i := l.Raw, 0
	if len(raw) > 0 && raw[0] > 'z' && bytes.HasPrefix(raw, byteOrderMark) {
		i = len(byteOrderMark)
	}
	i = skipBlank(raw, i)
	frame := i
	if i+1 < len(raw) && raw[i]|0x20 == 'n' {
		if n, end, ok := scanNumber(raw, i+1); ok && n > -1<<31 && n < 1<<31 {
			l.Number, l.Numbered = int(n), true
			i = skipBlank(raw, end)
			if size := l.scanPlainMove(raw[i:]); size > 0 {
				l.shift(int32(i))
				l.scanWords(frame, i+size)
				return
			}
		}
	}
	l.command = span{int32(i), int32(i)}
	switch {
	case i == len(raw) || raw[i] == ';':
	case raw[i] != '*' && (!isLetter(raw[i]) || i+1 < len(raw) && (isLetter(raw[i+1]) || raw[i+1] == '_')):
		l.Code = Extended
		l.scanText(frame, i)
	default:
		l.scanWords(frame, i)
	}
}

// skipBlank passes over space and (comments).
func skipBlank(raw []byte, i int) int {
	for i < len(raw) {
		switch {
		case isSpace(raw[i]):
			i++
		case raw[i] == '(':
			end := bytes.IndexByte(raw[i:], ')')
			if end < 0 {
				return len(raw)
			}
			i += end + 1
		default:
			return i
		}
	}
	return i
}

func (l *Line) scanWords(frame, i int) {
	raw := l.Raw
	passedComment := false
	for i < len(raw) {
		c := raw[i]
		switch {
		case isLetter(c):
			value, end, ok := scanNumber(raw, i+1)
			l.command.end = int32(end)
			l.commented = l.commented || passedComment
			if l.addWord(c&^0x20, value, ok, span{int32(i), int32(end)}) {
				l.scanText(frame, end)
				return
			}
			i = end
		case isSpace(c):
			i++
		case c == ';':
			return
		case c == '(':
			i, passedComment = skipBlank(raw, i), true
		default:
			l.scanText(frame, i)
			if int(l.command.end) > i {
				l.Fault = faultAt(c)
				l.Code = max(l.Code, Bare)
			}
			return
		}
	}
}

func faultAt(c byte) Fault {
	switch c {
	case '{', '[', '#':
		return FaultExpression
	case ',':
		return FaultComma
	}
	return FaultUnreadable
}

// addWord records a word, and reports whether the rest of the line is text.
func (l *Line) addWord(letter byte, value float64, valued bool, at span) bool {
	if letter == 'G' || letter == 'M' || letter == 'T' && l.Code == Blank {
		if valued && value >= 0 && value < 1<<subShift {
			return l.addCode(Code(letter)<<24|Code(value), at)
		}
	}
	if l.Code == Blank {
		l.Code = Bare
	}
	if l.Has(letter) {
		l.Fault = FaultRepeated
	} else {
		l.Letters |= bit(letter)
		l.place[(letter-'A')&31] = l.count
		l.count++
	}
	word := l.word(letter)
	word.span = at
	if valued {
		l.valued |= bit(letter)
		word.value = value
	}
	return false
}

func (l *Line) addCode(code Code, at span) bool {
	if at.end-at.start > 2 {
		if _, digits, dotted := bytes.Cut(l.Raw[at.start:at.end], []byte(".")); dotted {
			sub, _, _ := scanNumber(digits, 0)
			code |= Code(min(sub, 255)) << subShift
		}
	}
	if code.IsMove() {
		l.motion = at
	}
	switch {
	case l.Code <= Bare:
		l.Code = code
		return code > G3 && code.TakesText()
	case int(l.more) < len(l.moreCodes):
		l.moreCodes[l.more] = code
		l.more++
	default:
		l.Fault = FaultUnreadable
	}
	return false
}

// scanText takes the rest of the line as it stands, up to a checksum or a comment.
func (l *Line) scanText(frame, i int) {
	rest, _, _ := bytes.Cut(l.Raw[i:], []byte(";"))
	rest = trimSpace(rest)
	// In an unnumbered message, "3*4" is arithmetic.
	if star := bytes.LastIndexByte(rest, '*'); star >= 0 && (l.Numbered || !l.Code.TakesText()) {
		if sum, end, ok := scanNumber(rest, star+1); ok && end == len(rest) {
			l.Checksum, l.star = ChecksumBad, int32(i+star)
			if sum == float64(XOR(l.Raw[frame:i+star])) {
				l.Checksum = ChecksumGood
			}
			rest = trimSpace(rest[:star])
		}
	}
	if len(rest) > 0 {
		l.command.end = int32(i + len(rest))
	}
}

func trimSpace(text []byte) []byte {
	for len(text) > 0 && isSpace(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

// exactDigits is how many decimal digits always fit a float64 exactly.
const exactDigits = 15

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// scanNumber reads a decimal at raw[from:]. G-code has no exponents: X10E5 is two words.
func scanNumber(raw []byte, from int) (value float64, end int, ok bool) {
	i := from
	for i < len(raw) && (raw[i] == ' ' || raw[i] == '\t') {
		i++
	}
	negative := i < len(raw) && raw[i] == '-'
	if negative || i < len(raw) && raw[i] == '+' {
		i++
	}
	first := i
	mantissa, i := scanDigits(raw, i, 0)
	digits, decimals := i-first, 0
	if i < len(raw) && raw[i] == '.' {
		point := i
		mantissa, i = scanDigits(raw, i+1, mantissa)
		decimals = i - point - 1
	}
	switch {
	case digits+decimals == 0:
		return 0, from, false
	case digits+decimals <= exactDigits:
		value = float64(mantissa) / powersOfTen[decimals]
	default:
		// Only overflow can fail, and its infinity is out of every range.
		value, _ = strconv.ParseFloat(string(raw[first:i]), 64)
	}
	if negative {
		value = -value
	}
	return value, i, true
}

// scanDigits appends the digits at raw[i:] to a number, and returns where they end.
func scanDigits(raw []byte, i int, number int64) (int64, int) {
	for ; uint(i) < uint(len(raw)) && isDigit(raw[i]); i++ {
		number = number*10 + int64(raw[i]-'0')
	}
	return number, i
}
