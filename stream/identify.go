package stream

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"gproxy/gcode/dialect"
)

// identity is what a controller turned out to be.
type identity struct {
	dialect  *dialect.Dialect
	name     string
	greeting string // as it was heard, if it was

	// The Marlin family
	erases       bool // backspace works
	skipsNumbers bool
	answersBlank bool // a blank line earns an ok
	noCard       bool
	extruders    int
	roundTrip    time.Duration

	// The GRBL family
	receiveBytes int
	busy         bool // it is moving or held, and answers no queries
	locked       bool
}

// question is a step of identification.
type question uint8

const (
	askStatus    question = iota // "?" comes first, since backspaces would turn FluidNC's echo on
	askBuild                     // $I
	askErase                     // a proxy that died may have left a move staged
	askNumber                    // M110, so that M115 has a checksum: damaged, it can be M1 and wait for the user
	askName                      // M115
	askBlank                     // is a blank line answered?
	askBackspace                 // does the line reader honour it?
	askSequence                  // is a line out of sequence refused?
)

const (
	// quietTime without a line ends a greeting, or an answer that has no last line.
	quietTime = 100 * time.Millisecond
	// answerTime is the first wait for an answer. It outlasts a boot loader's second try.
	answerTime = 1500 * time.Millisecond
	nameTries  = 4
)

// identifyEvents is what an identifier tells its session.
type identifyEvents interface {
	identified(identity)
	overheard(line []byte)
}

// identifier finds out what the controller is, whether it is booting, idle
// or in the middle of something, without resetting it or making it move.
type identifier struct {
	*wires
	events    identifyEvents
	forced    *dialect.Dialect
	breakWait bool // send M108 if the controller is blocked
	broke     bool // it has been sent

	found      identity
	status     bool // it answers "?"
	question   question
	answered   bool
	booting    bool
	timer      timer
	askedAt    time.Duration
	quietBy    time.Duration // chatter cannot put the next question off beyond this
	silences   int
	tries      int
	unanswered int // lines that GRBL would answer, and has not
}

func (id *identifier) start() {
	id.booting, id.status, id.tries = false, false, 0
	if id.forced != nil && id.forced.Family == dialect.FamilyMarlin {
		id.ask(askErase)
		return
	}
	id.ask(askStatus)
}

func (id *identifier) ask(q question) {
	id.question, id.answered, id.askedAt = q, false, id.now
	wait := answerTime << min(id.silences/2, 4)
	if q != askStatus {
		id.unanswered++
	}
	switch q {
	case askStatus:
		id.send("?")
		if wait = 2 * quietTime << min(id.silences, 3); id.isGRBL() {
			wait = 2 * answerTime
		}
	case askBuild:
		id.send("$I\n")
	case askErase:
		id.send(erase)
		wait = quietTime
	case askNumber:
		id.sendNumbered(9000, "M110 N9000")
	case askName:
		id.sendNumbered(9001, "M115")
	case askBlank:
		id.send("\n")
		wait = quietTime/4 + 2*id.found.roundTrip
	case askBackspace:
		id.send("@A\b@7\n")
	case askSequence:
		id.sendNumbered(8000, probeText)
	}
	id.timer, id.quietBy = id.after(wait), id.now+wait+answerTime
}

func (id *identifier) pump()                        {}
func (id *identifier) quiet() bool                  { return true }
func (id *identifier) deadline() timer              { return id.timer }
func (id *identifier) withdraw(func(*command) bool) {}

func (id *identifier) mayBe(family dialect.Family) bool {
	return id.forced == nil || id.forced.Family == family
}

// awaitQuiet moves on once the controller has stopped talking.
func (id *identifier) awaitQuiet(wait time.Duration) {
	id.timer = id.after(min(wait+2*id.found.roundTrip, id.quietBy-id.now))
}

func (id *identifier) receive(line []byte) {
	line = bytes.TrimSpace(line)
	if string(line) == "ok" || hasPrefix(line, "error:") {
		id.unanswered = max(id.unanswered-1, 0)
	}
	if len(line) == 0 || id.mayBe(dialect.FamilyGRBL) && id.receiveGRBL(line) {
		return
	}
	r := parseReply(line)
	switch {
	case r.kind == replyStart:
		id.boot()
	case r.kind == replyBusy || r.kind == replyTemperature && containsAny(line, " W:"):
		id.receiveBusy(containsAny(line, "paused for user"))
	case r.kind == replyTemperature || r.kind == replyWait:
	case id.booting || id.question == askErase:
		id.awaitQuiet(quietTime)
	default:
		id.receiveAnswer(line, r)
	}
	if r.kind != replyOK {
		id.events.overheard(line)
	}
}

