package stream

import (
	"bytes"

	"gproxy/gcode"
)

// MeatPack's signals each follow two 0xFF bytes.
const (
	meatPackSignal = 0xff
	meatPackOn     = 0xfb
	meatPackOff    = 0xfa
	meatPackReset  = 0xf9
	meatPackFirst  = 0xf6
	// binarySync starts each packet of Marlin's binary file transfer.
	binarySync = "\xad\xb5"
)

// packing keeps packed and binary data from being read as G-code.
type packing struct {
	signals int  // 0xFF bytes in a row
	refused bool // the host has begun to send such data
}

// readMarlinHost takes bytes from a host of the Marlin family.
func (s *Session) readMarlinHost(p []byte) {
	h := &s.host
	for len(p) > 0 {
		plain := p
		if i := bytes.IndexByte(p, meatPackSignal); h.packing.signals > 0 || i == 0 {
			plain = s.readSignal(p[:1])
			p = p[1:]
		} else if i > 0 {
			plain, p = p[:i], p[i:]
		} else {
			p = nil
		}
		s.readLines(plain)
	}
	h.sequence.heard(h.lines.partial)
}

// readSignal takes one byte that may be part of a MeatPack signal, and returns what is text after all.
func (s *Session) readSignal(b []byte) []byte {
	pack := &s.host.packing
	signals := pack.signals
	pack.signals = 0
	switch c := b[0]; {
	case c == meatPackSignal:
		pack.signals = signals + 1
	case signals < 2 || c < meatPackFirst:
		return []byte{meatPackSignal, c}
	case c == meatPackOn:
		s.refusePacking("MeatPack")
	case c == meatPackOff || c == meatPackReset:
		pack.refused = false
	}
	return nil
}

func (s *Session) refusePacking(name string) {
	if !s.host.packing.refused {
		s.complain(name + " cannot pass through gproxy; turn it off in the host, or use --mode relay")
	}
	s.host.packing.refused = true
	s.host.lines.clear()
}

func (s *Session) complain(text string) {
	s.tell("Error:gproxy: " + text)
	s.notify(Warning, text)
}

func (s *Session) readLines(p []byte) {
	h := &s.host
	for !h.packing.refused {
		if s.phase != Ready && s.phase != Halted {
			h.backlog = append(h.backlog, p...)
			return
		}
		line, rest, ok := h.lines.next(p)
		if hasPrefix(line, binarySync) || hasPrefix(h.lines.partial, binarySync) {
			s.refusePacking("binary file transfer")
			return
		}
		if !ok {
			return
		}
		h.line.Parse(line)
		s.readMarlinLine(&h.line)
		p = rest
	}
}

// isEmergencyStop is true of an M112 with any line number, and not of an N112 whose N became an M.
func isEmergencyStop(l *gcode.Line) bool {
	return l.Code == codeM|112 && l.Checksum != gcode.ChecksumBad
}

func (s *Session) readMarlinLine(l *gcode.Line) {
	if isEmergencyStop(l) && (!s.intake.storing || !l.Numbered) {
		s.EmergencyStop()
		return
	}
	if s.stopping {
		return
	}
	if s.phase == Halted {
		s.readWhileHalted(l)
		return
	}
	firstOfHost, before := !s.host.sequence.numbering, s.host.sequence.next
	switch s.host.sequence.check(l) {
	case accepted:
		if l.Numbered && l.Number < before {
			s.host.refusal = "" // it has started again
		}
		s.acceptMarlinLine(l)
	case renumbered:
		s.host.refusal, s.host.movedAt = "", 0
		if firstOfHost && s.hold.paused && !s.job.running {
			s.cancel("a new host has connected during a pause")
		}
		s.notify(HostRenumbered, "")
		s.answerInTurn()
	case repeated:
		s.hold.answer("")
	case rejected:
		if jumpsQueue(l.Code) && l.Checksum == gcode.ChecksumGood && !s.intake.storing {
			s.overtake(l)
		}
	}
}

