package stream_test

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"gproxy/device/sim"
	"gproxy/stream"
)

// liveRig is a loop between a simulator in real time and a host on a pipe that has no buffer.
type liveRig struct {
	loop  *stream.Loop
	board *sim.Port
	ran   *sim.Record
	host  net.Conn
	ended chan error // of ServeController
}

func dropEvents(s *stream.Session) time.Duration {
	for more := true; more; {
		_, more = s.NextEvent()
	}
	return 0
}

func newLiveRig(t *testing.T, board sim.Config, phase stream.Phase) *liveRig {
	t.Helper()
	r := &liveRig{ran: board.Record(), ended: make(chan error, 1)}
	var err error
	r.board, err = sim.Open(board, 10)
	if err != nil {
		t.Fatal(err)
	}
	r.loop = stream.NewLoop(stream.NewSession(stream.Config{}), dropEvents)
	r.loop.Do(func(s *stream.Session) { err = s.SetRelay(phase == stream.Relaying) })
	if err != nil {
		t.Fatal(err)
	}
	var served net.Conn
	r.host, served = net.Pipe()
	t.Cleanup(func() {
		r.host.Close()
		r.board.Close()
	})
	if err := r.host.SetDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	go func() { r.ended <- r.loop.ServeController(r.board) }()
	go func() { _ = r.loop.ServeHost(served) }()
	r.until(t, func(s *stream.Session) bool { return s.HostAttached() && s.Phase() == phase })
	return r
}

func (r *liveRig) until(t *testing.T, f func(*stream.Session) bool) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := r.loop.Until(ctx, f); err != nil {
		t.Fatal(err)
	}
}

func (r *liveRig) send(t *testing.T, text string) {
	t.Helper()
	if _, err := io.WriteString(r.host, text); err != nil {
		t.Fatal(err)
	}
}

func TestAHostThatNeverReadsHoldsUpNeitherMotionNorAStop(t *testing.T) {
	r := newLiveRig(t, sim.Marlin(), stream.Ready)
	r.send(t, strings.Join(curve(3000, 0.5, 100, false), "\n")+"\n")
	r.until(t, func(s *stream.Session) bool { return s.Counters().Lines > 200 })
	r.send(t, "M112\n")
	r.until(t, func(*stream.Session) (halted bool) {
		r.board.Do(func(m *sim.Machine) { halted = m.State().Halted })
		return halted
	})
}

func TestAHostThatNeverWaitsLosesNoLine(t *testing.T) {
	const lines = 40000
	board := sim.GRBL()
	board.Baud, board.Latency, board.CPU = 10_000_000, 0, sim.CPU{}
	r := newLiveRig(t, board, stream.Ready)
	go func() { _, _ = io.Copy(io.Discard, r.host) }()
	r.send(t, strings.Repeat("G1 F600\n", lines))
	r.host.Close()
	r.until(t, func(s *stream.Session) bool { return s.Counters().Lines == lines && s.Quiet() })
}

func TestASecondHostAndASecondControllerAreRefused(t *testing.T) {
	r := newLiveRig(t, sim.GRBL(), stream.Ready)
	if err := r.loop.ServeHost(&bytes.Buffer{}); !errors.Is(err, stream.ErrHostAttached) {
		t.Errorf("the host got %v", err)
	}
	if err := r.loop.ServeController(&bytes.Buffer{}); !errors.Is(err, stream.ErrControllerAttached) {
		t.Errorf("the controller got %v", err)
	}
	r.board.Close()
	if err := <-r.ended; err == nil {
		t.Error("a closed port is no error")
	}
	r.until(t, func(s *stream.Session) bool { return s.Phase() == stream.Detached })
}

// emptyPort is a USB port that has gone: always readable, with nothing to read.
type emptyPort struct{ io.Writer }

func (emptyPort) Read([]byte) (int, error) { return 0, nil }

func TestAPortThatIsAlwaysEmptyEndsTheLink(t *testing.T) {
	loop := stream.NewLoop(stream.NewSession(stream.Config{}), dropEvents)
	if err := loop.ServeController(emptyPort{io.Discard}); !errors.Is(err, io.ErrNoProgress) {
		t.Errorf("got %v", err)
	}
}

func TestARelayChangesNoByte(t *testing.T) {
	board := sim.Marlin()
	board.Running = true
	r := newLiveRig(t, board, stream.Relaying)
	r.send(t, "N7 G1 X0.50*0\n")
	reply, err := bufio.NewReader(r.host).ReadString('\n')
	if want := "Error:Line Number is not Last Line Number+1, Last Line: 0\n"; reply != want {
		t.Errorf("got %q and %v, want %q", reply, err, want)
	}
}
