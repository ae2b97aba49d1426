package daemon

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gproxy/internal/config"
	"gproxy/internal/status"
	"gproxy/planner/material"
	"gproxy/planner/table"
	"gproxy/stream"
)

// resetPatience is how long a board may take to greet after a reset.
const resetPatience = 10 * time.Second

// Command implements status.Machine. Beyond status.Commands, it takes reset, release and reconnect.
func (d *Daemon) Command(name, payload string) error {
	payload, err := status.CheckPayload(name, payload)
	if err != nil {
		return err
	}
	switch name {
	case "pause", "resume", "cancel":
		return d.locked(func(s *stream.Session) error { return d.press(s, name) })
	case "draw_speed", "edge_speed":
		return d.setSpeed(name, payload)
	case "material":
		return d.setMaterial(payload)
	case "mode":
		return d.setMode(strings.ToLower(payload))
	case "job":
		return d.announceJob(payload)
	case "outcome":
		return d.store.RecordVerdict(payload)
	case "reset":
		return d.reset()
	case "release":
		return d.release()
	case "reconnect":
		d.controller.release(false)
		d.Touch()
		return nil
	}
	return status.NoSuchCommand(name)
}

// change applies a setting to the daemon and to the file that is running.
func (d *Daemon) change(apply func(*config.Machine)) {
	apply(&d.pipeline.settings)
	d.retime(apply)
}

func (d *Daemon) setSpeed(name, payload string) error {
	speedMMS, err := strconv.ParseFloat(payload, 64)
	if err != nil || !(speedMMS >= status.MinSpeedMMS && speedMMS <= status.MaxSpeedMMS) {
		return config.Invalid(name, status.Printable(payload), fmt.Sprintf("%d to %d mm/s", status.MinSpeedMMS, status.MaxSpeedMMS))
	}
	return d.locked(func(*stream.Session) error {
		if !d.pipeline.isTable() {
			return fmt.Errorf("%s is for tables, and this machine is a printer", name)
		}
		for _, rule := range []*table.Rule{d.pipeline.table, d.pipeline.own.table} {
			if drawMMS, edgeMMS := rule.Speeds(); name == "draw_speed" {
				rule.SetSpeeds(speedMMS, edgeMMS)
			} else {
				rule.SetSpeeds(drawMMS, speedMMS)
			}
		}
		d.change(func(m *config.Machine) {
			if name == "draw_speed" {
				m.Table.DrawSpeedMMS = &speedMMS
			} else {
				m.Table.EdgeSpeedMMS = &speedMMS
			}
		})
		return nil
	})
}

func (d *Daemon) setMaterial(name string) error {
	return d.locked(func(s *stream.Session) error {
		if d.pipeline.isTable() {
			return errors.New("material is for printers, and this machine is a table")
		}
		if name == "" {
			return config.Invalid("material", name, "a name, or "+material.Unknown)
		}
		if err := cmp.Or(d.pipeline.overhang.Filament.Set(name), d.pipeline.own.overhang.Filament.Set(name)); err != nil {
			return config.Invalid("material", status.Printable(name), err.Error())
		}
		if d.run != nil && d.run.file != nil {
			d.run.file.cues = nil // they hold the other material's fan
			s.Restore()
		}
		d.change(func(m *config.Machine) { m.Printer.Material = name })
		return nil
	})
}

func (d *Daemon) setMode(mode string) error {
	if err := config.CheckMode(mode); err != nil {
		return err
	}
	return d.locked(func(s *stream.Session) error {
		// A job in progress cannot become a pipe. It goes on unchanged, and settleRelay follows up.
		if err := s.SetRelay(mode == config.ModeRelay); err == nil {
			d.relaying = mode == config.ModeRelay
		} else if d.relaying {
			return err
		}
		if d.pipeline.setMode(mode); mode != config.ModeActive && (d.run == nil || d.run.unpark == nil) {
			s.Restore()
		}
		return nil
	})
}

// settleRelay makes the link a pipe once it is free to become one, and reports whether to try again soon.
func (d *Daemon) settleRelay(s *stream.Session) (pending bool) {
	if d.pipeline.mode != config.ModeRelay || d.relaying || s.HostAttached() {
		return false
	}
	d.relaying = s.SetRelay(true) == nil
	return !d.relaying
}

// announceJob takes a name and a line total from a host's plugin.
func (d *Daemon) announceJob(payload string) error {
	const mostLines = 1e9
	var announced struct {
		Name  string
		Lines int64
		Total int64 `json:"total_lines"`
	}
	err := json.Unmarshal([]byte(payload), &announced)
	name, lines := status.Printable(announced.Name), max(announced.Lines, announced.Total)
	if err != nil || min(announced.Lines, announced.Total) < 0 || lines > mostLines || lines == 0 && name == "" {
		return config.Invalid("job", status.Printable(payload), `{"name": "vase.gcode", "lines": 12345}`)
	}
	return d.locked(func(*stream.Session) error {
		switch r := d.run; {
		case r != nil && r.file != nil:
			return errors.New("gproxy is sending a file of its own")
		case r != nil && d.pipeline.isTable() && d.progress.totalLines > 0:
			d.endRun(d.patternEnding(), "") // the next pattern of a playlist
		case r != nil && name != "" && d.progress.name != "" && name != d.progress.name:
			d.finishRun(d.detector.Close(), "the host announced another job")
		}
		if d.run == nil {
			d.progress = progress{}
		}
		d.progress.name, d.progress.totalLines = name, lines
		return nil
	})
}

// refuseWhileBusy protects a job from a reset or a release.
func (d *Daemon) refuseWhileBusy(s *stream.Session) error {
	if s.Phase() == stream.Ready && (d.run != nil || s.PrintingSD()) {
		return errors.New("a job is running: cancel it first")
	}
	return nil
}

// reset takes a released port back, and otherwise resets the board and waits for it to greet.
func (d *Daemon) reset() error {
	if d.controller.isReleased() {
		d.controller.release(false)
		return d.AwaitController(d.ctx)
	}
	connections := 0
	if err := d.locked(func(s *stream.Session) error {
		connections = d.link.connections
		return d.refuseWhileBusy(s)
	}); err != nil {
		return err
	}
	if err := d.controller.pulse(); err != nil {
		return fmt.Errorf("%w: press its reset button", err)
	}
	patience, cancel := context.WithTimeout(d.ctx, resetPatience)
	defer cancel()
	if d.loop.Until(patience, func(*stream.Session) bool { return d.link.connections > connections }) != nil {
		return errors.New("the board did not restart, as one with native USB does not: press its reset button")
	}
	return nil
}

// release returns once the port is closed. Heaters that gproxy switched on go off first.
func (d *Daemon) release() error {
	if err := d.locked(func(s *stream.Session) error {
		err := d.refuseWhileBusy(s)
		if err == nil {
			d.hangUp(s)
			d.coolDown(s)
		}
		return err
	}); err != nil {
		return err
	}
	patience, cancel := context.WithTimeout(d.ctx, shutdownPatience)
	defer cancel()
	_ = d.loop.Until(patience, func(s *stream.Session) bool { return s.Phase() != stream.Ready || s.Quiet() && !d.heat.hot })
	d.controller.release(true)
	d.Tell("disconnected", "%s is released until gproxy reset, or a host connects", d.cfg.Link.Device)
	return d.loop.Until(d.ctx, func(s *stream.Session) bool { return s.Phase() == stream.Detached })
}
