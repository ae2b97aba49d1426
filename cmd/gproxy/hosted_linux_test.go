package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"gproxy/device/sim"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// sameMotion compares the ends of two lists of moves, to the precision of the wire and the firmware.
func sameMotion(t *testing.T, got, want []sim.Move) {
	t.Helper()
	if len(got) != len(want) {
		t.Fatalf("%d moves ran, want %d", len(got), len(want))
	}
	for i, w := range want {
		if g := got[i]; g.To.Sub(w.To).Norm() > 1e-3 || math.Abs(g.EMM-w.EMM) > 1e-4 || math.Abs(g.FeedMMS-w.FeedMMS) > 1e-2 || math.Abs(g.Fan-w.Fan) > 1.0/255 {
			t.Fatalf("move %d is %+v, want %+v", i, g, w)
		}
	}
}

func rewritten(t *testing.T, path string, flags ...string) []sim.Move {
	output := filepath.Join(t.TempDir(), "out.gcode")
	start(t, append([]string{"rewrite", path, "-o", output}, flags...)...).succeed()
	return movesOf(output)
}

// starMoves is the pattern at the speeds of tableFlags, worked out without the product's geometry.
func starMoves() []sim.Move {
	moves := movesOf(star)
	for i, m := range moves {
		moves[i].FeedMMS = 100
		for _, wall := range []float64{0, 500} {
			near := func(a, b float64) bool { return math.Abs(a-wall) <= 0.5 && math.Abs(b-wall) <= 0.5 }
			if near(m.From.X, m.To.X) || near(m.From.Y, m.To.Y) {
				moves[i].FeedMMS = 1000
			}
		}
	}
	return moves
}

// joined makes one move again of the pieces that a table's stroke was cut into. Ends are the moves that were asked for.
func joined(pieces, ends []sim.Move) (moves []sim.Move) {
	for _, piece := range pieces {
		if len(moves) == len(ends) {
			return append(moves, piece)
		}
		want := ends[len(moves)]
		detourMM := piece.To.Sub(want.From).Norm() + want.To.Sub(piece.To).Norm() - want.To.Sub(want.From).Norm()
		if piece.To.Sub(want.To).Norm() < 1e-3 || detourMM > 1e-3 || math.Abs(piece.FeedMMS-want.FeedMMS) > 1e-2 {
			moves = append(moves, piece)
		}
	}
	return moves
}

// drawn waits for the board to finish the star, and returns the moves after its first point.
func drawn(t *testing.T, b *board) []sim.Move {
	want := starMoves()
	var moves []sim.Move
	testkit.Eventually(t, "the ball reaches the last point", func() bool {
		at := b.state()
		moves = b.ran().Moves
		return len(moves) >= len(want) && !at.Moving && at.Position.Sub(want[len(want)-1].To).Norm() < 1e-2
	})
	return afterStart(moves)
}

func afterStart(moves []sim.Move) []sim.Move {
	start := starMoves()[0].From
	return moves[slices.IndexFunc(moves, func(m sim.Move) bool { return m.To.Sub(start).Norm() < 1e-3 })+1:]
}

func overEachCable(t *testing.T, test func(t *testing.T, b *board, damage float64)) {
	t.Parallel()
	for _, damage := range []float64{0, 0.02} {
		t.Run(fmt.Sprintf("damage %v", damage), func(t *testing.T) {
			t.Parallel()
			config := sim.Marlin()
			config.ToBoard = sim.Faults{Seed: 3, LineRate: damage}
			b := newBoard(t, config, 1000)
			test(t, b, damage)
			b.port.Do(func(m *sim.Machine) {
				if refused := m.Stats().Refused; damage > 0 && refused < 10 {
					t.Errorf("the board refused only %d lines", refused)
				}
			})
		})
	}
}

