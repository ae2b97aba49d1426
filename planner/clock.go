package planner

import (
	"cmp"
	"slices"
	"sync"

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
//
// It is not safe for concurrent use, but while nobody asks for the time, it does most of its work on another core.
type Clock struct {
	machine
	batch *batch // that has not been timed

	watch *stopwatch
	spare *batch
	busy  sync.WaitGroup // with those two
}

// NewClock returns a Clock at zero.
func NewClock(limits motion.Limits) *Clock {
	return &Clock{machine: machine{limits: limits}, watch: newStopwatch(limits), batch: new(batch)}
}

// SetLimits changes the limits for later moves, as when the firmware has reported its own.
func (c *Clock) SetLimits(limits motion.Limits) {
	c.limits = limits
	c.interlude()
}

// Seconds returns the time so far, before and after rewriting. Until Stop, it
// leaves out the moves that are still in the firmware's look-ahead.
func (c *Clock) Seconds() (before, after float64) {
	c.busy.Wait()
	c.watch.run(c.batch)
	return c.watch.seconds()
}

// Tell is Seconds without waiting for them. The calls come in order, on any goroutine, before Seconds next returns.
func (c *Clock) Tell(tell func(before, after float64)) { c.interlude().tell = tell }

// Stop brings the machine to rest, as at the end of a job.
func (c *Clock) Stop() { c.wait(0) }

func (c *Clock) wait(seconds float64) {
	i := c.interlude()
	i.stops, i.waitS = true, seconds
}

// interlude adds one that passes on the machine's settings.
func (c *Clock) interlude() *interlude {
	if len(c.batch.interludes) == batchInterludes {
		c.handOver()
	}
	b := c.batch
	b.interludes = append(b.interludes, interlude{legs: len(b.legs), machine: c.machine})
	return &b.interludes[len(b.interludes)-1]
}

func (c *Clock) leg() *leg {
	if len(c.batch.legs) == batchLegs {
		c.handOver()
	}
	b := c.batch
	b.legs = slices.Grow(b.legs, 1)[:len(b.legs)+1]
	return &b.legs[len(b.legs)-1]
}

func (c *Clock) handOver() {
	c.busy.Wait()
	if c.spare == nil {
		c.spare = &batch{legs: make([]leg, 0, batchLegs)}
	}
	watch, full := c.watch, c.batch
	c.batch, c.spare = c.spare, full
	c.busy.Go(func() { watch.run(full) })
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
		changed := c.limits.Apply(line, d.State.Dialect)
		if changed {
			c.interlude()
		}
	}
}

// DrainsPlanner reports whether the machine comes to rest at a command.
func DrainsPlanner(code gcode.Code) bool {
	return code.Traits().Has(gcode.Drains | gcode.WaitsForHeater)
}

func (c *Clock) move(d *Decision) {
	if accelMMS2 := d.Accel.Want.Value; accelMMS2 != c.travelAccelMMS2 {
		c.travelAccelMMS2 = accelMMS2
		c.interlude()
	}
	stretches := d.Stretches
	if len(stretches) == 0 {
		stretches = []Stretch{{End: 1}}
	}
	var chords motion.Chords
	chords.Cut(&d.State.Move, &c.limits)
	ownMMS := c.ownFeedMMS(d)
	for chord := range chords.Count {
		// Neighbours with one feed and fan leave as one line.
		for i, from := 0, 0.0; from < 1 && i < len(stretches); i++ {
			stretch := &stretches[i]
			to := stretch.End*float64(chords.Count) - float64(chord)
			if next := i + 1; to <= from || !stretch.Cut && next < len(stretches) && stretches[next].FeedMMS == stretch.FeedMMS && stretches[next].Fan == stretch.Fan {
				continue
			}
			l := c.leg()
			l.delta.X, l.delta.Y, l.delta.Z, l.eMM = chords.Delta.X, chords.Delta.Y, chords.Delta.Z, chords.EMM
			l.from, l.to, l.ownMMS, l.feedMMS = from, min(to, 1), ownMMS, cmp.Or(stretch.FeedMMS*d.State.FeedFactor, ownMMS)
			from = to
		}
		chords.Next()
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
