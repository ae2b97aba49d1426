package job_test

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/job"
)

func fitting(shape string) config.Machine {
	m := sandTable(shape)
	m.Table.Fit = true
	return m
}

func polarTable() config.Machine {
	m := sandTable("round:200")
	m.Table.Kinematics, m.Table.UnitsPerTurn, m.Table.UnitsPerRadius, m.Table.Coupling = "polar", new(50.0), new(20.0), 0.1
	return m
}

func extentOf(moves []gcode.Move) string {
	box := geom.EmptyBox()
	for _, m := range moves {
		for f := 1.0; f > 0 && (f == 1 || m.IsArc()); f -= 0.001 {
			box.Grow(m.At(f))
		}
	}
	return fmt.Sprintf("%.0f,%.0f:%.0f,%.0f", box.Min.X+0.1, box.Min.Y+0.1, box.Max.X+0.1, box.Max.Y+0.1)
}

func TestFitScalesAndCentresWhateverTheModes(t *testing.T) {
	for _, c := range []struct{ table, text, want string }{
		{"1000x400", "G1 X10 Y10\nG1 X30\nG1 Y30\nG1 X10 Y10\n", "300,0:700,400"},
		{"100x100", "G1 X-2000 Y0\nG1 X2000 Y1000\n", "0,38:100,63"},
		{"400x400", "G20\nG1 X1 Y1\nG91\nG1 X1\nG1 Y0.5\n", "0,100:400,300"},
		{"400x400", "G1 X0 Y0\nG2 X10 Y0 I5\nG3 X20 Y0 R5\n", "0,100:400,300"},
		{"400x400", "G1 X0 Y0\nG1 X10 Y0\nG92 X0 Y0\nG1 X10 Y10\n", "0,100:400,300"},
		{"round:100", "G1 X0 Y0\nG1 X3\nG1 Y4\nG1 X0\n", "40,20:160,180"},
		{"oval:800x400", "G1 X0 Y0\nG1 X20\nG1 Y10\nG1 X0\n", "117,59:683,342"},
		{"polygon:0,0:400,0:200,300", "G1 X0 Y0\nG1 X4\nG1 X2 Y3\n", "0,0:400,300"},
		{"600x300", "0 0.1\n6.2832 0.1\n", "150,0:450,300"},
	} {
		path := savePattern(t, "pattern.txt", []byte(c.text))
		_, out := runPattern(t, path, fitting(c.table))
		if got := extentOf(patternMoves(out)); got != c.want {
			t.Errorf("%q on %s spans %s, want %s", c.text, c.table, got, c.want)
		}
	}
}

func TestFittedEdgeMovesStayEdgeMovesWhereTheyMeetTheWall(t *testing.T) {
	// Its sides are within the tolerance of a table of 100x100.
	sloppy := savePattern(t, "sloppy.gcode", []byte("G1 X0 Y0\nG1 X50 Y50\nG1 X0.3 Y0.3\nG1 X99.7\nG1 Y99.7\nG1 X50 Y50\nG1 X100 Y100\n"))
	for _, c := range []struct {
		file, table string
		edgeMM      float64
	}{
		{sloppy, "1000x1000", 1994},
		{sloppy, "2000x1000", 994},
		{starPattern, "1000x1000", 2 * 57988.9},
		{starPattern, "15,20:265,270", 57988.9 / 2},
		{"testdata/patterns/round250-wiper-lines.gcode", "round:2500@0,0", 8980},
	} {
		report, out := runPattern(t, c.file, fitting(c.table))
		if math.Abs(report.EdgeMM/c.edgeMM-1) > 0.02 {
			t.Errorf("%s on %s has %.0f mm of edge, want %.0f", c.file, c.table, report.EdgeMM, c.edgeMM)
		}
		if _, twice := runPattern(t, savePattern(t, "once.gcode", out), fitting(c.table)); !bytes.Equal(out, twice) {
			t.Errorf("%s on %s changes when it is fitted again", c.file, c.table)
		}
	}
}

func TestFitDrawsACartesianPatternOnAPolarTable(t *testing.T) {
	m := polarTable()
	m.Table.Fit = true
	report, out := runPattern(t, savePattern(t, "square.gcode", []byte("G28\nG1 X0 Y0 F6000\nG1 X500\nG1 Y500\nG1 X0\nG1 Y0\nG1 X500 Y500\n")), m)
	if wantMM := 800*math.Sqrt2 + 400; math.Abs(report.DrawMM+report.EdgeMM-wantMM) > 2 {
		t.Errorf("%.1f mm, want %.1f", report.DrawMM+report.EdgeMM, wantMM)
	}
	if _, twice := runPattern(t, savePattern(t, "once.gcode", out), m); !bytes.Equal(out, twice) {
		t.Error("motor positions were fitted as if they were the ball's")
	}
}

// asSandifyThetaRho writes a pattern as Sandify does for a rectangle: in steps of 2 mm, with a rho of 1 at the corners.
func asSandifyThetaRho(moves []gcode.Move, box geom.Box) []byte {
	var text []byte
	theta := 0.0
	for _, m := range moves[1:] {
		for i, steps := 0.0, math.Ceil(m.LengthMM/2); i <= steps && steps > 0; i++ {
			arm := m.At(i / steps).Sub(box.Centre())
			theta += math.Remainder(math.Atan2(arm.X, arm.Y)-theta, 2*math.Pi)
			text = fmt.Appendf(text, "%.5f %.5f\n", theta, 2*arm.NormXY()/box.Size().NormXY())
		}
	}
	return text
}

