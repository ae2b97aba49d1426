package daemon

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/gcode/dialect"
	"gproxy/geom"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// simRig returns a daemon in front of a simulator.
func simRig(t *testing.T, config sim.Config, flags ...string) (*rig, *simBoard) {
	b := newSimBoard(t, config)
	return startDaemon(t, t.TempDir(), func() plug { return b.open(b) }, flags...), b
}

func (r *rig) press(command, payload string) {
	r.t.Helper()
	if err := r.Command(command, payload); err != nil {
		r.t.Fatalf("%s: %v", command, err)
	}
}

func (r *rig) awaitStatus(want status.Status, limit time.Duration) {
	r.t.Helper()
	r.until("the status is "+string(want), limit, func() bool { return r.State().Status == want })
}

// stream sends lines as a send-and-wait host does, until one is refused.
func (l *listener) stream(lines []string) {
	for _, line := range lines {
		if l.ask(line, time.Hour) != "ok" || l.hasHeard("Error") {
			return
		}
	}
}

// wiper is strokes of sixteen seconds each.
func wiper() []string {
	lines := []string{"G21", "G90", "G28", "G1 F1800"}
	for i := range 40 {
		lines = append(lines, fmt.Sprintf("G1 X%d Y%d", 490-480*(i%2), 10+6*i))
	}
	return lines
}

func TestATableObeysWithinThreeSeconds(t *testing.T) {
	roomy := sim.Marlin()
	roomy.Limits.PlannerBlocks = 31
	for name, config := range map[string]sim.Config{"marlin": sim.Marlin(), "marlin with twice the planner": roomy, "grbl": sim.GRBL()} {
		for _, source := range []string{"file", "host"} {
			t.Run(name+" "+source, func(t *testing.T) { inBubble(t, func(t *testing.T) { steerTable(t, config, source) }) })
		}
	}
}

func steerTable(t *testing.T, config sim.Config, source string) {
	r, b := simRig(t, config, "--table=500x500", "--draw-speed=30", "--edge-speed=100")
	lines := wiper()
	if config.Family == dialect.FamilyGRBL {
		lines[2] = "G90"
	}
	var host *listener
	if source == "file" {
		testkit.Must(0, r.send(strings.Join(lines, "\n")))
	} else {
		host = listen(r.connectHost())
		go host.stream(lines)
	}
	speedMMS := func() float64 {
		from := b.state().Position
		time.Sleep(100 * time.Millisecond)
		return b.state().Position.Sub(from).Norm() * 10
	}
	stands := func(want status.Status) {
		t.Helper()
		r.awaitStatus(want, 3*time.Second)
		at := b.state().Position
		time.Sleep(time.Minute)
		if b.state().Position != at {
			t.Fatalf("the ball moved on after the status said %s", want)
		}
	}
	r.until("the ball is under way", time.Minute, func() bool { return b.state().Position.X > 100 })
	r.press("pause", "")
	stands(status.Paused)
	if shown, at := r.State().Position, b.state().Position; math.Hypot(*shown.X-at.X, *shown.Y-at.Y) > 15 {
		t.Errorf("the ball is at %v, and is shown at %v, %v", at, *shown.X, *shown.Y)
	}
	r.press("resume", "")
	time.Sleep(3 * time.Second)
	if config.Limits.PlannerBlocks < 20 {
		r.press("draw_speed", "15")
		r.until("the new speed", 3*time.Second, func() bool { return math.Abs(speedMMS()-15) < 0.5 })
	}
	r.press("cancel", "")
	stands(status.Idle)
	if host != nil && (host.hasHeard("hangup") || host.ask("G1 X250 Y250 F6000", time.Minute) != "ok" || host.hasHeard("Error")) {
		t.Errorf("the host cannot draw its next pattern, having heard %q", host.heard)
	}
}

func TestATableFoundInAFeedHoldDropsItsOldPattern(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := newSimBoard(t, sim.GRBL())
		b.receive([]byte("G1 X400 F600\nG1 Y400\n"))
		time.Sleep(time.Second)
		b.receive([]byte("!"))
		time.Sleep(time.Second)
		r := startDaemon(t, t.TempDir(), func() plug { return b.open(b) }, "--table=500x500")
		testkit.Must(0, r.send("G1 X20 Y20 F6000\n"))
		r.awaitStatus(status.Idle, time.Minute)
		time.Sleep(time.Minute)
		if b.state().Position != (geom.Point{X: 20, Y: 20}) {
			t.Errorf("the ball is at %v", b.state().Position)
		}
	})
}

func TestAStrokeThatALockedTableRefusesIsOneErrorAndNoJob(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		b := newSimBoard(t, sim.GRBL())
		for _, text := range []string{"$22=1\nG1 X400 F600\n", "\x18"} {
			b.receive([]byte(text))
			time.Sleep(time.Second)
		}
		r := startDaemon(t, t.TempDir(), func() plug { return b.open(b) }, "--table=500x500")
		host := listen(r.connectHost())
		r.awaitStatus(status.NeedsHoming, time.Minute)
		for len(r.events) > 0 {
			<-r.events
		}
		reply := host.ask("G1 X100 Y100 F600", time.Minute)
		time.Sleep(time.Second)
		if state := r.State().Status; reply != "error:9" || state != status.NeedsHoming || len(r.events) != 1 {
			t.Fatalf("the reply is %q and the status %s, after %d events", reply, state, len(r.events))
		}
		host.stream([]string{"$X", "G1 X100 Y100 F600"})
		r.awaitStatus(status.Drawing, time.Second)
	})
}

