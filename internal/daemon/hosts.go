package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"gproxy/device"
	"gproxy/internal/machine"
	"gproxy/internal/status"
	"gproxy/internal/wait"
	"gproxy/stream"
)

// reopenGrace is how long a host that has closed and reopened its port may wait for its old self to go.
const reopenGrace = 300 * time.Millisecond

// hostSlot is the machine's one seat, which a host or a file takes.
type hostSlot struct {
	mu     sync.Mutex
	name   string // of whoever has it; empty when free
	host   io.Closer
	vacant chan struct{} // closed when they leave
}

// take seats a host, or a file if host is nil. The error names who is there.
func (h *hostSlot) take(ctx context.Context, name string, host io.Closer) error {
	for deadline := time.After(reopenGrace); ; {
		h.mu.Lock()
		holder, vacant := h.name, h.vacant
		if holder == "" {
			h.name, h.host, h.vacant = name, host, make(chan struct{})
		}
		h.mu.Unlock()
		if holder == "" {
			return nil
		}
		select {
		case <-vacant:
		case <-deadline:
			return fmt.Errorf("the machine is in use by %s", holder)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (h *hostSlot) leave() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.name, h.host = "", nil
	close(h.vacant)
}

// hangUp closes the host's port. It does not block.
func (h *hostSlot) hangUp() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if host := h.host; host != nil {
		go host.Close()
	}
}

func (d *Daemon) acceptHosts(listener device.Listener) {
	defer listener.Close()
	defer context.AfterFunc(d.ctx, func() { _ = listener.Close() })()
	for {
		host, err := listener.Accept()
		switch {
		case err == nil:
			d.workers.Go(func() { d.serveHost(host.Name, host, host.Flushed, host.Retracted) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			d.Warn("cannot take a host on %s: %v", listener.Addr(), err)
			if !wait.Sleep(d.ctx, retryMost) {
				return
			}
		}
	}
}

func (d *Daemon) serveHost(name string, host io.ReadWriteCloser, flushed, retracted <-chan struct{}) {
	defer host.Close()
	connected, leave := context.WithCancel(d.ctx)
	defer leave()
	context.AfterFunc(connected, func() { _ = host.Close() })

	if err := d.hosts.take(connected, "the host on "+name, host); err != nil {
		d.refuse(name, host, err)
		return
	}
	defer d.hosts.leave()
	d.prepareForHost()
	d.log.Info().Str("host", name).Msg("host connected")
	go d.forwardFlushes(connected, flushed, retracted)
	_ = d.loop.ServeHost(host) // however it ended, the host has gone
	_ = d.ask(machine.HostAttached(false))
	d.log.Info().Str("host", name).Msg("host disconnected")
}

// prepareForHost does what opening a real port would: a pty carries no DTR.
func (d *Daemon) prepareForHost() {
	d.controller.release(false)
	needsPulse := false
	d.loop.Do(func(s *stream.Session) {
		p := d.driver.pipeline
		needsPulse = s.Phase() == stream.Halted && p.state().Dialect.Restart == ""
		p.use(p.own)
		_ = d.driver.ask(machine.HostAttached(true))
	})
	if needsPulse {
		if err := d.controller.pulse(); err != nil {
			d.Warn("the board is halted and needs its reset button: %v", err)
		}
		d.await(reopenGrace, func(s *stream.Session) bool { return s.Phase() != stream.Halted }) // or the host is told so
	}
}

func (d *Daemon) refuse(name string, host io.Writer, err error) {
	// Hosts of both families stop at a line that starts like this.
	_, _ = io.WriteString(host, "Error: gproxy refuses this host: "+status.Printable(err.Error())+"\n")
	d.Warn("refused a host on %s: %v", name, err)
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
