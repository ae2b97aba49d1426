package stream_test

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/stream"
)

// enduranceVariable sets the number of lines for each side of the comparison.
const enduranceVariable = "GPROXY_ENDURANCE_LINES"

// outcomes count how jobs ended.
type outcomes struct{ exact, stopped, missedByChecksum, otherwiseWrong, damagedBytes int }

// noisyJob runs one job through a cable that damages bytes in both directions, in every way.
func noisyJob(t *testing.T, seed uint64, lines []string, faults sim.Faults, config stream.Config, tally *outcomes) {
	board := sim.Marlin()
	board.Latency = 500 * time.Microsecond
	board.Build.AdvancedOK, board.Build.RefuseRepeats = seed%4 == 1, seed%4 == 2
	if seed%4 == 3 {
		board.TXBytes, board.RXBytes = 128, 63
	}
	board.ToBoard, board.ToHost = faults, faults
	board.ToBoard.Seed, board.ToHost.Seed = 2*seed, 2*seed+1
	r := connectedRig(closer{t}, board, config)
	defer r.machine.Close()
	r.host = &sender{lines: lines, numbered: true}
	r.until("the job ends", 2*time.Hour, func() bool { return r.finished() || r.stopped() })
	tally.damagedBytes += r.machine.Stats().DamagedBytes
	switch {
	case r.stopped():
		tally.stopped++
	case slices.Equal(meanings(r.ran.Commands), meanings(lines)):
		tally.exact++
	case differOnlyByCancellingBytes(r.ran.Commands, lines):
		tally.missedByChecksum++
	default:
		t.Logf("seed %d, %+v: wrong in silence", seed, config)
		tally.otherwiseWrong++
	}
}

// differOnlyByCancellingBytes reports whether each command ran once and in
// order, though some with damage that the checksum let through.
func differOnlyByCancellingBytes(ran, sent []string) bool {
	got, want := meanings(ran), meanings(sent)
	if len(got) != len(want) {
		return false
	}
	for i := range got {
		if got[i] != want[i] && slices.Contains(want, got[i]) && strings.HasPrefix(got[i], "G1 ") {
			return false
		}
	}
	return true
}

// closer keeps thousands of finished machines from waiting for the end of the test.
type closer struct{ *testing.T }

func (closer) Cleanup(func()) {}

// TestStagingAddsNoSilentError compares staging with send-and-wait under the same faults.
func TestStagingAddsNoSilentError(t *testing.T) {
	total := 20_000
	if text := os.Getenv(enduranceVariable); text != "" {
		var err error
		if total, err = strconv.Atoi(text); err != nil {
			t.Fatalf("%s is %q, want a number", enduranceVariable, text)
		}
	}
	lines := printJob(1000)
	var staged, plain outcomes
	for seed := range uint64(total / len(lines)) {
		// Staging stops for 300 lines after an error, so the faults must be rare enough for it to start again.
		faults := sim.Faults{ByteRate: []float64{3e-5, 1e-4, 3e-4}[seed%3], Kinds: everyDamage}
		noisyJob(t, seed, lines, faults, stream.Config{}, &staged)
		noisyJob(t, seed, lines, faults, stream.Config{NoStaging: true}, &plain)
	}
	t.Logf("jobs of %d lines\nstaged:        %+v\nsend and wait: %+v", len(lines), staged, plain)
	if staged.otherwiseWrong > plain.otherwiseWrong || staged.exact < total/len(lines)*8/10 {
		t.Error("with staging, more jobs went wrong in silence, or too few ended")
	}
}
