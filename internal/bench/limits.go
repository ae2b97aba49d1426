//go:build linux

package main

import (
	"fmt"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"gproxy/gcode"
)

// fullBeds measures memory where a 350 mm bed is covered with overhang.
func fullBeds(b *bench) {
	beds := []struct{ name, path string }{
		{"225 ledges", b.save(plate(225))}, {"1,225 leaning pins", b.save(pins(1225))}, {"one roof", b.save(roof(340))},
	}
	rewrite := func(flags ...string) func(string) []string {
		return func(input string) []string { return b.rewriteArgs(input, append(flags, printerFlags...)) }
	}
	for _, way := range []struct {
		command string
		args    func(input string) []string
	}{
		{"rewrite", rewrite()},
		{"rewrite --waves", rewrite("--waves")},
		{"rewrite --supports", rewrite("--supports")},
		{"analyze", func(input string) []string { return b.analyzeArgs(input) }},
		{"analyze --picture", func(input string) []string {
			return b.analyzeArgs(input, "--picture", filepath.Join(b.TempDir(), "bed.png"))
		}},
	} {
		var peaks []figure
		for _, bed := range beds {
			peaks = append(peaks, figure{bed.name, b.measure(b.gproxy, way.args(bed.path)...).peakMB})
		}
		b.eachUnder(64, "peak memory of "+way.command+", a full bed", peaks)
	}
}

const (
	// capMB is a quarter of a Pi Zero 2's memory.
	capMB = 128
	// reservedMB counts as data, but is never touched: Go's crypto package sets it aside.
	reservedMB = 32
)

// limitsUnderCap runs inputs at and past the stated limits, with the kernel refusing more than capMB of data.
func limitsUnderCap(b *bench) {
	started := func(lines ...string) iter.Seq[string] { return slices.Values(slices.Concat(printerStart, lines)) }
	for _, c := range []struct {
		name    string
		input   iter.Seq[string]
		refusal string
	}{
		{"lines of 1 MiB", started(append(slices.Repeat([]string{strings.Repeat(";", gcode.MaxLineBytes-2)}, 40), "G1 X9 E1")...), ""},
		{"a longer line", started("G1 X9 E1", strings.Repeat(";", 40*gcode.MaxLineBytes)), "longer than the limit"},
		{"a roof of 790 mm", roof(790), ""},
		{"a roof of 900 mm", roof(900), "800 mm"},
		{"300,000 strands in each layer", fuzz(300_000, 6), ""},
	} {
		b.attempt(c.name, func(b *bench) {
			// In a plain go build each thread's stack counts as data too, used or not.
			command := append([]string{fmt.Sprintf("--data=%d", (capMB+reservedMB)<<20), "--stack=262144", b.gproxy}, b.rewriteArgs(b.save(c.input), printerFlags)...)
			spent, p := b.run("prlimit", command...)
			result, target, met := "done", "done", p.ProcessState.Success()
			if c.refusal != "" {
				result, target, met = "refused", "refused", p.ProcessState.ExitCode() == 1 && strings.Contains(p.stderr.String(), c.refusal)
			}
			if !met {
				result = fmt.Sprintf("%v: %.80q", p.ProcessState, &p.stderr)
			}
			b.row(fmt.Sprintf("rewrite under a cap of %d MB: %s", capMB, c.name), fmt.Sprintf("%.2g CPU s, %.0f MB", spent.cpuSeconds, spent.peakMB), "", result, target, met)
		})
	}
}
