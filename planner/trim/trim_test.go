package trim_test

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/table"
	"gproxy/planner/trim"
)

// drawing is what a pattern leaves in the sand, and what it costs.
type drawing struct {
	strokes []geom.Point // the middle of each, with its feed as Z
	end     geom.Point
	feedMMS float64
	edgeMM  float64
	trimmed string
}

func draw(t interface{ Fatal(...any) }, sand edge.Table, text string) (d drawing) {
	rule := table.New(table.Settings{Table: sand})
	p := planner.New(rule, dialect.GRBL, nil)
	var out bytes.Buffer
	trimmer := trim.New(&out, rule.Table())
	decision := p.Decision()
	for r := gcode.NewReader(strings.NewReader(text)); r.Next(); {
		_, beforeMM := rule.Lengths()
		p.Rewrite(nil, &r.Line)
		if err := trimmer.Add(&r.Line, decision); err != nil || len(decision.Events) > 0 {
			t.Fatal(err, decision.Events, text)
		}
		if _, afterMM := rule.Lengths(); afterMM > beforeMM+0.01 {
			middle := sand.Ball(decision.State.Move.At(0.5))
			d.strokes = append(d.strokes, geom.Point{X: middle.X, Y: middle.Y, Z: decision.State.Move.FeedMMS})
		}
	}
	if err := trimmer.Add(nil, decision); err != nil {
		t.Fatal(err)
	}
	d.edgeMM, _ = rule.Lengths()
	d.end, d.feedMMS, d.trimmed = sand.Ball(decision.State.Position), decision.State.FeedMMS, out.String()
	return d
}

func tableOf(shape string, k motion.Kinematics) edge.Table {
	s, _ := edge.ParseShape(shape)
	return edge.Table{Shape: s, ToleranceMM: 0.5, Kinematics: k}
}

// scribble runs along the border, just inside it, and now and then across the middle.
func scribble(t *rapid.T, table edge.Table) string {
	corners, centre := table.Outline(), table.Disc().Centre
	relative := rapid.Bool().Draw(t, "relative")
	text, at, corner := "G92 X0 Y0\n", geom.Point{}, 0
	move := func(to geom.Point, rest string) {
		if table.Kinematics != nil {
			ball := table.Disc().Ball(to)
			ball.ThetaRad += 2 * math.Pi * math.Round((table.Kinematics.Ball(at).ThetaRad-ball.ThetaRad)/(2*math.Pi))
			to = table.Kinematics.Motors(ball)
		}
		to = geom.Point{X: gcode.Round(to.X, 4), Y: gcode.Round(to.Y, 4)}
		word := to
		if relative {
			word = to.Sub(at)
		}
		text, at = text+fmt.Sprintf("G1 X%.4f Y%.4f%s\n", word.X, word.Y, rest), to
	}
	if relative {
		text += "G91\n"
	}
	move(centre, " F600")
	for range rapid.IntRange(1, 12).Draw(t, "strokes") {
		corner = rapid.IntRange(0, len(corners)-1).Draw(t, "from")
		for range rapid.IntRange(1, min(len(corners), 40)).Draw(t, "sides") {
			corner = (corner + 1) % len(corners)
			move(corners[corner].Add(centre.Sub(corners[corner]).Scale(rapid.SampledFrom([]float64{0, 0.001}).Draw(t, "inset"))), "")
		}
		inside := geom.Point{X: float64(rapid.IntRange(-30, 30).Draw(t, "x")), Y: 7}
		move(centre.Add(inside), rapid.SampledFrom([]string{"", "", "", " F900", " F300", " S1", "\nG4 P1", "\n; note"}).Draw(t, "rest"))
	}
	return text
}

func TestEveryStrokeIsDrawnOnceWithNoMoreEdge(t *testing.T) {
	tables := []edge.Table{
		tableOf("500x300", nil), tableOf("round:250@0,0", nil), tableOf("polygon:0,0:400,0:400,200:200,350:0,200", nil),
		tableOf("round:165", motion.SCARA{UnitsPerTurn: 6}),
		tableOf("round:200", motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20, Coupling: 0.1115}),
	}
	rapid.Check(t, func(t *rapid.T) {
		table := rapid.SampledFrom(tables).Draw(t, "table")
		before := draw(t, table, scribble(t, table))
		after := draw(t, table, before.trimmed)
		for _, stroke := range before.strokes {
			i := slices.IndexFunc(after.strokes, func(p geom.Point) bool { return p.Sub(stroke).Norm() < 0.01 })
			if i < 0 {
				t.Fatalf("the stroke through %v is missing from\n%s", stroke, before.trimmed)
			}
			after.strokes = slices.Delete(after.strokes, i, i+1)
		}
		if len(after.strokes) > 0 || after.edgeMM > before.edgeMM+0.1 || after.end.Sub(before.end).NormXY() > 0.01 || after.feedMMS != before.feedMMS {
			t.Fatalf("before %+v\nafter %+v", before, after)
		}
	})
}

func TestTrimmedText(t *testing.T) {
	const lap = "G1 X0 Y100\nG1 X100 Y100\nG1 X100 Y0\nG1 X0 Y0\n"
	for claim, c := range map[string]struct{ in, want string }{
		"an arc is reversed": {
			"G1 X0 Y0 F600\nG1 X0 Y60\nG2 X0 Y20 J-20\nG1 X0 Y90\n",
			"G1 X0 Y0 F600\nG1 X0 Y20 F600\nG3 X0 Y60 I0 J20\nG1 X0 Y90\n"},
		"a needless lap goes, and the line endings stay": {
			strings.ReplaceAll("G1 X0 Y0\n"+lap+"G1 X50 Y50\n", "\n", "\r\n"), "G1 X0 Y0\r\nG1 X50 Y50\r\n"},
		"layers keep their order": {
			"G1 X0 Y0\nG1 X0 Y60\nG1 X100 Y60\n; END LAYER: 0\nG1 X100 Y10\nG1 X0 Y10\nG1 X0 Y90\n", ""},
		"what cannot be shortened keeps its bytes": {"g01 x0.000 y0\ng01 x0.000 y10 ; up\n\nG1X50Y50", ""},
		"a repeated point in the sand is no edge":  {"G1 X50 Y50\nG1 X50 Y50\nG1 X0 Y0\n" + lap, "G1 X50 Y50\nG1 X50 Y50\nG1 X0 Y0\n"},
	} {
		if c.want == "" {
			c.want = c.in
		}
		if got := draw(t, tableOf("100x100", nil), c.in).trimmed; got != c.want {
			t.Errorf("%s:\n got %q\nwant %q", claim, got, c.want)
		}
	}
}
