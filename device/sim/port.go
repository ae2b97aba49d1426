package sim

import (
	"bytes"
	"fmt"
	"os"
	"sync"
	"time"
)

const (
	// MaxSpeed keeps the virtual clock from overflowing within ten days.
	MaxSpeed = 10000
	// driverBytes is how far a writer may get ahead of the wire, as with a serial driver's buffer.
	driverBytes = 4096
)

// Port is a Machine in real time, as a serial port. The machine runs inside
// Read and Write, so one at rest costs nothing. It is safe for one reader and
// any number of other callers, and Config's callbacks are never concurrent.
type Port struct {
	speed float64
	start time.Time
	alarm *alarm

	mu      sync.Mutex
	machine *Machine
	unread  bytes.Buffer
	closed  bool
}

// Open switches on a machine whose clock runs speed times faster than the real one.
func Open(config Config, speed float64) (*Port, error) {
	if !(speed > 0 && speed <= MaxSpeed) {
		return nil, fmt.Errorf("simulator speed is %g, want above 0 and at most %d", speed, MaxSpeed)
	}
	alarm, err := newAlarm()
	if err != nil {
		return nil, fmt.Errorf("simulator clock: %w", err)
	}
	return &Port{speed: speed, start: time.Now(), alarm: alarm, machine: New(config)}, nil
}

// Do brings the machine up to the present and calls f, while nothing else can use it.
func (p *Port) Do(f func(*Machine)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.catchUp()
	f(p.machine)
	if p.unread.Len() > 0 {
		p.alarm.set(0)
	} else {
		p.setAlarm()
	}
}

func (p *Port) catchUp() {
	now := time.Duration(float64(time.Since(p.start)) * p.speed)
	for !p.closed {
		p.unread.Write(p.machine.Step(now))
		if p.machine.Now() >= now {
			return
		}
	}
}

func (p *Port) setAlarm() {
	next := p.machine.Next()
	if next != Never {
		next = p.untilVirtual(next)
	}
	p.alarm.set(next)
}

func (p *Port) untilVirtual(at time.Duration) time.Duration {
	return time.Duration(float64(at)/p.speed) - time.Since(p.start)
}

// Read blocks until the machine has said something.
func (p *Port) Read(buffer []byte) (int, error) {
	for {
		if n, err := p.tryRead(buffer); n > 0 || err != nil || len(buffer) == 0 {
			return n, err
		}
		p.alarm.wait()
	}
}

func (p *Port) tryRead(buffer []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return 0, os.ErrClosed
	}
	p.catchUp()
	if p.unread.Len() > 0 {
		return p.unread.Read(buffer)
	}
	p.setAlarm()
	return 0, nil
}

// Write puts data on the wire.
func (p *Port) Write(data []byte) (n int, err error) {
	var ahead time.Duration
	p.Do(func(m *Machine) {
		if p.closed {
			err = os.ErrClosed
			return
		}
		m.Write(data)
		wire := &m.board.toBoard
		n, ahead = len(data), p.untilVirtual(wire.freeAt-driverBytes*wire.byteTime)
	})
	time.Sleep(ahead)
	return n, err
}

// Reset resets the board, as a pulse on a real port's DTR does.
func (p *Port) Reset() (err error) {
	p.Do(func(m *Machine) {
		if p.closed {
			err = os.ErrClosed
			return
		}
		m.Reset()
	})
	return err
}

// Close switches the machine off, and ends a Read.
func (p *Port) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.catchUp()
		p.closed = true
		p.machine.Close()
		p.alarm.close()
	}
	return nil
}
