package daemon

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"gproxy/device"
	"gproxy/device/sim"
	"gproxy/internal/config"
	"gproxy/internal/runner"
	"gproxy/internal/status"
	"gproxy/internal/testkit"
)

// These tests run the whole daemon in a synctest bubble, where the clock jumps whenever everything waits.

// cable is one direction of a serial line, with room for all that is written.
type cable struct {
	changed *sync.Cond
	bytes   bytes.Buffer
	cut     bool
}

func newCable() *cable { return &cable{changed: sync.NewCond(new(sync.Mutex))} }

func (c *cable) Write(p []byte) (int, error) {
	c.changed.L.Lock()
	defer c.changed.L.Unlock()
	if c.cut {
		return 0, io.ErrClosedPipe
	}
	c.changed.Broadcast()
	return c.bytes.Write(p)
}

func (c *cable) Read(p []byte) (int, error) {
	c.changed.L.Lock()
	defer c.changed.L.Unlock()
	for c.bytes.Len() == 0 && !c.cut {
		c.changed.Wait()
	}
	return c.bytes.Read(p)
}

func (c *cable) Close() error {
	c.changed.L.Lock()
	defer c.changed.L.Unlock()
	c.cut = true
	c.changed.Broadcast()
	return nil
}

// plug is one end of a pair of cables.
type plug struct{ in, out *cable }

func newPlugs() (plug, plug) {
	a, b := newCable(), newCable()
	return plug{a, b}, plug{b, a}
}

func (p plug) Read(b []byte) (int, error)     { return p.in.Read(b) }
func (p plug) Write(b []byte) (int, error)    { return p.out.Write(b) }
func (p plug) TryWrite(b []byte) (int, error) { return p.out.Write(b) }
func (p plug) Close() error                   { return errors.Join(p.in.Close(), p.out.Close()) }
func (p plug) Reset() error                   { return nil } // as with native USB

// board is a controller that outlives the ports which are opened to it.
type board interface {
	// receive takes bytes, and answers through say, at once or later.
	receive(p []byte)
}

// socket is where a board's cable is plugged in.
type socket struct {
	mu   sync.Mutex
	plug *plug
}

func (s *socket) say(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.plug != nil {
		_, _ = io.WriteString(s.plug, text)
	}
}

func (s *socket) open(b board) plug {
	near, far := newPlugs()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.plug = &far
	go func() {
		for buffer := make([]byte, 4096); ; {
			n, err := far.Read(buffer)
			if err != nil {
				return
			}
			b.receive(buffer[:n])
		}
	}()
	return near
}

// pull cuts the cable.
func (s *socket) pull() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.plug != nil {
		_ = s.plug.Close()
	}
}

// simBoard is the simulator on the bubble's clock.
type simBoard struct {
	socket
	record *sim.Record

	lock    sync.Mutex
	machine *sim.Machine
	start   time.Time
	alarm   *time.Timer
}

func newSimBoard(t *testing.T, config sim.Config) *simBoard {
	config.Running = true
	b := &simBoard{record: config.Record(), start: time.Now()}
	b.machine = sim.New(config)
	b.alarm = time.AfterFunc(time.Hour, func() { b.do(func(*sim.Machine) {}) })
	t.Cleanup(func() {
		b.do(func(m *sim.Machine) {
			m.Close()
			b.machine = nil
		})
	})
	return b
}

func (b *simBoard) receive(p []byte) { b.do(func(m *sim.Machine) { m.Write(p) }) }

// do brings the machine up to the present, and calls f.
func (b *simBoard) do(f func(*sim.Machine)) {
	b.lock.Lock()
	defer b.lock.Unlock()
	if b.machine == nil {
		return
	}
	now := time.Since(b.start)
	for more := true; more; more = b.machine.Now() < now {
		if reply := b.machine.Step(now); len(reply) > 0 {
			b.say(string(reply))
		}
	}
	f(b.machine)
	if b.machine == nil || b.machine.Next() == sim.Never {
		b.alarm.Stop()
	} else {
		b.alarm.Reset(max(b.machine.Next()-now, time.Microsecond))
	}
}

func (b *simBoard) state() (state sim.State) {
	b.do(func(m *sim.Machine) { state = m.State() })
	return state
}

func (b *simBoard) ran() (record sim.Record) {
	b.do(func(*sim.Machine) {
		record = sim.Record{Commands: slices.Clone(b.record.Commands), Moves: slices.Clone(b.record.Moves)}
	})
	return record
}

// rig is a running daemon, and what it has announced.
type rig struct {
	*Daemon
	t      *testing.T
	events <-chan status.Event
	closed bool
}

func startDaemon(t *testing.T, stateDir string, open func() plug, flags ...string) *rig {
	t.Helper()
	var cli struct {
		Link    config.Link    `embed:""`
		Machine config.Machine `embed:""`
	}
	if _, err := kong.Must(&cli, config.Vars()).Parse(append([]string{"--device=/dev/board", "--state", stateDir}, flags...)); err != nil {
		t.Fatal(err)
	}
	d, err := New(t.Context(), Config{Config: runner.Config{Link: cli.Link, Machine: cli.Machine}, Open: func(context.Context) (device.Port, error) { return open(), nil }}, zerolog.Nop())
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Daemon: d, t: t, events: d.Subscribe(t.Context())}
	t.Cleanup(func() { _ = r.close() })
	d.Run()
	_ = d.AwaitController(t.Context()) // some tests start with one that is halted
	return r
}

func (r *rig) close() error {
	if r.closed {
		return nil
	}
	r.closed = true
	return r.Close()
}

func (r *rig) connectHost() plug {
	near, far := newPlugs()
	r.Workers.Go(func() { r.serveHost("test", far, nil, nil) })
	return near
}

// send uploads a file and starts it.
func (r *rig) send(content string) error {
	upload, err := r.Upload(r.t.Context(), "part.gcode", strings.NewReader(content))
	if err != nil {
		return err
	}
	return r.Start(upload.ID)
}

// until lets time pass, a tenth of a second at a time.
func (r *rig) until(what string, limit time.Duration, holds func() bool) {
	r.t.Helper()
	start := time.Now()
	for ; !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Since(start) > limit {
			r.t.Fatalf("not within %v: %s; the state is %s", limit, what, testkit.Must(json.Marshal(r.State())))
		}
	}
}

// squares returns a print's lines from its first layer to its last, without a start or an ending.
func squares(layers int) (lines []string) {
	for layer := 1; layer <= layers; layer++ {
		lines = append(lines, fmt.Sprintf("G1 X100 Y100 Z%.1f F6000", 0.2*float64(layer)))
		for _, corner := range []string{"X110 Y100", "X110 Y110", "X100 Y110", "X100 Y100"} {
			lines = append(lines, "G1 "+corner+" E0.4 F1200")
		}
	}
	return lines
}

// inBubble runs a test on a clock of its own. The spare marker goes where nothing outlives the test.
func inBubble(t *testing.T, test func(t *testing.T)) {
	t.Setenv("RUNTIME_DIRECTORY", t.TempDir())
	synctest.Test(t, test)
}
