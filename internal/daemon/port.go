package daemon

import (
	"context"
	"errors"
	"fmt"
	"time"

	"gproxy/device"
	"gproxy/device/sim"
	"gproxy/internal/config"
	"gproxy/internal/runner"
	"gproxy/internal/status"
	"gproxy/internal/wait"
	"gproxy/stream"
)

// The controller's port comes and goes: it is unplugged, reset, and released for flashing.

const (
	// enumerationGrace lets a port appear that was plugged in, or started, together with gproxy.
	enumerationGrace = 2 * time.Second
	retryFirst       = 100 * time.Millisecond
	retryMost        = time.Second
	// resetTimeout is how long a board may take to greet after a reset.
	resetTimeout = 10 * time.Second
)

// OpenPort opens a real or simulated controller. A simulator takes the limits that are set.
func OpenPort(ctx context.Context, link config.Link, limits config.Limits) (device.Port, error) {
	name, simulated := link.Simulator()
	if !simulated {
		return device.Open(ctx, link.Device, link.Baud)
	}
	machine, err := sim.Named(name)
	if err != nil {
		return nil, err
	}
	limits.Reported = &machine.Limits
	machine.Baud, machine.Limits = link.Baud, limits.Motion(false)
	return sim.Open(machine, link.Speedup)
}

func (d *Daemon) openFirst(ctx context.Context) (device.Port, error) {
	for deadline := time.Now().Add(enumerationGrace); ; {
		port, err := d.open(ctx)
		if !errors.Is(err, device.ErrMissing) || time.Now().After(deadline) || !wait.Sleep(ctx, retryFirst) {
			return port, err
		}
	}
}

// reopen opens the port again under its stable name, and returns nil if the daemon stops first.
func (d *Daemon) reopen() device.Port {
	complaint, isWanted := "", func(*driver) bool { return !d.released }
	for delay := retryFirst; wait.Sleep(d.Ctx, delay) && d.until(d.Ctx, isWanted); delay = min(2*delay, retryMost) {
		port, err := d.open(d.Ctx)
		if err == nil {
			return port
		}
		if err.Error() != complaint && d.Ctx.Err() == nil {
			complaint = err.Error()
			d.Warn("waiting for the controller: %v", err)
		}
	}
	return nil
}

func (d *Daemon) serveController(port device.Port) {
	if port == nil {
		port = d.reopen()
	}
	for ; port != nil; port = d.reopen() {
		d.servePort(port)
	}
}

func (d *Daemon) servePort(port device.Port) {
	defer port.Close()
	defer context.AfterFunc(d.Ctx, func() { _ = port.Close() })()
	adopted, released := d.marker.adopt(), false
	d.do(func(dr *driver) {
		dr.inherit(adopted)
		released = d.released // while it was being opened
		if !released {
			d.port = port
		}
	})
	if released {
		return
	}
	err := d.loop.ServeController(port)
	if d.takePort() != nil && d.Ctx.Err() == nil {
		d.Tell(status.EventDisconnected, "lost %s: %v", d.Config.Link.Device, err)
	}
}

// takePort returns the port, if there is one, to whoever will close it.
func (d *Daemon) takePort() (port device.Port) {
	d.do(func(*driver) { port, d.port = d.port, nil })
	return port
}

// pulse resets the board by DTR. A port with none is opened anew, which is how a serial bridge is told to.
func (d *Daemon) pulse() error {
	var port device.Port
	d.do(func(*driver) { port = d.port })
	if port == nil {
		return fmt.Errorf("%s is not connected", d.Config.Link.Device)
	}
	if err := port.Reset(); !errors.Is(err, device.ErrNoDTR) {
		return err
	}
	d.takePort()
	return port.Close()
}

// AwaitController implements runner.Runner.
func (d *Daemon) AwaitController(ctx context.Context) error {
	var now status.Status
	d.await(ctx, runner.ConnectTimeout, func(*driver) bool {
		now = d.status()
		return now != status.Connecting && now != status.Disconnected
	})
	switch link := &d.Config.Link; {
	case ctx.Err() != nil:
	case now == status.Halted:
		return fmt.Errorf("%s is halted: run gproxy reset", link.Device)
	case now == status.Released:
		return fmt.Errorf("%s has been released: run gproxy reset", link.Device)
	case now == status.Disconnected:
		return fmt.Errorf("%s is not connected", link.Device)
	case now == status.Connecting:
		return fmt.Errorf("%s has not answered in %v: check its power and --baud %d, or run gproxy doctor", link.Device, runner.ConnectTimeout, link.Baud)
	}
	return ctx.Err()
}

// refuseWhileBusy protects a job from a reset or a release.
func (d *driver) refuseWhileBusy() error {
	if d.session.Phase() == stream.Ready && (d.machine.HasJob() || d.machine.PrintsByItself()) {
		return errors.New("a job is running: cancel it first")
	}
	return nil
}

// reset takes a released port back, and otherwise restarts the controller and waits for it to greet.
func (d *Daemon) reset() error {
	if wasReleased := d.reclaim(); wasReleased {
		return d.AwaitController(d.Ctx)
	}
	connections, toldToRestart := 0, false
	err := d.change(func(dr *driver) error {
		err := dr.refuseWhileBusy()
		if err == nil {
			connections, toldToRestart = dr.link.connections, dr.session.Restart()
		}
		return err
	})
	if err != nil {
		return err
	}
	timeout, failure := runner.ConnectTimeout, "the firmware was told to restart, and is not ready: see its own log"
	if !toldToRestart {
		if err := d.pulse(); err != nil {
			return fmt.Errorf("%w: press its reset button", err)
		}
		timeout, failure = resetTimeout, "the board did not restart, as one with native USB does not: press its reset button"
	}
	if !d.await(d.Ctx, timeout, func(dr *driver) bool { return dr.link.connections > connections }) {
		return errors.New(failure)
	}
	return nil
}

// release returns once the port is closed. Heaters that gproxy switched on go off first.
func (d *Daemon) release() error {
	err := d.change(func(dr *driver) error {
		err := dr.refuseWhileBusy()
		if err == nil {
			dr.hangUp(dr.session)
		}
		return err
	})
	if err != nil {
		return err
	}
	d.makeSafe()
	d.do(func(*driver) { d.released = true })
	if port := d.takePort(); port != nil {
		_ = port.Close()
	}
	d.Tell(status.EventDisconnected, "%s is released until gproxy reset, or a host connects", d.Config.Link.Device)
	d.until(d.Ctx, func(dr *driver) bool { return dr.session.Phase() == stream.Detached })
	return d.Ctx.Err()
}

// reclaim lets a released port be opened again.
func (d *Daemon) reclaim() (wasReleased bool) {
	d.do(func(*driver) { wasReleased, d.released = d.released, false })
	d.Touch()
	return wasReleased
}
