package stream

import (
	"bytes"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/stream/event"
	"gproxy/stream/grbl"
	"gproxy/stream/host"
	"gproxy/stream/identify"
	"gproxy/stream/marlin"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// haltedSilence is how long a host waits for a halted controller that may be restarting.
const haltedSilence = 3 * time.Second

// controller takes the controller through its phases, with a link for each.
type controller struct {
	*wire.Bus
	config Config
	queue  *queue.Queue
	intake *queue.Intake
	host   *host.Host

	phase  Phase
	id     identify.Identity
	link   link         // nil when detached or relaying
	marlin *marlin.Link // link, if that is what it is
	grbl   *grbl.Link   // likewise

	lines   wire.Splitter
	unended wire.Timer // an ok has come without its newline
	replies []string   // to the questions that set the link up

	relays    bool       // it is to be a plain pipe
	preempted bool       // see Session.Preempt
	wasHalted wire.Timer // runs until it speaks again; a host that waits is told each time
	disguised bool       // the host has tried to end the owner's feed hold, and is told that it runs
}

func (c *controller) use(l link, phase Phase) {
	c.link, c.phase, c.disguised = l, phase, false
	c.marlin, _ = l.(*marlin.Link)
	c.grbl, _ = l.(*grbl.Link)
	switch phase {
	case Relaying:
		c.host.SetMode(host.Relayed)
	case Halted:
		c.host.SetMode(host.Halted)
	default:
		c.host.SetMode(host.Waiting)
	}
}

func (c *controller) opened() {
	c.lines.Clear()
	c.id.Greeting = ""
	if c.relays {
		c.relay()
	} else {
		c.identify().Start()
	}
}

func (c *controller) relay() {
	c.Notify(event.Relaying, "")
	c.use(nil, Relaying)
}

func (c *controller) closed(cause error) {
	reason := "the controller's port was closed"
	if cause != nil {
		reason = "the controller's port failed: " + cause.Error()
	}
	if c.phase == Ready && c.host.MidJob() && !c.host.ExpectsRestart() {
		c.host.Fail(reason)
	}
	if c.phase == Halted {
		c.wasHalted = c.After(haltedSilence)
	}
	c.Notify(event.Closed, reason)
	c.dropAll(reason)
	c.use(nil, Detached)
	c.ToController = c.ToController[:0]
}

// dropAll forgets every command, and keeps the rest of a host's job from following.
func (c *controller) dropAll(reason string) {
	if !c.host.ExpectsRestart() {
		c.host.Break(reason)
	}
	c.queue.Clear()
}

func (c *controller) identify() *identify.Identifier {
	if c.phase == Halted || c.wasHalted != 0 {
		c.wasHalted = c.After(haltedSilence)
	}
	id := identify.New(c.Bus, identification{c}, c.config.Dialect, c.id)
	id.BreaksWaits = c.preempted
	c.queue.Clear()
	c.use(id, Connecting)
	return id
}

// identification is the controller as its identifier sees it.
type identification struct{ *controller }

func (c identification) Overheard(line []byte) {
	c.wasHalted = 0
	c.overhear(line)
	// A host that has seen the controller restart waits for these.
	if c.host.Greeted() && (wire.HasPrefix(line, "[MSG:'$H'") || wire.HasPrefix(line, "ALARM") || wire.HasPrefix(line, "// Klipper state")) {
		c.host.Relay(line)
	}
}

// Identified starts the link, with the questions that set it up.
func (c identification) Identified(id identify.Identity) {
	c.id, c.replies = id, id.Options
	c.host.Imitate(id.Dialect, id.Greeting)
	c.intake.Reset(id.Dialect, id.Dialect.Family == dialect.FamilyMarlin && !id.Erases)
	switch {
	case id.Halt != "":
		c.halt(id.Halt, 0)
		return
	case id.Dialect.Family == dialect.FamilyGRBL:
		c.use(grbl.NewLink(c.Bus, c.queue, grblReplies(c), id.ReceiveBytes), Connecting)
	default:
		c.use(marlin.NewLink(c.Bus, c.queue, marlinReplies(c), id.Firmware, !c.config.NoStaging), Connecting)
		if !id.NoCard {
			c.intake.Insert("M27", queue.FromLink, queue.InOrder)
		}
	}
	for i := 0; i < len(id.Dialect.LimitsQueries) && !id.Busy; i++ {
		c.intake.Insert(id.Dialect.LimitsQueries[i], queue.FromLink, queue.InOrder)
	}
}

func (c *controller) collect(line []byte) {
	const mostReplies = 1024
	if len(c.replies) < mostReplies {
		c.replies = append(c.replies, string(line))
	}
}

func (c *controller) pump() {
	if c.link == nil {
		return
	}
	c.link.Pump()
	if c.phase == Connecting && (c.marlin != nil || c.grbl != nil) && c.queue.Empty() && c.link.Quiet() {
		c.connected()
	}
	if c.phase == Ready && c.host.Mode() == host.Waiting && !c.preempted {
		c.host.SetMode(host.Proxied)
		c.link.Pump()
	}
}

func (c *controller) connected() {
	c.phase = Ready
	c.Events.Push(event.Event{Kind: event.Connected, Text: c.id.Name, Controller: &event.Controller{
		Dialect: c.id.Dialect, Replies: c.replies, Nozzles: c.id.Extruders, NoNozzle: c.id.NoExtruder, NoCard: c.id.NoCard,
		Held: grbl.ParseStatus(c.id.Status).State == grbl.Held,
	}})
	c.replies = nil
	if c.grbl != nil {
		c.grbl.Found(c.id.Status)
	}
}

func (c *controller) receive(p []byte) {
	if c.phase == Relaying && c.host.Attached() {
		c.ToHost = append(c.ToHost, p...)
	}
	for line, rest, ok := c.lines.Next(p); ok; line, rest, ok = c.lines.Next(rest) {
		if c.link != nil {
			c.link.Receive(line)
		} else {
			c.overhear(bytes.TrimPrefix(line, []byte("ok ")))
		}
	}
	c.unended = 0
	if c.marlin != nil && wire.HasPrefix(c.lines.Partial, "ok") {
		c.unended = c.After(c.marlin.UnendedOK())
	}
}

// overhear tells the owner what a line says of heaters or the SD card, and reports whether it says anything.
func (c *controller) overhear(line []byte) bool {
	e, isNews := marlin.ParseCard(line)
	if !isNews {
		e = event.Event{Kind: event.Temperatures, Readings: marlin.ParseTemperatures(line)}
	}
	isNews = isNews || e.Readings != nil
	if isNews {
		c.Events.Push(e)
	}
	return isNews
}

func (c *controller) deadline() wire.Timer {
	if c.link == nil {
		return 0
	}
	return wire.Earliest(c.link.Deadline(), c.unended, c.wasHalted)
}

func (c *controller) tick() {
	if c.Fired(&c.unended) && c.marlin != nil {
		c.receive([]byte("\n"))
	}
	if c.link == nil {
		return
	}
	if c.Fired(&c.wasHalted) {
		// It is still asked, since it may be reset without a word.
		c.wasHalted = c.After(haltedSilence)
		c.host.DropBacklog(host.HaltedReply)
	}
	c.link.Tick()
}

// Failed starts over with a controller that may have run anything.
func (c *controller) Failed(reason string) {
	if c.phase != Ready {
		c.Notify(event.Warning, "connecting again: "+reason)
	} else {
		c.Notify(event.Failed, reason)
		c.host.Fail(reason)
		c.host.Release()
	}
	if c.grbl != nil && c.phase == Ready {
		c.grbl.Realtime(grbl.FeedHold)
	}
	c.identify().Start()
}

// Restarted starts over with a controller that has.
func (c *controller) Restarted(line []byte) {
	const reason = "the controller restarted"
	asked := c.host.ExpectsRestart()
	c.host.Acknowledge()
	switch {
	case c.phase == Connecting:
	case asked || c.phase == Halted:
		c.Notify(event.Restarted, reason)
	default:
		c.Notify(event.Reset, reason)
	}
	switch {
	case c.grbl != nil || wire.HasPrefix(line, "//"):
		c.host.Relay(line)
	case c.phase != Connecting:
		c.host.TellRestart()
	}
	if c.id.Dialect.SharedConsole {
		c.host.Release() // Klipper's port outlives its restarts, and loses no line
	}
	c.dropAll(reason)
	c.host.StartOver(asked)
	c.identify().AwaitBoot()
	c.wasHalted = 0
}

// Halted takes the controller's word that it has stopped.
func (c *controller) Halted(reason string) {
	c.host.Acknowledge()
	c.host.Tell(reason)
	c.halt(reason, 0)
}

// halt leaves the controller alone until it restarts, except to send M112 so many times more.
func (c *controller) halt(reason string, stops int) {
	if c.marlin != nil {
		c.marlin.Abandon()
	}
	c.Notify(event.Halted, reason)
	c.host.Break(reason)
	owed := c.queue.Forgive()
	c.queue.Clear()
	c.use(marlin.NewHalted(c.Bus, haltedReplies{c}, owed, stops), Halted)
}

// haltedReplies is the controller as the link to a halted one sees it.
type haltedReplies struct{ *controller }

func (c haltedReplies) Relay(line []byte) { c.host.Relay(line) }
func (c haltedReplies) Unanswered()       { c.host.Tell(host.HaltedReply) }
