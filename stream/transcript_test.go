package stream_test

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/stream"
	"gproxy/stream/event"
	"gproxy/stream/queue"
)

// TestTranscripts plays the conversations in testdata. Each line is one of:
//
//	case NAME BOARD   starts afresh, connected to one of boards and with a greeted host
//	H> text           the host sends a line      <H text   the host is sent one
//	C> text           the controller sends one   P> text   the controller is sent one
//	! kind            a event has been given
//	F> text           the owner pushes a line of a file
//	wait 200ms        time passes
//	do action         one of actions
//
// Nothing may be sent that is not listed. Text has Go's escapes, ends in \c if
// it has no line ending, and may hold <erase>, or *? for the right checksum.
// A staged line ends in *?<staged>, and <commit> is the digit that it lacks.
func TestTranscripts(t *testing.T) {
	paths, err := filepath.Glob("testdata/*/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no transcripts: %v", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			var c *conversation
			for i, line := range strings.Split(string(text)+"case", "\n") {
				verb, rest, _ := strings.Cut(line, " ")
				if c != nil {
					c.where = path + ":" + strconv.Itoa(i+1)
				}
				switch {
				case verb == "" || verb == "#":
				case verb != "case":
					c.play(verb, rest)
				default:
					if c != nil {
						c.expectNothingMore()
					}
					if _, board, named := strings.Cut(rest, " "); named {
						c = newConversation(t, board)
					}
				}
			}
		})
	}
}

// boards are what each controller says to the questions asked on connecting, beyond ok.
var boards = map[string]map[string]string{
	"marlin":     {"M115": "FIRMWARE_NAME:Marlin 2.1.2.7\nCap:SDCARD:0\nok"},
	"staging":    {"M115": "FIRMWARE_NAME:Marlin 2.1.2.7\nCap:SDCARD:0\nok", "@A\b@7": "echo:Unknown command: \"@@7\"\nok"},
	"prusa":      {"M115": "FIRMWARE_NAME:Prusa-Firmware 3.13.2 based on Marlin\nCap:SDCARD:0\nok"},
	"duet":       {"M115": "FIRMWARE_NAME: RepRapFirmware for Duet 3 MB6HC FIRMWARE_VERSION: 3.5.1\nCap:SDCARD:0\nok"},
	"klipper":    {"M115": "ok FIRMWARE_NAME:Klipper FIRMWARE_VERSION:v0.12.0"},
	"smoothie":   {"?": "<Idle|MPos:0,0,0>", "M115": "FIRMWARE_NAME:Smoothieware, FIRMWARE_URL:http%3A//smoothieware.org\nCap:SDCARD:0\nok"},
	"repetier":   {"M115": "ok 9001\nFIRMWARE_NAME:Repetier_1.0.4\nCap:SDCARD:0", "M105": "ok\nT:20.0 /0 B:20.0 /0"},
	"nameless":   {"N8000": "Resend: 9002\nok"},
	"heaterless": {"M115": "FIRMWARE_NAME:Marlin 2.1.2.7\nCap:SDCARD:0\nok", "M105": "echo:Unknown command: \"M105\"\nok"},
	"chatty":     {"M115": "FIRMWARE_NAME:Marlin 2.1.2.7\nCap:SDCARD:0\nok", "": "ok"},
	"terse":      {"M115": "FIRMWARE_NAME:Marlin 2.1.2.7\nCap:SDCARD:0\nok", "M105": "ok"},
	"grbl":       {"?": "<Idle|MPos:0.000,0.000,0.000|FS:0,0>", "$I": "[VER:1.1h.20190830:]\n[OPT:V,15,128]\nok"},
	"grblhal":    {"?": "<Idle|MPos:0.000,0.000,0.000|FS:0,0>", "$I": "[VER:1.1f.20260817:]\n[FIRMWARE:grblHAL]\nok"},
	"none":       nil,
}

var actions = map[string]func(*stream.Session){
	"unplug":  func(s *stream.Session) { s.ControllerClosed(os.ErrClosed) },
	"plug":    (*stream.Session).ControllerOpened,
	"close":   (*stream.Session).HostClosed,
	"open":    (*stream.Session).HostOpened,
	"flush":   (*stream.Session).HostFlushed,
	"retract": (*stream.Session).HostRetracted,
	"stop":    (*stream.Session).Stop,
	"cut":     func(s *stream.Session) { s.SetLimits(motion.Limits{PlannerBlocks: 13}); s.CutStrokes(true) },
	"faster": func(s *stream.Session) {
		s.ChangeFeeds(func(_ queue.StrokeKind, feedMMS float64) float64 { return 2 * feedMMS })
	},
	"hold":    func(s *stream.Session) { s.Hold(true) },
	"release": func(s *stream.Session) { s.Hold(false) },
	"cancel":  func(s *stream.Session) { s.Abort(); s.CancelHost() },
	"restart": func(s *stream.Session) { s.Restart() },
	"relay":   func(s *stream.Session) { _ = s.SetRelay(true) },
}

type conversation struct {
	t        testing.TB
	s        *stream.Session
	board    map[string]string
	where    string
	withheld string // of the line last staged
	now      time.Duration

	toHost, toController []byte
	events               []string
}

