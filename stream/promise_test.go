package stream_test

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gproxy/device/sim"
	"gproxy/gcode/dialect"
	"gproxy/internal/testkit"
	"gproxy/stream"
	"gproxy/stream/event"
)

func TestMain(m *testing.M) { testkit.RunSeeded(m) }

var everyDamage = []sim.Damage{sim.Flip, sim.Drop, sim.Double, sim.Newline, sim.Backspace}

func anyMarlin(t *rapid.T) sim.Config {
	board := sim.Marlin()
	if rapid.Bool().Draw(t, "eight-bit") {
		board = board.EightBit()
	}
	board.Running = rapid.Bool().Draw(t, "running")
	board.Latency = rapid.SampledFrom([]time.Duration{0, 500 * time.Microsecond, 8 * time.Millisecond, 120 * time.Millisecond}).Draw(t, "latency")
	board.TXBytes = rapid.SampledFrom([]int{board.TXBytes, 1, 128}).Draw(t, "tx")
	board.Build.AdvancedOK = rapid.Bool().Draw(t, "advanced ok")
	board.Build.EmergencyParser = rapid.Bool().Draw(t, "emergency parser")
	board.Build.Wait = rapid.Bool().Draw(t, "wait")
	board.Build.RefuseRepeats = rapid.Bool().Draw(t, "refuses repeats")
	board.Build.NoBackspace = rapid.Bool().Draw(t, "no backspace")
	board.Build.NoOKAfterResend = rapid.Bool().Draw(t, "no ok after resend")
	return board
}

func anyHost(t *rapid.T, lines []string) *sender {
	host := &sender{lines: lines, numbered: rapid.Bool().Draw(t, "numbered")}
	host.think = rapid.SampledFrom([]time.Duration{0, time.Millisecond, 20 * time.Millisecond}).Draw(t, "think")
	host.likePrintcore = host.numbered && rapid.Bool().Draw(t, "printcore")
	if !host.likePrintcore {
		host.window = rapid.SampledFrom([]int{0, 0, 7}).Draw(t, "window")
	}
	return host
}

func faults(t *rapid.T, label string, kinds []sim.Damage) sim.Faults {
	return sim.Faults{
		Seed:     rapid.Uint64().Draw(t, label+" seed"),
		LineRate: rapid.SampledFrom([]float64{0, 0.002, 0.02, 0.05}).Draw(t, label+" rate"),
		Kinds:    kinds,
	}
}

// connectedOrKilled skips the run in which one flipped bit makes M112 of the opening M110.
// An emergency parser obeys that whatever the checksum, and the session must say so.
func connectedOrKilled(t *rapid.T, board sim.Config) *rig {
	r := newRig(t, board, stream.Config{})
	r.until("the controller is connected", 5*time.Minute, func() bool { return r.s.Phase() >= stream.Ready })
	if board.Build.EmergencyParser && r.machine.State().Halted && r.saw(event.Halted) {
		t.Skip("halted before the job began")
	}
	r.heard, r.ran.Commands = nil, nil
	return r
}

func TestEveryCommandRunsOnceThroughABadCable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		board := anyMarlin(t)
		board.ToBoard, board.ToHost = faults(t, "to board", nil), faults(t, "to host", everyDamage)
		r := connectedOrKilled(t, board)
		r.strict = true
		lines := printJob(500)
		r.stream(anyHost(t, lines))
		r.ranExactly(lines)
		if len(r.host.errors) > 0 {
			r.fatalf("the host was given %q", r.host.errors)
		}
	})
}

func TestASlowControllerIsNeverRunAheadOf(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		board := anyMarlin(t)
		board.CPU.Command = time.Duration(rapid.IntRange(20, 1400).Draw(t, "ms a command")) * time.Millisecond
		board.ToBoard = faults(t, "to board", nil)
		r := connectedOrKilled(t, board)
		for i, move := range curve(20, 1, 50, false) {
			r.ask(move)
			r.ask("M118 mark " + strconv.Itoa(i))
			if !slices.Contains(r.heard, "mark "+strconv.Itoa(i)) {
				r.fatalf("the ok came before the reply")
			}
		}
	})
}

func TestEveryCommandRunsOnceFromAHostWithABadCable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		board, lines := sim.Marlin(), printJob(200)
		if rapid.Bool().Draw(t, "GRBL") {
			board, lines = sim.GRBL(), curve(200, 0.3, 50, false)
		}
		r := connectedRig(t, board, stream.Config{})
		if board.Family == dialect.FamilyGRBL {
			// Until one line has come whole, nothing shows that this host frames them.
			r.ask(numbered(0, "M110 N0"))
		}
		host := anyHost(t, lines)
		host.numbered = true
		host.noise = sim.NewNoise(faults(t, "host", everyDamage))
		r.stream(host)
		r.ranExactly(lines)
	})
}

func TestEveryMoveRunsOnceOnGRBLWhenOKsAreDamaged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		board := sim.GRBL()
		board.Running = rapid.Bool().Draw(t, "running")
		board.ToHost = faults(t, "to host", everyDamage)
		r := connectedRig(t, board, stream.Config{})
		lines := append(curve(300, 0.3, 50, false), "G4 P0.5", "G1 X1 Y1")
		r.stream(&sender{lines: lines, window: rapid.IntRange(0, 5).Draw(t, "window")})
		r.ranExactly(lines)
		if lost := r.machine.Stats().LostBytes; r.oks() != len(lines) || lost > 0 {
			r.fatalf("%d oks for %d lines, and %d bytes overflowed", r.oks(), len(lines), lost)
		}
	})
}

