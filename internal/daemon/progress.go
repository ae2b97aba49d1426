package daemon

import (
	"math"
	"time"

	"gproxy/gcode"
	"gproxy/internal/status"
)

// progress is how far the job has come, from whatever is known of it. It stays
// as the job left it until the next one shows.
type progress struct {
	name       string
	lines      int64
	totalLines int64    // from the job command or a dry run; 0 when unknown
	percent    *float64 // from M73, or a dry run's timeline
	leftS      *float64
	leftAt     time.Time // when leftS was true
	over       bool
	savedS     float64 // once it is over

	sinceMark int64 // lines since the last sign of a new job, which is recognised only later
}

// mark notes a point at which a job may start.
func (p *progress) mark() { p.sinceMark = 0 }

// begin starts over, unless the job has been announced or has reported progress already.
func (p *progress) begin() {
	if p.over || p.totalLines == 0 && p.percent == nil {
		*p = progress{lines: p.sinceMark}
	}
}

// abandon forgets what a host has reported of a job that never showed. An announcement may still come true.
func (p *progress) abandon() {
	if !p.over {
		*p = progress{name: p.name, totalLines: p.totalLines}
	}
}

func (p *progress) end(done bool, savedS float64) {
	p.over, p.sinceMark, p.leftS, p.savedS = true, 0, nil, savedS
	if done && (p.totalLines > 0 || p.percent != nil) {
		p.percent, p.leftS = new(100.0), new(0.0)
	}
}

// count takes each command of a job. Timed says that the job has a timeline, which beats M73.
func (p *progress) count(line *gcode.Line, timed bool) {
	switch line.Code {
	case gcode.Blank:
		return
	case gcode.M | 27, gcode.M | 105, gcode.M | 110, gcode.M | 113, gcode.M | 115, gcode.M | 155:
		if !timed {
			return // a host's own polls
		}
	case gcode.M | 109, gcode.M | 190:
		if targetC, _ := line.Value('S'); p.over && targetC > 0 {
			p.begin() // the next job is heating up
		}
	case gcode.M | 73:
		if !timed {
			p.report(line)
		}
	}
	if p.sinceMark++; !p.over {
		p.lines++
	}
}

func (p *progress) report(line *gcode.Line) {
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
	if p.percent != nil && *p.percent != percent {
		p.leftS = nil // it was for the old percent
	}
	p.percent = &percent
	if minutes, ok := line.Value('R'); ok && minutes >= 0 && minutes < mostMinutes {
		p.leftS, p.leftAt = new(minutes*60), time.Now()
	}
}

// short reports whether clearly fewer lines have come than were announced.
func (p *progress) short() bool {
	const nearlyAll = 0.95 // hosts count lines in different ways
	return float64(p.lines) < nearlyAll*float64(p.totalLines)
}

// complete reports whether every announced line has come.
func (p *progress) complete() bool { return p.totalLines > 0 && p.lines >= p.totalLines }

// follow takes a file's modelled time.
func (p *progress) follow(doneS, totalS float64, now time.Time) {
	if totalS > 0 {
		p.percent, p.leftS, p.leftAt = new(status.UnfinishedPercent(doneS/totalS)), new(math.Round(totalS-doneS)), now
	}
}

func (p *progress) show(state *status.State) {
	state.Job, state.Lines, state.TotalLines = unlessZero(p.name), p.lines, unlessZero(p.totalLines)
	state.Percent, state.SecondsLeft = p.percent, p.leftS
	if p.percent == nil && p.totalLines > 0 {
		state.Percent = new(status.UnfinishedPercent(float64(p.lines) / float64(p.totalLines)))
	}
	if p.leftS != nil && !p.over && state.Status != status.Paused {
		state.ETA = new(p.leftAt.Add(time.Duration(*p.leftS) * time.Second).Round(time.Second))
	}
}

func unlessZero[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}
