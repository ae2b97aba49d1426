//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"iter"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed boxrule.pl
var boxRule string

const gcoderName = "printrun's gcoder, parsing only"

const gcoder = "import sys; from printrun.gcoder import GCode; GCode(open(sys.argv[1], errors='replace'))"

// patternLinesPerMB follows from the length of pattern's lines.
const patternLinesPerMB = 50000

var fileTableFlags = append([]string{"--draw-speed", "100"}, tableFlags...)

func megabytes(path string) float64 { return float64(must(os.Stat(path)).Size()) / 1e6 }

// rewriteArgs writes to a new file, as a user would.
func (b *bench) rewriteArgs(input string, flags []string) []string {
	return append([]string{"rewrite", input, "-o", b.TempDir(), "--state", b.TempDir()}, flags...)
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
	b.compareRewrite("pattern", input, fileTableFlags,
		"the box rule in Perl", b.best("perl", "-e", boxRule, input, filepath.Join(b.TempDir(), "out.gcode")))
}

func rewritePrinter(b *bench) {
	input := b.save(b.printOf(20))
	b.compareRewrite("print", input, printerFlags, gcoderName, b.best("/usr/bin/python3", "-c", gcoder, input))
}

func (b *bench) compareRewrite(kind, input string, flags []string, peer string, theirs cost) {
	ours, size := b.best(b.gproxy, b.rewriteArgs(input, flags)...), megabytes(input)
	b.atLeast(5, fmt.Sprintf("rewrite, a %.0f MB %s", size, kind), "MB/s", size/ours.seconds, peer, size/theirs.seconds)
	b.atLeast(5, "the same, by CPU time", "MB/s", size/ours.cpuSeconds, peer, size/theirs.cpuSeconds)
}

// printOf repeats the sliced print until it is about so large.
func (b *bench) printOf(sizeMB float64) iter.Seq[string] {
	path := b.slicedPrint()
	text := strings.TrimSuffix(string(must(os.ReadFile(path))), "\n")
	return slices.Values(slices.Repeat([]string{text}, max(1, int(sizeMB/megabytes(path)+0.5))))
}

func scaling(b *bench) {
	print20 := b.printOf(20)
	for _, c := range []struct {
		name    string
		flags   []string
		input   func(times int) string
		streams bool // and so needs no more memory for more input
	}{
		{"a 50 MB pattern", fileTableFlags, func(n int) string { return b.save(pattern(n * 5 * patternLinesPerMB)) }, true},
		{"a 200 MB print", printerFlags, func(n int) string { return b.save(slices.Repeat([]iter.Seq[string]{print20}, n)...) }, true},
		{"500,000 arcs", printerFlags, func(n int) string { return b.save(arcs(n * 50000)) }, true},
		{"a plate of 200 overhangs", printerFlags, func(n int) string { return b.save(plate(n * 20)) }, false},
		{"a folder of 500 patterns", fileTableFlags, func(n int) string { return b.folder(n * 50) }, true},
	} {
		b.attempt(c.name, func(b *bench) {
			small := b.best(b.gproxy, b.rewriteArgs(c.input(1), c.flags)...)
			large := b.best(b.gproxy, b.rewriteArgs(c.input(10), c.flags)...)
			b.atMost(11, "rewrite, "+c.name, "CPU s", large.cpuSeconds, "a tenth of it", small.cpuSeconds)
			if c.streams {
				// A short run can end before the collector's first cycle, at a heap of 4 MB.
				b.under(math.Ceil(small.peakMB+5), "its peak memory", "MB", large.peakMB, fmt.Sprintf("a tenth of it: %.3g", small.peakMB))
			} else {
				b.under(64, "its peak memory", "MB", large.peakMB, fmt.Sprintf("a tenth of it: %.3g", small.peakMB))
			}
		})
	}
}

func (b *bench) folder(patterns int) string {
	dir := b.TempDir()
	for i := range patterns {
		check(os.Rename(b.save(pattern(5000)), filepath.Join(dir, fmt.Sprintf("%d.gcode", i))))
	}
	return dir
}
