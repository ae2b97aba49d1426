// Package stream carries G-code from a host to a controller, exactly once and
// in order, and faster than the host could by itself.
//
//	host ─► sequence ─► intake ─► hold ─► marlinLink or grblLink ─► controller
//	        numbers     rewrites  early    numbers, staging, recovery,
//	        and resends           oks      or character counting
//
// A Session is the whole protocol, with no I/O and no clock of its own. A
// Loop drives one over readers and writers.
package stream

import (
	"time"

	"gproxy/gcode/dialect"
)

// Config is how a Session behaves.
type Config struct {
	Dialect   *dialect.Dialect // nil to detect it
	Rewriter  Rewriter         // nil to change nothing
	Relay     bool             // start as a plain pipe
	NoStaging bool             // on Marlin, send each line only after the last one's ok
}

// Opening says what to do first with a controller.
type Opening struct {
	CoolDown  bool // turn the heaters off before any other command, unless an SD print is running
	BreakWait bool // send M108 if it is blocked, since what blocks it is known to be a streamed print
}

// Phase is how things stand with the controller.
type Phase uint8

// The phases.
const (
	Detached Phase = iota
	Connecting
	Ready
	Halted // until it is reset
)

// link is the controller's side of the session, which differs by phase and by family.
type link interface {
	receive(line []byte)
	pump() // send what can be sent
	tick() // act on the timers that are due
	deadline() timer
	quiet() bool // nothing is in flight or in doubt
	withdraw(unwanted func(*command) bool)
}

// Session is both ends of the protocol. Give it bytes and the time, then take
// what it has for each side. It is not safe for concurrent use.
type Session struct {
	wires
	config Config
	phase  Phase
	id     identity

	link    link        // nil when detached or relaying
	marlin  *marlinLink // link, if that is what it is
	grbl    *grblLink   // likewise
	lines   splitter    // of the controller
	unended timer       // an ok has come without its newline

	hold    hold
	intake  intake
	host    host
	job     job
	printer printer

	setupReplies []string
	stopping     bool
}

// NewSession returns a session with neither a controller nor a host.
func NewSession(config Config) *Session {
	if config.Rewriter == nil {
		config.Rewriter = unchanged{}
	}
	s := &Session{config: config, id: identity{dialect: dialect.Unknown}}
	s.hold.wires = &s.wires
	s.intake.hold, s.intake.rewriter = &s.hold, config.Rewriter
	return s
}

// Advance sets the clock, which never goes back, and acts on what has fallen due.
func (s *Session) Advance(now time.Duration) {
	s.now = max(s.now, now)
	if due, ok := s.Deadline(); !ok || due > s.now {
		return
	}
	if s.fired(&s.unended) && s.marlin != nil {
		s.FromController([]byte("\n"))
	}
	if s.link != nil {
		s.link.tick()
	}
	s.tickHost()
	s.step()
}

// Deadline returns when Advance must next be called. An idle session has none.
func (s *Session) Deadline() (time.Duration, bool) {
	first := earliest(s.host.deadline(), s.unended)
	if s.link != nil {
		first = earliest(first, s.link.deadline())
	}
	return time.Duration(first), first != 0
}

// ToHost takes the bytes for the host. They are valid until the session is next used.
func (s *Session) ToHost() []byte {
	p := s.toHost
	s.toHost = p[:0]
	return p
}

// ToController takes the bytes for the controller. They are valid until the session is next used.
func (s *Session) ToController() []byte {
	p := s.toController
	s.toController = p[:0]
	return p
}

// NextNotice takes the oldest notice.
func (s *Session) NextNotice() (Notice, bool) {
	if s.notices.size == 0 {
		return Notice{}, false
	}
	return s.notices.pop(), true
}

// Phase returns how things stand with the controller.
func (s *Session) Phase() Phase {
	if s.grbl != nil && s.grbl.critical {
		return Halted
	}
	return s.phase
}

// Counters returns the link's totals.
func (s *Session) Counters() Counters {
	counters := s.counters
	counters.HeldS = s.hold.ahead().Seconds()
	return counters
}

