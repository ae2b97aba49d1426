package host

import (
	"strings"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/meatpack"
)

// binarySync starts each packet of Marlin's binary file transfer.
var binarySync = []byte("\xad\xb5")

const noBinary = "binary file transfer cannot pass through gproxy; %s, or use --mode relay"

// packing is how a host of the Marlin family encodes what it sends. MeatPack ends here,
// whatever the firmware offers, since packing lets damage past a line's checksum.
type packing struct {
	decoder meatpack.Decoder
	text    []byte
	told    bool // the host has been told the mode
	binary  bool // it has begun a binary file transfer, so its bytes are neither text nor MeatPack
}

// unpack returns the text that a host's bytes complete. It is valid until the next call.
func (h *Host) unpack(p []byte) []byte {
	k := &h.packing
	if h.IsGRBL() || k.binary {
		return p
	}
	k.text = k.decoder.Append(k.text[:0], p)
	return k.text
}

// reportPacking answers a MeatPack command, as Marlin does.
func (h *Host) reportPacking(meatpack.Command) {
	if h.mode != Relayed {
		h.skipGreeting() // "start" would undo the command
		h.tellPacking()
	}
}

func (h *Host) tellPacking() {
	h.packing.told = true
	h.Tell(h.packing.decoder.Mode().Report())
}

// Retracted says that the host has thrown its output away. OctoPrint's MeatPack plugin does so right after each
// command, which on a pty often loses the command. It sends nothing else until it has heard the mode that it wants,
// and asks again whenever it hears another.
func (h *Host) Retracted() {
	const soon = 20 * time.Millisecond
	if h.packing.told {
		h.retracted = h.After(soon)
	} else if !h.spoke {
		h.retracted = h.After(greetingDelay + soon)
	}
}

func (h *Host) repeatPacking() {
	if h.packing.told || !h.spoke && h.mode == Proxied && !h.IsGRBL() {
		h.tellPacking()
	}
}

// endPacking goes back to plain text when the host goes, or when its packing would pass between gproxy
// and the firmware. A firmware that is left unpacking understands no other program.
func (h *Host) endPacking() {
	if h.packing.decoder.Mode() == (meatpack.Mode{}) {
		return
	}
	h.packing.decoder.Reset()
	if h.mode == Relayed {
		h.Send(meatpack.Undo)
	}
	h.reportPacking(meatpack.Reset)
}

// TellRestart gives the host the line that a restarted Marlin would, which then expects plain text.
func (h *Host) TellRestart() {
	h.packing.decoder.Reset()
	h.Tell("start")
}

// IsBinaryUpload reports whether the line starts Marlin's binary file transfer.
func IsBinaryUpload(l *gcode.Line) bool {
	if !l.Code.Traits().Has(gcode.BeginsUpload) {
		return false
	}
	_, name, _ := strings.Cut(string(l.Command()), "28")
	return strings.HasPrefix(strings.TrimSpace(name)+" ", "B1 ")
}

// WithoutBinaryOffer changes a line of M115's reply, so that a host does not try what would have to be refused.
func WithoutBinaryOffer(line string) string {
	return strings.Replace(line, "Cap:BINARY_FILE_TRANSFER:1", "Cap:BINARY_FILE_TRANSFER:0", 1)
}
