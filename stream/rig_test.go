package stream_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/gcode/meatpack"
	"gproxy/stream"
	"gproxy/stream/event"
)

// tester is what the rig needs of testing.T and rapid.T.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

// rig joins a session to a simulated controller and a modelled host, in virtual time.
type rig struct {
	t       tester
	s       *stream.Session
	machine *sim.Machine
	ran     *sim.Record
	host    *sender
	strict  bool // no line may be credited before it has begun to run
	tamper  func(reply []byte) []byte
	garble  func(sent []byte) []byte

	heard   []string // by the host
	partial []byte
	events  []event.Event
	trace   []string // the latest traffic, for a failure's message
}

func newRig(t tester, board sim.Config, config stream.Config) *rig {
	r := &rig{t: t, s: stream.NewSession(config)}
	if board.OnCommand == nil {
		r.ran = board.Record()
	}
	r.machine = sim.New(board)
	t.Cleanup(r.machine.Close)
	r.s.ControllerOpened()
	r.s.HostOpened()
	return r
}

// connectedRig returns a rig whose host has been greeted, and whose record is empty.
func connectedRig(t tester, board sim.Config, config stream.Config) *rig {
	t.Helper()
	r := newRig(t, board, config)
	r.untilReady(5 * time.Minute)
	r.heard = nil
	if r.ran != nil {
		r.ran.Commands = nil
	}
	return r
}

func (r *rig) untilReady(limit time.Duration) {
	r.t.Helper()
	r.until("the controller is connected", limit, func() bool { return r.s.Phase() == stream.Ready })
}

func (r *rig) log(who string, p []byte) {
	const kept = 800
	if strings.Contains(who, "H") && r.host != nil && r.host.noise == nil && (who == "H>" || string(p) == "ok") {
		return
	}
	if len(r.trace) > 2*kept {
		r.trace = slices.Delete(r.trace, 0, kept)
	}
	text := strings.ReplaceAll(string(p), strings.Repeat("\b", 100), "<erase>")
	r.trace = append(r.trace, r.machine.Now().String()+" "+who+" "+strconv.Quote(text))
}

func (r *rig) fatalf(format string, args ...any) {
	r.t.Helper()
	r.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), strings.Join(r.trace[max(len(r.trace)-120, 0):], "\n"))
}

func (r *rig) write(text string) {
	r.log("H>", []byte(text))
	r.s.FromHost([]byte(text))
}

func (r *rig) flush() {
	if p := r.s.ToController(); len(p) > 0 {
		if r.garble != nil {
			p = r.garble(p)
		}
		r.log("P>", p)
		r.machine.Write(p)
	}
	r.partial = append(r.partial, r.s.ToHost()...)
	for {
		line, rest, found := bytes.Cut(r.partial, []byte("\n"))
		if !found {
			break
		}
		text := strings.TrimSuffix(string(line), "\r")
		r.log("<H", []byte(text))
		r.partial = rest
		if r.host != nil {
			r.host.hear(text, r.machine.Now())
		}
		if r.ran != nil {
			r.heard = append(r.heard, text)
		}
	}
	for e, ok := r.s.NextEvent(); ok; e, ok = r.s.NextEvent() {
		if e.Kind != event.Temperatures {
			r.log("!", []byte(string(e.Kind)+" "+e.Text))
			r.events = append(r.events, e)
		}
	}
}

// run goes on until done or for the time limit, and reports which.
func (r *rig) run(limit time.Duration, done func() bool) bool {
	end := r.machine.Now() + limit
	for r.flush(); !done(); r.flush() {
		if r.machine.Now() >= end {
			return false
		}
		next := end
		if r.machine.Next() != sim.Never {
			next = min(next, r.machine.Now()+20*time.Millisecond) // to see it come to rest
		}
		if due, ok := r.s.Deadline(); ok {
			next = min(next, due)
		}
		if r.host != nil {
			next = min(next, r.host.wakeAt())
		}
		reply := r.machine.Step(max(next, r.machine.Now()))
		r.s.Advance(r.machine.Now())
		if len(reply) > 0 {
			if r.tamper != nil {
				reply = r.tamper(reply)
			}
			r.log("C>", reply)
			r.s.FromController(reply)
		}
		if r.host != nil && r.host.wakeAt() <= r.machine.Now() {
			r.write(r.host.speak())
		}
	}
	return true
}

