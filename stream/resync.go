package stream

import "strconv"

// resync erases whatever is staged and asks where the controller stands.
func (m *marlinLink) resync() {
	if m.staged {
		m.calm = max(m.calm, calmLines/10)
	}
	m.staged = false
	m.send(erase)
	m.sendMarker()
}

func (m *marlinLink) sendMarker() {
	if !m.newRound() {
		return
	}
	m.markers++
	m.doubts.resyncs++
	m.doubts.echoed = false
	m.send("@@" + strconv.Itoa(m.markers) + "\n")
	m.await(linkErasing, m.patience.forCommand(m.pending(), m.now))
}

func (m *marlinLink) resyncFailed() {
	// A controller that is not reading has no room for another hundred backspaces.
	if m.doubts.resyncs < maxResyncs && m.now-m.heardAt <= 2*m.patience.brief() {
		m.resync()
		return
	}
	m.unverified = false
	m.probe()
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
	m.doubts.unsure, m.doubts.late = late, late
}
