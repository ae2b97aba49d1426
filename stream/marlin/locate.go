package marlin

import (
	"fmt"
	"math"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/stream/queue"
)

// RepRapFirmware checks no line numbers, and drops a damaged line without a
// word. So a probe that is answered with no ok before it leaves open whether
// the line or its ok was lost. The position settles that for most moves.

// locate finds out whether a command that earned no ok has run.
func (m *Link) locate(c *queue.Command) {
	m.recovery.location = ""
	if !c.Shows {
		m.located()
		return
	}
	m.Send("M114\n")
	m.await(linkLocating, BusyInterval)
}

// receiveLocation takes the answer to M114, and its ok.
func (m *Link) receiveLocation(r Reply) {
	if r.Kind == ReplyOK {
		m.located()
	} else {
		m.recovery.location = r.Text
	}
}

// located goes on after the command, sends it again, or ends the link.
func (m *Link) located() {
	c := m.queue.Oldest()
	switch at, known := ParsePosition(m.recovery.location); {
	case known && endsAt(c, at):
		m.resume(m.next)
	case known || c.Repeatable && !m.recovery.damaged:
		m.Counters.Resends++
		m.next = m.done + 1 // the probes behind it have been answered
		m.resume(m.done)
	default:
		m.listener.Failed(fmt.Sprintf("%q was not acknowledged, and this firmware cannot say whether it ran", c.Text))
	}
}

func endsAt(c *queue.Command, at geom.Point) bool {
	const toleranceMM = 0.006 // it may report only two decimals
	var l gcode.Line
	l.Parse(c.Text)
	for i, reportedMM := range [...]float64{at.X, at.Y, at.Z} {
		if wantedMM, given := l.Value("XYZ"[i]); given && math.Abs(wantedMM-reportedMM) > toleranceMM {
			return false
		}
	}
	return true
}
