package host

import (
	"bytes"

	"gproxy/gcode"
	"gproxy/stream/wire"
)

// MeatPack's signals each follow two 0xFF bytes.
const (
	meatPackSignal = 0xff
	meatPackOn     = 0xfb
	meatPackOff    = 0xfa
	meatPackReset  = 0xf9
	meatPackFirst  = 0xf6
	// binarySync starts each packet of Marlin's binary file transfer.
	binarySync = "\xad\xb5"
)

// packing keeps packed and binary data from being read as G-code.
type packing struct {
	signals int  // 0xFF bytes in a row
	refused bool // the host has begun to send such data
}

// readMarlin takes bytes from a host of the Marlin family.
func (h *Host) readMarlin(p []byte) {
	for len(p) > 0 {
		plain := p
		if i := bytes.IndexByte(p, meatPackSignal); h.packing.signals > 0 || i == 0 {
			plain = h.readSignal(p[:1])
			p = p[1:]
		} else if i > 0 {
			plain, p = p[:i], p[i:]
		} else {
			p = nil
		}
		h.readMarlinLines(plain)
	}
	h.sequence.heard(h.lines.Partial)
}

// readSignal takes one byte that may be part of a MeatPack signal, and returns what is text after all.
func (h *Host) readSignal(b []byte) []byte {
	signals := h.packing.signals
	h.packing.signals = 0
	switch c := b[0]; {
	case c == meatPackSignal:
		h.packing.signals = signals + 1
	case signals < 2 || c < meatPackFirst:
		return []byte{meatPackSignal, c}
	case c == meatPackOn:
		h.refusePacking("MeatPack")
	case c == meatPackOff || c == meatPackReset:
		h.packing.refused = false
	}
	return nil
}

func (h *Host) refusePacking(name string) {
	if !h.packing.refused {
		h.complain(name + " cannot pass through gproxy; turn it off in the host, or use --mode relay")
	}
	h.packing.refused = true
	h.lines.Clear()
}

// IsBinaryUpload reports whether the line starts Marlin's binary file transfer.
func IsBinaryUpload(l *gcode.Line) bool {
	if l.Code != gcode.M|28 {
		return false
	}
	_, name, _ := bytes.Cut(l.Command(), []byte("28"))
	name = bytes.TrimSpace(name)
	return string(name) == "B1" || wire.HasPrefix(name, "B1 ")
}

// WithoutPackingOffer changes a line of M115's reply, so that a host does not try what would have to be refused.
func WithoutPackingOffer(line []byte) []byte {
	if string(line) == "Cap:MEATPACK:1" || string(line) == "Cap:BINARY_FILE_TRANSFER:1" {
		return append(bytes.Clone(line[:len(line)-1]), '0')
	}
	return line
}
