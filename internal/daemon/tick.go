package daemon

import (
	"context"
	"time"

	"gproxy/internal/receipts"
	"gproxy/stream"
)

const tickEvery = time.Second

// keepTime ticks while anything happens, and sleeps otherwise.
func (d *Daemon) keepTime(ctx context.Context) {
	for busy := true; ; {
		changed := d.Changed()
		if !sleep(ctx, tickEvery) {
			return
		}
		d.loop.Do(func(s *stream.Session) { busy = d.tick(s, time.Now()) })
		if !busy {
			select {
			case <-changed:
			case <-ctx.Done():
			}
		}
	}
}

// tick does what depends on the wall clock, and reports whether it must run again.
func (d *Daemon) tick(s *stream.Session, now time.Time) bool {
	if d.link.measure(s.Counters().Lines, now) {
		d.Touch()
	}
	watching := d.watchTemperatures(s, now)
	r := d.run
	if r == nil {
		return d.followEarlyRequest(s, now) || d.settleRelay(s) || watching || d.link.linesPerS > 0
	}
	if r.moves != r.tickMoves || r.paused {
		r.tickMoves, r.movedAt = r.moves, now
	}
	if r.recorder != nil && r.recorder.Due(now) {
		d.saveReceipt(receipts.Running, now)
	}
	d.followPause(s, now)
	if d.timeFile(s); r.file != nil {
		d.Touch()
	}
	if resting := r.file == nil && d.pipeline.isTable() && d.progress.short() && r.atRest(now); resting != r.resting {
		r.resting = resting
		d.Touch()
	}
	switch {
	case d.run == nil || r.file != nil || r.resting || !s.Quiet():
	case d.pipeline.isTable() && (r.atRest(now) || d.progress.complete()):
		d.finishRun(d.patternEnding(), "")
	case d.progress.complete() && now.Sub(r.movedAt) > patternGap:
		d.endRun(receipts.Done, "")
	case d.detector.Lapsing() && now.Sub(r.movedAt) > receipts.LapseAfter:
		d.finishRun(d.detector.Close(), "")
	}
	return true
}
