package job

import (
	"cmp"
	"math"

	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/planner/splice"
)

// timeline watches the Planner for when the fan rises and where time is added.
type timeline struct {
	job    *Job
	fan    fanLead
	line   int
	stated []statedTime // the clock's to write, until the end
	total  times        // once it has ended
}

// times are modelled, for the file as it came and as rewritten.
type times struct{ beforeS, afterS float64 }

func (t times) addedS() float64 { return t.afterS - t.beforeS }

// statedTime is a part of the prepared file whose lines may state a time or a filament total.
type statedTime struct {
	offset, end int64
	line        int // its first
	times           // up to there
}

func (t *timeline) watch(line *gcode.Line, d *planner.Decision) error {
	t.line++
	if line == nil {
		return nil
	}
	if d.Effect != gcode.Moved && line.Traits().Has(gcode.ReportsProgress) || line.Code == gcode.Blank && (timeCommentOf(line.Raw) != nil || t.job.Machine.AddsPlastic() && splice.StatesTotal(line.Raw)) {
		next := statedTime{offset: t.job.at.offset, end: t.job.at.offset + int64(len(line.Raw)), line: t.line}
		t.job.clock.Tell(func(beforeS, afterS float64) { t.noteStated(next, times{beforeS, afterS}) })
	}
	t.fan.watch(line, d, t.job.at.offset)
	return nil
}

// nearS is a difference in time that is not worth stating.
const nearS = 0.5

// noteStated notes a line, as one with those just before it if little time has passed since.
func (t *timeline) noteStated(next statedTime, at times) {
	const nearBytes = 4096
	next.times = at
	if n := len(t.stated) - 1; n >= 0 && next.afterS-t.stated[n].afterS < nearS && next.offset-t.stated[n].end < nearBytes {
		t.stated[n].end = next.end
		return
	}
	t.stated = append(t.stated, next)
}

// end takes out of the times as it came what the passes have added, which is known only once they have ended.
func (t *timeline) end(delays []splice.Delay) {
	t.total.beforeS, t.total.afterS = t.job.Seconds()
	delayedS := 0.0
	undo := func(at *times, line int) {
		for ; len(delays) > 0 && delays[0].Line <= line; delays = delays[1:] {
			delayedS += delays[0].Seconds
		}
		at.beforeS = max(at.beforeS-delayedS, 0)
	}
	for i := range t.stated {
		s := &t.stated[i]
		undo(&s.times, s.line)
		if i > 0 && math.Abs(s.addedS()-t.stated[i-1].addedS()) < nearS {
			s.times = t.stated[i-1].times
		}
	}
	undo(&t.total, math.MaxInt)
}

// progress adds gproxy's modelled time to the slicer's own estimates, which are otherwise kept.
type progress struct {
	stated         []statedTime // those that have not been passed
	soFarS, addedS float64
	modelledS      float64
	modes          [2]m73Mode
	line           gcode.Line
}

func newProgress(t *timeline) *progress {
	return &progress{stated: t.stated, addedS: t.total.addedS(), modelledS: t.total.beforeS}
}

// untilStated returns how many bytes of the file, from an offset, state no time.
func (p *progress) untilStated(offset int64) int64 {
	for len(p.stated) > 0 && p.stated[0].end <= offset {
		p.stated = p.stated[1:]
	}
	if len(p.stated) == 0 {
		return math.MaxInt64
	}
	p.soFarS = p.stated[0].addedS()
	return p.stated[0].offset - offset
}

// appendCorrected appends the line that untilStated has come to, with any time in it corrected.
func (p *progress) appendCorrected(dst, raw []byte) []byte {
	if comment := timeCommentOf(raw); comment != nil {
		addedS := p.addedS
		if comment.soFar {
			addedS = p.soFarS
		}
		return append(append(dst, comment.start...), comment.lengthen(raw[len(comment.start):], addedS)...)
	}
	p.line.Parse(raw)
	if p.line.Traits().Has(gcode.ReportsProgress) && p.line.Readable() {
		return p.appendM73(dst)
	}
	return append(dst, raw...)
}

// m73Mode is what M73 has last said in one of Prusa's two modes.
type m73Mode struct {
	totalS           float64
	percent, minutes steady
}

// steady keeps a corrected figure from moving against the slicer's own, as rounding would make it.
type steady struct {
	own, corrected float64
	set            bool
}

func (s *steady) follow(own, corrected, direction float64) float64 {
	if s.set && (own-s.own)*direction >= 0 && (corrected-s.corrected)*direction < 0 {
		corrected = s.corrected
	}
	*s = steady{own, corrected, true}
	return corrected
}

// appendM73 corrects the percent done and the minutes left.
func (p *progress) appendM73(dst []byte) []byte {
	var words []gcode.Word
	for i, letters := range [...]string{"PR", "QS"} {
		mode := &p.modes[i]
		if minutes, ok := p.line.Value(letters[1]); ok && minutes >= 0 && minutes < 1e6 {
			mode.totalS = cmp.Or(mode.totalS, minutes*60)
			left := max(math.Round(minutes+(p.addedS-p.soFarS)/60), 0)
			words = append(words, gcode.Word{Letter: letters[1], Value: mode.minutes.follow(minutes, left, -1)})
		}
		totalS := cmp.Or(mode.totalS, p.modelledS)
		if percent, _ := p.line.Value(letters[0]); percent > 0 && percent < 100 && totalS+p.addedS > 0 {
			// It reaches 100 only when the slicer says so.
			done := min(max(math.Round((percent*totalS+100*p.soFarS)/(totalS+p.addedS)), 0), 99)
			words = append(words, gcode.Word{Letter: letters[0], Value: mode.percent.follow(percent, done, 1)})
		}
	}
	return p.line.AppendEdited(dst, gcode.Blank, words...)
}
