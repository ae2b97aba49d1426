package klipper

import (
	"context"
	"errors"
	"fmt"
	"math"
	"path"
	"strings"
	"sync"
	"time"

	"gproxy/device/moonraker"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/trail"
	"gproxy/planner"
)

// batchBytes is how much of a file is modelled before readers get a turn.
const batchBytes = 32 << 10

// follower keeps the model of one print level with Klipper's place in its file, and writes its receipt.
type follower struct {
	m       *Machine
	ctx     context.Context
	stop    context.CancelFunc
	wake    chan struct{}
	started time.Time
	earlier *receipts.Receipt // of this print, by a gproxy that has stopped since
	sent    *sentFile         // nil for a print that was started elsewhere

	mu       sync.Mutex
	print    print
	endedAt  time.Time
	model    *model // nil until the file has been read, and if it cannot be
	gated    *bool
	recorder *receipts.Recorder
	trail    trail.Trail
	topMM    float64
	caughtUp bool
}

// newFollower needs the Machine's lock.
func (m *Machine) newFollower(p print, s *moonraker.Status) *follower {
	f := &follower{m: m, print: p, wake: make(chan struct{}, 1), earlier: m.unfinished}
	f.ctx, f.stop = context.WithCancel(m.ctx)
	if f.started = time.Now().Add(-time.Duration(p.elapsedS * float64(time.Second))); f.earlier != nil {
		f.started = f.earlier.Started
	}
	if m.sent != nil && m.sent.name == p.name {
		f.sent = m.sent
	}
	if m.follower != nil {
		f.trail = m.follower.nextTrail()
	}
	f.recorder = receipts.NewRecorder("file", f.started)
	f.recorder.Job, f.recorder.Machine, f.recorder.Firmware = status.Printable(path.Base(p.name)), m.cfg.Machine.Name, firmware(s)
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
func (f *follower) reach(p print) {
	f.mu.Lock()
	if f.print = p; p.phase == over {
		f.endedAt = time.Now()
	}
	f.mu.Unlock()
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *follower) current() print {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.print
}

func (f *follower) run() {
	defer f.stop()
	if f.earlier == nil {
		f.save()
	}
	f.load()
	for f.ctx.Err() == nil {
		p := f.current()
		if f.advance(&p); p.phase == over {
			f.end(&p)
			break
		}
		if f.recorder.Due(time.Now()) {
			f.save()
		}
		select {
		case <-f.wake:
		case <-f.ctx.Done():
		}
	}
	if f.earlier == nil || f.caughtUp {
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
	for errors.Is(err, errFetch) && f.current().phase != over && sleep(f.ctx, retryEvery) {
		loaded, err = f.m.loadModel(f.ctx, &p, f.sent)
	}
	if f.ctx.Err() != nil {
		f.mu.Lock()
		f.model = loaded // for run to close
		f.mu.Unlock()
		return
	}
	f.mu.Lock()
	if f.model, f.gated = loaded, new(err == nil && loaded.gated); err == nil {
		f.recorder.Rule = loaded.Rule
	}
	f.mu.Unlock()
	switch name := status.Printable(p.name); {
	case err != nil:
		f.m.Warn("%s counts as not gated, and has no layer, path or risk: %s", name, status.Printable(err.Error()))
	case !loaded.gated:
		f.m.Warn("%s is not gated: %s", name, loaded.missed())
	default:
		f.m.log.Info().Msgf("%s is gated", name)
	}
	f.m.Touch()
}

// advance models the lines that Klipper has read.
func (f *follower) advance(p *print) {
	for more := f.model != nil; more && f.ctx.Err() == nil; {
		var events []planner.Event
		f.mu.Lock()
		for limit := f.model.Offset + batchBytes; more && f.model.Offset < limit; {
			more = f.isBehind(p) && f.step(&events)
		}
		f.mu.Unlock()
		f.tell(events)
	}
	f.caughtUp = f.ctx.Err() == nil
}

func (f *follower) isBehind(p *print) bool {
	// A cancel zeroes Klipper's position, so only the earlier receipt knows how far that print came.
	return f.model.Offset < p.reached || p.ending == receipts.Done || f.earlier != nil && p.reached == 0 && f.model.lines < f.earlier.Lines
}

func (f *follower) step(events *[]planner.Event) bool {
	line, d := f.model.Next()
	if line == nil {
		return false
	}
	f.model.lines++
	f.recorder.Observe(line, d)
	f.trail.Nozzle(d, f.model.Rule.Layer())
	if len(d.Stretches) > 0 && d.State.Move.Extrudes() {
		f.topMM = max(f.topMM, d.State.Move.To.Z)
	}
	*events = append(*events, d.Events...)
	return true
}

// end measures the last layer, unless the print stopped in it: half of a layer would seem to hang in the air.
func (f *follower) end(p *print) {
	if f.model == nil || p.ending != receipts.Done || f.ctx.Err() != nil {
		return
	}
	f.mu.Lock()
	events := f.model.End()
	f.mu.Unlock()
	f.tell(events)
}

// tell passes on what the rule has found. A gate's event says what was done, so it needs a gated file, and is no news of the past.
func (f *follower) tell(events []planner.Event) {
	m := f.m
	m.locked(func() {
		for _, event := range events {
			switch {
			case m.follower != f:
			case event.Alarm:
				m.alarm(event.Type, "%s", event.Message)
				if m.cfg.PauseOnAlarm && f.caughtUp {
					m.pauseForAlarm()
				}
			case f.caughtUp && f.model.gated || !strings.HasPrefix(event.Type, "gate_"):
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
	// The recorder has described the file as it stands. What the gates would do to it has not happened.
	r := f.recorder.Snapshot(ending, at)
	if r.Simulation.Gated = f.gated != nil && *f.gated; r.Simulation.Gated {
		r.Changes = []receipts.Change{}
	}
	switch {
	case f.sent != nil && f.sent.changes != nil:
		r.TakeChanges(f.sent.changes, f.topMM)
	case f.earlier != nil && r.Simulation.Gated:
		r.TakeChanges(f.earlier, f.topMM)
	}
	if f.earlier != nil {
		r.ID = f.earlier.ID
	}
	f.m.receipts.Save(r)
}

// show fills in the job's part of the state.
func (f *follower) show(state *status.State, speedFactor float64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p := &f.print
	state.Job, state.Gated = new(status.Printable(p.name)), f.gated
	if state.Status == status.Printing && f.gated != nil && !*f.gated {
		state.Status = status.PrintingSD
	}
	done := 0.0
	switch model := f.model; {
	case model != nil:
		state.Lines, state.TotalLines = model.Commands, new(model.report.Lines)
		if layer := model.Rule.Layer(); layer > 0 {
			state.Layer = &layer
		}
		if material := model.Rule.Filament.Material(); material.Known() && p.phase != over {
			state.Material = new(material.Name)
		}
		if totalS := model.report.SecondsBefore; totalS > 0 {
			done = min(model.Seconds()/totalS, 1)
			state.Percent, state.SecondsLeft = new(status.UnfinishedPercent(done)), new(math.Round((1-done)*totalS/speedFactor))
		}
	case f.gated != nil && p.size > 0: // there will be no model
		state.Percent = new(status.UnfinishedPercent(float64(p.reached) / float64(p.size)))
	}
	switch {
	case p.phase != over:
		state.Source = new("moonraker")
	case p.ending == receipts.Done:
		done, state.Percent, state.SecondsLeft = 1, new(100.0), new(0.0)
	default:
		state.SecondsLeft = nil
	}
	if f.sent != nil {
		state.SecondsSaved = math.Round(done*f.sent.savedS) + 0 // never -0
	}
}

var errFetch = errors.New("cannot fetch it")

func fetchError(err error) error {
	if refusal, ok := errors.AsType[*moonraker.Error](err); ok && refusal.Code/100 == 4 {
		return fmt.Errorf("Moonraker does not hand it out: %w", err) //nolint:staticcheck // a name
	}
	return fmt.Errorf("%w: %w", errFetch, err)
}
