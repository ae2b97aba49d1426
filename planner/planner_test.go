package planner

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// scriptedRule gives each move whatever its function returns.
type scriptedRule func(d *Decision, line *gcode.Line) []Stretch

func (r scriptedRule) Decide(d *Decision, line *gcode.Line) {
	if d.Effect == gcode.Moved {
		d.Stretches = append(d.Stretches, r(d, line)...)
	}
}
func (scriptedRule) EndJob(*Decision) {}

// byComment slows the moves that are marked ";slow", and the second half of those marked ";half".
var byComment = scriptedRule(func(_ *Decision, line *gcode.Line) []Stretch {
	return map[string][]Stretch{
		"slow": {{End: 1, FeedMMS: 5}},
		"cool": {{End: 1, FeedMMS: 5, Fan: 1}},
		"half": {{End: 0.5}, {End: 1, FeedMMS: 5}},
	}[string(line.Comment())]
})

func emitAll(p *Planner, lines string) string {
	var out []byte
	var line gcode.Line
	for text := range strings.SplitSeq(lines, "|") {
		line.Parse([]byte(text + "\n"))
		out = p.Rewrite(out, &line)
	}
	return strings.ReplaceAll(strings.TrimSpace(string(out)), "\n", "|")
}

func TestChangesEndWithTheirMove(t *testing.T) {
	const start = "G1 X0 Y0 F600|M106 S51|"
	for _, c := range []struct {
		d         *dialect.Dialect
		job, want string
	}{
		{dialect.Marlin, "G1 X1;slow|G1 X2;slow|G1 X3|G1 X4", "G1 X1 F300;slow|G1 X2;slow|G1 X3 F600|G1 X4"},
		{dialect.Marlin, "G1 X1;slow|G1 X2 F900", "G1 X1 F300;slow|G1 X2 F900"},
		{dialect.Marlin, "G1 X1;cool|M73 P1|G0 X2", "M106 S255|G1 X1 F300;cool|M73 P1|M106 S51|G0 X2 F600"},
		{dialect.Marlin, "G1 X1;cool|M106 S102|G1 X2;cool", "M106 S255|G1 X1 F300;cool|M106 S102|M106 S255|G1 X2;cool"},
		{dialect.Marlin, "G1 X1;cool|M106 P1 S9|G1 X2;cool", "M106 S255|G1 X1 F300;cool|G1 F600|M106 S51|M106 P1 S9|G1 X2 F300;cool"},
		{dialect.Marlin, "G1 X1;cool|EXCLUDE_OBJECT_END", "M106 S255|G1 X1 F300;cool|G1 F600|M106 S51|EXCLUDE_OBJECT_END"},
		{dialect.Marlin, "G1 X1;slow|; stop printing object a", "G1 X1 F300;slow|G1 F600|; stop printing object a"},
		{dialect.Marlin, "G1 X1;slow|MY_MACRO", "G1 X1 F300;slow|G1 F600|MY_MACRO"},
		{dialect.Marlin, "M83|G1 X10 E.33333;half", "M83|G1 X5 E0.16667 F600|G1 X10 E0.16666 F300;half"},
		{dialect.Marlin, "G92 E2|G1 X10 E3;half", "G92 E2|G1 X5 E2.5 F600|G1 X10 E3 F300;half"},
		{dialect.Marlin, "G2 X10 R5;half", "G2 X10 R5 F300;half"},
		{dialect.Marlin, "M83|G2 X10 Y0 I5 E1;half", "M83|G2 X5 Y5 I5 J0 E0.5 F600|G2 X10 Y0 I0 E0.5 J-5 F300;half"},
		{dialect.GRBL, "G0 X1;slow|X2|X3", "G1 X1 F300;slow|G0 X2 F600|X3"},
		{dialect.GRBL, "G20|G1 X1;slow", "G20|G1 X1 F11.811024;slow"},
	} {
		if got := emitAll(New(byComment, c.d, nil), start+c.job); got != start+c.want {
			t.Errorf("%s\n got %s\nwant %s", c.job, strings.TrimPrefix(got, start), c.want)
		}
	}
}

