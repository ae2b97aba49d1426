package stream

import "time"

// endLine sends a newline in case the last was lost, unless it might earn an ok that would pass for another's.
func (m *marlinLink) endLine() {
	if m.checks && !m.answersBlank {
		m.send("\n")
	}
}

// sendBare sends a command unnumbered and at once, which is the only way that Marlin acts on it early.
func (m *marlinLink) sendBare(text []byte) {
	switch {
	case m.staged:
		m.eraseStaged()
	case m.phase != linkIdle:
		m.endLine()
	}
	m.toController = append(append(m.toController, text...), '\n')
}

// interrupt is sendBare for a command that the link outlives, and whose ok must not be taken for another's.
func (m *marlinLink) interrupt(text []byte) {
	fenced := m.staged || m.phase == linkErasing || m.phase == linkAsking
	m.sendBare(text)
	m.doubts.interruptions++
	m.doubts.unsure = true
	switch {
	case fenced:
		m.sendMarker()
	case m.phase == linkIdle:
		m.heardAt = m.now
		m.await(linkWaiting, busyInterval)
	}
}

// mayBlockLong reports whether the command in flight could take more than a moment.
func (m *marlinLink) mayBlockLong() bool {
	c := m.pending()
	return c != nil && !c.stored && (c.class == barrier && c.code != codeM|105 || m.hold.paused ||
		max(m.patience.longestMove, c.duration) > time.Second)
}

// withdraw makes sure that the unwanted commands already taken are not run unless they have been.
func (m *marlinLink) withdraw(unwanted func(*command) bool) {
	for number := m.next - 1; m.holds(number); number-- {
		switch line := m.at(number); {
		case line.command != nil:
			line.command.void = line.command.void || unwanted(line.command)
		case line.moves:
			m.frame(number, nil) // in case the firmware rewinds
		}
	}
	if m.staged {
		m.resync()
	}
}
