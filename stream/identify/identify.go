// Package identify finds out what a controller is, without resetting it or making it move.
package identify

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/gcode/meatpack"
	"gproxy/stream/event"
	"gproxy/stream/grbl"
	"gproxy/stream/marlin"
	"gproxy/stream/wire"
)

// Identity is what a controller turned out to be. Firmware.Dialect is set for both families.
type Identity struct {
	marlin.Firmware
	Name     string
	Greeting string // as it was heard, if it was

	// The Marlin family
	NoCard     bool
	Extruders  int
	NoExtruder bool   // it has said that it has none
	Halt       string // why Klipper is shut down, if it is

	// The GRBL family
	ReceiveBytes int
	Options      []string // its answer to $I that holds the size of its planner
	Status       []byte   // its last report
	Busy         bool     // it is moving or held, and answers no queries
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
	nameTries = 4
)

// Listener takes what an Identifier finds.
type Listener interface {
	Identified(Identity)
	// Overheard takes every line.
	Overheard(line []byte)
	Halted(reason string)
}

// Identifier asks its questions of a controller that is booting, idle or in the middle of something.
type Identifier struct {
	*wire.Bus
	// BreaksWaits sends M108 to a controller that is blocked.
	BreaksWaits bool

	listener Listener
	forced   *dialect.Dialect
	broke    bool // M108 has been sent

	found      Identity
	status     bool // it answers "?"
	question   question
	answered   bool
	booting    bool
	timer      wire.Timer
	askedAt    time.Duration
	quietBy    time.Duration // chatter cannot put the next question off beyond this
	silences   int
	tries      int
	unanswered int // lines that GRBL would answer, and has not
}

// New returns an Identifier that has yet to Start or AwaitBoot. A dialect that is not nil overrides what it finds.
// Of what was known before, it keeps what only a greeting tells.
func New(bus *wire.Bus, listener Listener, forced *dialect.Dialect, before Identity) *Identifier {
	id := &Identifier{Bus: bus, listener: listener, forced: forced}
	if before.Greeting != "" {
		id.found.Dialect, id.found.Name, id.found.Greeting = before.Dialect, before.Name, before.Greeting
	}
	return id
}

// FeedHeld starts over if it is not too late, since a machine that is held answers no more questions.
func (id *Identifier) FeedHeld() {
	if id.question == askStatus && !id.booting {
		id.Start()
	}
}

// Start asks the first question.
func (id *Identifier) Start() {
	id.booting, id.status, id.tries = false, false, 0
	if id.forced != nil && id.forced.Family == dialect.FamilyMarlin {
		id.ask(askErase)
		return
	}
	id.ask(askStatus)
}

func (id *Identifier) ask(q question) {
	id.question, id.answered, id.askedAt = q, false, id.Now
	wait := marlin.AnswerTime << min(id.silences/2, 4)
	if q != askStatus {
		id.unanswered++
	}
	switch q {
	case askStatus:
		id.Send("?")
		wait = 2 * quietTime << min(id.silences, 3)
		if id.isGRBL() {
			wait = 2 * marlin.AnswerTime
		}
	case askBuild:
		id.Send("$I\n")
	case askErase:
		// A Marlin that another program has left in MeatPack's mode is silent. Other firmwares
		// dislike these bytes, so only every second try has them.
		if id.silences%2 == 1 {
			id.Send(meatpack.Undo)
		}
		id.Send(marlin.Erase)
		wait = quietTime
	case askNumber:
		marlin.SendNumbered(id.Bus, 9000, "M110 N9000")
	case askName:
		marlin.SendNumbered(id.Bus, 9001, "M115")
	case askBlank:
		id.Send("\n")
		wait = quietTime/4 + 2*id.found.RoundTrip
	case askBackspace:
		id.Send("@A\b@7\n")
	case askSequence:
		marlin.SendNumbered(id.Bus, 8000, marlin.ProbeText)
	}
	id.timer, id.quietBy = id.After(wait), id.Now+wait+marlin.AnswerTime
}

// Pump has nothing to send.
func (id *Identifier) Pump() {}

// Quiet is always true.
func (id *Identifier) Quiet() bool { return true }

// Deadline returns when Tick is next due.
func (id *Identifier) Deadline() wire.Timer { return id.timer }

func (id *Identifier) mayBe(family dialect.Family) bool {
	return id.forced == nil || id.forced.Family == family
}

// awaitQuiet moves on once the controller has stopped talking.
func (id *Identifier) awaitQuiet(wait time.Duration) {
	id.timer = id.After(min(wait+2*id.found.RoundTrip, id.quietBy-id.Now))
}

