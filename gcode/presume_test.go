package gcode

import (
	"strings"
	"testing"

	"gproxy/gcode/dialect"
)

func TestAJobIsPresumedToGoOnWhereItLeftOff(t *testing.T) {
	for lines, want := range map[string]Axes{
		"TIMELAPSE_TAKE_FRAME":            AxesXYZ,
		"M600":                            AxesXYZ,
		"T1|G1 X10 Y0":                    AxesXYZ,
		"G28 X|G1 X10 Y0":                 AxesXYZ,
		"PARK|G91|G1 Z1|G1 Z-1|G90":       AxesXYZ,
		"G28 X":                           AxisZ,
		"PARK|G91|G1 X5|G90":              AxisZ,
		"G28|G1 X10 Y0":                   AxesXY,
		"G28|CLEAN_NOZZLE|G1 X10 Y0|M600": AxesXY,
	} {
		var presumer Presumer
		var line Line
		var move *Move
		state := NewState(dialect.Marlin)
		for text := range strings.SplitSeq("G92 E4|G1 X10 Y0 Z3 F600|"+lines+"|G1 X13 Y4 E5", "|") {
			line.Parse([]byte(text))
			move = presumer.See(&state, state.Apply(&line), &line)
		}
		if move.Known&AxesXYZ != want || move.EMM != 1 || want == AxesXYZ && (move.LengthMM != 5 || move.To.Z != 3) {
			t.Errorf("after %s the bead is %+v, want axes %b", lines, move, want)
		}
		if state.Known.Has(AxisZ) {
			t.Errorf("after %s the state itself knows Z", lines)
		}
	}
}
