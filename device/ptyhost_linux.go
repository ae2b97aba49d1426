package device

import (
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/unix"

	"gproxy/internal/wait"
)

// ptyHost is one host's stay on a terminal. It has its own descriptor of the
// master, so that nothing it does after Close can reach the next host.
type ptyHost struct {
	polled
	buffer [4096]byte
	unread []byte

	flushed, retracted chan struct{}

	gone   atomic.Bool // the host has closed its end
	once   sync.Once
	closed chan struct{}
}

func newPTYHost(master *os.File) *ptyHost {
	return &ptyHost{polled: newPolled(master), retracted: make(chan struct{}, 1), closed: make(chan struct{})}
}

// fill waits for data. In packet mode each read starts with a status byte, and one that is not zero comes alone.
func (h *ptyHost) fill() error {
	for len(h.unread) == 0 {
		n, err := h.polled.Read(h.buffer[:])
		switch {
		case err != nil && (h.gone.Load() || errors.Is(err, unix.EIO)):
			h.gone.Store(true)
			_ = h.Close()
			return io.EOF
		case err != nil:
			return err
		}
		if h.buffer[0]&unix.TIOCPKT_FLUSHREAD != 0 {
			wait.Wake(h.flushed)
		}
		if h.buffer[0]&unix.TIOCPKT_FLUSHWRITE != 0 {
			wait.Wake(h.retracted)
		}
		h.unread = h.buffer[1:n]
	}
	return nil
}

func (h *ptyHost) Read(p []byte) (int, error) {
	err := h.fill()
	n := copy(p, h.unread)
	h.unread = h.unread[n:]
	return n, err
}

func (h *ptyHost) Write(p []byte) (int, error)    { return h.dropIfGone(p, h.polled.Write) }
func (h *ptyHost) TryWrite(p []byte) (int, error) { return h.dropIfGone(p, h.polled.TryWrite) }

func (h *ptyHost) dropIfGone(p []byte, write func([]byte) (int, error)) (int, error) {
	n, err := write(p)
	if err != nil && (h.gone.Load() || errors.Is(err, unix.EIO)) {
		return len(p), nil
	}
	return n, err
}

func (h *ptyHost) Close() (err error) {
	h.once.Do(func() {
		err = h.polled.Close()
		close(h.closed)
	})
	return err
}
