package klipper

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"gproxy/device/moonraker"
	"gproxy/internal/receipts"
	"gproxy/internal/runner"
	"gproxy/internal/status"
	"gproxy/internal/wait"
)

const retryEvery = time.Second

func (m *Machine) stayConnected(ctx context.Context) {
	for {
		err := m.client.Watch(ctx, func(s moonraker.Status) { m.locked(func() { m.take(s) }) })
		if err != nil && ctx.Err() == nil {
			m.locked(func() { m.lose(err) })
		}
		if !wait.Sleep(ctx, retryEvery) {
			return
		}
	}
}

// lose leaves the print open: Klipper goes on without Moonraker, and says what happened when it is back.
func (m *Machine) lose(err error) {
	why := status.Printable(Explain(m.Config.Link.Device, err).Error())
	switch refused := errors.Is(err, moonraker.ErrUnauthorized); {
	case refused && why != m.outage:
		m.alarm(status.EventDisconnected, "%s", why)
		m.outage = why
	case m.outage == "":
		m.Tell(status.EventDisconnected, "%s; gproxy keeps trying", why)
		m.outage = why
	}
	m.tracker.link = lost
}

// take acts on one of Klipper's reports.
func (m *Machine) take(s moonraker.Status) {
	was := m.tracker.link
	var changes []change
	if m.unfinished != nil && linkOf(s.Klipper.State) == ready {
		if !isAbout(m.unfinished, &s) {
			m.unfinished = nil
		} else if hasEnded(&s) {
			changes = append(changes, m.tracker.begin(&s))
		}
	}
	changes = append(changes, m.tracker.step(s)...)
	if m.tracker.link != was {
		m.announceLink(&s)
	}
	for _, c := range changes {
		m.announce(c, &s)
	}
	if p := m.tracker.print; p != nil {
		m.follower.reach(*p)
	}
}

func (m *Machine) announceLink(s *moonraker.Status) {
	switch m.tracker.link {
	case ready:
		if m.problem == m.outage {
			m.problem = ""
		}
		m.outage = ""
		m.Tell(status.EventConnected, "%s runs %s", m.Config.Link.Device, firmware(s))
	case halted:
		m.alarm(status.EventControllerError, "Klipper has stopped: %s; when that is mended, run gproxy reset", firstLine(s.Klipper.Message))
		m.outage = m.problem
	}
}

func firmware(s *moonraker.Status) string { return status.Printable("Klipper " + s.Klipper.Version) }

func (m *Machine) announce(c change, s *moonraker.Status) {
	const freshS = 5
	switch name := status.Printable(c.print.name); c.what {
	case began:
		m.problem, m.follower = "", m.newFollower(c.print, s)
		if c.print.elapsedS < freshS && m.unfinished == nil {
			m.Tell(status.EventJobStarted, "%s started", name)
		} else {
			m.Tell(status.EventJobStarted, "%s started %v ago, and gproxy has picked it up", name, time.Since(m.follower.record.started).Round(time.Second))
		}
		m.sent, m.unfinished = nil, nil
		m.followers.Go(m.follower.run)
	case stood:
		m.Tell(status.EventPaused, "%s is paused", name)
	case resumed:
		m.Tell(status.EventResumed, "%s goes on", name)
	case ended:
		m.follower.reach(c.print)
		m.announceEnding(name, &c.print, s)
	}
}

func (m *Machine) announceEnding(name string, p *printRun, s *moonraker.Status) {
	switch why := status.Because(p.why); p.ending {
	case receipts.Done:
		m.Tell(status.EventJobDone, "%s is done after %v", name, time.Duration(p.elapsedS)*time.Second)
		return
	case receipts.Cancelled:
		m.Tell(status.EventJobCancelled, "%s was cancelled%s", name, why)
	default:
		m.alarm(status.EventJobFailed, "%s failed%s", name, why)
	}
	if m.tracker.status() == status.Idle && isHeated(s) {
		m.Warn("the heaters are still on, until the command cool or Klipper's idle timeout")
	}
}

func isHeated(s *moonraker.Status) bool {
	for _, heater := range s.Heaters {
		if heater.TargetC > 0 {
			return true
		}
	}
	return false
}

// await returns once done, which is called with the lock, says so, or the time is up.
func (m *Machine) await(ctx context.Context, timeout time.Duration, done func() bool) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for {
		changed := m.Changed()
		m.mu.Lock()
		isDone := done()
		m.mu.Unlock()
		if isDone {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// AwaitController implements runner.Runner.
func (m *Machine) AwaitController(ctx context.Context) (err error) {
	// For a moment of each restart, Klipper is not even connected.
	m.await(ctx, 3*retryEvery, func() bool { return m.tracker.link != lost })
	m.await(ctx, runner.ConnectTimeout, func() bool {
		err = m.checkReady()
		return m.tracker.link != connecting
	})
	return cmp.Or(ctx.Err(), err)
}

// checkReady needs the lock.
func (m *Machine) checkReady() error {
	switch m.tracker.link {
	case ready:
		return nil
	case connecting:
		return fmt.Errorf("Klipper at %s is still starting", m.Config.Link.Device) //nolint:staticcheck // a name
	}
	return errors.New(m.outage)
}
