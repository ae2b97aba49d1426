package stream_test

import (
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/stream"
	"gproxy/stream/event"
)

// virtualRate returns the lines a second of a job, on the simulator's clock.
func virtualRate(t *testing.T, board sim.Config, config stream.Config) float64 {
	r := connectedRig(t, board, config)
	lines := append([]string{"M302 P1", "M83", "M201 X9000 Y9000", "M204 P9000", "M205 B0", "G92 X140 Y100"}, curve(2000, 0.3, 200, true)...)
	start := r.machine.Now()
	r.stream(&sender{lines: lines, numbered: true, think: time.Millisecond})
	return float64(len(lines)) / (r.machine.Now() - start).Seconds()
}

func TestStagingHidesTheRoundTrip(t *testing.T) {
	board := sim.Marlin()
	board.Latency = 500 * time.Microsecond
	staged := virtualRate(t, board, stream.Config{})
	board.Build.NoBackspace = true
	plain := virtualRate(t, board, stream.Config{})
	t.Logf("%.0f lines a second staged, %.0f not", staged, plain)
	if staged < 1.6*plain {
		t.Error("staging gains less than 60%")
	}
}

func TestThePlannerNeverRunsDryWhileTheHostFreezes(t *testing.T) {
	for _, board := range []sim.Config{sim.Marlin(), sim.GRBL()} {
		r := connectedRig(t, board, stream.Config{})
		lines := curve(3000, 0.5, 50, false)
		for i := 100; i < len(lines) && board.Family == sim.Marlin().Family; i += 100 {
			lines[i] = []string{"M73 P1", "M204 P500", "M106 S99"}[i/100%3]
		}
		r.wait(2600*time.Millisecond - r.machine.Now())
		r.stream(&sender{lines: lines, think: 3 * time.Millisecond, freeze: 500 * time.Millisecond})
		if stats := r.machine.Stats(); stats.Underruns > 0 {
			r.fatalf("%+v", stats)
		}
	}
}

func TestNoMoreThanASecondOfMotionIsHeld(t *testing.T) {
	for _, board := range []sim.Config{sim.Marlin(), sim.GRBL()} {
		r := connectedRig(t, board, stream.Config{})
		const moveS = 0.1
		r.host = &sender{lines: curve(200, 2, 20, false), window: 3}
		r.until("the job ends", time.Hour, func() bool {
			if ahead := r.oks() - int(r.s.Counters().Lines); float64(ahead)*moveS > 1.01 {
				r.fatalf("%d moves are acknowledged and held", ahead)
			}
			return r.finished()
		})
	}
}

func TestAControllerThatStallsAndLosesOKsIsNeverOverfilled(t *testing.T) {
	board := sim.Marlin()
	board.RXBytes = 63
	board.ToHost = sim.Faults{Seed: 6, LineRate: 0.002, Kinds: []sim.Damage{sim.Drop}}
	r := connectedRig(t, board, stream.Config{})
	lines := printJob(10000)
	for i := 500; i < len(lines); i += 2000 {
		lines[i] = "G4 S40"
	}
	r.stream(&sender{lines: lines, numbered: true})
	r.ranExactly(lines)
	if r.machine.Stats().LostBytes > 0 || r.oks() != len(lines)+1 {
		r.fatalf("%d oks, and %+v", r.oks(), r.machine.Stats())
	}
}

func TestAHostThatComesBeforeTheControllerWaitsAndThenWorks(t *testing.T) {
	for _, board := range []sim.Config{sim.Marlin(), sim.GRBL()} {
		for _, latency := range []time.Duration{0, 400 * time.Millisecond, 1200 * time.Millisecond} {
			for _, running := range []bool{false, true} {
				board.BootTime, board.Latency, board.Running = 2*time.Second, latency, running
				r := newRig(t, board, stream.Config{})
				r.stream(&sender{lines: curve(20, 1, 50, false)})
				if len(r.ran.Moves) != 20 || r.oks() != 20 || r.saw(event.Error) {
					r.fatalf("%d moves ran for %d oks, at a latency of %v", len(r.ran.Moves), r.oks(), latency)
				}
			}
		}
	}
}

func TestAnIdleSessionHasNoDeadline(t *testing.T) {
	for _, board := range []sim.Config{sim.Marlin(), sim.GRBL()} {
		r := connectedRig(t, board, stream.Config{})
		r.stream(&sender{lines: curve(100, 0.3, 100, false)})
		r.wait(5 * time.Second)
		if due, ok := r.s.Deadline(); ok {
			r.fatalf("a timer is due at %v", due)
		}
	}
}

func TestADeadControllerIsReported(t *testing.T) {
	for _, board := range []sim.Config{sim.Marlin(), sim.GRBL()} {
		r := connectedRig(t, board, stream.Config{})
		r.write("G1 X1 F600\n")
		start := r.machine.Now()
		for due, ok := r.s.Deadline(); ok && due < start+90*time.Second; due, ok = r.s.Deadline() {
			r.s.Advance(due)
		}
		r.flush()
		if !r.saw(event.Failed) {
			r.fatalf("the events are %v", r.events)
		}
	}
}
