package device

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"
)

// lingerTime lets a host read our last words, which hanging up would discard.
const lingerTime = 200 * time.Millisecond

// ptyListener serves a few ptys under one name, which leads to the first free one.
type ptyListener struct {
	ctx   context.Context
	stop  context.CancelCauseFunc
	hosts chan *Host
	lanes sync.WaitGroup
	once  sync.Once

	mu   sync.Mutex
	link *symlink
	free []string // each lane's pty, or "" while it has a host
}

// ListenPTY offers a pty under a stable name. While a host has it, the name
// leads to a spare, so that a second host arrives as a Host that can be refused
// instead of stealing the first one's replies.
func ListenPTY(path string) (Listener, error) { return listenPTY(path, 2) }

// ListenSharedPTY is ListenPTY with no spare: as on a real port, all who open it share one stream.
func ListenSharedPTY(path string) (Listener, error) { return listenPTY(path, 1) }

func listenPTY(path string, lanes int) (Listener, error) {
	link, err := claimSymlink(path)
	if err != nil {
		return nil, fmt.Errorf("cannot make a pty at %s: %w", path, err)
	}
	l := &ptyListener{hosts: make(chan *Host), link: link, free: make([]string, lanes)}
	l.ctx, l.stop = context.WithCancelCause(context.Background())
	for lane := range lanes {
		t, err := l.renew(lane)
		if err != nil {
			_ = l.Close()
			return nil, fmt.Errorf("cannot make a pty at %s: %w", path, err)
		}
		l.lanes.Go(func() { l.stop(fmt.Errorf("the pty at %s: %w", path, l.serve(lane, t))) })
	}
	return l, nil
}

func (l *ptyListener) Addr() string { return l.link.path }

func (l *ptyListener) Accept() (*Host, error) {
	select {
	case host := <-l.hosts:
		return host, nil
	case <-l.ctx.Done():
		return nil, context.Cause(l.ctx)
	}
}

// Close hangs up on every host, and removes the name.
func (l *ptyListener) Close() error {
	l.stop(net.ErrClosed)
	l.lanes.Wait()
	l.once.Do(l.link.release)
	return nil
}

// offer says which pty a lane has free, if any.
func (l *ptyListener) offer(lane int, path string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free[lane] = path
	if i := slices.IndexFunc(l.free, func(path string) bool { return path != "" }); i >= 0 {
		return l.link.point(l.free[i])
	}
	return nil
}

func (l *ptyListener) renew(lane int) (*terminal, error) {
	t, err := newTerminal()
	if err != nil {
		return nil, err
	}
	if err := l.offer(lane, t.path); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

// serve hands out one lane's hosts, one after another. Closing the master is
// the only way to hang up on one, so a new pty then takes the old one's place.
func (l *ptyListener) serve(lane int, t *terminal) error {
	for {
		err := l.serveUntilHangUp(lane, t)
		old := t
		if l.ctx.Err() == nil && (err == nil || errors.Is(err, errLockedOut)) {
			t, err = l.renew(lane)
		} else if err == nil {
			err = net.ErrClosed
		}
		l.lanes.Go(func() {
			if !old.vacant() {
				time.Sleep(lingerTime)
			}
			old.close()
		})
		if err != nil {
			return err
		}
	}
}

func (l *ptyListener) serveUntilHangUp(lane int, t *terminal) error {
	for {
		host, err := t.awaitHost(l.ctx)
		if err != nil {
			return err
		}
		// If the name cannot be moved, as on a full disk, it still leads to a working pty.
		_ = l.offer(lane, "")
		stop := context.AfterFunc(l.ctx, func() { _ = host.Close() })
		select {
		case l.hosts <- &Host{conn: host, Name: l.link.path, Flushed: host.flushed, Retracted: host.retracted}:
		case <-host.closed:
		}
		<-host.closed
		stop()
		if !host.gone.Load() {
			return nil
		}
		_ = l.offer(lane, t.path)
	}
}
