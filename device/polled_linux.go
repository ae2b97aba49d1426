package device

import (
	"cmp"
	"errors"
	"io"
	"syscall"

	"golang.org/x/sys/unix"
)

type pollable interface {
	io.ReadWriteCloser
	syscall.Conn
}

// polled is a non-blocking file or socket.
type polled struct {
	io.ReadWriteCloser
	raw syscall.RawConn
}

func newPolled(file pollable) polled {
	raw, _ := file.SyscallConn() // fails only for a nil file
	return polled{file, raw}
}

// control calls f with the descriptor, which stays open meanwhile.
func (p polled) control(f func(fd int) error) (err error) {
	closed := p.raw.Control(func(fd uintptr) { err = f(int(fd)) })
	return cmp.Or(closed, err)
}

// TryWrite writes what fits, which may be nothing, and never waits.
func (p polled) TryWrite(data []byte) (n int, err error) {
	err = p.control(func(fd int) (err error) {
		n, err = unix.Write(fd, data)
		return err
	})
	if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
		return 0, nil
	}
	return max(n, 0), err
}