func TestObservingFirstRestoresFeedAndFan(t *testing.T) {
	p := New(byComment, dialect.Marlin, nil)
	emitAll(p, "G1 X0 F600|G1 X1;cool")
	p.Observe(true)
	if got, want := emitAll(p, "G1 X2;cool|G1 X3;cool"), "M106 S0|G1 X2 F600;cool|G1 X3;cool"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFeedAndFanAreStatedAgainAfterADiscard(t *testing.T) {
	p := New(byComment, dialect.Marlin, nil)
	emitAll(p, "G1 X0 F600|G1 X1;cool|G1 X2")
	p.Discard()
	if got, want := emitAll(p, "G1 X3"), "M106 S0|G1 X3 F600"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// Promises 2 and 3: whatever a rule asks for, a controller ends each line where
// the job does, and runs each piece at the feed and fan of its stretch.
func TestSamePathSamePlasticAndNothingLeaks(t *testing.T) {
	commands := []string{"M82", "M83", "G92 E0", "G90", "G91", "M106 S100", "M107", "M400", "G28", "G1 F1200", "; c", "G92 X3"}
	rapid.Check(t, func(t *rapid.T) {
		d := rapid.SampledFrom(dialect.All).Draw(t, "dialect")
		p := New(scriptedRule(func(*Decision, *gcode.Line) (stretches []Stretch) {
			count := rapid.IntRange(0, 3).Draw(t, "stretches")
			for i := range count {
				stretches = append(stretches, Stretch{
					End:     float64(i+1) / float64(count),
					FeedMMS: rapid.SampledFrom([]float64{0, 5, 7}).Draw(t, "feed"),
					Fan:     rapid.SampledFrom([]float64{0, 0.2, 1}).Draw(t, "fan"),
				})
			}
			return stretches
		}), d, nil)
		controller := gcode.NewState(d)
		job := []string{"G1 F600", "G0 F600"}
		for range rapid.IntRange(1, 30).Draw(t, "lines") {
			text := fmt.Sprintf("G%d X%d Y%d E%.5f%s", rapid.IntRange(0, 1).Draw(t, "g"), rapid.IntRange(0, 99).Draw(t, "x"), rapid.IntRange(0, 99).Draw(t, "y"),
				rapid.Float64Range(0, 9).Draw(t, "e"), rapid.SampledFrom([]string{"", "", " F900"}).Draw(t, "f"))
			job = append(job, rapid.SampledFrom([]string{text, text, rapid.SampledFrom(commands).Draw(t, "command")}).Draw(t, "line"))
		}
		for _, text := range job {
			checkLine(t, p, &controller, text)
		}
	})
}

func checkLine(t *rapid.T, p *Planner, controller *gcode.State, text string) {
	var line gcode.Line
	out := emitAll(p, text)
	d, lengthMM := p.Decision(), 0.0
	for sent := range strings.SplitSeq(out, "|") {
		line.Parse([]byte(sent))
		if controller.Apply(&line) != gcode.Moved || d.Effect != gcode.Moved {
			continue
		}
		m, want := controller.Move, Stretch{}
		lengthMM += m.LengthMM
		for _, want = range d.Stretches {
			if want.End*d.State.Move.LengthMM >= lengthMM-1e-3 {
				break
			}
		}
		if want.FeedMMS == 0 {
			want.FeedMMS = d.State.Move.FeedMMS
		}
		wrongFeed := math.Abs(m.FeedMMS-want.FeedMMS) > 1e-6 && want.FeedMMS != 0
		if (m.LengthMM > 0 || len(d.Stretches) < 2) && (wrongFeed || math.Abs(controller.Fan-max(want.Fan, d.State.Fan)) > 1e-5) {
			t.Fatalf("%s became %s, where %s runs at %v mm/s with fan %v; want %+v", text, out, sent, m.FeedMMS, controller.Fan, want)
		}
	}
	if controller.Position.Sub(d.State.Position).Norm() > 1e-9 || math.Abs(controller.EMM-d.State.EMM) > 1e-9 ||
		d.Effect == gcode.Moved && math.Abs(lengthMM-d.State.Move.LengthMM) > 1e-3 {
		t.Fatalf("%s became %s, which ends at %v E%v", text, out, controller.Position, controller.EMM)
	}
}
