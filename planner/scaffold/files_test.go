// The pass has no goroutines, and the race detector would make these checks take minutes.

//go:build !race

package scaffold_test

import (
	"flag"
	"path/filepath"
	"testing"

	"gproxy/internal/testkit"
)

var filesFlag = flag.String("files", "", "a pattern of more G-code files for the checker")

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
			text := testkit.Text(t, path)
			_, result := checked(t, text)
			t.Logf("%.0f mm³ and %.0f s, in %+v", result.PlasticMM3, result.Seconds, result.Columns)
			checked(t, waved(t, text))
		})
	}
}
