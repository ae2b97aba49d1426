package marlin

import (
	"strconv"
	"strings"
	"time"

	"gproxy/stream/queue"
	"gproxy/stream/wire"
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

// recovery holds the evidence gathered since a line last went through cleanly.
type recovery struct {
	unsure      bool // something has happened since the last question, so no ok is believed
	explained   bool // the next ok belongs to an error or an echo
	renumbering bool // the M110 is not known to have been accepted
	cut         bool // the line in flight may have been cut in two, and its tail may be running
	damaged     bool // the controller has complained of a line

	oks           int           // of any kind
	okAt          time.Duration // the last of them
	garbledOKs    int           // which prove only that the controller is not blocked
	strays        int           // oks that nothing explains
	interruptions int           // commands sent bare, whose oks are among those
	late          int           // oks that may yet come, for requests to resend and for blank lines

	wanted    int  // the line last asked for
	reached   int  // the highest that was asked for legibly
	implied   int  // the line after the one that the last complaint named
	legible   bool // that number came twice, so it was not garbled
	asked     bool // the request answers a question of ours
	behind    int  // a line already acknowledged, that was the answer to the last question
	rewinding int  // a line asked for without any complaint, as a firmware does after a runout

	rounds, resyncs int
	probes          int // unanswered
	answers         int // to them
	probedAt        time.Duration
	firstProbe      int // the number of the oldest of them
	lastProbe       int // and of the newest
	unechoed        int // markers
	echoed          bool
	location        string // the answer to M114
	overheard       bool   // a probe was answered among the replies to a damaged line
}

func (d *recovery) underWay() bool { return d.unsure || d.interruptions > 0 }

// receiveOther handles a line that is neither an acknowledgement nor a sign of life.
func (m *Link) receiveOther(r Reply, c *queue.Command) {
	d, line := &m.recovery, r.Text
	// A garbled ok is all the answer there will be, and a report comes from a command that has run.
	isReport := wire.HasPrefix(line, "X:", "//")
	d.explained = d.explained || !isReport && (r.Kind != ReplyJunk || !mayBeGarbledOK(line))
	suspect := true
	switch {
	case r.Kind == ReplyLineError:
		d.implied, d.damaged = r.Number+1, d.damaged || m.phase != linkAsking
		d.cut = m.phase == linkWaiting && c != nil && !c.Stored && !wire.Contains(line, "mismatch")
	case r.Kind == ReplyUnknown && wire.HasPrefix(r.Rest, "@@"):
		d.unechoed = 0
		d.echoed = m.phase == linkErasing && r.Rest == "@@"+strconv.Itoa(m.markers)
		return
	case r.Kind == ReplyUnknown && r.Rest == ProbeText && m.phase == linkProbing:
		// A firmware without heaters may not know M105, and has accepted it all the same.
		d.explained, m.plainProbeOK = false, true
		return
	case r.Kind == ReplyUnknown && m.Dialect.SharedConsole:
		suspect = false
		defer m.listener.Heard(r, ifNamed(c, r.Rest))
	case r.Kind == ReplyUnknown && !m.quotesLineInFlight(r.Rest):
		if m.phase == linkWaiting {
			m.complaint.unknown = line
		}
	case r.Kind == ReplyError:
		m.complaint.err, m.complaint.timer = r, m.After(m.timeouts.brief())
		suspect = false
	case r.Kind == ReplyJunk:
		d.damaged = true
		if strings.HasPrefix(line, "ok") {
			d.garbledOKs++
		}
		if m.phase == linkWaiting && c != nil && c.Class == queue.Barrier && r.mayBeAnswer() {
			defer m.listener.Heard(r, c)
		}
		// What is left of an ok, after the one that the request to resend earned.
		if (m.phase == linkSettling || m.phase == linkErasing) && !d.explained && strings.ContainsAny(line, "ok") {
			d.strays++
		}
	default:
		// A line that ends in a quotation may be a garbled "Unknown command".
		suspect = c != nil && (c.Class == queue.Move && !isReport && !wire.HasPrefix(line, "echo:") || r.Kind == ReplyText && line[len(line)-1] == '"')
		defer m.listener.Heard(r, c)
	}
	switch {
	case m.staged:
		m.resync()
	case !suspect || m.phase == linkIdle || m.phase == linkSettling || m.phase == linkAsking:
	case m.phase == linkWaiting && r.Kind == ReplyJunk:
		d.unsure, m.timer = true, m.After(m.timeouts.settle())
	default:
		d.unsure = d.unsure || m.phase == linkWaiting
		m.Within(&m.timer, m.timeouts.brief())
	}
}

// mayBeGarbledOK reports whether junk is short enough for that, and is not the start of a message that was cut.
func mayBeGarbledOK(junk string) bool {
	return len(junk) <= len("okok") && junk != "echo" && junk != "Erro"
}

func (m *Link) receiveResend(number int) {
	d := &m.recovery
	if !d.damaged && m.phase != linkAsking && (!d.explained && d.rounds == 0 || number < m.done-1) {
		d.rewinding = number
	}
	if m.holds(number) && number < min(d.reached, m.done) && !m.isRewind(number) {
		// A controller's count only rises, so this request is older than one that has just been heard.
		d.explained, d.implied = true, 0
		return
	}
	d.legible = number > 0 && (number == d.implied || number == d.wanted && d.implied == 0)
	if d.legible && m.holds(number) {
		d.reached = max(d.reached, number)
	}
	d.explained, d.wanted, d.implied = true, number, 0
	m.complaint.unknown = ""
	if m.phase == linkAsking {
		m.timer = m.After(m.timeouts.forOKAfterResend())
		return
	}
	// A lone N during an upload is a question, not a fault.
	if m.phase != linkProbing || !m.storing() {
		m.Counters.Resends++
	}
	d.damaged = true
	switch {
	case m.staged || d.cut && m.Erases:
		// The marker queues behind a tail, whose ok may otherwise come long after the line is sent again.
		m.resync()
	case m.phase == linkErasing:
		// The controller empties its buffer, perhaps of the marker.
		m.Within(&m.timer, m.timeouts.brief())
	default:
		d.asked = m.phase == linkProbing || m.phase == linkSettling && d.asked
		d.probes = 0
		m.await(linkSettling, m.timeouts.forOKAfterResend())
	}
}

// receiveDoubtfulOK handles an ok that cannot be taken to mean that the line in flight has run.
func (m *Link) receiveDoubtfulOK(r Reply) {
	d := &m.recovery
	explained, answersProbe := d.explained, temperatures().MatchString(r.Rest)
	// An ok that lost its newline has swallowed the line that explains the next.
	d.explained = r.Rest != "" && !answersProbe
	m.plainProbeOK = m.plainProbeOK && !answersProbe
	if !answersProbe {
		d.oks, d.okAt = d.oks+1, m.Now
		switch {
		case explained:
		case d.late > 0:
			d.late--
		default:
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
		m.timer = m.After(m.timeouts.settle())
	case linkProbing, linkDraining:
		m.receiveOKWhileProbing(answersProbe, explained)
	case linkErasing:
		if d.echoed {
			d.echoed, d.legible, d.wanted, d.implied = false, false, -1, 0
			m.Send("N\n")
			m.await(linkAsking, m.timeouts.brief())
		} else if d.interruptions == 0 {
			m.Within(&m.timer, m.timeouts.brief())
		}
	case linkAsking:
		if d.wanted >= 0 {
			m.endResync()
		}
	}
}

// Tick acts on the timers that are due.
func (m *Link) Tick() {
	if m.Fired(&m.complaint.timer) {
		m.reportError(false)
	}
	if !m.Fired(&m.timer) {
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
	case linkLocating:
		m.located()
	}
}

// ask finds out where the controller stands.
func (m *Link) ask() {
	if m.staged {
		m.resync()
		return
	}
	m.probe()
}

func (m *Link) storing() bool {
	c := m.queue.Oldest()
	return c != nil && c.Stored
}

// startRoundOrFail counts a question, and ends the link if it is no longer worth asking.
func (m *Link) startRoundOrFail() bool {
	m.Counters.Probes++
	m.recovery.rounds++
	switch {
	case m.recovery.rounds > 1 && m.Now-m.heardAt >= wire.SilenceLimit && m.shouldHaveSpoken():
		m.listener.Failed(wire.SilentFor(m.Now - m.heardAt))
	case m.recovery.rounds > maxRounds || m.next-m.done > historyLines-maxRounds:
		m.listener.Failed("the controller's replies make no sense; check the cable and the baud rate")
	default:
		return true
	}
	return false
}

// shouldHaveSpoken reports whether silence means a dead link, not a firmware that blocks without a word.
func (m *Link) shouldHaveSpoken() bool {
	c := m.queue.Oldest()
	return !m.queue.Parking.ByFirmware() && !m.timeouts.blocksMutely &&
		(c == nil || m.timeouts.saysBusy || m.Dialect.Acks.Busy && c.Class != queue.Barrier)
}
