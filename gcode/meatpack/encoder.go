package meatpack

// Encoder packs text. The zero Encoder matches a decoder that has just been reset.
type Encoder struct {
	mode    Mode
	first   byte // of a pair, while holding
	holding bool
}

// Mode returns the mode that the commands so far have put the decoder in.
func (e *Encoder) Mode() Mode { return e.mode }

// AppendCommand appends a command, which belongs between lines.
func (e *Encoder) AppendCommand(dst []byte, c Command) []byte {
	e.mode.obey(c)
	return append(dst, signal, signal, byte(c))
}

// Append appends text in the current mode. An odd character is held until its
// pair comes; a newline sends everything. The byte 0xFF, which is the signal
// and no part of ASCII or UTF-8, is sent as a question mark.
func (e *Encoder) Append(dst, text []byte) []byte {
	codes := &e.mode.alphabet().codes
	for _, char := range text {
		if char == signal {
			char = '?'
		}
		switch {
		case !e.mode.Packing:
			dst = append(dst, char)
		case e.holding:
			dst, e.holding = appendPair(dst, codes, e.first, char), false
		case char == '\n':
			dst = appendPair(dst, codes, char, char) // decoders ignore what follows a newline in its byte
		default:
			e.first, e.holding = char, true
		}
	}
	return dst
}

func appendPair(dst []byte, codes *[256]byte, first, second byte) []byte {
	dst = append(dst, codes[second]<<4|codes[first])
	if codes[first] == whole {
		dst = append(dst, first)
	}
	if codes[second] == whole {
		dst = append(dst, second)
	}
	return dst
}
