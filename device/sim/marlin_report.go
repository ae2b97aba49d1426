package sim

import (
	"fmt"
	"math"
)

const (
	marlinStepsXY = 80 // a millimetre
	marlinStepsZ  = 400
)

func (m *marlin) printLines(lines ...string) {
	for _, line := range lines {
		m.printf("%s\n", line)
	}
}

func (m *marlin) greet() {
	m.printLines("start", " External Reset", "Marlin "+m.Build.Version,
		"echo: Last Updated: simulated | Author: (none)", "echo: Compiled: simulated",
		"echo: Free Memory: 5661  PlannerBufferBytes: 1136", "echo:Hardcoded Default Settings Loaded")
	m.reportSettings()
}

func (m *marlin) reportFirmware() {
	m.printf("FIRMWARE_NAME:Marlin %s (simulated) SOURCE_CODE_URL:github.com/MarlinFirmware/Marlin "+
		"PROTOCOL_VERSION:1.0 MACHINE_TYPE:3D Printer EXTRUDER_COUNT:1\n", m.Build.Version)
	for _, capability := range []struct {
		name string
		has  bool
	}{
		{"BINARY_FILE_TRANSFER", false},
		{"AUTOREPORT_POS", false},
		{"AUTOREPORT_TEMP", true},
		{"EMERGENCY_PARSER", m.Build.EmergencyParser},
		{"HOST_ACTION_COMMANDS", m.Build.HostActions},
		{"PROMPT_SUPPORT", m.Build.HostActions},
		{"SDCARD", m.Build.SDCard},
		{"THERMAL_PROTECTION", true},
		{"ARCS", true},
		{"MEATPACK", m.Build.MeatPack},
	} {
		m.printf("Cap:%s:%d\n", capability.name, digit(capability.has))
	}
}

func digit(on bool) int {
	if on {
		return 1
	}
	return 0
}

// reportPosition gives the end of the last planned move, not where the motors are.
func (m *marlin) reportPosition() {
	motors := m.motion.position
	p := motors.Sub(m.motion.origin)
	m.printf("X:%.2f Y:%.2f Z:%.2f E:%.2f Count X:%d Y:%d Z:%d\n", p.X, p.Y, p.Z, m.motion.eMM,
		int64(math.Round(motors.X*marlinStepsXY)), int64(math.Round(motors.Y*marlinStepsXY)), int64(math.Round(motors.Z*marlinStepsZ)))
}

func (m *marlin) reportSettings() {
	for _, setting := range [][2]string{
		{"Linear Units", "G21 ; (mm)"},
		{"Temperature Units", "M149 C ; Units in Celsius"},
		{"Filament settings (Disabled)", "M200 S0 D1.75"},
		{"Steps per unit", fmt.Sprintf("M92 X%[1]d.00 Y%[1]d.00 Z%d.00 E93.00", marlinStepsXY, marlinStepsZ)},
		{"Max feedrates (units/s)", m.motion.setting(203)},
		{"Max Acceleration (units/s2)", m.motion.setting(201)},
		{"Acceleration (units/s2) (P<print-accel> R<retract-accel> T<travel-accel>)", m.motion.setting(204)},
		{"Advanced (B<min_segment_time_us> S<min_feedrate> T<min_travel_feedrate> J<junc_dev>)", m.motion.setting(205)},
		{"Home offset", "M206 X0.00 Y0.00 Z0.00"},
		{"Hotend PID", "M301 P21.73 I1.54 D76.55"},
	} {
		m.printLines("echo:; "+setting[0]+":", "echo:  "+setting[1])
	}
}
