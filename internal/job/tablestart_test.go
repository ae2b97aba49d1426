package job_test

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/planner/table"
)

// played returns what GRBL is sent for a file, with its lines apart by |.
func played(t *testing.T, m config.Machine, start config.Start, text string) string {
	t.Helper()
	m.Firmware, m.Table.Start = "grbl", &start
	j, err := job.OpenToSend(t.Context(), savePattern(t, "a.txt", []byte(strings.ReplaceAll(text, "|", "\n"))), m)
	if err != nil {
		t.Fatal(err)
	}
	defer j.Close()
	var out bytes.Buffer
	if _, err := j.Rewrite(&out); err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", "|")
}

func TestTheBallGoesRoundByTheEdgeToAPatternsStart(t *testing.T) {
	corner := config.Start{Ball: &geom.Point{X: 500, Y: 400}}
	for _, c := range []struct {
		claim    string
		start    config.Start
		in, want string
	}{
		{"from an unknown place nothing is added", config.Start{}, "G1 X0 Y0 F6000", "G1 X0 Y0 F6000"},
		{"a script is left alone", corner, "$H", "$H"},
		{"the way comes after the start code", corner, "G1 F6000|G1 X100 Y10",
			"G1 F6000|G21|G90|G1 X500 Y400 F6000|G1 X500 Y0 F60000|G1 X100 Y0|G1 X100 Y10 F6000|G1 F6000|G1 X100 Y10"},
		{"the file's modes come back", corner, "G20|G1 X0 Y0 F60",
			"G20|G21|G90|G1 X500 Y400 F6000|G1 X500 Y0 F60000|G1 X0 Y0|G1 F1524|G20|G1 X0 Y0 F236.220472|G1 F60"},
		{"homing finds the ball at home, and the pattern starts from there", corner, "G28 X Y|G1 X0 Y500 F6000",
			"G21|G90|G1 X500 Y400 F6000|G1 X500 Y0 F60000|G1 X0 Y0|G4 P0|G1 F6000|$H|G21|G90|G1 X0 Y0 F6000|G1 X0 Y500 F60000|G1 F6000|G1 X0 Y500 F6000"},
	} {
		if got := played(t, sandTable("500x500"), c.start, c.in); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.claim, got, c.want)
		}
	}
}

func TestAPolarPatternStartsFromTheArmsTurnAndCentre(t *testing.T) {
	homed := motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20, Coupling: 0.1, CentreY: -44}
	start := config.Start{Ball: new(homed.Motors(motion.Polar{ThetaRad: 40*math.Pi + 1, Rho: 1})), Bearings: table.Bearings{Kinematics: homed}}
	for _, pattern := range []string{"0 1|3.14159 0.5", "G1 X0 Y20 F100|G1 X25 Y12.5"} {
		moves := patternMoves([]byte(strings.ReplaceAll(played(t, polarTable(), start, pattern), "|", "\n")))
		if end := homed.Ball(moves[len(moves)-1].To); math.Abs(end.ThetaRad-41*math.Pi) > 0.001 || math.Abs(end.Rho-0.5) > 0.001 {
			t.Errorf("%s ends at %v", pattern, end)
		}
	}
}

func TestAWipeHasItsOwnSpeed(t *testing.T) {
	for wantMMS, givenMMS := range map[float64]float64{200: 0, 70: 70} {
		start := config.Start{Ball: &geom.Point{}, Wipe: &config.Wipe{SpeedMMS: givenMMS, PitchMM: 10}}
		lengthsMM := map[float64]float64{}
		for _, m := range patternMoves([]byte(strings.ReplaceAll(played(t, sandTable("500x500"), start, "G1 X250 Y250|G1 X260"), "|", "\n"))) {
			lengthsMM[m.FeedMMS] += m.LengthMM
		}
		if len(lengthsMM) != 3 || math.Round(lengthsMM[100]) != 10 || math.Abs(lengthsMM[wantMMS]/25000-1) > 0.05 || lengthsMM[1000] < 2000 {
			t.Errorf("the lengths at each speed are %v", lengthsMM)
		}
	}
}