// Dune Weaver pauses by asking for the status once and falling silent. When a pattern has ended, it waits to hear Idle.
func TestDuneWeaversPauseIsNoEnd(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r, _ := simRig(t, sim.GRBL(), "--table=500x500")
		host := listen(r.connectHost())
		for range 2 {
			host.stream([]string{"G1 X10 Y10 F3000", "G1 X50 Y10"})
			testkit.Must(host.Write([]byte("?")))
			r.awaitStatus(status.Paused, 10*time.Second)
			time.Sleep(time.Hour)
			host.stream([]string{"G1 X50 Y50"})
			for !host.hasHeard("<Idle") {
				testkit.Must(host.Write([]byte("?")))
				time.Sleep(time.Second)
			}
		}
		var got []string
		for len(r.events) > 0 {
			got = append(got, string((<-r.events).Type))
		}
		if want := "connected " + strings.Repeat("job_started paused resumed job_done ", 2); strings.Join(got, " ")+" " != want {
			t.Errorf("the events are %q", got)
		}
	})
}

func TestPositionAndPercentFollowThePrinter(t *testing.T) {
	inBubble(t, func(t *testing.T) {
		r, b := simRig(t, sim.Marlin())
		lines := []string{"M302 P1", "M83", "G28", "G1 X0 Y0 Z0.2 F6000"}
		for i := range 40 {
			lines = append(lines, fmt.Sprintf("G1 X%d Y%d E1 F1200", 100-100*(i%2), i))
		}
		testkit.Must(0, r.send(strings.Join(append(lines, "M104 S0"), "\n")))
		r.until("the first bead", time.Minute, func() bool { return b.state().Position.X > 1 })
		start, percent := time.Now(), 0.0
		for ; b.state().Moving; time.Sleep(time.Second) {
			state, at, leftS := r.State(), b.state().Position, 202-time.Since(start).Seconds()
			if state.Status != status.Printing || *state.Percent < percent || math.Abs(*state.SecondsLeft-leftS) > 5 || math.Abs(*state.Position.X-at.X) > 12 {
				t.Fatalf("at %v with %.0f s left, the state is %s", at, leftS, testkit.Must(json.Marshal(state)))
			}
			percent = *state.Percent
		}
		r.awaitStatus(status.Idle, time.Second)
		if *r.State().Percent != 100 {
			t.Errorf("it ended at %v%%", *r.State().Percent)
		}
	})
}

// The estimates leave acceleration out, so by them alone the ball would run ahead by all that the planner holds.
func TestThePositionKeepsToTheBall(t *testing.T) {
	for name, config := range map[string]sim.Config{"marlin": sim.Marlin(), "grbl": sim.GRBL()} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				r, b := simRig(t, config, "--table=500x500", "--draw-speed=100")
				testkit.Check(t, r.send(testkit.Text(t, testkit.Repo("cmd", "gproxy", "demo", "star.gcode"))))
				time.Sleep(time.Minute)
				for range 500 {
					time.Sleep(130 * time.Millisecond)
					if shown, at := r.State().Position, b.state().Position; math.Hypot(*shown.X-at.X, *shown.Y-at.Y) > 20 {
						t.Fatalf("the ball is at %v, and is shown at %v, %v", at, *shown.X, *shown.Y)
					}
				}
			})
		})
	}
}

// bridged is two pillars 50 mm apart, and the first strands of a bridge from one to the other.
func bridged() []string {
	lines := []string{"M302 P1", "M104 S200", "M83", "G28", "M106 S50"}
	for layer := 1; layer <= 10; layer++ {
		for _, x := range []int{50, 100} {
			lines = append(lines, fmt.Sprintf("G1 X%d Y100 Z%.1f F6000", x, 0.2*float64(layer)))
			for row := range 8 {
				lines = append(lines, fmt.Sprintf("G1 X%d Y%.1f E0.13", x+4*(1-row%2), 100+0.4*float64(row)), fmt.Sprintf("G1 Y%.1f E0.013", 100.4+0.4*float64(row)))
			}
		}
	}
	lines = append(lines, "G1 X52 Y100 Z2.2")
	for row := range 7 {
		for step := 1; step <= 25; step++ {
			lines = append(lines, fmt.Sprintf("G1 X%d E0.066 F1800", 52+50*(row%2)+2*step*(1-2*(row%2))))
		}
		lines = append(lines, fmt.Sprintf("G1 Y%.1f E0.013", 100.4+0.4*float64(row)))
	}
	return lines
}

