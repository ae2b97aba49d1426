package sim

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm wakes one waiter. It is a timerfd because Go's own timers can be a
// millisecond late, which is twice the latency being simulated.
type alarm struct {
	fd   int // -1 once closed
	file *os.File
}

func newAlarm() (*alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	return &alarm{fd: fd, file: os.NewFile(uintptr(fd), "timerfd")}, nil
}

func (a *alarm) set(after time.Duration) {
	var spec unix.ItimerSpec // zero disarms
	if after != Never {
		spec.Value = unix.NsecToTimespec(int64(max(after, 1)))
	}
	_ = unix.TimerfdSettime(a.fd, 0, &spec, nil) // fails only once closed
}

func (a *alarm) wait() {
	var expirations [8]byte
	_, _ = a.file.Read(expirations[:]) // likewise
}

func (a *alarm) close() {
	a.fd = -1
	_ = a.file.Close()
}
