package daemon

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gproxy/classify"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/machine"
	"gproxy/internal/optional"
	"gproxy/internal/playlist"
	"gproxy/internal/status"
	"gproxy/stream"
	"gproxy/stream/queue"
)

// Command implements status.Machine. Beyond status.Commands, it takes reset, release, reconnect and dismiss.
func (d *Daemon) Command(name, payload string) error {
	payload, err := status.CheckCommand(name, payload, d.Config.Machine.Table.IsSet())
	if err != nil {
		return err
	}
	switch name {
	case "pause", "resume", "cancel", "cool", "dismiss":
		return d.press(machine.Press(name))
	case "play":
		return d.play(payload)
	case "skip":
		return d.skip()
	case "home":
		_, err := d.startHoming(d.Ctx)
		return err
	case "draw_speed":
		return d.setSpeed(name, classify.Drawing, payload)
	case "edge_speed":
		return d.setSpeed(name, classify.Edge, payload)
	case "material":
		return d.setMaterial(payload)
	case "mode":
		return d.setMode(status.Mode(strings.ToLower(payload)))
	case "job":
		return d.announceJob(payload)
	case "outcome":
		return d.History.RecordVerdict(payload)
	case "reset":
		return d.reset()
	case "release":
		return d.release()
	case "reconnect":
		d.reclaim()
		return nil
	}
	return status.NoSuchCommand(name)
}

func (d *Daemon) setSpeed(name string, kind classify.Kind, payload string) error {
	speedMMS, err := strconv.ParseFloat(payload, 64)
	if !strings.EqualFold(payload, "file") && (err != nil || !(speedMMS >= status.MinSpeedMMS && speedMMS <= status.MaxSpeedMMS)) {
		return config.Invalid(name, status.Printable(payload), fmt.Sprintf("%d to %d mm/s, or file", status.MinSpeedMMS, status.MaxSpeedMMS))
	}
	defer d.keepSpeeds()
	return d.change(func(dr *driver) error {
		refeed := dr.pipeline.table.ChangeSpeed(kind, speedMMS)
		dr.pipeline.own.table.ChangeSpeed(kind, speedMMS)
		dr.session.ChangeFeeds(func(held queue.StrokeKind, feedMMS float64) float64 { return refeed(classify.Kind(held), feedMMS) })
		d.resettle(func(m *config.Machine) {
			if kind == classify.Drawing {
				m.Table.DrawSpeedMMS = optional.UnlessZero(speedMMS)
			} else {
				m.Table.EdgeSpeedMMS = optional.UnlessZero(speedMMS)
			}
		})
		return nil
	})
}

// keepSpeeds stores a served table's speeds as they are now.
func (d *Daemon) keepSpeeds() {
	if d.playlist == nil {
		return
	}
	d.storingSpeeds.Lock()
	defer d.storingSpeeds.Unlock()
	settings := d.ownSettings()
	d.warnOfSpeeds(&settings)
	if err := playlist.SaveSpeeds(settings.StateDir(), &d.Config.Machine.Table, &settings.Table); err != nil {
		d.Warn("the speed lasts only until gproxy stops: %v", err)
	}
}

func (d *Daemon) warnOfSpeeds(settings *config.Machine) {
	for _, warning := range settings.SpeedWarnings() {
		d.Warn("%s", warning)
	}
}

func (d *Daemon) setMaterial(name string) error {
	return d.change(func(dr *driver) error {
		if dr.pipeline.isTable() {
			return errors.New("material is for printers, and this machine is a table")
		}
		names, err := config.SetMaterial(name, dr.pipeline.overhang.Filament, dr.pipeline.own.overhang.Filament)
		if err != nil {
			return err
		}
		if dr.file != nil {
			dr.file.cues = job.Cues{} // they hold the other material's fan
			dr.session.Restore()
		}
		d.resettle(func(m *config.Machine) { m.Printer.Material = names })
		return nil
	})
}

func (d *Daemon) setMode(mode status.Mode) error {
	if err := config.CheckMode(mode); err != nil {
		return err
	}
	return d.change(func(dr *driver) error {
		if dr.session.Phase() == stream.Relaying && mode != status.ModeRelay {
			if err := dr.session.SetRelay(false); err != nil {
				return err
			}
		}
		if mode != dr.pipeline.mode {
			dr.pipeline.clock.Stop() // the moves that it has yet to count belong to the old mode
			dr.record.keepUp(dr.machine.JobName())
		}
		dr.pipeline.setMode(mode)
		if mode != status.ModeActive && !dr.machine.Parked() {
			dr.session.Restore()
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