func (s *Session) readWhileHalted(l *gcode.Line) {
	switch {
	case revives(l):
		s.host.sequence.check(l)
		s.toController = append(append(s.toController, l.Command()...), '\n')
		s.tell("ok")
		s.host.refusal = ""
		s.identifyAgain().boot()
	case l.Code != gcode.Blank:
		s.tell("Error:Printer halted. Reconnect or run gproxy reset")
	}
}

// answerInTurn owes the host an ok for a command that does not go through the hold, once all before it is done.
func (s *Session) answerInTurn() {
	c := s.hold.newCommand(fromHost)
	if s.mayOvertake() {
		s.hold.pushExpress(c)
	} else {
		s.hold.push(c)
	}
	s.hold.owe(c)
}

// mayOvertake reports whether the host's next line may pass moves that are not its concern now.
func (s *Session) mayOvertake() bool {
	return (s.hold.gated() || s.job.running) && (s.hold.ledger.size == 0 || s.hold.ledger.at(0).through == 0)
}

func (s *Session) acceptMarlinLine(l *gcode.Line) {
	switch {
	case l.Code == gcode.Blank:
		// Marlin answers anything but an empty line and a comment.
		if len(l.Raw) > 0 && l.Raw[0] != ';' || s.id.dialect.Acks.Blank && !s.host.sequence.wanted {
			s.hold.answer("")
		}
	case isCutShort(l) || hasControlBytes(l.Command()):
		s.complain("a line is too long or holds control bytes, and was not sent")
		s.hold.answer("")
	case s.intake.storing:
		s.admit(l, false)
	case jumpsQueue(l.Code):
		s.overtake(l)
		s.host.overtook = nil
		s.answerInTurn()
	case l.Code == codeM|113:
		s.hold.answer("")
	case isBinaryUpload(l):
		s.complain("binary file transfer cannot pass through gproxy; upload as text, or use --mode relay")
		s.hold.answer("")
	case isHarmless(l):
		s.admit(l, s.mayOvertake())
	case s.job.running:
		s.complain("a file is running, so " + string(l.Command()) + " was not sent")
		s.hold.answer("")
	default:
		s.acceptWork(l)
	}
}

func isBinaryUpload(l *gcode.Line) bool {
	_, name, _ := bytes.Cut(l.Command(), []byte("28"))
	name = bytes.TrimSpace(name)
	return l.Code == codeM|28 && (string(name) == "B1" || hasPrefix(name, "B1 "))
}

// overtake sends M108, M410 or M876 at once, whether or not it is that line's turn. When its turn
// comes, only M410 is sent again: the others would end a second wait, and it must stop the moves before it.
func (s *Session) overtake(l *gcode.Line) {
	line, text := bytes.TrimSpace(l.Raw), appendSpelled(nil, l, s.id.dialect)
	switch {
	case l.Code != codeM|410 && bytes.Equal(line, s.host.overtook):
	case s.marlin != nil:
		s.marlin.interrupt(text)
	default:
		s.send(erase + string(text) + "\n")
	}
	s.host.overtook = bytes.Clone(line)
	if l.Code == codeM|410 && s.phase == Ready {
		s.discard(isMotion, "the host sent M410")
		s.notify(Cancelled, "the host sent M410")
	}
}

// acceptWork takes a line that may move or heat the machine.
func (s *Session) acceptWork(l *gcode.Line) {
	h := &s.host
	if h.refusal != "" {
		// A host without line numbers has no M110, and shows that it has started again by homing.
		if h.sequence.numbering || l.Code != codeG|28 && !revives(l) {
			s.tell(h.refusal)
			return
		}
		h.refusal = ""
	}
	if s.hold.paused && abandons(l) {
		s.cancel("the host gave up a paused job")
	}
	if !s.hold.paused || !resumes(l) {
		s.printer.commanded(s, s.admit(l, false), l)
		return
	}
	c := s.admit(l, true)
	c.after = s.resumed
	s.printer.commanded(s, c, l)
}
