package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"gproxy/device/sim"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
)

// printing returns a daemon in the middle of a host's print, and the host's fate.
func printing(t *testing.T, flags ...string) (*board, *proxy, <-chan error) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 50)
	p := serve(t, b, flags...)
	fate := connect(t, p.pty).stream(cantilever)
	eventually(t, "the print is under way", func() bool { return len(b.beads()) > 100 })
	if b.cold() {
		t.Fatal("the print is cold")
	}
	return b, p, fate
}

func awaitReceipt(t *testing.T, p *proxy, want receipts.Ending) {
	eventually(t, "the receipt says "+want.String(), func() bool {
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
	eventually(t, "the board runs dry", func() bool { return !b.state().Moving })
	before := b.ran()
	if b.cold() {
		t.Fatal("the board cooled by itself")
	}
	p = serveIn(t, p.dir, b)
	must(0, connect(t, p.pty).send("M117 back"))
	after := b.ran()
	commands := after.Commands[len(before.Commands):]
	if !b.cold() || slices.Index(commands, "M140 S0") > slices.Index(commands, "M117 back") || len(after.Moves) != len(before.Moves) {
		t.Errorf("the board is %+v after %q", b.state(), commands)
	}
	awaitReceipt(t, p, receipts.Crashed)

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
	eventually(t, "the board runs dry", func() bool { return !b.state().Moving })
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
	must(0, b.port.Reset())
	moves := len(b.ran().Moves)
	if <-fate == nil {
		t.Fatal("the host finished")
	}
	p.await("job_failed")
	if p.awaitStatus(status.Idle); len(b.ran().Moves) > moves+1 {
		t.Errorf("%d moves ran on a board that has not homed", len(b.ran().Moves)-moves)
	}
}

func TestAnSDPrintIsNeverTouched(t *testing.T) {
	t.Parallel()
	config := sim.Marlin()
	config.Build.SDCard = true
	b := newBoard(t, config, 20)
	p := serve(t, b)
	lines := slices.Concat([]string{"M104 S200", "M28 a.g"}, slices.Repeat([]string{"G1 X40 F600", "G1 X0"}, 300), []string{"M29", "M23 a.g", "M24", "M104 S205", "M105"})
	must(0, connect(t, p.pty).send(lines...))
	p.awaitStatus(status.PrintingSD)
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
	p := serve(t, &board{path: "sim:marlin"}, "--speedup=20")
	for _, revive := range []func(){
		func() { p.run("reset").succeed() },
		func() {},
	} {
		h := connect(t, p.pty)
		must(0, h.send("M104 S200"))
		must(h.Write([]byte("M112\n")))
		p.awaitStatus(status.Halted)
		_ = h.Close()
		revive()
	}
	must(0, connect(t, p.pty).send("G1 X1", "M400"))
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
	if second.wait() != 1 || !strings.Contains(second.output(), "busy") || strings.Count(second.output(), "\n") != 1 {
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
	must(0, os.WriteFile(filepath.Join(p.dir, "receipts"), nil, 0o600)) // a file where the folder should go
	must(0, <-connect(t, p.pty).stream(cube))
	sameMotion(t, printed(t, p, b), slices.DeleteFunc(movesOf(cube), laysNothing))
	p.await("cannot keep the receipt")
}
