package stream

import (
	"bytes"
	"math"
	"strconv"
)

// replyKind sorts the lines that a controller of the Marlin family sends.
type replyKind uint8

const (
	replyText        replyKind = iota // anything else; it is relayed
	replyOK                           //
	replyResend                       // number is the line wanted
	replyLineError                    // a damaged or misnumbered line; number is the last good one
	replyError                        // any other error
	replyHalt                         //
	replyUnknown                      // rest is the command that was not understood
	replyBusy                         //
	replyTemperature                  //
	replyWait                         //
	replyStart                        // the controller has just booted
	replyJunk                         // a damaged ok or request, which no host may see
)

// reply is one line from the controller.
type reply struct {
	kind   replyKind
	number int    // -1 if there is none
	rest   []byte // of an ok: what follows its line number and buffer counts
}

func parseReply(line []byte) reply {
	if string(line) == "ok" {
		return reply{kind: replyOK, number: -1}
	}
	line = bytes.TrimSpace(line)
	r := reply{number: -1}
	switch {
	case string(line) == "ok" || hasPrefix(line, "ok "):
		return parseOK(bytes.TrimSpace(line[2:]))
	case hasPrefixFold(line, "resend") || hasPrefix(line, "rs "):
		if r.kind, r.number = replyResend, firstNumber(line); r.number < 0 {
			r.kind = replyJunk
		}
	case hasPrefix(line, "echo:busy:") || hasPrefix(line, "busy:"):
		r.kind = replyBusy
	case isTemperatures(line):
		r.kind = replyTemperature
	case string(line) == "wait":
		r.kind = replyWait
	case isBoot(line):
		r.kind = replyStart
	case hasPrefixFold(bytes.TrimPrefix(line, []byte("echo:")), "unknown command"):
		_, r.rest, _ = bytes.Cut(line, []byte(`"`))
		r.kind, r.rest = replyUnknown, bytes.TrimSuffix(r.rest, []byte(`"`))
	case isJunk(line):
		r.kind = replyJunk
	default:
		return parseComplaint(line)
	}
	return r
}

// isJunk recognises a damaged ok or request. Some hosts look for those words anywhere in a line.
func isJunk(line []byte) bool {
	if len(line) <= len("okok") {
		return !hasPrefix(line, "!!")
	}
	return hasPrefix(line, "ok") || hasPrefix(line[1:], "ok ") || hasPrefix(line[1:], "Resend:") || hasPrefix(line, "skip ")
}

// parseOK reads ADVANCED_OK's "N5 P15 B3" and Repetier's "5".
func parseOK(rest []byte) reply {
	r := reply{kind: replyOK, number: -1}
	for len(rest) > 0 {
		field, after, _ := bytes.Cut(rest, []byte(" "))
		digits := bytes.TrimLeft(field, "NPB")
		if len(digits) == 0 || len(bytes.TrimLeft(digits, "-0123456789")) > 0 {
			break
		}
		if field[0] != 'P' && field[0] != 'B' {
			r.number = firstNumber(digits)
		}
		rest = bytes.TrimLeft(after, " ")
	}
	r.rest = rest
	return r
}

func parseComplaint(line []byte) reply {
	lower := bytes.ToLower(line)
	r := reply{number: -1}
	isError := hasPrefix(lower, "error") || hasPrefix(lower, "!!") || hasPrefix(lower, "fatal:")
	if _, number, found := bytes.Cut(lower, []byte("last line:")); found && !hasPrefix(lower, "echo:") {
		return reply{kind: replyLineError, number: firstNumber(number)}
	}
	switch {
	case string(lower) == "!!" || hasPrefix(lower, "fatal:") || hasPrefix(lower, "// klipper state: shutdown") ||
		isError && containsAny(lower, "kill()", "halted", "stopped", "stop called", "shutdown", "thermal runaway", "heating failed"):
		r.kind = replyHalt
	case containsAny(lower, "full rx buffer") ||
		isError && containsAny(lower, "checksum", "line number", "expected line", "format error") && !containsAny(lower, "eeprom"):
		r.kind = replyLineError
	case isError:
		r.kind = replyError
	}
	return r
}

// isBoot recognises a restart. Noise from the reset may come before "start", or replace it.
func isBoot(line []byte) bool {
	if before, found := bytes.CutSuffix(line, []byte("start")); found {
		before = bytes.TrimPrefix(before, []byte("echo:"))
		return len(before) == 0 || before[len(before)-1] < ' ' || before[len(before)-1] > '~'
	}
	line = bytes.TrimLeft(bytes.TrimPrefix(line, []byte("echo:")), " ")
	return hasPrefix(line, "Free Memory:") || string(line) == "Smoothie" || string(line) == "// Klipper state: Ready"
}

func isTemperatures(text []byte) bool {
	return hasPrefix(text, "T:") || hasPrefix(text, "T0:") || hasPrefix(text, "B:")
}

// parseTemperatures reads "T:210.0 /215.0 B:60.0 /60.0 @:0".
func parseTemperatures(text []byte) Temperatures {
	var t Temperatures
	if t.NozzleC, t.NozzleTargetC = heaterReading(text, "T:"); math.IsNaN(t.NozzleC) {
		t.NozzleC, t.NozzleTargetC = heaterReading(text, "T0:")
	}
	t.BedC, t.BedTargetC = heaterReading(text, "B:")
	return t
}

func heaterReading(text []byte, label string) (nowC, targetC float64) {
	rest, found := bytes.CutPrefix(text, []byte(label))
	if !found {
		_, rest, _ = bytes.Cut(text, []byte(" "+label))
	}
	nowC, rest = leadingDecimal(rest)
	if rest, found = bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte("/")); !found {
		return nowC, math.NaN()
	}
	targetC, _ = leadingDecimal(rest)
	return nowC, targetC
}

func leadingDecimal(text []byte) (float64, []byte) {
	text = bytes.TrimLeft(text, " ")
	rest := bytes.TrimLeft(text, "-.0123456789")
	value, err := strconv.ParseFloat(string(text[:len(text)-len(rest)]), 64)
	if err != nil {
		return math.NaN(), rest
	}
	return value, rest
}

// action returns the verb of "//action:paused filament_runout", or nil.
func action(line []byte) []byte {
	rest, found := bytes.CutPrefix(line, []byte("//"))
	if !found {
		return nil
	}
	if rest, found = bytes.CutPrefix(bytes.TrimLeft(rest, " "), []byte("action:")); !found {
		return nil
	}
	verb, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
	return verb
}
