package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"gproxy/device"
	"gproxy/internal/machine"
	"gproxy/internal/status"
	"gproxy/internal/wait"
	"gproxy/stream"
)

// reopenGrace is how long a host that has closed and reopened its port may wait for its old self to go.
const reopenGrace = 300 * time.Millisecond

// seat is the machine's one place for a sender, which a host or a file takes.
type seat struct {
	name string
	host io.Closer // nil for a file
}

// takeSeat's error names who is there.
func (d *Daemon) takeSeat(ctx context.Context, sender *seat) error {
	var holder *seat
	d.await(ctx, reopenGrace, func(dr *driver) bool {
		dr.seat = cmp.Or(dr.seat, sender)
		holder = dr.seat
		return holder == sender
	})
	if holder != sender {
		return fmt.Errorf("the machine is in use by %s", holder.name)
	}
	return nil
}

func (d *Daemon) leaveSeat() { d.do(func(dr *driver) { dr.seat = nil }) }

// hangUp closes the host's port. It also stops listening at once, since more of the host's lines are on their way.
func (d *driver) hangUp(s *stream.Session) {
	if d.seat != nil && d.seat.host != nil {
		go d.seat.host.Close() // which may block
	}
	if s.HostAttached() {
		s.HostClosed()
	}
}

// Accept serves the hosts that come to a listener, until Close, which closes it.
func (d *Daemon) Accept(listener device.Listener) {
	d.Workers.Go(func() {
		defer listener.Close()
		defer context.AfterFunc(d.Ctx, func() { _ = listener.Close() })()
		for {
			switch host, err := listener.Accept(); {
			case err == nil:
				d.Workers.Go(func() { d.serveHost(host.Name, host, host.Flushed, host.Retracted) })
			case errors.Is(err, net.ErrClosed), d.Ctx.Err() != nil:
				return
			default:
				d.Warn("cannot take a host on %s: %v", listener.Addr(), err)
				wait.Sleep(d.Ctx, retryMost)
			}
		}
	})
}

func (d *Daemon) serveHost(name string, host io.ReadWriteCloser, flushed, retracted <-chan struct{}) {
	defer host.Close()
	connected, leave := context.WithCancel(d.Ctx)
	defer leave()
	context.AfterFunc(connected, func() { _ = host.Close() })

	if err := d.takeSeat(connected, &seat{"the host on " + name, host}); err != nil {
		// Hosts of both families stop at a line that starts like this.
		_, _ = io.WriteString(host, "Error: gproxy refuses this host: "+status.Printable(err.Error())+"\n")
		d.Warn("refused a host on %s: %v", name, err)
		return
	}
	defer d.leaveSeat()
	d.prepareForHost()
	d.Log.Info().Str("host", name).Msg("host connected")
	go d.forwardFlushes(connected, flushed, retracted)
	_ = d.loop.ServeHost(host) // however it ended, the host has gone
	_ = d.ask(machine.HostAttached(false))
	d.Log.Info().Str("host", name).Msg("host disconnected")
}

// prepareForHost does what opening a real port would: a pty carries no DTR.
func (d *Daemon) prepareForHost() {
	d.reclaim()
	needsPulse := false
	d.do(func(dr *driver) {
		p := dr.pipeline
		needsPulse = dr.session.Phase() == stream.Halted && p.state().Dialect.Restart == ""
		p.use(p.own)
		_ = dr.ask(machine.HostAttached(true))
	})
	if needsPulse {
		if err := d.pulse(); err != nil {
			d.Warn("the board is halted and needs its reset button: %v", err)
		}
		d.await(d.Ctx, reopenGrace, func(dr *driver) bool { return dr.session.Phase() != stream.Halted }) // or the host is told so
	}
}

func (d *Daemon) forwardFlushes(ctx context.Context, flushed, retracted <-chan struct{}) {
	for {
		select {
		case <-flushed:
			d.loop.Do((*stream.Session).HostFlushed)
		case <-retracted:
			d.loop.Do((*stream.Session).HostRetracted)
		case <-ctx.Done():
			return
		}
	}
}
