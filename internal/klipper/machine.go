// Package klipper is a Klipper printer behind Moonraker, as a runner.Runner.
//
// Klipper runs its files by itself, so there is no stream to rewrite. Files are
// rewritten before they are uploaded, and every print is followed through a model
// of its file. Nothing here stops or cools a print unless a person has asked.
package klipper

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"gproxy/device/moonraker"
	"gproxy/internal/config"
	"gproxy/internal/receipts"
	"gproxy/internal/runner"
	"gproxy/internal/status"
	"gproxy/planner/material"
)

// Machine is one printer. It implements runner.Runner.
type Machine struct {
	runner.Base
	client *moonraker.Client

	stopWatching       context.CancelFunc
	watcher, followers sync.WaitGroup // which Close ends in this order
	starting           sync.Mutex     // held from an upload until Klipper has started it

	mu       sync.Mutex
	tracker  tracker
	settings config.Machine     // as commands have changed them
	filament *material.Filament // of settings
	mode     status.Mode
	follower *follower // of the print, which stays on show until the next
	sent     *sentFile // what gproxy has asked Klipper to start, until that begins
	// unfinished is the receipt that the last gproxy left running, until Klipper has said what became of its print.
	unfinished *receipts.Receipt
	problem    string
	outage     string // why the link is lost, once that has been said
}

// New checks that Moonraker lets gproxy in.
func New(ctx context.Context, cfg runner.Config, log zerolog.Logger) (*Machine, error) {
	if cfg.Machine.Table.IsSet() {
		return nil, config.Invalid("table", cfg.Machine.Table.Shape, "none, since a machine behind Moonraker is a printer")
	}
	filament, err := cfg.Machine.Printer.NewFilament()
	if err != nil {
		return nil, err
	}
	client, err := cfg.Link.NewMoonrakerClient()
	if err != nil {
		return nil, err
	}
	if _, err := client.Server(ctx); err != nil && !cfg.WaitForDevice {
		return nil, Explain(cfg.Link.Device, err)
	}
	m := &Machine{
		Base: runner.Base{Config: cfg, Log: log}, client: client, stopWatching: func() {},
		tracker: tracker{link: connecting}, settings: cfg.Machine, filament: filament, mode: cfg.Link.Mode,
	}
	m.Open(ctx, m)
	if last, err := m.History.Last(); err == nil && (last.Ended == receipts.Running || last.Ended == receipts.Crashed) {
		m.unfinished = last
	}
	return m, nil
}

// Explain words a failure to reach a Moonraker, with its cure.
func Explain(device string, err error) error {
	switch {
	case errors.Is(err, moonraker.ErrUnauthorized):
		return fmt.Errorf("%s refuses gproxy: put its API key in moonraker-api-key-file or %s, or list this computer in its trusted_clients",
			device, config.MoonrakerKeyVariable)
	case errors.Is(err, moonraker.ErrNoKlipper):
		return fmt.Errorf("%s: %w", device, moonraker.ErrNoKlipper)
	}
	return fmt.Errorf("cannot reach %s: %w", device, err)
}

// Run implements runner.Runner.
func (m *Machine) Run() {
	var watching context.Context
	watching, m.stopWatching = context.WithCancel(m.Ctx)
	m.watcher.Go(func() { m.stayConnected(watching) })
}

// Ping implements runner.Runner.
func (m *Machine) Ping() { m.locked(func() {}) }

// Close leaves the printer as it is. The receipt of a print that goes on is taken up by the next gproxy.
func (m *Machine) Close() error {
	m.stopWatching()
	m.watcher.Wait()
	m.locked(func() {
		if p := m.tracker.print; p != nil {
			m.Log.Info().Msgf("%s goes on without gproxy", status.Printable(p.name))
			m.follower.stop()
		}
	})
	late := time.AfterFunc(runner.CloseTimeout, m.Stop)
	defer late.Stop()
	m.followers.Wait()
	m.Finish()
	return nil
}

// locked runs f with the state, and tells readers to look again.
func (m *Machine) locked(f func()) {
	m.mu.Lock()
	f()
	m.mu.Unlock()
	m.Touch()
}

// alarm reports what needs a person, and keeps it in the state until the next print. It needs the lock.
func (m *Machine) alarm(eventType status.EventType, format string, args ...any) {
	m.problem = fmt.Sprintf(format, args...)
	m.Publish(status.Event{Type: eventType, Message: m.problem, Alarm: true})
}
