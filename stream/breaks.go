package stream

import (
	"errors"
	"time"

	"gproxy/gcode/dialect"
)

// midJob reports whether something was being streamed a moment ago.
func (s *Session) midJob() bool {
	const pauseBetweenMoves = 5 * time.Second
	return s.phase == Ready && (s.job.running || s.hold.ledger.size > 0 || s.hold.ahead() > 0 || s.hold.gated() ||
		s.host.movedAt > 0 && s.now-s.host.movedAt < pauseBetweenMoves)
}

// breakJob drops everything, and makes sure that the rest of a job under way does not follow.
func (s *Session) breakJob(reason string) {
	// A host that numbers its lines ends a job with M110, so until then it may only be paused.
	h := &s.host
	if h.attached && !s.job.running && (s.hold.ledger.size > 0 || h.movedAt > 0 && (h.sequence.numbering || s.midJob())) {
		s.host.refuse(s.id.dialect, reason)
	}
	s.job.stop(errors.New(reason))
	s.hold.clear()
	s.host.keepAlive, s.host.movedAt = 0, 0
}

func (s *Session) failed(reason string) {
	if s.phase == Ready {
		s.notify(LinkFailed, reason)
		s.tellBroken(reason)
		s.host.movedAt = s.now
	} else {
		s.notify(Warning, "connecting again: "+reason)
	}
	if s.grbl != nil && s.phase == Ready {
		s.grbl.realtime(feedHold)
	}
	s.printer.coolDown = s.printer.coolDown || s.printer.cooling
	s.breakJob(reason)
	s.identifyAgain().start()
}

func (s *Session) restarted() {
	const reason = "the controller restarted"
	if s.phase != Connecting {
		s.notify(ControllerReset, reason)
		if s.id.dialect.Family == dialect.FamilyMarlin {
			s.tell("start")
		}
	}
	s.breakJob(reason)
	s.host.sequence.mayStartOver()
	s.setPrintingSD(false)
	s.printer.cooling = false
	s.identifyAgain().boot()
}

func (s *Session) halted(reason string) {
	s.tell(reason)
	s.halt(reason, 0)
}

// halt leaves the controller alone until it restarts, except to send M112 so many times more.
func (s *Session) halt(reason string, repeats int) {
	if s.marlin != nil && s.marlin.staged {
		s.send(erase)
	}
	if s.phase != Halted {
		s.notify(ControllerHalted, reason)
	}
	s.breakJob(reason)
	s.setPrintingSD(false)
	s.printer.cooling = false
	s.use(newHaltedLink(s, repeats), Halted)
}
