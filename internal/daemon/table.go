package daemon

import (
	"context"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/playlist"
	"gproxy/planner"
	"gproxy/planner/table"
	"gproxy/stream"
	"gproxy/stream/event"
)

// locateTimeout is how long a file waits for a table to say where it stands.
const locateTimeout = 2 * time.Second

// ball is what is known of where a table's ball is, since its controller started. The loop guards it.
type ball struct {
	at      *geom.Point // as the firmware has reported it, until the next line that may move it
	located bool        // it has reported at all
	driven  bool        // it has been sent somewhere, so even a report of 0,0 means something
	// oldHomings counts those of the rule's homings that a restart or an alarm has since undone.
	oldHomings int
	assumed    bool // the table cannot home, and is taken to be where its controller has it
}

func (b *ball) hear(e event.Event, p *pipeline) {
	switch e.Kind {
	case event.Connected:
		*b = ball{}
		b.forgetHoming(p.table)
	case event.Locked:
		b.forgetHoming(p.table)
	case event.Located:
		if !b.located {
			p.table.Restarted(e.Position)
		}
		p.table.Locate(p.state(), e.Position)
		b.at, b.located = &e.Position, true
	}
}

func (b *ball) follow(line *gcode.Line, d *planner.Decision) {
	if moves := table.MovesBall(line, d); moves || d.Effect == gcode.Lost || line.Traits().Has(gcode.Renumbers) {
		b.at, b.driven = nil, b.driven || moves
	}
}

func (b *ball) forgetHoming(rule *table.Rule) {
	b.oldHomings, b.assumed = rule.Bearings().Homings, false
}

// isHomed goes by the rule, which also knows the jog that homes a polar table.
func (b *ball) isHomed(rule *table.Rule) bool {
	return b.assumed || rule.Bearings().Homings > b.oldHomings
}

// start returns what the moves before a pattern are planned from.
func (b *ball) start(p *pipeline, locked bool, wipe *config.Wipe) *config.Start {
	s, start := p.state(), &config.Start{Ball: b.at, Bearings: p.table.Bearings(), Wipe: wipe}
	switch {
	case locked:
		start.Ball = nil
	case b.at == nil && s.Known.Has(gcode.AxesXY):
		start.Ball = new(s.Position.Sub(s.Shift))
	case b.at == nil && wipe != nil:
		start.Ball = &geom.Point{}
	case b.at != nil && *b.at == geom.Point{} && wipe == nil && !b.driven && !b.isHomed(p.table):
		start.Ball = nil // a controller starts at 0,0 wherever the ball is
	}
	return start
}

// draw plays the file at path on a table. The way to its start is planned only now, from where the last job has left the ball.
// An error that is the machine's, and not the file's, is a playlist.ErrBusy.
func (d *Daemon) draw(ctx context.Context, file *playing, path string, settings config.Machine, wipe *config.Wipe) error {
	if err := d.claim(ctx, file.name); err != nil {
		return busyError{err}
	}
	var start *config.Start
	d.await(ctx, locateTimeout, func(dr *driver) bool {
		start = dr.ball.start(dr.pipeline, dr.machine.Locked(), wipe)
		hasAnswered := dr.pipeline.state().Dialect.Family == dialect.FamilyMarlin && dr.session.Quiet()
		return dr.ball.at != nil || hasAnswered || dr.session.Phase() != stream.Ready
	})
	f, err := d.PrepareFrom(ctx, path, settings, start)
	if err != nil {
		d.leaveSeat()
		return err
	}
	done := file.done
	file.File, file.done = f, func() { f.Close(); done() }
	if err := d.begin(ctx, file); err != nil {
		f.Close()
		return busyError{err}
	}
	return nil
}

type busyError struct{ error }

func (busyError) Is(target error) bool { return target == playlist.ErrBusy }
