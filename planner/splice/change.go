package splice

import (
	"slices"
	"sort"

	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/planner"
)

// Delay is modelled time that a pass adds just before a line of its output,
// counted from 1. It is negative where the pass removes more than it adds.
type Delay struct {
	Line    int
	Seconds float64
}

// Change is what a pass has added to a job.
type Change struct {
	Delays []Delay                 // in order of line
	EMM    [gcode.MaxTools]float64 // of filament, in the job's E

	inserts []insert
}

// An insert says how many lines have been put in before a line of the input, in all.
type insert struct{ line, total int }

// Any reports whether the output differs from the input.
func (c *Change) Any() bool { return len(c.Delays) > 0 || len(c.inserts) > 0 }

// Insert records lines that are put in before a line of the input. Calls come in order of line.
func (c *Change) Insert(line, count int) {
	c.inserts = append(c.inserts, insert{line, c.Moved(line) - line + count})
}

// Moved returns where a line of the input is in the output, by the calls to Insert.
func (c *Change) Moved(line int) int {
	if n := sort.Search(len(c.inserts), func(i int) bool { return c.inserts[i].line > line }); n > 0 {
		return line + c.inserts[n-1].total
	}
	return line
}

// Add takes a change whose lines are counted from after a line of the output.
func (c *Change) Add(other *Change, afterLine int) {
	for _, delay := range other.Delays {
		c.Delays = append(c.Delays, Delay{afterLine + delay.Line, delay.Seconds})
	}
	for tool, eMM := range other.EMM {
		c.EMM[tool] += eMM
	}
}

// Then takes the delays and filament of a later pass, and moves its own to that pass's lines.
func (c *Change) Then(later *Change) {
	for i := range c.Delays {
		c.Delays[i].Line = later.Moved(c.Delays[i].Line)
	}
	c.Add(later, 0)
	slices.SortStableFunc(c.Delays, func(a, b Delay) int { return a.Line - b.Line })
}

// A meter counts lines, and the time and filament that they take.
type meter struct {
	*planner.Clock
	lines int
	eMM   [gcode.MaxTools]float64
}

func newMeter(limits motion.Limits) meter { return meter{Clock: planner.NewClock(limits)} }

func (m *meter) run(line *gcode.Line, effect gcode.Effect, state *gcode.State) {
	m.lines++
	m.Add(&planner.Decision{Effect: effect, State: state}, line)
	if effect == gcode.Moved && state.Move.Extrudes() {
		m.eMM[state.Tool] += state.Move.EMM
	}
}

func (m *meter) seconds() float64 {
	seconds, _ := m.Seconds()
	return seconds
}
