package job_test

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"testing"
	"time"

	"gproxy/gcode"
	"gproxy/internal/job"
	"gproxy/internal/testkit"
	"gproxy/planner"
)

func BenchmarkRewritePrint(b *testing.B) {
	for _, c := range []struct{ material, folder, name string }{
		{"PETG-CF", "study", "PETG-CF-TS02TS03TS04TS05TS06.gcode.gz"},
		{"PLA-GF", "study", "PLAGF-TS02TS03TS04TS05TS06PLAGFKS1.gcode.gz"},
		{"PLA", "study", "PLA-TS04TS05.gcode.gz"},
		{"PETG", "study", "PETG-TS04TS05TS06PETGBBLA1.gcode.gz"},
		{"PLA", "sliced", "ramp_prusa_pla_rele.gcode"},
	} {
		b.Run(c.name[:10], func(b *testing.B) {
			m := printerWith(b, "--material", c.material)
			path := savePrint(b, readPrint(b, testkit.Shared(b, c.folder, c.name)))
			info, _ := os.Stat(path)
			b.SetBytes(info.Size())
			var report *job.Report
			for b.Loop() {
				report = rewritePrint(b, path, m, io.Discard)
			}
			b.ReportMetric(report.SecondsBefore*float64(b.N)/b.Elapsed().Seconds(), "×print")
		})
	}
}

// fullPlate is one solid overhang across a 350 mm bed, laid fast with no fan, so
// that much of it is hot at once. A crawling move and an hour's dwell cross it.
func fullPlate() []byte {
	const sideMM, pitchMM = 350, 0.45
	text := []byte("M109 S210\nG28\nM83\n")
	line := func(x0, y0, x1, y1, speedMMS float64) {
		text = fmt.Appendf(text, "G0 X%.3f Y%.3f F30000\nG1 X%.3f Y%.3f E%.4f F%g\n", x0, y0, x1, y1, 0.034*math.Hypot(x1-x0, y1-y0), 60*speedMMS)
	}
	for layer := 1; layer <= 13; layer++ {
		text = fmt.Appendf(text, "G0 Z%.1f\n", 0.2*float64(layer))
		widthMM := 20.0
		if layer > 6 {
			widthMM = sideMM
		}
		line(0, 0, widthMM, 0, 300)
		line(widthMM, 0, widthMM, sideMM, 300)
		line(widthMM, sideMM, 0, sideMM, 300)
		line(0, sideMM, 0, 0, 300)
		for y := pitchMM; y < sideMM; y += pitchMM {
			line(pitchMM, y, widthMM-pitchMM, y, 300)
		}
		line(1, 1, widthMM-1, sideMM-1, 2)
		if layer == 9 {
			text = append(text, "G4 S3600\n"...)
		}
	}
	return text
}

// Each line counts at its quickest over the runs, which leaves out the scheduler's pauses.
func BenchmarkLongestLineOnAFullPlate(b *testing.B) {
	j := openPrint(b, savePrint(b, fullPlate()), printerWith(b))
	var quickest []time.Duration
	for b.Loop() {
		i, last := 0, time.Now()
		_, err := j.Analyze(job.Analysis{Watch: func(*gcode.Line, *planner.Decision) error {
			took := time.Since(last)
			if i == len(quickest) {
				quickest = append(quickest, took)
			} else {
				quickest[i] = min(quickest[i], took)
			}
			i, last = i+1, time.Now()
			return nil
		}})
		if err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(slices.Max(quickest).Seconds()*1000, "ms/longest-line")
}
