// Package grbl is the controller's side of the protocol for GRBL, grblHAL and
// FluidNC: character counting, real-time bytes and status reports.
package grbl

import (
	"slices"
	"strings"
	"time"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/stream/event"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// The real-time commands.
const (
	StatusQuery = '?'
	FeedHold    = '!'
	CycleStart  = '~'
	SoftReset   = 0x18
	Stop        = 0x19 // grblHAL's
)

// LockedOut is the reply to G-code during an alarm.
const LockedOut = "error:9"

const (
	// fence ends a line whose newline was lost, and earns a reply that no other line does.
	fence = "$G"
	// fenceBytes are kept free in the controller's buffer.
	fenceBytes = len("\n" + fence + "\n")

	pollInterval = time.Second
	briefWait    = 200 * time.Millisecond
	// bootTime is the wait for the greeting after a soft reset. FluidNC's can be switched off, and a slow
	// link's comes late. The fence then shows when the reset is over: it would drop a line that came sooner.
	bootTime = 3 * time.Second
)

// IsRealtime reports whether the controller acts on a byte as it arrives.
func IsRealtime(c byte) bool {
	return c == StatusQuery || c == FeedHold || c == CycleStart || c == SoftReset || c == Stop || c >= 0x80
}

// HoldsRealtime reports whether it would so obey a character of the line, comments apart.
func HoldsRealtime(l *gcode.Line) bool {
	return slices.ContainsFunc(l.Command(), IsRealtime) && slices.ContainsFunc(l.AppendCommand(nil), IsRealtime)
}

// Listener takes what is not the link's own business.
type Listener interface {
	// Heard takes a line, and the oldest command in flight.
	Heard(line string, during *queue.Command)
	// Reported takes a status report. Line is empty unless it is the host's to hear.
	Reported(status Status, line string)
	Refused(c *queue.Command, reply string)
	Alarmed(line string)
	// Stood says that the machine has come to rest after Abort.
	Stood(Status)
	// Emptied says that a soft reset is over.
	Emptied()
	Restarted(greeting string)
	// Failed says that what has run can no longer be known.
	Failed(reason string)
}

// phase is what a Link is doing.
type phase uint8

const (
	streaming phase = iota
	aborting        // the feed is held, and a soft reset follows when the machine has stopped
	resetting       // replies are for lines that a soft reset has dropped
	flushing        // the same where no greeting follows
)

// Lock is how far an alarm keeps the controller from running G-code.
type Lock uint8

// The locks.
const (
	Unlocked Lock = iota
	Locked        // until it is homed or unlocked
	Critical      // until it is reset
)

// Link sends to a controller, counting characters against its receive buffer.
// Each line earns one reply, in order.
type Link struct {
	*wire.Bus
	queue    *queue.Queue
	listener Listener
	capacity int

	phase    phase
	lock     Lock
	position geom.Point // in the last report
	offset   geom.Point // of work coordinates, which only some reports hold

	timer     wire.Timer
	heardAt   time.Duration
	idleSince time.Duration // 0 unless the controller is idle while replies are missing
	fencedAt  time.Duration // 0 unless a fence is in flight
	resumesBy time.Duration // after a cycle start

	hostAsked bool // for a status report
	weAsked   int  // so many times
}

// NewLink starts a link to a controller with a receive buffer of that size.
func NewLink(bus *wire.Bus, q *queue.Queue, listener Listener, receiveBytes int) *Link {
	return &Link{Bus: bus, queue: q, listener: listener, capacity: receiveBytes}
}

// Quiet reports whether nothing is in flight.
func (g *Link) Quiet() bool { return len(g.queue.Flying) == 0 && g.phase == streaming }

// Lock returns the state of the controller's alarm.
func (g *Link) Lock() Lock { return g.lock }

// Position returns the work coordinates in the last report.
func (g *Link) Position() geom.Point { return g.position }

// Emptying reports whether an Abort or a Reset is under way.
func (g *Link) Emptying() bool { return g.phase != streaming }

func (g *Link) setLock(lock Lock) {
	switch {
	case lock == g.lock || g.lock == Critical:
		return
	case lock == Unlocked:
		g.Notify(event.Unlocked, "")
	default:
		g.queue.AcksEarly = false
		g.Notify(event.Locked, "")
	}
	g.lock = lock
}

// Pump sends what can be sent.
func (g *Link) Pump() {
	if g.phase != streaming || g.fencedAt != 0 {
		return
	}
	for c := g.queue.Peek(); c != nil && g.admits(c); c = g.queue.Peek() {
		// A blank line is sent, since it is what clears an error in grblHAL.
		g.queue.Take()
		if len(c.Text) == 0 && (c.From == queue.FromFile || c.From == queue.FromOwner) {
			g.queue.Finish(c)
			continue
		}
		if len(g.queue.Flying) == 1 {
			g.timer, g.heardAt = g.After(pollInterval), g.Now
		}
		g.SendLine(c.Text)
	}
}

func (g *Link) admits(c *queue.Command) bool {
	flying, free := g.queue.Flying, g.capacity-fenceBytes
	if len(flying) == 0 {
		return true
	}
	for _, other := range flying {
		free -= len(other.Text) + 1
	}
	// A barrier waits for every line that the host believes accepted.
	drains := c.Class == queue.Barrier && !flying[0].Owed()
	return !c.Alone && !flying[len(flying)-1].Alone && !drains && len(c.Text) < free
}

// Realtime sends one real-time byte. A status query is the host's.
func (g *Link) Realtime(c byte) {
	g.ToController = append(g.ToController, c)
	g.hostAsked = g.hostAsked || c == StatusQuery
	switch c {
	case CycleStart:
		g.resumesBy = g.Now + 2*briefWait
	case FeedHold:
		g.resumesBy = 0
	}
}

// Empty sends SoftReset or Stop, which drop all that the controller holds. The queue has been cleared.
func (g *Link) Empty(with byte) {
	g.lock, g.heardAt, g.idleSince, g.fencedAt, g.resumesBy, g.hostAsked = min(g.lock, Locked), g.Now, 0, 0, 0, false
	g.phase, g.timer = resetting, g.After(bootTime)
	if with == Stop {
		g.phase, g.timer = flushing, g.After(briefWait)
	}
	g.Realtime(with)
}

// Abort holds the feed until the machine stands. A reset then keeps its position.
func (g *Link) Abort() {
	if g.phase == streaming {
		g.phase, g.heardAt, g.timer = aborting, g.Now, g.After(briefWait)
		g.Realtime(FeedHold)
		g.AskStatus()
	}
}

// Receive takes a line from the controller.
func (g *Link) Receive(line string) {
	g.heardAt = g.Now
	switch {
	case line == "ok":
		g.answered("")
	case line == "":
	case line[0] == '<':
		g.receiveStatus(line)
	case IsGreeting(line) && g.phase == resetting:
		g.listener.Heard(line, nil)
		if g.fencedAt == 0 {
			g.emptied()
		}
	case IsGreeting(line):
		g.listener.Restarted(line)
	case isError(line):
		g.answered(line)
	case wire.HasPrefix(line, "ALARM"):
		g.setLock(Locked)
		g.listener.Alarmed(line)
	case len(line) <= len("okok") && line[0] != '$' || wire.HasPrefix(line, "ok"):
		g.receiveJunk(line)
	default:
		g.receiveMessage(line)
	}
}

func (g *Link) emptied() {
	g.phase, g.timer, g.fencedAt = streaming, 0, 0
	g.listener.Emptied()
}

// IsGreeting recognises the line with which a controller starts.
func IsGreeting(line string) bool {
	return wire.HasPrefix(line, "Grbl ", "GrblHAL ") || strings.HasSuffix(line, "for help]")
}

// isError also recognises an error with a damaged byte, which must not pass for a lost ok.
func isError(line string) bool {
	short := len(line) <= len("okerror:100") && !wire.HasPrefix(line, ">", "[")
	return wire.HasPrefix(line, "error") || short && wire.Contains(line, "err", "ror", "or:")
}

// receiveJunk counts whole oks that lost their line ending. What is left of a broken one proves nothing.
func (g *Link) receiveJunk(line string) {
	for range strings.Count(line, "ok") {
		g.answered("")
	}
	if start := strings.IndexByte(line, '<'); start >= 0 {
		g.receiveStatus(line[start:])
	}
	if len(g.queue.Flying) > 0 {
		g.timer = g.After(briefWait)
	}
}

func (g *Link) receiveMessage(line string) {
	switch fenced := wire.HasPrefix(line, "[GC:") && g.fencedAt != 0; {
	case fenced && g.phase >= resetting:
		g.phase, g.timer = flushing, g.After(briefWait) // for its ok
		return
	case fenced:
		for len(g.queue.Flying) > 0 && !strings.EqualFold(string(g.queue.Oldest().Text), fence) {
			g.answered("")
		}
	case wire.HasPrefix(line, "[MSG:Reset to continue"):
		g.setLock(Critical)
		g.Notify(event.Halted, line)
	case wire.Contains(line, "to unlock]"):
		g.setLock(Locked)
	}
	g.listener.Heard(line, g.queue.Oldest())
}

// answered gives the oldest line in flight its reply: an error, or "" for ok.
func (g *Link) answered(refusal string) {
	c := g.queue.Oldest()
	if c == nil {
		if refusal != "" && g.phase < resetting {
			g.Notify(event.Error, refusal)
			g.listener.Heard("[MSG:gproxy: "+refusal+" for no line]", nil)
		}
		return
	}
	g.idleSince = 0
	if len(g.queue.Flying) == 1 {
		g.fencedAt = 0
	}
	if g.phase != aborting {
		g.timer = g.After(pollInterval)
	}
	if refusal != "" {
		g.queue.AcksEarly = false
		g.listener.Refused(c, refusal)
		g.queue.Drop(c)
		return
	}
	if c.Class == queue.Move || c.Traits.Has(gcode.Unlocks) {
		g.setLock(Unlocked)
		g.queue.AcksEarly = c.Class == queue.Move && g.lock == Unlocked
	}
	g.queue.Finish(c)
}

// Tick acts on the timers that are due.
func (g *Link) Tick() {
	if !g.Fired(&g.timer) {
		return
	}
	switch {
	case g.phase == flushing:
		g.emptied()
	case g.lock == Critical && g.phase != resetting || g.Quiet():
	case g.Now-g.heardAt >= wire.SilenceLimit && (len(g.queue.Flying) == 0 || !g.queue.Oldest().Traits.Has(gcode.Homes)):
		// Only while homing does GRBL ignore a status query.
		g.listener.Failed(wire.SilentFor(g.Now - g.heardAt))
	case g.phase == resetting:
		g.timer, g.fencedAt = g.After(bootTime), g.Now
		g.Send(fence + "\n")
	case g.phase == aborting:
		g.timer = g.After(briefWait)
		g.AskStatus()
	default:
		g.Counters.Probes++
		g.timer = g.After(pollInterval)
		g.AskStatus()
	}
}

// AskStatus asks for a report that the host does not hear.
func (g *Link) AskStatus() {
	if g.phase < resetting {
		// It may give one report for two queries, so the count must not grow.
		g.ToController, g.weAsked = append(g.ToController, StatusQuery), min(g.weAsked+1, 3)
	}
}
