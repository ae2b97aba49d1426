package stream

import (
	"bytes"
	"errors"
	"strconv"

	"gproxy/gcode"
)

// printer is what a controller of the Marlin family is doing by itself.
type printer struct {
	fileSelected bool
	printingSD   bool
	askedToPause bool // by a command, so its host knows not to go on

	coolDown bool // the heaters are to be turned off on connecting
	cooling  bool // the commands for that are held or in flight

	unknown map[gcode.Code]bool // commands of a file that have been reported as not understood
}

// commanded notes a host's or a file's command.
func (p *printer) commanded(s *Session, c *command, l *gcode.Line) {
	switch {
	case c.class != barrier:
		p.askedToPause = false
	case asksToPause(l):
		p.askedToPause = c.from == fromHost
	case l.Code == codeM|32 || l.Code == codeM|24 && p.fileSelected:
		s.setPrintingSD(true)
	case l.Code == codeM|524:
		s.setPrintingSD(false)
	}
}

// PrintingSD reports whether the printer is known to be printing from its card.
func (s *Session) PrintingSD() bool { return s.printer.printingSD }

func (s *Session) setPrintingSD(on bool) {
	if on == s.printer.printingSD {
		return
	}
	if s.printer.printingSD = on; on {
		s.notify(SDStarted, "")
	} else {
		s.printer.fileSelected = false
		s.notify(SDEnded, "")
	}
	if s.phase == Ready {
		s.intake.lose()
	}
}

func (s *Session) watchCard(line []byte) {
	switch {
	case hasPrefix(line, "SD printing byte"):
		// Old firmware says "0/0" when it is not printing.
		if firstNumber(line) > 0 {
			s.setPrintingSD(true)
		}
	case hasPrefix(line, "SD print paused") || containsAny(line, `enqueueing "M24`):
		s.setPrintingSD(true)
	case hasPrefix(line, "Not SD printing"):
		selected := s.printer.fileSelected
		s.setPrintingSD(false)
		s.printer.fileSelected = selected
	case hasPrefix(line, "Done printing file"):
		s.setPrintingSD(false)
	case hasPrefix(line, "File selected"):
		s.printer.fileSelected = true
	}
}

// overheard takes what the controller says while it is being identified.
func (s *Session) overheard(line []byte) {
	s.watchCard(line)
	if parseReply(line).kind == replyHalt && s.id.greeting == "" && !containsAny(line, "Klipper") {
		s.halted(string(line))
	}
}

func (s *Session) collect(line []byte) {
	const maxSetupReplies = 1024
	if len(s.setupReplies) < maxSetupReplies {
		s.setupReplies = append(s.setupReplies, string(line))
	}
}

// heard takes every line from the controller that is not the link's own business.
func (s *Session) heard(line []byte, kind replyKind, during *command) {
	if text := bytes.TrimSpace(line); isTemperatures(text) {
		s.notices.push(Notice{Kind: TemperatureReport, Temperatures: parseTemperatures(text)})
	}
	if kind == replyBusy && s.printer.cooling {
		s.breakWait()
	}
	s.watchCard(line)
	if s.phase == Connecting && action(line) == nil {
		s.collect(line)
		return
	}
	if kind == replyOK {
		return
	}
	// Replies keep their order with the oks before them.
	s.acknowledge()
	s.relay(withoutPackingOffer(line))
	switch {
	case kind == replyError:
		s.notify(ControllerError, string(line))
		if s.job.running && during != nil && during.from == fromFile {
			s.discard(isJobWork, "the controller answered "+string(line))
		} else if during != nil && during.class == move {
			s.intake.lose()
		}
	case during != nil && during.code == codeM|28 && (kind == replyUnknown || containsAny(line, "open failed")):
		s.intake.storing = false
	case kind == replyUnknown && during != nil:
		s.notUnderstood(during)
	default:
		s.act(action(line))
	}
}

// withoutPackingOffer keeps a host from trying what gproxy would have to refuse.
func withoutPackingOffer(line []byte) []byte {
	if string(line) == "Cap:MEATPACK:1" || string(line) == "Cap:BINARY_FILE_TRANSFER:1" {
		return append(bytes.Clone(line[:len(line)-1]), '0')
	}
	return line
}

// notUnderstood handles "Unknown command". Slicers write many that only some
// firmwares know, so it stops a file only for a move.
func (s *Session) notUnderstood(c *command) {
	problem := "the controller does not know " + strconv.Quote(string(c.text))
	switch p := &s.printer; {
	case c.class == move && c.from == fromFile:
		s.notify(ControllerError, problem)
		s.discard(isJobWork, problem)
	case c.class == move:
		s.intake.lose()
	case c.from == fromFile && !p.unknown[c.code]:
		if p.unknown == nil {
			p.unknown = map[gcode.Code]bool{}
		}
		p.unknown[c.code] = true
		s.notify(Warning, problem)
	}
}

// act obeys a host action. "pause" and "resume" are requests to the host, which for a file is gproxy.
func (s *Session) act(verb []byte) {
	switch string(verb) {
	case "paused":
		s.paused()
	case "pause":
		if s.job.running {
			s.paused()
		}
	case "resumed", "resume":
		s.resumed()
	case "cancel":
		s.setPrintingSD(false)
		s.cancel("the job was cancelled at the printer")
	}
}

func (s *Session) paused() {
	if s.hold.paused {
		return
	}
	s.notify(Paused, "")
	s.intake.lose()
	if (s.printer.askedToPause || s.printer.printingSD) && s.hold.ahead() == 0 {
		// Nothing is held, and the next move is a jog.
		s.printer.askedToPause = false
		s.hold.jogging = true
		return
	}
	s.hold.paused = true
	// The host needs its ok before it can ask for temperatures, or resume.
	if s.hold.ledger.size > 0 && s.hold.ledger.at(0).early {
		s.reply(s.hold.ledger.at(0))
	}
}

func (s *Session) resumed() {
	if s.hold.paused || s.hold.jogging {
		s.hold.paused, s.hold.jogging = false, false
		s.notify(Resumed, "")
	}
}

func (s *Session) cancel(reason string) {
	s.discard(isJobWork, reason)
	s.hold.paused, s.hold.jogging = false, false
	s.notify(Cancelled, reason)
}

// discard drops held commands, and ends a file's job.
func (s *Session) discard(unwanted func(*command) bool, reason string) {
	s.discardFor(unwanted, errors.New(reason))
}

func (s *Session) discardFor(unwanted func(*command) bool, cause error) {
	if s.job.running {
		s.job.stop(cause)
		picked := unwanted
		unwanted = func(c *command) bool { return picked(c) || c.from == fromFile && isJobWork(c) }
	}
	s.hold.discard(unwanted)
	s.link.withdraw(unwanted)
	s.intake.lose()
	if s.marlin != nil {
		s.intake.restore()
	} else {
		s.hold.confident = false
	}
}
