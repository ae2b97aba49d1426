package machine

import (
	"time"

	"gproxy/gcode"
	"gproxy/internal/optional"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
)

// Status returns what the machine is doing, once the link has a controller.
func (m *Machine) Status() status.Status {
	j, asked := &m.job, m.host.request.button
	switch {
	case m.link.state == halted:
		return status.Halted
	case m.link.state == away:
		return status.Connecting
	case m.card.state == cardPrinting:
		return status.PrintingSD
	case j.phase == ending && j.ending != receipts.Done, asked == Cancel && (j.isOpen() || m.isHeating()):
		return status.Cancelling
	case m.pause.phase == paused, m.card.state == cardPaused, j.phase == noJob && m.activity.Held:
		return status.Paused
	case m.pause.phase != notPaused, asked == Pause && j.isOpen():
		return status.Pausing
	case m.isHeating():
		return status.Heating
	case j.phase != noJob && !m.config.Table:
		return status.Printing
	case j.phase != noJob:
		return status.Drawing
	case m.config.Table && m.link.locked:
		return status.NeedsHoming
	}
	return status.Idle
}

// Show fills in the machine's part of a state, whose Status is set. Wall is the time of day at now.
func (m *Machine) Show(state *status.State, now time.Duration, wall time.Time) {
	state.Problem = optional.UnlessZero(m.out.problem)
	t := &state.Temperatures
	t.NozzleC, t.NozzleTargetC = m.reading(gcode.Nozzle(m.heat.tool))
	t.BedC, t.BedTargetC = m.reading(gcode.Bed)
	if m.card.state >= cardPrinting {
		state.Source, state.Position, state.SecondsSaved = new(status.FromCard), status.Position{}, 0
		return
	}
	if m.job.phase != noJob {
		state.Source = new(m.job.source)
	}
	m.progress.show(state, now, wall)
}

func (m *Machine) reading(heater gcode.Heaters) (nowC, targetC *float64) {
	if valueC, read := m.readings.nowC[heater]; read {
		return &valueC, new(m.heat.targets.of(heater))
	}
	return nil, nil
}

// HasJob reports whether a job has begun, and has yet to have its last line.
func (m *Machine) HasJob() bool { return m.job.isOpen() }

// JobName returns the name of the job, if it has one.
func (m *Machine) JobName() string { return m.progress.name }

// WhyEnded returns why the last job was cancelled or has failed, if that is known.
func (m *Machine) WhyEnded() string { return m.job.why }

// Stopping reports whether the last job has yet to come to rest, or the heaters to go off.
func (m *Machine) Stopping() bool {
	return m.link.state == ready && (m.job.phase == ending || m.Cooling())
}

// PrintsByItself reports whether the controller is running a print from its own storage.
func (m *Machine) PrintsByItself() bool { return m.card.state == cardPrinting }

// Parked reports whether gproxy has taken the nozzle off its own print.
func (m *Machine) Parked() bool { return m.pause.park.there != nil }

// Asking reports whether the answer that FileWanted asked for is still to come.
func (m *Machine) Asking() bool { return m.card.asking }

// Locked reports whether GRBL is in alarm.
func (m *Machine) Locked() bool { return m.link.locked }

// Hot is what the next gproxy must know if this one dies.
type Hot struct {
	Heaters gcode.Heaters // that may be on at gproxy's word
	// CardByte is the controller's place in a file that it has open and is not printing, or 0.
	CardByte int
}

// Hot returns that.
func (m *Machine) Hot() Hot {
	hot := Hot{Heaters: m.heat.ours | m.heat.guessed}
	if m.card.state < cardPrinting {
		hot.CardByte = max(m.card.byteRead, 0)
	}
	return hot
}

// Cooling reports whether gproxy is switching the heaters off, or will as soon as it can.
func (m *Machine) Cooling() bool { return m.heat.phase != steady }

// KeepsFan reports whether the job's own fan must not be raised.
func (m *Machine) KeepsFan() bool { return m.fan.chilled }
