package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"gproxy/device"
	"gproxy/internal/config"
	"gproxy/internal/control"
	"gproxy/internal/daemon"
	"gproxy/internal/runner"
	"gproxy/internal/web"
)

// linkFlags are what serve and send share.
type linkFlags struct {
	Link         config.Link    `embed:"" group:"Controller"`
	PauseOnAlarm bool           `group:"Printers" help:"Pause a print at an overhang that gating cannot cure."`
	MQTT         config.MQTT    `embed:"" group:"MQTT"`
	Machine      config.Machine `embed:""`
}

func (f *linkFlags) check() error { return cmp.Or(f.Link.Check(), f.MQTT.Check(), f.Machine.Check()) }

func (f *linkFlags) daemonConfig() daemon.Config {
	return daemon.Config{Config: runner.Config{Machine: f.Machine, Link: f.Link, PauseOnAlarm: f.PauseOnAlarm}}
}

type serveCmd struct {
	Hosts         config.Hosts    `embed:"" group:"Host"`
	WaitForDevice bool            `group:"Controller" help:"Keep running if the controller is absent at the start. Always on under systemd."`
	Flags         linkFlags       `embed:""`
	Playlist      config.Playlist `embed:"" group:"Playing a folder (tables)"`
	Web           config.Web      `embed:"" group:"Page"`
}

func (c *serveCmd) Validate() error {
	switch err := cmp.Or(c.Flags.check(), c.Web.Check(), c.Playlist.Check(&c.Flags.Machine.Table)); {
	case err != nil:
		return err
	case c.Flags.Link.Device == "":
		return errors.New("--device is missing: give the controller's port, or run gproxy doctor to find it")
	case config.IsMoonraker(c.Flags.Link.Device) && c.Hosts.Listen != "":
		return config.Invalid("listen", c.Hosts.Listen, "none, since hosts talk to Moonraker itself")
	}
	return nil
}

func (c *serveCmd) Run(ctx context.Context, log zerolog.Logger) error {
	s, err := c.start(ctx, log)
	if err != nil {
		return err
	}
	_, _ = systemd.SdNotify(false, systemd.SdNotifyReady) // outside systemd nobody listens
	feedWatchdog(ctx, s.daemon)
	_, _ = systemd.SdNotify(false, systemd.SdNotifyStopping)
	return s.close()
}

// start binds what it can before it opens the controller's port, since that can
// reset the board. The pty and then "online" come last: who sees them may use it all.
func (c *serveCmd) start(ctx context.Context, log zerolog.Logger) (*service, error) {
	page, err := web.Listen(c.Web)
	if err != nil {
		return nil, err
	}
	var hosts []device.Listener
	if c.Hosts.Listen != "" {
		listener, err := device.ListenTCP(c.Hosts.Listen, c.Hosts.Allow)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, listener)
	}
	cfg := c.Flags.daemonConfig()
	cfg.Playlist = &c.Playlist
	cfg.WaitForDevice = c.WaitForDevice || runtimeDir() != ""
	s, err := openService(ctx, cfg, c.Flags.MQTT, log)
	if errors.Is(err, device.ErrMissing) {
		err = fmt.Errorf("%w (or add --wait-for-device)", err)
	}
	if err != nil {
		return nil, err
	}
	socket, unreachable := control.Listen(c.Flags.Machine.StateDir())
	journalDir := c.Flags.Machine.StateDir()
	if unreachable != nil || config.IsMoonraker(cfg.Link.Device) {
		journalDir = "" // the folder is another daemon's, or prints outlive this one
	}
	api := s.newAPI(c.Flags.Machine.Name, journalDir)
	if unreachable == nil {
		s.serve(func(ctx context.Context) error { return socket.Serve(ctx, api) })
	}
	if path := c.ptyPath(); path != "" {
		listener, err := device.ListenPTY(path)
		if err != nil {
			return nil, errors.Join(err, s.close())
		}
		hosts = append(hosts, listener)
	}
	if unreachable != nil {
		log.Warn().Err(unreachable).Msg("gproxy send, reset and release cannot reach this daemon")
	}
	if page != nil {
		s.servePage(page, api)
	}
	s.run()
	for _, listener := range hosts {
		s.daemon.(*daemon.Daemon).Accept(listener) // no other runner has hosts
		log.Info().Str("port", listener.Addr()).Msg("waiting for a host")
	}
	return s, nil
}

// runtimeDir is empty except under systemd.
func runtimeDir() string { return os.Getenv("RUNTIME_DIRECTORY") }

// ptyPath is empty if hosts come only over TCP, or go to Moonraker.
func (c *serveCmd) ptyPath() string {
	if config.IsMoonraker(c.Flags.Link.Device) {
		return ""
	}
	if c.Hosts.PTY != "" || c.Hosts.Listen != "" && runtimeDir() == "" {
		return c.Hosts.PTY
	}
	return filepath.Join(cmp.Or(runtimeDir(), c.Flags.Machine.StateDir()), "tty")
}

// feedWatchdog runs until ctx ends. A protocol loop that is stuck starves the watchdog.
func feedWatchdog(ctx context.Context, d runner.Runner) {
	var ticks <-chan time.Time
	if period, _ := systemd.SdWatchdogEnabled(false); period > 0 {
		ticks = time.Tick(period / 2)
	}
	for {
		select {
		case <-ticks:
			d.Ping()
			_, _ = systemd.SdNotify(false, systemd.SdNotifyWatchdog)
		case <-ctx.Done():
			return
		}
	}
}