func TestPrintcoreDrawsAPatternWithFastEdges(t *testing.T) {
	overEachCable(t, func(t *testing.T, b *board, damage float64) {
		broker := testkit.StartBroker(t)
		subscriber := broker.Subscribe("gproxy/sand/#")
		p := serve(t, b, append(tableFlags, "--name=sand", "--mqtt", broker.URL)...)
		subscriber.Await("gproxy/sand/availability", "online")
		p.command("job", fmt.Sprintf(`{"name": "star", "lines": %d}`, len(commandsOf(star))))
		printcore(t, p.pty, star, damage)

		moves := joined(drawn(t, b), starMoves())
		sameMotion(t, moves, starMoves())
		sameMotion(t, moves, rewritten(t, star, tableFlags...))
		testkit.AwaitJSON(subscriber, "gproxy/sand/state", func(s status.State) bool {
			return s.Status == status.Drawing && s.Lines > 0 && s.Percent != nil && *s.Percent > 0 && *s.Percent < 100
		})
		testkit.AwaitJSON(subscriber, "gproxy/sand/state", func(s status.State) bool {
			return s.Status == status.Idle && s.Percent != nil && *s.Percent == 100 && s.SecondsSaved > 0
		})
	})
}

// printed waits for a print's end, and returns its beads.
func printed(t *testing.T, p *proxy, b *board) []sim.Move {
	p.await("job_done")
	testkit.Eventually(t, "the end script has run", func() bool { return slices.Contains(b.ran().Commands, "M84") })
	return b.beads()
}

func TestPrintcorePrintsACantileverSlowerAndCooler(t *testing.T) {
	overEachCable(t, func(t *testing.T, b *board, damage float64) {
		broker := testkit.StartBroker(t)
		subscriber := broker.Subscribe("gproxy/mk3/#")
		p := serve(t, b, "--material=PLA", "--name=mk3", "--mqtt", broker.URL)
		testkit.AwaitJSON(subscriber, "gproxy/mk3/risk", func(r status.Risk) bool { return r.Risk == 0 })
		printcore(t, p.pty, cantilever, damage)

		beads := printed(t, p, b)
		checkGating(t, beads, slices.DeleteFunc(movesOf(cantilever), laysNothing))
		sameMotion(t, beads, slices.DeleteFunc(rewritten(t, cantilever, "--material=PLA", "--fan-lead=0"), laysNothing))
		testkit.AwaitJSON(subscriber, "gproxy/mk3/risk", func(r status.Risk) bool { return r.Risk > 0 })
		testkit.Eventually(t, "one finished receipt", func() bool {
			list, _ := receipts.NewStore(p.dir).List(0)
			return len(list) == 1 && list[0].Ended == receipts.Done
		})
	})
}

// checkGating knows the part: its arm starts at X 102 and Z 4, and the gates reach a millimetre above that.
func checkGating(t *testing.T, beads, sliced []sim.Move) {
	const rootMM, undersideMM = 102, 4
	gated := 0
	for _, want := range sliced {
		fedMM := 0.0
		for arrived := false; !arrived; beads = beads[1:] {
			got := beads[0]
			arrived, fedMM = got.To.Sub(want.To).Norm() < 1e-3, fedMM+got.EMM
			offLineMM := got.To.Sub(want.From).Norm() + want.To.Sub(got.To).Norm() - want.To.Sub(want.From).Norm()
			sameFeed, sameFan := math.Abs(got.FeedMMS-want.FeedMMS) < 1e-2, math.Abs(got.Fan-want.Fan) <= 1.0/255
			heightMM := got.To.Z - undersideMM
			switch {
			case offLineMM > 1e-3:
				t.Fatalf("%+v is not on %+v", got, want)
			case heightMM > 0.1 && heightMM < 0.3 && min(got.From.X, got.To.X) > rootMM+1:
				gated++
				if got.FeedMMS >= want.FeedMMS || got.Fan <= want.Fan {
					t.Fatalf("the overhang %+v is not slower and cooler than %+v", got, want)
				}
			case !sameFeed && (heightMM < 0.1 || heightMM > 0.3 || min(got.From.X, got.To.X) < rootMM-4), !sameFan && heightMM < 0.1:
				t.Fatalf("%+v is away from the overhang, and was sliced as %+v", got, want)
			}
		}
		if math.Abs(fedMM-want.EMM) > 1e-4 {
			t.Fatalf("%v mm of filament went into %+v", fedMM, want)
		}
	}
	if gated == 0 || len(beads) > 0 {
		t.Fatalf("%d gated moves, and %d left over", gated, len(beads))
	}
}

