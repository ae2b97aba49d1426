// Package gcode reads G-code: a Line keeps its raw text, and a State turns
// lines into Moves in millimetres and seconds.
package gcode

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
)

// Letters is a set of word letters.
type Letters uint32

// LettersOf returns the set of the upper-case letters in s.
func LettersOf(s string) Letters {
	var set Letters
	for i := range len(s) {
		set |= bit(s[i])
	}
	return set
}

func bit(letter byte) Letters { return 1 << ((letter - 'A') & 31) }

// Checksum is the verdict on a line's "*n".
type Checksum uint8

// The verdicts.
const (
	ChecksumNone Checksum = iota
	ChecksumGood
	ChecksumBad
)

// Fault says why a line's words could not all be read.
type Fault uint8

// The faults.
const (
	FaultNone       Fault = iota
	FaultExpression       // a value that the firmware works out: X{pos}, Y[#1]
	FaultComma            // X1,5
	FaultRepeated         // X1 X2
	FaultUnreadable
)

// span is a range of Line.Raw.
type span struct{ start, end int32 }

// Line is one parsed line. It points into the bytes it was parsed from, and is
// meant to be reused: Parse allocates nothing.
type Line struct {
	Raw      []byte // the line as it came, with its ending if it had one
	Code     Code   // the first command on the line
	Number   int    // the N of a Numbered line
	Numbered bool
	Checksum Checksum
	Fault    Fault
	Letters  Letters // the words present, commands excluded

	valued    Letters // the words that carry a number
	plain     bool    // scanPlainMove has read all of it
	commented bool    // a (comment) stands inside the command
	more      uint8
	moreCodes [7]Code
	command   span
	star      int32 // where the checksum starts
	motion    span  // the G0-G3 word; empty if there is none
	// Words are kept in the order that they came, so that a usual line stays within a few cache lines.
	count uint8
	place [32]uint8 // in words, by letter
	words [26]lineWord
}

type lineWord struct {
	value float64
	span
}

// word returns the word with a letter that the line has.
func (l *Line) word(letter byte) *lineWord { return &l.words[l.place[(letter-'A')&31]] }

// Has reports whether the line has a word with this upper-case letter.
func (l *Line) Has(letter byte) bool { return l.Letters&bit(letter) != 0 }

// Value returns the number of the word with this upper-case letter.
func (l *Line) Value(letter byte) (float64, bool) {
	if l.valued&bit(letter) == 0 {
		return 0, false
	}
	return l.word(letter).value, true
}

// Text returns a word's number as it was written, or nil if it has none.
func (l *Line) Text(letter byte) []byte {
	if l.valued&bit(letter) == 0 {
		return nil
	}
	word := l.word(letter)
	text := l.Raw[word.start+1 : word.end]
	for len(text) > 0 && isSpace(text[0]) { // it is empty where the letter has come again without a number
		text = text[1:]
	}
	return text
}

// More returns the commands after the first, as in GRBL's "G21 G90 G0 X5".
func (l *Line) More() []Code { return l.moreCodes[:l.more] }

// Readable reports whether every word is a letter with a number.
func (l *Line) Readable() bool { return l.Fault == FaultNone && l.valued == l.Letters }

// Command returns the line without its number, checksum and outer comments.
func (l *Line) Command() []byte { return l.Raw[l.command.start:l.command.end] }

// AppendCommand appends Command, less any (comments) between its words.
func (l *Line) AppendCommand(dst []byte) []byte {
	rest := l.Command()
	for l.commented && len(rest) > 0 {
		var before []byte
		before, rest, _ = bytes.Cut(rest, []byte("("))
		dst = append(dst, before...)
		_, rest, _ = bytes.Cut(rest, []byte(")"))
	}
	return append(dst, rest...)
}

// Unframe takes the line's number, checksum and ending off. A move is not read again.
func (l *Line) Unframe() {
	switch comment := l.Comment(); {
	case len(comment) > 0:
		l.Parse(slices.Concat(l.Command(), []byte(";"), comment))
	case !l.Code.IsMove() || !l.Readable() || l.Has('N'):
		l.Parse(l.Command())
	default:
		l.Raw, l.Number, l.Numbered, l.Checksum = l.Command(), 0, false, ChecksumNone
		l.shift(-l.command.start)
	}
}

// shift moves a move's spans along Raw.
func (l *Line) shift(by int32) {
	l.command, l.motion = span{l.command.start + by, l.command.end + by}, span{l.motion.start + by, l.motion.end + by}
	for i := range l.count {
		l.words[i].start += by
		l.words[i].end += by
	}
}

// Comment returns the text after the semicolon, without surrounding space.
func (l *Line) Comment() []byte {
	_, comment, _ := bytes.Cut(l.Raw[l.command.end:], []byte(";"))
	return bytes.TrimSpace(comment)
}

// Name returns an Extended line's name, in the case it was written.
func (l *Line) Name() []byte {
	command := l.Command()
	for i, c := range command {
		if c == ' ' || c == '\t' || c == '(' {
			return command[:i]
		}
	}
	return command
}

// IsSystemCommand reports whether the line is one of GRBL's $ commands.
func (l *Line) IsSystemCommand() bool { return l.Code == Extended && l.Command()[0] == '$' }

// Jog returns the G-code of GRBL's "$J=", or false for any other line.
func (l *Line) Jog() (move []byte, isJog bool) {
	const prefix = "$J="
	if l.Code != Extended || !HasPrefixFold(l.Command(), prefix) {
		return nil, false
	}
	return l.Command()[len(prefix):], true
}

// RenumbersXY reports whether the line is a G92 that gives the machine's place a new X or Y.
func (l *Line) RenumbersXY() bool { return l.Code == G|92 && (l.Has('X') || l.Has('Y')) }

// Param returns the value of KEY=value on an Extended line, or nil.
func (l *Line) Param(key string) []byte {
	for name, value := range l.Params() {
		if bytes.EqualFold(name, []byte(key)) {
			return value
		}
	}
	return nil
}

// Params yields each KEY=value of an Extended line.
func (l *Line) Params() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for field := range bytes.FieldsSeq(l.Command()) {
			if name, value, ok := bytes.Cut(field, []byte("=")); ok && !yield(name, value) {
				return
			}
		}
	}
}

// Ending returns the line ending for lines that are inserted beside this one.
func (l *Line) Ending() string { return endingOf(l.Raw) }

func endingOf(raw []byte) string {
	switch {
	case bytes.HasSuffix(raw, []byte("\r\n")):
		return "\r\n"
	case bytes.HasSuffix(raw, []byte("\r")):
		return "\r"
	}
	return "\n"
}

// XOR returns the checksum of the bytes before a "*".
func XOR(framed []byte) byte {
	var sum uint64
	for ; len(framed) >= 8; framed = framed[8:] {
		sum ^= binary.LittleEndian.Uint64(framed)
	}
	for _, c := range framed {
		sum ^= uint64(c)
	}
	sum ^= sum >> 32
	sum ^= sum >> 16
	return byte(sum ^ sum>>8)
}

// HasPrefixFold reports whether text starts with one of the prefixes, in any case.
func HasPrefixFold(text []byte, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if len(text) >= len(prefix) && bytes.EqualFold(text[:len(prefix)], []byte(prefix)) {
			return true
		}
	}
	return false
}
