package stream

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"gproxy/stream/host"
	"gproxy/stream/wire"
)

// Why a port is not served.
var (
	ErrHostAttached       = errors.New("another host is connected")
	ErrControllerAttached = errors.New("another controller is connected")
)

const readBytes = 4096

// Loop drives a Session with real ports and the real clock. It has no
// goroutine: whoever has news takes the lock, tells the session and writes
// what it answers, so a line costs no hand-over. It is safe for concurrent use.
type Loop struct {
	mu      sync.Mutex
	session *Session
	owner   Owner
	started time.Time

	host, controller *outlet
	waiters          []*waiter

	timer *time.Timer
	armed time.Duration // when the timer fires; 0 if it is stopped
}

type waiter struct {
	satisfied func(*Session) bool
	done      chan struct{}
}

// Owner is given the session after whatever happens to it, under the loop's lock, and must not block.
// It takes the session's events, and returns when it wants its next turn in any case, or 0.
type Owner func(*Session) (wakeAt time.Duration)

// NewLoop returns a loop that drives the session.
func NewLoop(s *Session, owner Owner) *Loop {
	return &Loop{session: s, owner: owner, started: time.Now()}
}

// Do runs f on the session. That it returns shows that the loop is alive.
func (l *Loop) Do(f func(*Session)) {
	l.enter()
	defer l.leave()
	f(l.session)
}

// Until runs f on the session, now and after every event, until it returns true or ctx ends.
func (l *Loop) Until(ctx context.Context, f func(*Session) bool) error {
	w := &waiter{satisfied: f, done: make(chan struct{})}
	l.Do(func(*Session) { l.waiters = append(l.waiters, w) })
	select {
	case <-w.done:
		return nil
	case <-ctx.Done():
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	i := slices.Index(l.waiters, w)
	if i < 0 {
		return nil
	}
	l.waiters = slices.Delete(l.waiters, i, i+1)
	return context.Cause(ctx)
}

// ServeController talks to a controller until its port fails or is closed, and returns why.
func (l *Loop) ServeController(port io.ReadWriter) error {
	if !l.attach(&l.controller, port, (*Session).ControllerOpened) {
		return ErrControllerAttached
	}
	err := read(port, func(p []byte) error {
		l.enter()
		defer l.leave()
		l.session.FromController(p)
		return l.controller.err
	})
	l.Do(func(s *Session) {
		l.controller = nil
		s.ControllerClosed(err)
	})
	return err
}

// ServeHost talks to a host until its port fails or is closed. It returns nil if the host closed it.
func (l *Loop) ServeHost(port io.ReadWriter) error {
	if !l.attach(&l.host, port, (*Session).HostOpened) {
		return ErrHostAttached
	}
	err := read(port, func(p []byte) error {
		l.enter()
		l.session.FromHost(p)
		full := l.full(l.session)
		l.leave()
		if full {
			return l.Until(context.Background(), func(s *Session) bool { return !l.full(s) })
		}
		return nil
	})
	l.Do(func(s *Session) {
		l.host = nil
		s.HostClosed()
	})
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// full reports whether the host has sent far more than the controller has taken.
func (l *Loop) full(s *Session) bool {
	if s.Phase() != Relaying {
		return s.host.Full()
	}
	return len(l.controller.unread) >= host.MaxBacklogBytes && s.host.Mode() != host.Stopping
}

func (l *Loop) attach(side **outlet, port io.Writer, opened func(*Session)) bool {
	l.enter()
	defer l.leave()
	if *side != nil {
		return false
	}
	try, _ := port.(tryWriter)
	*side = &outlet{port: port, try: try}
	opened(l.session)
	return true
}

// read passes on what the port sends, until either fails.
func read(port io.Reader, take func([]byte) error) error {
	// A vanished USB port can be readable and empty for ever.
	const maxEmptyReads = 100
	buffer := make([]byte, readBytes)
	for empty := 0; empty < maxEmptyReads; empty++ {
		n, err := port.Read(buffer)
		if n > 0 {
			empty = 0
			err = errors.Join(err, take(buffer[:n]))
		}
		if err != nil {
			return err
		}
	}
	return io.ErrNoProgress
}

func (l *Loop) enter() {
	l.mu.Lock()
	l.session.Advance(time.Since(l.started))
}

// leave writes what the session has to say, the controller's first, and wakes whoever waits.
func (l *Loop) leave() {
	defer l.mu.Unlock()
	s := l.session
	l.flush()
	wakeAt := l.owner(s)
	if len(l.waiters) > 0 {
		l.waiters = slices.DeleteFunc(l.waiters, func(w *waiter) bool {
			if !w.satisfied(s) {
				return false
			}
			close(w.done)
			return true
		})
		wakeAt = l.owner(s) // they may have used the session
	}
	l.flush()
	l.arm(time.Duration(wire.Earliest(s.bus.Due, wire.Timer(wakeAt))))
}

func (l *Loop) flush() {
	l.write(l.controller, l.session.ToController())
	l.write(l.host, l.session.ToHost())
}

// arm only ever brings the timer forward. Deadlines move back with every ok,
// and firing early once a second is cheaper than following them.
func (l *Loop) arm(due time.Duration) {
	if due == 0 || l.armed != 0 && l.armed <= due {
		return
	}
	l.armed = due
	wait := due - l.session.Now()
	if l.timer == nil {
		l.timer = time.AfterFunc(wait, func() { l.Do(func(*Session) { l.armed = 0 }) })
	} else {
		l.timer.Reset(wait)
	}
}
