package stream_test

import (
	"bytes"
	"regexp"
	"slices"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/internal/testkit"
	"gproxy/internal/testkit/dense"
	"gproxy/stream"
)

// Each job raises the acceleration to ten times what M503 said, so the session's estimates are far out.
func TestLittleTimeIsLostToTheLink(t *testing.T) {
	const think = 600 * time.Microsecond // printcore's
	check := func(t *testing.T, job []string) {
		board := dense.Printer()
		r := connectedRig(t, board, stream.Config{})
		r.s.SetLimits(board.Limits)
		r.stream(&sender{lines: job, numbered: true, think: think})
		unlimited := dense.Unlimited(board, job)
		if !slices.EqualFunc(r.ran.Moves, unlimited, func(a, b sim.Move) bool { return a.To == b.To && a.EMM == b.EMM && a.FeedMMS == b.FeedMMS }) {
			t.Fatal("other moves ran")
		}
		ideal := dense.Span(unlimited)
		ours, bare := dense.Span(r.ran.Moves)-ideal, dense.Span(dense.SendAndWait(board, job, think))-ideal
		t.Logf("%v lost, and %v on the bare cable", ours, bare)
		if bare < time.Second/2 || ours > bare*3/10 {
			t.Error("want at most 30% of a loss that shows")
		}
	}
	t.Run("bursts of short moves", func(t *testing.T) {
		job := []string{"M201 X5000 Y5000", "M204 P5000", "M302 P1", "M83", "G92 X140 Y100"}
		for range 10 {
			job = append(append(job, curve(150, 0.4, 150, true)...), "G1 X60 Y60 E1", "G1 X140 Y100 E1")
		}
		check(t, append(job, "M400"))
	})
	for _, name := range []string{"dense-section.gcode", "mmu-wipe-tower.gcode.gz"} {
		t.Run(name, func(t *testing.T) {
			job, err := dense.Section(testkit.Shared(t, "prints", name), 2510)
			if err != nil {
				t.Fatal(err)
			}
			check(t, job)
		})
	}
}

// Some sections lose more than 30% to any sender that keeps one finished line in flight.
func TestLittleMoreIsLostThanOneLineInFlightMustCost(t *testing.T) {
	const think = 600 * time.Microsecond
	for _, name := range []string{"benchy-bambu.gcode.gz", "benchy-orca.gcode.gz", "benchy-orca-two-colours.gcode.gz"} {
		job, err := dense.Section(testkit.Shared(t, "prints", name), 1000)
		if err != nil {
			t.Fatal(err)
		}
		board := dense.Printer()
		r := connectedRig(t, board, stream.Config{})
		r.s.SetLimits(board.Limits)
		var sent []byte
		r.garble = func(p []byte) []byte { sent = append(sent, p...); return p }
		r.stream(&sender{lines: job, numbered: true, think: think})
		ideal := dense.Span(dense.Unlimited(board, job))
		bare := dense.Span(dense.SendAndWait(board, job, think)) - ideal
		ours, least := dense.Span(r.ran.Moves)-ideal, dense.Span(everyMoveStaged(board, sent))-ideal
		t.Logf("%s: %d%% of the bare cable's loss, and %d%% with every move staged", name, 100*ours/bare, 100*least/bare)
		if ours-least > bare/20 {
			t.Error("want those within five points")
		}
	}
}

// everyMoveStaged replays the numbered lines that were sent, and stages each move that the rules allow, whatever its length.
func everyMoveStaged(board sim.Config, sent []byte) []sim.Move {
	ran := board.Record()
	m := sim.New(board)
	defer m.Close()
	awaitOK := func() {
		for !bytes.Contains(m.Step(sim.Never), []byte("ok")) {
			continue
		}
	}
	m.Write([]byte("M110 N1001\n"))
	earnsEcho := false
	for _, line := range regexp.MustCompile(`N\d+.*\n`).FindAll(sent, -1) {
		staged := 0
		if line[len("N1000")] == 'G' && !earnsEcho {
			staged = len(line) - len("0\n")
		}
		m.Write(line[:staged])
		awaitOK()
		m.Write(line[staged:])
		earnsEcho = bytes.Contains(line, []byte("SET_"))
	}
	awaitOK()
	return ran.Moves
}
