package klipper

import (
	"context"
	"errors"
	"sync"
	"time"

	"gproxy/device/moonraker"
	"gproxy/internal/optional"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/trail"
	"gproxy/internal/wait"
	"gproxy/planner"
)

// batchBytes is how much of a file is modelled before readers get a turn.
const batchBytes = 32 << 10

// follower keeps the model of one print level with Klipper's place in its file, and writes its receipt.
type follower struct {
	m    *Machine
	ctx  context.Context
	stop context.CancelFunc
	wake chan struct{}
	sent *sentFile // nil for a print that was started elsewhere

	mu       sync.Mutex
	print    printRun
	endedAt  time.Time
	model    *model // nil until the file has been read, and if it cannot be
	gated    *bool
	record   *record
	trail    trail.Trail
	caughtUp bool
	doneS    float64 // of the modelled time, as last shown
}

// newFollower needs the Machine's lock.
func (m *Machine) newFollower(p printRun, s *moonraker.Status) *follower {
	f := &follower{m: m, print: p, wake: make(chan struct{}, 1), record: newRecord(&p, m.unfinished)}
	f.ctx, f.stop = context.WithCancel(m.Ctx)
	f.record.Machine, f.record.Firmware = m.Config.Machine.Name, firmware(s)
	if m.sent != nil && m.sent.name == p.name {
		f.sent, f.record.rewrite = m.sent, m.sent.changes
	}
	if m.follower != nil {
		f.trail = m.follower.nextTrail()
	}
	return f
}

// nextTrail returns an empty path whose epoch readers have not seen.
func (f *follower) nextTrail() trail.Trail {
	f.mu.Lock()
	defer f.mu.Unlock()
	next := f.trail
	next.Restart()
	return next
}

// reach says how far the print has come, for the model to catch up.
func (f *follower) reach(p printRun) {
	f.mu.Lock()
	f.print = p
	if p.phase == over {
		f.endedAt = time.Now()
	}
	f.mu.Unlock()
	wait.Wake(f.wake)
}

func (f *follower) current() printRun {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.print
}

// run never replaces an earlier receipt with one that has yet to catch up with it.
func (f *follower) run() {
	defer f.stop()
	if f.record.earlier == nil {
		f.save()
	}
	f.load()
	for f.ctx.Err() == nil {
		p := f.current()
		f.advance(&p)
		if p.phase == over {
			f.end(&p)
			break
		}
		if f.record.Due(time.Now()) {
			f.save()
		}
		select {
		case <-f.wake:
		case <-f.ctx.Done():
		}
	}
	if f.record.earlier == nil || f.caughtUp {
		f.save()
	}
	if f.model != nil {
		f.model.Close()
	}
}

// load fetches and checks the file. While Moonraker is out of reach it keeps trying.
func (f *follower) load() {
	p := f.current()
	loaded, err := f.m.loadModel(f.ctx, &p, f.sent)
	for errors.Is(err, errFetch) && f.current().phase != over && wait.Sleep(f.ctx, retryEvery) {
		loaded, err = f.m.loadModel(f.ctx, &p, f.sent)
	}
	if err != nil && f.ctx.Err() != nil {
		return
	}
	f.mu.Lock()
	f.model, f.gated = loaded, new(err == nil && loaded.gated)
	if err == nil {
		f.record.Rule = loaded.Rule
	}
	f.mu.Unlock()
	switch name := status.Printable(p.name); {
	case err != nil:
		f.m.Warn("%s counts as not gated, and has no layer, path or risk: %s", name, status.Printable(err.Error()))
	case !loaded.gated:
		f.m.Warn("%s is not gated: %s", name, loaded.missed())
	default:
		f.m.Log.Info().Msgf("%s is gated", name)
	}
	if err == nil {
		f.tell(loaded.Notes)
	}
}

// advance models the lines that Klipper has read.
func (f *follower) advance(p *printRun) {
	for more := f.model != nil; more && f.ctx.Err() == nil; {
		var events []planner.Event
		f.mu.Lock()
		for limit := f.model.Offset + batchBytes; more && f.model.Offset < limit; {
			more = f.isBehind(p) && f.step(&events)
		}
		f.mu.Unlock()
		f.tell(events)
	}
	f.caughtUp = f.caughtUp || f.ctx.Err() == nil
}

func (f *follower) isBehind(p *printRun) bool {
	// A cancel zeroes Klipper's position, so only the earlier receipt knows how far that print came.
	return f.model.Offset < p.reached || p.ending == receipts.Done || f.record.earlier != nil && p.reached == 0 && f.model.Lines() < f.record.earlier.Lines
}

func (f *follower) step(events *[]planner.Event) bool {
	line, d := f.model.next()
	if line == nil {
		return false
	}
	f.record.observe(line, d)
	f.trail.Nozzle(d, f.model.Rule.Layer())
	*events = append(*events, d.Events...)
	return true
}

func (f *follower) end(p *printRun) {
	if f.model == nil || f.ctx.Err() != nil {
		return
	}
	var events []planner.Event
	f.mu.Lock()
	if p.ending == receipts.Done {
		events = f.model.End()
	} else {
		f.model.finishLayer()
	}
	f.mu.Unlock()
	f.tell(events)
}

// tell passes on what the rule has found, but not what its gates would do: nothing changes the print.
func (f *follower) tell(events []planner.Event) {
	m := f.m
	m.locked(func() {
		for _, event := range events {
			switch {
			case m.follower != f:
			case event.Alarm:
				m.alarm(event.Type, "%s", event.Message)
				if m.Config.PauseOnAlarm && f.caughtUp {
					m.pauseForAlarm()
				}
			case !event.Type.IsGate():
				m.Tell(event.Type, "%s", event.Message)
			}
		}
	})
}

func (f *follower) save() {
	f.mu.Lock()
	defer f.mu.Unlock()
	ending, at := receipts.Running, time.Now()
	if f.print.phase == over {
		ending, at = f.print.ending, f.endedAt
	}
	f.m.Writer.Save(f.record.snapshot(ending, at, optional.OrZero(f.gated)))
}
