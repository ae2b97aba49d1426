package job_test

import (
	"io"
	"os"
	"testing"

	"gproxy/internal/job"
	"gproxy/internal/testkit"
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
