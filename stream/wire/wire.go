// Package wire is what the protocol's state machines share: a clock, the
// bytes bound for each side, and the means to read lines.
package wire

import (
	"time"

	"gproxy/gcode/dialect"
	"gproxy/stream/event"
)

// Bus is all that the state machines can touch.
type Bus struct {
	Now          time.Duration
	Due          Timer            // no running timer is due before this, though it may be one that has been stopped
	Dialect      *dialect.Dialect // of the controller that was last identified
	Preempted    bool             // the owner has commands that must not wait, so waits for a heater or the user are broken
	ToHost       []byte
	ToController []byte
	Events       []event.Event
	Counters     Counters
}

// Counters describe the link since the session began.
type Counters struct {
	Lines   int64 // of hosts and files, acknowledged by the controller
	Resends int64 // times that the controller asked for a line again
	Probes  int64 // times that gproxy asked the controller which line it wants
}

// IsGRBL reports whether the controller is of that family.
func (b *Bus) IsGRBL() bool { return b.Dialect.Family == dialect.FamilyGRBL }

// Send writes to the controller.
func (b *Bus) Send(text string) { b.ToController = append(b.ToController, text...) }

// SendLine writes a line and its ending to the controller.
func (b *Bus) SendLine(line []byte) { b.ToController = append(append(b.ToController, line...), '\n') }

// Notify tells the session's owner.
func (b *Bus) Notify(kind event.Kind, text string) {
	b.Events = append(b.Events, event.Event{Kind: kind, Text: text})
}

// Timer is a moment on the session's clock. The zero Timer is stopped.
type Timer time.Duration

// After returns a timer that is due when d has passed. Its owner's Tick must give it to Fired.
func (b *Bus) After(d time.Duration) Timer {
	t := Timer(b.Now + max(d, 1))
	b.Due = Earliest(b.Due, t)
	return t
}

// Within makes a timer due when d has passed, unless it is due sooner.
func (b *Bus) Within(t *Timer, d time.Duration) { *t = Earliest(*t, b.After(d)) }

// Fired reports whether the timer is due, and if so stops it. One that runs on counts for Due again.
func (b *Bus) Fired(t *Timer) bool {
	if *t == 0 || time.Duration(*t) > b.Now {
		b.Due = Earliest(b.Due, *t)
		return false
	}
	*t = 0
	return true
}

// Earliest returns the first of two timers that is running.
func Earliest(a, b Timer) Timer {
	if a == 0 || b != 0 && b < a {
		return b
	}
	return a
}

// SilenceLimit without a byte, from a firmware that would have spoken, means a dead link.
const SilenceLimit = time.Minute

// SilentFor words that failure.
func SilentFor(d time.Duration) string {
	return "the controller has been silent for " + d.Round(time.Second).String()
}
