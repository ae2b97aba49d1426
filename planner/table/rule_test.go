package table_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/table"
)

func squareTable(drawMMS, edgeMMS float64) table.Settings {
	square := edge.Rectangle{Max: geom.Point{X: 500, Y: 500}}
	return table.Settings{Table: edge.Table{Shape: square, ToleranceMM: 0.5}, DrawMMS: drawMMS, EdgeMMS: edgeMMS}
}

func weaverTable() table.Settings {
	rotary := motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20, Coupling: 0.1}
	return table.Settings{
		Table:   edge.Table{Shape: edge.Circle{RadiusMM: 250}, ToleranceMM: 0.5, Kinematics: rotary},
		DrawMMS: 50, EdgeMMS: 200, MotorMMS: [2]float64{8, 8},
	}
}

// throughTable rewrites lines that stand apart by |, and returns them so, with the events' types.
func throughTable(rule *table.Rule, d *dialect.Dialect, lines string) (string, []string) {
	p := planner.New(rule, d, nil)
	var out []byte
	var events []string
	var line gcode.Line
	for text := range strings.SplitSeq(lines, "|") {
		line.Parse([]byte(text + "\n"))
		out = p.Rewrite(out, &line)
		for _, event := range p.Decision().Events {
			events = append(events, string(event.Type))
		}
	}
	out = p.Restore(out, "\n")
	return strings.ReplaceAll(strings.TrimSpace(string(out)), "\n", "|"), events
}

