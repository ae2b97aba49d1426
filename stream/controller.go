package stream

import (
	"bytes"
	"strings"

	"gproxy/stream/event"
	"gproxy/stream/grbl"
	"gproxy/stream/host"
	"gproxy/stream/identify"
	"gproxy/stream/marlin"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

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
	sender sender       // link, if that is what it is
	marlin *marlin.Link // likewise
	grbl   *grbl.Link   // likewise

	lines   wire.Splitter
	unended wire.Timer // an ok has come without its newline

	relays    bool       // it is to be a plain pipe
	wasHalted wire.Timer // runs until it speaks again; a host that waits is told each time
	disguised bool       // the host has tried to end the owner's feed hold, and is told that it runs

	workingUntil wire.Timer // when it would have said busy again
}

func (c *controller) use(l link, phase Phase) {
	c.link, c.phase, c.disguised = l, phase, false
	c.sender, _ = l.(sender)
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
	c.start()
}

// start begins as a pipe, or by asking what the controller is.
func (c *controller) start() {
	if c.relays {
		c.Notify(event.Relaying, "")
		c.use(nil, Relaying)
	} else {
		c.identify().Start()
	}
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
		c.wasHalted = c.After(restartSilence)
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
		c.wasHalted = c.After(restartSilence)
	}
	id := identify.New(c.Bus, c, c.config.Dialect, c.id)
	c.queue.Clear()
	c.use(id, Connecting)
	return id
}

// Identified starts the link, with the questions that set it up.
func (c *controller) Identified(id identify.Identity) {
	c.id, c.Dialect, c.host.Greeting = id, id.Dialect, id.Greeting
	c.intake.Spaced = !c.IsGRBL() && !id.Erases
	c.intake.Reset()
	switch {
	case id.Halt != "":
		c.halt(id.Halt, 0)
		return
	case c.IsGRBL():
		c.use(grbl.NewLink(c.Bus, c.queue, grblReplies{c}, id.ReceiveBytes), Connecting)
	default:
		c.use(marlin.NewLink(c.Bus, c.queue, marlinReplies{c}, id.Firmware, !c.config.NoStaging), Connecting)
		if !id.NoCard {
			c.intake.Insert("M27", queue.FromLink, queue.InOrder)
		}
	}
	for i := 0; i < len(c.Dialect.LimitsQueries) && !id.Busy; i++ {
		c.intake.Insert(c.Dialect.LimitsQueries[i], queue.FromLink, queue.InOrder)
	}
}

// collect keeps a reply to those questions.
func (c *controller) collect(line string) {
	const mostReplies = 1024
	if len(c.id.Replies) < mostReplies {
		c.id.Replies = append(c.id.Replies, line)
	}
}

func (c *controller) pump() {
	if c.sender == nil {
		return
	}
	c.sender.Pump()
	if c.phase == Connecting && c.sender != nil && c.queue.Len() == 0 && c.sender.Quiet() {
		c.phase = Ready
		c.Events = append(c.Events, event.Event{Kind: event.Connected, Text: c.id.Name, Controller: new(c.id.Controller)})
		if c.grbl != nil {
			c.grbl.Found(c.id.Status)
		}
	}
	if c.phase == Ready && c.host.Mode() == host.Waiting && !c.Preempted {
		c.host.SetMode(host.Proxied)
		c.pump()
	}
}

func (c *controller) receive(p []byte) {
	if c.phase == Relaying && c.host.Attached() {
		c.ToHost = append(c.ToHost, p...)
	}
	for line, rest, ok := c.lines.Next(p); ok; line, rest, ok = c.lines.Next(rest) {
		if string(line) == "ok" {
			c.receiveLine("ok") // most lines are, and then need no copy
		} else {
			c.receiveLine(string(line))
		}
	}
	c.unended = 0
	if c.marlin != nil && bytes.HasPrefix(c.lines.Partial, []byte("ok")) {
		c.unended = c.After(c.marlin.UnendedOK())
	}
}

func (c *controller) receiveLine(line string) {
	if c.link == nil {
		c.overhear(strings.TrimPrefix(line, "ok "))
		return
	}
	if c.phase == Connecting && c.sender == nil && line != "" {
		c.wasHalted = 0
		c.overhear(line)
		// A host that has seen the controller restart waits for these.
		if c.host.Greeted() && wire.HasPrefix(line, "[MSG:'$H'", "ALARM", "// Klipper state") {
			c.host.Tell(line)
		}
	}
	c.link.Receive(line)
}

// overhear tells the owner what a line says of heaters or the SD card, and reports whether it says anything.
func (c *controller) overhear(line string) bool {
	e, isNews := marlin.ParseReport(line)
	if isNews {
		c.Events = append(c.Events, e)
	}
	return isNews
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
		c.wasHalted = c.After(restartSilence)
		c.host.DropBacklog(haltedReply)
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
		c.Realtime(grbl.FeedHold) // which only GRBL is sent
	}
	c.identify().Start()
}

// Restarted starts over with a controller that has.
func (c *controller) Restarted(line string) {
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
		c.host.Tell(line)
	case c.phase != Connecting:
		c.host.TellRestart()
	}
	if c.Dialect.SharedConsole {
		c.host.Release() // Klipper's port outlives its restarts, and loses no line
	}
	c.dropAll(reason)
	c.host.StartOver(asked)
	c.identify().AwaitBoot()
	c.wasHalted = 0
}
