// Package sim simulates a Marlin or GRBL controller at the far end of a serial
// cable. A Machine does no I/O and runs in virtual time; a Port drives one in
// real time.
//
// The firmwares read G-code in their own ways, quirks included, and not through
// gcode.Line, so that they can judge code that does. Tests hold them to
// transcripts of the real ones.
package sim

import (
	"iter"
	"math"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// Never is the time of an event that is not due.
const Never = time.Duration(math.MaxInt64)

// Event is something that happens at the machine itself.
type Event uint8

// The events. A firmware ignores those it does not have.
const (
	Runout         Event = iota + 1 // the filament sensor trips, and Marlin runs M600
	Click                           // the user answers a prompt on the display
	DisplayPause                    // the display asks the host to pause
	DisplayPark                     // the printer parks by itself, and still runs what it is sent
	DisplayResume                   // undoes either
	DisplayStop                     // the display cancels the print
	ThermalRunaway                  // Marlin halts
	HardLimit                       // a switch closes, and GRBL raises its alarm if $21 is set
)

// firmware is the program on a board. Its run method blocks as the real one
// does; the other two are interrupts, and must not.
type firmware interface {
	run(greet bool)
	receive(c byte) (keep bool)
	trigger(Event)
	describe(*State)
}

// Machine is a controller and its cable. It is not safe for concurrent use.
type Machine struct {
	board  board
	resume func() (struct{}, bool)
	stop   func()
	reply  []byte
}

// New switches a machine on, at time zero. Close it when done.
func New(config Config) *Machine {
	m := &Machine{}
	m.board.init(config)
	m.boot(!config.Running)
	return m
}

func (m *Machine) boot(greet bool) {
	b := &m.board
	if b.Family == dialect.FamilyGRBL {
		b.firmware = newGRBL(b)
	} else {
		b.firmware = newMarlin(b)
	}
	m.resume, m.stop = iter.Pull(func(yield func(struct{}) bool) { b.run(yield, greet) })
	m.Step(b.now)
}

// Close frees the machine. Its State and Stats stay readable.
func (m *Machine) Close() { m.stop() }

// Reset presses the reset button, as a pulse on DTR does.
func (m *Machine) Reset() {
	m.stop()
	m.board.reset()
	m.boot(true)
}

// Trigger makes an event happen now.
func (m *Machine) Trigger(event Event) {
	m.board.firmware.trigger(event)
	m.board.changed, m.board.wakeAt = true, m.board.now
}

// Now returns the virtual time.
func (m *Machine) Now() time.Duration { return m.board.now }

// Write puts bytes on the wire now, behind any that are still on their way.
func (m *Machine) Write(p []byte) { m.board.toBoard.send(m.board.now, p) }

// Step runs until bytes reach the host or the clock reaches limit, whichever is
// first. It returns those bytes, which are valid until the next Step. A limit
// of Never is for a reply that is certain to come.
func (m *Machine) Step(limit time.Duration) []byte {
	b := &m.board
	b.horizon = max(b.now, min(limit, b.toHost.nextLineAt(), Never-1))
	m.resume()
	m.reply = b.toHost.take(m.reply[:0], b.now)
	return m.reply
}

// Next returns a time before which nothing will reach the host unless it
// writes again, or Never when the machine is at rest.
func (m *Machine) Next() time.Duration {
	b := &m.board
	next := min(b.wakeAt, b.stepper.endAt, b.toBoard.nextUrgentAt())
	if next != Never {
		next += b.Latency
	}
	return min(next, b.toHost.nextLineAt())
}

// State is what somebody standing at the machine could see.
type State struct {
	Position      geom.Point // where the motors are, in the frame of the last homing
	Moving        bool       // the planner holds a move
	Halted        bool       // killed, or in alarm
	Fan           float64    // from 0 to 1
	NozzleTargetC float64
	BedTargetC    float64
	PrintingSD    bool
}

// State returns the machine's state now.
func (m *Machine) State() State {
	b := &m.board
	s := State{Moving: b.stepper.blocks() > 0}
	s.Position, _ = b.stepper.where(b.now)
	b.firmware.describe(&s)
	return s
}

// Stats returns the counts since New.
func (m *Machine) Stats() Stats {
	stats := m.board.stats
	stats.DamagedBytes = m.board.toBoard.noise.Count + m.board.toHost.noise.Count
	return stats
}

// SDFile returns the commands stored under a name on Marlin's card.
func (m *Machine) SDFile(name string) []string { return m.board.card[name] }
