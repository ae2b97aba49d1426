package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"gproxy/device"
	"gproxy/device/sim"
	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/status"
	"gproxy/internal/wait"
)

const (
	// enumerationGrace lets a port appear that was plugged in, or started, together with gproxy.
	enumerationGrace = 2 * time.Second
	retryFirst       = 100 * time.Millisecond
	retryMost        = time.Second
)

// controller holds the port, which comes and goes.
type controller struct {
	name string
	open func(context.Context) (device.Port, error)
	wake chan struct{} // the port is wanted again

	mu       sync.Mutex
	port     device.Port // nil while there is none
	cycled   device.Port // the last to be closed for a reset
	released bool
}

func newController(cfg Config) *controller {
	c := &controller{name: cfg.Link.Device, open: cfg.Open, wake: make(chan struct{}, 1)}
	if c.open == nil {
		c.open = func(ctx context.Context) (device.Port, error) { return OpenPort(ctx, cfg.Link, cfg.Machine.Limits) }
	}
	return c
}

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

func (c *controller) openFirst(ctx context.Context) (device.Port, error) {
	for deadline := time.Now().Add(enumerationGrace); ; {
		port, err := c.open(ctx)
		if !errors.Is(err, device.ErrMissing) || time.Now().After(deadline) || !wait.Sleep(ctx, retryFirst) {
			return port, err
		}
	}
}

// reopen opens the port again under its stable name, and returns nil if ctx ends first.
func (c *controller) reopen(ctx context.Context, complain func(error)) device.Port {
	lastComplaint := ""
	for delay := retryFirst; wait.Sleep(ctx, delay); delay = min(2*delay, retryMost) {
		for c.isReleased() {
			select {
			case <-c.wake:
			case <-ctx.Done():
				return nil
			}
		}
		port, err := c.open(ctx)
		if err == nil {
			return port
		}
		if err.Error() != lastComplaint && ctx.Err() == nil {
			lastComplaint = err.Error()
			complain(err)
		}
	}
	return nil
}

// hold makes port the current one, or closes it if it has just been released.
func (c *controller) hold(port device.Port) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.port = port
	if c.released && port != nil {
		_ = port.Close()
	}
}

// release closes the port and leaves it closed, or with false lets it be opened again.
func (c *controller) release(released bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.released = released
	if released && c.port != nil {
		_ = c.port.Close()
	}
	wait.Wake(c.wake)
}

func (c *controller) isReleased() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.released
}

// pulse resets the board by DTR. A port with none is opened anew, which is how a serial bridge is told to.
func (c *controller) pulse() error {
	c.mu.Lock()
	port := c.port
	c.mu.Unlock()
	if port == nil {
		return fmt.Errorf("%s is not connected", c.name)
	}
	if err := port.Reset(); !errors.Is(err, device.ErrNoDTR) {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cycled = port
	return port.Close()
}

// closedOnPurpose reports whether it was gproxy that closed the port.
func (c *controller) closedOnPurpose() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.released || c.port == c.cycled
}

func (d *Daemon) serveController(port device.Port) {
	complain := func(err error) { d.Warn("waiting for the controller: %v", err) }
	for {
		if port == nil {
			port = d.controller.reopen(d.ctx, complain)
			if port == nil {
				return
			}
		}
		d.servePort(port)
		port = nil
	}
}

func (d *Daemon) servePort(port device.Port) {
	d.controller.hold(port)
	defer d.controller.hold(nil)
	defer port.Close()
	defer context.AfterFunc(d.ctx, func() { _ = port.Close() })()

	if leftOn := d.marker.adopt(); leftOn.Heaters != 0 {
		_ = d.ask(machine.LeftOn(leftOn))
	}
	err := d.loop.ServeController(port)
	if d.ctx.Err() == nil && !d.controller.closedOnPurpose() {
		d.Tell(status.EventDisconnected, "lost %s: %v", d.cfg.Link.Device, err)
	}
}