func TestAControllerIsFoundThroughAnyNoise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		board := anyMarlin(t)
		board.CPU.Command = rapid.SampledFrom([]time.Duration{board.CPU.Command, 70 * time.Millisecond, 250 * time.Millisecond, time.Second}).Draw(t, "a command")
		if rapid.IntRange(0, 3).Draw(t, "family") == 0 {
			board = sim.GRBL()
			board.Running = rapid.Bool().Draw(t, "running")
		}
		board.ToBoard = sim.Faults{Seed: rapid.Uint64().Draw(t, "to board"), LineRate: rapid.SampledFrom([]float64{0, 0.3}).Draw(t, "rate")}
		board.ToHost = sim.Faults{Seed: rapid.Uint64().Draw(t, "to host"), LineRate: rapid.SampledFrom([]float64{0, 0.1}).Draw(t, "rate"), Kinds: everyDamage}
		if r := connectedOrKilled(t, board); r.s.Phase() != stream.Ready {
			r.fatalf("it is not ready")
		}
	})
}

func TestASlowControllerThatSaysWaitIsFoundAfterTwoDamagedProbes(t *testing.T) {
	board := sim.Marlin()
	board.CPU.Command, board.Build.Wait = 250*time.Millisecond, true
	r := newRig(t, board, stream.Config{})
	r.garble = func(p []byte) []byte {
		return []byte(strings.NewReplacer("\nN1000 ", "#N1000 ", "\nN1001 ", "#N1001 ").Replace(string(p)))
	}
	r.untilReady(time.Minute)
	r.ask("M118 hello")
	if !slices.Contains(r.heard, "hello") {
		r.fatalf("the command has not run")
	}
}

// replaceInTurn returns damage that makes each replacement once, when the one before has been made.
func replaceInTurn(oldNew ...string) func([]byte) []byte {
	return func(p []byte) []byte {
		if len(oldNew) > 0 && strings.Contains(string(p), oldNew[0]) {
			p, oldNew = []byte(strings.Replace(string(p), oldNew[0], oldNew[1], 1)), oldNew[2:]
		}
		return p
	}
}

func TestNoCommandIsForgottenWhenTheNumbersStartAgain(t *testing.T) {
	r := newRig(t, sim.Marlin(), stream.Config{})
	r.garble = replaceInTurn("N1000 M105", "N1000 M10%", "N999*125", "N999*124", "N1001 M105", "N1001 M10%")
	r.tamper = replaceInTurn("Resend: 1000", "Resend: 10000")
	r.untilReady(time.Minute)
}

func TestARefusedCommandIsNotWaitedFor(t *testing.T) {
	board := sim.Marlin()
	board.Build.NoOKAfterResend, board.Build.NoBackspace = true, true
	r := connectedRig(t, board, stream.Config{})
	r.garble = replaceInTurn("M400", "M40%", "M105", "M10%", "M105*18\n", "M105*18")
	r.tamper = replaceInTurn("Resend", "Reseend", "Resend", "Reseend")
	r.write("M400\n")
	r.until("it has run", time.Minute, func() bool { return r.oks() > 0 })
	r.ranExactly([]string{"M400"})
}

func TestACommandWhoseOKWasGarbledIsNotWaitedFor(t *testing.T) {
	r := connectedRig(t, sim.Marlin(), stream.Config{})
	r.garble = replaceInTurn("M105", "M105", "M105*18\n", "M105*18")
	r.tamper = replaceInTurn("ok", "okk", "ok T:", "okT:")
	r.write("M400\n")
	r.until("it has run", time.Minute, func() bool { return r.oks() > 0 })
	r.ranExactly([]string{"M400"})
}

func TestALateOKDoesNotPassForTheAnswerToAProbe(t *testing.T) {
	board := sim.Marlin()
	board.CPU.Command, board.Latency, board.Build.NoBackspace = 1305*time.Millisecond, 120*time.Millisecond, true
	board.ToBoard = sim.Faults{Seed: 0x3614e, LineRate: 0.05} // it falls behind over a damaged M110
	r := connectedRig(t, board, stream.Config{})
	r.ask("G1 X140 Y100 F3000")
	r.ask("M118 hello")
	if !slices.Contains(r.heard, "hello") {
		r.fatalf("the ok came before the reply")
	}
}

// A nozzle that stands still is as bad as a job that has failed, and nobody is told.
func TestAJobGoesOnOrIsStoppedThroughAnyNoise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		board, lines := anyMarlin(t), printJob(70)
		lines = append(lines, "M400", "M114", "M106 S255", "G4 P200", "M117 done", "G92 E0", "M107")
		board.ToBoard = sim.Faults{Seed: rapid.Uint64().Draw(t, "to board"), LineRate: rapid.SampledFrom([]float64{0, 0.1}).Draw(t, "rate")}
		if rapid.IntRange(0, 3).Draw(t, "family") == 0 { // it has no checksum, and would run whatever came
			board, lines = sim.GRBL(), append(curve(70, 0.3, 50, false), "G4 P0.5", "G1 X1 Y1")
		}
		board.ToHost = sim.Faults{Seed: rapid.Uint64().Draw(t, "to host"), LineRate: rapid.SampledFrom([]float64{0, 0.1}).Draw(t, "rate"), Kinds: everyDamage}
		r := connectedOrKilled(t, board)
		r.host = anyHost(t, lines)
		over := func() bool { return r.finished() || r.stopped() }
		for !over() {
			credited := r.s.Counters().Lines
			r.until("a line gets through", 2*time.Minute, func() bool { return r.s.Counters().Lines > credited || over() })
		}
	})
}
