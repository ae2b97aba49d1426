package sim

import (
	"fmt"
	"time"
)

// board is the hardware under a firmware: the clock, the UART and the motors.
// The firmware is a coroutine. Time passes only inside await, which hands
// control back to Machine.Step when the clock reaches the horizon.
type board struct {
	Config
	firmware firmware
	stats    Stats

	now     time.Duration
	horizon time.Duration
	wakeAt  time.Duration // what the firmware was waiting for when it reached the horizon
	changed bool          // something has happened that the firmware has not looked at
	yield   func(struct{}) bool

	toBoard, toHost wire
	deaf            bool // in the bootloader
	rx              fifo[byte]
	received        int64
	text            []byte
	stepper         stepper

	// These outlive a reset.
	card     map[string][]string
	settings map[int]float64
}

// powerCut unwinds the firmware from wherever it was waiting.
type powerCut struct{}

func (b *board) init(config Config) {
	b.Config = config
	b.toBoard, b.toHost = newWire(&config, config.ToBoard), newWire(&config, config.ToHost)
	b.card = map[string][]string{}
	b.stepper = newStepper(&b.Config, &b.stats)
}

func (b *board) reset() {
	b.stepper.abort(b.now)
	b.stepper = newStepper(&b.Config, &b.stats)
	b.rx.clear()
}

func (b *board) run(yield func(struct{}) bool, greet bool) {
	defer func() {
		if cause := recover(); cause != nil && cause != (powerCut{}) {
			panic(cause)
		}
	}()
	b.yield = yield
	if greet {
		b.deaf = true
		b.spend(b.BootTime)
		b.deaf = false
	}
	b.firmware.run(greet)
}

// await returns when something has happened since it last did, or at the deadline.
func (b *board) await(deadline time.Duration) {
	for !b.changed && b.now < deadline {
		b.tick(deadline)
	}
	b.changed = false
}

// compute is spend for work that the receive interrupt takes time from.
func (b *board) compute(d time.Duration) {
	for d > 0 {
		before := b.received
		b.spend(d)
		d = time.Duration(b.received-before) * min(b.CPU.Byte, b.toBoard.byteTime/2)
	}
}

// spend keeps the firmware busy, while interrupts go on.
func (b *board) spend(d time.Duration) {
	for deadline := b.now + d; b.now < deadline; {
		b.tick(deadline)
	}
}

// tick moves the clock to the next hardware event, the deadline or the horizon.
func (b *board) tick(deadline time.Duration) {
	byteAt := b.toBoard.nextAt()
	next := min(deadline, byteAt, b.stepper.endAt)
	if next > b.horizon {
		b.now, b.wakeAt = b.horizon, deadline
		if !b.yield(struct{}{}) {
			panic(powerCut{})
		}
		return
	}
	b.now = next
	switch next {
	case byteAt:
		b.receive(b.toBoard.bytes.pop().c)
	case b.stepper.endAt:
		b.stepper.advance()
		b.changed = true
	}
}

func (b *board) receive(c byte) {
	b.changed = true
	b.received++
	switch {
	case b.deaf || !b.firmware.receive(c):
	case b.rx.len() < b.RXBytes:
		b.rx.push(c)
	default:
		b.stats.LostBytes++
	}
}

// printf sends text, and waits until the rest of it fits the transmit buffer and the UART's own register.
func (b *board) printf(format string, args ...any) {
	b.text = fmt.Appendf(b.text[:0], format, args...)
	b.toHost.send(b.now, b.text)
	b.horizon = min(b.horizon, b.toHost.nextLineAt())
	b.spend(b.toHost.freeAt - b.now - time.Duration(b.TXBytes+1)*b.toHost.byteTime)
}

// ran notes that a command is starting.
func (b *board) ran(command string) {
	b.stats.Commands++
	if b.OnCommand != nil {
		b.OnCommand(command)
	}
}

// maxSeconds bounds every wait, so that a damaged number cannot overflow the clock.
const maxSeconds = 1e6

func duration(seconds float64) time.Duration {
	if !(seconds > 0) {
		return 0
	}
	return time.Duration(min(seconds, maxSeconds) * float64(time.Second))
}
