package stream_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream"
	"gproxy/stream/event"
	"gproxy/stream/queue"
)

// spy is a rewriter that puts a fan command before every tenth line.
type spy struct {
	queue.Unchanged
	seen     []string
	discards int
}

func (r *spy) Rewrite(dst []byte, line *gcode.Line) []byte {
	r.seen = append(r.seen, strings.TrimSpace(string(line.Raw)))
	if len(r.seen)%10 == 0 {
		dst = append(dst, "M106 S9 ; inserted\r\n"...)
	}
	return append(dst, line.Raw...)
}

func (r *spy) Reset(*dialect.Dialect) { r.seen = nil }
func (r *spy) Discard()               { r.discards++ }

// eachMarlin runs a test on the builds that differ in how they can be interrupted.
func eachMarlin(t *testing.T, test func(*testing.T, sim.Config)) {
	for name, build := range map[string]func(*sim.Build){
		"stock":            func(*sim.Build) {},
		"emergency parser": func(b *sim.Build) { b.EmergencyParser, b.AdvancedOK = true, true },
		"no backspace":     func(b *sim.Build) { b.NoBackspace = true },
	} {
		board := sim.Marlin()
		board.Build.HostActions, board.Build.SDCard = true, true
		build(&board.Build)
		t.Run(name, func(t *testing.T) { test(t, board) })
	}
}

// fullRig returns a rig in the middle of a job, with all the motion held that it may hold.
func fullRig(t *testing.T, board sim.Config) (*rig, *spy, []string) {
	t.Helper()
	rewriter := &spy{}
	r := connectedRig(t, board, stream.Config{Rewriter: silent{rewriter}})
	lines := append([]string{"M302 P1", "M83", "M104 S200", "M140 S60"}, curve(1500, 0.3, 100, true)...)
	r.host = &sender{lines: lines, numbered: true, likePrintcore: true}
	r.until("the hold is full", time.Minute, func() bool { return len(r.ran.Moves) > 100 && r.s.Unconfirmed().Seconds() > 0.99 })
	return r, rewriter, lines
}

// silent is a spy that changes nothing.
type silent struct{ *spy }

func (silent) Rewrite(dst []byte, line *gcode.Line) []byte { return append(dst, line.Raw...) }

func (r *rig) movesRun() int {
	return len(slices.DeleteFunc(slices.Clone(r.ran.Commands), func(c string) bool { return !strings.HasPrefix(c, "G1") }))
}

func TestTheRewriterSeesEachLineOnceAndItsLinesEarnNoOK(t *testing.T) {
	board := sim.Marlin()
	board.ToBoard = sim.Faults{Seed: 1, LineRate: 0.05}
	rewriter := &spy{}
	r := connectedRig(t, board, stream.Config{Rewriter: rewriter})
	lines := printJob(400)
	r.stream(&sender{lines: lines})
	if !slices.Equal(rewriter.seen, lines) {
		t.Errorf("the rewriter saw %d lines of %d", len(rewriter.seen), len(lines))
	}
	var want []string
	for i, line := range lines {
		if i%10 == 9 {
			want = append(want, "M106 S9")
		}
		want = append(want, line)
	}
	r.ranExactly(want)
	if counters := r.s.Counters(); r.oks() != len(lines) || counters.Lines != int64(len(lines)) || counters.Resends == 0 {
		t.Errorf("%d oks and %+v, for %d lines", r.oks(), counters, len(lines))
	}
}

func TestHeldMovesWaitWhileThePrinterIsParked(t *testing.T) {
	eachMarlin(t, func(t *testing.T, board sim.Config) {
		r, rewriter, lines := fullRig(t, board)
		r.machine.Trigger(sim.DisplayPark)
		r.until("the pause", time.Minute, func() bool { return r.saw(event.Paused) })
		before := r.movesRun()
		r.host.lines = lines[:r.host.next] // as a host that hears of it does
		r.wait(10 * time.Minute)
		// The line in flight is beyond recall.
		if ran := r.movesRun() - before; ran > 1 || rewriter.discards == 0 {
			r.fatalf("%d moves ran during the pause, and the rewriter was told %d times", ran, rewriter.discards)
		}
		r.machine.Trigger(sim.DisplayResume)
		r.host.lines = lines
		r.stream(r.host)
		r.ranExactly(lines)
	})
}

func TestAHostIsAnsweredWhileThePrinterIsParked(t *testing.T) {
	eachMarlin(t, func(t *testing.T, board sim.Config) {
		r, _, _ := fullRig(t, board)
		r.host.lines = r.host.lines[:r.host.next]
		r.machine.Trigger(sim.DisplayPark)
		r.until("the pause", time.Minute, func() bool { return r.saw(event.Paused) && r.host.finished() })
		r.wait(10 * time.Second)
		before := r.movesRun()
		for _, line := range []string{"M105", "M108", "M84", "M104 S0", "M140 S0"} {
			r.ask(line)
		}
		r.wait(time.Minute)
		if state := r.machine.State(); r.movesRun() != before || state.NozzleTargetC+state.BedTargetC > 0 || !r.s.Quiet() {
			r.fatalf("%d moves ran after the host gave up, and the printer is %+v", r.movesRun()-before, state)
		}
	})
}

