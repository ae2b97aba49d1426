package stream

import (
	"strconv"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/stream/event"
	"gproxy/stream/host"
	"gproxy/stream/marlin"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// marlinReplies takes what a controller of the Marlin family says, beyond its oks.
type marlinReplies struct{ *controller }

func (c marlinReplies) Heard(r marlin.Reply, during *queue.Command) {
	line := r.Text
	isReport := c.overhear(line)
	if c.phase == Connecting && r.Action() == "" {
		c.collect(line)
		return
	}
	if r.Kind == marlin.ReplyOK {
		return
	}
	at, isPosition := marlin.ParsePosition(line)
	if isPosition && (during == nil || during.Class != queue.Move) && !c.queue.Waits(queue.Work) {
		c.located(at)
	}
	ours := during != nil && during.From == queue.FromOwner
	if ours && (r.Kind == marlin.ReplyUnknown || during.Traits.Has(gcode.Reports) && (isReport || isPosition)) {
		return // the host did not ask
	}
	c.host.Relay(host.WithoutBinaryOffer(line))
	switch _, forUser := r.Blocks(); {
	case r.Kind == marlin.ReplyBusy:
		if forUser {
			c.park(queue.Blocked)
			c.workingUntil = 0
		} else {
			c.workingUntil = c.After(marlin.BusyInterval)
		}
		c.breakWait() // a filament change may ask more than once
	case r.Kind == marlin.ReplyError:
		c.Notify(event.Error, line)
		c.refused(during, "the controller answered "+line)
	case during != nil && during.Traits.Has(gcode.BeginsUpload) && (r.Kind == marlin.ReplyUnknown || wire.Contains(line, "open failed")):
		c.intake.Storing = false
	case r.Kind == marlin.ReplyUnknown && during != nil:
		c.notUnderstood(during)
	default:
		c.act(r.Action())
	}
}

func (c *controller) located(at geom.Point) {
	c.intake.Locate(at)
	c.Events = append(c.Events, event.Event{Kind: event.Located, Position: at})
}

// breakWait sends M108 if the owner cannot wait, and the controller waits for a heater or for the user.
func (c *controller) breakWait() {
	flying := c.queue.Oldest()
	waits := c.queue.Parking == queue.Blocked || flying != nil && flying.Traits.Has(gcode.WaitsForHeater|gcode.WaitsForUser)
	if waits && c.Preempted && c.marlin != nil && !c.Dialect.NoM108 {
		c.marlin.Interrupt("M108")
	}
}

// refused deals with what was sent on trust behind a command that has not run.
func (c marlinReplies) refused(command *queue.Command, problem string) {
	switch {
	case command == nil:
	case command.From == queue.FromFile || command.From == queue.FromOwner && command.Class == queue.Move:
		c.refuseFile(command, problem)
	case command.Class == queue.Move:
		c.intake.Lose()
		if !command.Owed() && c.queue.Parking == queue.NotParked {
			c.host.Park(queue.Refusing)
		}
	}
}

func (c *controller) refuseFile(command *queue.Command, problem string) {
	c.Events = append(c.Events, event.Event{Kind: event.FileRefused, Text: problem, Number: command.FileLine})
	c.Discard(func(other *queue.Command) bool {
		return other.From == queue.FromFile || other.From == queue.FromOwner && other.Class == queue.Move
	})
}

// notUnderstood handles "Unknown command". Slicers write many that only some firmwares know, so it stops a file only for a move.
func (c marlinReplies) notUnderstood(command *queue.Command) {
	problem := "the controller does not know " + strconv.Quote(string(command.Text))
	if command.Class == queue.Move {
		c.Notify(event.Error, problem)
		c.refused(command, problem)
	} else if command.From == queue.FromFile {
		c.Notify(event.Unknown, string(command.Text))
	}
}

// act obeys a host action. "pause" and "resume" are requests to whoever sends the job.
func (c marlinReplies) act(verb string) {
	switch verb {
	case "paused":
		c.park(queue.Paused)
	case "pause":
		c.Notify(event.PauseWanted, "")
	case "resume":
		c.queue.Parking = queue.NotParked
		c.Notify(event.ResumeWanted, "")
	case "resumed":
		c.queue.Parking = queue.NotParked
		c.Notify(event.Resumed, "")
	case "cancel":
		c.Discard(queue.JobWork)
		c.queue.Parking = queue.NotParked
		c.Notify(event.Cancelled, "")
	}
}

func (c marlinReplies) park(why queue.Parking) {
	if !c.queue.Parking.ByFirmware() {
		c.Notify(event.Paused, "")
		if flying := c.queue.Oldest(); flying == nil || flying.From != queue.FromOwner || !flying.Traits.Has(gcode.Pauses) {
			c.intake.Lose() // the owner has its own way back
		}
	}
	c.host.Park(why)
}
