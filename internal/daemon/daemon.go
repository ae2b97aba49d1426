// Package daemon runs one machine: it joins the ports to the protocol loop,
// knows where jobs start and end, and shows it all as a status.Machine.
//
// Whatever the motion path touches is guarded by the loop's lock. Code that
// runs under it takes a *stream.Session, and does no I/O.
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
}

// Daemon is one running machine. It implements status.Machine.
type Daemon struct {
	status.Hub
	cfg  Config
	log  zerolog.Logger
	loop *stream.Loop

	controller *controller
	hosts      hostSlot
	uploads    *uploads.Store
	marker     marker
	store      *receipts.Store
	receipts   *receipts.Writer

	ctx     context.Context // ends after the machine has been made safe
	stop    context.CancelFunc
	workers sync.WaitGroup

	// Guarded by the loop.
	pipeline    *pipeline
	link        link
	heat        heat
	thermometer thermometer
	run         *run // nil between jobs
	asked       request
	detector    receipts.Detector
	progress    progress
	problem     string
	relaying    bool // the link is a plain pipe
}

// New opens the controller. Subscribe, then call Run and Close.
func New(ctx context.Context, cfg Config, log zerolog.Logger) (*Daemon, error) {
	stateDir := cfg.Machine.StateDir()
	d := &Daemon{cfg: cfg, log: log, store: receipts.NewStore(stateDir)}
	rules, err := d.newRules(&cfg.Machine, cfg.Link.Mode)
	if err != nil {
		return nil, err
	}
	d.pipeline = newPipeline(cfg.Machine, cfg.Link.Mode, rules)
	d.controller = newController(cfg.Link, cfg.Machine.Limits)
	if d.controller.port, err = d.controller.openFirst(ctx); err != nil && !cfg.WaitForDevice {
		return nil, err
	}
	if err := os.MkdirAll(stateDir, 0o777); err != nil {
		log.Warn().Err(err).Msg("no state folder, so no receipts, and no heaters off after a crash: set --state")
	}
	d.marker = newMarker(&cfg.Machine.Instance, cfg.Link.Device)
	d.heat = heat{hot: d.marker.exists()}

	d.relaying = cfg.Link.Mode == config.ModeRelay
	session := stream.Config{Rewriter: tap{d}, Relay: d.relaying, NoStaging: cfg.Link.NoStaging}
	if cfg.Machine.NamesFirmware() {
		session.Dialect = cfg.Machine.Dialect()
	}
	d.loop = stream.NewLoop(stream.NewSession(session), d.notice)
	d.receipts = d.store.NewWriter(func(err error) { d.Warn("cannot keep the receipt: %v", err) })
	d.ctx, d.stop = context.WithCancel(context.WithoutCancel(ctx))
	d.uploads = uploads.NewStore(d.ctx, &cfg.Machine, d.Settings)
	events := d.Subscribe(d.ctx)
	d.workers.Go(func() { status.LogEvents(d.ctx, d.log, events) })
	return d, nil
}

// Run starts to serve the controller, and returns.
func (d *Daemon) Run() {
	first, hot := d.controller.port, d.heat.hot
	d.workers.Go(func() { d.serveController(first) })
	d.workers.Go(func() { d.keepMarker(hot) })
	d.workers.Go(func() { d.keepTime(d.ctx) })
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
	d.finishLastMoves()
	patience, cancel := context.WithTimeout(d.ctx, shutdownPatience)
	defer cancel()
	d.leaveRelayIfHot(patience)
	d.loop.Do(func(s *stream.Session) {
		if d.patternLooksOver(s) {
			d.endRun(d.patternEnding(), "")
		}
		s.Stop()
		d.endRun(receipts.Failed, "gproxy stopped")
		d.coolDown(s)
	})
	hot, halted := false, false
	_ = d.loop.Until(patience, func(s *stream.Session) bool { // hot says what came of it
		hot, halted = d.heat.hot, s.Phase() == stream.Halted
		return s.Phase() == stream.Detached || halted || s.Quiet() && !hot
	})
	d.stop()
	d.workers.Wait()
	d.storeMarker(hot)
	d.uploads.Clear()
	if err := d.receipts.Close(shutdownPatience); err != nil {
		d.log.Warn().Err(err).Msg("the last receipt was not written")
	}
	if hot && !halted { // a firmware that halts switches them off itself
		return fmt.Errorf("%s did not confirm that its heaters are off: switch them off by hand, or start gproxy again", d.cfg.Link.Device)
	}
	return nil
}

// finishLastMoves gives a job that has just ended a moment for what is still held, such as lifting the nozzle.
func (d *Daemon) finishLastMoves() {
	moment, cancel := context.WithTimeout(d.ctx, shutdownPatience/2)
	defer cancel()
	_ = d.loop.Until(moment, func(s *stream.Session) bool { return d.run != nil || s.HostAttached() || s.Quiet() })
}

// alarm reports what needs a person, and keeps it in the state until the next job.
func (d *Daemon) alarm(eventType, format string, args ...any) {
	d.problem = fmt.Sprintf(format, args...)
	d.Publish(status.Event{Type: eventType, Message: d.problem, Alarm: true})
}

// locked runs f under the loop's lock, and tells readers to look again.
func (d *Daemon) locked(f func(s *stream.Session) error) (err error) {
	d.loop.Do(func(s *stream.Session) { err = f(s) })
	d.Touch()
	return err
}