func TestTableConversations(t *testing.T) {
	homed := squareTable(0, 1000)
	homed.Home = &geom.Point{}
	slider := weaverTable()
	slider.DrawMMS, slider.EdgeMMS = 0, 0
	beside := squareTable(100, 1000)
	beside.Home = &geom.Point{X: -20}
	for _, c := range []struct {
		claim    string
		settings table.Settings
		in, want string // an empty want is no change
		events   []string
	}{
		{"the job's feed comes back after an edge", squareTable(0, 1000),
			"G1 X0 Y0 F600|G1 X9|G1 Y9", "G1 X0 Y0 F600|G1 X9 F60000|G1 Y9 F600", nil},
		{"without a feed to go back to, it warns once", squareTable(0, 1000),
			"G1 X0 Y0|G1 X9|G1 X19", "", []string{"warning"}},
		{"a job without a feed is left at the drawing speed", squareTable(100, 1000),
			"G1 X0 Y0|G1 X9|G1 Z1|G1 X19", "G1 X0 Y0 F6000|G1 X9 F60000|G1 Z1 F6000|G1 X19 F60000|G1 F6000", nil},
		{"a dwell in milliseconds is noticed on GRBL", squareTable(0, 1000), "G4 P30|G4 P5000", "", []string{"warning"}},
		{"G0 does not bypass the drawing speed", squareTable(100, 1000),
			"G1 X0 Y0 F6000|G0 X9 Y9|X20 Y20", "G1 X0 Y0 F6000|G1 X9 Y9|G1 X20 Y20", nil},
		{"inches and relative moves count", squareTable(0, 254),
			"G20|G1 X0 Y1 F60|G91|G1 Y1|G1 X1", "G20|G1 X0 Y1 F60|G91|G1 Y1 F600|G1 X1 F60", nil},
		{"the first move after homing is not known to be an edge", squareTable(0, 1000),
			"G1 X0 Y0 F600|G28|G1 X9 Y0", "", nil},
		{"with a home it is", homed, "G1 F600|$H|G1 X9 Y0", "G1 F600|$H|G1 X9 Y0 F60000|G1 F600", nil},
		{"axes may home one by one", homed, "G1 F600|G28 X|G28 Y|G1 X9", "G1 F600|G28 X|G28 Y|G1 X9 F60000|G1 F600", nil},
		{"one axis is not enough", homed, "G1 F600|$HX|G1 X0 Y9", "", nil},
		{"a home beside the sand is no fault", beside, "G1 F6000|G28|G1 X9 Y9", "", nil},
		{"G92 does not move the walls", squareTable(0, 1000),
			"G1 X250 Y250 F600|G92 X0 Y0|G1 Y9|G1 X250|G1 Y0", "G1 X250 Y250 F600|G92 X0 Y0|G1 Y9|G1 X250|G1 Y0 F60000|G1 F600", nil},
		{"driving into the wall is not sped up, and G92 then says where it is", squareTable(100, 1000),
			"G1 X9 Y0 F6000|G1 X-600 F600|G1 Y-600|G92 X0 Y0|G1 X9",
			"G1 X9 Y0 F6000|G1 X-600 F600|G1 Y-600|G92 X0 Y0|G1 X9 F60000|G1 F600", []string{"outside_table"}},
		{"so too from an unknown place", squareTable(0, 1000),
			"G1 X-600 F600|G92 X0|G91|G1 Y-600|G92 Y0|G1 X9", "G1 X-600 F600|G92 X0|G91|G1 Y-600|G92 Y0|G1 X9 F60000|G1 F600", nil},
		{"a drawing from an unknown place keeps its speed, with a warning", squareTable(100, 1000),
			"G91|G1 X1 F600" + strings.Repeat("|G1 X1", 12), "", []string{"warning"}},
		{"there a G0 obeys the job's feed", squareTable(100, 1000), "G91|G1 F600|G0 X9", "G91|G1 F600|G1 X9", nil},
		{"moves that cannot be followed get the warning too", squareTable(100, 1000), "X0 Y0" + strings.Repeat("|X1 Y1", 12), "", []string{"warning"}},
		{"comments decide nothing", squareTable(0, 1000), "G1 X0 Y0 F600|G1 X9 Y0 ;spiral", "G1 X0 Y0 F600|G1 X9 Y0 F60000 ;spiral|G1 F600", nil},
		{"a polar table turns faster at half the radius, up to its motor's limit", weaverTable(),
			"G92 X0 Y10|G1 X1 Y10.1 F100|G1 X1 Y0.1|G1 X2 Y0.2", "G92 X0 Y10|G1 X1 Y10.1 F191.9007|G1 X1 Y0.1 F240.0007|G1 X2 Y0.2 F482.3007|G1 F100", nil},
		{"without a drawing speed, a polar table's F is the speed at the rim", slider,
			"G92 X0 Y10|G1 X1 Y10.1 F100|G1 X2 Y10.2 F200|G92 X0 Y20",
			"G92 X0 Y10|G1 X1 Y10.1 F200.0007|G1 X2 Y10.2 F400.0007|G92 X0 Y20|G1 F200", nil},
		{"so the rim keeps its F", slider, "G92 X0 Y20|G1 X1 Y20.1 F100", "", nil},
		{"and a feed that is the ball's already is not raised again", slider, "G92 X0 Y10|G1 X1 Y10.1 F200.0007|G1 X2 Y10.2", "", nil},
		{"under G93 each move keeps its own time", squareTable(100, 1000),
			"G1 X0 Y0 F600|G1 X9|G93|G1 X19 F6|G1 Y9 F6|G94|G1 Y19 F600",
			"G1 X0 Y0 F6000|G1 X9 F60000|G1 F600|G93|G1 X19 F6|G1 Y9 F6|G94|G1 Y19 F6000|G1 F600", nil},
		{"a wipe keeps its own speed", squareTable(100, 1000),
			"G1 X9 Y9 F6000|G1 X19.000000003 Y9.000000003 F9000|G1 X29", "G1 X9 Y9 F6000|G1 X19.000000003 Y9.000000003 F9000|G1 X29 F6000|G1 F9000", nil},
		{"crash homing moves a polar table's centre", weaverTable(),
			"$J=G91 G21 Y-22.00 F400|G1 X0 Y-2 F100|G1 X1 Y-1.9 F100", "$J=G91 G21 Y-22.00 F400|G1 X0 Y-2 F240.0007|G1 X1 Y-1.9 F383.8007|G1 F100", nil},
		{"wrong kinematics stop the rewriting until the table homes", weaverTable(),
			"G92 X0 Y0|G1 Y30 F100|G1 Y10|G1 Y5|$H|G92 X0 Y0|G1 Y5", "G92 X0 Y0|G1 Y30 F100|G1 Y10|G1 Y5|$H|G92 X0 Y0|G1 Y5 F240.0007|G1 F100", []string{"wrong_kinematics"}},
	} {
		if c.want == "" {
			c.want = c.in
		}
		if got, events := throughTable(table.New(c.settings), dialect.GRBL, c.in); got != c.want || !slices.Equal(events, c.events) {
			t.Errorf("%s:\n got %s %v\nwant %s %v", c.claim, got, events, c.want, c.events)
		}
	}
}

