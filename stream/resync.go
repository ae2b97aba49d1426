package stream

import "strconv"

// resync erases whatever is staged and asks where the controller stands.
func (m *marlinLink) resync() {
	if m.staged {
		m.calm = max(m.calm, calmLines/10)
	}
	m.doubts.cut = false
	m.doubts.resyncs++
	m.eraseStaged()
	m.sendMarker()
}

func (m *marlinLink) eraseStaged() {
	m.send(erase)
	if m.staged = false; m.answersBlank {
		m.doubts.late++
	}
}

func (m *marlinLink) sendMarker() {
	if !m.newRound() {
		return
	}
	m.markers++
	m.doubts.unechoed++
	m.doubts.echoed = false
	m.send("@@" + strconv.Itoa(m.markers) + "\n")
	m.awaitAnswer(linkErasing, m.doubts.unechoed)
}

func (m *marlinLink) resyncFailed() {
	switch {
	case m.phase == linkErasing && m.now-m.heardAt > 2*m.patience.brief():
		// A controller that is not reading has no room for another hundred backspaces.
		m.send("\n")
		m.sendMarker()
	case m.doubts.resyncs < maxResyncs:
		m.resync()
	default:
		m.unverified = false
		m.probe()
	}
}

// endResync acts on the complaint about the lone N.
func (m *marlinLink) endResync() {
	wanted := m.doubts.wanted
	if !m.doubts.legible {
		m.resyncFailed()
		return
	}
	if m.noteMissingOK(); !m.mayResumeAt(wanted) {
		return
	}
	// The erased move goes back, where a pause or a stop can reach it.
	if last := m.next - 1; last >= wanted && last > m.done && m.at(last).command != nil {
		m.hold.giveBack(m.at(last).command)
		m.next--
	}
	m.unverified = false
	late := m.doubts.late
	m.resume(wanted)
	m.doubts.unsure, m.doubts.late = late > 0, late
}