func TestAJobSurvivesARunoutAndItsPrompts(t *testing.T) {
	for _, answer := range []string{"at the display", "by the host"} {
		t.Run(answer, func(t *testing.T) {
			eachMarlin(t, func(t *testing.T, board sim.Config) {
				r, _, lines := fullRig(t, board)
				r.machine.Trigger(sim.Runout)
				for _, line := range []string{"M876 S0", "M876 S1"} {
					r.wait(5 * time.Minute)
					if answer == "at the display" || !board.Build.EmergencyParser {
						r.machine.Trigger(sim.Click)
						continue
					}
					r.write(line + "\n")
					r.host.inFlight++
				}
				r.stream(r.host)
				r.ran.Commands = slices.DeleteFunc(r.ran.Commands, func(c string) bool {
					return strings.HasPrefix(c, "M600") || strings.HasPrefix(c, "M876")
				})
				r.ranExactly(lines)
				if !r.saw(event.Paused) || !r.saw(event.Resumed) {
					t.Errorf("the events are %v", r.events)
				}
			})
		})
	}
}

func TestM600WaitsForTheMovesBeforeIt(t *testing.T) {
	eachMarlin(t, func(t *testing.T, board sim.Config) {
		r, _, lines := fullRig(t, board)
		lines = slices.Insert(slices.Clone(lines), r.host.next, "M600")
		r.host.lines = lines
		for range 2 {
			r.wait(time.Minute)
			r.machine.Trigger(sim.Click)
		}
		r.stream(r.host)
		r.ranExactly(lines)
	})
}

func TestAPauseAtTheDisplayReachesTheHostWithinASecondOfMotion(t *testing.T) {
	r, _, _ := fullRig(t, hostActions())
	r.machine.Trigger(sim.DisplayPause)
	r.until("the request", time.Second, func() bool { return slices.Contains(r.heard, "//action:pause") })
	r.host.lines = r.host.lines[:r.host.next]
	r.until("the machine stands", 2*time.Second, r.finished)
}

func hostActions() sim.Config {
	board := sim.Marlin()
	board.Build.HostActions, board.Build.SDCard = true, true
	return board
}

func TestAStopDiscardsHeldMoves(t *testing.T) {
	for name, stop := range map[string]func(*rig){
		"at the display": func(r *rig) { r.machine.Trigger(sim.DisplayStop) },
		"by M410":        func(r *rig) { r.write("M410\n"); r.host.inFlight++ },
	} {
		t.Run(name, func(t *testing.T) {
			eachMarlin(t, func(t *testing.T, board sim.Config) {
				r, rewriter, _ := fullRig(t, board)
				r.host.lines = r.host.lines[:r.host.next]
				stop(r)
				r.until("the stop", time.Minute, func() bool { return r.saw(event.Cancelled) || r.saw(event.HostStopped) })
				before := r.movesRun()
				r.stream(r.host)
				if ran := r.movesRun() - before; ran > 2 || rewriter.discards == 0 {
					r.fatalf("%d more moves ran, and the rewriter was told %d times", ran, rewriter.discards)
				}
				r.ask("M114")
			})
		})
	}
}

func TestM112HaltsAPrinterWhoseEveryBufferIsFull(t *testing.T) {
	eachMarlin(t, func(t *testing.T, board sim.Config) {
		r, _, _ := fullRig(t, board)
		r.write("M112\n")
		r.until("the halt", 30*time.Millisecond, func() bool { return r.machine.State().Halted })
		r.wait(time.Minute)
		r.machine.Reset()
		r.untilReady(time.Minute)
		before := r.movesRun()
		r.wait(time.Minute)
		if r.movesRun() != before {
			r.fatalf("the job went on after the reset")
		}
	})
}

// crash replaces the session with a new one, as if the daemon were killed and started again.
func (r *rig) crash() {
	r.s, r.host, r.events = stream.NewSession(stream.Config{}), nil, nil
	r.wait(time.Second)
}

// stagedRig returns a rig that has just crashed, with a move staged behind the nth.
func stagedRig(t *testing.T, n int) *rig {
	r := connectedRig(t, sim.Marlin(), stream.Config{})
	r.host = &sender{lines: curve(500, 0.3, 150, false)}
	staged := false
	r.garble = func(sent []byte) []byte {
		staged = sent[len(sent)-1] != '\n'
		return sent
	}
	r.until("a move is staged", time.Minute, func() bool { return staged && r.movesRun() >= n })
	r.crash()
	r.ran.Commands = nil
	return r
}

func TestAfterACrashTheStagedMoveIsErased(t *testing.T) {
	r := stagedRig(t, 50)
	r.s.ControllerOpened()
	r.s.HostOpened()
	r.ask("M119")
	r.ranExactly([]string{"M115", "M503", "M119"})
}

func TestAnUploadIsStoredAsItCame(t *testing.T) {
	r := connectedRig(t, hostActions(), stream.Config{Rewriter: &spy{}})
	file := append([]string{"M104 S200", "M108"}, curve(400, 2, 10, false)...)
	r.stream(&sender{lines: slices.Concat([]string{"M28 part.gco"}, file, []string{"M29", "M23 part.gco"}), numbered: true})
	if stored := r.machine.SDFile("part.gco"); !slices.Equal(stored, file) {
		t.Fatalf("the card holds %d lines of %d, from %q", len(stored), len(file), stored[:min(3, len(stored))])
	}
}