// Receive takes a line from the controller.
func (id *Identifier) Receive(line []byte) {
	line = bytes.TrimSpace(line)
	if string(line) == "ok" || wire.HasPrefix(line, "error:") {
		id.unanswered = max(id.unanswered-1, 0)
	}
	if len(line) == 0 {
		return
	}
	id.listener.Overheard(line)
	if id.mayBe(dialect.FamilyGRBL) && id.receiveGRBL(line) {
		return
	}
	r := marlin.ParseReply(line)
	switch {
	case r.Kind == marlin.ReplyStart || marlin.IsKlipperReady(line):
		id.AwaitBoot()
	case r.Kind == marlin.ReplyHalt && id.found.Greeting == "":
		id.receiveHalt(line)
	case r.Kind == marlin.ReplyBusy || r.Kind == marlin.ReplyTemperature && wire.ContainsAny(line, " W:"):
		id.receiveBusy(wire.ContainsAny(line, "paused for user"))
	case r.Kind == marlin.ReplyTemperature || r.Kind == marlin.ReplyWait:
	case id.booting || id.question == askErase:
		id.awaitQuiet(quietTime)
	default:
		id.receiveAnswer(line, r)
	}
}

// receiveHalt goes on with Klipper, which still gives its name, and must be known to be revived.
func (id *Identifier) receiveHalt(line []byte) {
	if isKlipper := wire.HasPrefix(line, "//") || wire.HasPrefix(line, "!! "); isKlipper {
		id.found.Halt = string(line)
	} else {
		id.listener.Halted(string(line))
	}
}

// AwaitBoot starts once the controller has finished greeting.
func (id *Identifier) AwaitBoot() {
	id.found.Halt = ""
	id.booting, id.silences, id.unanswered, id.quietBy = true, 0, 0, id.Now+2*marlin.AnswerTime
	id.awaitQuiet(quietTime)
}

// receiveBusy waits for a command left over from before, so as not to fill the queue behind it.
func (id *Identifier) receiveBusy(forUser bool) {
	if id.question < askErase {
		id.ask(askErase)
	}
	if id.BreaksWaits && (forUser || !id.broke) {
		id.broke = true
		id.Send("M108\n")
	}
	if id.question > askErase && !id.answered {
		id.timer = id.After(marlin.BusyInterval)
		id.quietBy, id.askedAt = id.Now+2*marlin.BusyInterval, id.Now
	}
}

func (id *Identifier) receiveAnswer(line []byte, r marlin.Reply) {
	switch {
	case id.question == askStatus:
	case wire.ContainsAny(line, "FIRMWARE_NAME:") && id.mayBe(dialect.FamilyMarlin):
		id.found.readName(string(line))
		id.found.RoundTrip = min(id.Now-id.askedAt, marlin.AnswerTime)
		id.answered = id.answered || r.Kind == marlin.ReplyOK
	case string(line) == "Cap:SDCARD:0":
		id.found.NoCard = true
	case r.Kind == marlin.ReplyUnknown && id.question == askBackspace:
		id.found.Erases = string(r.Rest) == "@@7"
	case r.Kind == marlin.ReplyResend:
		id.found.SkipsNumbers, id.answered = false, true
	case r.Kind == marlin.ReplyOK:
		id.answered = true
		id.found.AnswersBlank = id.found.AnswersBlank || id.question == askBlank
		if id.found.RoundTrip == 0 {
			id.found.RoundTrip = min(id.Now-id.askedAt, marlin.AnswerTime)
		}
	}
	if id.answered {
		id.awaitQuiet(quietTime / 4)
	}
}

func (found *Identity) readName(line string) {
	_, name, _ := strings.Cut(line, "FIRMWARE_NAME:")
	found.Dialect = dialect.Detect(dialect.FamilyMarlin, name)
	if _, count, ok := strings.Cut(name, "EXTRUDER_COUNT:"); ok {
		found.Extruders = wire.FirstNumber([]byte(count))
		found.NoExtruder = found.Extruders == 0
	}
	for _, nextKey := range []string{"SOURCE_CODE_URL:", "FIRMWARE_URL:", "PROTOCOL_VERSION:", "ELECTRONICS:"} {
		name, _, _ = strings.Cut(name, nextKey)
	}
	found.Name = cmp.Or(strings.Trim(strings.ToValidUTF8(name, "?"), " ,"), "unknown")
}

