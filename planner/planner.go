// Package planner decides the feed and fan of each move and rewrites lines to
// match. A Rule decides; the Planner emits, and keeps what the job asked for
// apart from what was sent, so that no change outlives its move.
package planner

import (
	"cmp"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// Planner rewrites a stream of lines. It is not safe for concurrent use.
type Planner struct {
	rule     Rule
	state    gcode.State
	decision Decision
	observe  bool

	// What the controller was last told, where that is not what the job asked for.
	sentFeedMMS   float64    // 0 when it has the job's feed
	sentFan       float64    // 0 when it has the job's fan
	sentMotion    gcode.Code // Blank when it has the job's motion mode
	lostRapidFeed bool       // a G0 that set its own F went out as G1
	accel         accelSent
	cued          bool // the fan was started early

	touchedFeed, touchedFan bool // ever, since Reset
}

// unsure stands for a feed or fan that may or may not have reached the controller.
const unsure = -1

// asked is what the job wanted before a line, which the line may make unknown.
type asked struct {
	feed   gcode.Word
	fan    float64
	motion gcode.Code
}

// New returns a Planner. Still lists further commands that do not move the machine.
func New(rule Rule, d *dialect.Dialect, still []string) *Planner {
	p := &Planner{rule: rule}
	p.state.Still = still
	p.decision.State = &p.state
	p.Reset(d)
	return p
}

// Reset starts over with a controller that has just been connected or has restarted.
func (p *Planner) Reset(d *dialect.Dialect) {
	still := p.state.Still
	p.state = gcode.NewState(d)
	p.state.Still = still
	p.sentFeedMMS, p.sentFan, p.sentMotion = 0, 0, gcode.Blank
	p.accel, p.decision.Accel = accelSent{}, Accel{}
	p.lostRapidFeed, p.cued, p.touchedFeed, p.touchedFan = false, false, false, false
}

// Discard says that lines already rewritten were dropped, or that the machine
// moved by itself. The next move states its feed and fan again.
func (p *Planner) Discard() {
	p.state.Forget()
	p.accel.doubt()
	if p.touchedFeed {
		p.sentFeedMMS = unsure
	}
	if p.touchedFan {
		p.sentFan = unsure
	}
}

// Cue appends a line that starts the fan ahead of the move that will ask for
// it. It is no input to the rule, so it changes no later decision. That move
// must come before the next Decision with Restore set, and the job's next M106.
func (p *Planner) Cue(dst []byte, fan float64, ending string) []byte {
	if p.observe {
		return dst
	}
	p.cued, p.touchedFan = true, true
	return p.state.AppendFan(dst, fan, ending)
}

// Cued reports whether the fan has been started for a move that has yet to come.
func (p *Planner) Cued() bool { return p.cued }

// Observe makes the planner decide without acting, or act again. What is
// changed at that moment is put back before the next move.
func (p *Planner) Observe(on bool) {
	p.observe = on
	if on && p.cued {
		p.sentFan = unsure
	}
}

// Decision returns what the last call to Rewrite or EndJob decided. The pointer never changes.
func (p *Planner) Decision() *Decision { return &p.decision }

// Rewrite appends the line, or the lines that replace it, to dst.
func (p *Planner) Rewrite(dst []byte, line *gcode.Line) []byte {
	d := p.begin()
	var before asked
	fanWasKnown := p.state.FanKnown
	if p.dirty() {
		before = p.asked()
	}
	if line.Code != gcode.Blank {
		d.Effect = p.state.Apply(line)
		p.rule.Decide(d, line)
	}
	if d.Effect == gcode.Moved {
		if !d.Accel.isOwn() || !p.accel.changed.isOwn() {
			dst = p.emitAccel(dst, line)
		}
		return p.emitMove(dst, line)
	}
	d.Restore = d.Restore || d.Effect == gcode.Lost || fanWasKnown && !p.state.FanKnown || ExposesState(line)
	if p.dirty() {
		if p.state.SetsPartFan(line) {
			p.sentFan, p.cued = 0, false
		}
		if d.Restore {
			dst = p.restore(dst, line.Ending(), before)
		}
	}
	return append(dst, line.Raw...)
}

// Restore appends the lines, if any, that give the controller the job's own feed and fan.
func (p *Planner) Restore(dst []byte, ending string) []byte {
	return p.restore(dst, ending, p.asked())
}

// EndJob tells the rule that the job is over. It emits nothing.
func (p *Planner) EndJob() {
	p.decision.Accel = Accel{}
	p.rule.EndJob(p.begin())
}

func (p *Planner) begin() *Decision {
	d := &p.decision
	d.Effect, d.Stretches, d.Events = gcode.NoEffect, d.Stretches[:0], d.Events[:0]
	d.Restore, d.Changed = false, false
	return d
}

func (p *Planner) dirty() bool {
	return p.sentFeedMMS != 0 || p.sentFan != 0 || p.sentMotion != gcode.Blank || p.cued || !p.accel.changed.isOwn()
}

func (p *Planner) asked() asked {
	return asked{p.state.FeedWord(cmp.Or(p.state.FeedMMS, p.decision.DefaultFeedMMS)), p.state.Fan, p.state.Motion}
}

func (p *Planner) restore(dst []byte, ending string, job asked) []byte {
	start := len(dst)
	code := gcode.G1
	if p.state.Dialect.Family == dialect.FamilyGRBL && job.motion > gcode.G1 {
		code = gcode.Bare // GRBL takes F alone, and refuses an arc without an end
	}
	if p.sentFeedMMS != 0 && job.feed.Value != 0 && job.feed != p.state.FeedWord(p.sentFeedMMS) {
		dst = gcode.AppendLine(dst, code, ending, job.feed)
		if code == gcode.G1 {
			p.noteMotion(gcode.G1, job.motion)
		}
	}
	p.sentFeedMMS = 0
	dst = p.accel.emit(dst, ending, Accel{})
	if p.sentFan != 0 || p.cued {
		dst = p.state.AppendFan(dst, job.fan, ending)
		p.sentFan, p.cued = 0, false
	}
	p.decision.Changed = p.decision.Changed || len(dst) > start
	return dst
}

func (p *Planner) noteMotion(sent, job gcode.Code) {
	p.sentMotion = sent
	if sent == job {
		p.sentMotion = gcode.Blank
	}
}

// ExposesState reports whether a changed feed or fan must not outlast the line:
// it saves or reports them, starts a pause, or bounds an object.
func ExposesState(line *gcode.Line) bool {
	if line.Code == gcode.Blank {
		return BoundsObject(line)
	}
	return line.Traits().Has(gcode.ExposesState | gcode.BoundsObject)
}

// BoundsObject reports whether the line starts or ends a block that a
// cancel-object plugin may drop whole. Restoring before one changes no motion,
// so this alone may heed a comment.
func BoundsObject(line *gcode.Line) bool {
	if line.Code == gcode.Blank {
		return gcode.HasPrefixFold(line.Comment(), "printing object", "start printing object", "stop printing object", "MESH:")
	}
	return line.Traits().Has(gcode.BoundsObject)
}
