package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/control"
	"gproxy/internal/job"
	"gproxy/internal/status"
	"gproxy/internal/uploads"
	"gproxy/internal/web"
)

// progressEvery is how often a local player looks at the state.
const progressEvery = 200 * time.Millisecond

// localPlayer is a daemon in this process.
type localPlayer struct {
	*service
	overrides config.Overrides
	files     []*uploads.File
}

func newLocalPlayer(ctx context.Context, flags linkFlags, firstFile string, overrides config.Overrides, log zerolog.Logger) (*localPlayer, error) {
	// A bad first file is refused before the port is opened, and a good one may supply the table's bounds.
	plain := flags.Machine
	plain.Waves.On, plain.Supports.On, plain.Table.TrimEdges = false, false, false
	first, err := job.OpenToSend(ctx, firstFile, plain)
	if err != nil {
		return nil, err
	}
	first.Close()
	cfg := flags.daemonConfig()
	cfg.Machine.Table.Shape = first.Machine.Table.Shape
	s, err := openService(ctx, cfg, flags.MQTT, log)
	if err != nil {
		return nil, err
	}
	s.run()
	if err := s.daemon.AwaitController(ctx); err != nil {
		return nil, errors.Join(err, s.close())
	}
	return &localPlayer{service: s, overrides: overrides}, nil
}

func (p *localPlayer) prepare(ctx context.Context, path string) (*job.Report, func(context.Context) error, error) {
	file, err := p.daemon.Prepare(ctx, path, p.overrides)
	if err != nil {
		return nil, nil, err
	}
	p.files = append(p.files, file)
	return file.Report, func(ctx context.Context) error { return p.daemon.Play(ctx, file, func() {}) }, nil
}

func (p *localPlayer) follow(ctx context.Context) (func() (web.Update, error), error) {
	events, ticks := p.daemon.Subscribe(ctx), time.Tick(progressEvery)
	return func() (web.Update, error) {
		select {
		case event := <-events:
			return web.Update{Event: &event}, nil
		case <-ticks:
			return web.Update{State: new(p.daemon.State())}, nil
		case <-ctx.Done():
			return web.Update{}, ctx.Err()
		}
	}, nil
}

func (p *localPlayer) close(running bool) error {
	if running && !config.IsMoonraker(p.daemon.State().Device) {
		_ = p.daemon.Command("cancel", "") // if it has just ended, so much the better
	}
	err := p.service.close()
	for _, file := range p.files {
		file.Close()
	}
	return err
}

// remotePlayer is a daemon that is running already.
type remotePlayer struct {
	client  *web.Client
	device  string
	log     zerolog.Logger
	uploads []string // their ids
}

func newRemotePlayer(client *web.Client, device string, overrides config.Overrides, log zerolog.Logger) (player, error) {
	signal.Reset(syscall.SIGHUP) // a terminal that closes ends send, and the daemon prints on
	flags, err := json.Marshal(overrides)
	client.Header = http.Header{control.OverridesHeader: {string(flags)}}
	return &remotePlayer{client: client, device: device, log: log}, err
}

func (p *remotePlayer) prepare(ctx context.Context, path string) (*job.Report, func(context.Context) error, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	report := &job.Report{File: path}
	findings := struct {
		Table  *string
		Events *[]job.Event
	}{&report.Table, &report.Events}
	upload, err := p.client.Upload(ctx, filepath.Base(path), file, &findings)
	if err == nil {
		p.uploads = append(p.uploads, upload.ID)
	}
	return report, func(ctx context.Context) error { return p.client.Start(ctx, upload.ID) }, err
}

func (p *remotePlayer) follow(ctx context.Context) (func() (web.Update, error), error) {
	feed, err := p.client.Follow(ctx) // which ctx closes
	if err != nil {
		return nil, err
	}
	return func() (web.Update, error) {
		update, err := feed.Next()
		if update.Event != nil {
			status.LogEvent(p.log, *update.Event)
		}
		return update, err
	}, nil
}

func (p *remotePlayer) close(running bool) error {
	for _, id := range p.uploads {
		_ = p.client.Remove(context.Background(), id) // a daemon that has stopped has removed it
	}
	switch {
	case !running:
		return nil
	case config.IsMoonraker(p.device):
		p.log.Info().Msg("the print goes on; cancel it on the page, or in Mainsail")
		return nil
	}
	return p.client.Command(context.Background(), "cancel", "")
}
