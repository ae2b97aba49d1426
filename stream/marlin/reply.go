package marlin

import (
	"regexp"
	"strings"
	"sync"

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
	ReplyJunk                         // a damaged ok or request, which would mislead a host
)

// Reply is one line from the controller.
type Reply struct {
	Kind   ReplyKind
	Text   string // the whole of it
	Number int    // -1 if there is none
	Rest   string // of an ok: what follows its line number and buffer counts
}

// replyPatterns are tried in order, and the first that matches gives the kind. A group holds the Number or the Rest.
var replyPatterns = [...]struct {
	kind    ReplyKind
	holds   string // in any case; it rules most lines out far faster than a pattern can
	pattern func() *regexp.Regexp
}{
	{ReplyResend, "", lazy(`^(?:(?i:resend)|rs )\D*(\d{1,9})(?:\D|$)`)},
	{ReplyJunk, "", lazy(`^(?:(?i:resend)|rs )`)},
	{ReplyBusy, "busy:", lazy(`^(?:echo:)?busy:`)},
	{ReplyTemperature, "", temperatures},
	{ReplyWait, "wait", lazy(`^wait$`)},
	// Noise from the reset may come before "start", or replace it.
	{ReplyStart, "start", lazy(`(?:^|^echo:|[^ -~])start$`)},
	{ReplyStart, "", lazy(`^(?:(?:echo: *)?Free Memory:|Smoothie$|// Klipper state: Disconnect$|!! Printer is not ready$)`)},
	{ReplyUnknown, "unknown command", lazy(`^(?:echo:)?[/ ]*(?i:unknown command)[^"]*"?(.*?)"?$`)},
	// Klipper's state that only FIRMWARE_RESTART ends, and each command's refusal in it.
	{ReplyHalt, "// ", lazy(`(?i)^// (?:klipper state: (?:shutdown|not ready)|printer is (?:shutdown|halted))`)},
	{ReplyHalt, "!!", lazy(`(?i)^!!(?:$| printer is shutdown| shutdown due to| lost communication with mcu| mcu '.*' shutdown)`)},
	{ReplyError, "!!", lazy(`^!!`)}, // Klipper's, in anybody's words
	// Some hosts look for "ok" and "Resend" anywhere in a line.
	{ReplyJunk, "", lazy(`^(?:.{0,4}$|ok|.ok |.Resend:|skip )`)},
	{ReplyText, "last line:", lazy(`(?i)^echo:`)},
	{ReplyLineError, "last line:", lazy(`(?i)last line:(.*)`)},
	{ReplyHalt, "fatal:", lazy(`(?i)^fatal:`)},
	{ReplyHalt, "error", lazy(`(?i)^error.*(?:kill\(\)|halted|stopped|stop called|shutdown|thermal runaway|heating failed)`)},
	{ReplyError, "eeprom", lazy(`(?i)^error`)},
	{ReplyLineError, "full rx buffer", lazy(``)},
	{ReplyLineError, "error", lazy(`(?i)^error.*(?:checksum|line number|expected line|format error)`)},
	{ReplyError, "error", lazy(`(?i)^error`)},
}

// lazy compiles a pattern when it is first used, so that commands with no link start no slower.
func lazy(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// ParseReply sorts a line.
func ParseReply(line string) Reply {
	if line == "ok" {
		return Reply{Kind: ReplyOK, Text: line, Number: -1}
	}
	r := Reply{Text: line, Number: -1}
	line = strings.TrimSpace(line)
	if line == "ok" || strings.HasPrefix(line, "ok ") {
		r.Kind = ReplyOK
		r.Number, r.Rest = parseOK(strings.TrimSpace(line[len("ok"):]))
		return r
	}
	lower := strings.ToLower(line)
	for _, p := range &replyPatterns {
		if !strings.Contains(lower, p.holds) {
			continue
		}
		if match := p.pattern().FindStringSubmatch(line); match != nil {
			r.Kind, r.Rest = p.kind, strings.Join(match[1:], "")
			break
		}
	}
	if r.Kind == ReplyResend || r.Kind == ReplyLineError {
		r.Number = wire.FirstNumber(r.Rest)
	}
	return r
}

// parseOK reads ADVANCED_OK's "N5 P15 B3" and Repetier's "5".
func parseOK(fields string) (number int, rest string) {
	for number = -1; fields != ""; fields = strings.TrimLeft(rest, " ") {
		var field string
		field, rest, _ = strings.Cut(fields, " ")
		digits := strings.TrimLeft(field, "NPB")
		if digits == "" || strings.TrimLeft(digits, "-0123456789") != "" {
			break
		}
		if field[0] != 'P' && field[0] != 'B' {
			number = wire.FirstNumber(digits)
		}
	}
	return number, fields
}

var resemblesProtocol = lazy(`^.?[ok].?$|ok|^rs|.{5}|[^ -~]`)

// mayBeAnswer reports whether junk is junk only for being short, like the "0.40" that gives a nozzle's size.
func (r Reply) mayBeAnswer() bool { return !resemblesProtocol().MatchString(r.Text) }

// Restarted reports whether it shows that a controller which was halted, or not yet known, has started.
// Klipper also says that it is ready whenever anybody types STATUS, so a running link must not go by that.
func (r Reply) Restarted() bool {
	return r.Kind == ReplyStart || strings.HasPrefix(r.Text, "// Klipper state: Ready")
}

// Blocks reports whether a command keeps the controller busy, and whether that waits for the user.
func (r Reply) Blocks() (blocks, forUser bool) {
	heats := r.Kind == ReplyTemperature && strings.Contains(r.Text, " W:")
	return r.Kind == ReplyBusy || heats, r.Kind == ReplyBusy && strings.Contains(r.Text, "paused for user")
}

var action = lazy(`^// *action:\s*(\S+)`)

// Action returns the verb of "//action:paused filament_runout", or "".
func (r Reply) Action() string {
	if match := action().FindStringSubmatch(r.Text); match != nil {
		return match[1]
	}
	return ""
}
