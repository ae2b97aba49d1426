// Package meatpack is Scott Mudge's packing of G-code, as Marlin reads it on a
// serial line and as binary G-code stores it. The fifteen commonest characters
// take four bits each, and any other follows its pair's byte in full.
//
// Encoder and Decoder keep their state between calls, so a stream may be cut anywhere.
package meatpack

// Command switches a decoder's mode. In the stream it follows two signal bytes.
type Command byte

// The commands.
const (
	EnablePacking   Command = 251
	DisablePacking  Command = 250
	Reset           Command = 249
	Query           Command = 248
	EnableNoSpaces  Command = 247
	DisableNoSpaces Command = 246
)

// Undo returns a firmware to plain text. Marlin's Reset alone would leave E in the space's place for the next host.
const Undo = "\xff\xff\xf6\xff\xff\xf9"

const (
	signal = 0xFF
	// whole is the code of a character that follows in full.
	whole = 0xF
)

// Mode is what the commands have set. The zero Mode passes text as it is.
type Mode struct {
	Packing bool
	// NoSpaces gives the space's code to E. A space can still be sent, in full.
	NoSpaces bool
}

// Report returns the line with which Marlin answers each command.
func (m Mode) Report() string {
	packing, spaces := "OFF", "ESP"
	if m.Packing {
		packing = "ON"
	}
	if m.NoSpaces {
		spaces = "NSP"
	}
	return "[MP] PV01 " + packing + " " + spaces
}

func (m *Mode) obey(c Command) {
	switch c {
	case EnablePacking, DisablePacking:
		m.Packing = c == EnablePacking
	case EnableNoSpaces, DisableNoSpaces:
		m.NoSpaces = c == EnableNoSpaces
	case Reset:
		*m = Mode{}
	}
}

// alphabet maps four-bit codes to characters, and back.
type alphabet struct {
	chars [16]byte
	codes [256]byte
}

var withSpace, withE = newAlphabet("0123456789. \nGX"), newAlphabet("0123456789.E\nGX")

func newAlphabet(chars string) *alphabet {
	a := &alphabet{}
	for char := range a.codes {
		a.codes[char] = whole
	}
	for code, char := range []byte(chars) {
		a.chars[code], a.codes[char] = char, byte(code)
	}
	return a
}

func (m Mode) alphabet() *alphabet {
	if m.NoSpaces {
		return withE
	}
	return withSpace
}
