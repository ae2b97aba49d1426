package stream

// act obeys a host action. "pause" and "resume" are requests to the host, which for a file is gproxy.
func (s *Session) act(verb []byte) {
	switch string(verb) {
	case "paused":
		s.paused()
	case "pause":
		if s.job.running {
			s.notify(PauseRequested, "")
		}
	case "resume":
		if s.job.running && !s.hold.paused {
			s.notify(ResumeRequested, "")
		}
		s.resumed()
	case "resumed":
		s.resumed()
	case "cancel":
		s.setPrintingSD(false)
		s.cancel("the job was cancelled at the printer")
	}
}

func (s *Session) paused() {
	if s.hold.paused {
		return
	}
	s.notify(Paused, "")
	s.intake.lose()
	if (s.printer.askedToPause || s.printer.printingSD) && s.hold.ahead() == 0 {
		// Nothing is held, and the next move is a jog.
		s.printer.askedToPause = false
		s.hold.jogging = true
		return
	}
	s.hold.paused = true
	// The host needs its ok before it can ask for temperatures, or resume.
	if s.hold.ledger.size > 0 && s.hold.ledger.at(0).early {
		s.reply(s.hold.ledger.at(0))
	}
}

func (s *Session) resumed() {
	if s.hold.paused || s.hold.jogging {
		s.hold.paused, s.hold.jogging = false, false
		s.notify(Resumed, "")
	}
}

func (s *Session) cancel(reason string) {
	s.discard(isJobWork, reason)
	s.hold.paused, s.hold.jogging = false, false
	s.notify(Cancelled, reason)
}
