package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gproxy/device/sim"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// The fan starts early by the modelled time, so send and rewrite need the same limits.
var marlinLimits = []string{"--firmware=marlin", "--max-speed=500,500,5,25", "--accel=500,500,100,5000", "--junction-deviation=0.08"}

func TestSendGivesTheSameMotionAsRewrite(t *testing.T) {
	t.Parallel()
	for _, flags := range [][]string{{"--material=PLA"}, {"--material=PLA", "--waves"}} {
		b := newBoard(t, sim.Marlin(), 2000)
		flags = append(flags, marlinLimits...)
		start(t, append([]string{"send", cantilever, "--device", b.path}, flags...)...).succeed()
		sameMotion(t, b.beads(), slices.DeleteFunc(rewritten(t, cantilever, flags...), laysNothing))
	}
}

func TestSendThroughADaemonLaysItsFlagsOverTheDaemons(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.GRBL(), 2000)
	p := serve(t, b, "--table=500x500", "--draw-speed=100", "--edge-speed=7")
	p.run("send", star, "--edge-speed=1000").succeed()
	sameMotion(t, joined(drawn(t, b), starMoves()), starMoves())

	if edgeMMS := *p.state().EdgeSpeedMMS; edgeMMS != 7 {
		t.Errorf("the file's edge speed of %v has outlived it", edgeMMS)
	}
	once := len(b.ran().Moves)
	if p.run("send", star, cube).wait() != 1 || len(b.ran().Moves) != once {
		t.Error("a bad second file did not stop the first")
	}
	p.run("send", star, "--repeat=2", "--edge-speed=500").succeed()
	if moves := len(b.ran().Moves); moves < 3*once*9/10 {
		t.Errorf("%d moves after three rounds of %d", moves, once)
	}
}

func TestAPausedPrintParksAndResumesExactly(t *testing.T) {
	t.Parallel()
	config := sim.Marlin()
	config.Build.HostActions = true
	b := newBoard(t, config, 100)
	flags := append([]string{"--material=PLA", "--fan-lead=10"}, marlinLimits...)
	p := serve(t, b, append(flags, "--park=10,20")...)
	send := p.run("send", cantilever)
	atDisplay := func(command, _ string) {
		b.port.Do(func(m *sim.Machine) {
			m.Trigger(map[string]sim.Event{"pause": sim.DisplayPause, "resume": sim.DisplayResume}[command])
		})
	}
	// In the first layers, with the fan started early, and on the overhang.
	for i, heightMM := range []float64{0.5, 3, 4.1} {
		press := []func(command, payload string){atDisplay, p.command, p.command}[i]
		testkit.Eventually(t, "the print gets that far", func() bool {
			return slices.ContainsFunc(b.beads(), func(m sim.Move) bool { return m.To.Z > heightMM && (i != 1 || m.Fan > 0.9) })
		})
		press("pause", "")
		testkit.Eventually(t, "the nozzle parks", func() bool { s := b.state(); return s.Position.X == 10 && s.Position.Y == 20 && !s.Moving })
		p.awaitStatus(status.Paused)
		if b.state().Position.Z < heightMM+4 {
			t.Fatalf("%s at %v", p.state().Status, b.state().Position)
		}
		press("resume", "")
	}
	send.succeed()
	sameMotion(t, b.beads(), slices.DeleteFunc(rewritten(t, cantilever, flags...), laysNothing))
}

func TestInterruptingSendTurnsTheHeatersOff(t *testing.T) {
	t.Parallel()
	for _, direct := range []bool{true, false} {
		b := newBoard(t, sim.Marlin(), 50)
		var send *process
		if direct {
			send = start(t, "send", cantilever, "--device", b.path)
		} else {
			send = serve(t, b).run("send", cantilever)
		}
		testkit.Eventually(t, "the print is under way", func() bool { return len(b.beads()) > 50 })
		if code := send.stop(os.Interrupt); code != 1 || direct && !b.cold() {
			t.Errorf("exit status %d, and the board is %+v", code, b.state())
		}
		testkit.Eventually(t, "the nozzle is cold and off the part", func() bool { return b.cold() && b.state().Position.Z > 5 })
	}
}

func TestATableTakesNewSpeedsAndHoldsAndCancels(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.GRBL(), 50)
	p := serve(t, b, tableFlags...)
	send := p.run("send", star)
	p.awaitStatus(status.Drawing)
	leftS := *p.state().SecondsLeft
	p.command("draw_speed", "40")
	testkit.Eventually(t, "the new speed runs, and the ETA knows", func() bool {
		return slices.ContainsFunc(b.ran().Moves, func(m sim.Move) bool { return m.FeedMMS == 40 }) && *p.state().SecondsLeft > 1.3*leftS
	})
	for payload, want := range map[string]string{"0": "want 1 to 5000", "NaN": "want 1 to 5000", "G28": "want 1 to 5000"} {
		if err := p.client.Command(t.Context(), "edge_speed", payload); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("edge_speed %s gives %v", payload, err)
		}
	}
	p.command("mode", "relay")
	testkit.Eventually(t, "the job's own feed is back", func() bool { moves := b.ran().Moves; return moves[len(moves)-1].FeedMMS == 100 })
	p.command("mode", "active")
	p.command("pause", "")
	p.awaitStatus(status.Paused)
	p.command("cancel", "")
	if send.wait() != 1 {
		t.Error("a cancelled job succeeded")
	}
	p.awaitStatus(status.Idle)
	p.run("send", "testdata/square.gcode").succeed()
}

func TestAPrintCancelledWhileParkedLeavesTheModesOfAFreshMachine(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 100)
	p := serve(t, b)
	send := p.run("send", cantilever)
	testkit.Eventually(t, "the print is under way", func() bool { return len(b.beads()) > 20 })
	for _, button := range []string{"pause", "pause", "resume", "resume", "pause", "cancel"} {
		p.command(button, "")
	}
	send.wait()
	testkit.Eventually(t, "the nozzle is cold and off the part", func() bool { return b.cold() && b.state().Position.Z > 5 })
	testkit.Must(0, connect(t, p.pty).send("M109 S200", "G92 E0", "G1 X1 E1", "G1 X2 E2", "M400"))
	beads := b.beads()
	if last := beads[len(beads)-1]; last.To.X != 2 || last.EMM != 1 {
		t.Errorf("G1 X2 E2 ran as %+v", last)
	}
}

func TestAFileThatOnlyTravelsIsSentAsItIsWithoutATable(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "corners.gcode")
	testkit.Must(0, os.WriteFile(path, []byte("G92 X0 Y0\nG1 X10 Y10 F3000\nG1 X20 Y30\n"), 0o600))
	marlin, grbl := newBoard(t, sim.Marlin(), 100), newBoard(t, sim.GRBL(), 100)
	start(t, "send", path, "--device", marlin.path).succeed()
	serve(t, grbl).run("send", path).succeed()
	sameMotion(t, marlin.ran().Moves, movesOf(path))
	sameMotion(t, grbl.ran().Moves, movesOf(path))
}
