package uploads

import (
	"fmt"
	"math"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/planner"
)

func TestATimelineSaysWhenEachLineHasRun(t *testing.T) {
	// Strokes of ten seconds, then of one: the planner's look-ahead must not shift their times.
	timer, plan := newTimer(motion.TableLimits()), planner.New(noRule{}, dialect.GRBL, nil)
	clock := planner.NewClock(motion.TableLimits())
	var line gcode.Line
	for i := range 200 {
		line.Parse(fmt.Appendf(nil, "G91 G1 X%d F600", map[bool]int{true: 100, false: 10}[i < 100]))
		plan.Rewrite(nil, &line)
		clock.Add(plan.Decision(), &line)
		ownS, activeS := clock.Seconds()
		timer.add(plan.Decision().Effect, ownS, activeS)
	}
	clock.Stop()
	timeline, _ := timer.finish(clock.Seconds())
	for lines, wantS := range map[float64]float64{0: 0, 2.5: 25, 100: 1000, 150: 1050, 500: 1100} {
		if gotS := timeline.At(lines); math.Abs(gotS-wantS) > 0.5 {
			t.Errorf("%v lines take %v s, want %v", lines, gotS, wantS)
		}
	}
}

type noRule struct{}

func (noRule) Decide(*planner.Decision, *gcode.Line) {}
func (noRule) EndJob(*planner.Decision)              {}
