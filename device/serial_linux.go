package device

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"go.bug.st/serial"
	"golang.org/x/sys/unix"
)

const (
	ptyDirectory = "/dev/pts"
	// resetPulse is how long DTR stays low. The board's reset capacitor needs a few milliseconds.
	resetPulse = 100 * time.Millisecond
)

// Open connects to a controller, at a serial port's path or at tcp://host:port.
func Open(ctx context.Context, name string, baud int) (Port, error) {
	var port Port
	var err error
	if address, ok := strings.CutPrefix(name, "tcp://"); ok {
		port, err = dial(ctx, address)
	} else {
		port, err = openSerial(name, baud)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return port, nil
}

type serialPort struct{ polled }

func openSerial(name string, baud int) (Port, error) {
	path, err := filepath.EvalSymlinks(name)
	if err != nil {
		return nil, explain(name, err)
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&fs.ModeCharDevice == 0 {
		return nil, errors.New("not a serial port")
	}
	// Root is not stopped by TIOCEXCL, and many programs take no lock at all.
	if holder := findHolder(path); holder != "" {
		return nil, fmt.Errorf("%w: %s has it open", ErrBusy, holder)
	}
	file, err := os.OpenFile(path, os.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, explain(path, err)
	}
	port := serialPort{newPolled(file)}
	if err := port.control(func(fd int) error { return claim(fd, path, baud) }); err != nil {
		_ = file.Close()
		return nil, explain(path, err)
	}
	return port, nil
}

// claim locks an open port and sets it up. The serial library does the setting
// up, odd baud rates included, through a descriptor of its own: it would give
// us only blocking reads, and no way to reach HUPCL.
func claim(fd int, path string, baud int) error {
	exclusive, err := unix.IoctlGetUint32(fd, unix.TIOCGEXCL)
	if err != nil {
		return err
	}
	if exclusive != 0 || unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) != nil {
		return unix.EBUSY
	}
	settings, err := unix.IoctlGetTermios(fd, unix.TCGETS)
	if err != nil {
		return err
	}
	// With HUPCL, closing drops DTR, and the next open resets the board in the middle of its print.
	settings.Cflag &^= unix.HUPCL
	if err := unix.IoctlSetTermios(fd, unix.TCSETS, settings); err != nil {
		return err
	}
	configured, err := serial.Open(path, &serial.Mode{BaudRate: baud})
	if err != nil {
		return fmt.Errorf("setting %d baud: %w", baud, err)
	}
	// On a pty, TIOCEXCL would outlive a crash and lock the next start out.
	if err := configured.Close(); err != nil || isPTY(path) {
		return err
	}
	return unix.IoctlSetInt(fd, unix.TIOCEXCL, 0)
}

func isPTY(path string) bool { return filepath.Dir(path) == ptyDirectory }

// explain turns a system error into one that says what to do.
func explain(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, unix.ENODEV), errors.Is(err, unix.ENXIO):
		return fmt.Errorf("%w; is the controller plugged in and switched on?", ErrMissing)
	case errors.Is(err, unix.EBUSY):
		return fmt.Errorf("%w: another program has locked it", ErrBusy)
	case errors.Is(err, fs.ErrPermission):
		return fmt.Errorf("%w%s", ErrDenied, groupAdvice(path))
	case errors.Is(err, unix.ENOTTY):
		return errors.New("not a serial port")
	}
	return err
}

func groupAdvice(path string) string {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil || stat.Mode&0o060 != 0o060 {
		return ""
	}
	group, err := user.LookupGroupId(strconv.FormatUint(uint64(stat.Gid), 10))
	if err != nil {
		return ""
	}
	return fmt.Sprintf("; add this user to the group %s, and log in again", group.Name)
}

func (p serialPort) Reset() error {
	err := p.control(func(fd int) error {
		if err := unix.IoctlSetPointerInt(fd, unix.TIOCMBIC, unix.TIOCM_DTR); err != nil {
			return err
		}
		time.Sleep(resetPulse)
		return unix.IoctlSetPointerInt(fd, unix.TIOCMBIS, unix.TIOCM_DTR)
	})
	if errors.Is(err, unix.ENOTTY) || errors.Is(err, unix.EINVAL) {
		return ErrNoDTR
	}
	return err
}