func TestAPolarTablesCentreOutlivesARestartOfItsController(t *testing.T) {
	const homing = "$J=G91 G21 Y-22 F400|"
	for _, c := range []struct {
		claim     string
		reportedY float64
		after     string
		wantRho   float64
	}{
		{"GRBL keeps its numbers, and is homed again", -12, homing + "G1 X0 Y-29 F100", 0.25},
		{"FluidNC counts from 0, and is homed again", 0, homing + "G1 X0 Y-17 F100", 0.25},
		{"or is not, and the ball goes on from where it was", 0, "G1 X0 Y5 F100", 0.75},
	} {
		rule := table.New(weaverTable())
		p := planner.New(rule, dialect.GRBL, nil)
		run := func(lines string) {
			var line gcode.Line
			for text := range strings.SplitSeq(lines, "|") {
				line.Parse([]byte(text))
				p.Rewrite(nil, &line)
				if len(p.Decision().Events) > 0 {
					t.Errorf("%s: %v", c.claim, p.Decision().Events)
				}
			}
		}
		run(homing + "G1 X0 Y-12 F100")
		p.Reset(dialect.GRBL)
		rule.Restarted(geom.Point{Y: c.reportedY})
		rule.Locate(p.Decision().State, geom.Point{Y: c.reportedY})
		run(c.after)
		if rule.Bearings().Rho != c.wantRho {
			t.Errorf("%s: the ball is at %v of the radius", c.claim, rule.Bearings().Rho)
		}
	}
}

func TestSpeedsChangeWhileAJobRuns(t *testing.T) {
	rule := table.New(squareTable(100, 1000))
	p := planner.New(rule, dialect.Marlin, nil)
	var out []byte
	var line gcode.Line
	for i, text := range []string{"G1 X0 Y0\n", "G1 X1\n", "G1 X2\n", "G1 Y5\n"} {
		if i == 2 {
			rule.SetSpeeds(50, 500)
		}
		line.Parse([]byte(text))
		out = p.Rewrite(out, &line)
	}
	if want := "G1 X0 Y0 F6000\nG1 X1 F60000\nG1 X2 F30000\nG1 Y5 F3000\n"; string(out) != want {
		t.Errorf("got %q, want %q", out, want)
	}
}

// movesOf returns what a controller would run.
func movesOf(d *dialect.Dialect, lines string) (moves []gcode.Move) {
	state := gcode.NewState(d)
	var line gcode.Line
	for text := range strings.SplitSeq(lines, "|") {
		line.Parse([]byte(text))
		if state.Apply(&line) == gcode.Moved && (line.Has('X') || state.Move.IsArc()) {
			moves = append(moves, state.Move)
		}
	}
	return moves
}

func drawPattern(t *rapid.T) string {
	coordinate := rapid.SampledFrom([]float64{0, 0, 0.3, 0.6, 120, 250, 499.6, 500, 500})
	lines := []string{"G1 X0 Y0"}
	for range rapid.IntRange(1, 30).Draw(t, "lines") {
		move := rapid.SampledFrom([]string{"G1", "G1", "G01", "G0", "G4 P0|G1", "G1 F90000|G1", "G1 F300", "G28|G1", "MACRO|G1"}).Draw(t, "form")
		lines = append(lines, fmt.Sprintf("%s X%v Y%v", move, coordinate.Draw(t, "x"), coordinate.Draw(t, "y")))
	}
	return strings.Join(lines, "|")
}

