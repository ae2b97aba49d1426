package job

import "math"

// Cues say where the fan starts early in a prepared file. Whatever sends or
// rewrites the file asks before each line, and gives what is due to planner.Planner.Cue.
type Cues struct {
	all    []cue // in order
	passed int
}

// cue raises the fan before the line at an offset.
type cue struct {
	offset int64
	fan    float64
}

// Due returns the level, if any, to which the fan rises before the line at an offset.
func (c *Cues) Due(offset int64) (fan float64, due bool) {
	for ; c.nextOffset() <= offset; c.passed++ {
		fan, due = c.all[c.passed].fan, true
	}
	return fan, due
}

// Repeat makes the last one due again, for a fan that has been put back before its time.
func (c *Cues) Repeat() { c.passed = max(c.passed-1, 0) }

func (c *Cues) nextOffset() int64 {
	if c.passed == len(c.all) {
		return math.MaxInt64
	}
	return c.all[c.passed].offset
}
