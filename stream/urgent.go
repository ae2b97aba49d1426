package stream

import (
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream/event"
	"gproxy/stream/grbl"
	"gproxy/stream/host"
	"gproxy/stream/identify"
	"gproxy/stream/marlin"
	"gproxy/stream/queue"
)

// These make a controller a host.Controller: what they send does not wait in the queue.

func (c *controller) MaySpeak(family dialect.Family) bool {
	return c.phase != Detached && (c.marlin == nil && c.grbl == nil || c.id.Dialect.Family == family)
}

func (c *controller) Locked() bool { return c.grbl != nil && c.grbl.Lock() != grbl.Unlocked }

// EmergencyStop sends M112 ahead of everything, and drops all that is held.
func (c *controller) EmergencyStop() {
	const reason, repeats = "emergency stop", 2
	switch halted, isHalted := c.link.(*marlin.Halted); {
	case isHalted:
		c.queue.Forgive()
		halted.Forward([]byte("M112")) // it may only have stopped taking moves
		return
	case c.marlin != nil:
		c.marlin.SendBare([]byte("M112"))
	default:
		c.Send(marlin.Erase + "M112\n")
	}
	c.Notify(event.EmergencyStop, "")
	c.halt(reason, repeats)
}

func (c *controller) Interrupt(command []byte) {
	if c.marlin != nil {
		c.marlin.Interrupt(command)
	} else {
		c.Send(marlin.Erase + string(command) + "\n")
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
	case b == grbl.SoftReset || b == grbl.Stop && c.id.Dialect.HasStop:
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
		c.intake.Reset(c.id.Dialect, false)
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

// Forward lets a halted controller answer for itself, where it is sure not to move.
func (c *controller) Forward(l *gcode.Line) bool {
	halted, ok := c.link.(*marlin.Halted)
	switch {
	case ok && l.Traits().Has(gcode.Restarts):
		c.host.Tell("ok")
		c.host.StartOver(true)
		c.revive(string(l.Command()))
	case ok && (c.id.Dialect.Restart != "" || host.IsHarmless(l)):
		halted.Forward(l.Command())
	default:
		return false
	}
	return true
}

// revive sends a command that restarts the controller.
func (c *controller) revive(command string) {
	c.Send(command + "\n")
	c.Notify(event.Restarted, "the controller was restarted")
	c.identify().AwaitBoot()
}
