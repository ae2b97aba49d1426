package device

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// settleTime is how long a silent host must keep the pty open to count. By then
// it has flushed its input, and stty and OctoPrint's trial open have gone.
const settleTime = 100 * time.Millisecond

// errLockedOut means that the last host left TIOCEXCL set, which only a new pty cures.
var errLockedOut = errors.New("the pty was left exclusive")

// terminal is one pty. Its slave is not kept open, so that the master reads EIO
// exactly when no host has it; inotify says when to look again.
type terminal struct {
	path   string
	master int
	raw    *unix.Termios
	opens  *os.File
}

// newTerminal makes the pty itself. creack/pty hands the kernel a stack address
// that can move, and then takes /dev/pts/0, someone else's, for the new one.
func newTerminal() (*terminal, error) {
	master, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, &os.PathError{Op: "open", Path: "/dev/ptmx", Err: err}
	}
	t := &terminal{master: master}
	for _, step := range []func() error{t.unlock, t.configure, t.share, t.watch} {
		if err := step(); err != nil {
			t.close()
			return nil, err
		}
	}
	return t, nil
}

func (t *terminal) unlock() error {
	number, err := unix.IoctlGetUint32(t.master, unix.TIOCGPTN)
	t.path = fmt.Sprintf("%s/%d", ptyDirectory, number)
	return errors.Join(err, unix.IoctlSetPointerInt(t.master, unix.TIOCSPTLCK, 0))
}

func (t *terminal) configure() (err error) {
	// A new pty would echo our replies back as commands.
	_, err = term.MakeRaw(t.master)
	if err != nil {
		return err
	}
	t.raw, err = unix.IoctlGetTermios(t.master, unix.TCGETS)
	// Packet mode shows the host's flushes.
	return errors.Join(err, unix.IoctlSetPointerInt(t.master, unix.TIOCPKT, 1))
}

// share opens the pty to the group that may use real serial ports, if we are in it.
// Until its slave has been opened and closed once, a master does not show as vacant.
func (t *terminal) share() error {
	slave, err := os.OpenFile(t.path, os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		return err
	}
	defer slave.Close()
	if group, err := user.LookupGroup("dialout"); err == nil {
		if gid, err := strconv.Atoi(group.Gid); err == nil && slave.Chown(-1, gid) == nil {
			return slave.Chmod(0o660)
		}
	}
	return slave.Chmod(0o600)
}

func (t *terminal) watch() error {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return os.NewSyscallError("inotify_init", err)
	}
	t.opens = os.NewFile(uintptr(fd), "inotify")
	_, err = unix.InotifyAddWatch(fd, t.path, unix.IN_OPEN)
	return os.NewSyscallError("inotify_add_watch", err)
}

func (t *terminal) close() {
	_ = unix.Close(t.master)
	_ = t.opens.Close()
}

func (t *terminal) vacant() bool {
	state := []unix.PollFd{{Fd: int32(t.master)}}
	_, _ = unix.Poll(state, 0)
	return state[0].Revents&unix.POLLHUP != 0
}

// awaitHost returns when a host has opened the pty and spoken or stayed.
func (t *terminal) awaitHost(ctx context.Context) (*ptyHost, error) {
	defer context.AfterFunc(ctx, func() { _ = t.opens.SetReadDeadline(time.Now()) })()
	var events [4096]byte
	for tidied := false; ctx.Err() == nil; {
		if !tidied {
			if err := t.tidy(); err != nil {
				return nil, err
			}
			// Forget the open that tidy made.
			_ = newPolled(t.opens).control(func(fd int) error { _, err := unix.Read(fd, events[:]); return err })
		} else if _, err := t.opens.Read(events[:]); err != nil {
			return nil, err
		}
		if host, err := t.probe(); !errors.Is(err, io.EOF) {
			return host, err
		}
		tidied = !tidied
	}
	return nil, ctx.Err()
}

// probe returns the host that has the pty, or io.EOF.
func (t *terminal) probe() (*ptyHost, error) {
	fd, err := unix.FcntlInt(uintptr(t.master), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), t.path)
	host := newPTYHost(file)
	_ = file.SetReadDeadline(time.Now().Add(settleTime))
	if err := host.fill(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		_ = file.Close()
		return nil, err
	}
	host.flushed = make(chan struct{}, 1) // there was nothing to lose before now
	return host, file.SetReadDeadline(time.Time{})
}

// tidy undoes what the last host left: its settings, and the replies it did not read.
func (t *terminal) tidy() error {
	if !t.vacant() {
		return nil
	}
	slave, err := unix.Open(t.path, unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	exclusive := errors.Is(err, unix.EBUSY)
	if err == nil {
		flag, _ := unix.IoctlGetUint32(slave, unix.TIOCGEXCL)
		exclusive = flag != 0
		_ = unix.IoctlSetInt(slave, unix.TCFLSH, unix.TCIFLUSH)
		_ = unix.Close(slave)
	}
	switch {
	case !t.vacant():
		return nil
	case exclusive && !t.hasInput():
		return errLockedOut
	}
	return unix.IoctlSetTermios(t.master, unix.TCSETS, t.raw)
}

// hasInput reports whether a host that has gone left commands behind.
func (t *terminal) hasInput() bool {
	waiting, _ := unix.IoctlGetUint32(t.master, unix.TIOCINQ)
	return waiting > 0
}
