package job

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/planner/splice"
)

// timeline watches the Planner for when the fan rises and where time is added.
type timeline struct {
	job    *Job
	fan    fanLead
	line   int
	stated []statedTime
	total  times // once it has ended
}

// times are modelled, for the file as it came and as rewritten.
type times struct{ beforeS, afterS float64 }

func (t times) addedS() float64 { return t.afterS - t.beforeS }

// statedTime is a part of the gated file whose lines may state a time or a filament total.
type statedTime struct {
	offset, end int64
	line        int // its first, in the Planner's input
	times           // up to there
}

func (t *timeline) watch(line *gcode.Line, d *planner.Decision) error {
	t.line++
	if line == nil {
		return nil
	}
	if line.Code == gcode.M|73 || line.Code == gcode.Blank && (statesTime(line.Raw) || t.job.Machine.AddsPlastic() && splice.StatesTotal(line.Raw)) {
		t.noteStated()
	}
	t.fan.watch(line, d, t.line, t.job.lineStart)
	return nil
}

// nearS is a difference in time that is not worth stating.
const nearS = 0.5

// noteStated notes the line in hand, as one with those just before it if little time has passed since.
func (t *timeline) noteStated() {
	const nearBytes = 4096
	next := statedTime{offset: t.job.lineStart, end: t.job.lineEnd, line: t.line}
	next.beforeS, next.afterS = t.job.Seconds()
	if n := len(t.stated) - 1; n >= 0 && next.afterS-t.stated[n].afterS < nearS && next.offset-t.stated[n].end < nearBytes {
		t.stated[n].end = next.end
		return
	}
	t.stated = append(t.stated, next)
}

// end takes out of the times as it came what the passes have added, which is known only once they have ended.
func (t *timeline) end(delays []splice.Delay) {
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
	t.total.beforeS, t.total.afterS = t.job.Seconds()
	undo(&t.total, math.MaxInt)
}

// The comments in which slicers state a time. Cura's are in seconds.
const (
	curaTotal   = ";TIME:"
	curaElapsed = ";TIME_ELAPSED:"
	prusaTotal  = "; estimated printing time"
	bambuTotal  = "; model printing time"
)

func statesTime(raw []byte) bool {
	return slices.ContainsFunc([]string{curaTotal, curaElapsed, prusaTotal, bambuTotal}, func(start string) bool { return bytes.HasPrefix(raw, []byte(start)) })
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

// untilStated returns how many bytes of the gated file, from an offset, state no time.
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
	switch {
	case bytes.HasPrefix(raw, []byte(curaTotal)):
		return appendSeconds(dst, raw, len(curaTotal), p.addedS, 0)
	case bytes.HasPrefix(raw, []byte(curaElapsed)):
		return appendSeconds(dst, raw, len(curaElapsed), p.soFarS, 6)
	case bytes.HasPrefix(raw, []byte(prusaTotal)), bytes.HasPrefix(raw, []byte(bambuTotal)):
		return append(dst, durationPattern().ReplaceAllFunc(raw, p.lengthen)...)
	case raw[0] != ';' && raw[0] != 'G':
		p.line.Parse(raw)
		if p.line.Code == gcode.M|73 && p.line.Readable() {
			return p.appendM73(dst)
		}
	}
	return append(dst, raw...)
}

func appendSeconds(dst, raw []byte, start int, addedS float64, decimals int) []byte {
	text := bytes.TrimRight(raw[start:], " \t\r\n")
	seconds, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	if err != nil || addedS == 0 || !(seconds >= 0 && seconds < 1e9) {
		return append(dst, raw...)
	}
	return append(gcode.AppendNumber(append(dst, raw[:start]...), max(seconds+addedS, 0), decimals), raw[start+len(text):]...)
}

var durationPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\b\d{1,6}[dhms]( \d{1,6}[hms])*\b`) })

// lengthen adds to a duration such as "1h 2m 3s".
func (p *progress) lengthen(duration []byte) []byte {
	const units = "dhms"
	unitS := [...]int64{86400, 3600, 60, 1}
	seconds := int64(math.Round(p.addedS))
	for part := range strings.FieldsSeq(string(duration)) {
		count, _ := strconv.ParseInt(part[:len(part)-1], 10, 64) // the pattern has checked it
		seconds += count * unitS[strings.IndexByte(units, part[len(part)-1])]
	}
	var parts []string
	for i, left := 0, max(seconds, 0); i < len(units); i++ {
		if left >= unitS[i] || len(parts) > 0 || unitS[i] == 1 {
			parts = append(parts, fmt.Sprintf("%d%c", left/unitS[i], units[i]))
		}
		left %= unitS[i]
	}
	return []byte(strings.Join(parts, " "))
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
