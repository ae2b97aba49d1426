package stream

import (
	"fmt"
	"strconv"
)

// Recovery never guesses. It asks the controller which line it wants, and
// goes on from there; sending a numbered line again is safe, since a
// controller that has had it refuses it. There are two ways to ask:
//
//   - A probe is a numbered M105. It is answered only if every line before it
//     was accepted, and otherwise provokes a request to resend.
//   - A resync, where a line may be staged, erases it and sends a marker. The
//     marker's echo shows that all earlier replies are in. A lone N then
//     provokes a complaint that names the last line accepted.
//
// A line that lost its number runs unchecked and earns an ok. So if oks
// outnumber the lines accepted, sending the line again might run it twice, and
// the link fails instead.

const (
	maxTries        = 15 // of one line
	maxTriesTooLong = 3  // of one that is longer than the firmware's usual buffer
	maxRounds       = 60 // questions without a line getting through
	maxResyncs      = 4  // in a row, before probing instead
)

// doubts is the evidence gathered since a line last went through cleanly.
type doubts struct {
	unsure      bool // something has happened since the last question, so no ok is believed
	explained   bool // the next ok belongs to an error or an echo
	renumbering bool // the M110 is not known to have been accepted
	damaged     bool // the controller has complained of a line

	oks           int  // of any kind
	strays        int  // oks that nothing explains
	interruptions int  // commands sent bare, whose oks are among those
	late          bool // a request to resend came without its ok, which may be among them too

	wanted    int  // the line last asked for
	implied   int  // the line after the one that the last complaint named
	legible   bool // that number came twice, so it was not garbled
	asked     bool // the request answers a question of ours
	rewinding int  // a line asked for without any complaint, as a firmware does after a runout

	rounds, resyncs int
	probes          int // unanswered
	firstProbe      int // the number of the oldest of them
	unechoed        int // markers
	echoed          bool
	overheard       bool // a probe was answered among the replies to a damaged line
}

func (d *doubts) any() bool { return d.unsure || d.interruptions > 0 }

// receiveOther handles a line that is neither an acknowledgement nor a sign of life.
func (m *marlinLink) receiveOther(line []byte, r reply) {
	d := &m.doubts
	// A garbled ok is all the answer there will be, so it explains no later one.
	d.explained = d.explained || r.kind != replyJunk || len(line) > len("okok")
	c := m.pending()
	suspect := true
	switch {
	case r.kind == replyLineError:
		d.implied, d.damaged = r.number+1, d.damaged || m.phase != linkAsking
	case r.kind == replyUnknown && hasPrefix(r.rest, "@@"):
		d.unechoed = 0
		d.echoed = m.phase == linkErasing && string(r.rest[2:]) == strconv.Itoa(m.markers)
		return
	case r.kind == replyUnknown && !m.quotesLineInFlight(r.rest):
		if m.phase == linkWaiting {
			m.complaint.unknown = append(m.complaint.unknown[:0], line...)
		}
	case r.kind == replyError:
		m.holdError(line)
		suspect = false
	case r.kind == replyJunk:
	default:
		suspect = c != nil && c.class == move && !hasPrefix(line, "echo:") && !hasPrefix(line, "//") && !hasPrefix(line, "X:")
		defer m.events.heard(line, r.kind, c)
	}
	switch {
	case m.staged:
		m.resync()
	case !suspect || m.phase == linkIdle || m.phase == linkSettling || m.phase == linkAsking:
	default:
		d.unsure = d.unsure || m.phase == linkWaiting
		m.timer = earliest(m.timer, m.after(m.patience.brief()))
	}
}

func (m *marlinLink) receiveResend(number int) {
	d := &m.doubts
	if !d.explained && !d.damaged && d.rounds == 0 {
		d.rewinding = number
	}
	d.legible = number > 0 && (number == d.implied || number == d.wanted)
	d.explained, d.wanted, d.implied = true, number, 0
	m.complaint.unknown = m.complaint.unknown[:0]
	if m.phase == linkAsking {
		m.timer = m.after(m.patience.forOKAfterResend())
		return
	}
	// A lone N during an upload is a question, not a fault.
	if m.phase != linkProbing || !m.storing() {
		m.counters.Resends++
	}
	d.damaged = true
	switch {
	case m.staged:
		m.resync()
	case m.phase == linkErasing:
		// The controller empties its buffer, perhaps of the marker.
		m.timer = earliest(m.timer, m.after(m.patience.brief()))
	default:
		d.asked = m.phase == linkProbing || m.phase == linkSettling && d.asked
		d.probes = 0
		m.await(linkSettling, m.patience.forOKAfterResend())
	}
}

