package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	systemd "github.com/coreos/go-systemd/v22/daemon"
	"github.com/rs/zerolog"

	"gproxy/device"
	"gproxy/internal/config"
	"gproxy/internal/daemon"
	"gproxy/internal/telemetry"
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
	return daemon.Config{Machine: f.Machine, Link: f.Link, PauseOnAlarm: f.PauseOnAlarm}
}

type serveCmd struct {
	Hosts         config.Hosts `embed:"" group:"Host"`
	WaitForDevice bool         `group:"Controller" help:"Keep running if the controller is absent at the start. Always on under systemd."`
	Flags         linkFlags    `embed:""`
	Web           config.Web   `embed:"" group:"Page"`
}

func (c *serveCmd) Validate() error {
	if err := cmp.Or(c.Flags.check(), c.Web.Check()); err != nil || c.Flags.Link.Device != "" {
		return err
	}
	return errors.New("--device is missing: give the controller's port, or run gproxy doctor to find it")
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

// start binds every listener before it opens the controller's port, since that can reset the board.
func (c *serveCmd) start(ctx context.Context, log zerolog.Logger) (s *service, err error) {
	stateDir := c.Flags.Machine.StateDir()
	page, err := web.Listen(c.Web)
	if err != nil {
		return nil, err
	}
	var hosts []device.Listener
	defer func() {
		for _, listener := range hosts {
			if err != nil {
				_ = listener.Close()
			}
		}
	}()
	if c.Hosts.Listen != "" {
		listener, err := device.ListenTCP(c.Hosts.Listen, c.Hosts.Allow)
		if err != nil {
			return nil, err
		}
		hosts = append(hosts, listener)
	}
	cfg := c.Flags.daemonConfig()
	cfg.WaitForDevice = c.WaitForDevice || os.Getenv("RUNTIME_DIRECTORY") != ""
	if s, err = startService(ctx, cfg, c.Flags.MQTT, log); err != nil {
		if errors.Is(err, device.ErrMissing) {
			err = fmt.Errorf("%w (or add --wait-for-device)", err)
		}
		return nil, err
	}
	// A host that finds the pty may use it at once, so it appears last.
	if c.Hosts.PTY != "" || c.Hosts.Listen == "" || os.Getenv("RUNTIME_DIRECTORY") != "" {
		listener, err := device.ListenPTY(cmp.Or(c.Hosts.PTY, filepath.Join(cmp.Or(os.Getenv("RUNTIME_DIRECTORY"), stateDir), "tty")))
		if err != nil {
			return nil, errors.Join(err, s.close())
		}
		hosts = append(hosts, listener)
	}
	if control, err := daemon.ListenControl(stateDir); err != nil {
		log.Warn().Err(err).Msg("gproxy send, reset and release cannot reach this daemon")
	} else {
		s.serve(func(ctx context.Context) error { return control.Serve(ctx, web.API(c.Flags.Machine.Name, s.daemon)) })
	}
	if page != nil {
		s.servePage(page, c.Flags.Machine.Name)
	}
	for _, listener := range hosts {
		s.daemon.Accept(listener)
		log.Info().Str("port", listener.Addr()).Msg("waiting for a host")
	}
	return s, nil
}

// feedWatchdog runs until ctx ends. A protocol loop that is stuck starves the watchdog.
func feedWatchdog(ctx context.Context, d *daemon.Daemon) {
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

// service is a daemon and those who report on it, who stop after it so that they report its end.
type service struct {
	daemon *daemon.Daemon

	log       zerolog.Logger
	reporting context.Context
	stop      context.CancelFunc
	reporters sync.WaitGroup
}

func startService(ctx context.Context, cfg daemon.Config, broker config.MQTT, log zerolog.Logger) (*service, error) {
	// Opening the port can reset the board, so whatever else can fail comes first.
	if err := telemetry.Check(broker); err != nil {
		return nil, err
	}
	d, err := daemon.New(ctx, cfg, log)
	if err != nil {
		return nil, err
	}
	s := &service{daemon: d, log: log}
	s.reporting, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if broker.Enabled() {
		publisher, err := telemetry.New(broker, cfg.Machine.Name, d, log)
		if err != nil {
			return nil, errors.Join(err, s.close())
		}
		s.reporters.Go(func() { publisher.Run(s.reporting) })
	}
	d.Run()
	return s, nil
}

// serve runs a server whose failure must not stop the machine.
func (s *service) serve(server func(context.Context) error) {
	s.reporters.Go(func() {
		if err := server(s.reporting); err != nil {
			s.log.Error().Err(err).Msg("a server has stopped; the job goes on")
		}
	})
}

func (s *service) servePage(page *web.Page, name string) {
	s.serve(func(ctx context.Context) error { return page.Serve(ctx, web.API(name, s.daemon)) })
	s.log.Info().Str("url", page.URL()).Msg("the page is up")
}

func (s *service) close() error {
	err := s.daemon.Close()
	s.stop()
	s.reporters.Wait()
	return err
}
