package daemon

import (
	"context"
	"fmt"
	"time"

	"gproxy/internal/config"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/uploads"
	"gproxy/stream"
)

// connectPatience is how long a file waits for the firmware to identify itself.
const connectPatience = 30 * time.Second

// AwaitController waits until the firmware is known and takes commands.
func (d *Daemon) AwaitController(ctx context.Context) error {
	patience, cancel := context.WithTimeout(ctx, connectPatience)
	defer cancel()
	var phase stream.Phase
	_ = d.loop.Until(patience, func(s *stream.Session) bool { // the phase says what came of it
		phase = s.Phase()
		if d.driver.machine.Status() == status.Halted {
			phase = stream.Halted
		}
		return phase >= stream.Ready || d.controller.isReleased()
	})
	switch name := d.cfg.Link.Device; {
	case phase == stream.Ready || phase == stream.Relaying || ctx.Err() != nil:
		return ctx.Err()
	case phase == stream.Halted:
		return fmt.Errorf("%s is halted: run gproxy reset", name)
	case d.controller.isReleased():
		return fmt.Errorf("%s has been released: run gproxy reset", name)
	case phase == stream.Detached:
		return fmt.Errorf("%s is not connected", name)
	default:
		return fmt.Errorf("%s has not answered in %v: check its power and --baud %d, or run gproxy doctor", name, connectPatience, d.cfg.Link.Baud)
	}
}

// Settings returns the daemon's settings as they are now, with a sender's laid over them.
func (d *Daemon) Settings(overrides config.Overrides) (config.Machine, error) {
	var settings config.Machine
	var mode status.Mode
	d.loop.Do(func(*stream.Session) { settings, mode = d.driver.pipeline.settings, d.driver.pipeline.mode })
	settings, err := settings.With(overrides)
	return settings.InMode(mode), err
}

// Start implements status.Machine.
func (d *Daemon) Start(id string) error {
	if err := d.AwaitController(d.ctx); err != nil {
		return err
	}
	return d.Store.Start(id, func(ctx context.Context, f *uploads.File, done func()) error {
		return d.play(ctx, f, func(receipts.Ending) { done() })
	})
}
