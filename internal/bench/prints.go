//go:build linux

package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"gproxy/gcode/container"
	"gproxy/internal/testkit"
)

const peerName = "printrun's LightGCode, parsing only"

const lightGCoder = "import sys; from printrun.gcoder import LightGCode; LightGCode(open(sys.argv[1], errors='replace'))"

// bambuTools are T255, T1000, T-1 and the like, which change no tool. Debian's compiled gcoder fails on them.
var bambuTools = regexp.MustCompile(`(?m)^[ \t]*T(-\d|\d{3}).*$`)

// peerSeconds times printrun's quicker parser on a text, less any bambuTools.
func (b *bench) peerSeconds(text []byte) float64 {
	return b.best("/usr/bin/python3", "-c", lightGCoder, b.saveBytes("peer.gcode", bambuTools.ReplaceAll(text, nil))).seconds
}

// realFiles lists the files with one of these endings in the folder of real prints.
func (b *bench) realFiles(endings ...string) (paths []string) {
	dir := b.printsDir
	if dir == "" {
		dir = testkit.Shared(b, "prints")
	}
	for _, entry := range must(os.ReadDir(dir)) {
		name := entry.Name()
		// That section is a part of a print, which Python takes longer to start than to read.
		if name != "dense-section.gcode" && slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) }) {
			paths = append(paths, filepath.Join(dir, name))
		}
	}
	return paths
}

// unpack returns the text of every plate of a file, and the archive that it came from, if any.
func unpack(path string) ([]byte, container.Archive) {
	packed := must(os.ReadFile(path))
	content := io.NewSectionReader(bytes.NewReader(packed), 0, int64(len(packed)))
	var text bytes.Buffer
	format := must(container.Detect(content))
	switch format {
	case container.Text:
		return packed, nil
	case container.Gzip:
		check(container.Gunzip(&text, content))
		return text.Bytes(), nil
	}
	archive := must(container.Open(content, format))
	for _, plate := range archive.Plates() {
		check(archive.Extract(&text, plate))
	}
	return text.Bytes(), archive
}

// figure is a measure of one file.
type figure struct {
	file  string
	value float64
}

func byValue(a, b figure) int { return cmp.Compare(a.value, b.value) }

// eachAtLeast prints a row for a ratio that every file must reach.
func (b *bench) eachAtLeast(target float64, measure string, ratios []figure) {
	if len(ratios) == 0 {
		return
	}
	slices.SortFunc(ratios, byValue)
	n := len(ratios)
	met := len(slices.DeleteFunc(slices.Clone(ratios), func(f figure) bool { return f.value < target }))
	b.row(measure, fmt.Sprintf("%.1f to %.1f×, median %.1f×", ratios[0].value, ratios[n-1].value, ratios[n/2].value),
		peerName, fmt.Sprintf("%d of %d files; worst `%s`", met, n, ratios[0].file), fmt.Sprintf("≥ %g×", target), met == n)
}

// eachUnder prints a row for a peak of memory that no file may reach.
func (b *bench) eachUnder(targetMB float64, measure string, peaks []figure) {
	if len(peaks) > 0 {
		worst := slices.MaxFunc(peaks, byValue)
		b.under(targetMB, measure, "MB", worst.value, "on `"+worst.file+"`")
	}
}

// realPrints times whole commands on other people's prints, as plain text.
func realPrints(b *bench) {
	ways := []struct {
		flag   string
		target float64
		ratios []figure
	}{{"", 10, nil}, {"--waves", 5, nil}, {"--supports", 5, nil}}
	var picturePeaks []figure
	for _, path := range b.realFiles(".gcode", ".gcode.gz") {
		b.scope(func() {
			text, _ := unpack(path)
			name, _, _ := strings.Cut(filepath.Base(path), ".gcode")
			input, theirs := b.saveBytes("print.gcode", text), b.peerSeconds(text)
			for i, way := range ways {
				ours := b.bestRewrite(input, append(strings.Fields(way.flag), printerFlags...))
				ways[i].ratios = append(ways[i].ratios, figure{name, theirs / ours.seconds})
			}
			drawn := b.measure(b.gproxy, b.analyzeArgs(input, "--picture", filepath.Join(b.TempDir(), "print.png"))...)
			picturePeaks = append(picturePeaks, figure{name, drawn.peakMB})
		})
	}
	for _, way := range ways {
		b.eachAtLeast(way.target, strings.TrimSpace("rewrite "+way.flag)+", each real print", way.ratios)
	}
	b.eachUnder(64, "peak memory of analyze --picture, each real print", picturePeaks)
}

// containers times binary G-code and 3MF, unpacked and packed again, beside a peer that is handed the text.
func containers(b *bench) {
	for _, ending := range []string{".bgcode", ".3mf"} {
		paths := b.realFiles(ending)
		if len(paths) == 0 {
			continue
		}
		var ratios []figure
		for _, path := range paths {
			text, _ := unpack(path)
			ratios = append(ratios, figure{filepath.Base(path), b.peerSeconds(text) / b.bestRewrite(path, printerFlags).seconds})
		}
		b.eachAtLeast(2, "rewrite, each real "+ending, ratios)

		text, archive := unpack(paths[0])
		b.tenfold("rewrite, a "+ending+" with ten times the text", 64, func(times int) cost {
			longer := bytes.Repeat(text, times)
			change := container.Change{Text: io.NewSectionReader(bytes.NewReader(longer), 0, int64(len(longer)))}
			var packed bytes.Buffer
			check(archive.Rebuild(&packed, map[int]container.Change{archive.Plates()[0]: change}))
			return b.bestRewrite(b.saveBytes("print"+ending, packed.Bytes()), printerFlags)
		})
	}
}