func TestAThetaRhoExportForARectangleFillsIt(t *testing.T) {
	const table = "15,22.5:785,447.5"
	text, err := os.ReadFile("testdata/patterns/offset770x425-hexagon-spin.gcode")
	if err != nil {
		t.Fatal(err)
	}
	shape, _ := edge.ParseShape(table)
	path := savePattern(t, "hexagon.thr", asSandifyThetaRho(patternMoves(text), geom.Box(shape.(edge.Rectangle))))
	report, out := runPattern(t, path, sandTable(table))
	if got, want := extentOf(patternMoves(out)), extentOf(patternMoves(text)); got != want || math.Abs(report.EdgeMM/50717.7-1) > 0.01 {
		t.Errorf("it spans %s with %.0f mm of edge, want %s with 50718", got, report.EdgeMM, want)
	}
	if report, _ := runPattern(t, path, sandTable("500x500")); len(report.Events) != 1 || !strings.Contains(report.Events[0].Message, "add --fit") {
		t.Errorf("on another table it is small, with the events %v", report.Events)
	}
	if _, out := runPattern(t, savePattern(t, "round.thr", []byte("0 1\n6.2832 1\n")), sandTable("600x300")); extentOf(patternMoves(out)) != "150,0:450,300" {
		t.Errorf("a round pattern spans %s", extentOf(patternMoves(out)))
	}
}

func wiper(pitchMM, fromMM, toMM float64) (text []byte) {
	for i, x := 0, fromMM; x <= toMM; i, x = i+1, x+pitchMM {
		text = fmt.Appendf(text, "G1 X%g Y%d\nG1 Y%d\n", x, i%2*200, (i+1)%2*200)
	}
	return text
}

func TestNoSuggestedToleranceTakesInAWholeStroke(t *testing.T) {
	clipped := savePattern(t, "clipped.gcode", []byte("G1 X3 Y3\nG1 X197\nG1 X100 Y100\nG1 X3 Y197\nG1 Y3\n"))
	for _, c := range []struct {
		table, text string
		others      []string
	}{
		{"200x200", string(wiper(1.5, 0, 196)), nil},
		{"200x200", string(wiper(12, 0, 196)), nil},
		{"200x200", string(wiper(2, 0, 200)), []string{clipped}},
		{"round:100", "0 0\n300 0.97\n306.3 0.97\n", nil},
	} {
		files := append([]string{savePattern(t, "wiper.txt", []byte(c.text))}, c.others...)
		if s := job.SuggestTable(t.Context(), files, sandTable(c.table)); s.ToleranceMM != config.DefaultToleranceMM {
			t.Errorf("%.40q: suggested %v", c.text, s.ToleranceMM)
		}
	}
}

func TestAHeadersBoundsBeatAGuessedCircle(t *testing.T) {
	const header = ";  Machine type: Rectangular\n;    Min X (mm): 0\n;    Max X (mm): 300\n;    Min Y (mm): 0\n;    Max Y (mm): 200\n"
	const ring = "G1 X50 Y100\nG2 X50 Y100 I50 J0\n"
	files := []string{savePattern(t, "old.gcode", []byte(header+ring)), savePattern(t, "new.gcode", []byte(ring))}
	if s := job.SuggestTable(t.Context(), files, config.Machine{}); s.Table != "300x200" {
		t.Errorf("suggested %s", s.Table)
	}
}

func TestOddSpeedsAreNamed(t *testing.T) {
	for _, c := range []struct {
		m                config.Machine
		drawMMS, edgeMMS float64
		replies          []string
		want             string
	}{
		{sandTable("500x500"), 100, 1000, []string{"$110=60000", "$111=60000"}, ""},
		{sandTable("500x500"), 100, 30, nil, "look swapped"},
		{sandTable("500x500"), 1800, 1800, nil, "1800 mm/min is 30 mm/s"},
		{sandTable("500x500"), 30, 200, []string{"$110=60000", "$111=6000"}, "holds the ball to 100 mm/s, below --edge-speed 200"},
		{sandTable("500x500"), 30, 400, []string{"echo: M203 X300 Y300 Z5"}, "holds the ball to 300 mm/s"},
		{polarTable(), 30, 400, []string{"$110=500", "$111=500"}, "holds the ball to 209.4 mm/s"},
	} {
		c.m.Table.DrawSpeedMMS, c.m.Table.EdgeSpeedMMS, c.m.Table.Replies = &c.drawMMS, &c.edgeMMS, c.replies
		report, _ := runPattern(t, savePattern(t, "a.thr", []byte("0 1\n7 1\n")), c.m)
		if got := fmt.Sprint(report.Events); len(report.Events) != min(len(c.want), 1) || !strings.Contains(got, c.want) {
			t.Errorf("%v and %v: got %s, want %q", c.drawMMS, c.edgeMMS, got, c.want)
		}
	}
}