func TestPrintcorePrintsACubeUnchanged(t *testing.T) {
	overEachCable(t, func(t *testing.T, b *board, damage float64) {
		p := serve(t, b, "--material=PLA")
		printcore(t, p.pty, cube, damage)
		sameMotion(t, printed(t, p, b), slices.DeleteFunc(movesOf(cube), laysNothing))
	})
}

func TestAGRBLHostOnTCPDrawsWhileTheBrokerIsUnreachable(t *testing.T) {
	t.Parallel()
	broker := testkit.StartBroker(t)
	broker.Stop()
	b := newBoard(t, sim.GRBL(), 1000)
	p := serve(t, b, append(tableFlags, "--listen=127.0.0.1:0", "--mqtt", broker.URL)...)
	_, address, _ := strings.Cut(p.log.String(), `"port":"`)
	address, _, _ = strings.Cut(address, `"`)
	testkit.Must(0, <-connect(t, "tcp://"+address).stream(star))
	sameMotion(t, joined(drawn(t, b), starMoves()), starMoves())
	p.await(`"level":"warn"`)
}

func TestObserveAndRelayChangeNothing(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"observe", "relay"} {
		b := newBoard(t, sim.Marlin(), 1000)
		p := serve(t, b, append(tableFlags, "--mode", mode)...)
		h := connect(t, p.pty)
		testkit.Must(0, <-h.stream(star))
		sameMotion(t, drawn(t, b), movesOf(star))
		_ = h.Close()
		if mode == "observe" {
			p.await("nothing was changed; in active mode")
		}
	}
}

func TestOnlyOneHostOrFileHasTheMachine(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 100)
	p := serve(t, b)
	first := connect(t, p.pty)
	testkit.Must(0, first.send("M105"))
	if err := connect(t, p.pty).send("G1 X9"); err == nil || !strings.Contains(err.Error(), "in use by the host") {
		t.Errorf("a second host got %v", err)
	}
	if send := p.run("send", cube); send.wait() != 1 || !strings.Contains(send.log.String(), "in use by the host") {
		t.Errorf("a file was not refused")
	}
	testkit.Must(0, first.send("G1 X1", "M400"))
	_ = first.Close()
	testkit.Must(0, connect(t, p.pty).send("G1 X2", "M400"))
	if moves := b.ran().Moves; len(moves) != 2 || moves[1].To.X != 2 {
		t.Errorf("ran %+v, want the moves to X1 and X2", moves)
	}
}

func TestAHostThatIgnoresAPauseIsReported(t *testing.T) {
	t.Parallel()
	p := serve(t, newBoard(t, sim.Marlin(), 15), "--material=PLA")
	h := connect(t, p.pty)
	h.stream(cantilever)
	p.awaitStatus(status.Printing)
	p.command("pause", "")
	p.await("pause_ignored")
	if _, asked := h.heard.Load("// action:pause"); !asked || p.state().Status != status.Printing {
		t.Errorf("asked: %v, and the status is %s", asked, p.state().Status)
	}
}

// OctoPrint opens its port with odd parity, closes it, and opens it again with none.
func TestOctoPrintsDoubleOpenWorksAgainAndAgain(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 100)
	p := serve(t, b)
	for round := range 3 {
		trial := testkit.Must(os.OpenFile(p.pty, os.O_RDWR|unix.O_NOCTTY, 0))
		settings := testkit.Must(unix.IoctlGetTermios(int(trial.Fd()), unix.TCGETS))
		settings.Cflag |= unix.PARENB | unix.PARODD
		testkit.Must(0, unix.IoctlSetTermios(int(trial.Fd()), unix.TCSETS, settings))
		testkit.Must(0, trial.Close())
		h := connect(t, p.pty)
		testkit.Must(0, h.send("N0 M110 N0*125", "N0 M110 N0*125", "G91", "G1 X1", "M400"))
		testkit.Must(0, h.Close())
		if at := b.state().Position.X; math.Abs(at-float64(round+1)) > 1e-3 {
			t.Fatalf("at X%v after round %d, so the board was reset or a move was lost", at, round)
		}
	}
}

