package marlin

import "fmt"

// settled acts on a request to resend, once the replies around it have ended.
func (m *Link) settled() {
	d := &m.recovery
	wanted := d.wanted
	m.noteMissingOK()
	switch {
	case d.renumbering && wanted != m.done:
		if m.startRoundOrFail() {
			m.renumber()
		}
	case d.overheard || (!d.asked || !d.legible) && m.needsSecondOpinion(wanted):
		d.overheard = false
		m.probe()
	case !m.vetResumeAt(wanted):
	case m.storing() && wanted > m.done:
		m.resume(wanted)
	case wanted > m.done:
		m.continueAt(wanted)
	default:
		m.done = wanted
		m.calm = calmLines
		m.recovery = recovery{
			unsure: d.late > 0 || d.renumbering, late: d.late, renumbering: d.renumbering, damaged: true,
			interruptions: d.interruptions, rounds: d.rounds,
		}
		m.phase = linkIdle
	}
}

// noteMissingOK is called when the wait after a request to resend is over. If
// its ok has not come, it still may, and must not count for the line sent next.
func (m *Link) noteMissingOK() {
	d := &m.recovery
	m.timeouts.omitsOK = d.explained
	if d.explained && !m.Dialect.Acks.NoOKOnResend {
		d.late++
	}
	d.explained = false
}

// needsSecondOpinion reports whether a request may be garbled or stale, and acting on it would do harm.
func (m *Link) needsSecondOpinion(wanted int) bool {
	return !m.holds(wanted) || m.recovery.strays > 0 || wanted < m.done && !m.isRewind(wanted)
}

func (m *Link) isRewind(wanted int) bool {
	return m.Dialect.Acks.Rewinds || m.recovery.rewinding == wanted
}

// continueAt sends what follows lines that were accepted but may still be running.
func (m *Link) continueAt(wanted int) {
	// Probes that were accepted are still to be answered.
	d := &m.recovery
	for number := wanted - 1; number >= m.done && m.at(number).probe; number-- {
		d.probes++
		d.firstProbe, d.answers, d.unsure = number, 0, false
	}
	switch {
	case wanted == m.next:
		m.probe()
	case m.at(wanted).probe:
		if m.startRoundOrFail() {
			m.sendProbe(wanted)
		}
	case d.probes == 0 && m.queue.Oldest() == m.at(wanted).command || m.queue.Oldest() == nil || m.at(wanted).command == nil:
		// Only lines acknowledged long ago come before it.
		m.resume(wanted)
	default:
		m.recovery.unsure = true
		m.transmit(wanted)
	}
}

// resume goes on from a line that the controller is known to want.
func (m *Link) resume(number int) {
	d := m.recovery
	if d.damaged {
		m.calm = calmLines
	}
	m.recovery = recovery{}
	if c := m.queue.Oldest(); c != nil && number <= m.done {
		m.recovery.rounds = d.rounds
	}
	m.phase, m.timer = linkIdle, 0
	m.done = min(m.done, number)
	m.creditUpTo(number)
}

// vetResumeAt reports whether going on from the line that the controller
// wants runs every command exactly once. If not, it has asked again or ended the link.
func (m *Link) vetResumeAt(wanted int) bool {
	d := &m.recovery
	switch {
	case wanted <= 1:
		m.listener.Restarted("")
	case !m.holds(wanted):
		m.listener.Failed(fmt.Sprintf("the controller wants line %d, and the lines kept are %d to %d",
			wanted, max(m.next-historyLines, startNumber)+1, m.next-1))
	case wanted < m.done && !m.isRewind(wanted) && d.behind != wanted:
		// A stale request may have come just as the answer was due.
		d.behind = wanted
		if m.phase == linkAsking {
			m.resync()
		} else {
			m.probe()
		}
	case wanted < m.done && !m.isRewind(wanted) && m.anyTrusted(wanted),
		wanted < m.done && m.SkipsNumbers,
		wanted >= m.done && d.strays > wanted-m.done+d.interruptions && m.wouldRunTwice(wanted):
		m.listener.Failed(fmt.Sprintf("%q may have run without its line number, so it was not sent again", m.at(wanted).frame))
	default:
		return true
	}
	return false
}

// anyTrusted reports whether a line from this one on earned an ok, though the controller has not had it.
func (m *Link) anyTrusted(from int) bool {
	for number := from; number < m.done; number++ {
		if m.at(number).trusted {
			return true
		}
	}
	return false
}

// wouldRunTwice reports whether a stray ok could be a command's from this line on. Where
// a probe's ok looks like any other, a stale request makes strays of a line sent again.
func (m *Link) wouldRunTwice(from int) bool {
	for number := from; number < m.next; number++ {
		if line := m.at(number); line.command != nil && (line.tries == 1 || !m.plainProbeOK) {
			return true
		}
	}
	return false
}

// whyHopeless returns why a line should not be sent yet again, or "".
func (m *Link) whyHopeless(line *sentLine) string {
	switch most := m.Dialect.LineBytes; {
	case len(line.frame) > most && line.tries > maxTriesTooLong:
		return fmt.Sprintf("%q is %d bytes long with its number and checksum, and the firmware takes %d", line.frame, len(line.frame), most)
	case line.tries > maxTries:
		return fmt.Sprintf("the controller refused %q %d times; check the cable", line.frame, maxTries)
	}
	return ""
}
