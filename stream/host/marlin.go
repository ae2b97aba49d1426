package host

import (
	"bytes"

	"gproxy/gcode"
	"gproxy/stream/event"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// HaltedReply is what a host is told when the controller is halted and does not answer for itself.
const HaltedReply = "Error:Printer halted. Reconnect or run gproxy reset"

func (h *Host) complain(text string) {
	h.Tell("Error:gproxy: " + text)
	h.Notify(event.Warning, text)
}

func (h *Host) readMarlinLines(p []byte) {
	for !h.packing.binary {
		if h.mode == Waiting {
			h.keepForLater(p)
			return
		}
		line, rest, ok := h.lines.Next(p)
		if wire.HasPrefix(line, binarySync) || wire.HasPrefix(h.lines.Partial, binarySync) {
			h.refuseBinary()
			return
		}
		if !ok {
			return
		}
		h.line.Parse(line)
		h.readMarlinLine(&h.line)
		p = rest
	}
}

// isEmergencyStop is true of an M112 with any line number, and not of an N112 whose N became an M.
func isEmergencyStop(l *gcode.Line) bool {
	return l.Code == gcode.M|112 && l.Checksum != gcode.ChecksumBad
}

func (h *Host) readMarlinLine(l *gcode.Line) {
	if isEmergencyStop(l) && (!h.intake.Storing || !l.Numbered) {
		if l.Numbered && l.Number == h.sequence.next {
			h.sequence.check(l)
		}
		h.queue.Answer("") // which a controller that outlives it will give
		h.controller.EmergencyStop()
		return
	}
	if h.mode == Stopping {
		return
	}
	before := h.sequence.next
	switch h.sequence.check(l) {
	case accepted:
		if l.Numbered && l.Number < before {
			h.refusal = refusal{} // it has started again
		}
		h.acceptMarlinLine(l)
	case renumbered:
		h.refusal, h.movedAt = refusal{}, 0
		h.leaveParking()
		h.Notify(event.HostRenumbered, "")
		h.answerInTurn()
	case repeated:
		h.queue.Answer("")
	case rejected:
		if l.Traits().Has(gcode.Urgent) && l.Checksum == gcode.ChecksumGood && !h.intake.Storing {
			h.overtake(l)
		}
	}
}

// answerInTurn owes the host an ok for a command that does not go through the queue, once all before it is done.
func (h *Host) answerInTurn() {
	if h.mode == Halted {
		h.queue.Answer("")
		return
	}
	c := h.queue.NewCommand(queue.FromHost)
	h.queue.Push(c, h.laneForQuestion())
	h.queue.Owe(c)
}

func (h *Host) laneForQuestion() queue.Lane {
	if h.queue.MayOvertake() {
		return queue.Ahead
	}
	return queue.InOrder
}

func (h *Host) acceptMarlinLine(l *gcode.Line) {
	switch traits := l.Traits(); {
	case l.Code == gcode.Blank:
		// Marlin answers anything but an empty line and a comment.
		if len(l.Raw) > 0 && l.Raw[0] != ';' || h.dialect.Acks.Blank && !h.sequence.wanted {
			h.queue.Answer("")
		}
	case isCutShort(l) || wire.HasControlBytes(l.Command()):
		h.complain("a line is too long or holds control bytes, and was not sent")
		h.queue.Answer("")
	case h.mode == Halted:
		h.noteHabits(l, traits)
		if !h.controller.Forward(l) {
			h.queue.Answer(HaltedReply + "\nok")
		}
	case h.intake.Storing:
		h.admit(l, queue.InOrder)
	case traits.Has(gcode.Urgent):
		h.overtake(l)
		h.overtook = nil
		h.answerInTurn()
	case l.Code == gcode.M|113:
		h.queue.Answer("")
	case IsBinaryUpload(l):
		h.complain("binary file transfer cannot pass through gproxy; upload as text, or use --mode relay")
		h.queue.Answer("")
	case IsHarmless(l):
		h.admit(l, h.laneForQuestion())
	default:
		h.acceptWork(l, traits)
	}
}

// IsHarmless reports whether the line only asks, or switches a heater off. Such lines are taken while all others are refused.
func IsHarmless(l *gcode.Line) bool {
	traits := l.Traits()
	if !traits.Has(gcode.SetsHeater) {
		return traits.Has(gcode.Reports)
	}
	_, targetC := l.Heating(0)
	return targetC == 0 && !traits.Has(gcode.WaitsForHeater)
}

// acceptWork takes a line that may move or heat the machine.
func (h *Host) acceptWork(l *gcode.Line, traits gcode.Traits) {
	// A host without line numbers has no M110, and shows that it has started again by homing.
	if traits.Has(gcode.Restarts) || traits.Has(gcode.Homes) && !h.sequence.numbering {
		h.refusal = refusal{}
	}
	switch {
	case h.refuses():
	case h.queue.Parking != queue.NotParked:
		h.admit(l, h.laneWhileParked(l))
	default:
		h.admit(l, queue.InOrder)
	}
}

// overtake sends M108, M410 or M876 at once, whether or not it is that line's turn. When its turn
// comes, only M410 is sent again: the others would end a second wait, and it must stop the moves before it.
func (h *Host) overtake(l *gcode.Line) {
	line, stops := bytes.TrimSpace(l.Raw), l.Traits().Has(gcode.Cancels)
	if stops || !bytes.Equal(line, h.overtook) {
		h.controller.Interrupt(queue.AppendSpelled(nil, l, h.dialect))
	}
	h.overtook = bytes.Clone(line)
	if stops && h.mode == Proxied {
		h.controller.Discard(queue.Motion)
		h.Notify(event.HostStopped, "the host sent M410")
	}
}
