package marlin

import "strconv"

// resync erases whatever is staged and asks where the controller stands.
func (m *Link) resync() {
	if m.staged {
		m.calm = max(m.calm, calmLines/10)
	}
	m.recovery.cut = false
	m.recovery.resyncs++
	m.eraseStaged()
	m.sendMarker()
}

func (m *Link) eraseStaged() {
	m.Send(Erase)
	m.staged = false
	if m.AnswersBlank {
		m.recovery.late++
	}
}

func (m *Link) sendMarker() {
	if !m.startRoundOrFail() {
		return
	}
	m.markers++
	m.recovery.unechoed++
	m.recovery.echoed = false
	m.Send("@@" + strconv.Itoa(m.markers) + "\n")
	m.awaitAnswer(linkErasing, m.recovery.unechoed)
}

func (m *Link) resyncFailed() {
	switch {
	case m.phase == linkErasing && m.Now-m.heardAt > 2*m.timeouts.brief():
		// A controller that is not reading has no room for another hundred backspaces.
		m.Send("\n")
		m.sendMarker()
	case m.recovery.resyncs < maxResyncs:
		m.resync()
	default:
		m.unverified = false
		m.probe()
	}
}

// endResync acts on the complaint about the lone N.
func (m *Link) endResync() {
	wanted := m.recovery.wanted
	if !m.recovery.legible {
		m.resyncFailed()
		return
	}
	m.noteMissingOK()
	if !m.vetResumeAt(wanted) {
		return
	}
	// The erased move goes back, where a pause or a stop can reach it.
	if last := m.next - 1; last >= wanted && last > m.done && m.at(last).command != nil {
		m.queue.GiveBack(m.at(last).command)
		m.next--
	}
	m.unverified = false
	late := m.recovery.late
	m.resume(wanted)
	m.recovery.unsure, m.recovery.late = late > 0, late
}
