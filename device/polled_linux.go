package device

import (
	"cmp"
	"io"
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

type pollable interface {
	io.ReadWriteCloser
	syscall.Conn
}

// polled is a non-blocking file or socket. It takes one Read and one TryWrite at a time.
type polled struct {
	io.ReadWriteCloser
	raw           syscall.RawConn
	reads, writes *transfer
}

func newPolled(file pollable) polled {
	raw, _ := file.SyscallConn() // fails only for a nil file
	return polled{file, raw, newTransfer(unix.SYS_READ), newTransfer(unix.SYS_WRITE)}
}

// transfer is a read or a write that Go's scheduler is not told of, which is safe since it never waits.
// Each one that it is told of wakes its monitor thread, and that costs more than all the rest of a line.
type transfer struct {
	data  []byte
	n     int
	errno syscall.Errno
	// These are made once, so that a line allocates nothing.
	try  func(fd uintptr) (done bool)
	once func(fd uintptr)
}

func newTransfer(call uintptr) *transfer {
	t := &transfer{}
	t.once = func(fd uintptr) { t.try(fd) }
	t.try = func(fd uintptr) bool {
		var n uintptr
		for t.errno = unix.EINTR; t.errno == unix.EINTR; {
			n, _, t.errno = unix.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(t.data))), uintptr(len(t.data)))
		}
		t.n = max(int(n), 0)
		return t.errno != unix.EAGAIN
	}
	return t
}

// control calls f with the descriptor, which stays open meanwhile.
func (p polled) control(f func(fd int) error) (err error) {
	closed := p.raw.Control(func(fd uintptr) { err = f(int(fd)) })
	return cmp.Or(closed, err)
}

func (p polled) Read(data []byte) (int, error) {
	t := p.reads
	t.data = data
	switch err := p.raw.Read(t.try); {
	case err != nil:
		return p.ReadWriteCloser.Read(data) // which words a closed port or a deadline as callers expect
	case t.errno != 0:
		return 0, os.NewSyscallError("read", t.errno)
	case t.n == 0 && len(data) > 0:
		return 0, io.EOF
	}
	return t.n, nil
}

// TryWrite writes what fits, which may be nothing, and never waits.
func (p polled) TryWrite(data []byte) (int, error) {
	t := p.writes
	t.data = data
	switch err := p.raw.Control(t.once); {
	case err != nil:
		return 0, err
	case t.errno != 0 && t.errno != unix.EAGAIN:
		return 0, t.errno
	}
	return t.n, nil
}
