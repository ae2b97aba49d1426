package planner

import (
	"cmp"

	"gproxy/gcode"
	"gproxy/gcode/motion"
)

// AssumedFeedMMS times moves whose feed nobody has stated. It is Marlin's after a reset.
const AssumedFeedMMS = 25

// rapidFeedMMS times a GRBL G0 on a machine whose top speed is not known.
const rapidFeedMMS = 1000

// Clock models how long a job takes as it came and as it is rewritten. It
// counts moves and dwells, but not homing, heating or a move from an unknown place.
// Lengths and limits are the motors', so it serves every kinematics.
type Clock struct {
	limits        motion.Limits
	path          motion.Path
	before, after motion.Timer
}

// NewClock returns a Clock at zero.
func NewClock(limits motion.Limits) *Clock {
	return &Clock{limits: limits, before: motion.NewTimer(limits.PlannerBlocks), after: motion.NewTimer(limits.PlannerBlocks)}
}

// SetLimits changes the limits for later moves, as when the firmware has reported its own.
func (c *Clock) SetLimits(limits motion.Limits) {
	if limits.PlannerBlocks != c.limits.PlannerBlocks {
		c.before.SetLookAhead(limits.PlannerBlocks)
		c.after.SetLookAhead(limits.PlannerBlocks)
	}
	c.limits = limits
}

// Seconds returns the time so far, before and after rewriting. Until Stop, it
// leaves out the moves that are still in the firmware's look-ahead.
func (c *Clock) Seconds() (before, after float64) { return c.before.Seconds(), c.after.Seconds() }

// Stop brings the machine to rest, as at the end of a job.
func (c *Clock) Stop() { c.wait(0) }

func (c *Clock) wait(seconds float64) {
	c.before.Wait(seconds)
	c.after.Wait(seconds)
}

// Add counts a line and what was decided about it.
func (c *Clock) Add(d *Decision, line *gcode.Line) {
	switch {
	case d.Effect == gcode.Moved:
		c.move(d)
	case d.Effect == gcode.Dwelled:
		c.wait(d.State.DwellS)
	case d.Effect == gcode.Lost || DrainsPlanner(line.Code):
		c.Stop()
	default:
		c.limits.Apply(line, d.State.Dialect)
	}
}

// DrainsPlanner reports whether the machine comes to rest at a command.
func DrainsPlanner(code gcode.Code) bool {
	return code.Traits().Has(gcode.Drains | gcode.WaitsForHeater)
}

func (c *Clock) move(d *Decision) {
	m := &d.State.Move
	ownMMS := c.ownFeedMMS(d)
	chords := c.limits.Chords(m)
	for i := range chords {
		delta, eMM := motion.Chord(m, i, chords)
		path := c.path
		block, ok := c.path.Next(&c.limits, delta, eMM)
		if !ok {
			continue
		}
		c.before.Add(block, ownMMS)
		if d.Accel.Want.Value > 0 {
			limits := c.limits
			limits.TravelAccelMMS2 = d.Accel.Want.Value
			block, _ = path.Next(&limits, delta, eMM)
		}
		if len(d.Stretches) == 0 {
			c.after.Add(block, ownMMS)
			continue
		}
		c.addAfter(d, block, float64(i), float64(chords), ownMMS)
	}
}

// addAfter counts one of a move's chords as rewritten. Neighbours with one feed and fan leave as one line.
func (c *Clock) addAfter(d *Decision, block motion.Block, chord, chords, ownMMS float64) {
	from := 0.0
	for i := 0; from < 1 && i < len(d.Stretches); i++ {
		stretch := &d.Stretches[i]
		to := min(stretch.End*chords-chord, 1)
		if next := i + 1; to <= from || !stretch.Cut && next < len(d.Stretches) && d.Stretches[next].FeedMMS == stretch.FeedMMS && d.Stretches[next].Fan == stretch.Fan {
			continue
		}
		c.after.Add(block.Part(from, to), cmp.Or(stretch.FeedMMS*d.State.FeedFactor, ownMMS))
		from = to
	}
}

// ownFeedMMS returns the speed that the move has without gproxy.
func (c *Clock) ownFeedMMS(d *Decision) float64 {
	m := &d.State.Move
	switch {
	case m.FlatOut && c.limits.MaxSpeedMMS[0] > 0:
		return motion.FlatOut
	case m.FlatOut:
		return rapidFeedMMS
	case m.DurationS > 0:
		return m.LengthMM / m.DurationS * d.State.FeedFactor
	case m.FeedMMS > 0:
		return m.FeedMMS * d.State.FeedFactor
	case d.DefaultFeedMMS > 0:
		return d.DefaultFeedMMS * d.State.FeedFactor
	}
	return AssumedFeedMMS
}
