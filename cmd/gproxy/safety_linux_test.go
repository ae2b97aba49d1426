package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// printing returns a daemon in the middle of a host's print, and the host's fate.
func printing(t *testing.T, flags ...string) (*board, *proxy, <-chan error) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 50)
	p := serve(t, b, flags...)
	fate := connect(t, p.pty).stream(cantilever)
	testkit.Eventually(t, "the print is under way", func() bool { return len(b.beads()) > 100 })
	if b.cold() {
		t.Fatal("the print is cold")
	}
	return b, p, fate
}

func awaitReceipt(t *testing.T, p *proxy, want receipts.Ending) {
	testkit.Eventually(t, "the receipt says "+want.String(), func() bool {
		list, _ := receipts.NewStore(p.dir).List(0)
		return len(list) == 1 && list[0].Ended == want
	})
}

func TestStoppingTheDaemonTurnsTheHeatersOff(t *testing.T) {
	for _, mode := range []string{"active", "observe", "relay"} {
		t.Run(mode, func(t *testing.T) {
			b, p, fate := printing(t, "--mode", mode)
			if code := p.stop(syscall.SIGTERM); code != 0 || !b.cold() || <-fate == nil {
				t.Errorf("exit status %d, and the board is %+v", code, b.state())
			}
		})
	}
}

func TestTheStartAfterACrashTurnsTheHeatersOffFirst(t *testing.T) {
	b, p, _ := printing(t)
	p.stop(syscall.SIGKILL)
	testkit.Eventually(t, "the board runs dry", func() bool { return !b.state().Moving })
	before := b.ran()
	if b.cold() {
		t.Fatal("the board cooled by itself")
	}
	p = serveIn(t, p.dir, b)
	testkit.Must(0, connect(t, p.pty).send("M117 back"))
	after := b.ran()
	commands := after.Commands[len(before.Commands):]
	if !b.cold() || slices.Index(commands, "M140 S0") > slices.Index(commands, "M117 back") || len(after.Moves) != len(before.Moves) {
		t.Errorf("the board is %+v after %q", b.state(), commands)
	}
	awaitReceipt(t, p, receipts.Crashed)

	testkit.Eventually(t, "the marker is gone", func() bool { return len(markers(p.dir)) == 0 })
	p.stop(syscall.SIGKILL)
	sent := len(b.ran().Commands)
	serveIn(t, p.dir, b).awaitStatus(status.Idle)
	if commands := b.ran().Commands[sent:]; slices.Contains(commands, "M104 S0") {
		t.Errorf("a crash with no print led to %q", commands)
	}
}

func TestAnUnpluggedPrintFailsAndIsCooledOnItsReturn(t *testing.T) {
	b, p, fate := printing(t)
	b.unplug()
	if <-fate == nil {
		t.Fatal("the host finished")
	}
	p.awaitStatus(status.Disconnected)
	testkit.Eventually(t, "the board runs dry", func() bool { return !b.state().Moving })
	moves := len(b.ran().Moves)
	b.plugIn()
	p.await("heaters_off")
	if !b.cold() || len(b.ran().Moves) != moves || p.state().Problem == nil {
		t.Errorf("the board is %+v, %d moves later", b.state(), len(b.ran().Moves)-moves)
	}
	awaitReceipt(t, p, receipts.Failed)
}

func TestAResetInMidPrintStopsTheHost(t *testing.T) {
	b, p, fate := printing(t)
	testkit.Must(0, b.port.Reset())
	moves := len(b.ran().Moves)
	err := <-fate
	if err == nil || !strings.Contains(err.Error(), "the controller restarted") {
		t.Fatalf("the host was told %v", err)
	}
	p.await("job_failed")
	p.awaitStatus(status.Idle)
	if len(b.ran().Moves) > moves+1 {
		t.Errorf("%d moves ran on a board that has not homed", len(b.ran().Moves)-moves)
	}
}

func TestAnSDPrintIsNeverTouched(t *testing.T) {
	t.Parallel()
	config := sim.Marlin()
	config.Build.SDCard = true
	b := newBoard(t, config, 20)
	broker := testkit.StartBroker(t)
	subscriber := broker.Subscribe("gproxy/gproxy/state")
	p := serve(t, b, "--mqtt", broker.URL)
	lines := slices.Concat([]string{"M104 S200", "M28 a.g"}, slices.Repeat([]string{"G1 X40 F600", "G1 X0"}, 300), []string{"M29", "M23 a.g", "M24", "M104 S205", "M105"})
	testkit.Must(0, connect(t, p.pty).send(lines...))
	testkit.AwaitJSON(subscriber, "gproxy/gproxy/state", func(s status.State) bool { return s.Status == "printing, not gated" && s.Percent == nil })
	if p.client.Command(t.Context(), "cancel", "") == nil {
		t.Error("cancel was accepted")
	}
	code := p.stop(syscall.SIGTERM)
	if state := b.state(); code != 0 || state.NozzleTargetC != 205 || !state.PrintingSD {
		t.Errorf("the board is %+v", state)
	}
}

func TestAHaltedBoardIsResetByANewHostOrByCommand(t *testing.T) {
	t.Parallel()
	withoutDTR := filepath.Join(t.TempDir(), "board")
	start(t, "sim", "marlin", "--pty", withoutDTR, "--on-open=reset", "--speedup=20").await("simulating")
	for _, path := range []string{"sim:marlin", withoutDTR} {
		haltAndRevive(t, serve(t, &board{path: path}, "--speedup=20"))
	}
}

func haltAndRevive(t *testing.T, p *proxy) {
	for _, revive := range []func(){
		func() { p.run("reset").succeed() },
		func() {},
	} {
		h := connect(t, p.pty)
		testkit.Must(0, h.send("M104 S200"))
		testkit.Must(h.Write([]byte("M112\n")))
		p.awaitStatus(status.Halted)
		_ = h.Close()
		revive()
	}
	testkit.Must(0, connect(t, p.pty).send("G1 X1", "M400"))
}

