//go:build linux

package main

import (
	"fmt"
	"time"

	"gproxy/device/sim"
	"gproxy/internal/testkit"
	"gproxy/internal/testkit/dense"
)

// timeLost compares the densest parts of real prints with the same over a link that takes no time.
func timeLost(b *bench) {
	for _, c := range []struct {
		file     string
		commands int
	}{
		{"dense-section.gcode", 3000}, // all of it
		{"mmu-wipe-tower.gcode.gz", 1000},
		{"benchy-bambu.gcode.gz", 1000},
		{"benchy-orca.gcode.gz", 1000},
		{"benchy-orca-two-colours.gcode.gz", 1000},
	} {
		job := must(dense.Section(testkit.Shared(b, "prints", c.file), c.commands))
		ideal := dense.Unlimited(dense.Printer(), job)
		b.scope(func() {
			// Both run at once, so that they meet the same load. Gating would slow moves on purpose.
			ours, bare := b.startPrint(b.serve("--mode", "observe"), job), b.startPrint(direct, job)
			oursS, bareS := ours.lostSeconds(b, ideal), bare.lostSeconds(b, ideal)
			b.row(fmt.Sprintf("time lost to the link in %.0f s of %s", dense.Span(ideal).Seconds(), c.file),
				fmt.Sprintf("%.2f s", oursS), fmt.Sprintf("direct: %.2f", bareS), fmt.Sprintf("%.0f%%", 100*oursS/bareS), "≤ 30%", oursS <= 0.3*bareS)
		})
	}
}

// printing is a job that printcore is sending.
type printing struct {
	board *board
	ran   *sim.Record
}

func (b *bench) startPrint(via route, job []string) printing {
	config := dense.Printer()
	ran := config.Record()
	d := b.realTimeBoard(config)
	b.printcore(via(d).path, d.family, job)
	return printing{d, ran}
}

// lostSeconds waits for the job's end.
func (p printing) lostSeconds(b *bench, ideal []sim.Move) float64 {
	b.awaitMoves(p.board, p.ran, len(ideal), 2*dense.Span(ideal)+waitTimeout)
	return (dense.Span(p.ran.Moves) - dense.Span(ideal)).Seconds()
}

// awaitMoves switches a board off once it has run so many moves.
func (b *bench) awaitMoves(d *board, ran *sim.Record, moves int, within time.Duration) {
	for deadline := time.Now().Add(within); d.stats().Moves < moves; time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			b.Fatalf("%d of %d moves ran", d.stats().Moves, moves)
		}
	}
	check(d.port.Close())
	if len(ran.Moves) != moves {
		b.Fatalf("%d moves ran, want %d", len(ran.Moves), moves)
	}
}
