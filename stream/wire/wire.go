// Package wire is what the protocol's state machines share: a clock, the
// bytes bound for each side, and the means to read lines.
package wire

import (
	"time"

	"gproxy/stream/event"
)

// Bus is all that the state machines can touch.
type Bus struct {
	Now          time.Duration
	ToHost       []byte
	ToController []byte
	Events       Ring[event.Event]
	Counters     Counters
}

// Counters describe the link since the session began.
type Counters struct {
	Lines   int64 // of hosts and files, acknowledged by the controller
	Resends int64 // times that the controller asked for a line again
	Probes  int64 // times that gproxy asked the controller which line it wants
}

// Send writes to the controller.
func (b *Bus) Send(text string) { b.ToController = append(b.ToController, text...) }

// SendLine writes a line and its ending to the controller.
func (b *Bus) SendLine(line []byte) { b.ToController = append(append(b.ToController, line...), '\n') }

// Notify tells the session's owner.
func (b *Bus) Notify(kind event.Kind, text string) {
	b.Events.Push(event.Event{Kind: kind, Text: text})
}

// After returns a timer that is due when d has passed.
func (b *Bus) After(d time.Duration) Timer { return Timer(b.Now + max(d, 1)) }

// Fired reports whether the timer is due, and if so stops it.
func (b *Bus) Fired(t *Timer) bool {
	if *t == 0 || time.Duration(*t) > b.Now {
		return false
	}
	*t = 0
	return true
}

// Timer is a moment on the session's clock. The zero Timer is stopped.
type Timer time.Duration

// Earliest returns the first of the timers that are running.
func Earliest(timers ...Timer) Timer {
	var first Timer
	for _, t := range timers {
		if t != 0 && (first == 0 || t < first) {
			first = t
		}
	}
	return first
}

// SilenceLimit without a byte, from a firmware that would have spoken, means a dead link.
const SilenceLimit = time.Minute

// SilentFor words that failure.
func SilentFor(d time.Duration) string {
	return "the controller has been silent for " + d.Round(time.Second).String()
}
