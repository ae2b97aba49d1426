// The pass has no goroutines, and the race detector would make these checks take minutes.

//go:build !race

package scaffold_test

import (
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gproxy/internal/testkit"
)

var filesFlag = flag.String("files", "", "a pattern of more G-code files for the checker")

func load(t testing.TB, path string) string {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var r io.Reader = file
	if strings.HasSuffix(path, ".gz") {
		r, err = gzip.NewReader(file)
		if err != nil {
			t.Fatal(err)
		}
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestRealPrintsPassTheChecker(t *testing.T) {
	paths, err := filepath.Glob(*filesFlag)
	if err != nil {
		t.Fatal(err)
	}
	if *filesFlag == "" {
		for _, name := range []string{"cow-without-support", "knob-upside-down", "cover-upside-down", "foot"} {
			paths = append(paths, testkit.Shared(t, "prints", name+".gcode.gz"))
		}
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			text := load(t, path)
			_, result := checked(t, text)
			t.Logf("%.0f mm³ and %.0f s, in %+v", result.PlasticMM3, result.Seconds, result.Columns)
			checked(t, waved(t, text))
		})
	}
}
