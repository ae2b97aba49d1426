// These run thousands of sessions on one goroutine, where the race detector finds nothing and takes minutes.

//go:build !race

package stream_test

import (
	"math"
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

// marlinBuild returns one of four.
func marlinBuild(seed uint64) sim.Config {
	board := sim.Marlin()
	board.Latency = 500 * time.Microsecond
	board.Build.AdvancedOK, board.Build.RefuseRepeats = seed%4 == 1, seed%4 == 2
	if seed%4 == 3 {
		board.TXBytes, board.RXBytes = 128, 63
	}
	return board
}

// noisyJob runs one job through a cable that damages bytes in both directions, in every way.
func noisyJob(t *testing.T, seed uint64, lines []string, faults sim.Faults, config stream.Config, tally *outcomes) {
	board := marlinBuild(seed)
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

// TestStagingAddsNoSilentError compares staging with send-and-wait under the same faults.
func TestStagingAddsNoSilentError(t *testing.T) {
	total := 20_000
	if text := os.Getenv(enduranceVariable); text != "" {
		var err error
		total, err = strconv.Atoi(text)
		if err != nil {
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
	// After the first fault the two runs meet different ones, so these counts differ by chance.
	// TestEachFaultIsAsHarmlessStagedAsNot compares them fault by fault.
	if a, b := float64(staged.missedByChecksum), float64(plain.missedByChecksum); a-b > 3*math.Sqrt(a+b) {
		t.Error("with staging, the checksum missed more damage than chance explains")
	}
}

// everyFault returns what one byte can turn into.
func everyFault() []func(byte) []byte {
	faults := []func(byte) []byte{
		func(byte) []byte { return nil },
		func(c byte) []byte { return []byte{c, c} },
		func(byte) []byte { return []byte{'\n'} },
		func(byte) []byte { return []byte{'\b'} },
	}
	for bit := range 8 {
		faults = append(faults, func(c byte) []byte { return []byte{c ^ 1<<bit} })
	}
	return faults
}

// damageAt damages one byte of a stream.
func damageAt(offset int, fault func(byte) []byte) func([]byte) []byte {
	return func(p []byte) []byte {
		at := offset
		offset -= len(p)
		if at < 0 || at >= len(p) {
			return p
		}
		return slices.Concat(p[:at], fault(p[at]), p[at+1:])
	}
}

// TestEachFaultIsAsHarmlessStagedAsNot relies on both ways sending the same bytes until the fault.
func TestEachFaultIsAsHarmlessStagedAsNot(t *testing.T) {
	lines := append([]string{"M302 P1", "M83", "G92 X140 Y100"}, curve(8, 0.3, 150, true)...)
	wrongInSilence := func(build uint64, config stream.Config, damage func(*rig)) bool {
		r := connectedRig(closer{t}, marlinBuild(build), config)
		defer r.machine.Close()
		damage(r)
		r.host = &sender{lines: lines, numbered: true}
		r.until("the job ends", time.Hour, func() bool { return r.finished() || r.stopped() })
		return !r.stopped() && !slices.Equal(meanings(r.ran.Commands), meanings(lines))
	}
	var tried, silent int
	compare := func(build uint64, where string, offset int, damage func(*rig)) {
		staged, plain := wrongInSilence(build, stream.Config{}, damage), wrongInSilence(build, stream.Config{NoStaging: true}, damage)
		tried++
		if staged && !plain {
			t.Errorf("build %d: damage to byte %d %s is silent only with staging", build, offset, where)
		} else if staged {
			silent++
		}
	}
	for build := range uint64(4) {
		for _, fault := range everyFault() {
			// Two whole lines and their oks, from among the staged ones.
			for offset := 150; offset < 220; offset++ {
				compare(build, "to the board", offset, func(r *rig) { r.garble = damageAt(offset, fault) })
			}
			for offset := range 40 {
				compare(build, "from the board", offset, func(r *rig) { r.tamper = damageAt(offset, fault) })
			}
		}
	}
	t.Logf("of %d faults, %d are silent either way", tried, silent)
}

func TestAStagedMoveNeverRunsInPlaceOfAnotherProgramsLine(t *testing.T) {
	for n := 20; n < 320; n++ {
		for _, line := range []string{"M104 S0", "", numbered(0, "M110 N0"), numbered(1, "M105")} {
			r := stagedRig(t, n)
			r.machine.Write([]byte(line + "\n"))
			r.wait(time.Second)
			if len(r.ran.Commands) > 0 {
				r.fatalf("%q ran %q", line, r.ran.Commands)
			}
		}
	}
}
