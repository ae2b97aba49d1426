package support_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/internal/testkit"
)

// sliceTower has PrusaSlicer slice a square tower, given as pairs of half-width and height.
func sliceTower(t *testing.T, profile [][2]float64, options string) printout {
	t.Helper()
	var mesh strings.Builder
	for n, level := range profile {
		for _, corner := range [][2]float64{{-1, -1}, {1, -1}, {1, 1}, {-1, 1}} {
			fmt.Fprintln(&mesh, "v", corner[0]*level[0], corner[1]*level[0], level[1])
		}
		for side := 0; side < 4 && n > 0; side++ {
			a, b := 4*n+side+1, 4*n+(side+1)%4+1
			fmt.Fprintf(&mesh, "f %d %d %d\nf %d %d %d\n", a-4, b-4, b, a-4, b, a)
		}
	}
	top := 4 * len(profile)
	fmt.Fprintf(&mesh, "f 3 2 1\nf 4 3 1\nf %d %d %d\nf %d %d %d\n", top-3, top-2, top-1, top-3, top-1, top)
	model, job := filepath.Join(t.TempDir(), "tower.obj"), filepath.Join(t.TempDir(), "tower.gcode")
	if err := os.WriteFile(model, []byte(mesh.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	args := append(strings.Fields("-g --layer-height 0.25 --first-layer-height 0.25 --filament-diameter 1.75 "+options), "-o", job, model)
	if output, err := exec.Command(testkit.Tool(t, "prusa-slicer"), args...).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return mapMoves(movesOf(t, openJob(t, job)))
}

func TestPrusaSlicersOptionsRaiseNoFalseAlarm(t *testing.T) {
	barrel := [][2]float64{{15, 0}, {15, 2}, {18, 6}, {18, 7}, {4, 10}}
	for _, options := range []string{
		"--fill-pattern gyroid --fill-density 5% --brim-width 3",
		"--fill-pattern lightning --fill-density 10% --ironing",
		"--fill-pattern concentric --fill-density 10% --raft-layers 2",
		"--fill-pattern cubic --fill-density 4% --nozzle-diameter 0.8 --layer-height 0.5 --first-layer-height 0.6",
	} {
		t.Run(options, func(t *testing.T) { wantUntouched(t, sliceTower(t, barrel, options)) })
	}
}

func TestSupportsCureASlicedLedge(t *testing.T) {
	ledge := [][2]float64{{5, 0}, {5, 4}, {11, 4}, {11, 5}}
	r := wantOneRegion(t, sliceTower(t, ledge, ""), classify.Cantilever)
	wantWithin(t, "span to the corner", r.SpanMM, 8.49, 0.05)
	wantWithin(t, "area", r.AreaMM2, 22*22-10*10, 0.05)
	wantUntouched(t, sliceTower(t, ledge, "--support-material --support-material-interface-layers 0"))
}
