package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gproxy/classify"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/status"
	"gproxy/planner/table"
	"gproxy/stream"
	"gproxy/stream/queue"
)

// resetPatience is how long a board may take to greet after a reset.
const resetPatience = 10 * time.Second

// Command implements status.Machine. Beyond status.Commands, it takes reset, release, reconnect and dismiss.
func (d *Daemon) Command(name, payload string) error {
	payload, err := status.CheckPayload(name, payload)
	if err != nil {
		return err
	}
	switch name {
	case "pause", "resume", "cancel", "cool", "dismiss":
		return d.press(machine.Press(name))
	case "play", "skip", "home":
		return d.tableCommand(name, payload)
	case "draw_speed", "edge_speed":
		err = d.setSpeed(name, payload)
		if err == nil {
			d.keepSpeeds()
		}
		return err
	case "material":
		return d.setMaterial(payload)
	case "mode":
		return d.setMode(status.Mode(strings.ToLower(payload)))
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
	apply(&d.driver.pipeline.settings)
	d.retime(apply)
}

func (d *Daemon) setSpeed(name, payload string) error {
	speedMMS, err := strconv.ParseFloat(payload, 64)
	setting := &speedMMS
	if strings.EqualFold(payload, "file") {
		setting = nil
	} else if err != nil || !(speedMMS >= status.MinSpeedMMS && speedMMS <= status.MaxSpeedMMS) {
		return config.Invalid(name, status.Printable(payload), fmt.Sprintf("%d to %d mm/s, or file", status.MinSpeedMMS, status.MaxSpeedMMS))
	}
	changed := classify.Drawing
	if name == "edge_speed" {
		changed = classify.Edge
	}
	return d.locked(func(s *stream.Session) error {
		p := d.driver.pipeline
		if !p.isTable() {
			return status.OnlyForTables(name)
		}
		s.ChangeFeeds(feedsFor(p.table, changed, speedMMS))
		for _, rule := range []*table.Rule{p.table, p.own.table} {
			drawMMS, edgeMMS := rule.Speeds()
			if changed == classify.Drawing {
				rule.SetSpeeds(speedMMS, edgeMMS)
			} else {
				rule.SetSpeeds(drawMMS, speedMMS)
			}
		}
		d.change(func(m *config.Machine) {
			if changed == classify.Drawing {
				m.Table.DrawSpeedMMS = setting
			} else {
				m.Table.EdgeSpeedMMS = setting
			}
		})
		return nil
	})
}

// feedsFor returns the feeds that a new speed gives to strokes which the rule has planned with its old one.
func feedsFor(rule *table.Rule, changed classify.Kind, speedMMS float64) func(queue.StrokeKind, float64) float64 {
	oldMMS, edgeMMS := rule.Speeds()
	if changed == classify.Edge {
		oldMMS = edgeMMS
	}
	return func(kind queue.StrokeKind, feedMMS float64) float64 {
		switch {
		case classify.Kind(kind) != changed, speedMMS == 0: // the job's own feed is no longer known
		case rule.Table().Kinematics == nil:
			return speedMMS
		case oldMMS > 0:
			return feedMMS * speedMMS / oldMMS
		}
		return feedMMS
	}
}

func (d *Daemon) setMaterial(name string) error {
	return d.locked(func(s *stream.Session) error {
		if d.driver.pipeline.isTable() {
			return errors.New("material is for printers, and this machine is a table")
		}
		names, err := config.SetMaterial(name, d.driver.pipeline.overhang.Filament, d.driver.pipeline.own.overhang.Filament)
		if err != nil {
			return err
		}
		if file := d.driver.file; file != nil {
			file.cues = nil // they hold the other material's fan
			s.Restore()
		}
		d.change(func(m *config.Machine) { m.Printer.Material = names })
		return nil
	})
}

func (d *Daemon) setMode(mode status.Mode) error {
	if err := config.CheckMode(mode); err != nil {
		return err
	}
	return d.locked(func(s *stream.Session) error {
		dr := d.driver
		if s.Phase() == stream.Relaying && mode != status.ModeRelay {
			if err := s.SetRelay(false); err != nil {
				return err
			}
		}
		dr.record.keepUp(dr.machine)
		dr.pipeline.setMode(mode)
		if mode != status.ModeActive && !dr.machine.Parked() {
			s.Restore()
		}
		if dr.file != nil {
			return dr.step(machine.FileRetimed{Timeline: dr.timelineOf(dr.file)})
		}
		return nil
	})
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
	return d.ask(machine.Announced{Name: name, Lines: lines})
}

// refuseWhileBusy protects a job from a reset or a release.
func (d *Daemon) refuseWhileBusy(s *stream.Session) error {
	if s.Phase() == stream.Ready && (d.driver.record.isOpen || d.driver.machine.PrintsByItself()) {
		return errors.New("a job is running: cancel it first")
	}
	return nil
}

// reset takes a released port back, and otherwise restarts the controller and waits for it to greet.
func (d *Daemon) reset() error {
	if d.controller.isReleased() {
		d.controller.release(false)
		return d.AwaitController(d.ctx)
	}
	connections, restarting := 0, false
	if err := d.locked(func(s *stream.Session) error {
		err := d.refuseWhileBusy(s)
		connections, restarting = d.driver.link.connections, err == nil && s.Restart()
		return err
	}); err != nil {
		return err
	}
	reconnected := func(*stream.Session) bool { return d.driver.link.connections > connections }
	if restarting {
		if !d.await(connectPatience, reconnected) {
			return errors.New("the firmware was told to restart, and is not ready: see its own log")
		}
		return nil
	}
	if err := d.controller.pulse(); err != nil {
		return fmt.Errorf("%w: press its reset button", err)
	}
	if !d.await(resetPatience, reconnected) {
		return errors.New("the board did not restart, as one with native USB does not: press its reset button")
	}
	return nil
}

// release returns once the port is closed. Heaters that gproxy switched on go off first.
func (d *Daemon) release() error {
	if err := d.locked(func(s *stream.Session) error {
		err := d.refuseWhileBusy(s)
		if err == nil {
			d.driver.dropHost()
		}
		return err
	}); err != nil {
		return err
	}
	d.makeSafe()
	d.controller.release(true)
	d.Tell(status.EventDisconnected, "%s is released until gproxy reset, or a host connects", d.cfg.Link.Device)
	return d.loop.Until(d.ctx, func(s *stream.Session) bool { return s.Phase() == stream.Detached })
}