func (r *rig) until(what string, limit time.Duration, done func() bool) {
	r.t.Helper()
	if !r.run(limit, done) {
		r.fatalf("not within %v: %s", limit, what)
	}
}

func (r *rig) wait(d time.Duration) { r.run(d, func() bool { return false }) }

func (r *rig) saw(kind event.Kind) bool {
	return slices.ContainsFunc(r.events, func(n event.Event) bool { return n.Kind == kind })
}

// stopped reports whether the session has said that the job cannot go on.
func (r *rig) stopped() bool {
	return r.saw(event.Failed) || r.saw(event.Reset) || r.saw(event.Halted)
}

func (r *rig) finished() bool { return r.host.finished() && r.s.Quiet() && !r.machine.State().Moving }

// stream has the host send its lines to the end.
func (r *rig) stream(host *sender) {
	r.t.Helper()
	r.host = host
	// An ok credited to the wrong line would end M400 early, and put two lines in flight.
	credited, started, seen := r.s.Counters().Lines, int64(0), len(r.ran.Commands)
	r.until("the job ends", time.Hour, func() bool {
		for ; r.strict && seen < len(r.ran.Commands); seen++ {
			if meaning(r.ran.Commands[seen]) != "" {
				started++
			}
		}
		if r.strict && r.s.Counters().Lines-credited > started {
			r.fatalf("a line was credited before it ran")
		}
		return r.finished() || r.stopped()
	})
	if r.stopped() {
		r.fatalf("the job was stopped")
	}
}

// ask sends one line as the host, and waits for its ok.
func (r *rig) ask(line string) {
	r.t.Helper()
	before := r.oks()
	r.write(line + "\n")
	r.until("the ok to "+line, 10*time.Minute, func() bool { return r.oks() > before })
}

func (r *rig) oks() int {
	return len(slices.DeleteFunc(slices.Clone(r.heard), func(line string) bool { return !strings.HasPrefix(line, "ok") }))
}

// ranExactly checks that the controller ran these commands and, apart from gproxy's questions, no others.
func (r *rig) ranExactly(want []string) {
	r.t.Helper()
	got, want := meanings(r.ran.Commands), meanings(want)
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			r.fatalf("%d commands ran of %d; from number %d on they are %q, want %q", len(got), len(want), i,
				got[i:min(i+3, len(got))], want[i:min(i+3, len(want))])
		}
	}
}

func meanings(commands []string) []string {
	var all []string
	for _, command := range commands {
		if m := meaning(command); m != "" {
			all = append(all, m)
		}
	}
	return all
}

// meaning spells a command in one way. It is empty for one that does nothing: a question, or debris.
func meaning(command string) string {
	var l gcode.Line
	l.Parse([]byte(command))
	const highestCode = 999
	if l.Code.Letter() == gcode.Blank || l.Code.Letter() == gcode.T || l.Code.Number() > highestCode ||
		l.Code == gcode.M|105 || l.Code == gcode.M|110 || command[0] != byte(l.Code>>24) {
		return ""
	}
	if !l.Readable() || l.Code.TakesText() {
		return command
	}
	text := l.Code.Append(nil)
	for letter := byte('A'); letter <= 'Z'; letter++ {
		if value, ok := l.Value(letter); ok {
			text = gcode.Word{Letter: letter, Value: value, Decimals: 6}.Append(append(text, ' '))
		}
	}
	return string(text)
}