func TestABridgeThatIsCancelledHalfWayIsNoCantilever(t *testing.T) {
	for name, script := range map[string][]string{"by gproxy": nil, "by the host": {"M400", "M114", "G91", "G1 Z10", "G90", "M84", "M104 T0 S0", "M140 S0"}} {
		t.Run(name, func(t *testing.T) {
			inBubble(t, func(t *testing.T) {
				r, b := simRig(t, sim.Marlin(), "--material=PLA")
				lines := bridged()
				if script == nil {
					testkit.Must(0, r.send(strings.Join(append(lines, "M104 S0"), "\n")))
					r.until("the bridge is begun", time.Hour, func() bool { at := b.state().Position; return at.Z > 2.1 && at.X > 53 && at.X < 80 })
					r.press("cancel", "")
				} else {
					listen(r.connectHost()).stream(append(lines[:slices.Index(lines, "G1 X98 E0.066 F1800")], script...))
				}
				r.awaitStatus(status.Idle, time.Minute)
				testkit.Must(0, r.close())
				receipt := testkit.Must(r.History.List(0))[0]
				if text := string(testkit.Must(json.Marshal(receipt))); receipt.Ended != receipts.Cancelled || strings.Contains(text, "cantilever") {
					t.Errorf("the receipt is %s", text)
				}
			})
		})
	}
}

func TestAChilledHotEndGetsTheJobsOwnFanBack(t *testing.T) {
	// raisedAfter returns how many moves run under the raised fan after a report that is so far under the target.
	raisedAfter := func(chillK float64) (count int) {
		inBubble(t, func(t *testing.T) {
			r, b := simRig(t, sim.Marlin(), "--material=PLA")
			testkit.Must(0, r.send(string(testkit.Must(os.ReadFile(testkit.Repo("cmd", "gproxy", "demo", "cantilever.gcode"))))))
			r.until("the fan is raised", time.Hour, func() bool { state := b.state(); return state.Fan > 0.9 && state.Position.Z > 4.1 })
			before, targetC := len(b.ran().Moves), b.state().NozzleTargetC
			b.say(fmt.Sprintf("T:%.1f /%.1f\n", targetC-chillK, targetC))
			r.awaitStatus(status.Idle, time.Hour)
			count = len(slices.DeleteFunc(b.ran().Moves[before:], func(m sim.Move) bool { return m.Fan < 0.9 }))
		})
		return count
	}
	// Those that the firmware and the queue held already keep it.
	if chilled, nearly := raisedAfter(10), raisedAfter(9); chilled > 40 || nearly < 100 {
		t.Errorf("%d moves had the raised fan at 10 K under the target, and %d at 9 K", chilled, nearly)
	}
}

func TestAReceiptCountsOnlyTheGatingThatWasApplied(t *testing.T) {
	// The overhang is at Z 4.2.
	for _, c := range []struct {
		first, then string
		atZMM       float64
		gated       bool
	}{
		{"active", "observe", 2, false}, {"active", "relay", 2, false}, {"observe", "active", 5, false},
		{"observe", "active", 2, true}, {"active", "observe", 5, true},
	} {
		inBubble(t, func(t *testing.T) {
			r, b := simRig(t, sim.Marlin(), "--material=PLA", "--mode="+c.first)
			testkit.Check(t, r.send(testkit.Text(t, testkit.Repo("cmd", "gproxy", "demo", "cantilever.gcode"))))
			r.until("the print has begun", time.Hour, func() bool { layer := r.State().Layer; return layer != nil && *layer > 3 })
			r.until("the height", time.Hour, func() bool { return b.state().Position.Z > c.atZMM })
			r.press("mode", c.then)
			r.awaitStatus(status.Idle, time.Hour)
			addedS := -r.State().SecondsSaved
			testkit.Check(t, r.close())
			got := testkit.Must(r.History.Last()).Simulation
			if got.Gated != c.gated || (*got.Risk < *got.RiskBefore) != c.gated || (addedS > 0) != c.gated {
				t.Errorf("%+v: gated is %v, with a risk of %g for %g, and %g s added", c, got.Gated, *got.Risk, *got.RiskBefore, addedS)
			}
		})
	}
}

func TestTheTimeSavedIsThatOfTheStrokesThatWereChanged(t *testing.T) {
	for first, then := range map[string]string{"active": "observe", "observe": "active"} {
		inBubble(t, func(t *testing.T) {
			r, _ := simRig(t, sim.GRBL(), "--table=500x500", "--draw-speed=20", "--mode="+first)
			host := listen(r.connectHost())
			host.stream([]string{"G1 X10 Y10 F600", "G4 P0"})
			for i := range 40 { // each takes 10 s, or 5
				if i == 20 {
					r.press("mode", then)
				}
				host.stream([]string{fmt.Sprintf("G1 X%d Y%d", 110-100*(i%2), 11+i)})
			}
			testkit.Check(t, host.Close())
			r.awaitStatus(status.Idle, time.Hour)
			if savedS := r.State().SecondsSaved; math.Abs(savedS-100) > 6 {
				t.Errorf("from %s to %s saved %g s, want 100", first, then, savedS)
			}
		})
	}
}
