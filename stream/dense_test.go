package stream_test

import (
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
