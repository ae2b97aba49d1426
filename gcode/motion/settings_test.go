package motion

import (
	"math"
	"strings"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
)

func afterReplies(l Limits, replies string) Limits {
	for reply := range strings.Lines(replies) {
		l.ReadReply([]byte(reply))
	}
	return l
}

func afterCommands(l Limits, commands string) Limits { return inDialect(dialect.Marlin, l, commands) }

func inDialect(d *dialect.Dialect, l Limits, commands string) Limits {
	var line gcode.Line
	for command := range strings.Lines(commands) {
		line.Parse([]byte(command))
		l.Apply(&line, d)
	}
	return l
}

const m503 = "echo:  M201 X500.00 Y400.00 Z100.00 E5000.00\necho:  M203 X500.00 Y500.00 Z5.00 E25.00\n" +
	"echo:  M204 P600.00 R700.00 T1200.00\necho:  M205 B20000.00 S0.00 T0.00 J0.08\nok\n"

func TestLimitsComeFromRepliesAndCommands(t *testing.T) {
	marlin := Limits{
		MaxAccelMMS2: [4]float64{500, 400, 100, 5000}, MaxSpeedMMS: [4]float64{500, 500, 5, 25},
		AccelMMS2: 600, RetractAccelMMS2: 700, TravelAccelMMS2: 1200, JunctionDeviationMM: 0.08, IgnoresJerk: true,
	}
	for name, c := range map[string]struct{ got, want Limits }{
		"GRBL": {
			afterReplies(TableLimits(), "[OPT:V,35,128]\r\n$11=0.050\r\n$12=0.010\r\n$110=3000.000\r\n$111=1200.000\r\n$120=50.000\r\n$121=30.000\r\n$130=200.000\r\n"),
			Limits{MaxSpeedMMS: [4]float64{50, 20}, MaxAccelMMS2: [4]float64{50, 30}, JunctionDeviationMM: 0.05, PlannerBlocks: 35, ArcToleranceMM: 0.01},
		},
		"Marlin":                   {afterReplies(Limits{}, m503), marlin},
		"jerk after a deviation":   {afterCommands(marlin, "M205 X10 Y10\n"), marlin},
		"jerk":                     {afterCommands(Limits{}, "M205 X10 Y10\n"), Limits{CornerSpeedMMS: 10}},
		"M204 P leaves the travel": {afterCommands(Limits{}, "M204 S900\nM204 P500\n"), Limits{AccelMMS2: 500, TravelAccelMMS2: 900}},
		"Klipper": {
			afterCommands(Limits{MaxAccelMMS2: [4]float64{1, 1, 9}}, "set_velocity_limit accel=9000 VELOCITY=400 SQUARE_CORNER_VELOCITY=5\n"),
			Limits{MaxAccelMMS2: [4]float64{0, 0, 9}, AccelMMS2: 9000, SpeedMMS: 400, CornerSpeedMMS: 5},
		},
		"Klipper's reply": {
			afterReplies(Limits{}, "// max_velocity: 300.000000\n// max_accel: 3000.000000\n// minimum_cruise_ratio: 0.500000\n// square_corner_velocity: 5.000000\n"),
			Limits{SpeedMMS: 300, AccelMMS2: 3000, CornerSpeedMMS: 5},
		},
		"RepRapFirmware's replies": {
			afterReplies(Limits{}, "Max speeds (mm/min)): X: 6000.0, Y: 12000.0, Z: 300.0, E: 1200.0:600.0, min. speed 30.00\n"+
				"Accelerations (mm/sec^2): X: 500.0, Y: 400.0, Z: 20.0, E: 250.0\nMaximum printing acceleration 1000.0, maximum travel acceleration 2000.0 mm/sec^2\n"),
			Limits{MaxSpeedMMS: [4]float64{100, 200, 5, 20}, MaxAccelMMS2: [4]float64{500, 400, 20, 250}, AccelMMS2: 1000, TravelAccelMMS2: 2000},
		},
		"RepRapFirmware's M203": {inDialect(dialect.RepRapFirmware, Limits{}, "M203 X6000\nM203 Y50 S1\n"), Limits{MaxSpeedMMS: [4]float64{100, 50}}},
		"nonsense":              {afterCommands(marlin, "M201 X0 Y-5\nSET_VELOCITY_LIMIT ACCEL=nan\n$120=inf\n"), marlin},
	} {
		if c.got != c.want {
			t.Errorf("%s:\n got %+v\nwant %+v", name, c.got, c.want)
		}
	}
}

func FuzzReadReply(f *testing.F) {
	f.Add(m503)
	f.Add("// max_accel: 1\nMax speeds (mm/sec): X: 1.0, E: 2:3")
	f.Add("[OPT:V,15,128]\n$110=1e-300\n$11=0")
	f.Fuzz(func(t *testing.T, replies string) {
		s := seconds(afterReplies(TableLimits(), replies), 100, geom.Point{X: 10}, geom.Point{Y: 10, Z: 1})
		if !(s > 0) || math.IsInf(s, 0) {
			t.Fatalf("two moves take %v s", s)
		}
	})
}
