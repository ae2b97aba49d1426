package edge_test

import (
	"math"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
)

func shape(t *testing.T, text string) edge.Shape {
	t.Helper()
	s, err := edge.ParseShape(text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return s
}

// lastMove runs lines that stand apart by |.
func lastMove(lines string) *gcode.Move {
	state := gcode.NewState(dialect.GRBL)
	var line gcode.Line
	for text := range strings.SplitSeq(lines, "|") {
		line.Parse([]byte(text))
		state.Apply(&line)
	}
	return &state.Move
}

func TestEdgeMovesStayNearTheLimitThroughout(t *testing.T) {
	const notched = "polygon:0,0:300,0:300,100:100,100:100,300:0,300"
	for _, c := range []struct {
		table, lines string
		want         classify.Kind
	}{
		{"500x500", "G1 X0.5 Y10|G1 X0 Y400", classify.Edge},
		{"500x500", "G1 X0.501 Y10|G1 X0 Y400", classify.Drawing},
		{"500x500", "G1 X0 Y10|G1 X10 Y0", classify.Drawing},
		{"500x500", "G1 X0 Y10|G1 X0 Y10", classify.Drawing},
		{"500x500", "G1 X0 Y10|G1 X0 Y501", classify.Outside},
		{"500x500", "G1 X0 Y100|G3 X0 Y200 J50", classify.Drawing},
		{"500x500", "G1 X0 Y100|G2 X0 Y200 J50", classify.Outside},
		{"15,22.5:785,447.5", "G1 X20 Y447.5|G1 X700", classify.Edge},
		{"round:250@0,0", "G1 X250 Y0|G1 X249.699 Y12.267", classify.Edge},
		{"round:250@0,0", "G1 X250 Y0|G1 X0 Y250", classify.Drawing},
		{"round:250@0,0", "G1 X250 Y0|G3 X0 Y250 I-250", classify.Edge},
		{"round:250@0,0", "G1 X250 Y0|G2 X0 Y250 R250", classify.Drawing},
		{"round:250@0,0", "G1 X250 Y0|G3 I-100", classify.Drawing},
		{"round:250", "G1 X250 Y250|G1 X0 Y0", classify.Outside},
		{notched, "G1 X100 Y100|G1 X100 Y300", classify.Edge},
		{notched, "G1 X100 Y0|G1 X100 Y300", classify.Drawing},
		{notched, "G1 X300 Y100|G1 X100 Y300", classify.Outside},
		{"polygon:0,0:100,-0.3:200,0:100,200", "G1 X0 Y0|G1 X200 Y0", classify.Edge},
	} {
		table := edge.Table{Shape: shape(t, c.table), ToleranceMM: 0.5}
		if got, _ := table.Classify(lastMove(c.lines)); got != c.want {
			t.Errorf("on %s, %s is %v, want %v", c.table, c.lines, got, c.want)
		}
	}
}

func TestAWideToleranceDoesNotMoveTheWall(t *testing.T) {
	table := edge.Table{Shape: shape(t, "500x500"), ToleranceMM: 5}
	inside, _ := table.Classify(lastMove("G1 X3 Y10|G1 Y400"))
	beyond, _ := table.Classify(lastMove("G1 X-3 Y10|G1 Y400"))
	if inside != classify.Edge || beyond != classify.Outside {
		t.Errorf("3 mm inside is %v, and 3 mm beyond is %v", inside, beyond)
	}
}

func TestLengthsOnTurningTablesAreTheBalls(t *testing.T) {
	scara, polar := motion.SCARA{UnitsPerTurn: 6}, motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20, Coupling: 0.1}
	for _, c := range []struct {
		kinematics motion.Kinematics
		lines      string
		want       classify.Kind
		wantMM     float64
	}{
		{scara, "G1 X0 Y0|G1 X6 Y6", classify.Edge, 200 * math.Pi},
		{scara, "G1 X0 Y0|G1 X1.5 Y-1.5", classify.Drawing, 100},
		{scara, "G1 X1 Y-1|G1 X-1 Y1", classify.Drawing, 100}, // out to the rim and back
		{scara, "G1 X0 Y0|G1 X250 Y0", classify.Outside, 0},
		{polar, "G1 X0 Y20|G1 X50 Y25", classify.Edge, 200 * math.Pi},
		{polar, "G1 X0 Y10|G1 X100 Y20", classify.Drawing, 200 * math.Pi},
		{polar, "G1 X0 Y20|G1 X50 Y20", classify.Drawing, 550.4},
		{polar, "G1 X0 Y20|G1 X-50 Y20", classify.Outside, 0},
	} {
		table := edge.Table{Shape: shape(t, "round:100"), ToleranceMM: 0.5, Kinematics: c.kinematics}
		if got, mm := table.Classify(lastMove(c.lines)); got != c.want || math.Abs(mm-c.wantMM) > 0.1 {
			t.Errorf("%T: %s is %v for %.2f mm, want %v for %.2f", c.kinematics, c.lines, got, mm, c.want, c.wantMM)
		}
	}
}

func TestShapesAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"500X400": "500x400", "500 × 400": "500x400", "0,0:500,400": "500x400", "-5,-5:5,5.25": "-5,-5:5,5.25",
		"Round:250@250,250": "round:250", "polygon:0,0:9,0:0,9:0,0": "polygon:0,0:9,0:0,9",
	} {
		if got := shape(t, text).String(); got != want {
			t.Errorf("%q is %s, want %s", text, got, want)
		}
	}
	for _, text := range []string{"", "500", "0x500", "nanx5", "1e9x5", "5,5:0,0", "round:0", "round:5@1", "polygon:0,0:1,1", "polygon:0,0:9,9:9,0:0,8", "polygon:0,0:1,1:2,2"} {
		if s, err := edge.ParseShape(text); err == nil {
			t.Errorf("%q is taken for %v", text, s)
		}
	}
}

func FuzzParseShape(f *testing.F) {
	for _, seed := range []string{"500x500", "15,22.5:785,447.5", "round:250@0,0", "polygon:0,0:400,0:200,350"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		s, err := edge.ParseShape(text)
		if err != nil {
			return
		}
		if from, to := s.Corners(0.1).Side(0); !s.Hugs(from, to, 0.5) || !s.Holds(from, to, 0.5) {
			t.Fatalf("the first side of %v is not along it", s)
		}
	})
}
