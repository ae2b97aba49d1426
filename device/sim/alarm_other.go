//go:build !linux

package sim

import "time"

// alarm wakes one waiter.
type alarm struct {
	timer  *time.Timer
	closed chan struct{}
}

func newAlarm() (*alarm, error) {
	return &alarm{timer: time.NewTimer(Never), closed: make(chan struct{})}, nil
}

func (a *alarm) set(after time.Duration) { a.timer.Reset(after) }
func (a *alarm) close()                  { close(a.closed) }

func (a *alarm) wait() {
	select {
	case <-a.timer.C:
	case <-a.closed:
	}
}
