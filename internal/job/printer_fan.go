package job

import (
	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/planner/overhang"
)

const (
	// fanRestS is how long the fan stays down before a cue may raise it again.
	fanRestS = 1.5
	// markS is the spacing of the lines at which a cue may go.
	markS = 0.1
)

// fanLead finds where to start the fan, so that it is up to speed when a gate asks for it.
type fanLead struct {
	leadS float64
	rule  *overhang.Rule
	cues  []cue

	nowS, restedS float64
	raised        bool
	marks         []fanMark // since the last line that a cue may not cross
	ownFan        bool      // the job has set the fan since the last move
}

// fanMark is a move before which a cue may go.
type fanMark struct {
	offset  int64
	atS     float64
	jobFan  float64
	ceiling float64 // it is low near the bed, and for an unknown material grows as the job goes on
	ownFan  bool    // the job has just set the fan, which undoes an earlier cue
}

func (f *fanLead) watch(line *gcode.Line, d *planner.Decision, offset int64) {
	s := d.State
	if d.Effect != gcode.Moved {
		f.ownFan = f.ownFan || s.SetsPartFan(line)
		if d.Restore || d.Effect == gcode.Dwelled || !s.FanKnown {
			f.marks = f.marks[:0]
		}
		return
	}
	if n := len(f.marks); !f.raised && f.nowS >= f.restedS && (n == 0 || f.ownFan || f.nowS >= f.marks[n-1].atS+markS) {
		f.mark(fanMark{offset, f.nowS, s.Fan, f.rule.FanCeiling(s), f.ownFan})
	}
	f.ownFan = false
	from := 0.0
	for i := range d.Stretches {
		stretch := &d.Stretches[i]
		raised := stretch.Fan > s.Fan && s.FanKnown
		switch {
		case raised && !f.raised:
			f.cue(stretch.Fan)
		case f.raised && !raised:
			f.restedS = f.nowS + fanRestS
		}
		if feedMMS := s.Move.FeedMMS; feedMMS > 0 {
			f.nowS += (stretch.End - from) * s.Move.LengthMM / feedMMS
		}
		f.raised, from = raised, stretch.End
	}
}

func (f *fanLead) mark(m fanMark) {
	const mostMarks = 1024
	if len(f.marks) == mostMarks {
		f.marks = f.marks[:copy(f.marks, f.marks[mostMarks/2:])]
	}
	f.marks = append(f.marks, m)
}

// cue starts the fan at the last mark that gives it leadS, or else at the first.
// Where a long move would make that far too early, it starts after the move.
func (f *fanLead) cue(fan float64) {
	first := len(f.marks) - 1
	for first > 0 && f.marks[first].atS > f.nowS-f.leadS {
		first--
	}
	if first >= 0 && f.nowS-f.marks[first].atS > 2*f.leadS {
		first++
	}
	for i, m := range f.marks[max(first, 0):] {
		if level := min(fan, m.ceiling); (i == 0 || m.ownFan) && level > m.jobFan && m.atS < f.nowS && f.leadS > 0 {
			f.cues = append(f.cues, cue{m.offset, level})
		}
	}
	f.marks = f.marks[:0]
}
