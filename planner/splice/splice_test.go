package splice_test

import (
	"math"
	"strings"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/internal/testkit/slicer"
	"gproxy/planner/splice"
)

var (
	firmware = &splice.Firmware{Dialect: dialect.Unknown, Limits: motion.PrinterLimits()}
	block    = slicer.Prism(slicer.Box(50, 50, 12, 12), 0, 3)
)

func survey(t *testing.T, text string, givenMM float64) *splice.Profile {
	t.Helper()
	profile, err := splice.Survey(strings.NewReader(text), firmware, givenMM)
	if err != nil {
		t.Fatal(err)
	}
	return profile
}

func TestTheFilamentIsTheGivenOneThenTheHeadersThenTheBeads(t *testing.T) {
	const thin, thick, volumetric = 2.405, 6.379, 1.128 // the last is the diameter for which E is a volume
	for _, c := range []struct {
		header             string
		slicedFor, givenMM float64
		mm3PerE            float64
		doubt              string
	}{
		{"", 1.75, 0, thin, ""},
		{"", 2.85, 0, thick, ""},
		{"", volumetric, 0, 1, ""},
		{"", 2.2, 0, 0, "neither"},
		{"", 2.2, 1.75, thin, ""},
		{"", 1.75, 2.85, thick, "fit 1.75 mm"},
		{"; filament_diameter = 1.72,2.85", 1.75, 0, 2.324, ""},
		{";   filamentDiameter,3", 2.85, 0, 7.069, ""},
		{"; filament_diameter = 2.85", 1.75, 0, 0, "states 2.85"},
		{"; filament_diameter = 2.85", 1.75, 1.75, thin, ""},
		{"; filament_diameter = nan", 1.75, 0, thin, ""},
		{"M200 D1.75", volumetric, 1.75, 1, ""},
		{"M200 D0", 1.75, 0, thin, ""},
		{";FLAVOR:UltiGCode", volumetric, 2.85, 1, ""},
	} {
		tool := survey(t, c.header+"\n"+slicer.Slicer{FilamentMM: c.slicedFor}.Slice(3, block), c.givenMM).Tools[0]
		if math.Abs(tool.MM3PerE-c.mm3PerE) > 0.001 || !strings.Contains(tool.Doubt, c.doubt) || tool.Doubt != "" != (c.doubt != "") {
			t.Errorf("%+v: got %.3f mm³ and the doubt %q", c, tool.MM3PerE, tool.Doubt)
		}
	}
}

func TestBeadsAtOtherHeightsDoNotMisleadTheSurvey(t *testing.T) {
	aside := func(zMM func(layer int) float64) func(*slicer.Slicer, int) {
		return func(s *slicer.Slicer, layer int) {
			if z := zMM(layer); z > 0 {
				was := s.MoveZ(z)
				s.Loop(slicer.Box(90, 90, 20, 20)(0))
				s.MoveZ(was)
			}
		}
	}
	for name, each := range map[string]func(*slicer.Slicer, int){
		"a low tower":          aside(func(layer int) float64 { return 0.1 * float64(layer*(1-layer%2)) }),
		"support with its own": aside(func(layer int) float64 { return 0.2*float64(layer) - 0.07 }),
	} {
		if tool := survey(t, slicer.Slicer{Each: each}.Slice(3, block), 0).Tools[0]; math.Abs(tool.MM3PerE-2.405) > 0.001 || math.Abs(tool.EPerMM3*2.405-1) > 0.03 {
			t.Errorf("with %s, got %+v", name, tool)
		}
	}
}

func TestTheNozzleIsTheHeadersOrElseWhatTheLinesSuggest(t *testing.T) {
	for _, c := range []struct {
		header           string
		lineMM, nozzleMM float64
	}{{"", 0.45, 0.4}, {"", 0.62, 0.6}, {"", 0.85, 0.8}, {"", 0.26, 0.25}, {"; nozzle_diameter = 0.5,0.4", 0.45, 0.5}} {
		if got := survey(t, c.header+"\n"+slicer.Slicer{LineMM: c.lineMM}.Slice(3, block), 0).Tools[0].NozzleMM; got != c.nozzleMM {
			t.Errorf("%+v: got %g", c, got)
		}
	}
}

func TestAJobThatLiftsNowAndThenLiftsAndParkingDoesNotCount(t *testing.T) {
	for lines, wantMM := range map[string]float64{"G91\nG1 Z0.6\nG1 Z-0.6\nG90": 0.6, "G91\nG1 Z20\nG1 Z-20\nG90": 0} {
		text := slicer.Slicer{Each: func(s *slicer.Slicer, layer int) {
			if layer == 12 {
				s.Say("%s", lines)
			}
		}}.Slice(3, block)
		if h := survey(t, text, 0).Tools[0].Habits; h.LiftMM != wantMM || h.RetractMM != 0.8 || h.RetractMMS != 40 || h.PrimeMMS != 30 {
			t.Errorf("got %+v, want a lift of %g", h, wantMM)
		}
	}
}

