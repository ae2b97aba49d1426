package sim

import (
	"strings"

	"gproxy/gcode"
	"gproxy/gcode/meatpack"
)

const (
	marlinLineBytes = 95
	killedByM112    = "echo:M112 Shutdown"
)

// marlinReader turns received bytes into queued commands.
type marlinReader struct {
	line       []byte
	skipping   bool // a comment, or the rest of a long line
	escaped    bool
	lastNumber int

	decoder meatpack.Decoder
	chars   fifo[byte] // unpacked, and not yet read

	raw       []byte // the line as the emergency parser sees it, backspaces and all
	killedFor string
	stopAsked bool
}

func isEOL(c byte) bool { return c == '\n' || c == '\r' }

// receive is the emergency parser, which sees each byte before the buffer does.
func (m *marlin) receive(c byte) bool {
	r := &m.reader
	switch {
	case !m.Build.EmergencyParser || m.sd.saving != "":
	case isEOL(c):
		m.emergency(string(r.raw))
		r.raw = r.raw[:0]
	case len(r.raw) < marlinLineBytes:
		r.raw = append(r.raw, c)
	}
	return !m.halted
}

func (m *marlin) emergency(line string) {
	line = strings.TrimLeft(line, " ")
	if numbered, ok := strings.CutPrefix(line, "N"); ok {
		line = strings.TrimLeft(numbered, "0123456789- ")
	}
	code, ok := strings.CutPrefix(line, "M")
	code = strings.TrimLeft(code, " ")
	switch {
	case !ok:
	case strings.HasPrefix(code, "108"):
		m.waitingForHeat, m.waitingForUser = false, false
	case strings.HasPrefix(code, "112"):
		m.reader.killedFor = killedByM112
	case strings.HasPrefix(code, "410"):
		m.reader.stopAsked = true
	case strings.HasPrefix(code, "876") && m.Build.HostActions:
		m.waitingForUser = false
	}
}

func (m *marlin) obeyEmergency() {
	if m.reader.killedFor != "" {
		m.kill(m.reader.killedFor)
	}
	if m.reader.stopAsked {
		m.reader.stopAsked = false
		m.quickStop()
	}
}

func (m *marlin) readLines() {
	r := &m.reader
	for m.rx.len()+r.chars.len() > 0 && m.queue.len() < m.Build.QueueLines {
		c, ok := m.readChar()
		if !ok {
			continue
		}
		if !isEOL(c) {
			r.add(c, !m.Build.NoBackspace)
			continue
		}
		line := string(r.line)
		r.line, r.skipping, r.escaped = r.line[:0], false, false
		if line != "" {
			m.accept(line)
		}
	}
}

// readChar takes a character from the receive buffer. Under MeatPack a byte gives up to two, or none yet.
func (m *marlin) readChar() (c byte, ok bool) {
	r := &m.reader
	if r.chars.len() == 0 && m.rx.len() > 0 {
		if !m.Build.MeatPack {
			return m.rx.pop(), true
		}
		for _, c := range r.decoder.Append(make([]byte, 0, 2), []byte{m.rx.pop()}) {
			r.chars.push(c)
		}
	}
	if r.chars.len() == 0 {
		return 0, false
	}
	return r.chars.pop(), true
}

func (r *marlinReader) add(c byte, backspace bool) {
	escaped := r.escaped
	r.escaped = false
	switch {
	case r.skipping:
	case c == '\\' && !escaped:
		r.escaped = true
	case c == ';' && !escaped:
		r.skipping = true
	case c == '\b' && backspace:
		r.line = r.line[:max(len(r.line)-1, 0)]
	default:
		r.line = append(r.line, c)
		r.skipping = len(r.line) >= marlinLineBytes
	}
}

func (m *marlin) accept(line string) {
	command := strings.TrimLeft(line, " ")
	switch {
	case strings.HasPrefix(command, "N"):
		if !m.checkFrame(command) {
			return
		}
	case m.sd.saving != "" && !endsUpload(command):
		m.refuse("No Checksum with line number")
		return
	case !m.Build.EmergencyParser:
		m.emergency(command)
		m.obeyEmergency()
	}
	m.queue.push(marlinLine{text: line})
}

// checkFrame reports whether a numbered line is the next one, and intact.
func (m *marlin) checkFrame(command string) bool {
	last := m.reader.lastNumber
	number := leadingInteger(command[1:])
	renumbers := strings.Contains(command, "M110")
	if renumbers {
		if _, parameter, ok := strings.Cut(command[4:], "N"); ok {
			number = leadingInteger(parameter)
		}
	}
	star := strings.LastIndexByte(command, '*')
	switch {
	case renumbers || number == last+1:
	case (number == last || number == last-1) && !m.Build.RefuseRepeats:
		return false
	default:
		return m.refuse("Line Number is not Last Line Number+1")
	}
	if star < 0 {
		return m.refuse("No Checksum with line number")
	}
	if leadingInteger(command[star+1:]) != int(gcode.XOR([]byte(command[:star]))) {
		return m.refuse("checksum mismatch")
	}
	m.reader.lastNumber = number
	return true
}

// leadingInteger is C's strtol, on a 32-bit long.
func leadingInteger(text string) int {
	value, _, _ := cutNumber(strings.TrimLeft(text, " \t\v\f"))
	return int(max(min(value, 1<<31-2), -1<<31+1))
}

// refuse asks for a resend, and returns false. Whatever arrives while the
// error is being printed is lost with the rest of the buffer.
func (m *marlin) refuse(reason string) bool {
	m.stats.Refused++
	m.compute(m.CPU.Command / 2)
	m.printf("Error:%s, Last Line: %d\n", reason, m.reader.lastNumber)
	for ok := true; ok; {
		_, ok = m.readChar() // so a packed byte that gives no character ends the flush early
	}
	m.printf("Resend: %d\n", m.reader.lastNumber+1)
	if !m.Build.NoOKAfterResend {
		m.printf("ok\n")
	}
	return false
}

// marlinCommand is a parsed line.
type marlinCommand struct {
	words
	number string // what ADVANCED_OK repeats
	text   string // without number and checksum
	code   gcode.Code
	rest   string // what follows the code
}

// parseMarlin reads one code, and after it every capital letter as a word. The last of two wins.
func parseMarlin(line string) marlinCommand {
	var c marlinCommand
	indented := strings.HasPrefix(line, " ")
	line = strings.TrimLeft(line, " ")
	if len(line) > 1 && line[0] == 'N' && (isDigit(line[1]) || line[1] == '-') {
		rest := strings.TrimLeft(line[2:], "0123456789")
		if !indented {
			c.number = line[:len(line)-len(rest)]
		}
		line = strings.TrimLeft(rest, " ")
	}
	c.text = line
	if line == "" {
		return c
	}
	if before, _, ok := strings.Cut(line[1:], "*"); ok {
		c.text = strings.TrimRight(line[:1+len(before)], " ")
	}
	digits := strings.TrimLeft(c.text[1:], " ")
	if !strings.ContainsRune("GMT", rune(line[0])) || digits == "" || !isDigit(digits[0]) {
		return c
	}
	c.code = gcode.Code(line[0])<<24 | gcode.Code(leadingInteger(digits)&0xffff)
	c.rest = strings.TrimLeft(strings.TrimLeft(digits, "0123456789"), " ")
	for i := range len(c.rest) {
		if isUpper(c.rest[i]) {
			value, _, ok := cutNumber(strings.TrimLeft(c.rest[i+1:], " "))
			c.set(c.rest[i], value, ok)
		}
	}
	return c
}
