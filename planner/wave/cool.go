package wave

import (
	"bytes"
	"io"
	"math"

	"gproxy/classify/raster"
	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/planner/splice"
)

const (
	// Beads over waves are slowest up to slowestMM above them, and have their own speed again at cooledMM.
	slowestMM, cooledMM = 0.2, 1.0
	// leastFastMM is the shortest stretch that is worth speeding up for.
	leastFastMM = 2
	// fanHoldS keeps the fan from following every line in and out.
	fanHoldS = 3
)

// A cooler slows the layer above waves, gives the speed back layer by layer, and
// keeps up the waves' fan. No path changes. It is the rule of its own Planner.
type cooler struct {
	speedMMS float64 // 0 for no cooling
	planner  *planner.Planner
	clock    *planner.Clock
	delayedS float64

	floors       floors
	fan, fanForS float64

	following    bool // it has seen the layer before
	job          splice.Job
	layer        cooledLayer
	ending       string // of the last line that had one
	unterminated bool   // the last had none
}

func newCooler(firmware *splice.Firmware, speedMMS float64) *cooler {
	c := &cooler{speedMMS: speedMMS, clock: planner.NewClock(firmware.Limits)}
	c.planner = planner.New(c, firmware.Dialect, firmware.Still)
	return c
}

// addFloor takes a region of the layer that is about to be written.
func (c *cooler) addFloor(zMM, fan float64, body *raster.Mask) {
	if c.speedMMS != 0 {
		c.floors.add(zMM, fan, body)
	}
}

// A cooledLayer is what a cooler has made of the layer in hand so far.
type cooledLayer struct {
	splice.Change
	read, written int // lines
}

// isNeeded reports whether the layer in hand must go through cool.
func (c *cooler) isNeeded() bool { return c.floors.any() || c.layer.read > 0 }

// cool writes whole lines of a layer as they are to run. The layer starts with the job as given.
func (c *cooler) cool(w io.Writer, text []byte, start *splice.Job) error {
	if !c.following {
		c.job, *c.planner.Decision().State, c.fanForS, c.following = *start, start.State, 0, true
	}
	l, d := &c.layer, c.planner.Decision()
	var line gcode.Line
	var out []byte
	for raw := range gcode.Lines(text) {
		line.Parse(raw)
		c.job.Run(&line)
		if planner.ExposesState(&line) {
			c.fanForS = 0
		}
		out = c.planner.Rewrite(out[:0], &line)
		l.read, l.written = l.read+1, l.written+1
		c.unterminated = !bytes.HasSuffix(raw, []byte(line.Ending()))
		if !c.unterminated {
			c.ending = line.Ending()
		}
		if d.Changed {
			added := bytes.Count(bytes.TrimRight(out, "\r\n"), []byte(line.Ending()))
			l.Insert(l.read, added)
			l.written += added
		}
		if c.floors.any() {
			c.clock.Add(d, &line)
			const everyLines = 32 // and wherever a time may be stated
			if d.Effect != gcode.Moved || l.read%everyLines == 0 {
				c.noteDelay(1)
			}
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
	}
	return nil
}

// endLayer returns what cool has changed in the layer. After the last that lies
// over waves it gives the job its own feed and fan, if the last move has left others.
func (c *cooler) endLayer(w io.Writer) (_ *splice.Change, err error) {
	l := &c.layer
	if c.following && !c.floors.any() {
		c.following = false
		c.clock.Stop()
		c.noteDelay(0)
		text := c.planner.Restore(nil, c.ending)
		l.Insert(l.read, bytes.Count(text, []byte(c.ending)))
		if len(text) > 0 && c.unterminated {
			text = append([]byte(c.ending), text...)
		}
		_, err = w.Write(text)
	}
	change := l.Change
	c.layer = cooledLayer{}
	return &change, err
}

// noteDelay records the time that has been added since the last note, if that is more than leastS.
func (c *cooler) noteDelay(leastS float64) {
	if before, after := c.clock.Seconds(); math.Abs(after-before-c.delayedS) > leastS {
		c.layer.Delays = append(c.layer.Delays, splice.Delay{Line: c.layer.written, Seconds: after - before - c.delayedS})
		c.delayedS = after - before
	}
}

// Decide implements planner.Rule.
func (c *cooler) Decide(d *planner.Decision, _ *gcode.Line) {
	m := &c.job.State.Move
	if d.Effect != gcode.Moved || !c.floors.any() || m.FeedMMS == 0 {
		return
	}
	if m.Extrudes() && m.Known.Has(gcode.AxesXYZ) && c.job.Block != splice.Waves {
		c.divide(d, m)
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
func (*cooler) EndJob(*planner.Decision) {}

func (c *cooler) divide(d *planner.Decision, m *gcode.Move) {
	crossed := c.floors.crossedBy(m)
	if len(crossed) == 0 {
		return
	}
	steps := math.Ceil(min(m.LengthMM/floorCellMM, 1<<13))
	var last *floor
	for step := range int(steps) {
		f := floorAt(crossed, m.At((float64(step)+0.5)/steps))
		if step == 0 || f != last {
			feedMMS := c.passOver(f, m)
			if step == 0 || d.Stretches[len(d.Stretches)-1].FeedMMS != feedMMS {
				d.Stretches = append(d.Stretches, planner.Stretch{FeedMMS: feedMMS})
			}
		}
		last, d.Stretches[len(d.Stretches)-1].End = f, float64(step+1)/steps
	}
	for i, start := 0, 0.0; i < len(d.Stretches) && len(d.Stretches) > 1; i++ {
		s := &d.Stretches[i]
		if s.FeedMMS == 0 && (s.End-start)*m.LengthMM < leastFastMM {
			s.FeedMMS = d.Stretches[max(i-1, 1-i)].FeedMMS // its neighbour's
		}
		start = s.End
	}
}

// passOver renews the fan for a bead that passes over a floor, and returns its feed there, or 0 for its own.
func (c *cooler) passOver(f *floor, m *gcode.Move) float64 {
	if f == nil {
		return 0
	}
	c.fan, c.fanForS = f.fan, fanHoldS
	if m.FeedMMS <= c.speedMMS {
		return 0
	}
	back := max(m.To.Z-f.zMM-slowestMM, 0) / (cooledMM - slowestMM)
	return min(gcode.Round(c.speedMMS*math.Pow(m.FeedMMS/c.speedMMS, back), 1), m.FeedMMS)
}
