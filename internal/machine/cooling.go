package machine

import (
	"cmp"
	"errors"
	"fmt"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/stream"
)

// cool keeps the promise that gproxy leaves nothing hot that was switched on through it.
func (m *Machine) cool() {
	if m.heat.ours|m.heat.guessed != 0 {
		m.coolAll()
	}
}

func (m *Machine) coolAll() {
	switch {
	case m.heat.phase > coolingDue:
	case m.link.state != ready:
		m.heat.phase = coolingDue
		if m.link.state == relaying && m.host.attached {
			m.out.HangUp = true // gproxy must have the port to itself
		}
	case m.job.isOpen() || m.link.running != 0 || m.card.absent:
		m.switchOffUnlessCardPrints() // the controller is at work for gproxy, and may not answer a question soon
	default:
		m.heat.phase = askingCard
		m.askCard()
	}
}

func (m *Machine) switchOffUnlessCardPrints() {
	m.heat.phase = steady
	if m.card.state == cardPrinting || m.link.dialect.Family != dialect.FamilyMarlin {
		m.heat.disown()
	} else {
		m.switchOff()
	}
}

func (m *Machine) switchOff() {
	if m.heat.phase != switchingOff {
		m.heat.phase = switchingOff
		m.out.sendAhead(cold, m.heat.offCommands(m.link.dialect)...)
	}
}

func (m *Machine) coolOnRequest() error {
	switch {
	case m.draws():
		return errors.New("cool is for printers, and this machine has no heaters")
	case m.card.state == cardPrinting:
		return errCardsOwn
	case m.link.state == relaying && m.host.attached:
		return errors.New("relay mode is a plain pipe, and a host has it: switch the heaters off there")
	case m.link.state == halted:
		return errors.New("the controller is halted: run gproxy reset")
	}
	const why = "its heaters were switched off"
	switch {
	case m.pause.by == byOwner && m.pause.phase == paused: // it heats up again to resume
	case m.job.isFile():
		m.stopJob(receipts.Cancelled, why)
	default:
		m.stopHostsJob(receipts.Cancelled, why)
	}
	m.coolAll()
	return nil
}

// stopHostsJob keeps a print from going on cold.
func (m *Machine) stopHostsJob(how receipts.Ending, why string) {
	m.out.order(abort)
	if m.job.isOpen() {
		m.out.tellHost(Cancel)
		m.out.order(func(s *stream.Session) { s.FailHost(why) })
		m.cool()
		m.endJob(how, why)
	}
}

// watchIdleHeat runs every tick.
func (m *Machine) watchIdleHeat() {
	limit, a := m.config.IdleHeatLimit, &m.activity
	if limit == 0 || m.heat.ours == 0 || m.heat.phase != steady {
		return
	}
	if m.job.isFile() {
		if p := &m.pause; p.by == byOwner && p.phase == paused && m.now-p.since >= limit && m.heat.ours&gcode.Nozzle(m.heat.tool) != 0 && !a.Busy {
			m.out.tell(status.EventWarning, "the nozzle is switched off after %v of pause, and heats up again to resume", limit)
			m.out.sendAhead("", "M104 S0")
		}
		return
	}
	idle := !a.Busy && a.IdleFor >= limit ||
		!m.host.attached && m.link.running.Has(gcode.WaitsForUser|gcode.Pauses) && m.now-m.link.runningAt >= limit
	if idle && a.HostSilentFor >= limit && !m.hostHasReasonToWait() {
		why := fmt.Sprintf("no host has spoken for %v (--idle-heat-limit)", limit)
		m.out.tell(status.EventWarning, "the heaters are being switched off: %s", why)
		m.stopHostsJob(receipts.Failed, why)
		m.cool()
	}
}

// hostHasReasonToWait reports whether a host's silence is no sign that it has died.
func (m *Machine) hostHasReasonToWait() bool {
	return m.host.attached && (m.link.state == relaying || m.pause.by == byFirmware ||
		m.activity.HostListens && (!m.job.isOpen() || m.host.signedOff))
}

// reheatCommands bring back the targets of a print that has been paused, and wait for those that may have cooled.
func (m *Machine) reheatCommands(before targets) []string {
	s := newScript(gcode.NewState(m.link.dialect))
	for i, heater := range each(gcode.AllHeaters &^ gcode.OtherHeaters) {
		before[i] = cmp.Or(m.heat.targets[i], before[i]) // somebody may have chosen another meanwhile
		switch targetC := before[i]; {
		case targetC == 0:
		case heater == gcode.Chamber:
			s.heat(setChamber, targetC)
		case heater == gcode.Bed:
			s.heat(setBed, targetC)
		case i == m.heat.tool:
			s.heat(setNozzle, targetC)
		default:
			s.heatTool(i, targetC)
		}
	}
	wait := func(code gcode.Code, heater gcode.Heaters) {
		if targetC := before.of(heater); targetC != 0 && !m.readings.isAt(heater, targetC, m.now) {
			s.heat(code, targetC)
		}
	}
	wait(awaitBed, gcode.Bed)
	wait(awaitNozzle, gcode.Nozzle(m.heat.tool))
	return s.take()
}
