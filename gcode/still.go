package gcode

import (
	"bytes"
	"strings"
)

// stillCommands do not move the machine, so the position stays known across them.
var stillCommands = []string{
	// Klipper
	"SET_VELOCITY_LIMIT", "EXCLUDE_OBJECT*", "SET_PRESSURE_ADVANCE", "SET_PRINT_STATS_INFO",
	"SET_RETRACTION", "SET_INPUT_SHAPER", "SET_FAN_SPEED", "SET_HEATER_TEMPERATURE", "SET_TEMPERATURE_FAN_TARGET",
	"TEMPERATURE_WAIT", "TURN_OFF_HEATERS", "SET_DISPLAY_TEXT", "SET_LED*", "SET_PIN", "SET_GCODE_VARIABLE",
	"SET_FILAMENT_SENSOR", "SET_IDLE_TIMEOUT", "SET_TMC_*", "SET_ACTIVE_SPOOL", "SAVE_GCODE_STATE", "SAVE_VARIABLE",
	"RESPOND", "STATUS", "HELP", "QUERY_*", "GET_*",
	// Bambu Lab: nozzle-clump detection and levelling switches
	"G392", "G29.2",
	// GRBL's reports and its program delimiter
	"$", "$$", "$#", "$G", "$I", "$N", "%",
}

// IsStill reports whether a command is listed as not moving the machine, by
// the built-in list or by s.Still. A name that ends in * matches as a prefix.
func (s *State) IsStill(l *Line) bool {
	var spelling [16]byte
	name := l.Code.Append(spelling[:0])
	if l.Code == Extended {
		name = l.Name()
	}
	return listed(stillCommands, name) || listed(s.Still, name)
}

func listed(patterns []string, name []byte) bool {
	for _, pattern := range patterns {
		pattern, prefix := strings.CutSuffix(pattern, "*")
		if len(name) == len(pattern) || prefix && len(name) > len(pattern) {
			if bytes.EqualFold(name[:len(pattern)], []byte(pattern)) {
				return true
			}
		}
	}
	return false
}