// receiveDoubtfulOK handles an ok that cannot be taken to mean that the line in flight has run.
func (m *marlinLink) receiveDoubtfulOK(r reply) {
	d := &m.doubts
	explained, answersProbe := d.explained, isTemperatures(r.rest)
	// An ok that lost its newline has swallowed the line that explains the next.
	d.explained = len(r.rest) > 0 && !answersProbe
	if !answersProbe {
		d.oks++
		if !explained {
			d.strays++
		}
	}
	switch m.phase {
	case linkIdle:
		d.unsure = true
		if m.unverified {
			m.resync()
		}
	case linkWaiting:
		m.ask()
	case linkSettling:
		d.overheard = d.overheard || answersProbe
		m.timer = m.after(m.patience.settle())
	case linkProbing:
		m.receiveOKWhileProbing(answersProbe, explained)
	case linkDraining:
		m.timer = m.after(m.patience.settle())
	case linkErasing:
		if d.echoed {
			d.echoed, d.legible, d.wanted, d.implied = false, false, -1, 0
			m.send("N\n")
			m.await(linkAsking, m.patience.brief())
		} else if d.interruptions == 0 {
			m.timer = earliest(m.timer, m.after(m.patience.brief()))
		}
	case linkAsking:
		if d.wanted >= 0 {
			m.endResync()
		}
	}
}

func (m *marlinLink) receiveOKWhileProbing(answersProbe, explained bool) {
	c := m.pending()
	switch {
	case m.storing():
	case answersProbe && m.doubts.probes == 1 && (c == nil || c.code != codeM|105):
		m.probeAnswered()
	case answersProbe || m.plainProbeOK && !explained:
		// This ok may be an earlier line's, with the probe's close behind.
		m.await(linkDraining, m.patience.settle())
	default:
		m.timer = earliest(m.timer, m.after(m.patience.brief()))
	}
}

func (m *marlinLink) tick() {
	if m.fired(&m.complaint.timer) {
		m.reportError()
	}
	if !m.fired(&m.timer) {
		return
	}
	switch m.phase {
	case linkIdle:
		m.resync()
	case linkWaiting:
		m.ask()
	case linkSettling:
		m.settled()
	case linkProbing:
		m.probeTimedOut()
	case linkDraining:
		m.probeAnswered()
	case linkErasing:
		m.resyncFailed()
	case linkAsking:
		m.endResync()
	}
}

// ask finds out where the controller stands.
func (m *marlinLink) ask() {
	if m.staged {
		m.resync()
		return
	}
	m.probe()
}

func (m *marlinLink) storing() bool {
	c := m.pending()
	return c != nil && c.stored
}

// newRound counts a question, and reports whether it is still worth asking.
func (m *marlinLink) newRound() bool {
	m.counters.Probes++
	switch m.doubts.rounds++; {
	case m.doubts.rounds > 1 && m.now-m.heardAt >= silenceLimit && m.shouldHaveSpoken():
		m.events.failed(silentFor(m.now - m.heardAt))
	case m.doubts.rounds > maxRounds || m.next-m.done > historyLines-maxRounds:
		m.events.failed("the controller's replies make no sense; check the cable and the baud rate")
	default:
		return true
	}
	return false
}

