package stream

import (
	"bytes"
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
	case (l.Code == codeM|600 || waitsForUser(l.Code)) && s.id.dialect.Acks.Busy:
		// These block until the pause is over, so their ok ends it even if "resumed" is lost.
		c.after = s.resumed
	case l.Code == codeM|32 || l.Code == codeM|24 && p.fileSelected:
		s.setPrintingSD(true)
	case l.Code == codeM|524:
		s.setPrintingSD(false)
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
	if kind == replyBusy && s.printer.cooling && !s.breakWait() && containsAny(line, "paused for user") && !s.id.dialect.NoM108 {
		s.marlin.interrupt([]byte("M108")) // a filament change, which may ask more than once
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
