package sim

import (
	"time"

	"gproxy/gcode/meatpack"
	"gproxy/geom"
)

// marlin is Marlin's main loop and modal state.
type marlin struct {
	*board
	reader marlinReader
	queue  fifo[marlinLine] // the first is the one running
	events fifo[Event]
	motion marlinMotion
	sd     marlinSD

	nozzle, bed heater
	coldAllowed bool // M302
	flowPercent float64

	activity       activity
	keepalive      ticker
	temperatures   ticker
	idleSince      time.Duration
	waitingForHeat bool
	waitingForUser bool
	parkedFrom     *geom.Point
	halted         bool
}

// marlinLine is an entry in the command queue.
type marlinLine struct {
	text   string
	fromSD bool // and so earns no ok
}

// ticker is a message that repeats.
type ticker struct{ every, at time.Duration }

func (t *ticker) restart(now time.Duration) {
	t.at = now + t.every
	if t.every == 0 {
		t.at = Never
	}
}

func (t *ticker) due(now time.Duration) bool {
	if now < t.at {
		return false
	}
	t.restart(now)
	return true
}

func newMarlin(b *board) *marlin {
	return &marlin{
		board:        b,
		motion:       newMarlinMotion(b.Limits),
		nozzle:       heater{rateCS: 3, fromC: ambientC},
		bed:          heater{rateCS: 1, fromC: ambientC},
		flowPercent:  100,
		keepalive:    ticker{every: 2 * time.Second, at: Never},
		temperatures: ticker{at: Never},
		idleSince:    b.now,
	}
}

func (m *marlin) run(greet bool) {
	m.reader.decoder.OnCommand = func(meatpack.Command) { m.printLines(m.reader.decoder.Mode().Report()) }
	if greet {
		m.greet()
	}
	for {
		m.idle()
		switch {
		case m.events.len() > 0:
			m.working(func() { m.handle(m.events.pop()) })
		case m.queue.len() > 0:
			m.working(func() { m.execute(m.queue.all()[0]) })
			m.queue.pop()
		default:
			m.await(m.nextMessageAt())
		}
	}
}

// activity is what the firmware is busy with.
type activity int

const (
	betweenCommands activity = iota
	processing
	pausedForUser
)

// busyWords are what a keep-alive says.
var busyWords = [...]string{processing: "processing", pausedForUser: "paused for user"}

// working sends keep-alives for as long as work takes.
func (m *marlin) working(work func()) {
	m.activity = processing
	m.keepalive.restart(m.now)
	work()
	m.activity, m.keepalive.at, m.idleSince = betweenCommands, Never, m.now
}

// idle is what Marlin does whenever it waits, even in the middle of a command.
func (m *marlin) idle() {
	m.readLines()
	m.readCard()
	m.obeyEmergency()
	if m.temperatures.due(m.now) {
		m.printf("%s\n", m.temperatureReport())
	}
	if m.keepalive.due(m.now) {
		m.printf("echo:busy: %s\n", busyWords[m.activity])
	}
	if m.now >= m.waitMessageAt() {
		m.idleSince = m.now
		m.printf("wait\n")
	}
}

func (m *marlin) waitMessageAt() time.Duration {
	if !m.Build.Wait || m.activity != betweenCommands || m.queue.len() > 0 {
		return Never
	}
	return m.idleSince + time.Second
}

func (m *marlin) nextMessageAt() time.Duration {
	return min(m.temperatures.at, m.keepalive.at, m.waitMessageAt())
}

// waitWhile idles until the condition fails or the deadline comes.
func (m *marlin) waitWhile(condition func() bool, deadline time.Duration) {
	for condition() && m.now < deadline {
		m.idle()
		if condition() {
			m.await(min(deadline, m.nextMessageAt()))
		}
	}
}

func (m *marlin) dwell(d time.Duration) { m.waitWhile(func() bool { return true }, m.now+d) }

// kill stops everything until a reset.
func (m *marlin) kill(reason string) {
	m.halted = true
	m.stepper.abort(m.now)
	m.heatersOff()
	m.printf("%s\n", reason)
	m.printf("Error:Printer halted. kill() called!\n")
	for {
		m.await(Never)
	}
}

func (m *marlin) describe(s *State) {
	s.Halted, s.Fan, s.PrintingSD = m.halted, m.motion.fan, m.sd.printing
	s.NozzleTargetC, s.BedTargetC = m.nozzle.targetC, m.bed.targetC
	if s.Moving {
		s.Fan = m.stepper.pending.all()[0].Fan
	}
}