func (m *marlinLink) probe() {
	if !m.newRound() {
		return
	}
	// In case the last newline was lost.
	if !m.dialect.Acks.Blank {
		m.send("\n")
	}
	if m.storing() {
		// An M105 would end up in the file.
		m.send("N\n")
		m.probeSent(m.next)
		return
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
	d := &m.doubts
	if d.probes++; d.probes == 1 {
		d.firstProbe, d.unsure = number, false
	}
	m.awaitAnswer(linkProbing, d.probes)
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

func (m *marlinLink) probeTimedOut() {
	d := &m.doubts
	if d.renumbering && d.strays > 1 && d.probes > 1 {
		// M110 and the probes were all answered, and none with temperatures.
		m.plainProbeOK = true
		m.probeAnswered()
		return
	}
	m.probe()
}

// shouldHaveSpoken reports whether silence means a dead link, not a firmware that blocks without a word.
func (m *marlinLink) shouldHaveSpoken() bool {
	c := m.pending()
	return !m.hold.paused && !m.patience.blocksMutely &&
		(c == nil || m.patience.saysBusy || m.dialect.Acks.Busy && c.class != barrier)
}

// probeAnswered credits every line up to the oldest probe.
func (m *marlinLink) probeAnswered() {
	d := m.doubts
	if c := m.pending(); !m.checks && c != nil && d.oks == 0 && c.code != codeM|105 {
		m.events.failed(fmt.Sprintf("%q was not acknowledged, and this firmware cannot say whether it ran", c.text))
		return
	}
	upTo := min(d.firstProbe+1, m.next)
	for upTo < m.next && m.at(upTo).probe {
		upTo++
	}
	m.resume(upTo)
	if d.unsure {
		// Something went out behind the probe, and its ok is still to come.
		m.doubts.interruptions = d.interruptions
		m.probe()
	}
}

// resume goes on from a line that the controller is known to want.
func (m *marlinLink) resume(number int) {
	d := m.doubts
	if d.damaged {
		m.calm = calmLines
	}
	m.doubts = doubts{}
	if c := m.pending(); c != nil && number <= m.done {
		m.doubts.rounds = d.rounds
	}
	m.phase, m.timer = linkIdle, 0
	m.done = min(m.done, number)
	m.creditUpTo(number)
}

// settled acts on a request to resend, once the replies around it have ended.
func (m *marlinLink) settled() {
	d := &m.doubts
	wanted := d.wanted
	m.noteMissingOK()
	switch {
	case d.renumbering && wanted != m.done:
		if m.newRound() {
			m.renumber()
		}
	case d.overheard || !(d.asked && d.legible) && m.needsSecondOpinion(wanted):
		d.overheard = false
		m.probe()
	case !m.mayResumeAt(wanted):
	case m.storing() && wanted > m.done:
		m.resume(wanted)
	case wanted > m.done:
		m.continueAt(wanted)
	default:
		m.done = wanted
		m.calm = calmLines
		m.doubts = doubts{
			unsure: d.late || d.renumbering, late: d.late, renumbering: d.renumbering, damaged: true,
			interruptions: d.interruptions, rounds: d.rounds,
		}
		m.phase = linkIdle
	}
}

// noteMissingOK is called when the wait after a request to resend is over. If
// its ok has not come, it still may, and must not count for the line sent next.
func (m *marlinLink) noteMissingOK() {
	d := &m.doubts
	m.patience.omitsOK = d.explained
	d.late = d.late || d.explained && !m.dialect.Acks.NoOKOnResend
	d.explained = false
}

// needsSecondOpinion reports whether a request may be garbled or stale, and acting on it would do harm.
func (m *marlinLink) needsSecondOpinion(wanted int) bool {
	return !m.holds(wanted) || m.doubts.strays > 0 || wanted < m.done && !m.isRewind(wanted)
}

func (m *marlinLink) isRewind(wanted int) bool {
	return m.dialect.Acks.Rewinds || m.doubts.rewinding == wanted
}

// continueAt sends what follows lines that were accepted but may still be running.
func (m *marlinLink) continueAt(wanted int) {
	switch {
	case wanted == m.next:
		m.probe()
	case m.at(wanted).probe:
		if m.newRound() {
			m.sendProbe(wanted)
		}
	case m.pending() == nil || m.pending() == m.at(wanted).command || m.at(wanted).command == nil:
		// Only lines acknowledged long ago come before it.
		m.resume(wanted)
	default:
		m.doubts.unsure = true
		m.transmit(wanted)
	}
}

// mayResumeAt reports whether going on from the line that the controller
// wants runs every command exactly once. If not, it has ended the link.
func (m *marlinLink) mayResumeAt(wanted int) bool {
	d := &m.doubts
	switch {
	case wanted <= 1:
		m.events.restarted()
	case !m.holds(wanted):
		m.events.failed(fmt.Sprintf("the controller wants line %d, and the lines kept are %d to %d",
			wanted, max(m.next-historyLines, startNumber)+1, m.next-1))
	case wanted < m.done && !m.isRewind(wanted) && m.anyTrusted(wanted),
		wanted < m.done && !m.checks,
		wanted >= m.done && d.strays > wanted-m.done+d.interruptions && !d.late && m.anySentOnce(wanted):
		m.events.failed(fmt.Sprintf("%q may have run without its line number, so it was not sent again", m.at(wanted).frame))
	default:
		return true
	}
	return false
}

// anyTrusted reports whether a line from this one on earned an ok, though the controller has not had it.
func (m *marlinLink) anyTrusted(from int) bool {
	for number := from; number < m.done; number++ {
		if m.at(number).trusted {
			return true
		}
	}
	return false
}

// anySentOnce reports whether a command from this line on has been sent just
// once. The oks to earlier tries could be strays that mean nothing.
func (m *marlinLink) anySentOnce(from int) bool {
	for number := from; number < m.next; number++ {
		if line := m.at(number); line.command != nil && line.tries == 1 {
			return true
		}
	}
	return false
}

func (m *marlinLink) givesUp(line *sentLine) bool {
	switch {
	case len(line.frame) > m.dialect.LineBytes && line.tries > maxTriesTooLong:
		m.events.failed(fmt.Sprintf("%q is %d bytes long with its number and checksum, and the firmware takes %d",
			line.frame, len(line.frame), m.dialect.LineBytes))
	case line.tries > maxTries:
		m.events.failed(fmt.Sprintf("the controller refused %q %d times; check the cable", line.frame, maxTries))
	default:
		return false
	}
	return true
}
