package stream

import (
	"strconv"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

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
	s.Discard()
}

// HeatersOff discards what is held and turns every heater off, breaking a wait
// for temperature. Without a link, that is done on connecting. It leaves an
// SD print alone, and otherwise ends in a HeatersOff notice.
func (s *Session) HeatersOff() {
	switch {
	case s.phase != Ready:
		s.printer.coolDown = true
	case s.marlin == nil:
	case s.printer.printingSD:
		// The print may have ended without a word.
		c := s.intake.own("M27", fromOwner)
		c.after = func() { s.queueHeatersOff(fromOwner) }
		s.hold.pushExpress(c)
	default:
		s.Discard()
		s.coolDown(fromOwner)
	}
	s.step()
}

// coolDown reports whether it has anything to send.
func (s *Session) coolDown(from origin) bool {
	if s.id.dialect.Family != dialect.FamilyMarlin || !s.queueHeatersOff(from) {
		return false
	}
	s.breakWait()
	return true
}

func (s *Session) queueHeatersOff(from origin) bool {
	if s.printer.printingSD {
		return false
	}
	if s.intake.storing {
		s.host.line.Parse([]byte("M29"))
		s.intake.store(&s.host.line, from)
	}
	var c *command
	for _, text := range s.heatersOffCommands() {
		c = s.intake.own(text, from)
		// Behind whatever a discard has left, so that none of it switches a heater on again.
		s.hold.push(c)
	}
	s.printer.cooling = true
	c.after = func() {
		s.printer.cooling = false
		s.notify(HeatersOff, "")
	}
	return true
}

func (s *Session) heatersOffCommands() []string {
	if all := s.id.dialect.HeatersOff; all != "" {
		return []string{all}
	}
	state := &s.intake.state
	commands := []string{"M104 S0", "M140 S0"}
	for tool := range gcode.MaxTools {
		if tool < s.id.extruders && s.id.extruders > 1 || state.NozzleC[tool] > 0 && tool != state.Tool {
			commands = append(commands, "M104 T"+strconv.Itoa(tool)+" S0")
		}
	}
	if state.ChamberC > 0 {
		commands = append(commands, "M141 S0")
	}
	return commands
}

// breakWait sends M108 if the command in flight waits for a heater or for the user.
func (s *Session) breakWait() {
	c := s.marlin.pending()
	if c != nil && !s.id.dialect.NoM108 && (waitsForHeater(c.code) || c.code == codeM|0 || c.code == codeM|1) {
		s.marlin.interrupt([]byte("M108"))
	}
}
