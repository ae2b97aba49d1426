package marlin

import (
	"time"

	"gproxy/gcode"
	"gproxy/stream/queue"
)

// endLine sends a newline in case the last was lost, unless it might earn an ok that would pass for another's.
func (m *Link) endLine() {
	if !m.SkipsNumbers && !m.AnswersBlank {
		m.Send("\n")
	}
}

// SendBare sends a command unnumbered and at once, which is the only way that Marlin acts on it early.
func (m *Link) SendBare(text string) {
	switch {
	case m.staged:
		m.eraseStaged()
	case m.phase != linkIdle:
		m.endLine()
	}
	m.Send(text + "\n")
}

// Interrupt is SendBare for a command that the link outlives, and whose ok must not be taken for another's.
func (m *Link) Interrupt(text string) {
	fenced := m.staged || m.phase == linkErasing || m.phase == linkAsking
	m.SendBare(text)
	m.recovery.interruptions++
	m.recovery.unsure = true
	switch {
	case fenced:
		m.sendMarker()
	case m.phase == linkIdle:
		m.heardAt = m.Now
		m.await(linkWaiting, BusyInterval)
	}
}

// MayBlockLong reports whether the command in flight could take more than a moment.
func (m *Link) MayBlockLong() bool {
	c := m.queue.Oldest()
	return c != nil && !c.Stored && (c.Class == queue.Barrier && !c.Traits.Has(gcode.Reports) || m.queue.Parking.ByFirmware() ||
		max(m.timeouts.longestMove, c.Duration) > time.Second)
}

// Withdraw makes sure that the unwanted commands already taken are not run unless they have been.
func (m *Link) Withdraw(unwanted queue.Selection) {
	for number := m.next - 1; m.holds(number); number-- {
		switch line := m.at(number); {
		case line.command != nil:
			line.command.Void = line.command.Void || unwanted(line.command)
		case line.moves:
			m.frameProbe(number) // in case the firmware rewinds
		}
	}
	if m.staged {
		m.resync()
	}
}

// Abandon erases a staged move, as the link is about to be dropped.
func (m *Link) Abandon() {
	if m.staged {
		m.Send(Erase)
	}
}
