package stream

import (
	"fmt"
	"strings"

	"gproxy/gcode"
	"gproxy/stream/event"
	"gproxy/stream/grbl"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// grblReplies takes what a controller of the GRBL family says, beyond its oks.
type grblReplies struct{ *controller }

func (c grblReplies) Heard(line string, during *queue.Command) {
	if c.phase == Connecting {
		c.collect(line)
	} else if during == nil || during.From != queue.FromLink {
		c.host.Relay(line)
	}
}

func (c grblReplies) Reported(status grbl.Status, line string) {
	_, fields, _ := strings.Cut(line, "|")
	if c.disguised && line != "" {
		line = "<Run|" + fields
	}
	if line != "" && c.phase == Ready {
		c.host.Report(line)
	}
	if status.Placed && (status.State == grbl.Idle || status.State == grbl.Alarm) && !c.queue.Has(queue.Work) {
		c.located(status.Position)
	}
}

// Stood ends an abort. The reset loses G92, which a host that did not ask for it still counts on.
func (c grblReplies) Stood(status grbl.Status) {
	shifted := c.intake.Shifted && status.Placed
	c.host.Release()
	c.empty(grbl.SoftReset)
	if shifted {
		x, y := gcode.Word{Letter: 'X', Value: status.Position.X, Decimals: 3}, gcode.Word{Letter: 'Y', Value: status.Position.Y, Decimals: 3}
		c.intake.Insert(string(gcode.AppendLine(nil, gcode.G|92, "", x, y)), queue.FromOwner, queue.InOrder)
	}
}

func (c grblReplies) Emptied() {
	if c.id.Busy && c.queue.Len() == 0 {
		c.identify().AwaitBoot() // only now does it answer questions
	}
}

func (c grblReplies) Refused(command *queue.Command, reply string) {
	if command.From == queue.FromLink {
		return
	}
	if !wire.HasPrefix(reply, "error:") {
		reply = "error:1"
	}
	// In alarm it refuses even the feed or the mode that gproxy has put in front of the line that unlocks it.
	// Of a stroke, the last piece takes the error.
	locked := c.Locked() || reply == grbl.LockedOut
	if locked && (command.IsAdded() || command.Piece) {
		return
	}
	problem := fmt.Sprintf("%s for %q", reply, command.Text)
	c.Notify(event.Error, problem)
	command.Reply = reply
	if command.Class == queue.Move || command.Code.Letter() == gcode.G {
		c.intake.Lose()
	}
	switch {
	case command.From == queue.FromFile:
		c.refuseFile(command, "the controller answered "+problem)
		c.grbl.Abort() // it has the lines behind that one already, and the reset also clears its modes and its error
	case command.From == queue.FromOwner:
		c.clearError()
	case command.Owed() || locked: // an alarm has told the host already
	default:
		c.grbl.Realtime(grbl.FeedHold)
		c.failWaiting(reply)
		c.host.Retract(reply, problem)
	}
}

// clearError sends a blank line, without which grblHAL gives its last error to all G-code that follows.
func (c *controller) clearError() { c.intake.Insert("", queue.FromLink, queue.Ahead) }

// failWaiting drops every command not yet sent, with this reply for those that are owed one.
func (c grblReplies) failWaiting(reply string) {
	c.Discard(func(command *queue.Command) bool {
		command.Reply = reply
		return queue.Everything(command)
	})
}

func (c grblReplies) Alarmed(line string) {
	c.Heard(line, nil)
	if c.phase == Ready && !c.grbl.Emptying() {
		c.Notify(event.Alarm, line)
		c.failWaiting(grbl.LockedOut)
	}
}
