package stream_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/device/sim"
	"gproxy/stream"
)

func TestTextThatHoldsM110LeavesTheLineNumbersAlone(t *testing.T) {
	r := connectedRig(t, sim.Marlin(), stream.Config{})
	r.ask("M118 Label for M110 No. 2")
	r.ask("M118 next")
	if !slices.Contains(r.heard, "Label for m110 No. 2") || !slices.Contains(r.heard, "next") || r.s.Counters().Resends > 0 {
		r.fatalf("the host heard %q", r.heard)
	}
}

func TestAMessageIsOnlyTextWhateverItSays(t *testing.T) {
	words := rapid.SampledFrom([]string{
		"ok", "done", "start", "wait", "M110", "M112", "M28", "N5", "Resend:", "rs", "1003", "1", "Error:", "halted", "busy:", "paused for user",
		"!!", "T:20 /0", "W:5", "X:1 Y:2 Z:3", "Last Line:", "Unknown command:", "Free Memory:", "@@1", "*", "\"",
	})
	rapid.Check(t, func(t *rapid.T) {
		board := anyMarlin(t)
		r := connectedRig(t, board, stream.Config{})
		message := rapid.SampledFrom([]string{"M117 ", "M118 ", "M118 E1 "}).Draw(t, "command") + strings.Join(rapid.SliceOfN(words, 1, 3).Draw(t, "words"), " ")
		moves := curve(20, 0.3, 50, false)
		r.stream(&sender{lines: slices.Concat(moves[:10], []string{message}, moves[10:], []string{"M400"})})
		ran := slices.DeleteFunc(slices.Clone(r.ran.Commands), func(command string) bool { return !strings.HasPrefix(command, message[:4]) })
		if len(ran) != 1 || r.machine.Stats().Moves != len(moves) {
			r.fatalf("the message ran %d times, and %d moves of %d", len(ran), r.machine.Stats().Moves, len(moves))
		}
	})
}