func newConversation(t testing.TB, board string) *conversation {
	answers, known := boards[board]
	if !known {
		t.Fatalf("no board is called %q", board)
	}
	c := &conversation{t: t, s: stream.NewSession(stream.Config{}), board: answers}
	c.s.HostOpened()
	c.s.ControllerOpened()
	c.collect()
	if answers != nil {
		c.connect()
		c.toHost = nil
	}
	return c
}

// connect answers the session's questions until it is ready.
func (c *conversation) connect() {
	for tries := 0; c.s.Phase() != stream.Ready; tries++ {
		if tries > 1000 {
			c.t.Fatalf("%s: the session does not connect", c.where)
		}
		asked := string(c.toController)
		c.toController = nil
		for line := range strings.Lines(asked) {
			c.s.FromController([]byte(c.answer(line)))
		}
		c.pass(time.Millisecond * 5)
	}
}

func (c *conversation) answer(line string) string {
	var l gcode.Line
	l.Parse([]byte(line))
	for _, key := range []string{"N" + strconv.Itoa(l.Number), string(l.Command())} {
		if answer, ok := c.board[key]; ok {
			return answer + "\n"
		}
	}
	switch {
	case l.Code == gcode.M|27:
		return "Not SD printing\nok\n"
	case l.Code == gcode.M|105:
		return "ok T:20.0 /0.0\n"
	case l.Code == gcode.Blank || line[0] == '?' || line[0] == '\b':
		return ""
	}
	return "ok\n"
}

func (c *conversation) collect() {
	c.toHost = append(c.toHost, bytes.ReplaceAll(c.s.ToHost(), []byte("\r\n"), []byte("\n"))...)
	c.toController = append(c.toController, c.s.ToController()...)
	for e, ok := c.s.NextEvent(); ok; e, ok = c.s.NextEvent() {
		c.events = append(c.events, string(e.Kind))
	}
}

func (c *conversation) pass(d time.Duration) {
	c.now += d
	for due, ok := c.s.Deadline(); ok && due <= c.now; due, ok = c.s.Deadline() {
		c.s.Advance(due)
	}
	c.s.Advance(c.now)
	c.collect()
}

var framed = regexp.MustCompile(`N-?\d+[^*\n]*\*\?`)

func (c *conversation) bytesOf(text string) []byte {
	text, unended := strings.CutSuffix(text, `\c`)
	text, err := strconv.Unquote(`"` + strings.ReplaceAll(text, `"`, `\"`) + `"`)
	if err != nil {
		c.t.Fatalf("%s: %v", c.where, err)
	}
	text = framed.ReplaceAllStringFunc(text, func(line string) string {
		line = strings.TrimSuffix(line, "*?")
		return line + "*" + strconv.Itoa(int(gcode.XOR([]byte(line))))
	})
	text = strings.ReplaceAll(text, "<commit>", c.withheld)
	if body, staged := strings.CutSuffix(text, "<staged>"); staged {
		text, c.withheld, unended = body[:len(body)-1], body[len(body)-1:], true
	}
	text = strings.ReplaceAll(text, "<erase>", strings.Repeat("\b", 100))
	if !unended {
		text += "\n"
	}
	return []byte(text)
}

func (c *conversation) play(verb, rest string) {
	switch verb {
	case "<H":
		c.expect("host", &c.toHost, rest)
	case "P>":
		c.expect("controller", &c.toController, rest)
	case "!":
		i := slices.Index(c.events, rest)
		if i < 0 {
			c.t.Fatalf("%s: the events are %q, want %s", c.where, c.events, rest)
		}
		c.events = slices.Delete(c.events, i, i+1)
	default:
		c.expectNothingMore()
		c.act(verb, rest)
		c.collect()
	}
}

func (c *conversation) act(verb, rest string) {
	pause, notDuration := time.ParseDuration(rest)
	switch {
	case verb == "H>":
		c.s.FromHost(c.bytesOf(rest))
	case verb == "F>":
		var l gcode.Line
		l.Parse(c.bytesOf(rest))
		c.s.Push(&l, 1)
	case verb == "C>":
		c.s.FromController(c.bytesOf(rest))
	case verb == "wait" && notDuration == nil:
		c.pass(pause)
	case verb == "do" && rest == "connect":
		c.connect()
	case verb == "do" && actions[rest] != nil:
		actions[rest](c.s)
	default:
		c.t.Fatalf("%s: cannot %s %s", c.where, verb, rest)
	}
}

func (c *conversation) expect(side string, sent *[]byte, text string) {
	want := c.bytesOf(text)
	rest, found := bytes.CutPrefix(*sent, want)
	if !found {
		c.t.Fatalf("%s: the %s was sent %q, want %q", c.where, side, *sent, want)
	}
	*sent = rest
}

func (c *conversation) expectNothingMore() {
	if len(c.toHost)+len(c.toController) > 0 {
		c.t.Fatalf("%s: before this line, the host was also sent %q and the controller %q", c.where, c.toHost, c.toController)
	}
	for _, grave := range []event.Kind{event.Failed, event.Reset, event.Halted, event.Error, event.FileRefused} {
		if slices.Contains(c.events, string(grave)) {
			c.t.Fatalf("%s: before this line, there was a event of %v", c.where, grave)
		}
	}
}
