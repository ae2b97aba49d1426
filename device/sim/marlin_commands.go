package sim

import (
	"slices"
	"strings"

	"gproxy/gcode"
)

// marlinSilent are the commands that a typical build accepts, and that change nothing simulated here.
var marlinSilent = []gcode.Code{
	gcode.G | 10, gcode.G | 11, gcode.G | 17, gcode.M | 17, gcode.M | 73, gcode.M | 75, gcode.M | 76, gcode.M | 77,
	gcode.M | 92, gcode.M | 117, gcode.M | 200, gcode.M | 206, gcode.M | 211, gcode.M | 300, gcode.M | 301,
	gcode.M | 420, gcode.M | 486, gcode.M | 500, gcode.M | 900, gcode.M | 999, gcode.T,
}

func (m *marlin) execute(line marlinLine) {
	m.compute(m.CPU.Command)
	c := parseMarlin(line.text)
	if m.sd.saving != "" {
		m.save(&c)
	} else {
		m.ran(c.text)
		if c.code == gcode.M|105 {
			m.printf("ok%s\n", m.temperatureReport())
			return
		}
		m.dispatch(&c)
	}
	if !line.fromSD {
		m.acknowledge(c.number)
	}
}

func (m *marlin) acknowledge(number string) {
	if !m.Build.AdvancedOK {
		m.printf("ok\n")
		return
	}
	if number != "" {
		number = " " + number
	}
	m.printf("ok%s P%d B%d\n", number, m.Limits.PlannerBlocks-m.stepper.blocks(), m.Build.QueueLines-m.queue.len())
}

func (m *marlin) dispatch(c *marlinCommand) {
	switch {
	case m.motionCommand(c), m.limitCommand(c), m.heatCommand(c), m.hostCommand(c), m.pauseCommand(c):
	case m.Build.SDCard && m.cardCommand(c):
	case slices.Contains(marlinSilent, c.code):
	case c.code.Letter() == gcode.T:
		m.printf("echo:%v Invalid extruder\n", c.code)
	default:
		m.printf("echo:Unknown command: \"%s\"\n", c.text)
	}
}

// hostCommand runs the commands that concern the link, and reports whether c is one.
func (m *marlin) hostCommand(c *marlinCommand) bool {
	switch c.code {
	case gcode.M | 108, gcode.M | 112, gcode.M | 410, gcode.M | 876:
		if !m.Build.EmergencyParser {
			m.emergency(c.code.String())
			m.obeyEmergency()
		}
	case gcode.M | 110:
		m.reader.lastNumber = int(int32(c.or('N', float64(m.reader.lastNumber))))
	case gcode.M | 113:
		if !c.has("S") {
			m.printf("echo:M113 S%.0f\n", m.keepalive.every.Seconds())
		}
		m.keepalive.every = duration(float64(int(min(c.or('S', m.keepalive.every.Seconds()), 60))))
	case gcode.M | 114:
		m.reportPosition()
	case gcode.M | 115:
		m.reportFirmware()
	case gcode.M | 118:
		m.printf("%s\r\n", withPrefix(c.rest))
	case gcode.M | 119:
		m.printLines("Reporting endstop status", "x_min: open", "y_min: open", "z_min: open")
	case gcode.M | 503:
		m.reportSettings()
	default:
		return false
	}
	return true
}

// withPrefix resolves M118's options.
func withPrefix(message string) string {
	if text, ok := strings.CutPrefix(message, "E1 "); ok {
		return "echo:" + text
	}
	if text, ok := strings.CutPrefix(message, "A1 "); ok {
		return "//" + text
	}
	return message
}
