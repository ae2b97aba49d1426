package stream

import (
	"slices"
	"time"

	"gproxy/gcode"
	"gproxy/stream/event"
	"gproxy/stream/host"
	"gproxy/stream/marlin"
	"gproxy/stream/wire"
)

const (
	// stopRepeat is the wait before M112 is sent again, since it goes without a checksum.
	stopRepeat = 500 * time.Millisecond
	// haltedSilence is the wait for a halted controller's answer. Most give none.
	haltedSilence = time.Second
	// restartSilence is how long a host waits for one that may be restarting.
	restartSilence = 3 * time.Second
	// haltedReply is what a host is told when the controller does not answer for itself.
	haltedReply = "Error:Printer halted. Reconnect or run gproxy reset"
)

// halted is the link to a controller that has been stopped. Klipper, and a
// Marlin that was not killed, still answer, and a host needs that to revive them.
type halted struct {
	*controller
	owed    int // oks that the host was waiting for when it halted
	awaited int // oks to the lines forwarded since
	stops   int // times that M112 is still to be repeated, unless the controller says that it has stopped
	repeat  wire.Timer
	silence wire.Timer
}

// EmergencyStop sends M112 ahead of everything, and drops all that is held.
func (c *controller) EmergencyStop() {
	const reason, repeats = "emergency stop", 2
	switch h, isHalted := c.link.(*halted); {
	case isHalted:
		c.queue.Forgive()
		h.forward("M112") // it may only have stopped taking moves
		return
	case c.marlin != nil:
		c.marlin.SendBare("M112")
	default:
		c.Send(marlin.Erase + "M112\n")
	}
	c.Notify(event.EmergencyStop, "")
	c.halt(reason, repeats)
}

// Halted takes the controller's word that it has stopped.
func (c *controller) Halted(reason string) {
	c.host.Relay(reason)
	c.halt(reason, 0)
}

// halt leaves the controller alone until it restarts, except to send M112 so many times more.
func (c *controller) halt(reason string, stops int) {
	if c.marlin != nil {
		c.marlin.Abandon()
	}
	c.Notify(event.Halted, reason)
	c.host.Break(reason)
	h := &halted{controller: c, owed: c.queue.Forgive(), stops: stops}
	h.repeatStop()
	c.queue.Clear()
	c.use(h, Halted)
}

func (h *halted) repeatStop() {
	if h.stops > 0 {
		h.stops, h.repeat = h.stops-1, h.After(stopRepeat)
	}
}

// Forward lets a halted controller answer for itself, where it is sure not to move.
func (c *controller) Forward(l *gcode.Line) {
	switch h, isHalted := c.link.(*halted); {
	case isHalted && l.Traits().Has(gcode.Restarts):
		c.host.Tell("ok")
		c.host.StartOver(true)
		c.revive(string(l.Command()))
	case isHalted && (c.Dialect.Restart != "" || host.IsHarmless(l)):
		h.forward(string(l.Command()))
	default:
		c.queue.Answer(haltedReply + "\nok")
	}
}

// forward sends a host's command, whose replies are relayed.
func (h *halted) forward(command string) {
	h.Send(command + "\n")
	h.awaited++
	h.Within(&h.silence, haltedSilence)
}

// revive sends a command that restarts the controller.
func (c *controller) revive(command string) {
	c.Send(command + "\n")
	c.Notify(event.Restarted, "the controller was restarted")
	c.identify().AwaitBoot()
}

func (h *halted) Receive(line string) {
	switch r := marlin.ParseReply(line); {
	case r.Restarted():
		h.Restarted(line)
	case r.Kind == marlin.ReplyOK && h.repeat == 0: // until then, it is for a line from before the stop
		h.silence = 0
		if h.owed == 0 && h.awaited > 0 {
			h.awaited--
			h.host.Tell(line)
		}
		// It still answers, so on a bare cable each of those lines would have had its ok.
		for ; h.owed > 0; h.owed-- {
			h.host.Tell("ok")
		}
	case r.Kind == marlin.ReplyHalt:
		h.repeat = 0
		h.host.Tell(line)
	case slices.Contains([]marlin.ReplyKind{marlin.ReplyText, marlin.ReplyError, marlin.ReplyTemperature, marlin.ReplyUnknown}, r.Kind):
		h.host.Tell(line)
	}
}

func (h *halted) Tick() {
	if h.Fired(&h.silence) {
		h.awaited = 0
		h.host.Tell(haltedReply)
	}
	if h.Fired(&h.repeat) {
		h.Send("\nM112\n")
		h.repeatStop()
	}
}
