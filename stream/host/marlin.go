package host

import (
	"bytes"
	"fmt"

	"gproxy/gcode"
	"gproxy/stream/event"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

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
		if bytes.HasPrefix(line, binarySync) || bytes.HasPrefix(h.lines.Partial, binarySync) {
			h.complain(fmt.Sprintf(noBinary, "turn it off in the host"))
			h.packing.binary = true
			h.lines.Clear()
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
	return l.Code.Traits().Has(gcode.Kills) && l.Checksum != gcode.ChecksumBad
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
		if len(l.Raw) > 0 && l.Raw[0] != ';' || h.Dialect.Acks.Blank && !h.sequence.wanted {
			h.queue.Answer("")
		}
	case isCutShort(l) || !l.Numbered && wire.HasControlBytes(l.Command()): // a numbered line has been checked
		h.complain("a line is too long or holds control bytes, and was not sent")
		h.queue.Answer("")
	case h.mode == Halted:
		h.noteHabits(l, traits)
		h.controller.Forward(l)
	case h.intake.Storing:
		h.admit(l, queue.InOrder)
	case traits.Has(gcode.Urgent):
		h.overtake(l)
		h.overtook = nil
		h.answerInTurn()
	case traits.Has(gcode.SetsKeepAlive):
		h.queue.Answer("")
	case IsBinaryUpload(l):
		h.complain(fmt.Sprintf(noBinary, "upload as text"))
		h.queue.Answer("")
	case IsHarmless(l):
		h.admit(l, h.laneForQuestion())
	default:
		// A host without line numbers has no M110, and shows that it has started again by homing.
		h.admitWork(l, traits.Has(gcode.Restarts) || traits.Has(gcode.Homes) && !h.sequence.numbering)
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

// overtake sends M108, M410 or M876 at once, whether or not it is that line's turn. When its turn
// comes, only M410 is sent again: the others would end a second wait, and it must stop the moves before it.
func (h *Host) overtake(l *gcode.Line) {
	line, stops := bytes.TrimSpace(l.Raw), l.Traits().Has(gcode.Cancels)
	if stops || !bytes.Equal(line, h.overtook) {
		h.controller.Interrupt(string(queue.AppendSpelled(nil, l, h.Dialect)))
	}
	h.overtook = bytes.Clone(line)
	if stops && h.mode == Proxied {
		h.controller.Discard(queue.Motion)
		h.Notify(event.HostStopped, "the host sent M410")
	}
}
