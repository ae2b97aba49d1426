package sim

import (
	"time"

	"gproxy/gcode"
	"gproxy/geom"
)

const parkMMS = 100

func (m *marlin) trigger(event Event) {
	switch event {
	case Click:
		m.waitingForUser = false
	case ThermalRunaway:
		m.reader.killedFor = "Error:Thermal Runaway, system stopped! Heater_ID: E0"
	case DisplayStop:
		m.waitingForUser, m.waitingForHeat = false, false
		fallthrough
	default:
		m.events.push(event)
	}
}

// handle acts on an event, between two commands.
func (m *marlin) handle(event Event) {
	switch event {
	case Runout:
		m.prompt("FilamentRunout T0")
		m.action("out_of_filament T0")
		m.changeFilament()
	case DisplayPause:
		m.action("pause")
	case DisplayPark:
		m.park()
	case DisplayResume:
		if m.parkedFrom == nil {
			m.action("resume")
		}
		m.unpark()
	case DisplayStop:
		m.sd.printing, m.parkedFrom = false, nil
		m.stepper.excuse()
		m.action("cancel")
	default:
	}
}

// pauseCommand runs the commands that wait for the user, and reports whether c is one.
func (m *marlin) pauseCommand(c *marlinCommand) bool {
	switch c.code {
	case gcode.M, gcode.M | 1: // M0 and M1
		m.synchronize()
		m.prompt(c.code.String()+" Stop", "Continue")
		m.waitForUser()
	case gcode.M | 125, gcode.M | 600:
		m.changeFilament()
	default:
		return false
	}
	return true
}

func (m *marlin) changeFilament() {
	m.park()
	m.reportPosition()
	m.printf("echo:Insert filament and send M108\n")
	m.prompt("Nozzle Parked", "Continue")
	m.waitForUser()
	m.dwell(3 * time.Second) // loading and purging
	if m.Build.HostActions {
		m.prompt("Paused", "PurgeMore", "Continue")
		m.waitForUser()
		m.action("prompt_end")
	}
	m.unpark()
}

func (m *marlin) waitForUser() {
	m.activity, m.waitingForUser = pausedForUser, true
	m.waitWhile(func() bool { return m.waitingForUser }, Never)
	m.activity = processing
}

func (m *marlin) park() {
	if m.parkedFrom != nil {
		return
	}
	m.action("paused")
	m.synchronize()
	from := m.motion.position
	m.parkedFrom = &from
	m.travel(geom.Point{X: 10, Y: 190, Z: from.Z + 2})
}

func (m *marlin) unpark() {
	if m.parkedFrom == nil {
		return
	}
	m.travel(*m.parkedFrom)
	m.parkedFrom = nil
	m.action("resumed")
}

func (m *marlin) travel(to geom.Point) {
	m.plan(block{Move: Move{To: to, FeedMMS: parkMMS}, own: true})
	m.synchronize()
}

func (m *marlin) action(text string) {
	if m.Build.HostActions {
		m.printf("//action:%s\n", text)
	}
}

func (m *marlin) prompt(text string, buttons ...string) {
	m.action("prompt_end")
	m.action("prompt_begin " + text)
	for _, button := range buttons {
		m.action("prompt_button " + button)
	}
	m.action("prompt_show")
}
