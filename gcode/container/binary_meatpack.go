package container

import (
	"bytes"
	"io"

	"gproxy/gcode/meatpack"
)

// wordFinder follows a text, to find where the words of a G command start.
// Binary G-code leaves out the spaces there, and only there.
type wordFinder struct {
	state wordState
}

type wordState uint8

const (
	lineStart wordState = iota
	afterG
	inWord
	afterSpace
	otherText // not a G command, or past its plain words
)

// next takes a character, and reports whether it starts a word with no space before it.
func (f *wordFinder) next(char byte) (joined bool) {
	isDigit := '0' <= char && char <= '9'
	switch inCommand := f.state == inWord || f.state == afterSpace; {
	case f.state == inWord && (isDigit || char == '.' || char == '-'):
	case char == '\n':
		f.state = lineStart
	case inCommand && isCapital(char):
		joined, f.state = f.state == inWord, inWord
	case inCommand && char == ' ':
		f.state = afterSpace
	case f.state == lineStart && char == 'G':
		f.state = afterG
	case f.state == afterG && isDigit:
		f.state = inWord
	default:
		f.state = otherText
	}
	return joined
}

func isCapital(char byte) bool { return 'A' <= char && char <= 'Z' }

// meatUnpacker turns MeatPack blocks into text, with the spaces that other firmware and people need.
type meatUnpacker struct {
	w            io.Writer
	decoder      meatpack.Decoder
	words        wordFinder
	joined, text []byte
}

func (u *meatUnpacker) nextBlock() io.Writer {
	u.decoder = meatpack.Decoder{}
	return u
}

func (u *meatUnpacker) Write(packed []byte) (int, error) {
	u.joined = u.decoder.Append(u.joined[:0], packed)
	text := u.text[:0]
	for _, char := range u.joined {
		if u.words.next(char) {
			text = append(text, ' ')
		}
		text = append(text, char)
	}
	u.text = text
	_, err := u.w.Write(text)
	return len(packed), err
}

// appendMeatPacked appends whole lines as one block. Comments are kept in either
// MeatPack encoding: readers treat the two alike, and gproxy's own marks are comments.
func appendMeatPacked(dst, text []byte) []byte {
	var encoder meatpack.Encoder
	var words wordFinder
	var joined []byte
	dst = encoder.AppendCommand(dst, meatpack.EnablePacking)
	dst = encoder.AppendCommand(dst, meatpack.EnableNoSpaces)
	for line := range bytes.Lines(text) {
		switch isComment := line[0] == ';'; {
		case isComment && encoder.Mode().Packing: // prose would grow by half
			dst = encoder.AppendCommand(dst, meatpack.DisablePacking)
		case !isComment && !encoder.Mode().Packing:
			dst = encoder.AppendCommand(dst, meatpack.EnablePacking)
		}
		joined = joined[:0]
		for i, char := range line {
			if char != ' ' || words.state != inWord || !isCapital(line[i+1]) {
				joined = append(joined, char)
			}
			words.next(char)
		}
		dst = encoder.Append(dst, joined)
	}
	return dst
}
