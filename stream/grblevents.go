package stream

import (
	"errors"
	"fmt"
)

func (s *Session) softReset(cause error) {
	s.job.stop(cause)
	s.hold.clear()
	s.host.refusal, s.host.untold, s.host.movedAt = "", 0, 0
	s.grbl.reset()
	s.intake.reset(s.id.dialect, false)
}

func (s *Session) stoodStill() { s.softReset(ErrCancelled) }

func (s *Session) heardGRBL(line []byte, during *command) {
	switch {
	case s.phase == Connecting:
		s.collect(line)
	case during == nil || during.from != fromSetup:
		if isGRBLGreeting(line) {
			s.host.greeted, s.host.greeting = true, 0
		}
		// Replies keep their order with the oks before them.
		s.acknowledge()
		s.relay(line)
	}
}

// refused handles GRBL's error for a line.
func (s *Session) refused(c *command, reply []byte) {
	if c.from == fromSetup && s.phase == Connecting {
		return
	}
	if !hasPrefix(reply, "error:") {
		reply = []byte("error:1")
	}
	problem := fmt.Sprintf("%s for %q", reply, c.text)
	s.notify(ControllerError, problem)
	c.reply = append(c.reply[:0], reply...)
	if c.class == move || c.code.Letter() == codeG {
		s.intake.lose()
	}
	switch {
	case c.owed || c.from == fromOwner || s.grbl.locked && c.from == fromHost:
		// An alarm has told the host already.
	case c.from == fromFile && (c.alone || s.grbl.locked):
		s.discard(isAnything, "the controller answered "+problem)
	case c.from == fromFile:
		s.discard(isAnything, "the controller answered "+problem)
		s.grbl.abort()
	default:
		s.retractAcknowledgement(string(reply), problem)
	}
}

func isAnything(*command) bool { return true }

// retractAcknowledgement stops after an error for a line that the host was told is accepted.
// The host gets the error as its next reply, and for every line until it resumes or resets.
func (s *Session) retractAcknowledgement(reply, problem string) {
	h := &s.host
	s.grbl.realtime(feedHold)
	s.tell("[MSG:gproxy: " + problem + ", which had been accepted early; the rest is dropped]")
	s.failWaiting(reply)
	if h.refusal != "" || !h.attached {
		return
	}
	h.refusal = reply
	if s.hold.ledger.size == 0 {
		h.untold = s.after(hostPatience)
		return
	}
	// The line that the host waits for may be in the controller, where the hold would keep its ok.
	if c := s.hold.ledger.at(0); !c.done {
		s.relay([]byte(reply))
		s.hold.settle()
	}
}

// failWaiting drops every command not yet sent, with this reply for those that are owed one.
func (s *Session) failWaiting(reply string) {
	s.hold.discard(func(c *command) bool {
		c.reply = append(c.reply[:0], reply...)
		return true
	})
	s.intake.lose()
}

func (s *Session) alarmed(line []byte) {
	s.heardGRBL(line, nil)
	if s.phase == Connecting || s.grbl.booting {
		return
	}
	s.notify(ControllerError, string(line))
	s.job.stop(errors.New("the controller raised " + string(line)))
	s.failWaiting("error:9")
}
