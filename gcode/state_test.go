package gcode

import (
	"math"
	"strings"
	"testing"

	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// run applies lines that are apart by "|", and returns the last effect.
func run(d *dialect.Dialect, lines string) (*State, Effect) {
	state := NewState(d)
	state.Still = []string{"my_led*", "G9111"}
	var effect Effect
	for text := range strings.SplitSeq(lines, "|") {
		effect = state.Apply(parse(text))
	}
	return &state, effect
}

func near(a, b float64) bool { return math.Abs(a-b) < 1e-9 }

func TestMovesResolveEveryMode(t *testing.T) {
	for lines, want := range map[string]struct {
		to                     geom.Point
		lengthMM, eMM, feedMMS float64
	}{
		"G1 X3 Y4 F600":                {geom.Point{X: 3, Y: 4, Z: 0}, 5, 0, 10},
		"G91|G1 X3|G1 X3":              {geom.Point{X: 6, Y: 0, Z: 0}, 3, 0, 0},
		"G20|G1 X1 F60":                {geom.Point{X: 25.4, Y: 0, Z: 0}, 25.4, 0, 25.4},
		"G1 X10|G92 X0|G1 X5":          {geom.Point{X: 15, Y: 0, Z: 0}, 5, 0, 0},
		"G1 X1 F60|X2 Y0":              {geom.Point{X: 2, Y: 0, Z: 0}, 1, 0, 1},
		"G1 X1|G1 X5 G91":              {geom.Point{X: 6, Y: 0, Z: 0}, 5, 0, 0},
		"G1 X1|F120|G91 X2":            {geom.Point{X: 3, Y: 0, Z: 0}, 2, 0, 2},
		"G1 X1 E5|G1 X2 E5.5":          {geom.Point{X: 2, Y: 0, Z: 0}, 1, 0.5, 0},
		"G1 X1 E5|G92 E0|G1 X2 E1":     {geom.Point{X: 2, Y: 0, Z: 0}, 1, 1, 0},
		"M83|G1 X1 E5|G1 X2 E5":        {geom.Point{X: 2, Y: 0, Z: 0}, 1, 5, 0},
		"G2 X20 I10":                   {geom.Point{X: 20, Y: 0, Z: 0}, 10 * math.Pi, 0, 0},
		"G3 I10":                       {geom.Point{}, 20 * math.Pi, 0, 0},
		"G2 X10 Y10 R10":               {geom.Point{X: 10, Y: 10, Z: 0}, 5 * math.Pi, 0, 0},
		"G2 X10 Y10 R-10":              {geom.Point{X: 10, Y: 10, Z: 0}, 15 * math.Pi, 0, 0},
		"G1 F600|G1 X1 F0":             {geom.Point{X: 1, Y: 0, Z: 0}, 1, 0, 10},
		"G1 F600|M220 S50|G4 P5|G1 X1": {geom.Point{X: 1, Y: 0, Z: 0}, 1, 0, 10},
	} {
		s, effect := run(dialect.Unknown, "G1 X0 Y0 Z0|G92 E0|"+lines)
		m := s.Move
		if effect != Moved || !m.Known.Has(AxesXYZ) || m.To != want.to || !near(m.LengthMM, want.lengthMM) || !near(m.EMM, want.eMM) || !near(m.FeedMMS, want.feedMMS) {
			t.Errorf("%s: effect %d, %+v; want %+v", lines, effect, m, want)
		}
	}
}

func TestArcBulgesTheRightWay(t *testing.T) {
	s, _ := run(dialect.GRBL, "G0 X0 Y0|G2 X20 Y0 I10 J0")
	if middle := s.Move.At(0.5); !near(middle.X, 10) || !near(middle.Y, 10) {
		t.Errorf("a clockwise arc passes %v, want 10,10", middle)
	}
}

func TestPositionIsUnknownAfterHiddenMotion(t *testing.T) {
	for command, wantKnown := range map[string]bool{
		"G28": false, "G28 X": false, "G29": false, "G38.2 Z-1": false, "T1": false, "$H": false, "$J=G91 X1 F9": false,
		"PRINT_START": false, "M600": false, "M98 P1": false, "G1 X{x}": false, "G53 G0 X1": false, "G10 L20 P1 X0": false,
		"M84": false, "G1 X99999999999": false, "G2 X1 Y1": false, "G92": false,
		"T0": true, "M400": true, "G10": true, "M84 S60": true, "$$": true, "G4 P1": true, "M117 G28": true,
		"SET_VELOCITY_LIMIT ACCEL=1": true, "exclude_object_start NAME=a": true, "MY_LED_ON": true, "G9111 bedTemp=60": true,
	} {
		s, _ := run(dialect.Unknown, "G1 X5 Y5 Z5|"+command+"|G1 X6")
		if got := s.Move.Known.Has(AxesXY); got != wantKnown {
			t.Errorf("after %s, known is %v", command, got)
		}
	}
	if s, _ := run(dialect.Unknown, "G28|G91|G1 X1 Y1|G1 X3 Y4"); s.Known != 0 || s.Move.LengthMM != 5 {
		t.Errorf("relative moves have a length and restore no position, but: %+v", s.Move)
	}
}

func TestDialectsDiffer(t *testing.T) {
	independent := &dialect.Dialect{Extruder: dialect.ExtruderIndependent, Rapid: dialect.RapidSeparate, FanFraction: true}
	for _, c := range []struct {
		d     *dialect.Dialect
		lines string
		holds func(*State) bool
	}{
		{dialect.Marlin, "M83|G90", func(s *State) bool { return !s.RelativeE() }},
		{dialect.Unknown, "M83|G90", (*State).RelativeE},
		{independent, "G91", func(s *State) bool { return !s.RelativeE() }},
		{dialect.Marlin, "G4 P500", func(s *State) bool { return s.DwellS == 0.5 }},
		{dialect.GRBL, "G4 P2", func(s *State) bool { return s.DwellS == 2 }},
		{dialect.GRBL, "G0 X1 F60", func(s *State) bool { return s.Move.FlatOut && s.FeedMMS == 1 }},
		{independent, "G1 F60|G0 F600|G1 X1", func(s *State) bool { return s.Move.FeedMMS == 1 }},
		{independent, "M106 S1", func(s *State) bool { return s.Fan == 1 }},
		{dialect.Unknown, "M106 S1", func(s *State) bool { return !s.FanKnown }},
		{dialect.Marlin, "M106 S51|M106 P2 S255", func(s *State) bool { return s.Fan == 0.2 }},
		{dialect.Marlin, "T1|M104 S200|M109 T0 R150", func(s *State) bool { return s.NozzleC[0] == 150 && s.NozzleC[1] == 200 }},
	} {
		if s, _ := run(c.d, c.lines); !c.holds(s) {
			t.Errorf("%s on %q leaves %+v", c.lines, c.d.Name, s)
		}
	}
}
