package stream

import (
	"errors"
	"fmt"

	"gproxy/gcode"
)

// Why a job cannot start, or has ended early.
var (
	ErrNotReady  = errors.New("the controller is not connected, or is halted")
	ErrRelaying  = errors.New("files cannot be sent in relay mode")
	ErrBusy      = errors.New("the machine is running another job")
	ErrCancelled = errors.New("the job was cancelled")
)

// job is a file that the session's owner streams in place of a host.
type job struct {
	running bool
	ended   bool // its last line has been pushed
	err     error
	line    gcode.Line
}

func (j *job) stop(cause error) {
	if j.running {
		j.running, j.err = false, cause
	}
}

// BeginJob starts a file. Until it ends, a host may only ask and stop.
func (s *Session) BeginJob() error {
	switch {
	case s.relaying():
		return ErrRelaying
	case s.Phase() != Ready || s.stopping:
		return ErrNotReady
	case s.job.running || s.printer.printingSD || s.intake.storing || s.hold.gated() || s.hold.ahead() > 0:
		return ErrBusy
	}
	s.job.running, s.job.ended, s.job.err = true, false, nil
	clear(s.printer.unknown)
	return nil
}

// Room reports whether the job's next line should be pushed.
func (s *Session) Room() bool { return s.job.running && !s.job.ended && s.hold.hasRoom() }

// Push takes the job's next line, with or without its ending. Once the job has stopped it does nothing.
func (s *Session) Push(raw []byte) {
	if !s.job.running || s.job.ended {
		return
	}
	l := &s.job.line
	l.Parse(raw)
	if l.Code == codeM|110 || string(l.Command()) == "%" {
		return
	}
	if problem := s.unsendable(l); problem != "" {
		s.discard(isJobWork, fmt.Sprintf("%.80q %s", l.Command(), problem))
	} else {
		s.printer.commanded(s, s.intake.admit(l, fromFile, false), l)
	}
	s.step()
}

func (s *Session) unsendable(l *gcode.Line) string {
	command := l.Command()
	switch {
	case len(command) > maxLineBytes:
		return "is too long"
	case hasControlBytes(command):
		return "holds control bytes"
	case s.grbl == nil && l.Code == codeM|28 && isBinaryUpload(l):
		return "starts a binary transfer"
	case s.grbl != nil && holdsRealtime(l):
		return "holds a character that GRBL would obey at once"
	}
	return ""
}

// EndJob says that the last line has been pushed.
func (s *Session) EndJob() {
	if s.job.running {
		s.job.ended = true
		s.Restore()
	}
}

// Job reports whether the job is over: every line acknowledged, or stopped by err.
func (s *Session) Job() (done bool, err error) { return !s.job.running, s.job.err }
