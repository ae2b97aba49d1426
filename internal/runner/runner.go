// Package runner is what a machine in this process has, however it is reached:
// by a serial port (package daemon) or through Moonraker (package klipper).
package runner

import (
	"context"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"gproxy/internal/config"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/uploads"
)

const (
	// ConnectTimeout is how long a file or a reset waits for the firmware.
	ConnectTimeout = 30 * time.Second
	// CloseTimeout is how long a Runner that stops waits for the machine, and then for the disk.
	CloseTimeout = 5 * time.Second
)

// Config is what a Runner needs. Its settings have passed their checks.
type Config struct {
	Machine config.Machine
	Link    config.Link
	// WaitForDevice keeps a Runner going whose machine cannot be reached at the start.
	WaitForDevice bool
	// PauseOnAlarm pauses a print at an overhang that gating cannot cure.
	PauseOnAlarm bool
}

// Runner is one machine. Subscribe, then call Run and Close.
type Runner interface {
	status.Machine
	// Run starts to serve the machine, and returns.
	Run()
	// Ping returns unless the Runner is stuck.
	Ping()
	Close() error
	// AwaitController waits until the firmware is known and takes commands.
	AwaitController(ctx context.Context) error
	// Current returns the settings and the mode, as commands and the firmware have changed them.
	Current() (config.Machine, status.Mode)
	Settings(overrides config.Overrides) (config.Machine, error)
	Prepare(ctx context.Context, path string, overrides config.Overrides) (*uploads.File, error)
	// Play starts a file. Unless it fails, it calls done once it no longer needs the file, when the machine may still be moving.
	Play(ctx context.Context, f *uploads.File, done func()) error
}

// Base is the part that each Runner embeds: its events, uploads, receipts and goroutines.
type Base struct {
	status.Hub
	*uploads.Store
	Config Config
	Log    zerolog.Logger

	History *receipts.Store
	Writer  *receipts.Writer

	Ctx     context.Context // outlasts a signal, so that the machine can be made safe
	Stop    context.CancelFunc
	Workers sync.WaitGroup

	runner Runner
}

// Open readies a Base whose Config and Log are set, for the Runner that embeds it.
func (b *Base) Open(ctx context.Context, r Runner) {
	stateDir := b.Config.Machine.StateDir()
	if err := os.MkdirAll(stateDir, 0o777); err != nil {
		b.Log.Warn().Err(err).Msg("no state folder, so no receipts: set --state")
	}
	b.runner, b.History = r, receipts.NewStore(stateDir)
	b.Writer = b.History.NewWriter(func(err error) { b.Warn("cannot keep the receipt: %v", err) })
	b.Ctx, b.Stop = context.WithCancel(context.WithoutCancel(ctx))
	b.Store = uploads.NewStore(b.Ctx, &b.Config.Machine, b.Settings)
	events := b.Subscribe(b.Ctx)
	b.Workers.Go(func() { status.LogEvents(b.Ctx, b.Log, events) })
}

// Finish ends the goroutines, removes the uploads and writes the last receipt.
func (b *Base) Finish() {
	b.Stop()
	b.Workers.Wait()
	b.Clear()
	if err := b.Writer.Close(CloseTimeout); err != nil {
		b.Log.Warn().Err(err).Msg("the last receipt was not written")
	}
}

// Settings returns the current settings, with a sender's laid over them.
func (b *Base) Settings(overrides config.Overrides) (config.Machine, error) {
	settings, mode := b.runner.Current()
	settings, err := settings.With(overrides)
	return settings.InMode(mode), err
}

// Start implements status.Machine.
func (b *Base) Start(id string) error {
	if err := b.runner.AwaitController(b.Ctx); err != nil {
		return err
	}
	return b.Store.Start(id, b.runner.Play)
}

// Receipts implements status.Machine.
func (b *Base) Receipts(limit int) ([]status.Receipt, error) { return b.History.Summaries(limit) }
