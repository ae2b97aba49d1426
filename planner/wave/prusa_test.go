package wave_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gproxy/internal/testkit"
	toy "gproxy/internal/testkit/slicer"
	"gproxy/planner/wave"
)

func TestPrusaSlicersSettingsPassTheChecker(t *testing.T) {
	hole := blob(14+4i, 1.5)(0)
	slices.Reverse(hole)
	model := toy.Mesh{}.Prism(box(0, 0, 8, 8)(0), 0, 2.01).Prism(polygon(0, 20, 20+16i, 9+16i, 13+8i, 8i)(0), 2, 3).Prism(hole, 2, 3)
	for options, filamentMM2 := range map[string]float64{
		"--wipe --retract-lift 0.6 --perimeters 1 --infill-first --duplicate 3 --gcode-label-objects --cooling":      2.405,
		"--use-firmware-retraction --gcode-flavor marlin2 --external-perimeters-first --perimeter-generator classic": 2.405,
		"--filament-diameter 2.85 --no-thick-bridges --gcode-comments --complete-objects --duplicate 2":              6.379,
		"--use-volumetric-e --no-overhangs --avoid-crossing-perimeters --gcode-flavor marlin2":                       1,
	} {
		t.Run(options, func(t *testing.T) {
			t.Parallel()
			out, _, v := runChecked(t, newPass(), model.Prusa(t, strings.Fields(options)...), 0.45)
			fed := 0.0
			for _, s := range waves(out) {
				fed += s.Fed
			}
			if got := fed * filamentMM2 / v.waveMM; math.Abs(got-0.151) > 0.002 {
				t.Errorf("the waves have %.3f mm³ per mm, want 0.151", got)
			}
		})
	}
}

func TestStudyShapesGetAsMuchWaveAsFromTheSlicerFork(t *testing.T) {
	models := testkit.Shared(t, "study", "models")
	rows := slices.Collect(strings.Lines(testkit.Text(t, testkit.Shared(t, "study", "specimens.tsv"))))
	header := strings.Split(rows[0], "\t")
	for shape, turn := range map[string]string{"TS01": "90", "TS02": "90", "TS04": "90", "TS05": "0", "TS06": "90"} {
		t.Run(shape, func(t *testing.T) {
			t.Parallel()
			text := toy.Prusa(t, filepath.Join(models, shape+".stl"), "--rotate-x", turn, "--layer-height", "0.25", "--first-layer-height", "0.25")
			for _, row := range rows[1:] {
				field := func(name string) string { return strings.Split(row, "\t")[slices.Index(header, name)] }
				if field("geometry") != shape {
					continue
				}
				p, forkMM := newPass(inOrder(wave.Order(field("wave_pattern")))), 0.0
				if _, err := fmt.Sscan(field("wave_spacing_mm")+" "+field("wave_length_mm"), &p.SpacingMM, &forkMM); err != nil {
					t.Fatal(err)
				}
				p.OverlapMM = forkOverlapMM(t, testkit.Shared(t, "study", field("gcode")))
				out, _ := run(t, p, text)
				gotMM := totalLength(waves(out))
				t.Logf("%s: %.0f mm against %.0f, %+.1f%%", field("material"), gotMM, forkMM, 100*(gotMM/forkMM-1))
				if math.Abs(gotMM/forkMM-1) > 0.15 {
					t.Error("want within 15%")
				}
			}
		})
	}
}

func forkOverlapMM(t *testing.T, path string) (mm float64) {
	t.Helper()
	for line := range strings.Lines(testkit.Text(t, path)) {
		if _, value, ok := strings.Cut(line, " perimeter_overlap="); ok {
			if _, err := fmt.Sscan(value, &mm); err == nil {
				return mm
			}
		}
	}
	t.Fatalf("%s names no overlap", path)
	return 0
}
