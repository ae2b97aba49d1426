package stream_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gproxy/device/sim"
	"gproxy/stream"
)

// A firmware may ask for a line several times, and the later requests come when it has had the line.
func TestStaleRequestsToResendRunNothingTwice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		board := anyMarlin(t)
		board.Latency, board.Build.NoOKAfterResend = 500*time.Microsecond, false
		board.ToBoard = sim.Faults{Seed: rapid.Uint64().Draw(t, "seed"), LineRate: 0.01}
		r := connectedOrKilled(t, board)
		random := rand.New(rand.NewPCG(board.ToBoard.Seed, 0))
		gap := rapid.SampledFrom([]time.Duration{time.Millisecond, 30 * time.Millisecond, 70 * time.Millisecond, 300 * time.Millisecond}).Draw(t, "gap")
		type echo struct {
			at   time.Duration
			text []byte
		}
		var echoes []echo
		var complaint []byte
		quietUntil := time.Duration(0)
		r.tamper = func(reply []byte) []byte {
			now := r.machine.Now()
			switch {
			case bytes.HasPrefix(reply, []byte("Error:")):
				complaint = bytes.Clone(reply)
			case bytes.HasPrefix(reply, []byte("Resend:")) && now >= quietUntil:
				for i := range 1 + random.IntN(2) {
					quietUntil = now + time.Duration(i+1)*gap
					echoes = append(echoes, echo{quietUntil, bytes.Join([][]byte{complaint, reply, []byte("ok\n")}, nil)})
				}
				quietUntil += time.Second
			case bytes.HasPrefix(reply, []byte("ok")) && len(echoes) > 0 && echoes[0].at <= now:
				reply, echoes = append(bytes.Clone(reply), echoes[0].text...), echoes[1:]
			}
			return reply
		}
		lines := printJob(500)
		r.stream(&sender{lines: lines})
		r.ranExactly(lines)
	})
}

func TestAStaleRequestDoesNotOutvoteANewerOne(t *testing.T) {
	r := connectedRig(t, sim.Marlin(), stream.Config{})
	r.garble = replaceInTurn("M117 a", "M117 %", "M117 c", "M117 %")
	var complaint, stale []byte
	r.tamper = func(reply []byte) []byte {
		switch {
		case bytes.HasPrefix(reply, []byte("Error:")):
			complaint = bytes.Clone(reply)
		case !bytes.HasPrefix(reply, []byte("Resend:")):
		case stale == nil:
			stale = slices.Concat([]byte("ok\n"), complaint, reply)
		default:
			return slices.Concat(reply, stale)
		}
		return reply
	}
	lines := []string{"M117 a", "M117 b", "M117 c", "M117 d"}
	r.stream(&sender{lines: lines})
	r.ranExactly(lines)
}

func TestARequestForAnOldLineIsBelievedOnceNothingContradictsIt(t *testing.T) {
	r := connectedRig(t, sim.Marlin(), stream.Config{})
	r.ask("M117 a")
	r.garble = replaceInTurn("M117 c", "M117 %")
	r.ask("M117 b")
	r.ask("M117 c")
	r.machine.Write([]byte("M110 N1002\n"))
	r.write("M117 d\n")
	r.until("the job is stopped", time.Minute, r.stopped)
}
