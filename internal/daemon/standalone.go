package daemon

import (
	"gproxy/internal/config"
	"gproxy/internal/playlist"
)

// A table that is served outlives its files and hosts: it keeps its speeds, and may have a folder.

func (d *Daemon) servesTable() bool { return d.cfg.Playlist != nil && d.cfg.Machine.Table.IsSet() }

// openTable finds the folder, and returns the settings with the speeds that were stored.
func (d *Daemon) openTable() (settings config.Machine, err error) {
	settings = d.cfg.Machine
	if !d.servesTable() {
		return settings, nil
	}
	settings.Table, err = playlist.LoadSpeeds(settings.StateDir(), settings.Table)
	if err != nil {
		d.log.Warn().Msg(err.Error())
	}
	if d.cfg.Playlist.Patterns == "" {
		return settings, nil
	}
	d.folder, err = playlist.New(*d.cfg.Playlist, player{d})
	return settings, err
}

// onTableLink is told, under the loop's lock, when the controller has been identified and when it is lost.
func (d *Daemon) onTableLink(connected bool) {
	if connected && d.servesTable() {
		d.warnOfSpeeds(&d.driver.pipeline.settings)
	}
	switch {
	case d.folder == nil:
	case !connected:
		d.folder.Stop()
	case d.cfg.Playlist.Autostart:
		d.folder.Start()
	}
}

func (d *Daemon) warnOfSpeeds(settings *config.Machine) {
	for _, warning := range settings.SpeedWarnings() {
		d.Warn("%s", warning)
	}
}

// keepSpeeds stores the speeds as they are now.
func (d *Daemon) keepSpeeds() {
	if !d.servesTable() {
		return
	}
	d.storingSpeeds.Lock()
	defer d.storingSpeeds.Unlock()
	settings, _ := d.Settings(nil) // which have passed their checks
	d.warnOfSpeeds(&settings)
	if err := playlist.SaveSpeeds(settings.StateDir(), &d.cfg.Machine.Table, &settings.Table); err != nil {
		d.Warn("the speed lasts only until gproxy stops: %v", err)
	}
}
