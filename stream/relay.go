package stream

import (
	"errors"

	"gproxy/gcode/dialect"
)

// ErrInUse is returned for a change that would disturb a host or a job.
var ErrInUse = errors.New("a host is connected or a job is running; disconnect the host or let the job end first")

// SetRelay makes the session a plain pipe, or a proxy again. The two number
// their lines differently, and a pipe does not know the machine's modes, so
// it cannot be done under a host.
func (s *Session) SetRelay(on bool) error {
	switch {
	case on == s.config.Relay:
		return nil
	case s.host.attached || s.job.running || s.phase == Ready && !s.Quiet():
		return ErrInUse
	}
	s.config.Relay = on
	switch {
	case s.phase == Detached:
	case !on:
		s.identifyAgain().start()
	case s.phase != Connecting:
		s.startRelaying()
	}
	return nil
}

func (s *Session) relaying() bool { return s.link == nil && s.phase == Ready }

func (s *Session) startRelaying() {
	s.use(nil, Ready)
	d := s.config.Dialect
	if d == nil {
		d = dialect.Unknown
	}
	s.notices.push(Notice{Kind: Connected, Text: "not asked in relay mode", Dialect: d})
	s.toController = append(s.toController, s.host.backlog...)
	s.host.backlog, s.host.greeting = nil, 0
}
