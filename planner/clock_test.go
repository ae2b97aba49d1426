package planner_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/table"
)

// halfSlow runs the second half of every move at 10 mm/s.
type halfSlow struct{}

func (halfSlow) EndJob(*planner.Decision) {}

func (halfSlow) Decide(d *planner.Decision, _ *gcode.Line) {
	if d.Effect == gcode.Moved {
		d.Stretches = append(d.Stretches, planner.Stretch{End: 0.5}, planner.Stretch{End: 1, FeedMMS: 10})
	}
}

func TestClockCountsBeforeAndAfter(t *testing.T) {
	edges, instant := table.New(table.Settings{Table: edge.Table{Shape: edge.Rectangle(geom.NewBox(0, 0, 500, 500))}, EdgeMMS: 1000}), motion.Limits{}
	for _, c := range []struct {
		claim         string
		rule          planner.Rule
		limits        motion.Limits
		lines         string
		before, after float64
	}{
		{"edges are quicker", edges, instant, "G1 X500 F6000|G1 X200 Y400", 10, 5.5},
		{"dwells count", edges, instant, "G4 P1.5|G4 S2", 3.5, 3.5},
		{"M220 scales both", edges, instant, "M220 S50|G1 X500 F6000", 10, 1},
		{"G0 runs flat out on GRBL", edges, motion.Limits{MaxSpeedMMS: [4]float64{250, 250}}, "G1 F60|G0 X500", 2, 2},
		{"a move is timed in stretches", halfSlow{}, instant, "G1 X100 F6000", 1, 5.5},
		{"the job's own acceleration counts", edges, instant, "M204 S200|G1 X60 Y80 F3000", 2.25, 2.25},
		{"M400 stops the machine", edges, motion.Limits{AccelMMS2: 200}, "G1 X60 Y80 F3000|M400|G1 X120 Y160", 4.5, 4.5},
		{"a retraction takes time", edges, instant, "M83|G1 E-5 F300", 1, 1},
		{"an arc has its length", edges, instant, "G28|G92 X0 Y250|G2 I100 F6000", 2 * math.Pi, 2 * math.Pi},
	} {
		p, clock := planner.New(c.rule, dialect.GRBL, nil), planner.NewClock(motion.TableLimits())
		clock.SetLimits(c.limits)
		var line gcode.Line
		for text := range strings.SplitSeq("G92 X0 Y0 Z0|"+c.lines, "|") {
			line.Parse([]byte(text))
			p.Rewrite(nil, &line)
			clock.Add(p.Decision(), &line)
		}
		clock.Stop()
		if before, after := clock.Seconds(); math.Abs(before-c.before) > 0.01 || math.Abs(after-c.after) > 0.01 {
			t.Errorf("%s: %.3f s and %.3f s, want %v and %v", c.claim, before, after, c.before, c.after)
		}
	}
}

func TestClockTellsTheSameTimesHoweverSeldomItIsAsked(t *testing.T) {
	type times struct{ before, after float64 }
	var asked, told []times
	p, random := planner.New(halfSlow{}, dialect.Marlin, nil), rand.New(rand.NewPCG(1, 2))
	often, seldom := planner.NewClock(motion.PrinterLimits()), planner.NewClock(motion.PrinterLimits())
	var line gcode.Line
	for i := range 30000 {
		text := fmt.Sprintf("G1 X%d Y%d Z1 F%d", random.IntN(20), random.IntN(20), 600+random.IntN(9000))
		if other := []string{"M204 S500", "M204 S4000", "G4 P50", "G3 I3", "M400"}; random.IntN(3+i/100) == 0 {
			text = other[random.IntN(len(other))]
		}
		line.Parse([]byte(text))
		p.Rewrite(nil, &line)
		often.Add(p.Decision(), &line)
		seldom.Add(p.Decision(), &line)
		if before, after := often.Seconds(); i%97 == 0 {
			asked = append(asked, times{before, after})
			seldom.Tell(func(before, after float64) { told = append(told, times{before, after}) })
		}
	}
	before, after := seldom.Seconds()
	if wantBefore, wantAfter := often.Seconds(); before != wantBefore || after != wantAfter || after <= before || !slices.Equal(told, asked) {
		t.Errorf("%v s and %v s, want %v and %v; told %d times of %d", before, after, wantBefore, wantAfter, len(told), len(asked))
	}
}
