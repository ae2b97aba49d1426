// Package device opens both ends of the proxy: the controller's serial port or
// socket, and the pty or socket that hosts connect to. It knows nothing of
// G-code. Every descriptor is non-blocking and waits on Go's poller, which
// costs about half the CPU of a thread blocked in read.
package device

import (
	"errors"
	"io"
	"os"
)

// Why Open or Reset failed.
var (
	ErrMissing = errors.New("no such port")
	ErrBusy    = errors.New("port is busy")
	ErrDenied  = errors.New("permission denied")
	ErrNoDTR   = errors.New("the port has no DTR line to reset the board with")
)

// Same reports whether two names lead to one port.
func Same(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// Port is the connection to a controller. Close ends a Read or Write, and a
// port that is unplugged fails both.
type Port interface {
	io.ReadWriteCloser
	// Reset pulses DTR, which resets a board with a USB-to-serial chip. One with native USB ignores it.
	Reset() error
}

// Listener waits for hosts.
type Listener interface {
	// Accept returns the next host, or net.ErrClosed once the listener is closed.
	Accept() (*Host, error)
	// Addr returns what hosts connect to.
	Addr() string
	Close() error
}

// Host is one host's connection, from its open to its close. Read gives io.EOF
// when the host has gone, and Close hangs up on one that has not.
type Host struct {
	conn
	Name string // the pty's path, or the peer's address
	// Flushed signals that the host has thrown away its input, and so perhaps a greeting.
	// It is nil on TCP.
	Flushed <-chan struct{}
	// Retracted signals that it has thrown away its output. A pty, unlike a cable, may then lose
	// what the host had just written. It is nil on TCP.
	Retracted <-chan struct{}
}

type conn interface {
	io.ReadWriteCloser
	// TryWrite writes what fits, which may be nothing, and never waits.
	TryWrite(p []byte) (int, error)
}
