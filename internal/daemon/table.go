package daemon

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/gcode/thr"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/playlist"
	"gproxy/planner"
	"gproxy/planner/table"
	"gproxy/stream"
	"gproxy/stream/event"
	"gproxy/stream/queue"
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

// followStroke follows a line on a table.
func (d *driver) followStroke(l *machine.Line) {
	if moves := table.MovesBall(l.Line, l.Decision); moves || l.Decision.Effect == gcode.Lost || l.Line.Traits().Has(gcode.Renumbers) {
		d.ball.at, d.ball.driven = nil, d.ball.driven || moves
	}
	if l.Applied && l.Decision.Accel != (planner.Accel{}) {
		d.accel = l.Decision.Accel
	}
}

// undoAccel is for a controller that may have been left with an edge's acceleration, by a crash or a pulled cable.
// Unless that reports another, it gets its own back. The result is the controller as it will then be.
func (d *driver) undoAccel(c event.Controller) *event.Controller {
	var reported motion.Limits
	for _, reply := range c.Replies {
		reported.ReadReply([]byte(reply))
	}
	edgeMMS2 := d.accel.Want.Value
	if edgeMMS2 != 0 && cmp.Or(reported.TravelAccelMMS2, reported.AccelMMS2, edgeMMS2) == edgeMMS2 {
		undo := string(d.accel.AppendUndo(nil, ""))
		d.session.Queue(queue.InOrder, "", undo)
		c.Replies = append(slices.Clip(c.Replies), undo)
	}
	return &c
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

func (d *driver) forgetHoming() {
	d.ball.oldHomings, d.ball.assumed = d.pipeline.table.Bearings().Homings, false
}

// isHomed goes by the rule, which also knows the jog that homes a polar table.
func (d *driver) isHomed() bool {
	return !d.machine.Locked() && (d.ball.assumed || d.pipeline.table.Bearings().Homings > d.ball.oldHomings)
}

// start returns what the moves before a pattern are planned from.
func (d *driver) start(wipe *config.Wipe) *config.Start {
	s := d.pipeline.state()
	start := &config.Start{Ball: d.ball.at, Bearings: d.pipeline.table.Bearings(), Wipe: wipe}
	switch {
	case d.machine.Locked():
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

// draw plays the file at path on a table. The way to its start is planned only now, from where the last job has left the ball.
// An error that is the machine's, and not the file's, is a playlist.ErrBusy.
func (d *Daemon) draw(ctx context.Context, file *playing, path string, settings config.Machine, wipe *config.Wipe) error {
	if err := d.claim(ctx, file.name); err != nil {
		return busyError{err}
	}
	var start *config.Start
	d.await(ctx, locateTimeout, func(dr *driver) bool {
		start = dr.start(wipe)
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