// sender is a model of a host.
type sender struct {
	lines    []string
	numbered bool
	window   int           // lines ahead of their oks, beyond the first
	think    time.Duration // between a reply and the next line
	// likePrintcore starts with N-1, and sends a line for a request to resend as well as for its ok.
	likePrintcore bool
	freeze        time.Duration // in every 2 s
	noise         *sim.Noise
	packer        *meatpack.Encoder

	next     int
	begun    bool
	inFlight int
	readyAt  time.Duration
	rewound  bool
	errors   []string
}

func (h *sender) finished() bool { return h.next >= len(h.lines) && h.inFlight == 0 }

func (h *sender) firstNumber() int {
	if h.likePrintcore {
		return 0
	}
	return 1
}

func (h *sender) wakeAt() time.Duration {
	if h.next >= len(h.lines) || h.inFlight > h.window {
		return sim.Never
	}
	const period = 2 * time.Second
	if into := h.readyAt % period; into < h.freeze && h.next > 0 {
		return h.readyAt - into + h.freeze
	}
	return h.readyAt
}

func (h *sender) speak() string {
	h.inFlight++
	line := h.lines[h.next]
	switch {
	case h.numbered && !h.begun && h.likePrintcore:
		line = numbered(-1, "M110")
	case h.numbered && !h.begun:
		line = numbered(0, "M110 N0")
	case h.numbered:
		line = numbered(h.next+h.firstNumber(), line)
		fallthrough
	default:
		h.next++
	}
	h.begun = true
	if h.noise != nil {
		return string(h.noise.Append(nil, []byte(line+"\n")))
	}
	if h.packer != nil {
		return string(h.packer.Append(nil, []byte(line+"\n")))
	}
	return line + "\n"
}

func (h *sender) hear(line string, now time.Duration) {
	wanted, isResend := strings.CutPrefix(line, "Resend: ")
	switch {
	case isResend:
		number, _ := strconv.Atoi(wanted)
		h.next, h.inFlight, h.rewound = number-h.firstNumber(), 1, true
		if h.likePrintcore {
			h.inFlight = 0
		}
	case strings.HasPrefix(line, "ok"):
		h.inFlight = max(h.inFlight-1, 0)
	case strings.HasPrefix(line, "error:"):
		h.errors, h.inFlight = append(h.errors, line), h.inFlight-1
	case strings.HasPrefix(line, "Error:") && !strings.Contains(line, "Last Line"):
		h.errors = append(h.errors, line)
		return
	default:
		return
	}
	h.readyAt = now + h.think
}

func numbered(number int, command string) string {
	framed := "N" + strconv.Itoa(number) + " " + command
	return framed + "*" + strconv.Itoa(int(gcode.XOR([]byte(framed))))
}

// curve returns moves around a circle. Each is different, so that one run twice or left out shows.
func curve(count int, stepMM, speedMMS float64, extrudes bool) []string {
	const radiusMM = 40
	lines := make([]string, count)
	for i := range lines {
		sin, cos := math.Sincos(float64(i) * stepMM / radiusMM)
		lines[i] = fmt.Sprintf("G1 X%.3f Y%.3f", 100+radiusMM*cos, 100+radiusMM*sin)
		if extrudes {
			lines[i] += fmt.Sprintf(" E%.5f", 0.01+float64(i%997)*1e-5)
		}
	}
	lines[0] += fmt.Sprintf(" F%.0f", speedMMS*60)
	return lines
}

// printJob is a curve too fast for the link, with a slicer's settings and barriers among its moves.
func printJob(moves int) []string {
	lines := []string{"M302 P1", "M83", "M201 X9000 Y9000", "M204 P9000 T9000", "M205 B0"}
	others := []string{"M106 S128", "M73 P5", "M204 P8000", "M114", "G92 E0", "M117 layer 2", "M400", "M107"}
	for i, move := range curve(moves, 0.3, 150, true) {
		lines = append(lines, move)
		if i%61 == 60 {
			lines = append(lines, others[i/61%len(others)])
		}
	}
	return lines
}

// closer keeps thousands of finished machines from waiting for the end of the test.
type closer struct{ *testing.T }

func (closer) Cleanup(func()) {}
