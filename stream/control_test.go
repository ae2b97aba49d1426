package stream_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/stream"
	"gproxy/stream/queue"
)

func TestWithTheMachinesLimitsAZigzagIsNotHeldForLong(t *testing.T) {
	board := sim.GRBL()
	r := connectedRig(t, board, stream.Config{})
	r.s.SetLimits(board.Limits)
	r.host = &sender{}
	for i := range 1000 {
		r.host.lines = append(r.host.lines, fmt.Sprintf("G1 X%d F60000", i%2))
	}
	r.wait(5 * time.Second)
	held, before := r.oks()-int(r.s.Counters().Lines), len(r.ran.Moves)
	r.wait(3 * time.Second)
	if held < 2 || held > len(r.ran.Moves)-before {
		t.Errorf("%d moves are held, and three seconds run %d", held, len(r.ran.Moves)-before)
	}
}

func TestTheOwnersLinesPassAHoldAndEarnTheHostNoOK(t *testing.T) {
	r, _, _ := fullRig(t, sim.Marlin())
	r.s.Hold(true)
	r.wait(2 * time.Second)
	oks := r.oks()
	r.s.Queue(queue.InOrder, "", "M117 behind")
	r.s.Queue(queue.Ahead, "", "M117 ahead")
	r.s.Tell("// action:pause")
	r.wait(time.Second)
	if r.ran.Commands[len(r.ran.Commands)-1] != "M117 ahead" || r.oks() != oks || !slices.Contains(r.heard, "// action:pause") {
		r.fatalf("the host has had %d more oks", r.oks()-oks)
	}
	r.s.Hold(false)
	r.stream(r.host)
	if !slices.Contains(r.ran.Commands, "M117 behind") {
		r.fatalf("the queued line never ran")
	}
}

func TestRelayModeIsSwitchedOnlyBetweenHosts(t *testing.T) {
	r := connectedRig(t, sim.Marlin(), stream.Config{})
	for _, relay := range []bool{true, false} {
		if err := r.s.SetRelay(relay); !errors.Is(err, stream.ErrInUse) {
			t.Fatalf("under a host, got %v", err)
		}
		r.s.HostClosed()
		if err := r.s.SetRelay(relay); err != nil {
			t.Fatal(err)
		}
		r.s.HostOpened()
		r.ask("M110 N0")
		r.ask(numbered(1, "G1 X1 F600"))
		r.ask(numbered(2, "G1 X2.50"))
		r.wait(time.Second)
		if slices.Contains(r.ran.Commands, "G1 X2.50") != relay {
			r.fatalf("with relay %v, the controller ran %q", relay, r.ran.Commands)
		}
		r.ran.Commands = nil
	}
}
