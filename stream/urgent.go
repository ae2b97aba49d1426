package stream

import (
	"gproxy/gcode/dialect"
	"gproxy/stream/grbl"
	"gproxy/stream/identify"
	"gproxy/stream/marlin"
	"gproxy/stream/queue"
)

// These make a controller a host.Controller: what they send does not wait in the queue.

func (c *controller) MaySpeak(family dialect.Family) bool {
	return c.phase != Detached && (c.sender == nil || c.Dialect.Family == family)
}

func (c *controller) Locked() bool { return c.grbl != nil && c.grbl.Lock() != grbl.Unlocked }

func (c *controller) Interrupt(command string) {
	if c.marlin != nil {
		c.marlin.Interrupt(command)
	} else {
		c.Send(marlin.Erase + command + "\n")
	}
}

func (c *controller) Realtime(b byte) {
	switch id, identifying := c.link.(*identify.Identifier); {
	case b == grbl.SoftReset && c.phase == Connecting:
		c.Send(string(rune(b)))
		c.identify().AwaitBoot()
	case identifying:
		c.ToController = append(c.ToController, b)
		if b == grbl.FeedHold {
			id.FeedHeld()
		}
	case c.grbl == nil:
	case b == grbl.SoftReset || b == grbl.Stop && c.Dialect.HasStop:
		c.empty(b)
	case b == grbl.CycleStart && c.queue.Held:
		// Dune Weaver sends it by itself after two minutes, and gives up unless it then hears Run.
		c.disguised = true
		c.host.Tell("[MSG:gproxy: the pause is gproxy's, so resume it there]")
	default:
		c.grbl.Realtime(b)
	}
}

// empty drops all that the queue and GRBL hold, with a soft reset or grblHAL's Stop.
func (c *controller) empty(with byte) {
	c.queue.Clear()
	c.grbl.Empty(with)
	c.disguised = false
	if with == grbl.SoftReset {
		c.intake.Reset()
	} else {
		c.intake.Lose()
	}
}

func (c *controller) Discard(unwanted queue.Selection) {
	c.queue.Discard(unwanted)
	c.intake.Lose()
	if c.marlin != nil {
		c.marlin.Withdraw(unwanted)
		c.intake.Restore()
	} else {
		c.queue.AcksEarly = false
	}
}