func TestOpenSandNeverRunsAtEdgeSpeed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d, in := rapid.SampledFrom([]*dialect.Dialect{dialect.GRBL, dialect.Marlin, dialect.Unknown}).Draw(t, "firmware"), drawPattern(t)
		out, _ := throughTable(table.New(squareTable(100, 1000)), d, in)
		asked, sent := movesOf(d, in), movesOf(d, out)
		if len(asked) != len(sent) {
			t.Fatalf("%d moves became %d", len(asked), len(sent))
		}
		for i, m := range sent {
			depthMM := 0.0
			for f := 0.0; f <= 1; f += 0.125 {
				p := m.At(f)
				depthMM = max(depthMM, min(p.X, p.Y, 500-p.X, 500-p.Y))
			}
			inSand := depthMM > 0.5 || !m.Known.Has(gcode.AxesXY)
			if m.To != asked[i].To || inSand && (m.FlatOut || m.FeedMMS != 100) {
				t.Fatalf("move %d of %s is %+v", i, out, m)
			}
		}
	})
}

// checkTwiceIsOnce fails unless an earlier rewrite at other speeds leaves no trace in the motion.
func checkTwiceIsOnce(t *rapid.T, settings table.Settings, in string) {
	other := settings
	other.DrawMMS, other.EdgeMMS = rapid.SampledFrom([]float64{3, 30, 3000}).Draw(t, "draw"), 900
	once, _ := throughTable(table.New(settings), dialect.Unknown, in)
	first, _ := throughTable(table.New(other), dialect.Unknown, in)
	twice, _ := throughTable(table.New(settings), dialect.Unknown, first)
	if !slices.Equal(movesOf(dialect.GRBL, once), movesOf(dialect.GRBL, twice)) {
		t.Fatalf("once  %s\ntwice %s", once, twice)
	}
}

func TestRewritingTwiceIsRewritingOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const unknownPlace = "|G28|G91|G1 X5 F3000|G0 X5|G1 X5 F90000|G90|G1 X7|"
		checkTwiceIsOnce(t, squareTable(70, 400), drawPattern(t)+unknownPlace+drawPattern(t))
	})
}

func TestMotorMovesAreCutOnlyOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := drawMotorTable(t)
		settings.Table.ToleranceMM = rapid.SampledFrom([]float64{0.5, 20}).Draw(t, "tolerance")
		checkTwiceIsOnce(t, settings, "G1 "+drawMotorPoint(t, settings, 1)+"|G1 "+drawMotorPoint(t, settings, 1))
	})
}

func drawMotorTable(t *rapid.T) table.Settings {
	settings := weaverTable()
	if rapid.Bool().Draw(t, "scara") {
		settings.Table.Kinematics, settings.MotorMMS = motion.SCARA{UnitsPerTurn: 6}, [2]float64{1, 0.8}
	}
	return settings
}

func drawMotorPoint(t *rapid.T, settings table.Settings, mostRho float64) string {
	p := settings.Table.Kinematics.Motors(motion.Polar{ThetaRad: rapid.Float64Range(-9, 9).Draw(t, "theta"), Rho: rapid.Float64Range(0, mostRho).Draw(t, "rho")})
	return fmt.Sprintf("X%.4f Y%.4f", p.X, p.Y)
}

func TestTheBallKeepsItsSpeedWithinTheMotorsLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := drawMotorTable(t)
		sand := &settings.Table
		out, _ := throughTable(table.New(settings), dialect.GRBL, "G92 "+drawMotorPoint(t, settings, 0.99)+"|G1 "+drawMotorPoint(t, settings, 0.99))
		for _, m := range movesOf(dialect.GRBL, out) {
			ballMM := 0.0
			for i := range 1000 {
				ballMM += sand.Ball(m.At(float64(i+1) / 1000)).Sub(sand.Ball(m.At(float64(i) / 1000))).NormXY()
			}
			if m.LengthMM < 0.02 {
				continue // rounding decides its heading
			}
			seconds, travel := m.LengthMM/m.FeedMMS, m.To.Sub(m.From)
			// One of the three is at its limit, and none is over.
			load := max(ballMM/settings.DrawMMS, math.Abs(travel.X)/settings.MotorMMS[0], math.Abs(travel.Y)/settings.MotorMMS[1]) / seconds
			if math.Abs(load-1) > 0.02 {
				t.Fatalf("%+v runs at %.3f of its limit", m, load)
			}
		}
	})
}