// receiveGRBL handles the lines that only the GRBL family sends, and reports whether this was one.
func (id *Identifier) receiveGRBL(line []byte) bool {
	found := &id.found
	switch {
	case grbl.IsGreeting(line):
		found.Greeting = strings.ToValidUTF8(string(line[max(bytes.Index(line, []byte("Grbl")), 0):]), "?")
		found.Name, _, _ = strings.Cut(found.Greeting, " ['$'")
		found.Dialect = cmp.Or(dialect.Detect(dialect.FamilyGRBL, found.Greeting), dialect.GRBL)
		id.AwaitBoot()
	case grbl.ParseStatus(line).State != grbl.NoStatus:
		id.receiveStatus(line)
	case wire.HasPrefix(line, "[VER:") || wire.HasPrefix(line, "[FIRMWARE:"):
		if d := dialect.Detect(dialect.FamilyGRBL, string(line)); d != nil && (d != dialect.GRBL || found.Dialect == nil) {
			found.Dialect = d
		}
		_, version, _ := strings.Cut(strings.ToValidUTF8(string(line), "?"), ":")
		found.Name = cmp.Or(found.Name, "Grbl "+strings.TrimRight(version, ":]"))
	case wire.HasPrefix(line, "[OPT:"):
		found.Options = []string{string(line)}
		if fields := bytes.Split(line, []byte(",")); len(fields) > 2 {
			found.ReceiveBytes = wire.FirstNumber(fields[2])
		}
	case wire.HasPrefix(line, "error:") && len(line) > len("error:") && wire.IsDigit(line[len("error:")]):
		found.Dialect, id.answered = cmp.Or(found.Dialect, dialect.GRBL), true
		if !id.booting {
			id.awaitQuiet(quietTime / 4)
		}
	default:
		return false
	}
	return true
}

func (id *Identifier) receiveStatus(report []byte) {
	state := grbl.ParseStatus(report).State
	id.found.Status, id.found.Busy = bytes.Clone(report), state != grbl.Idle && state != grbl.Alarm
	// Smoothieware answers "?" too, without these fields.
	if wire.ContainsAny(report, "|FS:", "|Bf:", "|WCO:") {
		id.found.Dialect = cmp.Or(id.found.Dialect, dialect.GRBL)
	}
	if !id.status && !id.booting {
		id.status, id.question = true, askStatus
		id.quietBy = id.Now + marlin.AnswerTime
		id.awaitQuiet(quietTime / 4)
	}
}

func (id *Identifier) isGRBL() bool {
	return id.found.Dialect != nil && id.found.Dialect.Family == dialect.FamilyGRBL
}

// Tick ends the present question, answered or not, and asks the next.
func (id *Identifier) Tick() {
	if !id.Fired(&id.timer) {
		return
	}
	switch {
	case id.booting:
		id.Start()
	case id.isGRBL() && id.question != askStatus && id.unanswered > 0 && id.Now-id.askedAt < 2*marlin.AnswerTime:
		// A late reply would be taken for a later line's.
		id.timer = id.After(quietTime)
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

func (id *Identifier) afterStatus() {
	switch {
	case id.status && id.found.Busy:
		id.finish(dialect.GRBL)
	case id.status || id.isGRBL():
		id.ask(askBuild)
	case id.mayBe(dialect.FamilyMarlin):
		id.ask(askErase)
	default:
		id.silence()
	}
}

func (id *Identifier) afterNumber() {
	switch {
	case id.isGRBL() || id.status && !id.answered:
		id.finish(dialect.GRBL)
	case id.answered:
		id.ask(askName)
	default:
		id.silence()
	}
}

func (id *Identifier) afterName() {
	named := id.found.Name != ""
	id.tries++
	switch d := cmp.Or(id.forced, id.found.Dialect); {
	case id.isGRBL() || id.status && !named:
		id.finish(dialect.GRBL)
	case !named && id.tries < nameTries:
		// The ok may have been for something else, or the question damaged.
		id.ask(askNumber)
	case d == nil || d.Acks.MayErase && id.found.Dialect == d:
		// Marlin has many forks and imitations, so the rest is tested.
		id.ask(askBlank)
	default:
		id.finish(d)
	}
}

func (id *Identifier) afterBlank() {
	if id.found.Dialect != nil {
		id.ask(askBackspace)
		return
	}
	id.found.SkipsNumbers = true
	id.ask(askSequence)
}

func (id *Identifier) silence() {
	const warnAfter = 4
	id.silences++
	if id.silences == warnAfter {
		id.Notify(event.Warning, "the controller does not answer; check the baud rate, and that it is powered")
	}
	id.Start()
}

func (id *Identifier) finish(fallback *dialect.Dialect) {
	found := id.found
	found.Dialect = cmp.Or(id.forced, found.Dialect, fallback)
	found.Name = cmp.Or(found.Name, found.Dialect.Name)
	found.SkipsNumbers = found.SkipsNumbers || found.Dialect.Acks.SkipsNumbers
	found.AnswersBlank = found.AnswersBlank || found.Dialect.Acks.Blank
	// A larger buffer than usual gains nothing, and one garbled digit would overflow it.
	const smallest = 32
	if found.ReceiveBytes < smallest || found.ReceiveBytes > found.Dialect.ReceiveBytes {
		found.ReceiveBytes = found.Dialect.ReceiveBytes
	}
	id.listener.Identified(found)
}
