// Package daemon runs one machine: the ports, goroutines and files around a
// stream.Session and a machine.Machine. It shows it all as a status.Machine.
//
// Whatever the motion path touches is in the driver, which the loop's lock guards.
package daemon

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"gproxy/device"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/playlist"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/uploads"
	"gproxy/stream"
)

// shutdownPatience is how long a stopping daemon waits for the controller, and then for the disk.
const shutdownPatience = 5 * time.Second

// Config is what a Daemon needs. Its settings have passed their checks.
type Config struct {
	Machine config.Machine
	Link    config.Link
	// WaitForDevice keeps a daemon running whose controller cannot be opened at the start.
	WaitForDevice bool
	// PauseOnAlarm pauses a print at an overhang that gating cannot cure.
	PauseOnAlarm bool
	// Playlist is set for a daemon that serves, and nil for one that lasts only while it sends.
	Playlist *config.Playlist
	// Open replaces the opening of Link.Device, unless it is nil.
	Open func(context.Context) (device.Port, error)
}

// Daemon is one running machine. It implements status.Machine.
type Daemon struct {
	status.Hub
	*uploads.Store
	cfg  Config
	log  zerolog.Logger
	loop *stream.Loop

	controller *controller
	hosts      hostSlot
	marker     marker
	store      *receipts.Store
	receipts   *receipts.Writer

	folder        *playlist.Playlist // nil without one
	storingSpeeds sync.Mutex

	ctx     context.Context // ends after the machine has been made safe
	stop    context.CancelFunc
	workers sync.WaitGroup

	driver *driver // guarded by the loop
}

// New opens the controller. Subscribe, then call Run and Close.
func New(ctx context.Context, cfg Config, log zerolog.Logger) (*Daemon, error) {
	stateDir := cfg.Machine.StateDir()
	d := &Daemon{cfg: cfg, log: log, store: receipts.NewStore(stateDir)}
	settings, err := d.openTable()
	if err != nil {
		return nil, err
	}
	rules, err := d.newRules(&settings, cfg.Link.Mode)
	if err != nil {
		return nil, err
	}
	d.controller = newController(cfg)
	d.controller.port, err = d.controller.openFirst(ctx)
	if err != nil && !cfg.WaitForDevice {
		return nil, err
	}
	if err := os.MkdirAll(stateDir, 0o777); err != nil {
		log.Warn().Err(err).Msg("no state folder, so no receipts: set --state")
	}
	d.marker = newMarker(&cfg.Machine.Instance, cfg.Link.Device)
	d.receipts = d.store.NewWriter(func(err error) { d.Warn("cannot keep the receipt: %v", err) })
	d.driver = d.newDriver(newPipeline(settings, cfg.Link.Mode, rules))
	d.loop = stream.NewLoop(d.driver.session, d.driver.turn)
	_ = d.ask(machine.LeftOn(d.marker.read()))

	d.ctx, d.stop = context.WithCancel(context.WithoutCancel(ctx))
	d.Store = uploads.NewStore(d.ctx, &cfg.Machine, d.Settings)
	events := d.Subscribe(d.ctx)
	d.workers.Go(func() { status.LogEvents(d.ctx, d.log, events) })
	return d, nil
}

func (d *Daemon) newDriver(p *pipeline) *driver {
	cfg := &d.cfg
	rules := machine.Config{
		Table: p.isTable(), PauseOnAlarm: cfg.PauseOnAlarm, IdleHeatLimit: time.Duration(cfg.Link.IdleHeatLimitS * float64(time.Second)),
	}
	if spot, given := cfg.Link.ParkPoint(); given {
		rules.Park = &spot
	}
	dr := &driver{
		hub: &d.Hub, device: cfg.Link.Device, machine: machine.New(rules), pipeline: p, hangUp: d.hosts.hangUp, onLink: d.onTableLink,
		record: recordKeeper{pipeline: p, writer: d.receipts, machineName: cfg.Machine.Name, reloadWeights: d.reloadWeights},
	}
	protocol := stream.Config{Rewriter: dr, NoStaging: cfg.Link.NoStaging}
	if cfg.Machine.NamesFirmware() {
		protocol.Dialect = cfg.Machine.Dialect()
	}
	dr.session = stream.NewSession(protocol)
	return dr
}

// Run starts to serve the controller, and returns.
func (d *Daemon) Run() {
	first, hot := d.controller.port, d.marker.read()
	d.workers.Go(func() { d.serveController(first) })
	d.workers.Go(func() { d.keepMarker(hot) })
	if d.folder != nil {
		d.workers.Go(func() { d.folder.Run(d.ctx) })
	}
}

// Accept serves the hosts that come to a listener, until Close, which closes it.
func (d *Daemon) Accept(listener device.Listener) {
	d.workers.Go(func() { d.acceptHosts(listener) })
}

// Ping returns once the protocol loop has had a turn.
func (d *Daemon) Ping() { d.loop.Do(func(*stream.Session) {}) }

// Close ends the job, switches off heaters that gproxy switched on, and frees
// the ports. The error says that the machine may still be hot.
func (d *Daemon) Close() error {
	if d.folder != nil && d.folder.Stop() {
		_ = d.ask(machine.Cancel) // there may be no job
	}
	// A job that has just ended gets a moment for what is still held, such as lifting the nozzle.
	d.await(shutdownPatience/2, func(s *stream.Session) bool { return d.driver.record.isOpen || s.HostAttached() || s.Quiet() })
	d.loop.Do((*stream.Session).Stop)
	hot, halted := d.makeSafe()
	d.stop()
	d.workers.Wait()
	d.storeMarker(hot)
	d.Clear()
	if err := d.receipts.Close(shutdownPatience); err != nil {
		d.log.Warn().Err(err).Msg("the last receipt was not written")
	}
	if hot.Heaters != 0 && !halted { // a firmware that halts switches them off itself
		return fmt.Errorf("%s did not confirm that its heaters are off: switch them off by hand, or start gproxy again", d.cfg.Link.Device)
	}
	return nil
}

// makeSafe prepares the machine for the port to be closed, and returns what may still be on.
func (d *Daemon) makeSafe() (hot machine.Hot, halted bool) {
	_ = d.ask(machine.Leaving{})
	m := d.driver.machine
	if !d.await(shutdownPatience, func(s *stream.Session) bool {
		hot, halted = m.Hot(), m.Status() == status.Halted
		return s.Phase() == stream.Detached || halted || s.Quiet() && !m.Cooling()
	}) {
		_ = d.ask(machine.Leaving{Now: true})
	}
	return hot, halted
}

// await reports whether a condition came to hold in time. It runs under the loop's lock.
func (d *Daemon) await(patience time.Duration, holds func(*stream.Session) bool) bool {
	ctx, cancel := context.WithTimeout(d.ctx, patience)
	defer cancel()
	return d.loop.Until(ctx, holds) == nil
}

// ask gives the machine an event from outside the loop.
func (d *Daemon) ask(e machine.Event) error {
	return d.locked(func(*stream.Session) error { return d.driver.ask(e) })
}

// locked runs f under the loop's lock, and tells readers to look again.
func (d *Daemon) locked(f func(s *stream.Session) error) (err error) {
	d.loop.Do(func(s *stream.Session) { err = f(s) })
	d.Touch()
	return err
}
