package stream_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream"
	"gproxy/stream/queue"
)

var fuzzBoards = []string{"marlin", "staging", "prusa", "duet", "klipper", "repetier", "nameless", "grbl", "none"}

// FuzzSession plays any bytes from both sides, with time passing and the owner
// interfering. Each part of the script starts with a byte that says whose turn it is.
func FuzzSession(f *testing.F) {
	const moves = "HG92 X0\n|Cok\n|HG1 X1 F9000\nG1 X2\nG1 X3\n|"
	for board := range fuzzBoards {
		for _, script := range []string{
			moves + "CError:checksum mismatch, Last Line: 1002\nResend: 1003\nok\n|t|Cecho:Unknown command: \"@@1\"\nok\n|T",
			moves + "C//action:paused\n|HM105\nM108\nM24\n|C//action:cancel\nstart\n|T",
			moves + "Cerror:2\nALARM:1\n<Idle|Bf:15,128>\n|H\x18?(a)\n|CGrbl 1.1h\n|t",
			"c|" + moves + "HG1 X90 F600\n|c|Cok\nX:1 Y:2\nTT::2.12.1 //00\n<Idle|MPos:1,2|WCO:1,1>\n|T",
			"HN-1 M110*15\nN0 M28 a*1\n\xff\xff\xfb|o|j|Cok T:1 /2\nResend: 1\n|h|d|a|u|T",
		} {
			f.Add(uint8(board), script)
		}
	}
	f.Fuzz(func(t *testing.T, board uint8, script string) {
		c := newConversation(t, fuzzBoards[int(board)%len(fuzzBoards)])
		for part := range strings.SplitSeq(script, "|") {
			if part != "" {
				c.fuzz(part[0], []byte(part[1:]))
			}
			c.collect()
			if !utf8.Valid(c.toHost) {
				t.Fatalf("the host was sent %q", c.toHost)
			}
		}
		c.pass(time.Hour)
	})
}

func (c *conversation) fuzz(turn byte, p []byte) {
	s := c.s
	switch turn {
	case 'H':
		s.FromHost(p)
	case 'C':
		s.FromController(p)
	case 't':
		c.pass(100 * time.Millisecond)
	case 'T':
		c.pass(5 * time.Second)
	case 'o':
		s.HostClosed()
		s.HostOpened()
	case 'u':
		s.ControllerClosed(nil)
		s.ControllerOpened()
	case 'j':
		var l gcode.Line
		for line := range bytes.Lines(p) {
			l.Parse(line)
			if stream.CheckLine(&l, 1, dialect.GRBL) == nil {
				s.Push(&l, 1)
			}
		}
	case 'c':
		s.CutStrokes(true)
		s.ChangeFeeds(func(queue.StrokeKind, float64) float64 { return 10 })
	case 'h':
		s.Preempt(len(p) > 0)
		s.Queue(queue.Ahead, "cold", "M104 S0")
	case 'd':
		s.Hold(len(p) > 0)
	case 'a':
		s.Abort()
	}
}

// FuzzMoveSpelling checks that a move means on the wire what it meant from the host.
func FuzzMoveSpelling(f *testing.F) {
	for _, words := range []string{"X10.500 Y-0.050 E.80", "y0 x010 f600.", "X+1.0 (note) E-0.0", "Z100 X-.0"} {
		f.Add(words)
	}
	f.Fuzz(func(t *testing.T, words string) {
		var l gcode.Line
		l.Parse([]byte("G1 " + words))
		if !l.Readable() || len(l.More()) > 0 || l.Checksum != gcode.ChecksumNone || len(words) > 50 ||
			strings.ContainsFunc(words, func(r rune) bool { return r < ' ' || r > '~' || r == '*' }) {
			t.Skip()
		}
		r := connectedRig(t, sim.Marlin(), stream.Config{})
		lines := []string{"G92 X0 Y0 Z0 E0", "G1 F600", "M400", string(l.Raw)}
		r.write(strings.Join(lines, "\n") + "\n")
		r.wait(time.Second)
		r.ranExactly(slices.Replace(lines, 3, 4, strings.ToUpper(string(l.AppendCommand(nil)))))
	})
}
