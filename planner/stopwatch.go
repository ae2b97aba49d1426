package planner

import (
	"gproxy/gcode/motion"
	"gproxy/geom"
)

// A leg is a straight piece of a move, or the part of one that is rewritten to one feed.
type leg struct {
	delta    geom.Point // of the whole piece, like eMM
	eMM      float64
	from, to float64 // the part, as fractions of the piece
	ownMMS   float64
	feedMMS  float64 // as rewritten
}

// An interlude is what happens between two legs.
type interlude struct {
	legs int // of its batch, that come before it
	machine
	stops bool
	waitS float64
	tell  func(beforeS, afterS float64) // or nil
}

// machine is what a leg's time depends on, besides the legs round it.
type machine struct {
	limits          motion.Limits
	travelAccelMMS2 float64 // as rewritten; 0 for the job's own
}

// batch is some of a job's motion, in order.
type batch struct {
	legs       []leg
	interludes []interlude
}

// A full batch outlasts the waking of a core, and stays in its cache.
const batchLegs, batchInterludes = 2048, 256

// stopwatch runs legs through the firmware's look-ahead, as they came and as rewritten.
type stopwatch struct {
	machine
	path          motion.Path
	before, after motion.Timer
	block         motion.Block // of the last piece, as rewritten
	hasLength     bool
}

func newStopwatch(limits motion.Limits) *stopwatch {
	return &stopwatch{machine: machine{limits: limits}, before: motion.NewTimer(limits.PlannerBlocks), after: motion.NewTimer(limits.PlannerBlocks)}
}

// run times a batch, and empties it.
func (w *stopwatch) run(b *batch) {
	done := 0
	for i := range b.interludes {
		next := &b.interludes[i]
		w.travel(b.legs[done:next.legs])
		w.pause(next)
		done = next.legs
	}
	w.travel(b.legs[done:])
	b.legs, b.interludes = b.legs[:0], b.interludes[:0]
}

func (w *stopwatch) travel(legs []leg) {
	for i := range legs {
		l := &legs[i]
		if l.from == 0 {
			w.begin(l)
		}
		if w.hasLength {
			w.after.Add(w.block.Part(l.from, l.to), l.feedMMS)
		}
	}
}

// begin times a piece as it came.
func (w *stopwatch) begin(l *leg) {
	path := w.path
	w.block, w.hasLength = w.path.Next(&w.limits, l.delta, l.eMM)
	if !w.hasLength {
		return
	}
	w.before.Add(w.block, l.ownMMS)
	if w.travelAccelMMS2 > 0 {
		limits := w.limits
		limits.TravelAccelMMS2 = w.travelAccelMMS2
		w.block, _ = path.Next(&limits, l.delta, l.eMM)
	}
}

func (w *stopwatch) pause(i *interlude) {
	if blocks := i.limits.PlannerBlocks; blocks != w.limits.PlannerBlocks {
		w.before.SetLookAhead(blocks)
		w.after.SetLookAhead(blocks)
	}
	w.machine = i.machine
	if i.stops {
		w.before.Wait(i.waitS)
		w.after.Wait(i.waitS)
	}
	if i.tell != nil {
		i.tell(w.seconds())
	}
}

func (w *stopwatch) seconds() (before, after float64) { return w.before.Seconds(), w.after.Seconds() }
