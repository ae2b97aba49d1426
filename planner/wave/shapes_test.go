package wave_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/internal/testkit"
	"gproxy/planner/wave"
)

func TestSlicedOverhangsPassTheChecker(t *testing.T) {
	for _, file := range []struct {
		name      string
		wallMM    float64
		prunedMM2 float64
	}{
		{"cant10_prusa_pla_rele", 0.45, 0}, {"cant40_prusa_abs_abse", 0.45, 0}, {"cant40_cura_pla_abse", 0.4, 0},
		{"mushroom_prusa_pla_rele", 0.45, 0}, {"sequential_prusa_pla_rele", 0.45, 0}, {"holeneck_prusa_pla_rele", 0.45, 65.5},
	} {
		t.Run(file.name, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join("testdata", file.name+".gcode")
			if _, err := os.Stat(path); err != nil {
				path = testkit.Shared(t, "sliced", file.name+".gcode")
			}
			text := testkit.Text(t, path)
			for _, order := range wave.Orders() {
				_, result, v := runChecked(t, newPass(inOrder(order)), text, file.wallMM)
				if got := result.Regions[0].PrunedMM2; math.Abs(got-file.prunedMM2) > 0.1*file.prunedMM2 {
					t.Errorf("%.1f mm² is pruned, want %.1f", got, file.prunedMM2)
				}
				t.Logf("%s: %.0f mm of waves cover %.1f%% of %.0f mm²", order, v.waveMM, 100*v.covered, v.regionMM2)
			}
		})
	}
}

func TestSlicedFilesWithoutFlatCantileversKeepEveryByte(t *testing.T) {
	for _, pattern := range []string{"bridge30_*", "cant40_supported_*", "cube_*", "hollowbox_*", "ramp_*", "slab_*", "vase_*"} {
		paths, _ := filepath.Glob(filepath.Join(testkit.Shared(t, "sliced"), pattern))
		if len(paths) == 0 {
			t.Errorf("no file matches %s", pattern)
		}
		for _, path := range paths {
			text := testkit.Text(t, path)
			if out, result := run(t, newPass(), text); out != text || result.Any() {
				t.Errorf("%s is changed: %+v", path, result.Regions)
			}
		}
	}
}

// drawPart draws a rippled plate with round holes, on a column that is anywhere under it.
func drawPart(t *rapid.T, walls int) part {
	const middle = 100 + 100i
	point := func(radius float64, name string) xy {
		return cmplx.Rect(float64(rapid.IntRange(0, 100).Draw(t, name))*radius/100, float64(rapid.IntRange(0, 359).Draw(t, name+" angle"))*math.Pi/180)
	}
	radiusMM := float64(rapid.IntRange(70, 110).Draw(t, "radius")) / 10
	p := part{plate: blob(middle, radiusMM, point(0.14, "ripple"), point(0.1, "ripple"), point(0.06, "ripple"))}
	column := hole{middle + point(0.7*radiusMM-2.9, "column"), 2.9}
	p.columns = []outline{blob(column.centre, column.radiusMM)}
	if rapid.Bool().Draw(t, "square") {
		p.columns[0] = box(real(column.centre)-2, imag(column.centre)-2, 4, 4)
	}
	webMM := 2 * (float64(walls) + 0.35) * lineMM
	for range 8 {
		h := hole{middle + point(radiusMM, "hole"), float64(rapid.IntRange(5, 30).Draw(t, "hole radius")) / 10}
		crowds := func(o hole) bool { return cmplx.Abs(o.centre-h.centre) < o.radiusMM+h.radiusMM+webMM }
		edge := p.plate(0)
		corner := edge[int(math.Mod(cmplx.Phase(h.centre-middle)*36/math.Pi+72, 72))]
		if cmplx.Abs(h.centre-middle) < cmplx.Abs(corner-middle) && !crowds(column) && !slices.ContainsFunc(p.holes, crowds) &&
			!slices.ContainsFunc(edge, func(c xy) bool { return crowds(hole{c, 0.05}) }) {
			p.holes = append(p.holes, h)
		}
	}
	return p
}

func TestRandomShapesWithHolesPassTheChecker(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		flag := func(name string) bool { return rapid.Bool().Draw(t, name) }
		s := slicer{
			RelativeE: flag("relative E"), FirmwareRetraction: flag("G10"), Hop: flag("hop"), Wipe: flag("wipe"), Arcs: flag("arcs"),
			Labels: flag("labels"), CRLF: flag("CRLF"), InfillFirst: flag("infill first"),
			Walls: rapid.IntRange(1, 3).Draw(t, "walls"), FillRad: float64(rapid.IntRange(0, 179).Draw(t, "fill angle")) * math.Pi / 180,
		}
		p := newPass(inOrder(rapid.SampledFrom(wave.Orders()).Draw(t, "order")))
		p.SpacingMM, p.Gates.Anchor = rapid.SampledFrom([]float64{0.35, 0.3, 0.4, 0.46}).Draw(t, "spacing"), 1
		out, _, _ := runChecked(t, p, s.slice(drawPart(t, s.Walls)), lineMM)
		if s.CRLF && strings.Count(out, "\n") != strings.Count(out, "\r\n") {
			t.Errorf("line endings are mixed")
		}
	})
}

