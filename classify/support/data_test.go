package support_test

import (
	"encoding/csv"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/testkit"
)

// readTable returns the rows of a TSV file, grouped by their G-code file.
func readTable(t testing.TB, path string) map[string][]map[string]string {
	t.Helper()
	reader := csv.NewReader(openJob(t, path))
	reader.Comma = '\t'
	lines, err := reader.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	files := map[string][]map[string]string{}
	for _, line := range lines[1:] {
		row := map[string]string{}
		for n, name := range lines[0] {
			row[name] = line[n]
		}
		files[row["gcode"]] = append(files[row["gcode"]], row)
	}
	return files
}

func figure(t testing.TB, row map[string]string, name string) float64 {
	t.Helper()
	v, err := strconv.ParseFloat(row[name], 64)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestSlicedShapesMatchTheirModels(t *testing.T) {
	t.Run("in the repository", func(t *testing.T) {
		checkShapes(t, filepath.Join("testdata", "prints.tsv"), testkit.Repo("internal", "job", "testdata", "prints"))
	})
	t.Run("all", func(t *testing.T) {
		checkShapes(t, testkit.Shared(t, "sliced", "truth.tsv"), testkit.Shared(t, "sliced"))
	})
}

func checkShapes(t *testing.T, table, folder string) {
	for name, rows := range readTable(t, table) {
		t.Run(name, func(t *testing.T) {
			p := mapMoves(movesOf(t, openJob(t, filepath.Join(folder, name))))
			if rows[0]["expect"] == "detect" { // tips of under 2 mm are no part of the models' truth
				p.regions = slices.DeleteFunc(p.regions, func(r support.Region) bool { return r.LengthMM < 2 })
			}
			switch kind := rows[0]["kind"]; {
			case strings.HasPrefix(kind, "slope"):
				checkRamp(t, p, rows)
			case rows[0]["expect"] != "detect":
				wantUntouched(t, p)
			case len(p.regions) != len(rows):
				t.Errorf("%d regions, want %d", len(p.regions), len(rows))
			default:
				for n, r := range p.regions {
					if r.Kind.String() != kind || r.ZMM != figure(t, rows[n], "first_layer_z") {
						t.Errorf("%v at Z %v, want %v", r.Kind, r.ZMM, rows[n])
					}
					spanMM, areaMM2 := figure(t, rows[n], "span_mm"), figure(t, rows[n], "area_mm2")
					wantWithin(t, "span", r.SpanMM, spanMM, 0.05)
					wantWithin(t, "area", r.AreaMM2, areaMM2, 0.1)
					t.Logf("span %+.1f%%, area %+.1f%%", 100*(r.SpanMM/spanMM-1), 100*(r.AreaMM2/areaMM2-1))
					if hasNeck := strings.HasPrefix(name, "holeneck"); hasNeck != (r.Holes == 1) || hasNeck != (r.NeckMM > 0) || r.NeckMM > 0.65 {
						t.Errorf("%d holes and a neck of %.2f mm", r.Holes, r.NeckMM)
					}
				}
			}
		})
	}
}

func checkRamp(t *testing.T, p printout, bands []map[string]string) {
	for _, band := range bands {
		// A band's first layer still has half the step of the band below.
		low, high, found := figure(t, band, "first_layer_z")+0.1, figure(t, band, "underside_z_max")+0.1, 0
		for _, r := range p.regions {
			if r.ZMM > low && r.ZMM < high {
				found++
				if r.Kind != classify.Slope {
					t.Errorf("%v at Z %v, want a slope", r.Kind, r.ZMM)
				}
				wantWithin(t, "step", r.SpanMM, figure(t, band, "span_mm"), 0.05)
			}
		}
		layers := int((high-low)/0.2 + 0.5)
		if band["expect"] == "detect" && found != layers || band["expect"] == "untouched" && found > 0 {
			t.Errorf("%s: found in %d of %d layers, want %s", band["kind"], found, layers, band["expect"])
		}
	}
}

// The slicer's comments are the truth here; the map is given only moves.
func TestTheStudysFlatOverhangsAreFound(t *testing.T) {
	folder := testkit.Shared(t, "study")
	var foundMM, trueMM, bothMM float64
	for name, rows := range readTable(t, filepath.Join(folder, "specimens.tsv")) {
		if strings.Contains(name, "TS03") { // the incline
			continue
		}
		m, inWave, overhangWall := support.NewMap(), false, false
		var regions []support.Region
		eachLine(t, openJob(t, filepath.Join(folder, name)), func(line *gcode.Line, move *gcode.Move) {
			switch label, value, _ := strings.Cut(string(line.Comment()), ":"); label {
			case "TYPE", "FEATURE":
				overhangWall = strings.TrimSpace(value) == "Overhang wall"
			case "WAVE_OVERHANG_START", "WAVE_OVERHANG_END":
				inWave = label == "WAVE_OVERHANG_START"
			}
			if move == nil {
				return
			}
			step, start := m.Add(move), 0.0
			regions = append(regions, step.Regions...)
			for _, s := range step.Stretches {
				lengthMM, truth := (s.End-start)*move.LengthMM, move.Extrudes() && (inWave || overhangWall)
				start = s.End
				if truth {
					trueMM += lengthMM
				}
				if s.Kind.Hangs() {
					foundMM += lengthMM
					if truth {
						bothMM += lengthMM
					}
				}
			}
		})
		for _, row := range rows {
			checkSpecimen(t, row, regions)
		}
	}
	precision, recall := bothMM/foundMM, bothMM/trueMM
	t.Logf("precision %.4f, recall %.4f, over %.0f mm", precision, recall, trueMM)
	if !(precision >= 0.98 && recall >= 0.90) {
		t.Error("want precision 0.98 and recall 0.90")
	}
}

func checkSpecimen(t *testing.T, row map[string]string, regions []support.Region) {
	box := geom.NewBox(figure(t, row, "x_min"), figure(t, row, "y_min"), figure(t, row, "x_max"), figure(t, row, "y_max"))
	for _, r := range regions {
		if r.Kind == classify.Wave && box.Contains((r.Box.Min.X+r.Box.Max.X)/2, (r.Box.Min.Y+r.Box.Max.Y)/2) {
			wantWithin(t, row["gcode"]+" span", r.SpanMM, figure(t, row, "proto_layer_span_mm"), 0.05)
			return
		}
	}
	t.Errorf("%s: no wave region in %v", row["gcode"], box)
}
