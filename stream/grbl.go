package stream

import (
	"bytes"
	"time"
)

// GRBL's real-time commands.
const (
	statusQuery = '?'
	feedHold    = '!'
	cycleStart  = '~'
	softReset   = 0x18
)

const (
	// fence ends a line whose newline was lost, and earns a reply that no other line does.
	fence = "$G"
	// fenceBytes are kept free in the controller's buffer.
	fenceBytes = len("\n" + fence + "\n")

	grblPollInterval = time.Second
	grblBriefWait    = 200 * time.Millisecond
	// grblBootTime is the wait for the greeting after a soft reset. FluidNC's can be switched off.
	grblBootTime = 3 * time.Second
)

func isRealtime(c byte) bool {
	return c == statusQuery || c == feedHold || c == cycleStart || c == softReset || c >= 0x80
}

// grblEvents is what a grblLink tells its session.
type grblEvents interface {
	heardGRBL(line []byte, during *command)
	refused(c *command, reply []byte)
	alarmed(line []byte)
	stoodStill()
	restarted()
	failed(reason string)
}

// grblLink sends to a controller of the GRBL family, counting characters
// against its receive buffer. Each line earns one reply, in order.
type grblLink struct {
	*wires
	hold     *hold
	events   grblEvents
	capacity int

	flying      queue[*command]
	flyingBytes int

	timer     timer
	heardAt   time.Duration
	idleSince time.Duration // 0 unless the controller is idle while replies are missing
	fencedAt  time.Duration // 0 unless a fence is in flight

	hostAsked bool // for a status report
	weAsked   bool
	booting   bool // a soft reset is under way, and replies are for lines that it dropped
	aborting  bool // the feed is held, and a soft reset follows when the machine has stopped
	locked    bool // in alarm
	critical  bool // in an alarm that only a reset ends
}

func (g *grblLink) quiet() bool { return g.flying.size == 0 && !g.booting && !g.aborting }

func (g *grblLink) deadline() timer { return g.timer }

func (g *grblLink) pump() {
	if g.booting || g.aborting || g.fencedAt != 0 {
		return
	}
	for c := g.hold.peek(); c != nil && g.admits(c); c = g.hold.peek() {
		// A host's blank line is sent, since it is what clears an error in grblHAL.
		if g.hold.take(); len(c.text) == 0 && c.from != fromHost {
			g.hold.finish(c)
		} else {
			g.transmit(c)
		}
	}
}

func (g *grblLink) admits(c *command) bool {
	if g.flying.size == 0 {
		return true
	}
	newest := g.flying.at(g.flying.size - 1)
	// A barrier waits for every line that the host believes accepted.
	drains := c.class == barrier && !g.flying.at(0).owed
	return !c.alone && !newest.alone && !drains && g.flyingBytes+len(c.text)+1 <= g.capacity-fenceBytes
}

func (g *grblLink) transmit(c *command) {
	if g.flying.size == 0 {
		g.timer, g.heardAt = g.after(grblPollInterval), g.now
	}
	g.toController = append(append(g.toController, c.text...), '\n')
	g.flying.push(c)
	g.flyingBytes += len(c.text) + 1
}

func (g *grblLink) realtime(c byte) {
	g.toController = append(g.toController, c)
	g.hostAsked = g.hostAsked || c == statusQuery
}

// reset sends a soft reset. The session has emptied the hold.
func (g *grblLink) reset() {
	*g = grblLink{wires: g.wires, hold: g.hold, events: g.events, capacity: g.capacity, booting: true, timer: g.after(grblBootTime)}
	g.realtime(softReset)
}

// abort holds the feed. A reset empties the planner once the machine stands, which keeps its position.
func (g *grblLink) abort() {
	g.aborting, g.heardAt = true, g.now
	g.realtime(feedHold)
	g.askStatus(grblBriefWait)
}

func (g *grblLink) withdraw(func(*command) bool) {}