func TestTheCheckerFindsEachKindOfFault(t *testing.T) {
	text := slicer{RelativeE: true, Walls: 2}.slice(cantilever(8, 10))
	out, _ := run(t, newPass(), text)
	start, end := strings.Index(out, "; WAVE_OVERHANG_START"), strings.Index(out, "; WAVE_OVERHANG_END")
	wide, _ := run(t, newPass(func(p *wave.Pass) { p.SpacingMM = 0.5 }), text)
	last := strings.LastIndex(out, " E0.")
	for fault, damaged := range map[string]string{
		"leans on nothing": wide,
		"is covered":       out[:start] + out[end:],
		"leaves the part":  out[:end] + "G1 X64.2 Y55 E0.1\n" + out[end:],
		"another layer":    out[:last] + " E1." + out[last+4:],
		"while retracted":  out[:start] + "G10\n" + out[start:end] + "G11\n" + out[end:],
		"slicer's paths":   out[:end] + "; WAVE_OVERHANG_END\nG1 X60 Y55 E0.1\n" + out[end:],
	} {
		v := check{z: plateZ, layerMM: 0.2, wallMM: lineMM, spacingMM: 0.35, widthMM: 0.4}.run(text, damaged)
		if !strings.Contains(strings.Join(v.faults, "\n"), fault) {
			t.Errorf("want a fault with %q, got %q", fault, v.faults)
		}
	}
}

// Round dimensions put the wall's inset exactly on a row of the planner's cells.
func TestTheOuterWallHasATrackToLeanOnAtEveryLength(t *testing.T) {
	t.Parallel()
	for step := range 21 {
		ledgeMM := float64(250+step) / 100
		out, _ := run(t, newPass(), slicer{}.slice(part{columns: []outline{box(50, 50, 10, 10)}, plate: box(50-ledgeMM, 50-ledgeMM, 10+2*ledgeMM, 10+2*ledgeMM)}))
		for _, side := range []xy{1, -1, 1i, -1i} {
			wall := 55 + 55i + side*complex(5+ledgeMM-lineMM/2, 0)
			if !slices.ContainsFunc(waves(out), func(s strand) bool { return s.Distance(wall) < lineMM }) {
				t.Errorf("with a ledge of %.2f mm no track touches the wall at %.2f", ledgeMM, wall)
			}
		}
	}
}

func TestTheGapInsideTheWallOfANarrowLedgeIsNoHole(t *testing.T) {
	text := slicer{RelativeE: true, Walls: 2}.slice(part{columns: []outline{box(50, 50, 10, 10)}, plate: box(48.85, 47, 11.15, 13)})
	// Over the column the fill is sparse, as Cura leaves it.
	sparse, count := upTo(text, "G1 Z1.20"), 0
	for line := range strings.Lines(upTo(from(text, "G1 Z1.20"), "G1 Z1.40")) {
		var x, y, e float64
		_, err := fmt.Sscanf(line, "G1 X%f Y%f E%f", &x, &y, &e)
		if err == nil && y > 50 && y < 59 && strings.HasPrefix(sparse[strings.LastIndex(sparse, ";TYPE"):], ";TYPE:Solid") {
			count++
			if count%6 != 0 {
				line = upTo(line, " E") + "\n"
			}
		}
		sparse += line
	}
	out, _ := run(t, newPass(), sparse)
	for y := 51.0; y < 58; y++ {
		if !slices.ContainsFunc(waves(out), func(s strand) bool { return s.Distance(complex(49.7, y)) < 0.25 }) {
			t.Errorf("the ledge has no track at Y %g", y)
		}
	}
}

func TestWavesKeepOutOfAHoleThatEndsAtTheEdgeOfTheSupport(t *testing.T) {
	const radiusMM = 3
	for _, pastMM := range []float64{0, 0.1, 0.2, 0.4} {
		h := hole{complex(60+pastMM-radiusMM, 56), radiusMM}
		out, _ := run(t, newPass(), slicer{Walls: 2}.slice(part{columns: []outline{box(50, 50, 10, 12)}, plate: box(50, 50, 18, 12), holes: []hole{h}}))
		if tracks := waves(out); len(tracks) == 0 || slices.ContainsFunc(tracks, func(s strand) bool { return s.Distance(h.centre) < radiusMM+0.2 }) {
			t.Errorf("with a hole %g mm past the edge, there are no tracks, or one reaches into it", pastMM)
		}
	}
}

func TestFillThatGrazesItsSupportIsNotTakenForABridge(t *testing.T) {
	t.Parallel()
	for step := range 12 {
		p := part{plate: blob(100+100i, 7, 0, -0.016+0.099i), columns: []outline{box(98.24, 99.9+0.02*float64(step), 4, 4)}}
		_, result, _ := runChecked(t, newPass(), slicer{Walls: 1}.slice(p), lineMM)
		if region := result.Regions[0]; region.PrunedMM2 > 0 {
			t.Errorf("step %d: %.1f mm² are left as sliced", step, region.PrunedMM2)
		}
	}
}
