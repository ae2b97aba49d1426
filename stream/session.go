// Package stream carries G-code from a host to a controller, exactly once and
// in order, and faster than the host could by itself.
//
//	host ─► queue.Intake ─► queue.Queue ─► marlin.Link or grbl.Link ─► controller
//	numbers    rewrites       early oks     numbers, staging, recovery,
//	and resends                             or character counting
//
// A Session wires these together, with no I/O and no clock of its own. A Loop
// drives one over readers and writers. It keeps no job, pause or heater: it
// reports events, and its owner decides.
package stream

import (
	"cmp"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
	"gproxy/stream/event"
	"gproxy/stream/grbl"
	"gproxy/stream/host"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// Config is how a Session behaves.
type Config struct {
	Dialect   *dialect.Dialect // nil to detect it
	Rewriter  queue.Rewriter   // nil to change nothing
	NoStaging bool             // on Marlin, send each line only after the last one's ok
}

// Phase is how things stand with the controller.
type Phase uint8

// The phases.
const (
	Detached Phase = iota
	Connecting
	Ready
	Relaying // as a plain pipe
	Halted   // until it is reset
)

// link is the controller's side, which differs by phase and by family.
type link interface {
	Receive(line string)
	Tick() // act on the timers that are due
}

// sender is a link that takes commands from the queue.
type sender interface {
	Pump()       // send what can be sent
	Quiet() bool // nothing is in flight or in doubt
}

// Session is both ends of the protocol. Give it bytes and the time, then take
// what it has for each side. It is not safe for concurrent use.
type Session struct {
	bus    wire.Bus
	queue  *queue.Queue
	intake *queue.Intake
	host   *host.Host
	ctl    *controller
}

// NewSession returns a session with neither a controller nor a host.
func NewSession(config Config) *Session {
	s := &Session{bus: wire.Bus{Dialect: dialect.Unknown}}
	s.queue = queue.New(&s.bus)
	s.intake = queue.NewIntake(s.queue, cmp.Or(config.Rewriter, queue.Rewriter(queue.Unchanged{})))
	s.ctl = &controller{Bus: &s.bus, config: config, queue: s.queue, intake: s.intake}
	s.host = host.New(&s.bus, s.queue, s.intake, s.ctl)
	s.ctl.host = s.host
	return s
}

// Now returns the session's clock.
func (s *Session) Now() time.Duration { return s.bus.Now }

// Advance sets the clock, which never goes back, and acts on what has fallen due.
func (s *Session) Advance(now time.Duration) {
	s.bus.Now = max(s.bus.Now, now)
	if s.bus.Fired(&s.bus.Due) {
		s.ctl.tick()
		s.host.Tick()
		s.step()
	}
}

// Deadline returns when Advance must next be called. A session that stays idle has none.
func (s *Session) Deadline() (time.Duration, bool) { return time.Duration(s.bus.Due), s.bus.Due != 0 }

// step moves everything on that can move.
func (s *Session) step() {
	s.ctl.pump()
	s.host.Acknowledge()
}

// ToHost takes the bytes for the host. They are valid until the session is next used.
func (s *Session) ToHost() []byte {
	p := s.bus.ToHost
	s.bus.ToHost = p[:0]
	return p
}

// ToController takes the bytes for the controller. They are valid until the session is next used.
func (s *Session) ToController() []byte {
	p := s.bus.ToController
	s.bus.ToController = p[:0]
	return p
}

// NextEvent takes the oldest event.
func (s *Session) NextEvent() (e event.Event, ok bool) {
	if len(s.bus.Events) > 0 {
		e, s.bus.Events, ok = s.bus.Events[0], s.bus.Events[1:], true
	}
	return e, ok
}

// ControllerOpened starts on a port that has just been opened.
func (s *Session) ControllerOpened() { s.ctl.opened() }

// ControllerClosed ends the link. Nothing held is ever replayed.
func (s *Session) ControllerClosed(cause error) { s.ctl.closed(cause) }

// FromController takes bytes that the controller has sent.
func (s *Session) FromController(p []byte) {
	s.ctl.receive(p)
	// Only now, so that a line is not sent between an ok and a complaint that came with it.
	s.step()
}

// HostOpened starts on a host that has just connected.
func (s *Session) HostOpened() {
	s.host.Opened()
	if s.ctl.phase == Halted {
		s.ctl.identify().Start() // it may have been reset without a word
	}
}

// HostFlushed says that the host has thrown its input away.
func (s *Session) HostFlushed() { s.host.Flushed() }

// HostRetracted says that the host has thrown its output away.
func (s *Session) HostRetracted() { s.host.Retracted() }

// HostClosed says that the host has gone.
func (s *Session) HostClosed() {
	s.host.Closed()
	s.step()
}

// FromHost takes bytes that the host has sent.
func (s *Session) FromHost(p []byte) {
	s.host.Receive(p)
	s.step()
}

// HostAttached reports whether there is a host.
func (s *Session) HostAttached() bool { return s.host.Attached() }

// Phase returns how things stand with the controller.
func (s *Session) Phase() Phase {
	if s.ctl.grbl != nil && s.ctl.grbl.Lock() == grbl.Critical {
		return Halted
	}
	return s.ctl.phase
}

// Quiet reports whether nothing is held, in flight or staged.
func (s *Session) Quiet() bool {
	return s.queue.Len() == 0 && (s.ctl.sender == nil || s.ctl.sender.Quiet())
}

// Counters returns the link's totals.
func (s *Session) Counters() wire.Counters { return s.bus.Counters }

// Unconfirmed returns the motion that has been acknowledged to the host and not yet by the controller.
func (s *Session) Unconfirmed() time.Duration { return s.queue.Unconfirmed() }

// Lag returns the way from where the last line taken ends to where the machine is now, by the estimates.
func (s *Session) Lag() geom.Point {
	state := s.intake.State()
	at := state.Position // which gproxy's own moves have changed too
	switch planner := &s.queue.Planner; {
	case planner.Held() && s.ctl.grbl != nil && state.Known.Has(gcode.AxesXY):
		reported := s.ctl.grbl.Position().Add(state.Shift)
		at.X, at.Y = reported.X, reported.Y
	case s.queue.Has(queue.Moves) || planner.Moving() || planner.Held():
		at = planner.Position()
	}
	return at.Sub(s.intake.JobPosition)
}

// Activity returns what the machine and the host are doing.
func (s *Session) Activity() (a event.Activity) {
	s.queue.Describe(&a)
	s.host.Describe(&a)
	if s.ctl.grbl != nil && s.ctl.grbl.Emptying() {
		a.Busy, a.Held = true, false
	}
	a.Working = wire.Timer(s.bus.Now) < s.ctl.workingUntil
	a.Standing = a.Held || !a.Busy && s.queue.Planner.Stopped()
	return a
}
