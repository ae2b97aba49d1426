package stream_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/stream"
)

// file streams lines as a job of the session's owner.
type file struct {
	r     *rig
	lines []string
}

func beginFile(r *rig, lines []string) *file {
	r.t.Helper()
	if err := r.s.BeginJob(); err != nil {
		r.fatalf("the job does not begin: %v", err)
	}
	return &file{r, lines}
}

func (f *file) feed() (done bool) {
	s := f.r.s
	for ; s.Room() && len(f.lines) > 0; f.lines = f.lines[1:] {
		s.Push([]byte(f.lines[0] + "\r\n"))
	}
	if s.Room() {
		s.Drain()
		s.EndJob()
	}
	f.r.flush()
	done, _ = s.Job()
	return done
}

func (f *file) finish() error {
	f.r.t.Helper()
	f.r.until("the file ends", time.Hour, f.feed)
	_, err := f.r.s.Job()
	return err
}

func TestAFileRunsToItsEndAndTheRewriterSeesItsComments(t *testing.T) {
	rewriter := &spy{}
	r := connectedRig(t, sim.Marlin(), stream.Config{Rewriter: rewriter})
	lines := []string{"; header", "", "g28 (home)", "N7 G1 X5 F600 ; first", "M110 N0", "M9999", "G1 X6"}
	if err := beginFile(r, lines).finish(); err != nil || r.machine.State().Moving {
		r.fatalf("the job ended with %v, and the machine is %+v", err, r.machine.State())
	}
	r.ranExactly([]string{"G28", "G1 X5 F600", "G1 X6", "M400"})
	if want := []string{"; header", "", "g28 (home)", "G1 X5 F600;first", "M9999", "G1 X6"}; !slices.Equal(rewriter.seen, want) {
		t.Errorf("the rewriter saw %q, want %q", rewriter.seen, want)
	}
	if r.oks() > 0 || !r.noticed(stream.Warning) {
		t.Errorf("the host heard %q, and the notices are %v", r.heard, r.notices)
	}
}

func TestAnErrorStopsAFileAndLeavesGRBLUsable(t *testing.T) {
	for _, bad := range []string{"M106 S255", "G2 X10 Y0 I1 J0", "G1 X5 Y!"} {
		r := connectedRig(t, sim.GRBL(), stream.Config{})
		err := beginFile(r, slices.Concat(curve(50, 5, 50, false), []string{bad}, curve(500, 1, 50, false))).finish()
		if err == nil || !strings.Contains(err.Error(), bad) {
			r.fatalf("the job ended with %v, want it to name %s", err, bad)
		}
		r.until("the machine stands", time.Minute, func() bool { return r.s.Quiet() && !r.machine.State().Moving })
		if len(r.ran.Moves) > 51 {
			r.fatalf("%d moves ran, some from beyond %s", len(r.ran.Moves), bad)
		}
		if err := beginFile(r, []string{"G1 X1 F6000"}).finish(); err != nil {
			r.fatalf("the next job ended with %v", err)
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
		if r.run(10*time.Minute, f.feed); r.machine.State().Position != before {
			r.fatalf("the table moved during the hold")
		}
		r.s.Hold(false)
		if err := f.finish(); err != nil {
			r.fatalf("the job ended with %v", err)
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
	if err := f.finish(); !errors.Is(err, stream.ErrCancelled) || r.machine.State().Halted || r.stopped() {
		r.fatalf("the job ended with %v, and the machine is %+v", err, r.machine.State())
	}
}

func TestTheDisplaysRequestsReachAFilesSender(t *testing.T) {
	r := connectedRig(t, hostActions(), stream.Config{})
	f := beginFile(r, curve(900, 0.5, 50, false))
	r.run(4*time.Second, f.feed)
	r.machine.Trigger(sim.DisplayPause)
	r.until("the request to pause", time.Second, func() bool { return r.noticed(stream.PauseRequested) })
	r.wait(time.Minute)
	r.machine.Trigger(sim.DisplayResume)
	r.until("the request to resume", time.Second, func() bool { return r.noticed(stream.ResumeRequested) })
	if err := f.finish(); err != nil || r.movesRun() != 900 {
		r.fatalf("the job ended with %v after %d moves", err, r.movesRun())
	}
}

func TestAHostMayOnlyAskWhileAFileRuns(t *testing.T) {
	r := connectedRig(t, sim.Marlin(), stream.Config{})
	f := beginFile(r, curve(900, 0.5, 50, false))
	r.run(4*time.Second, f.feed)
	r.ask("M105")
	r.ask("G28")
	if err := f.finish(); err != nil || slices.Contains(r.ran.Commands, "G28") || !strings.HasPrefix(r.heard[len(r.heard)-2], "Error:") {
		r.fatalf("the job ended with %v", err)
	}
}

func TestAResetEndsAFile(t *testing.T) {
	for _, board := range []sim.Config{sim.GRBL(), sim.Marlin()} {
		r := connectedRig(t, board, stream.Config{})
		f := beginFile(r, curve(900, 0.3, 100, false))
		r.run(3*time.Second, f.feed)
		r.machine.Reset()
		if err := f.finish(); err == nil || !r.noticed(stream.ControllerReset) {
			r.fatalf("the job ended with %v", err)
		}
		r.until("the link is back", time.Minute, func() bool { return r.s.Phase() == stream.Ready })
		if err := beginFile(r, []string{"G1 X1 F6000"}).finish(); err != nil {
			r.fatalf("the next job ended with %v", err)
		}
	}
}
