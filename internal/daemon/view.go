package daemon

import (
	"math"

	"gproxy/gcode"
	"gproxy/internal/status"
	"gproxy/stream"
)

var _ status.Machine = (*Daemon)(nil)

// State implements status.Machine.
func (d *Daemon) State() (state status.State) {
	d.loop.Do(func(s *stream.Session) { state = d.state(s) })
	return state
}

func (d *Daemon) state(s *stream.Session) status.State {
	p, counters := d.pipeline, s.Counters()
	state := status.State{
		Status: d.status(s), Machine: "printer", Device: d.cfg.Link.Device, Mode: p.mode,
		Firmware: unlessZero(d.link.firmware), Problem: unlessZero(d.problem),
		SecondsSaved: gcode.Round(d.progress.savedS, 0), Position: p.position(),
		Link: status.Link{
			Resends: counters.Resends, Probes: counters.Probes, LinesPerSecond: d.link.linesPerS, HeldS: gcode.Round(counters.HeldS, 2),
		},
	}
	if s.Phase() == stream.Ready {
		state.Temperatures = d.thermometer.Temperatures
	}
	next := p.own // whose speeds and material are shown
	if r := d.run; r != nil {
		beforeS, afterS := d.runSeconds()
		next, state.Source, state.SecondsSaved = p.rules, new(r.source()), math.Round(beforeS-afterS)
		d.timeFile(s)
	}
	if state.Status == status.PrintingSD {
		state.Source, state.Position, state.SecondsSaved = new("sd"), status.Position{}, 0
	} else {
		d.progress.show(&state)
	}
	if p.table != nil {
		drawMMS, edgeMMS := next.table.Speeds()
		state.Machine, state.DrawSpeedMMS, state.EdgeSpeedMMS = "table", unlessZero(drawMMS), unlessZero(edgeMMS)
	} else {
		if material := next.overhang.Filament.Material(); material.Known() {
			state.Material = new(material.Name)
		}
		state.Layer = unlessZero(p.overhang.Layer())
	}
	return state
}

func (d *Daemon) status(s *stream.Session) status.Status {
	switch phase := s.Phase(); {
	case phase == stream.Detached && d.controller.isReleased():
		return status.Released
	case phase == stream.Detached:
		return status.Disconnected
	case phase == stream.Halted, phase == stream.Connecting && d.link.halted:
		return status.Halted
	case phase == stream.Connecting:
		return status.Connecting
	case s.PrintingSD():
		return status.PrintingSD
	case d.run == nil:
		return status.Idle
	case d.run.paused || d.run.resting:
		return status.Paused
	case d.pipeline.isTable():
		return status.Drawing
	}
	return status.Printing
}

func (p *pipeline) position() status.Position {
	s := p.state()
	at, known := s.Position, s.Known
	if p.table != nil {
		if at = p.table.Table().Ball(at); !known.Has(gcode.AxesXY) {
			known &^= gcode.AxesXY
		}
	}
	coordinate := func(axis gcode.Axes, valueMM float64) *float64 {
		if !known.Has(axis) {
			return nil
		}
		return new(gcode.Round(valueMM, 3))
	}
	return status.Position{X: coordinate(gcode.AxisX, at.X), Y: coordinate(gcode.AxisY, at.Y), Z: coordinate(gcode.AxisZ, s.Position.Z)}
}

// Risk implements status.Machine.
func (d *Daemon) Risk() (risk status.Risk) {
	d.loop.Do(func(*stream.Session) { risk = status.RiskOf(d.pipeline.overhang) })
	return risk
}

// Path implements status.Machine.
func (d *Daemon) Path(epoch int64, offset int) (path status.Path) {
	d.loop.Do(func(*stream.Session) { path = d.pipeline.trail.Since(epoch, offset) })
	return path
}

// Materials implements status.Machine.
func (d *Daemon) Materials() (names []string) {
	d.loop.Do(func(*stream.Session) {
		if rule := d.pipeline.overhang; rule != nil {
			names = rule.Filament.Names()
		}
	})
	return names
}

// Receipts implements status.Machine.
func (d *Daemon) Receipts(limit int) ([]status.Receipt, error) { return d.store.Summaries(limit) }