func (id *identifier) boot() {
	id.booting, id.silences, id.unanswered, id.quietBy = true, 0, 0, id.now+2*answerTime
	id.awaitQuiet(quietTime)
}

// receiveBusy waits for a command left over from before, so as not to fill the queue behind it.
func (id *identifier) receiveBusy(forUser bool) {
	if id.question < askErase {
		id.ask(askErase)
	}
	if id.breakWait && (forUser || !id.broke) {
		id.broke = true
		id.send("M108\n")
	}
	if id.question > askErase && !id.answered {
		id.timer = id.after(busyInterval)
		id.quietBy, id.askedAt = id.now+2*busyInterval, id.now
	}
}

func (id *identifier) receiveAnswer(line []byte, r reply) {
	switch {
	case id.question == askStatus:
	case containsAny(line, "FIRMWARE_NAME:") && id.mayBe(dialect.FamilyMarlin):
		id.found.readName(string(line))
		id.found.roundTrip = min(id.now-id.askedAt, answerTime)
		id.answered = id.answered || r.kind == replyOK
	case string(line) == "Cap:SDCARD:0":
		id.found.noCard = true
	case r.kind == replyUnknown && id.question == askBackspace:
		id.found.erases = string(r.rest) == "@@7"
	case r.kind == replyResend:
		id.found.skipsNumbers, id.answered = false, true
	case r.kind == replyOK:
		id.answered = true
		id.found.answersBlank = id.found.answersBlank || id.question == askBlank
		if id.found.roundTrip == 0 {
			id.found.roundTrip = min(id.now-id.askedAt, answerTime)
		}
	}
	if id.answered {
		id.awaitQuiet(quietTime / 4)
	}
}

func (found *identity) readName(line string) {
	_, name, _ := strings.Cut(line, "FIRMWARE_NAME:")
	found.dialect = dialect.Detect(dialect.FamilyMarlin, name)
	if _, count, ok := strings.Cut(name, "EXTRUDER_COUNT:"); ok {
		found.extruders = firstNumber([]byte(count))
	}
	for _, nextKey := range []string{"SOURCE_CODE_URL:", "FIRMWARE_URL:", "PROTOCOL_VERSION:", "ELECTRONICS:"} {
		name, _, _ = strings.Cut(name, nextKey)
	}
	found.name = cmp.Or(strings.Trim(strings.ToValidUTF8(name, "?"), " ,"), "unknown")
}

// receiveGRBL handles the lines that only the GRBL family sends, and reports whether this was one.
func (id *identifier) receiveGRBL(line []byte) bool {
	found := &id.found
	switch {
	case isGRBLGreeting(line):
		found.greeting = strings.ToValidUTF8(string(line[max(bytes.Index(line, []byte("Grbl")), 0):]), "?")
		found.name, _, _ = strings.Cut(found.greeting, " ['$'")
		found.dialect = cmp.Or(dialect.Detect(dialect.FamilyGRBL, found.greeting), dialect.GRBL)
		id.boot()
	case line[0] == '<' && len(grblState(line)) > 0 && containsAny(line, "Pos:", "|"):
		id.receiveStatus(line)
	case hasPrefix(line, "[VER:") || hasPrefix(line, "[FIRMWARE:"):
		if d := dialect.Detect(dialect.FamilyGRBL, string(line)); d != nil && (d != dialect.GRBL || found.dialect == nil) {
			found.dialect = d
		}
		_, version, _ := strings.Cut(strings.ToValidUTF8(string(line), "?"), ":")
		found.name = cmp.Or(found.name, "Grbl "+strings.TrimRight(version, ":]"))
	case hasPrefix(line, "[OPT:"):
		if fields := bytes.Split(line, []byte(",")); len(fields) > 2 {
			found.receiveBytes = firstNumber(fields[2])
		}
	case hasPrefix(line, "error:") && len(line) > len("error:") && isDigit(line[len("error:")]):
		found.dialect, id.answered = cmp.Or(found.dialect, dialect.GRBL), true
		if !id.booting {
			id.awaitQuiet(quietTime / 4)
		}
	default:
		return false
	}
	return true
}

