package main

import (
	"context"
	"errors"
	"sync"

	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/daemon"
	"gproxy/internal/klipper"
	"gproxy/internal/runner"
	"gproxy/internal/telemetry"
	"gproxy/internal/web"
)

func newRunner(ctx context.Context, cfg daemon.Config, log zerolog.Logger) (runner.Runner, error) {
	if !config.IsMoonraker(cfg.Link.Device) {
		return daemon.New(ctx, cfg, log)
	}
	yieldToKlipper()
	return klipper.New(ctx, cfg.Config, log)
}

// service is a daemon and those who report on it, who stop after it so that they report its end.
type service struct {
	daemon    runner.Runner
	publisher *telemetry.Publisher // nil without a broker

	log       zerolog.Logger
	reporting context.Context
	stop      context.CancelFunc
	reporters sync.WaitGroup
}

// openService opens the controller. Nothing talks to it or to the broker until run.
func openService(ctx context.Context, cfg daemon.Config, broker config.MQTT, log zerolog.Logger) (*service, error) {
	// Opening the port can reset the board, so whatever else can fail comes first.
	if err := telemetry.Check(broker); err != nil {
		return nil, err
	}
	d, err := newRunner(ctx, cfg, log)
	if err != nil {
		return nil, err
	}
	s := &service{daemon: d, log: log}
	s.reporting, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	if broker.Enabled() {
		s.publisher, err = telemetry.New(broker, cfg.Machine.Name, d, log)
		if err != nil {
			return nil, errors.Join(err, s.close())
		}
	}
	return s, nil
}

func (s *service) run() {
	s.daemon.Run()
	if s.publisher != nil {
		s.reporters.Go(func() { s.publisher.Run(s.reporting) })
	}
}

// serve runs a server whose failure must not stop the machine.
func (s *service) serve(server func(context.Context) error) {
	s.reporters.Go(func() {
		if err := server(s.reporting); err != nil {
			s.log.Error().Err(err).Msg("a server has stopped; the job goes on")
		}
	})
}

// newAPI keeps how the last job ended in stateDir, unless that is empty.
func (s *service) newAPI(name, stateDir string) *web.API {
	api := web.NewAPI(name, s.daemon, stateDir)
	s.serve(api.Record)
	return api
}

func (s *service) servePage(page *web.Page, api *web.API) {
	s.serve(func(ctx context.Context) error { return page.Serve(ctx, api) })
	s.log.Info().Str("url", page.URL()).Msg("the page is up")
}

func (s *service) close() error {
	err := s.daemon.Close()
	s.stop()
	s.reporters.Wait()
	return err
}
