package marlin

import (
	"time"

	"gproxy/stream/wire"
)

const (
	// stopRepeat is the wait before M112 is sent again, since it goes without a checksum.
	stopRepeat = 500 * time.Millisecond
	// haltedSilence is the wait for a halted controller's answer. Most give none.
	haltedSilence = time.Second
)

// HaltedListener takes what a halted controller says.
type HaltedListener interface {
	// Relay takes a line for the host.
	Relay(line []byte)
	// Unanswered says that a forwarded line has had no answer.
	Unanswered()
	Restarted(line []byte)
}

// Halted is the link to a controller that has been stopped. Klipper, and a
// Marlin that was not killed, still answer, and a host needs that to revive them.
type Halted struct {
	*wire.Bus
	listener HaltedListener

	owed    int // oks that the host was waiting for when it halted
	awaited int // oks to the lines forwarded since
	stops   int // times that M112 is still to be repeated
	repeat  wire.Timer
	silence wire.Timer
}

// NewHalted returns a link that repeats M112 so many times, unless the controller says that it has stopped.
func NewHalted(bus *wire.Bus, listener HaltedListener, owed, stops int) *Halted {
	h := &Halted{Bus: bus, listener: listener, owed: owed, stops: stops}
	if stops > 0 {
		h.repeat = bus.After(stopRepeat)
	}
	return h
}

// Forward sends a host's command, whose replies are relayed.
func (h *Halted) Forward(command []byte) {
	h.SendLine(command)
	h.awaited++
	h.silence = wire.Earliest(h.silence, h.After(haltedSilence))
}

// Pump has nothing to send.
func (h *Halted) Pump() {}

// Quiet is always true.
func (h *Halted) Quiet() bool { return true }

// Deadline returns when Tick is next due.
func (h *Halted) Deadline() wire.Timer { return wire.Earliest(h.repeat, h.silence) }

// Receive takes a line from the controller.
func (h *Halted) Receive(line []byte) {
	switch r := ParseReply(line); {
	case r.Kind == ReplyStart || IsKlipperReady(line):
		h.listener.Restarted(line)
	case r.Kind == ReplyOK && h.repeat == 0: // until then, it is for a line from before the stop
		h.receiveOK(line)
	case r.Kind == ReplyHalt:
		h.repeat = 0
		h.listener.Relay(line)
	case r.Kind == ReplyText || r.Kind == ReplyError || r.Kind == ReplyTemperature || r.Kind == ReplyUnknown:
		h.listener.Relay(line)
	}
}

func (h *Halted) receiveOK(line []byte) {
	h.silence = 0
	if h.owed == 0 && h.awaited > 0 {
		h.awaited--
		h.listener.Relay(line)
	}
	// It still answers, so on a bare cable each of those lines would have had its ok.
	for ; h.owed > 0; h.owed-- {
		h.listener.Relay([]byte("ok"))
	}
}

// Tick acts on the timers that are due.
func (h *Halted) Tick() {
	if h.Fired(&h.silence) {
		h.awaited = 0
		h.listener.Unanswered()
	}
	if h.Fired(&h.repeat) {
		h.Send("\nM112\n")
		h.stops--
		if h.stops > 0 {
			h.repeat = h.After(stopRepeat)
		}
	}
}
