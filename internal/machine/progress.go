package machine

import (
	"math"
	"time"

	"gproxy/gcode"
	"gproxy/internal/optional"
	"gproxy/internal/status"
)

// Timeline is a file's modelled time.
type Timeline interface {
	// At returns the seconds that have passed when so many of its commands have run.
	At(lines float64) float64
	TotalS() float64
}

// progress is how far the job has come, from whatever is known of it. It stays
// as the job left it until the next one shows.
type progress struct {
	name       string
	lines      int64 // taken
	linesRun   float64
	totalLines int64    // from the job command or a dry run; 0 when unknown
	percent    *float64 // from M73, the timeline, or the lines that have run
	leftS      *float64
	timeline   Timeline      // of a file
	leftAt     time.Duration // when leftS was true
	reports    bool          // the job has M73 lines
	over       bool

	sinceMark int64 // lines since the last sign of a new job, which is recognised only later
}

// mark notes a point at which a job may start.
func (p *progress) mark() { p.sinceMark = 0 }

// begin starts over, unless the job has been announced or has reported progress already.
func (p *progress) begin() {
	if p.over || p.totalLines == 0 && !p.reports {
		*p = progress{lines: p.sinceMark}
	}
}

// abandon forgets what a host has reported of a job that never showed. An announcement may still come true.
func (p *progress) abandon() {
	if !p.over {
		*p = progress{name: p.name, totalLines: p.totalLines}
	}
}

func (p *progress) end() { p.over, p.sinceMark, p.leftS = true, 0, nil }

// finish is for a job that is done, unless the next has shown already.
func (p *progress) finish() {
	if p.over && (p.totalLines > 0 || p.percent != nil) {
		p.percent, p.leftS = new(100.0), new(0.0)
	}
}

// advance never runs backwards.
func (p *progress) advance(percent float64) {
	percent = status.UnfinishedPercent(percent/100 + 1e-9)
	if p.percent == nil || percent > *p.percent {
		p.percent = &percent
	}
}

// count takes each command of a job. A timeline beats M73.
func (p *progress) count(line *gcode.Line, now time.Duration) {
	timed := p.timeline != nil && !p.over
	switch traits := line.Traits(); {
	case line.Code == gcode.Blank, traits.Has(gcode.HostPoll) && !timed:
		return
	case traits.Has(gcode.WaitsForHeater) && p.over:
		if _, targetC := line.Heating(0); targetC > 0 {
			p.begin() // the next job is heating up
		}
	case traits.Has(gcode.ReportsProgress) && !timed:
		p.report(line, now)
	}
	p.sinceMark++
	if !p.over {
		p.lines++
	}
}

func (p *progress) report(line *gcode.Line, now time.Duration) {
	const mostMinutes = 1e6
	percent, ok := line.Value('P')
	if !ok || percent < 0 || percent > 100 {
		return
	}
	if p.over {
		if percent > 50 {
			return // the end script of the job that is over
		}
		p.begin()
	}
	switch {
	case !p.reports || percent == 0: // which is how the next job shows
		p.reports, p.percent, p.leftS = true, new(0.0), nil
	case percent != *p.percent:
		p.leftS = nil // it was for the old percent
	}
	p.advance(percent)
	if minutes, ok := line.Value('R'); ok && minutes >= 0 && minutes < mostMinutes {
		p.leftS, p.leftAt = new(minutes*60), now
	}
}

// short reports whether clearly fewer lines have come than were announced.
func (p *progress) short() bool {
	const nearlyAll = 0.95 // hosts count lines in different ways
	return float64(p.lines) < nearlyAll*float64(p.totalLines)
}

// complete reports whether every announced line has come.
func (p *progress) complete() bool { return p.totalLines > 0 && p.lines >= p.totalLines }

// follow takes how many of the lines so far the machine has yet to run.
func (p *progress) follow(linesBehind float64, now time.Duration) {
	run := max(float64(p.lines)-linesBehind, 0)
	switch {
	case p.over || p.reports:
	case p.timeline != nil && p.timeline.TotalS() > 0:
		p.linesRun = max(p.linesRun, run)
		doneS, totalS := p.timeline.At(p.linesRun), p.timeline.TotalS()
		p.advance(100 * doneS / totalS)
		p.leftS, p.leftAt = new(math.Round(totalS-doneS)), now
	case p.totalLines > 0:
		p.advance(100 * run / float64(p.totalLines))
	}
}

func (p *progress) show(state *status.State, now time.Duration, wall time.Time) {
	state.Job, state.Lines, state.TotalLines = optional.UnlessZero(p.name), p.lines, optional.UnlessZero(p.totalLines)
	state.Percent, state.SecondsLeft = p.percent, p.leftS
	if p.leftS != nil && !p.over && state.Status != status.Paused {
		state.ETA = new(wall.Add(p.leftAt - now + time.Duration(*p.leftS)*time.Second).Round(time.Second))
	}
}
