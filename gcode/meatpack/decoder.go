package meatpack

import "bytes"

// Decoder unpacks a stream. The zero Decoder passes text through until a command says otherwise.
type Decoder struct {
	// OnCommand, unless nil, is called after each command has taken effect. Firmware answers each with its mode.
	OnCommand func(Command)

	mode    Mode
	signals int  // signal bytes in a row that are not yet explained
	wholes  int  // characters still to come in full
	second  byte // a packed character that waits for the whole one before it, or 0
}

// Mode returns what the commands so far have set.
func (d *Decoder) Mode() Mode { return d.mode }

// Reset goes back to plain text, and forgets a pair that is half read.
func (d *Decoder) Reset() { *d = Decoder{OnCommand: d.OnCommand} }

// Append appends the text that packed completes.
func (d *Decoder) Append(dst, packed []byte) []byte {
	if !d.mode.Packing && d.signals == 0 && bytes.IndexByte(packed, signal) < 0 {
		return append(dst, packed...)
	}
	chars := &d.mode.alphabet().chars
	for _, b := range packed {
		switch {
		case b == signal:
			d.signals = min(d.signals+1, 2) // a third is from a pair that was cut short
		case d.signals == 2:
			d.obey(Command(b))
			chars = &d.mode.alphabet().chars
		case d.signals == 1:
			d.signals = 0
			dst = d.appendByte(d.appendByte(dst, chars, signal), chars, b)
		default:
			dst = d.appendByte(dst, chars, b)
		}
	}
	return dst
}

func (d *Decoder) obey(c Command) {
	d.mode.obey(c)
	d.signals = 0
	if c == Reset {
		d.Reset()
	}
	if d.OnCommand != nil {
		d.OnCommand(c)
	}
}

func (d *Decoder) appendByte(dst []byte, chars *[16]byte, b byte) []byte {
	low, high := b&0xF, b>>4
	switch {
	case !d.mode.Packing:
		return append(dst, b)
	case d.wholes > 0:
		d.wholes--
		dst = append(dst, b)
		if d.second != 0 {
			dst, d.second = append(dst, d.second), 0
		}
		return dst
	case low == whole && high == whole:
		d.wholes = 2
		return dst
	case low == whole:
		d.wholes, d.second = 1, chars[high]
		return dst
	case chars[low] == '\n':
		return append(dst, '\n')
	case high == whole:
		d.wholes = 1
		return append(dst, chars[low])
	}
	return append(dst, chars[low], chars[high])
}
