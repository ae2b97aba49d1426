package stream

import (
	"strconv"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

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
	if !s.breakWait() && s.stopping && s.marlin.mayBlockLong() {
		// Queued in the controller, they run even if gproxy cannot stay for it.
		for _, text := range s.heatersOffCommands() {
			s.marlin.interrupt([]byte(text))
		}
	}
	return true
}

func (s *Session) queueHeatersOff(from origin) bool {
	if s.printer.printingSD {
		return false
	}
	push := s.hold.pushExpress
	if s.intake.endUpload() {
		push = s.hold.push
	}
	var c *command
	for _, text := range s.heatersOffCommands() {
		c = s.intake.own(text, from)
		push(c)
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
func (s *Session) breakWait() bool {
	c := s.marlin.pending()
	waits := c != nil && !s.id.dialect.NoM108 && (waitsForHeater(c.code) || waitsForUser(c.code))
	if waits {
		s.marlin.interrupt([]byte("M108"))
	}
	return waits
}
