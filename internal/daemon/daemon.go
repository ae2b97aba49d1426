// Package daemon runs a machine on a serial port: it is the ports, goroutines
// and files around a stream.Session and a machine.Machine.
//
// Whatever the motion path touches is in the driver, which the loop's lock guards.
package daemon

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"gproxy/device"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/playlist"
	"gproxy/internal/runner"
	"gproxy/internal/status"
	"gproxy/planner"
	"gproxy/stream"
)

// Config is what a Daemon needs.
type Config struct {
	runner.Config
	// Playlist is set for a daemon that serves, and nil for one that lasts only while it sends.
	Playlist *config.Playlist
	// Open replaces the opening of Link.Device, unless it is nil.
	Open func(context.Context) (device.Port, error)
}

// Daemon is one running machine. It implements runner.Runner.
type Daemon struct {
	runner.Base
	loop   *stream.Loop
	open   func(context.Context) (device.Port, error)
	marker marker

	playlist      *config.Playlist   // nil unless it serves a table
	folder        *playlist.Playlist // nil without one
	storingSpeeds sync.Mutex

	// Guarded by the loop.
	driver   *driver
	port     device.Port // nil while there is none, or gproxy has closed it
	released bool
}

// New opens the controller.
func New(ctx context.Context, cfg Config, log zerolog.Logger) (*Daemon, error) {
	d := &Daemon{Base: runner.Base{Config: cfg.Config, Log: log}, open: cfg.Open, marker: newMarker(&cfg.Machine.Instance, &cfg.Link)}
	if d.open == nil {
		d.open = func(ctx context.Context) (device.Port, error) { return OpenPort(ctx, cfg.Link, cfg.Machine.Limits) }
	}
	if err := d.openTable(cfg.Playlist, &cfg.Machine); err != nil {
		return nil, err
	}
	rules, err := d.newRules(&cfg.Machine, cfg.Link.Mode)
	if err != nil {
		return nil, err
	}
	d.port, err = d.openFirst(ctx)
	if err != nil && !cfg.WaitForDevice {
		return nil, err
	}
	d.Open(ctx, d)
	d.driver = d.newDriver(newPipeline(cfg.Machine, cfg.Link.Mode, rules))
	d.loop = stream.NewLoop(d.driver.session, d.driver.turn)
	d.do(func(dr *driver) { dr.inherit(d.marker.read()) })
	return d, nil
}

// Run implements runner.Runner.
func (d *Daemon) Run() {
	first, stored := d.port, d.marker.read()
	d.Workers.Go(func() { d.serveController(first) })
	d.Workers.Go(func() { d.keepMarker(stored) })
	if d.folder != nil {
		d.Workers.Go(func() { d.folder.Run(d.Ctx) })
	}
}

// Ping implements runner.Runner.
func (d *Daemon) Ping() { d.do(func(*driver) {}) }

// Close ends the job, switches off heaters that gproxy switched on, and frees
// the ports. The error says that the machine may still be hot.
func (d *Daemon) Close() error {
	wasPlaying := d.folder != nil && d.folder.Stop()
	if wasPlaying {
		_ = d.ask(machine.Cancel) // there may be no job
	}
	// A job that has just ended gets a moment for what is still held, such as lifting the nozzle.
	d.await(d.Ctx, runner.CloseTimeout/2, func(dr *driver) bool { return dr.machine.HasJob() || dr.session.HostAttached() || dr.session.Quiet() })
	d.loop.Do((*stream.Session).Stop)
	left, halted := d.makeSafe()
	d.Finish()
	d.storeMarker(left)
	if left.Heaters != 0 && !halted { // a firmware that halts switches them off itself
		return fmt.Errorf("%s did not confirm that its heaters are off: switch them off by hand, or start gproxy again", d.Config.Link.Device)
	}
	return nil
}

// makeSafe prepares the machine for the port to be closed, and returns what that has not undone.
func (d *Daemon) makeSafe() (left leftovers, halted bool) {
	_ = d.ask(machine.Leaving{})
	finished := d.await(d.Ctx, runner.CloseTimeout, func(dr *driver) bool {
		phase, settled := dr.session.Phase(), dr.session.Quiet() && !dr.machine.Cooling()
		if settled && phase == stream.Ready {
			dr.pipeline.accel = planner.Accel{}
		}
		left, halted = dr.leftovers(), dr.machine.Status() == status.Halted
		return phase == stream.Detached || halted || settled
	})
	if !finished {
		_ = d.ask(machine.Leaving{Now: true})
	}
	return left, halted
}

// do runs f under the loop's lock.
func (d *Daemon) do(f func(*driver)) { d.loop.Do(func(*stream.Session) { f(d.driver) }) }

// change is do for what may fail, and what readers must look at again.
func (d *Daemon) change(f func(*driver) error) (err error) {
	d.do(func(dr *driver) { err = f(dr) })
	d.Touch()
	return err
}

// ask gives the machine an event from outside the loop.
func (d *Daemon) ask(e machine.Event) error {
	return d.change(func(dr *driver) error { return dr.ask(e) })
}

// until runs f under the loop's lock, now and after every event, and reports whether it gave true before ctx ended.
func (d *Daemon) until(ctx context.Context, f func(*driver) bool) bool {
	return d.loop.Until(ctx, func(*stream.Session) bool { return f(d.driver) }) == nil
}

// await is until with a timeout.
func (d *Daemon) await(ctx context.Context, timeout time.Duration, f func(*driver) bool) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return d.until(ctx, f)
}