// Quiet reports whether nothing is held, in flight or staged.
func (s *Session) Quiet() bool {
	cooling := s.printer.coolDown && s.phase == Connecting
	return s.hold.open == 0 && !cooling && (s.link == nil || s.link.quiet())
}

// ControllerOpened starts on a port that has just been opened.
func (s *Session) ControllerOpened(opening Opening) {
	s.lines.clear()
	s.id = identity{dialect: s.id.dialect}
	s.printer = printer{coolDown: s.printer.coolDown || opening.CoolDown}
	if s.config.Relay && !s.printer.coolDown {
		s.startRelaying()
		return
	}
	id := s.identifyAgain()
	id.breakWait = opening.BreakWait
	id.start()
}

// ControllerClosed ends the link. Nothing held is ever replayed.
func (s *Session) ControllerClosed(cause error) {
	reason := "the controller's port was closed"
	if cause != nil {
		reason = "the controller's port failed: " + cause.Error()
	}
	if s.midJob() {
		s.notify(LinkFailed, reason)
		s.tellBroken(reason)
	}
	s.breakJob(reason)
	s.use(nil, Detached)
	s.toController = s.toController[:0]
}

// FromController takes bytes that the controller has sent.
func (s *Session) FromController(p []byte) {
	for s.link != nil {
		line, rest, ok := s.lines.next(p)
		if !ok {
			break
		}
		s.link.receive(line)
		p = rest
	}
	if s.unended = 0; s.marlin != nil && hasPrefix(s.lines.partial, "ok") {
		s.unended = s.after(2 * s.marlin.patience.settle())
	}
	if s.relaying() && s.host.attached {
		s.toHost = append(s.toHost, p...)
	}
	// Only now, so that a line is not sent between an ok and a complaint that came with it.
	s.step()
}

func (s *Session) use(l link, phase Phase) {
	s.link, s.phase = l, phase
	s.marlin, _ = l.(*marlinLink)
	s.grbl, _ = l.(*grblLink)
}

// step moves everything on that can move.
func (s *Session) step() {
	if s.link == nil {
		return
	}
	s.link.pump()
	if s.phase == Connecting && (s.marlin != nil || s.grbl != nil) && s.hold.open == 0 && s.link.quiet() {
		s.connected()
	}
	s.acknowledge()
	if s.job.running && s.job.ended && s.Quiet() {
		s.job.running = false
	}
}

func (s *Session) identifyAgain() *identifier {
	id := &identifier{wires: &s.wires, events: s, forced: s.config.Dialect}
	if s.id.greeting != "" {
		id.found = identity{dialect: s.id.dialect, name: s.id.name, greeting: s.id.greeting}
	}
	s.hold.clear()
	s.use(id, Connecting)
	return id
}

func (s *Session) identified(id identity) {
	s.id, s.setupReplies = id, nil
	s.intake.reset(id.dialect, id.dialect.Family == dialect.FamilyMarlin && !id.erases)
	queries := id.dialect.LimitsQueries
	if id.dialect.Family == dialect.FamilyGRBL {
		s.use(&grblLink{wires: &s.wires, hold: &s.hold, events: s, capacity: id.receiveBytes, locked: id.locked}, Connecting)
	} else {
		s.use(newMarlinLink(&s.wires, &s.hold, s, id), Connecting)
		s.marlin.canStage, s.hold.confident = id.erases && !s.config.NoStaging, true
		if !id.noCard {
			s.hold.push(s.intake.own("M27", fromSetup))
		}
	}
	for i := 0; i < len(queries) && !id.busy; i++ {
		s.hold.push(s.intake.own(queries[i], fromSetup))
	}
}

// connected ends the set-up. What the host has sent meanwhile comes after any cooling down.
func (s *Session) connected() {
	if s.printer.coolDown {
		s.printer.coolDown = false
		if s.coolDown(fromSetup) {
			s.link.pump()
			return
		}
	}
	if s.config.Relay {
		s.startRelaying()
		return
	}
	s.phase = Ready
	s.notices.push(Notice{Kind: Connected, Text: s.id.name, Dialect: s.id.dialect, Lines: s.setupReplies})
	s.setupReplies = nil
	s.welcomeHost()
}
