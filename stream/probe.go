package stream

import "fmt"

func (m *marlinLink) probe() {
	if !m.newRound() {
		return
	}
	m.endLine()
	if m.storing() {
		// An M105 would end up in the file.
		m.send("N\n")
		m.probeSent(m.next)
		return
	}
	if m.phase == linkWaiting && m.done < m.next && m.at(m.done).probe && m.doubts.probes == 0 {
		// An old probe has been sent again. Its answer says nothing of the lines after it.
		m.countProbe(m.done)
	}
	if behind := m.done + 1; m.phase == linkWaiting && behind < m.next && m.at(behind).probe {
		// It was refused along with the line that has just been sent again.
		m.sendProbe(behind)
		return
	}
	m.add(nil)
	m.sendProbe(m.next - 1)
}

func (m *marlinLink) sendProbe(number int) {
	m.toController = append(append(m.toController, m.at(number).frame...), '\n')
	m.probeSent(number)
}

func (m *marlinLink) probeSent(number int) {
	m.countProbe(number)
	m.awaitAnswer(linkProbing, m.doubts.probes)
}

func (m *marlinLink) countProbe(number int) {
	d := &m.doubts
	d.lastProbe = number
	if d.probes++; d.probes == 1 {
		d.firstProbe, d.probedAt, d.answers, d.unsure = number, m.now, 0, false
	}
}

// awaitAnswer waits for the answer to the nth question in a row that has had none.
func (m *marlinLink) awaitAnswer(phase marlinPhase, n int) {
	wait := m.patience.forQuestion(n, m.pending())
	if m.pending() == nil || m.doubts.oks > 0 {
		// Nothing is known to block the controller.
		wait = min(wait, m.patience.brief()<<min(n-1, 12))
	}
	if m.shouldHaveSpoken() {
		wait = min(wait, max(m.heardAt+silenceLimit-m.now, m.patience.brief()))
	}
	m.await(phase, wait)
}

func (m *marlinLink) receiveOKWhileProbing(answersProbe, explained bool) {
	d := &m.doubts
	if m.storing() {
		return
	}
	if !answersProbe && (!m.plainProbeOK || explained) {
		if m.phase == linkProbing {
			m.timer = earliest(m.timer, m.after(m.patience.brief()))
		}
		return
	}
	// The line before the probes may earn an ok like theirs.
	due := d.probes
	if c := m.pending(); c != nil && (m.plainProbeOK || c.code == codeM|105) {
		due++
	}
	took := min(m.now-d.probedAt, answerTime)
	if d.renumbering {
		m.patience.roundTrip = took
	}
	if d.answers++; d.answers >= due {
		m.probeAnswered()
		return
	}
	// The rest are lost, unless they are as slow as this one.
	m.await(linkDraining, m.patience.settle()+2*took)
}

func (m *marlinLink) probeTimedOut() {
	d := &m.doubts
	switch {
	case !d.renumbering || d.oks < 2 || d.probes < 2:
		m.probe()
	case m.now-m.heardAt < 2*m.patience.brief():
		// These may be a slow controller's oks to the questions before.
		m.timer = m.after(m.heardAt + 2*m.patience.brief() - m.now)
	default:
		// M110 and the probes were all answered, and none with temperatures.
		m.plainProbeOK = true
		m.probeAnswered()
	}
}

// probeAnswered credits every line up to the oldest probe, and the probes sent right behind it.
func (m *marlinLink) probeAnswered() {
	d := m.doubts
	if c := m.pending(); !m.checks && c != nil && d.oks == 0 && c.code != codeM|105 {
		m.events.failed(fmt.Sprintf("%q was not acknowledged, and this firmware cannot say whether it ran", c.text))
		return
	}
	upTo := min(d.firstProbe+1, m.next)
	for upTo <= d.lastProbe && m.at(upTo).probe {
		upTo++
	}
	m.resume(upTo)
	if d.unsure {
		// Something went out behind the probe, and its ok is still to come.
		m.doubts.interruptions = d.interruptions
		m.probe()
	}
}