func TestAddedRetractionsAreBoundedAndTheRestStillLift(t *testing.T) {
	const strokes, eMM, retractMM = 200, 0.1, 5
	text := slicer.Slicer{RelativeE: true, Hop: true, RetractMM: retractMM}.Slice(1, block)
	job := firmware.StartTimed()
	for lines := gcode.NewReader(strings.NewReader(text)); lines.Next(); {
		job.Run(&lines.Line)
	}
	w := splice.NewWriter(&job, survey(t, text, 0), "\n")
	for range strokes {
		w.Travel(geom.Point{X: 10, Y: 10, Z: 1}, 40)
		w.Extrude(geom.Point{X: 15, Y: 10, Z: 1}, eMM/5, 2)
	}
	var at []int
	for i, travel := range strings.Split(string(w.Text), "E0.1 ") {
		if strings.Contains(travel, "E-5") {
			at = append(at, i)
		}
		if n := len(at); n > 10 && float64(at[n-1]-at[n-11])*eMM <= retractMM || i < strokes && !strings.Contains(travel, "Z1.4") {
			t.Fatalf("travel %d is %q, after retractions at %v", i, travel, at)
		}
	}
	if len(at) < 20 {
		t.Errorf("only %d travels retract", len(at))
	}
}

func TestEachSlicersTotalsGrowWithTheFilament(t *testing.T) {
	const job = "M83\nG1 X0 Y0 Z0.2 F600\nG1 X100 E100\nT1\nG1 X0 E300\n"
	change := &splice.Change{EMM: [gcode.MaxTools]float64{50, 30}}
	for line, want := range map[string]string{
		"; filament used [mm] = 200.00, 300.00\r\n":     "; filament used [mm] = 250.00, 330.00\r\n",
		"; filament used [cm3] = 1.00, 2.00, 0.00":      "; filament used [cm3] = 1.50, 2.20, 0.00",
		"; total filament used [g] = 10.00":             "; total filament used [g] = 12.00",
		"; total filament length [mm] : 100.00,300.00":  "; total filament length [mm] : 150.00,330.00",
		"; filament used = 400.0mm (1.0cm3)":            "; filament used = 480.0mm (1.2cm3)",
		";Filament used: 0.100m":                        ";Filament used: 0.150m",
		";   Plastic volume: 1000.00 mm^3 (1.00 cc)":    ";   Plastic volume: 1200.00 mm^3 (1.20 cc)",
		";EXTRUDER_TRAIN.1.MATERIAL.VOLUME_USED:1000":   ";EXTRUDER_TRAIN.1.MATERIAL.VOLUME_USED:1100",
		"; total filament used for wipe tower [g] = 5":  "",
		"; filament_cost = 25":                          "",
		"G1 X1 ; filament used [mm] = 200.00, 300.00\n": "",
	} {
		if got := string(survey(t, job+line, 0).CorrectTotal([]byte(line), change)); got != want && (want != "" || got != line) {
			t.Errorf("%q becomes %q, want %q", line, got, want)
		}
	}
}

func TestALaterPassMovesTheDelaysOfAnEarlierOne(t *testing.T) {
	first, later := splice.Change{Delays: []splice.Delay{{Line: 5}, {Line: 20}}}, splice.Change{Delays: []splice.Delay{{Line: 12}}}
	later.Insert(10, 3)
	later.Insert(20, 7)
	first.Then(&later)
	if first.Delays[0].Line != 5 || first.Delays[1].Line != 12 || first.Delays[2].Line != 30 {
		t.Errorf("got %+v", first.Delays)
	}
}

func FuzzHeadersAndTotals(f *testing.F) {
	f.Add("; filament used [mm] = 1, 2, , x\n; nozzle_diameter = 0.4,porkchop\nM200 S1\n")
	f.Add(";EXTRUDER_TRAIN.9.MATERIAL.VOLUME_USED:1,2,3,4,5,6,7,8,9\n;\n")
	f.Fuzz(func(t *testing.T, header string) {
		text := header + "\nM83\nG1 X0 Y0 Z0.2 F600\nG1 X100 E100\n"
		profile, err := splice.Survey(strings.NewReader(text), firmware, 0)
		if err != nil {
			return
		}
		var out strings.Builder
		for line := range strings.Lines(text) {
			out.Write(profile.CorrectTotal([]byte(line), &splice.Change{EMM: [gcode.MaxTools]float64{1}}))
		}
		if tool := profile.Tools[0]; strings.Count(out.String(), "\n") != strings.Count(text, "\n") || !(tool.NozzleMM > 0 && tool.EPerMM3 > 0) {
			t.Fatalf("got %q and %+v", out.String(), tool)
		}
	})
}
