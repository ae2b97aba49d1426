package klipper

import (
	"cmp"
	"math"
	"strings"
	"time"

	"gproxy/device/moonraker"
	"gproxy/gcode"
	"gproxy/internal/optional"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
)

// State implements status.Machine.
func (m *Machine) State() status.State {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := &m.tracker.last
	state := status.State{Status: m.tracker.status(), Machine: status.Printer, Device: m.Config.Link.Device, Mode: m.mode}
	state.Problem = optional.UnlessZero(m.problem)
	if s.Klipper.Version != "" {
		state.Firmware = new(firmware(s))
	}
	if material := m.filament.Material(); material.Known() {
		state.Material = new(material.Name)
	}
	if m.tracker.link == ready {
		state.Position, state.Temperatures = position(s), temperatures(s)
	}
	if m.follower != nil {
		m.follower.show(&state, s)
	}
	if state.SecondsLeft != nil && m.tracker.link == ready && m.tracker.print != nil && m.tracker.print.phase == running {
		state.ETA = new(time.Now().Add(time.Duration(*state.SecondsLeft) * time.Second).Round(time.Second))
	}
	return state
}

// show fills in the job's part of the state.
func (f *follower) show(state *status.State, s *moonraker.Status) {
	f.mu.Lock()
	defer f.mu.Unlock()
	p, speedFactor := &f.print, cmp.Or(s.Moves.SpeedFactor, 1)
	state.Job, state.Gated = new(status.Printable(p.name)), f.gated
	if state.Status == status.Printing && f.gated != nil && !*f.gated {
		state.Status = status.PrintingSD
	}
	done := 0.0
	switch model := f.model; {
	case model != nil:
		state.Lines, state.TotalLines = model.place.commands, new(model.report.Lines)
		state.Layer = optional.UnlessZero(model.place.layer)
		if material := model.Rule.Filament.Material(); material.Known() && p.phase != over {
			state.Material = new(material.Name)
		}
		if totalS := model.timeline.TotalS(); totalS > 0 {
			// Klipper has read further than it has moved.
			queuedS := max(s.Toolhead.QueuedUntilS-s.Toolhead.NowS, 0) * speedFactor
			f.doneS = max(f.doneS, model.timeline.At(float64(model.place.commands))-queuedS)
			done = f.doneS / totalS
			state.Percent, state.SecondsLeft = new(status.UnfinishedPercent(done)), new(math.Round((1-done)*totalS/speedFactor))
		}
	case f.gated != nil && p.size > 0: // there will be no model
		state.Percent = new(status.UnfinishedPercent(float64(p.reached) / float64(p.size)))
	}
	switch {
	case p.phase != over:
		state.Source = new(status.FromMoonraker)
	case p.ending == receipts.Done:
		done, state.Percent, state.SecondsLeft = 1, new(100.0), new(0.0)
	default:
		state.SecondsLeft = nil
	}
	if f.sent != nil {
		if p.phase != over {
			state.Upload = f.sent.uploadID
		}
		state.SecondsSaved = math.Round(done*f.sent.savedS) + 0 // never -0
	}
}

func position(s *moonraker.Status) status.Position {
	coordinate := func(axis int) *float64 {
		if !strings.Contains(s.Toolhead.HomedAxes, "xyz"[axis:axis+1]) {
			return nil
		}
		return new(gcode.Round(s.Motion.Position[axis], 3))
	}
	return status.Position{X: coordinate(0), Y: coordinate(1), Z: coordinate(2)}
}

func temperatures(s *moonraker.Status) (t status.Temperatures) {
	if nozzle, has := s.Heaters[activeExtruder(s)]; has {
		t.NozzleC, t.NozzleTargetC = new(gcode.Round(nozzle.TemperatureC, 1)), &nozzle.TargetC
	}
	if bed, has := s.Heaters[moonraker.Bed]; has {
		t.BedC, t.BedTargetC = new(gcode.Round(bed.TemperatureC, 1)), &bed.TargetC
	}
	return t
}

// withFollower runs f under the lock of the last print's follower, or of an empty one.
func (m *Machine) withFollower(f func(*follower)) {
	m.mu.Lock()
	last := cmp.Or(m.follower, &follower{})
	m.mu.Unlock()
	last.mu.Lock()
	defer last.mu.Unlock()
	f(last)
}

// Risk implements status.Machine.
func (m *Machine) Risk() (risk status.Risk) {
	risk = status.RiskOf(nil)
	m.withFollower(func(f *follower) {
		if f.model != nil { // any gating is in its file already
			risk = status.RiskUnchanged(f.model.Rule)
		}
	})
	return risk
}

// Path implements status.Machine.
func (m *Machine) Path(epoch int64, offset int) (path status.Path) {
	m.withFollower(func(f *follower) { path = f.trail.Since(epoch, offset) })
	return path
}

// Materials implements status.Machine.
func (m *Machine) Materials() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.filament.Names()
}