func TestAHostIsAskedToCancelWhileThePrinterHeatsUp(t *testing.T) {
	t.Parallel()
	p := serve(t, newBoard(t, sim.Marlin(), 100))
	h := connect(t, p.pty)
	testkit.Must(0, h.send("M73 P0 R30", "M104 S200"))
	p.command("cancel", "")
	testkit.Must(0, h.send("M105"))
	if _, asked := h.heard.Load("// action:cancel"); !asked {
		t.Error("the host was not asked")
	}
	testkit.Must(0, h.Close())
	testkit.Eventually(t, "the job that never came has no ETA", func() bool { s := p.state(); return s.ETA == nil && s.Percent == nil })
}

func TestATableOnMarlinIsHeldAndCancelledUnderAHost(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 100)
	p := serve(t, b, tableFlags...)
	fate := connect(t, p.pty).stream(star)
	for _, then := range []string{"resume", "cancel"} {
		before := len(b.ran().Moves)
		testkit.Eventually(t, "it draws", func() bool { return len(b.ran().Moves) > before+30 })
		p.command("pause", "")
		testkit.Eventually(t, "the ball stands", func() bool { return !b.state().Moving })
		p.command(then, "")
	}
	if <-fate == nil {
		t.Error("the host finished")
	}
	p.await("job_cancelled")
	p.stop(os.Interrupt)
	moves := joined(afterStart(b.ran().Moves), starMoves())
	sameMotion(t, moves, starMoves()[:len(moves)])
	if jobs := strings.Count(p.log.String(), "job_started"); jobs != 1 {
		t.Errorf("%d jobs started", jobs)
	}
}

func TestEachPrintOnOneConnectionHasItsOwnFiguresAndReceipt(t *testing.T) {
	t.Parallel()
	p := serve(t, newBoard(t, sim.Marlin(), 2000), "--material=PLA")
	h := connect(t, p.pty)
	p.command("job", `{"name": "arm", "lines": 5000}`)
	testkit.Must(0, <-h.stream(cantilever))
	testkit.Must(0, <-h.stream(cube))
	if s := p.state(); s.Job != nil || s.Percent != nil || s.Lines > int64(len(commandsOf(cube)))+5 {
		t.Errorf("the second job shows %s", testkit.Must(json.Marshal(s)))
	}
	testkit.Eventually(t, "two receipts, and the risk is the first one's alone", func() bool {
		list, _ := receipts.NewStore(p.dir).Summaries(0)
		slices.SortFunc(list, func(a, b status.Receipt) int { return strings.Compare(b.Job, a.Job) })
		return len(list) == 2 && list[0].Job == "arm" && list[0].Ended == "done" && list[1].Ended == "done" &&
			*list[0].Risk > 0 && (list[1].Risk == nil || *list[1].Risk == 0)
	})
}

func TestAnAnnouncedPatternOutlastsItsHostsPause(t *testing.T) {
	t.Parallel()
	p := serve(t, newBoard(t, sim.GRBL(), 100), tableFlags...)
	p.command("job", `{"name": "dots", "lines": 4}`)
	h := connect(t, p.pty)
	testkit.Must(0, h.send("G1 X1 Y1 F600", "G1 X2"))
	p.awaitStatus(status.Paused)
	testkit.Must(0, h.send("G1 X3", "G1 X4"))
	p.await("dots is done")
}

func TestAHostsNextJobUsesWeightsInstalledMeanwhile(t *testing.T) {
	t.Parallel()
	b := newBoard(t, sim.Marlin(), 1000)
	p := serve(t, b, "--material=PLA")
	h := connect(t, p.pty)
	testkit.Must(0, h.send("M105"))
	// Ten times the shipped base puts this cantilever's risk above 70, from under 30.
	weights := regexp.MustCompile(`"base": *[0-9.]+`).ReplaceAll(testkit.Must(os.ReadFile(testkit.Repo("thermal", "weights.json"))), []byte(`"base": 2.8`))
	testkit.Must(0, os.WriteFile(filepath.Join(p.dir, "weights.json"), weights, 0o600))
	testkit.Must(0, <-h.stream(cantilever))
	awaitReceipt(t, p, receipts.Done)
	if risk := *testkit.Must(receipts.NewStore(p.dir).List(0))[0].Simulation.Risk; risk < 70 {
		t.Errorf("the risk is %v", risk)
	}
}
