package stream

import "errors"

// SetLimits gives the machine's highest speed and acceleration, or 0 for
// unknown. They keep a second of held motion from really being ten.
func (s *Session) SetLimits(speedMMS, accelMMS2 float64) {
	s.intake.pace.maxSpeedMMS, s.intake.pace.accelMMS2 = speedMMS, accelMMS2
}

// Queue sends commands after those held. They bypass the rewriter, and the host sees no ok for them.
func (s *Session) Queue(commands ...string) { s.inject(commands, s.hold.push) }

// Interject is Queue, but ahead of the commands held, and also during a pause.
func (s *Session) Interject(commands ...string) { s.inject(commands, s.hold.pushExpress) }

func (s *Session) inject(commands []string, push func(*command)) {
	if !s.proxying() {
		return
	}
	for _, text := range commands {
		push(s.intake.own(text, fromOwner))
	}
	s.step()
}

// Drain queues a command that is acknowledged only when all motion has ended.
func (s *Session) Drain() { s.Queue(s.id.dialect.Drain) }

// Restore queues the lines that undo the rewriter's changes to the feed and the fan.
func (s *Session) Restore() {
	if s.proxying() {
		s.intake.restore()
		s.step()
	}
}

// Hold stops the feed, or lets it go on, also after a pause by the firmware.
// GRBL stops at once; Marlin finishes the moves that it has planned.
func (s *Session) Hold(on bool) {
	switch {
	case !s.proxying():
		return
	case s.grbl != nil && s.grbl.aborting:
	case s.grbl != nil && on:
		s.grbl.realtime(feedHold)
	case s.grbl != nil:
		s.grbl.realtime(cycleStart)
	case on:
		s.hold.stopped = true
	default:
		s.hold.stopped = false
		s.resumed()
	}
	s.step()
}

// Discard drops the moves and heating commands that are held, and ends a
// file's job with ErrCancelled. The controller finishes what it has.
func (s *Session) Discard() {
	if s.proxying() {
		s.discardFor(isJobWork, ErrCancelled)
		s.hold.paused, s.hold.stopped = false, false
		s.step()
	}
}

// Abort is Discard, and on GRBL also empties the controller: it holds the
// feed, waits for the machine to stand, and resets. That keeps the position and loses G92.
func (s *Session) Abort() {
	if s.Discard(); s.proxying() && s.grbl != nil {
		s.grbl.abort()
	}
}

// EmergencyStop sends M112, or GRBL's soft reset, ahead of everything, and drops all that is held.
func (s *Session) EmergencyStop() {
	const reason, repeats = "emergency stop", 2
	switch {
	case s.phase == Detached || s.relaying():
		return
	case s.grbl != nil:
		s.notify(EmergencyStopped, "")
		s.softReset(ErrCancelled)
		return
	case s.marlin != nil:
		s.marlin.sendBare([]byte("M112"))
	case s.phase == Halted:
		// It may only have stopped taking moves.
		s.send("M112\n")
		return
	default:
		s.send(erase + "M112\n")
	}
	s.notify(EmergencyStopped, "")
	s.halt(reason, repeats)
}

// Stop begins a shutdown: it takes no more lines from the host, discards what
// is held and erases a staged move. Wait for Quiet before closing the port.
func (s *Session) Stop() {
	s.stopping = true
	s.host.backlog = nil
	// An ok would tell the host that a discarded line has run.
	s.hold.forgive()
	s.hold.discard(func(c *command) bool {
		return c.class == barrier && !c.stored && c.from == fromHost && !setsHeater(c.code)
	})
	s.Discard()
}

// discard drops held commands, and ends a file's job.
func (s *Session) discard(unwanted func(*command) bool, reason string) {
	s.discardFor(unwanted, errors.New(reason))
}

func (s *Session) discardFor(unwanted func(*command) bool, cause error) {
	if s.job.running {
		s.job.stop(cause)
		picked := unwanted
		unwanted = func(c *command) bool { return picked(c) || c.from == fromFile && isJobWork(c) }
	}
	s.hold.discard(unwanted)
	s.link.withdraw(unwanted)
	s.intake.lose()
	if s.marlin != nil {
		s.intake.restore()
	} else {
		s.hold.confident = false
	}
}
