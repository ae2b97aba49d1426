// Package identify finds out what a controller is, without resetting it or making it move.
package identify

import (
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

// Identity is what a controller turned out to be.
type Identity struct {
	event.Controller
	Name     string
	Greeting string // as it was heard, if it was

	// The Marlin family
	marlin.Firmware
	Halt string // why Klipper is shut down, if it is

	// The GRBL family
	ReceiveBytes int
	Status       string // its last report
	Busy         bool   // it is moving or held, and answers no queries
}

// step is what an Identifier is waiting for the end of.
type step uint8

const (
	awaitBoot    step = iota // the controller is greeting
	askStatus                // "?" comes first, since backspaces would turn FluidNC's echo on
	askBuild                 // $I
	askErase                 // a proxy that died may have left a move staged
	askNumber                // M110, so that M115 has a checksum: damaged, it can be M1 and wait for the user
	askName                  // M115
	askBlank                 // is a blank line answered?
	askBackspace             // does the line reader honour it?
	askSequence              // is a line out of sequence refused?
)

const (
	// quietTime without a line ends a greeting, or an answer that has no last line.
	quietTime = 100 * time.Millisecond
	nameTries = 4
	// An unknown name, or a line that runs out of sequence, may be the work of noise. Twice is believed.
	oddAnswerTries = 2
)

// Listener takes what an Identifier finds.
type Listener interface {
	Identified(Identity)
	Halted(reason string)
}

// Identifier asks its questions of a controller that is booting, idle or in the middle of something.
type Identifier struct {
	*wire.Bus
	listener Listener
	forced   *dialect.Dialect
	broke    bool // M108 has been sent

	found      Identity
	status     bool // it answers "?"
	step       step
	answered   bool
	timer      wire.Timer
	askedAt    time.Duration
	quietBy    time.Duration // chatter cannot put the next question off beyond this
	silences   int
	tries      int // of the name, and then of the sequence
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
	if id.step == askStatus {
		id.Start()
	}
}

// Start asks the first question.
func (id *Identifier) Start() {
	id.status, id.tries = false, 0
	if id.mayBe(dialect.FamilyGRBL) {
		id.ask(askStatus)
	} else {
		id.ask(askErase)
	}
}

// AwaitBoot starts once the controller has finished greeting.
func (id *Identifier) AwaitBoot() {
	id.step, id.found.Halt, id.silences, id.unanswered, id.quietBy = awaitBoot, "", 0, 0, id.Now+2*marlin.AnswerTime
	id.awaitQuiet(quietTime)
}

func (id *Identifier) ask(question step) {
	id.step, id.answered, id.askedAt = question, false, id.Now
	wait := marlin.AnswerTime << min(id.silences/2, 4)
	if question != askStatus {
		id.unanswered++
	}
	switch question {
	case askStatus:
		id.Send("?")
		wait = 2 * quietTime << min(id.silences, 3)
		if id.foundGRBL() {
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
		marlin.SendRenumbering(id.Bus, 9000)
	case askName:
		id.tries++
		marlin.SendNumbered(id.Bus, 9001, "M115")
	case askBlank:
		id.Send("\n")
		wait = quietTime/4 + 2*id.found.RoundTrip
	case askBackspace:
		id.Send("@A\b@7\n")
	case askSequence:
		id.tries++
		id.found.SkipsNumbers = true // unless it asks for the line again
		marlin.SendNumbered(id.Bus, 8000, marlin.ProbeText)
	}
	id.timer, id.quietBy = id.After(wait), id.Now+wait+marlin.AnswerTime
}

// Tick ends the present step, answered or not, and takes the next.
func (id *Identifier) Tick() {
	if !id.Fired(&id.timer) {
		return
	}
	at, named, d := id.step, id.found.Name != "", cmp.Or(id.forced, id.found.Dialect)
	switch {
	case at == awaitBoot:
		id.Start()
	case id.foundGRBL() && at != askStatus && id.unanswered > 0 && id.Now-id.askedAt < 2*marlin.AnswerTime:
		id.timer = id.After(quietTime) // a late reply would be taken for a later line's
	case id.showsGRBL():
		id.finish(dialect.GRBL)
	case at == askStatus && (id.status || id.foundGRBL()):
		id.ask(askBuild)
	case at == askStatus && id.mayBe(dialect.FamilyMarlin):
		id.ask(askErase)
	case at == askStatus || at == askNumber && !id.answered:
		id.silence()
	case at == askBuild || at == askErase:
		id.ask(askNumber)
	case at == askNumber:
		id.ask(askName)
	case at == askName && (!named && id.tries < nameTries || d == nil && id.tries < oddAnswerTries):
		id.ask(askNumber) // the ok may have been for something else, or the question damaged
	case at == askName && (d == nil || d.Acks.MayErase && id.found.Dialect == d):
		id.ask(askBlank) // Marlin has many forks and imitations, so the rest is tested
	case at == askBlank && id.found.Dialect != nil:
		id.ask(askBackspace)
	case at == askBlank:
		id.tries = 0
		id.ask(askSequence)
	case at == askSequence && id.found.SkipsNumbers && id.tries < oddAnswerTries:
		id.ask(askSequence)
	default:
		id.finish(dialect.Unknown)
	}
}

// showsGRBL reports whether the step that has ended settles it. Smoothieware answers "?" too, and then M115.
func (id *Identifier) showsGRBL() bool {
	switch id.step {
	case askStatus:
		return id.status && id.found.Busy
	case askBuild:
		return id.foundGRBL() || !id.mayBe(dialect.FamilyMarlin)
	case askNumber:
		return id.foundGRBL() || id.status && !id.answered
	}
	return id.step == askName && (id.foundGRBL() || id.status && id.found.Name == "")
}

func (id *Identifier) foundGRBL() bool {
	return id.found.Dialect != nil && id.found.Dialect.Family == dialect.FamilyGRBL
}

func (id *Identifier) mayBe(family dialect.Family) bool {
	return id.forced == nil || id.forced.Family == family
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

// awaitQuiet moves on once the controller has stopped talking.
func (id *Identifier) awaitQuiet(wait time.Duration) {
	id.timer = id.After(min(wait+2*id.found.RoundTrip, id.quietBy-id.Now))
}

// Receive takes a line from the controller.
func (id *Identifier) Receive(line string) {
	line = strings.TrimSpace(line)
	if line == "ok" || wire.HasPrefix(line, "error:") {
		id.unanswered = max(id.unanswered-1, 0)
	}
	if line == "" || id.mayBe(dialect.FamilyGRBL) && id.takeIfGRBL(strings.ToValidUTF8(line, "?")) {
		return
	}
	r := marlin.ParseReply(line)
	switch blocks, forUser := r.Blocks(); {
	case r.Restarted():
		id.AwaitBoot()
	case r.Kind == marlin.ReplyHalt && id.found.Greeting == "" && wire.HasPrefix(line, "//", "!! "):
		id.found.Halt = line // Klipper still gives its name, and must be known to be revived
	case r.Kind == marlin.ReplyHalt && id.found.Greeting == "":
		id.listener.Halted(line)
	case blocks:
		id.receiveBusy(forUser)
	case r.Kind == marlin.ReplyTemperature || r.Kind == marlin.ReplyWait:
	case id.step == awaitBoot || id.step == askErase:
		id.awaitQuiet(quietTime)
	default:
		id.receiveAnswer(r)
	}
}

// receiveBusy waits for a command left over from before, so as not to fill the queue behind it.
func (id *Identifier) receiveBusy(forUser bool) {
	if id.step < askErase {
		id.ask(askErase)
	}
	if id.Preempted && (forUser || !id.broke) {
		id.broke = true
		id.Send("M108\n")
	}
	if id.step > askErase && !id.answered {
		id.timer = id.After(marlin.BusyInterval)
		id.quietBy, id.askedAt = id.Now+2*marlin.BusyInterval, id.Now
	}
}

func (id *Identifier) receiveAnswer(r marlin.Reply) {
	found, took := &id.found, min(id.Now-id.askedAt, marlin.AnswerTime)
	switch _, name, names := strings.Cut(r.Text, "FIRMWARE_NAME:"); {
	case id.step == askStatus:
	case names && id.mayBe(dialect.FamilyMarlin):
		found.readName(name)
		found.RoundTrip, id.answered = took, id.answered || r.Kind == marlin.ReplyOK
	case r.Text == "Cap:SDCARD:0":
		found.NoCard = true
	case r.Kind == marlin.ReplyUnknown && id.step == askBackspace:
		found.Erases = r.Rest == "@@7"
	case r.Kind == marlin.ReplyResend || r.Kind == marlin.ReplyLineError && id.step == askSequence:
		found.SkipsNumbers, id.answered = false, true
	case r.Kind == marlin.ReplyOK:
		found.RoundTrip, found.AnswersBlank, id.answered = cmp.Or(found.RoundTrip, took), found.AnswersBlank || id.step == askBlank, true
	}
	if id.answered {
		id.awaitQuiet(quietTime / 4)
	}
}

func (found *Identity) readName(name string) {
	found.Dialect = dialect.Detect(dialect.FamilyMarlin, name)
	if _, count, ok := strings.Cut(name, "EXTRUDER_COUNT:"); ok {
		found.Nozzles = wire.FirstNumber(count)
		found.NoNozzle = found.Nozzles == 0
	}
	for _, nextKey := range []string{"SOURCE_CODE_URL:", "FIRMWARE_URL:", "PROTOCOL_VERSION:", "ELECTRONICS:"} {
		name, _, _ = strings.Cut(name, nextKey)
	}
	found.Name = cmp.Or(strings.Trim(strings.ToValidUTF8(name, "?"), " ,"), "unknown")
}

// takeIfGRBL handles the lines that only the GRBL family sends, and reports whether this was one.
func (id *Identifier) takeIfGRBL(line string) bool {
	found := &id.found
	switch _, value, _ := strings.Cut(line, ":"); {
	case grbl.IsGreeting(line):
		found.Greeting = line[max(strings.Index(line, "Grbl"), 0):]
		found.Name, _, _ = strings.Cut(found.Greeting, " ['$'")
		found.Dialect = cmp.Or(dialect.Detect(dialect.FamilyGRBL, found.Greeting), dialect.GRBL)
		id.AwaitBoot()
	case grbl.ParseState(line) != grbl.NoStatus:
		id.receiveStatus(line)
	case wire.HasPrefix(line, "[VER:", "[FIRMWARE:"):
		if d := dialect.Detect(dialect.FamilyGRBL, line); d != nil && (d != dialect.GRBL || found.Dialect == nil) {
			found.Dialect = d
		}
		found.Name = cmp.Or(found.Name, "Grbl "+strings.TrimRight(value, ":]"))
	case wire.HasPrefix(line, "[OPT:"):
		found.Replies = []string{line} // it also holds the size of the planner
		if fields := strings.Split(value, ","); len(fields) > 2 {
			found.ReceiveBytes = wire.FirstNumber(fields[2])
		}
	case wire.HasPrefix(line, "error:") && strings.IndexAny(value, "0123456789") == 0:
		found.Dialect, id.answered = cmp.Or(found.Dialect, dialect.GRBL), true
		if id.step != awaitBoot {
			id.awaitQuiet(quietTime / 4)
		}
	default:
		return false
	}
	return true
}

func (id *Identifier) receiveStatus(report string) {
	state := grbl.ParseState(report)
	id.found.Status, id.found.Held, id.found.Busy = report, state == grbl.Held, state != grbl.Idle && state != grbl.Alarm
	// Smoothieware answers "?" too, without these fields.
	if wire.Contains(report, "|FS:", "|Bf:", "|WCO:") {
		id.found.Dialect = cmp.Or(id.found.Dialect, dialect.GRBL)
	}
	if !id.status && id.step != awaitBoot {
		id.status, id.step, id.quietBy = true, askStatus, id.Now+marlin.AnswerTime
		id.awaitQuiet(quietTime / 4)
	}
}
