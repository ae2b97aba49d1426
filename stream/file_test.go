package stream_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/stream"
	"gproxy/stream/event"
	"gproxy/stream/queue"
)

// file streams lines as the session's owner does.
type file struct {
	r     *rig
	lines []string
	next  int
}

func beginFile(r *rig, lines []string) *file {
	r.events = nil
	r.s.BeginFile()
	return &file{r: r, lines: lines}
}

func (f *file) feed() (over bool) {
	r := f.r
	for ; r.s.Room() && f.next <= len(f.lines) && !r.stopped() && !r.saw(event.FileRefused); f.next++ {
		if f.next == len(f.lines) {
			r.s.Queue(queue.InOrder, "end", "G4 P0")
			continue
		}
		var l gcode.Line
		l.Parse([]byte(f.lines[f.next] + "\r\n"))
		r.s.Push(&l, f.next+1)
	}
	r.flush()
	return r.saw(event.Marked) || r.saw(event.FileRefused) || r.stopped()
}

// finish returns the event that tells how the file has ended.
func (f *file) finish() event.Event {
	f.r.t.Helper()
	f.r.until("the file ends", time.Hour, f.feed)
	return f.r.events[slices.IndexFunc(f.r.events, func(e event.Event) bool {
		return e.Kind == event.Marked || e.Kind == event.FileRefused || e.Kind == event.Reset || e.Kind == event.Failed || e.Kind == event.Halted
	})]
}

func TestAFileRunsToItsEndAndTheRewriterSeesItsComments(t *testing.T) {
	rewriter := &spy{}
	r := connectedRig(t, sim.Marlin(), stream.Config{Rewriter: rewriter})
	lines := []string{"; header", "", "g28 (home)", "N7 G1 X5 F600 ; first", "M110 N0", "M9999", "G1 X6"}
	if end := beginFile(r, lines).finish(); end.Kind != event.Marked || r.machine.State().Moving {
		r.fatalf("the job ended with %v, and the machine is %+v", end, r.machine.State())
	}
	r.ranExactly([]string{"G28", "G1 X5 F600", "G1 X6", "G4 P0"})
	if want := []string{"; header", "", "g28 (home)", "G1 X5 F600;first", "M9999", "G1 X6"}; !slices.Equal(rewriter.seen, want) {
		t.Errorf("the rewriter saw %q, want %q", rewriter.seen, want)
	}
	if r.oks() > 0 || !r.saw(event.Unknown) {
		t.Errorf("the host heard %q, and the events are %v", r.heard, r.events)
	}
}

func TestAnErrorStopsAFileAndLeavesGRBLUsable(t *testing.T) {
	for _, bad := range []string{"M106 S255", "G2 X10 Y0 I1 J0"} {
		r := connectedRig(t, sim.GRBL(), stream.Config{})
		end := beginFile(r, slices.Concat(curve(50, 5, 50, false), []string{bad}, curve(500, 1, 50, false))).finish()
		if end.Number != 51 || !strings.Contains(end.Text, bad) {
			r.fatalf("the job ended with %v, want it to name %s", end, bad)
		}
		r.until("the machine stands", time.Minute, func() bool { return r.s.Quiet() && !r.machine.State().Moving })
		if len(r.ran.Moves) > 51 {
			r.fatalf("%d moves ran, some from beyond %s", len(r.ran.Moves), bad)
		}
		if end := beginFile(r, []string{"G1 X1 F6000"}).finish(); end.Kind != event.Marked {
			r.fatalf("the next job ended with %v", end)
		}
	}
}

func TestAHeldTableStandsAndThenFinishes(t *testing.T) {
	for _, board := range []sim.Config{sim.GRBL(), sim.Marlin()} {
		r := connectedRig(t, board, stream.Config{})
		lines := curve(600, 0.5, 50, false)
		f := beginFile(r, lines)
		r.until("some moves", time.Minute, func() bool { return f.feed() || len(r.ran.Moves) > 100 })
		r.s.Hold(true)
		r.run(2*time.Second, f.feed)
		before := r.machine.State().Position
		r.run(10*time.Minute, f.feed)
		if r.machine.State().Position != before {
			r.fatalf("the table moved during the hold")
		}
		r.s.Hold(false)
		if end := f.finish(); end.Kind != event.Marked {
			r.fatalf("the job ended with %v", end)
		}
		r.ran.Commands = slices.DeleteFunc(r.ran.Commands, func(c string) bool { return !strings.HasPrefix(c, "G1") })
		r.ranExactly(lines)
	}
}

func TestAbortStopsGRBLWithoutAnAlarm(t *testing.T) {
	r := connectedRig(t, sim.GRBL(), stream.Config{})
	f := beginFile(r, curve(100, 50, 20, false))
	r.run(20*time.Second, f.feed)
	r.s.Abort()
	r.s.Hold(false)
	r.write("~")
	r.until("the table stands", 2*time.Second, func() bool { return r.s.Quiet() && !r.machine.State().Moving })
	if r.machine.State().Halted || r.stopped() {
		r.fatalf("the machine is %+v", r.machine.State())
	}
}

func TestAResetEndsAFile(t *testing.T) {
	for _, board := range []sim.Config{sim.GRBL(), sim.Marlin()} {
		r := connectedRig(t, board, stream.Config{})
		f := beginFile(r, curve(900, 0.3, 100, false))
		r.run(3*time.Second, f.feed)
		r.machine.Reset()
		if end := f.finish(); end.Kind != event.Reset {
			r.fatalf("the job ended with %v", end)
		}
		r.untilReady(time.Minute)
		if end := beginFile(r, []string{"G1 X1 F6000"}).finish(); end.Kind != event.Marked {
			r.fatalf("the next job ended with %v", end)
		}
	}
}

func TestAReportThatCrossesAnAbortsResetIsNoFeedHold(t *testing.T) {
	r := connectedRig(t, sim.GRBL(), stream.Config{})
	r.run(2*time.Second, beginFile(r, curve(100, 50, 20, false)).feed)
	r.tamper = func(p []byte) []byte {
		return bytes.Replace(p, []byte("Grbl "), []byte("<Hold:0|MPos:0,0,0>\r\nGrbl "), 1)
	}
	r.s.Abort()
	r.until("the table stands", 2*time.Second, func() bool { return r.s.Quiet() && !r.machine.State().Moving })
	if r.s.Activity().Held {
		r.fatalf("the table counts as held")
	}
}

func TestAReportThatCrossesAResumeIsNoFeedHold(t *testing.T) {
	r := connectedRig(t, sim.GRBL(), stream.Config{})
	r.s.Hold(true)
	r.s.Hold(false)
	r.tamper = func([]byte) []byte { return []byte("<Hold:0|MPos:0,0,0>\r\n") }
	r.s.Check()
	r.run(100*time.Millisecond, func() bool { return false })
	if r.s.Activity().Held {
		r.fatalf("the table counts as held")
	}
}
