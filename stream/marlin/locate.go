package marlin

import (
	"fmt"
	"math"

	"gproxy/gcode"
	"gproxy/stream/queue"
)

// RepRapFirmware checks no line numbers, and drops a damaged line without a
// word. So a probe that is answered with no ok before it leaves open whether
// the line or its ok was lost. The position settles that for most moves.

// fact is something that may not be known.
type fact uint8

const (
	unknown fact = iota
	yes
	no
)

// locate finds out whether a command that earned no ok has run.
func (m *Link) locate(c *queue.Command) {
	m.recovery.ran = unknown
	if !c.Shows {
		m.located()
		return
	}
	m.Send("M114\n")
	m.await(linkLocating, BusyInterval)
}

// receiveLocation reports whether the line is part of the answer to M114.
func (m *Link) receiveLocation(line []byte, kind ReplyKind) bool {
	if kind == ReplyOK {
		m.located()
		return true
	}
	at, isPosition := ParsePosition(line)
	if !isPosition {
		return false
	}
	const toleranceMM = 0.006 // it may report only two decimals
	var l gcode.Line
	l.Parse(m.Pending().Text)
	m.recovery.ran = yes
	for i, reportedMM := range [...]float64{at.X, at.Y, at.Z} {
		if wantedMM, given := l.Value("XYZ"[i]); given && math.Abs(wantedMM-reportedMM) > toleranceMM {
			m.recovery.ran = no
		}
	}
	return true
}

// located goes on after the command, sends it again, or ends the link.
func (m *Link) located() {
	c, d := m.Pending(), &m.recovery
	switch {
	case d.ran == yes:
		m.resume(m.next)
	case d.ran == no || c.Repeatable && !d.damaged:
		m.Counters.Resends++
		m.next = m.done + 1 // the probes behind it have been answered
		m.resume(m.done)
	default:
		m.listener.Failed(fmt.Sprintf("%q was not acknowledged, and this firmware cannot say whether it ran", c.Text))
	}
}
