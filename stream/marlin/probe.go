package marlin

import (
	"cmp"

	"gproxy/gcode"
	"gproxy/stream/wire"
)

func (m *Link) probe() {
	if !m.startRoundOrFail() {
		return
	}
	m.endLine()
	if m.storing() {
		// An M105 would end up in the file.
		m.Send("N\n")
		m.probeSent(m.next)
		return
	}
	if m.phase == linkWaiting && m.done < m.next && m.at(m.done).probe && m.recovery.probes == 0 {
		// An old probe has been sent again. Its answer says nothing of the lines after it.
		m.countProbe(m.done)
	}
	if behind := m.done + 1; m.phase == linkWaiting && behind < m.next && m.at(behind).probe {
		// It was refused along with the line that has just been sent again.
		m.sendProbe(behind)
		return
	}
	m.frameProbe(m.next)
	m.next++
	m.sendProbe(m.next - 1)
}

func (m *Link) sendProbe(number int) {
	m.SendLine(m.at(number).frame)
	m.probeSent(number)
}

func (m *Link) probeSent(number int) {
	m.countProbe(number)
	m.awaitAnswer(linkProbing, m.recovery.probes)
}

func (m *Link) countProbe(number int) {
	d := &m.recovery
	d.lastProbe = number
	d.probes++
	if d.probes == 1 {
		d.firstProbe, d.probedAt, d.answers, d.unsure = number, m.Now, 0, false
	}
}

// awaitAnswer waits for the answer to the nth question in a row that has had none.
func (m *Link) awaitAnswer(phase phase, n int) {
	wait := m.timeouts.forQuestion(n, m.queue.Oldest())
	if !m.mayBeBlocked() {
		wait = min(wait, m.timeouts.brief()<<min(n-1, 12))
	}
	if m.shouldHaveSpoken() {
		wait = min(wait, max(m.heardAt+wire.SilenceLimit-m.Now, m.timeouts.brief()))
	}
	m.await(phase, wait)
}

// mayBeBlocked reports whether a command may be running, and keeping the controller from answering.
func (m *Link) mayBeBlocked() bool {
	d := &m.recovery
	wanted := cmp.Or(d.implied, d.wanted)
	refused := wanted > 0 && (wanted <= m.done || wanted > m.next)
	return m.done < m.next && m.at(m.done).command != nil && d.oks+d.garbledOKs == 0 && !refused
}

func (m *Link) receiveOKWhileProbing(answersProbe, explained bool) {
	d := &m.recovery
	if m.storing() {
		return
	}
	if !answersProbe && (!m.plainProbeOK || explained) {
		if m.phase == linkProbing {
			m.Within(&m.timer, m.timeouts.brief())
		}
		return
	}
	// The line before the probes may earn an ok like theirs.
	due := d.probes
	if c := m.queue.Oldest(); c != nil && (m.plainProbeOK || c.Traits.Has(gcode.ReportsHeat)) {
		due++
	}
	took := min(m.Now-d.probedAt, AnswerTime)
	if d.renumbering {
		m.timeouts.roundTrip = took
	}
	d.answers++
	if d.answers >= due {
		m.probeAnswered()
		return
	}
	// The rest are lost, unless they are as slow as this one.
	m.await(linkDraining, m.timeouts.settle()+2*took)
}

func (m *Link) probeTimedOut() {
	d := &m.recovery
	switch {
	case !d.renumbering || d.oks < 3 || d.probes < 2:
		m.probe()
	case m.Now-d.okAt < 2*m.timeouts.brief():
		// These may be a slow controller's oks to the questions before.
		m.timer = m.After(d.okAt + 2*m.timeouts.brief() - m.Now)
	default:
		// M110 and two probes were answered, and none with temperatures.
		m.plainProbeOK = true
		m.probeAnswered()
	}
}

// probeAnswered credits every line up to the oldest probe, and the probes sent right behind it.
func (m *Link) probeAnswered() {
	d := m.recovery
	if c := m.queue.Oldest(); m.SkipsNumbers && c != nil && d.oks == 0 && !c.Traits.Has(gcode.ReportsHeat) {
		m.locate(c)
		return
	}
	upTo := min(d.firstProbe+1, m.next)
	for upTo <= d.lastProbe && m.at(upTo).probe {
		upTo++
	}
	m.resume(upTo)
	if d.unsure {
		// Something went out behind the probe, and its ok is still to come.
		m.recovery.interruptions = d.interruptions
		m.probe()
	}
}