func (g *grblLink) receive(line []byte) {
	g.heardAt = g.now
	switch {
	case string(line) == "ok":
		g.answered(nil)
	case len(line) == 0:
	case line[0] == '<':
		g.receiveStatus(line)
	case isGRBLGreeting(line):
		g.receiveGreeting(line)
	case isGRBLError(line):
		g.answered(line)
	case hasPrefix(line, "ALARM"):
		g.locked, g.hold.confident = true, false
		g.events.alarmed(line)
	case len(line) <= len("okok") && line[0] != '$' || hasPrefix(line, "ok"):
		g.receiveJunk(line)
	default:
		g.receiveMessage(line)
	}
}

func isGRBLGreeting(line []byte) bool {
	return hasPrefix(line, "Grbl ") || hasPrefix(line, "GrblHAL ") || bytes.HasSuffix(line, []byte("for help]"))
}

// isGRBLError also recognises an error with a damaged byte, which must not pass for a lost ok.
func isGRBLError(line []byte) bool {
	short := len(line) <= len("okerror:100") && len(line) > 0 && line[0] != '>' && line[0] != '['
	return hasPrefix(line, "error") || short && containsAny(line, "err", "ror", "or:")
}

func (g *grblLink) receiveGreeting(line []byte) {
	if !g.booting {
		g.events.heardGRBL(line, nil)
		g.events.restarted()
		return
	}
	g.booting, g.timer = false, 0
	g.events.heardGRBL(line, nil)
}

// receiveJunk counts whole oks that lost their line ending. What is left of a broken one proves nothing.
func (g *grblLink) receiveJunk(line []byte) {
	for range bytes.Count(line, []byte("ok")) {
		g.answered(nil)
	}
	if _, rest, found := bytes.Cut(line, []byte("<")); found {
		g.receiveStatus(line[len(line)-len(rest)-1:])
	}
	if g.flying.size > 0 {
		g.timer = g.after(grblBriefWait)
	}
}

func (g *grblLink) receiveMessage(line []byte) {
	switch {
	case hasPrefix(line, "[GC:") && g.fencedAt != 0:
		for g.flying.size > 0 && !bytes.EqualFold(g.flying.at(0).text, []byte(fence)) {
			g.answered(nil)
		}
	case hasPrefix(line, "[MSG:Reset to continue"):
		g.critical = true
		g.notify(ControllerHalted, string(line))
	case containsAny(line, "to unlock]"):
		g.locked = true
	case containsAny(line, "Unlocked"):
		g.locked = false
	}
	var during *command
	if g.flying.size > 0 {
		during = g.flying.at(0)
	}
	g.events.heardGRBL(line, during)
}

// answered gives the oldest line in flight its reply: an error, or nil for ok.
func (g *grblLink) answered(refusal []byte) {
	if g.flying.size == 0 {
		if refusal != nil && !g.booting {
			g.notify(ControllerError, string(refusal))
			g.events.heardGRBL([]byte("[MSG:gproxy: "+string(refusal)+" for no line]"), nil)
		}
		return
	}
	c := g.flying.pop()
	g.flyingBytes -= len(c.text) + 1
	g.idleSince = 0
	switch {
	case g.aborting:
	case g.flying.size > 0:
		g.timer = g.after(grblPollInterval)
	default:
		g.timer = 0
	}
	if g.flying.size == 0 {
		g.fencedAt = 0
	}
	if refusal != nil {
		g.hold.confident = false
		g.events.refused(c, refusal)
		g.hold.drop(c)
		return
	}
	if c.class == move {
		g.hold.confident = !g.critical
		g.locked = g.critical
	}
	g.hold.finish(c)
}

func (g *grblLink) tick() {
	if !g.fired(&g.timer) {
		return
	}
	switch {
	case g.booting:
		g.booting = false
	case g.critical:
	case g.now-g.heardAt >= silenceLimit && (g.flying.size == 0 || !hasPrefixFold(g.flying.at(0).text, "$H")):
		// Only while homing does GRBL ignore a status query.
		g.events.failed(silentFor(g.now - g.heardAt))
	case g.aborting:
		g.askStatus(grblBriefWait)
	case g.flying.size > 0:
		g.counters.Probes++
		g.askStatus(grblPollInterval)
	}
}

func (g *grblLink) askStatus(again time.Duration) {
	g.toController = append(g.toController, statusQuery)
	g.weAsked, g.timer = true, g.after(again)
}
