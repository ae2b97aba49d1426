package wave

import (
	"bytes"
	"io"
	"math"
	"slices"

	"gproxy/classify/raster"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/splice"
)

const (
	// Beads over waves are slowest up to slowestMM above them, and have their own speed again at cooledMM.
	slowestMM, cooledMM = 0.2, 1.0
	// floorCellMM is how finely a move is divided where it passes over waves.
	floorCellMM = 0.5
	// leastFastMM is the shortest stretch that is worth speeding up for.
	leastFastMM = 2
	// fanHoldS keeps the fan from following every line in and out.
	fanHoldS = 3
)

// A floor is a waved region, which the layers above it reheat and pull up.
type floor struct {
	line int // of the output, where its layer starts
	zMM  float64
	fan  float64
	mask *raster.Mask
}

func coarsened(m *raster.Mask) *raster.Mask {
	box := m.Box()
	coarse := raster.NewMask(raster.GridOver(box, floorCellMM))
	coarse.Sample(m)
	coarse.Grow(1)
	return coarse
}

// cooling is the planner.Rule for the layers above waves.
type cooling struct {
	speedMMS     float64
	job          splice.Job
	ahead, under []floor
	near         []floor // those under that the move in hand may cross

	fan, fanForS float64
}

// CoolAbove copies the output of the pass that gave this result. Over waves it
// slows the next layer to speedMMS, gives the speed back layer by layer, and
// keeps up the waves' fan. No path changes.
func (r *Result) CoolAbove(w io.Writer, in io.Reader, firmware *splice.Firmware, speedMMS float64) (*splice.Change, error) {
	rule := &cooling{speedMMS: speedMMS, job: firmware.Start(), ahead: r.floors}
	plan, clock := planner.New(rule, firmware.Dialect, firmware.Still), planner.NewClock(firmware.Limits)
	change, lines := new(splice.Change), gcode.NewReader(in)
	var out []byte
	written, delayedS := 0, 0.0
	noteDelay := func(leastS float64) {
		if before, after := clock.Seconds(); math.Abs(after-before-delayedS) > leastS {
			change.Delays, delayedS = append(change.Delays, splice.Delay{Line: written, Seconds: after - before - delayedS}), after-before
		}
	}
	for lines.Next() {
		line := &lines.Line
		rule.follow(line, lines.Count)
		out = plan.Rewrite(out[:0], line)
		written++
		if plan.Decision().Changed {
			added := bytes.Count(bytes.TrimRight(out, "\r\n"), []byte(line.Ending()))
			change.Insert(lines.Count, added)
			written += added
		}
		if len(rule.under) > 0 {
			clock.Add(plan.Decision(), line)
			noteDelay(1)
		}
		if _, err := w.Write(out); err != nil {
			return nil, err
		}
	}
	clock.Stop()
	noteDelay(0)
	out = plan.Restore(out[:0], lines.Ending)
	if len(out) > 0 && lines.Unterminated {
		out = append([]byte(lines.Ending), out...)
	}
	if _, err := w.Write(out); err != nil {
		return nil, err
	}
	return change, lines.Err()
}

// follow sees each line before the Planner does, comments included.
func (c *cooling) follow(line *gcode.Line, number int) {
	c.job.Run(line)
	if planner.ExposesState(line) {
		c.fanForS = 0
	}
	for ; len(c.ahead) > 0 && c.ahead[0].line <= number; c.ahead = c.ahead[1:] {
		c.under = append(c.under, c.ahead[0])
	}
}

// Decide implements planner.Rule.
func (c *cooling) Decide(d *planner.Decision, _ *gcode.Line) {
	m := &c.job.State.Move
	if d.Effect != gcode.Moved || len(c.under) == 0 || m.FeedMMS == 0 {
		return
	}
	if m.Extrudes() && m.Known.Has(gcode.AxesXYZ) && c.job.Block != splice.Waves {
		c.divide(d, m)
		c.under = slices.DeleteFunc(c.under, func(f floor) bool { return m.To.Z > f.zMM+2*cooledMM })
	}
	if len(d.Stretches) == 0 {
		d.Stretches = append(d.Stretches, planner.Stretch{End: 1})
	}
	if c.fanForS > 0 {
		for i := range d.Stretches {
			d.Stretches[i].Fan = c.fan
		}
		c.fanForS -= m.LengthMM / m.FeedMMS
	}
}

// EndJob implements planner.Rule.
func (*cooling) EndJob(*planner.Decision) {}

func (c *cooling) divide(d *planner.Decision, m *gcode.Move) {
	reach := geom.Box{Min: m.From, Max: m.From}.Padded(m.LengthMM + floorCellMM)
	c.near = c.near[:0]
	for _, f := range c.under {
		if f.mask.Box().Overlaps(reach) {
			c.near = append(c.near, f)
		}
	}
	steps := math.Ceil(min(m.LengthMM/floorCellMM, 1<<13))
	for step := range int(steps) {
		feedMMS, end := c.feedAt(m, (float64(step)+0.5)/steps), float64(step+1)/steps
		if last := len(d.Stretches) - 1; last >= 0 && d.Stretches[last].FeedMMS == feedMMS {
			d.Stretches[last].End = end
		} else {
			d.Stretches = append(d.Stretches, planner.Stretch{End: end, FeedMMS: feedMMS})
		}
	}
	for i, start := 0, 0.0; i < len(d.Stretches) && len(d.Stretches) > 1; i++ {
		s := &d.Stretches[i]
		if s.FeedMMS == 0 && (s.End-start)*m.LengthMM < leastFastMM {
			s.FeedMMS = d.Stretches[max(i-1, 1-i)].FeedMMS // its neighbour's
		}
		start = s.End
	}
}

// feedAt returns the feed for a point of a bead, or 0 for its own, and renews the fan if it is over waves.
func (c *cooling) feedAt(m *gcode.Move, fraction float64) float64 {
	const sameMM = 0.02
	p := m.At(fraction)
	for _, f := range slices.Backward(c.near) {
		if aboveMM := m.To.Z - f.zMM; aboveMM > sameMM && aboveMM < cooledMM-sameMM && holds(f.mask, p) {
			c.fan, c.fanForS = f.fan, fanHoldS
			if m.FeedMMS <= c.speedMMS {
				return 0
			}
			back := max(aboveMM-slowestMM, 0) / (cooledMM - slowestMM)
			return min(gcode.Round(c.speedMMS*math.Pow(m.FeedMMS/c.speedMMS, back), 1), m.FeedMMS)
		}
	}
	return 0
}
