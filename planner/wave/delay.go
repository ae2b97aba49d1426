package wave

import (
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/planner"
)

// Delay is modelled time that the pass adds just before a line of its output,
// counted from 1. It is negative where the pass removes more than it adds.
type Delay struct {
	Line    int
	Seconds float64
}

// A clock counts lines and the time that they take.
type clock struct {
	*planner.Clock
	lines int
}

func newClock(limits motion.Limits) clock { return clock{Clock: planner.NewClock(limits)} }

func (c *clock) run(line *gcode.Line, effect gcode.Effect, state *gcode.State) {
	c.lines++
	c.Add(&planner.Decision{Effect: effect, State: state}, line)
}

func (c *clock) seconds() float64 {
	seconds, _ := c.Seconds()
	return seconds
}
