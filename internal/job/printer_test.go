package job_test

import (
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/alecthomas/kong"

	"gproxy/internal/config"
	"gproxy/internal/job"
)

// printerWith returns the settings that these flags give.
func printerWith(t testing.TB, flags ...string) config.Machine {
	t.Helper()
	var m config.Machine
	if _, err := kong.Must(&m, config.Vars()).Parse(append(flags, "--state", t.TempDir())); err != nil {
		t.Fatal(err)
	}
	return m
}

func openPrint(t testing.TB, path string, m config.Machine) *job.Job {
	t.Helper()
	j, err := job.Open(t.Context(), path, m)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.Close)
	return j
}

// readPrint returns a file's text, unpacked.
func readPrint(t testing.TB, path string) []byte {
	t.Helper()
	lines, err := openPrint(t, path, printerWith(t)).Lines()
	if err != nil {
		t.Fatal(err)
	}
	defer lines.Close()
	text, err := io.ReadAll(lines)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func savePrint(t testing.TB, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "part.gcode")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rewritePrint(t testing.TB, path string, m config.Machine, w io.Writer) *job.Report {
	t.Helper()
	j := openPrint(t, path, m)
	defer j.Close()
	report, err := j.Rewrite(w)
	if err != nil {
		t.Fatal(err)
	}
	return report
}
