package daemon

import (
	"context"
	"time"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/thr"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/planner"
	"gproxy/planner/table"
	"gproxy/stream"
	"gproxy/stream/event"
	"gproxy/stream/queue"
)

// locatePatience is how long a file waits for a table to say where it stands.
const locatePatience = 2 * time.Second

// ball is what is known of where a table's ball is, since its controller started. The loop guards it.
type ball struct {
	at      *geom.Point // as the firmware has reported it, until the next line that may move it
	located bool        // it has reported at all
	driven  bool        // it has been sent somewhere, so even a report of 0,0 means something
	// oldHomings counts those of the rule's homings that a restart or an alarm has since undone.
	oldHomings int
}

// hearOfTable follows the link's events on a table.
func (d *driver) hearOfTable(e event.Event) {
	p := d.pipeline
	switch e.Kind {
	case event.Connected:
		d.ball = ball{oldHomings: p.table.Bearings().Homings}
		p.own.table.SetOwnAccel(p.settings.OwnAccelMMS2())
		d.onLink(true)
	case event.Closed, event.Reset, event.Restarted, event.Failed, event.Halted, event.Relaying:
		d.onLink(false)
	case event.Locked:
		d.forgetHoming()
	case event.Located:
		if !d.ball.located {
			p.table.Restarted(e.Position)
		}
		p.table.Locate(p.state(), e.Position)
		d.ball.at, d.ball.located = &e.Position, true
	}
}

func (b *ball) follow(line *gcode.Line, d *planner.Decision) {
	if moves := table.MovesBall(line, d); moves || d.Effect == gcode.Lost || line.Code == gcode.G|92 {
		b.at, b.driven = nil, b.driven || moves
	}
}

// clearAfterWipe starts the live path over when the sand is clean, so that it shows the pattern alone.
func (p *pipeline) clearAfterWipe(line *gcode.Line, d *planner.Decision) {
	if len(d.Stretches) == 0 || d.Stretches[0].Kind != classify.Drawing {
		return
	}
	wasWiping := p.wiping
	p.wiping = thr.MarkOf(line) == thr.Erasing
	if wasWiping && !p.wiping {
		p.trail.Restart()
	}
}

func (d *driver) forgetHoming() { d.ball.oldHomings = d.pipeline.table.Bearings().Homings }

func (d *driver) isLocked() bool { return d.machine.Homing() == machine.Locked }

// isHomed goes by the rule, which also knows the jog that homes a polar table.
func (d *driver) isHomed() bool {
	return !d.isLocked() && d.pipeline.table.Bearings().Homings > d.ball.oldHomings
}

// start returns what the moves before a pattern are planned from.
func (d *driver) start(wipe *config.Wipe) *config.Start {
	s := d.pipeline.state()
	start := &config.Start{Ball: d.ball.at, Bearings: d.pipeline.table.Bearings(), Wipe: wipe}
	switch {
	case d.isLocked():
		start.Ball = nil
	case start.Ball == nil && s.Known.Has(gcode.AxesXY):
		start.Ball = new(s.Position.Sub(s.Shift))
	case start.Ball == nil && wipe != nil:
		start.Ball = &geom.Point{}
	case start.Ball != nil && *start.Ball == geom.Point{} && wipe == nil && !d.ball.driven && !d.isHomed():
		start.Ball = nil // a controller starts at 0,0 wherever the ball is
	}
	return start
}

// awaitStart lets a table come to rest, and asks it where.
func (d *Daemon) awaitStart(ctx context.Context, wipe *config.Wipe) (start *config.Start) {
	dr := d.driver
	d.awaitRest(ctx)
	isMarlin := false
	d.loop.Do(func(s *stream.Session) {
		isMarlin = dr.pipeline.state().Dialect.Family == dialect.FamilyMarlin
		switch {
		case dr.ball.at != nil || s.Phase() != stream.Ready:
		case !isMarlin:
			s.Check()
		case s.Quiet():
			s.Queue(queue.InOrder, "", "M114")
		}
	})
	d.await(locatePatience, func(s *stream.Session) bool {
		start = dr.start(wipe)
		return dr.ball.at != nil || s.Phase() != stream.Ready || isMarlin && s.Quiet()
	})
	return start
}
