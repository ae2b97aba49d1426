package gcode

import (
	"strings"
	"testing"

	"gproxy/gcode/dialect"
)

func TestTheFanIsKnownOnlyWhereABareM106PutsItBack(t *testing.T) {
	for lines, want := range map[string]bool{
		"M106 S128":                               true,
		"M106 P0 S128":                            true,
		"M106 S128|M106 P2 S200|M106 P3 S50":      true,
		"M107|M106 P1 S0":                         true,
		"M1002|M106 P1 S128|M106 P2 S9|T1":        true,
		"M106 S128|T1":                            true,
		"M106 S128|TIMELAPSE_TAKE_FRAME":          true,
		"PRINT_START|M107|EXCLUDE_OBJECT_START":   true,
		"T1|M106 P1 S153|M106 S153":               true,
		"T1|M106 P1 S153":                         false,
		"M107|M106 P1 S153":                       false,
		"M107|M106 P2 S153":                       false,
		"T1|M106 P0 S153":                         false,
		"M106 S50|M106 P2 S153|T2":                false,
		"T1|M106 S153|T0|M106 S50|T1":             false,
		"M106 S9|SET_FAN_SPEED FAN=part SPEED=.5": false,
		"M106 S9|set_pin pin=fan0 value=128":      false,
		"M107|PRINT_START":                        false,
		"M126 T0":                                 false,
	} {
		var line Line
		state := NewState(dialect.Marlin)
		for text := range strings.SplitSeq(lines, "|") {
			line.Parse([]byte(text))
			state.Apply(&line)
		}
		if state.FanKnown != want {
			t.Errorf("after %s the fan is known: %v", lines, state.FanKnown)
		}
	}
}
