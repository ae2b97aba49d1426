package job_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/testkit"
)

const starPattern = "testdata/patterns/sq500-star-spin-clipped.gcode"

func sandTable(shape string) config.Machine {
	return config.Machine{Table: config.Table{Shape: shapeOf(shape), DrawSpeedMMS: new(100.0), EdgeSpeedMMS: new(1000.0)}}
}

// runPattern returns the dry run's report, and the rewritten file.
func runPattern(t testing.TB, path string, m config.Machine) (*job.Report, []byte) {
	t.Helper()
	j, err := job.Open(t.Context(), path, m)
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	report, err := j.Analyze(job.Analysis{})
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if _, err := j.Rewrite(&out); err != nil {
		t.Fatal(err)
	}
	return report, out.Bytes()
}

func savePattern(t testing.TB, name string, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func patternMoves(text []byte) (moves []gcode.Move) {
	state := gcode.NewState(dialect.GRBL)
	for r := gcode.NewReader(bytes.NewReader(text)); r.Next(); {
		if state.Apply(&r.Line) == gcode.Moved && r.Line.Has('X') {
			moves = append(moves, state.Move)
		}
	}
	return moves
}

func fastMM(text []byte) (totalMM float64) {
	for _, m := range patternMoves(text) {
		if m.FeedMMS > 100 {
			totalMM += m.LengthMM
		}
	}
	return totalMM
}

func TestOnlyTheTrueEdgeRunsFast(t *testing.T) {
	for _, c := range []struct {
		file, table string
		edgeMM      float64
	}{
		{"sq500-star-spin-clipped", "500x500", 57988.9},
		{"sq500-nofeed-default", "500x500", 11757.5},
		{"sq500-maze-inner", "500x500", 0},
		{"sq500-mask-rect-inner", "500x500", 0},
		{"round250-wiper-lines", "round:250", 898},
		{"offset770x425-hexagon-spin", "15,22.5:785,447.5", 50717.7},
		// The original rule takes these for walls.
		{"sq500-maze-inner", "auto", 2264.1},
		{"sq500-mask-rect-inner", "auto", 25367.7},
	} {
		report, out := runPattern(t, "testdata/patterns/"+c.file+".gcode", sandTable(c.table))
		if math.Abs(report.EdgeMM-c.edgeMM) > 0.1 || math.Abs(fastMM(out)-c.edgeMM) > 0.1 {
			t.Errorf("%s on %s: %.1f mm of edge and %.1f mm fast, want %v", c.file, c.table, report.EdgeMM, fastMM(out), c.edgeMM)
		}
	}
}

func TestAMaskBorderIsEdgeOnRequestAndIsNeverTrimmed(t *testing.T) {
	m := sandTable("500x500")
	m.Table.Masks, m.Table.TrimEdges = []string{"70,70:430,430"}, true
	if report, _ := runPattern(t, "testdata/patterns/sq500-mask-rect-inner.gcode", m); math.Abs(report.EdgeMM/25367.7-1) > 0.005 {
		t.Errorf("%.1f mm of edge, want 25368", report.EdgeMM)
	}
}

func TestEdgeLengthsMatchTheReferencePatterns(t *testing.T) {
	file, err := os.Open(testkit.Shared(t, "sand", "truth.tsv"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	reader := csv.NewReader(file)
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatalf("no rows: %v", err)
	}
	for _, row := range rows[1:] {
		cell := func(name string) string { return row[slices.Index(rows[0], name)] }
		m := sandTable("")
		radiusMM, _ := strconv.ParseFloat(cell("radius"), 64)
		switch {
		case cell("format") == "thr": // on a table of 250 mm, whatever the pattern's own rim
			m.Table.Shape, m.Table.ToleranceMM = shapeOf("round:250"), new(250.5-radiusMM)
		case cell("shape") == "round":
			m.Table.Shape = shapeOf("round:" + cell("radius"))
		default:
			m.Table.Shape = shapeOf(fmt.Sprintf("%s,%s:%s,%s", cell("min_x"), cell("min_y"), cell("max_x"), cell("max_y")))
		}
		if cell("format") == "scara" {
			m.Table.Kinematics = "scara"
		}
		report, out := runPattern(t, testkit.Shared(t, "sand", cell("file")), m)
		wantMM, _ := strconv.ParseFloat(cell("edge_mm"), 64)
		t.Logf("%s: %.1f mm, want %v", cell("file"), report.EdgeMM, wantMM)
		if math.Abs(report.EdgeMM-wantMM) > wantMM/10_000+0.1 || m.Table.IsCartesian() && math.Abs(fastMM(out)-wantMM) > 0.1 {
			t.Errorf("that is wrong, or the %.1f mm that run fast are", fastMM(out))
		}
	}
}

func TestTrimmingTheStarTakesAtMost780Seconds(t *testing.T) {
	m := sandTable("500x500")
	plain, plainOut := runPattern(t, starPattern, m)
	m.Table.TrimEdges = true
	trimmed, trimmedOut := runPattern(t, starPattern, m)
	if trimmed.SecondsAfter > 780 || trimmed.SecondsBefore != plain.SecondsBefore || math.Abs(trimmed.DrawMM-plain.DrawMM) > 0.01 {
		t.Errorf("trimmed %+v\nplain %+v", trimmed, plain)
	}
	before, after := patternMoves(plainOut), patternMoves(trimmedOut)
	if before[0].To != after[0].To || before[len(before)-1].To != after[len(after)-1].To {
		t.Error("the first or the last point has moved")
	}
}

func TestOtherSpeedsOnTheOutputGiveTheSameMotion(t *testing.T) {
	spirals := savePattern(t, "spirals.thr", []byte("0 0\n40 1\n42 1\n80 0.8\n80 0\n"))
	for _, c := range []struct{ path, table, kinematics string }{
		{starPattern, "500x500", ""},
		{"testdata/patterns/sq500-nofeed-default.gcode", "auto", ""},
		{spirals, "round:250", ""},
		{spirals, "round:250", "scara"},
	} {
		first, second := sandTable(c.table), sandTable(c.table)
		first.Table.Kinematics, second.Table.Kinematics = config.Kinematics(c.kinematics), config.Kinematics(c.kinematics)
		second.Table.DrawSpeedMMS, second.Table.EdgeSpeedMMS = new(130.0), new(400.0)
		_, once := runPattern(t, c.path, second)
		_, between := runPattern(t, c.path, first)
		between = regexp.MustCompile(";.*").ReplaceAll(between, nil) // as a host would
		_, twice := runPattern(t, savePattern(t, "between.gcode", between), second)
		if !slices.Equal(patternMoves(once), patternMoves(twice)) {
			t.Errorf("%+v moves differently", c)
		}
	}
}

func TestTheSuggestionFitsTheFiles(t *testing.T) {
	inset := savePattern(t, "inset.gcode", []byte("G1 X3 Y3\nG1 X497\nG1 X250 Y250\nG1 X3 Y497\nG1 Y3\n"))
	printed := savePattern(t, "print.gcode", []byte("M83\nG1 X0 Y0\nG1 X900 Y900 E5\n"))
	shortRim := savePattern(t, "short.thr", []byte("0 0\n0 0.98\n3 0.98\n"))
	for _, c := range []struct {
		table string
		files []string
		want  string
	}{
		{"", []string{starPattern, "testdata/patterns/sq500-maze-inner.gcode", printed, "missing.gcode"}, "500x500 --edge-tolerance 0.5"},
		{"", []string{starPattern, inset}, "500x500 --edge-tolerance 3.5"},
		{"", []string{"testdata/patterns/round250-wiper-lines.gcode"}, "round:250 --edge-tolerance 0.5"},
		{"round:250", []string{shortRim}, "round:250 --edge-tolerance 5.5"},
	} {
		var summary strings.Builder
		job.SuggestTable(t.Context(), c.files, sandTable(c.table)).WriteSummary(&summary)
		if !strings.Contains(summary.String(), "--table "+c.want+"\n") {
			t.Errorf("%v: %swant %s", c.files, &summary, c.want)
		}
	}
	if s := job.SuggestTable(t.Context(), []string{printed, shortRim}, config.Machine{}); s != nil {
		t.Errorf("files without a size suggest %+v", s)
	}
}

func BenchmarkRewritePattern(b *testing.B) {
	star, err := os.ReadFile(starPattern)
	if err != nil {
		b.Fatal(err)
	}
	j, err := job.Open(b.Context(), savePattern(b, "stars.gcode", bytes.Repeat(star, 200)), sandTable("500x500"))
	if err != nil {
		b.Fatal(err)
	}
	defer j.Close()
	b.SetBytes(int64(200 * len(star)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := j.Rewrite(io.Discard); err != nil {
			b.Fatal(err)
		}
	}
}

func shapeOf(text string) (shape config.Shape) {
	if err := shape.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return shape
}
