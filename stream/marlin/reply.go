package marlin

import (
	"bytes"

	"gproxy/gcode"
	"gproxy/stream/wire"
)

// ReplyKind sorts the lines that a controller of the Marlin family sends.
type ReplyKind uint8

// The kinds.
const (
	ReplyText        ReplyKind = iota // anything else; it is relayed
	ReplyOK                           //
	ReplyResend                       // Number is the line wanted
	ReplyLineError                    // a damaged or misnumbered line; Number is the last good one
	ReplyError                        // any other error
	ReplyHalt                         //
	ReplyUnknown                      // Rest is the command that was not understood
	ReplyBusy                         //
	ReplyTemperature                  //
	ReplyWait                         //
	ReplyStart                        // the controller has just booted
	ReplyJunk                         // a damaged ok or request, which no host may see
)

// Reply is one line from the controller.
type Reply struct {
	Kind   ReplyKind
	Number int    // -1 if there is none
	Rest   []byte // of an ok: what follows its line number and buffer counts
}

// ParseReply sorts a line.
func ParseReply(line []byte) Reply {
	if string(line) == "ok" {
		return Reply{Kind: ReplyOK, Number: -1}
	}
	line = bytes.TrimSpace(line)
	r := Reply{Number: -1}
	switch {
	case string(line) == "ok" || wire.HasPrefix(line, "ok "):
		return parseOK(bytes.TrimSpace(line[2:]))
	case gcode.HasPrefixFold(line, "resend") || wire.HasPrefix(line, "rs "):
		r.Kind, r.Number = ReplyResend, wire.FirstNumber(line)
		if r.Number < 0 {
			r.Kind = ReplyJunk
		}
	case wire.HasPrefix(line, "echo:busy:") || wire.HasPrefix(line, "busy:"):
		r.Kind = ReplyBusy
	case isTemperatures(line):
		r.Kind = ReplyTemperature
	case string(line) == "wait":
		r.Kind = ReplyWait
	case isBoot(line):
		r.Kind = ReplyStart
	case gcode.HasPrefixFold(bytes.TrimLeft(bytes.TrimPrefix(line, []byte("echo:")), "/ "), "unknown command"):
		_, r.Rest, _ = bytes.Cut(line, []byte(`"`))
		r.Kind, r.Rest = ReplyUnknown, bytes.TrimSuffix(r.Rest, []byte(`"`))
	case isJunk(line):
		r.Kind = ReplyJunk
	default:
		return parseComplaint(line)
	}
	return r
}

// isJunk recognises a damaged ok or request. Some hosts look for those words anywhere in a line.
func isJunk(line []byte) bool {
	if len(line) <= len("okok") {
		return !wire.HasPrefix(line, "!!")
	}
	return wire.HasPrefix(line, "ok") || wire.HasPrefix(line[1:], "ok ") || wire.HasPrefix(line[1:], "Resend:") || wire.HasPrefix(line, "skip ")
}

// parseOK reads ADVANCED_OK's "N5 P15 B3" and Repetier's "5".
func parseOK(rest []byte) Reply {
	r := Reply{Kind: ReplyOK, Number: -1}
	for len(rest) > 0 {
		field, after, _ := bytes.Cut(rest, []byte(" "))
		digits := bytes.TrimLeft(field, "NPB")
		if len(digits) == 0 || len(bytes.TrimLeft(digits, "-0123456789")) > 0 {
			break
		}
		if field[0] != 'P' && field[0] != 'B' {
			r.Number = wire.FirstNumber(digits)
		}
		rest = bytes.TrimLeft(after, " ")
	}
	r.Rest = rest
	return r
}

func parseComplaint(line []byte) Reply {
	lower := bytes.ToLower(line)
	r := Reply{Number: -1}
	isError := wire.HasPrefix(lower, "error")
	if _, number, found := bytes.Cut(lower, []byte("last line:")); found && !wire.HasPrefix(lower, "echo:") && !wire.HasPrefix(lower, "!!") {
		return Reply{Kind: ReplyLineError, Number: wire.FirstNumber(number)}
	}
	switch {
	case string(lower) == "!!" || wire.HasPrefix(lower, "fatal:") || isKlipperHalt(lower) ||
		wire.HasPrefix(lower, "error") && wire.ContainsAny(lower, "kill()", "halted", "stopped", "stop called", "shutdown", "thermal runaway", "heating failed"):
		r.Kind = ReplyHalt
	case wire.HasPrefix(lower, "!!"):
		r.Kind = ReplyError // Klipper's, in anybody's words
	case wire.ContainsAny(lower, "full rx buffer") ||
		isError && wire.ContainsAny(lower, "checksum", "line number", "expected line", "format error") && !wire.ContainsAny(lower, "eeprom"):
		r.Kind = ReplyLineError
	case isError:
		r.Kind = ReplyError
	}
	return r
}

// isKlipperHalt recognises the state that only FIRMWARE_RESTART ends, and each command's refusal in it.
func isKlipperHalt(lower []byte) bool {
	for _, start := range [...]string{
		"// klipper state: shutdown", "// klipper state: not ready", "// printer is shutdown", "// printer is halted",
		"!! printer is shutdown", "!! shutdown due to", "!! lost communication with mcu",
	} {
		if wire.HasPrefix(lower, start) {
			return true
		}
	}
	return wire.HasPrefix(lower, "!! mcu '") && wire.ContainsAny(lower, "' shutdown")
}

// IsKlipperReady recognises what Klipper says when it has started, and also whenever anybody types STATUS.
func IsKlipperReady(line []byte) bool { return wire.HasPrefix(line, "// Klipper state: Ready") }

// isBoot recognises a restart. Noise from the reset may come before "start", or replace it.
func isBoot(line []byte) bool {
	if before, found := bytes.CutSuffix(line, []byte("start")); found {
		before = bytes.TrimPrefix(before, []byte("echo:"))
		return len(before) == 0 || before[len(before)-1] < ' ' || before[len(before)-1] > '~'
	}
	line = bytes.TrimLeft(bytes.TrimPrefix(line, []byte("echo:")), " ")
	return wire.HasPrefix(line, "Free Memory:") || string(line) == "Smoothie" || string(line) == "// Klipper state: Disconnect" ||
		string(line) == "!! Printer is not ready"
}

// Action returns the verb of "//action:paused filament_runout", or nil.
func Action(line []byte) []byte {
	rest, found := bytes.CutPrefix(line, []byte("//"))
	if !found {
		return nil
	}
	rest, found = bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte("action:"))
	if !found {
		return nil
	}
	verb, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
	return verb
}
