//go:build linux

package main

import (
	"bytes"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"gproxy/internal/testkit"
)

//go:embed boxrule.pl
var boxRule string

// patternLinesPerMB follows from the length of pattern's lines.
const patternLinesPerMB = 50000

var fileTableFlags = append([]string{"--draw-speed", "100"}, tableFlags...)

func megabytes(path string) float64 { return float64(must(os.Stat(path)).Size()) / 1e6 }

// rewriteArgs writes to a new file, as a user would.
func (b *bench) rewriteArgs(input string, flags []string) []string {
	return append([]string{"rewrite", input, "-o", b.TempDir(), "--state", b.TempDir()}, flags...)
}

// bestRewrite gives each run a folder of its own, since replacing a file takes longer than making one.
func (b *bench) bestRewrite(input string, flags []string) cost {
	return leastOf(func() (c cost) {
		b.scope(func() { c = b.measure(b.gproxy, b.rewriteArgs(input, flags)...) })
		return c
	})
}

func (b *bench) analyzeArgs(input string, flags ...string) []string {
	return slices.Concat([]string{"analyze", input, "--state", b.TempDir()}, printerFlags, flags)
}

func startUp(b *bench) {
	args := b.rewriteArgs(b.save(pattern(10)), fileTableFlags)
	ms := func(program string, args ...string) float64 {
		return median(21, func() float64 { return b.measure(program, args...).seconds * 1000 })
	}
	b.under(30, "start-up: rewrite of ten lines", "ms", ms(b.gproxy, args...), fmt.Sprintf("perl -e 1: %.3g", ms("perl", "-e", "1")))
}

func rewriteTable(b *bench) {
	input := b.save(pattern(50 * patternLinesPerMB))
	theirs := b.best("perl", "-e", boxRule, input, filepath.Join(b.TempDir(), "out.gcode"))
	ours, size := b.bestRewrite(input, fileTableFlags), megabytes(input)
	b.atLeast(5, fmt.Sprintf("rewrite, a %.0f MB pattern", size), "MB/s", size/ours.seconds, "the box rule in Perl", size/theirs.seconds)
	b.atLeast(5, "the same, by CPU time", "MB/s", size/ours.cpuSeconds, "the box rule in Perl", size/theirs.cpuSeconds)
}

// benchies returns a real print of 2 MB, so many times over.
func (b *bench) benchies(count int) []byte {
	text, _ := unpack(testkit.Shared(b, "prints", "benchy-prusaslicer.gcode.gz"))
	return bytes.Repeat(text, count)
}

// tenfold prints what ten times an input costs beside the input, and returns it.
func (b *bench) tenfold(measure string, mostMB float64, run func(times int) cost) cost {
	small, large := run(1), run(10)
	b.atMost(11, measure, "CPU s", large.cpuSeconds, "a tenth of it", small.cpuSeconds)
	b.under(mostMB, "its peak memory", "MB", large.peakMB, fmt.Sprintf("a tenth of it: %.3g", small.peakMB))
	return large
}

func scaling(b *bench) {
	plates := func(n int) string { return b.save(plate(n * 20)) }
	for _, c := range []struct {
		name   string
		flags  []string
		input  func(times int) string
		mostMB float64
	}{
		{", a 50 MB pattern", fileTableFlags, func(n int) string { return b.save(pattern(n * 5 * patternLinesPerMB)) }, 26},
		{", a 100 MB print", printerFlags, func(n int) string { return b.saveBytes("print.gcode", b.benchies(5*n)) }, 32},
		{", 500,000 arcs", printerFlags, func(n int) string { return b.save(arcs(n * 50000)) }, 27},
		{", a folder of 1,000 patterns", fileTableFlags, func(n int) string { return b.folder(n * 100) }, 28},
		{", a plate of 200 ledges", printerFlags, plates, 64},
		{" --waves, that plate", append([]string{"--waves"}, printerFlags...), plates, 64},
		{" --supports, that plate", append([]string{"--supports"}, printerFlags...), plates, 64},
	} {
		b.attempt("rewrite"+c.name, func(b *bench) {
			b.tenfold("rewrite"+c.name, c.mostMB, func(times int) cost { return b.bestRewrite(c.input(times), c.flags) })
		})
	}
}

func (b *bench) folder(patterns int) string {
	dir := b.TempDir()
	text := must(os.ReadFile(b.save(pattern(5000))))
	for i := range patterns {
		check(os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.gcode", i)), text, 0o600))
	}
	return dir
}
