package daemon

import (
	"slices"
	"time"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/optional"
	"gproxy/internal/status"
	"gproxy/planner"
	"gproxy/stream"
)

// Current implements runner.Runner.
func (d *Daemon) Current() (settings config.Machine, mode status.Mode) {
	d.do(func(dr *driver) { settings, mode = dr.pipeline.settings, dr.pipeline.mode })
	return settings, mode
}

// ownSettings are those of a file that brings none.
func (d *Daemon) ownSettings() config.Machine {
	settings, mode := d.Current()
	return settings.InMode(mode)
}

// State implements status.Machine.
func (d *Daemon) State() (state status.State) {
	d.do(func(dr *driver) { state = d.state(dr) })
	return state
}

func (d *Daemon) state(dr *driver) status.State {
	s, p, times, counters := dr.session, dr.pipeline, &dr.record.times, dr.session.Counters()
	state := status.State{
		Status: d.status(), Machine: status.Printer, Device: d.Config.Link.Device, Mode: p.mode, Firmware: optional.UnlessZero(dr.link.firmware),
		SecondsSaved: gcode.Round(times.ownS-times.runS, 0), Position: p.position(s.Lag()),
		Link: status.Link{
			Resends: counters.Resends, Probes: counters.Probes, LinesPerSecond: dr.link.linesPerS, HeldS: gcode.Round(s.Unconfirmed().Seconds(), 2),
		},
	}
	state.Host = s.HostAttached()
	if dr.file != nil {
		state.Upload = dr.file.uploadID
	}
	dr.machine.Show(&state, s.Now(), time.Now())
	if d.folder != nil {
		state.FolderState = d.folder.State()
		if *state.Playlist == status.Held && state.Status == status.Idle {
			state.Status = status.Paused
		}
	}
	next := p.own // whose speeds and material are shown
	if dr.machine.HasJob() {
		next = p.rules
	}
	if p.table != nil {
		drawMMS, edgeMMS := next.table.Speeds()
		state.Machine, state.DrawSpeedMMS, state.EdgeSpeedMMS = status.Table, optional.UnlessZero(drawMMS), optional.UnlessZero(edgeMMS)
		state.SpeedLimitMMS = p.topSpeedMMS
	} else {
		if material := next.overhang.Filament.Material(); material.Known() {
			state.Material = new(material.Name)
		}
		state.MaterialDoubt = status.Printable(next.overhang.Filament.Contradiction())
		state.Layer = optional.UnlessZero(p.overhang.Layer())
	}
	return state
}

// status needs the loop's lock.
func (d *Daemon) status() status.Status {
	switch {
	case d.driver.session.Phase() != stream.Detached:
		return d.driver.machine.Status()
	case d.released:
		return status.Released
	}
	return status.Disconnected
}

// position returns where the nozzle or the ball is, which lags behind the last line taken.
func (p *pipeline) position(lag geom.Point) status.Position {
	s := p.state()
	motors, known := s.Position.Add(lag), s.Known
	at := motors
	if p.table != nil {
		at = p.table.Table().Ball(motors)
		if !known.Has(gcode.AxesXY) {
			known &^= gcode.AxesXY
		}
	}
	coordinate := func(axis gcode.Axes, valueMM float64) *float64 {
		if !known.Has(axis) {
			return nil
		}
		return new(gcode.Round(valueMM, 3))
	}
	return status.Position{X: coordinate(gcode.AxisX, at.X), Y: coordinate(gcode.AxisY, at.Y), Z: coordinate(gcode.AxisZ, motors.Z)}
}

// Risk implements status.Machine.
func (d *Daemon) Risk() (risk status.Risk) {
	d.do(func(dr *driver) {
		p := dr.pipeline
		risk = status.RiskOf(p.overhang)
		if p.applies() || p.overhang == nil {
			return
		}
		would := risk
		risk = status.RiskUnchanged(p.overhang)
		risk.Gates = would.Gates
		for gate, reason := range would.Reasons {
			risk.Reasons[gate] = machine.Would(reason, slices.Contains((planner.GateSpan|planner.GateBranch).Names(), gate))
		}
	})
	return risk
}

// Path implements status.Machine.
func (d *Daemon) Path(epoch int64, offset int) (path status.Path) {
	d.do(func(dr *driver) { path = dr.pipeline.trail.Since(epoch, offset) })
	return path
}

// Materials implements status.Machine.
func (d *Daemon) Materials() (names []string) {
	d.do(func(dr *driver) {
		if rule := dr.pipeline.overhang; rule != nil {
			names = rule.Filament.Names()
		}
	})
	return names
}