func TestAControllerMayComeLateAndBeReleased(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.GRBL(), 100)
	b.unplug()
	p := serve(t, b, append(tableFlags, "--wait-for-device")...)
	p.awaitStatus(status.Disconnected)
	b.plugIn()
	p.awaitStatus(status.Idle)

	second := start(t, "serve", "--device", b.path, "--http=off")
	if second.wait() != 1 || !strings.Contains(second.log.String(), "busy") || strings.Count(second.log.String(), "\n") != 1 {
		t.Error("a busy port is not one clear line")
	}
	p.run("release").succeed()
	doctor := start(t, "doctor", "--device", b.path)
	doctor.succeed()
	doctor.await("table = '200x200'")
	p.run("reset").succeed()
	p.awaitStatus(status.Idle)
}

func TestAFullStateFolderCostsNoLine(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 1000)
	p := serve(t, b)
	testkit.Must(0, os.WriteFile(filepath.Join(p.dir, "receipts"), nil, 0o600)) // a file where the folder should go
	testkit.Must(0, <-connect(t, p.pty).stream(cube))
	sameMotion(t, printed(t, p, b), slices.DeleteFunc(movesOf(cube), laysNothing))
	p.await("cannot keep the receipt")
}

func TestAStopCoolsAPrinterThatIsWaiting(t *testing.T) {
	t.Parallel()
	for _, wait := range []string{"M190 S110", "M109 S260", "M600"} {
		for _, signal := range []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL} {
			t.Run(wait+" "+signal.String(), func(t *testing.T) {
				t.Parallel()
				b := newBoard(t, sim.Marlin(), 3)
				p := serve(t, b)
				h := connect(t, p.pty)
				testkit.Must(0, h.send("M140 S60", "M104 S200", "M400"))
				testkit.Must(h.Write([]byte(wait + "\n")))
				testkit.Eventually(t, "it waits", func() bool { return slices.Contains(b.ran().Commands, wait) && len(markers(p.dir)) == 1 })
				p.stop(signal)
				if signal == syscall.SIGKILL {
					serveIn(t, p.dir, b)
				}
				testkit.Eventually(t, "it is cold", b.cold)
			})
		}
	}
}

func markers(dir string) []string { return testkit.Must(filepath.Glob(filepath.Join(dir, "hot-*"))) }

func TestACrashIsNoticedUnderAnotherPathAndName(t *testing.T) {
	t.Parallel()
	b, home := newBoard(t, sim.Marlin(), 50), t.TempDir()
	withDefaultState := func(args ...string) *process {
		cmd := exec.Command("gproxy", args...)
		cmd.Env = []string{"STATE_DIRECTORY=", "XDG_STATE_HOME=" + home}
		return launch(t, cmd)
	}
	send := withDefaultState("send", cantilever, "--device", b.path, "--name=test-one")
	testkit.Eventually(t, "the print is under way", func() bool { return len(b.beads()) > 20 })
	send.stop(syscall.SIGKILL)
	withDefaultState("serve", "--device", testkit.Must(filepath.EvalSymlinks(b.path)), "--name=test-other", "--http=off").await("heaters_off")
	testkit.Eventually(t, "no marker is left", func() bool { return len(markers(filepath.Join(home, "gproxy", "*"))) == 0 })
	if !b.cold() {
		t.Errorf("the board is %+v", b.state())
	}
}

func TestHeatersStayOursUntilTheLineThatEndsThemHasRun(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 1)
	p := serve(t, b)
	h := connect(t, p.pty)
	testkit.Must(0, h.send("M104 S200", "G4 P1"))
	testkit.Must(h.Write([]byte("G4 S2\nM104 S0\n")))
	testkit.Eventually(t, "the last line is held", func() bool { return p.state().Lines == 4 })
	b.unplug()
	p.awaitStatus(status.Disconnected)
	b.plugIn()
	p.await("heaters_off")
	if !b.cold() {
		t.Errorf("the board is %+v", b.state())
	}
}

func TestALogReaderThatStallsOrLeavesCostsNoLine(t *testing.T) {
	t.Parallel()
	for _, leaves := range []bool{true, false} {
		reader, writer, err := os.Pipe()
		testkit.Must(0, errors.Join(err, writer.SetWriteDeadline(time.Now().Add(50*time.Millisecond))))
		_, _ = writer.Write(make([]byte, 1<<20)) // which fills the pipe
		t.Cleanup(func() { _ = reader.Close() })
		if leaves {
			testkit.Must(0, reader.Close())
		}
		b := newBoard(t, sim.Marlin(), 1000)
		cmd := exec.Command("gproxy", "send", cube, "--device", b.path)
		cmd.Stderr = writer
		launch(t, cmd).succeed()
		sameMotion(t, b.beads(), slices.DeleteFunc(movesOf(cube), laysNothing))
	}
}

func TestAClosedTerminalEndsNoPrintThatCanOutliveIt(t *testing.T) {
	t.Parallel()
	b, dir := newBoard(t, sim.Marlin(), 200), filepath.Join(t.TempDir(), strings.Repeat("too long for a socket ", 6))
	daemon := launch(t, exec.Command(testkit.Tool(t, "nohup"), "gproxy", "serve", "--device", b.path, "--state", dir, "--http=off"))
	daemon.await("waiting for a host")
	send := start(t, "send", cantilever, "--state", dir)
	send.await("job_started")
	testkit.Must(0, daemon.cmd.Process.Signal(syscall.SIGHUP))
	send.stop(syscall.SIGHUP)
	daemon.await("job_done")
}