func (id *identifier) receiveStatus(report []byte) {
	id.found.locked = hasPrefix(report, "<Alarm")
	id.found.busy = !id.found.locked && !hasPrefix(report, "<Idle")
	// Smoothieware answers "?" too, without these fields.
	if containsAny(report, "|FS:", "|Bf:", "|WCO:") {
		id.found.dialect = cmp.Or(id.found.dialect, dialect.GRBL)
	}
	if !id.status && !id.booting {
		id.status, id.question = true, askStatus
		id.quietBy = id.now + answerTime
		id.awaitQuiet(quietTime / 4)
	}
}

func (id *identifier) isGRBL() bool {
	return id.found.dialect != nil && id.found.dialect.Family == dialect.FamilyGRBL
}

// tick ends the present question, answered or not, and asks the next.
func (id *identifier) tick() {
	if !id.fired(&id.timer) {
		return
	}
	switch {
	case id.booting:
		id.start()
	case id.isGRBL() && id.question != askStatus && id.unanswered > 0 && id.now-id.askedAt < 2*answerTime:
		// A late reply would be taken for a later line's.
		id.timer = id.after(quietTime)
	case id.question == askStatus:
		id.afterStatus()
	case id.question == askErase:
		id.ask(askNumber)
	case id.question == askNumber:
		id.afterNumber()
	case id.question == askBuild && (id.isGRBL() || !id.mayBe(dialect.FamilyMarlin)):
		id.finish(dialect.GRBL)
	case id.question == askBuild:
		id.ask(askNumber)
	case id.question == askName:
		id.afterName()
	case id.question == askBlank:
		id.afterBlank()
	default:
		id.finish(dialect.Unknown)
	}
}

func (id *identifier) afterStatus() {
	switch {
	case id.status && id.found.busy:
		id.finish(dialect.GRBL)
	case id.status || id.isGRBL():
		id.ask(askBuild)
	case id.mayBe(dialect.FamilyMarlin):
		id.ask(askErase)
	default:
		id.silence()
	}
}

func (id *identifier) afterNumber() {
	switch {
	case id.isGRBL() || id.status && !id.answered:
		id.finish(dialect.GRBL)
	case id.answered:
		id.ask(askName)
	default:
		id.silence()
	}
}

func (id *identifier) afterName() {
	named := id.found.name != ""
	id.tries++
	switch d := cmp.Or(id.forced, id.found.dialect); {
	case id.isGRBL() || id.status && !named:
		id.finish(dialect.GRBL)
	case !named && id.tries < nameTries:
		// The ok may have been for something else, or the question damaged.
		id.ask(askNumber)
	case d == nil || d.Acks.MayErase && id.found.dialect == d:
		// Marlin has many forks and imitations, so the rest is tested.
		id.ask(askBlank)
	default:
		id.finish(d)
	}
}

func (id *identifier) afterBlank() {
	if id.found.dialect != nil {
		id.ask(askBackspace)
		return
	}
	id.found.skipsNumbers = true
	id.ask(askSequence)
}

func (id *identifier) silence() {
	const warnAfter = 4
	if id.silences++; id.silences == warnAfter {
		id.notify(Warning, "the controller does not answer; check the baud rate, and that it is powered")
	}
	id.start()
}

func (id *identifier) finish(fallback *dialect.Dialect) {
	found := id.found
	found.dialect = cmp.Or(id.forced, found.dialect, fallback)
	found.name = cmp.Or(found.name, found.dialect.Name)
	found.skipsNumbers = found.skipsNumbers || found.dialect.Acks.SkipsNumbers
	found.answersBlank = found.answersBlank || found.dialect.Acks.Blank
	found.noCard = found.noCard || found.dialect.NoCard
	// A larger buffer than usual gains nothing, and one garbled digit would overflow it.
	const smallest = 32
	if found.receiveBytes < smallest || found.receiveBytes > found.dialect.ReceiveBytes {
		found.receiveBytes = found.dialect.ReceiveBytes
	}
	id.events.identified(found)
}
