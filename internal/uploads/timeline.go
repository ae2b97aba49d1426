package uploads

import (
	"cmp"
	"sort"

	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/stream/wire"
)

// Timeline is a dry run's modelled time, by the number of commands that have run.
type Timeline []moment

type moment struct {
	lines   int64
	seconds float64
}

// add keeps moments a second apart, or a thousandth of the time so far.
func (t *Timeline) add(m moment) {
	if m.seconds >= t.TotalS()+max(1, m.seconds/1000) && (len(*t) == 0 || m.lines > (*t)[len(*t)-1].lines) {
		*t = append(*t, m)
	}
}

// TotalS returns the job's whole time.
func (t Timeline) TotalS() float64 {
	if len(t) == 0 {
		return 0
	}
	return t[len(t)-1].seconds
}

// At returns the time that has passed when so many commands have run.
func (t Timeline) At(lines float64) float64 {
	i := sort.Search(len(t), func(i int) bool { return float64(t[i].lines) > lines })
	if i == len(t) {
		return t.TotalS()
	}
	var from moment
	if i > 0 {
		from = t[i-1]
	}
	return from.seconds + (t[i].seconds-from.seconds)*(lines-float64(from.lines))/float64(t[i].lines-from.lines)
}

// timer makes the Timelines of a file as it is rewritten, and as it came.
type timer struct {
	blocks      int
	planned     wire.Ring[int64] // the lines of the moves that the clock has yet to count, as it looks ahead
	lines, ran  int64
	ownS        float64 // at the last line
	active, own Timeline
}

func newTimer(limits motion.Limits) *timer {
	return &timer{blocks: cmp.Or(limits.PlannerBlocks, motion.MaxPlannerBlocks)}
}

// add takes a command's effect, and the dry run's times after it.
func (t *timer) add(effect gcode.Effect, ownS, activeS float64) {
	t.lines++
	if effect == gcode.Moved {
		t.planned.Push(t.lines)
		if t.planned.Len() > t.blocks {
			t.ran = t.planned.Pop()
		}
	} else if ownS != t.ownS { // it has waited for every move
		t.ran, t.planned = t.lines, wire.Ring[int64]{}
	}
	t.ownS = ownS
	t.active.add(moment{t.ran, activeS})
	t.own.add(moment{t.ran, ownS})
}

// finish takes the times of the whole job.
func (t *timer) finish(ownS, activeS float64) (active, own Timeline) {
	last := t.ran + 1
	if t.planned.Len() > 0 {
		last = t.planned.At(t.planned.Len() - 1)
	}
	return append(t.active, moment{last, activeS}), append(t.own, moment{last, ownS})
}
