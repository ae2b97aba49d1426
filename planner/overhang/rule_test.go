package overhang

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/planner"
	"gproxy/planner/material"
)

// shelfJob is a solid pillar, 10 mm square, with a shelf that juts out along X, and solid layers over both.
type shelfJob struct {
	reachMM, speedMMS, fan float64
	nozzleC                float64
	above                  int
	across                 bool // the shelf's lines run along Y, each beside the last
	farPillar              bool // it ends on a second pillar
	absoluteE              bool
	origin                 float64
}

const (
	shelfZMM    = 2.2
	shelfPitch  = 0.45
	shelfEPerMM = 0.034
)

func plaShelf() shelfJob {
	return shelfJob{reachMM: 12, speedMMS: 40, fan: 0.5, nozzleC: 210, above: 3}
}

func (s shelfJob) text() string {
	var out strings.Builder
	fedMM := 0.0
	fmt.Fprintf(&out, "M109 S%g\nG28\nG90\n%s\nG92 E0\nM106 S%g\n", s.nozzleC, map[bool]string{true: "M82", false: "M83"}[s.absoluteE], s.fan*255)
	line := func(x0, y0, x1, y1 float64) {
		eMM := gcode.Round(shelfEPerMM*math.Hypot(x1-x0, y1-y0), 5)
		fedMM += eMM
		if s.absoluteE {
			eMM = fedMM
		}
		fmt.Fprintf(&out, "G0 X%.3f Y%.3f F9000\nG1 X%.3f Y%.3f E%.5f F%g ; bead\n", s.origin+x0, s.origin+y0, s.origin+x1, s.origin+y1, eMM, s.speedMMS*60)
	}
	fill := func(x0, x1 float64, across bool) {
		for y := 0.2; y < 10 && !across; y += shelfPitch {
			line(x0, y, x1, y)
		}
		for x := x0 + 0.2; x < x1 && across; x += shelfPitch {
			line(x, 0, x, 10)
		}
	}
	pillar := func(x float64, layer int) {
		fill(x, x+10, layer%2 == 0)
		line(x, 0, x+10, 0)
		line(x+10, 0, x+10, 10)
		line(x+10, 10, x, 10)
		line(x, 10, x, 0)
	}
	endMM := 10 + s.reachMM
	if s.farPillar {
		endMM += 10
	}
	for layer := 1; layer <= 11+s.above; layer++ {
		fmt.Fprintf(&out, "G0 Z%.1f F600\n; layer %d\n", 0.2*float64(layer), layer)
		if layer >= 11 {
			fill(0, endMM, s.across)
			continue
		}
		pillar(0, layer)
		if s.farPillar {
			pillar(endMM-10, layer)
		}
	}
	return out.String() + "M107\nM104 S0\n"
}

func testGates() GateSettings {
	return GateSettings{
		Anchor: 1, HotS: 7, GradientKMM: 400, SpanMM: 5, BridgeSpanMM: 40, WaveSpanMM: 60, NeckMM: 0.7,
		OverhangMMS: 10, CoolingMMS: 15, AddedShare: 0.7,
	}
}

func newTestOverhang(name string, gates GateSettings) *Rule {
	filament := material.NewFilament(material.BuiltIn())
	if err := filament.Set(material.ParseNames(name)...); err != nil {
		panic(err)
	}
	return New(Options{Gates: gates, Filament: filament, FilamentMM: 1.75, CellMM: 0.8, Compare: true})
}

// gateText runs one job, and returns the output and the events.
func gateText(p *planner.Planner, text string) (string, []planner.Event) {
	var out []byte
	var events []planner.Event
	for lines := gcode.NewReader(strings.NewReader(text)); lines.Next(); {
		out = p.Rewrite(out, &lines.Line)
		events = append(events, p.Decision().Events...)
	}
	p.EndJob()
	return string(p.Restore(out, "\n")), append(events, p.Decision().Events...)
}

func gateWith(o *Rule, text string) (string, []planner.Event) {
	return gateText(planner.New(o, dialect.Marlin, nil), text)
}

// ranMove is a move as the controller runs it.
type ranMove struct {
	gcode.Move
	fan float64
}

func ranMoves(text string) (moves []ranMove) {
	state := gcode.NewState(dialect.Marlin)
	for lines := gcode.NewReader(strings.NewReader(text)); lines.Next(); {
		if state.Apply(&lines.Line) == gcode.Moved && state.Move.LengthMM > 0 {
			moves = append(moves, ranMove{state.Move, state.Fan})
		}
	}
	return moves
}

func ranTotals(text string) (lengthMM, eMM, seconds, mostFan float64) {
	for _, m := range ranMoves(text) {
		lengthMM, eMM, seconds, mostFan = lengthMM+m.LengthMM, eMM+m.EMM, seconds+m.LengthMM/m.FeedMMS, max(mostFan, m.fan)
	}
	return lengthMM, eMM, seconds, mostFan
}

func countEvents(events []planner.Event, kind planner.EventType) int {
	return len(slices.DeleteFunc(slices.Clone(events), func(e planner.Event) bool { return e.Type != kind }))
}

func onShelf(m ranMove) bool { return math.Abs(m.To.Z-shelfZMM) < 0.01 && m.Extrudes() }

func TestAnchorGateSplitsAMoveWhereItLeavesSupport(t *testing.T) {
	gates := testGates()
	gates.HotS = 1e6
	o := newTestOverhang("PLA", gates)
	out, events := gateWith(o, plaShelf().text())
	slowedMM := 0.0
	for _, m := range ranMoves(out) {
		hangs := onShelf(m) && m.To.X > 11
		switch {
		case hangs && (m.FeedMMS != 10 || m.fan != 1 || m.From.X < 10 || m.From.X > 10.6):
			t.Fatalf("the overhang runs as %+v", m)
		case hangs:
			slowedMM += m.LengthMM
		case m.Extrudes() && m.FeedMMS != 40, m.Code == gcode.G0 && m.From.Z == m.To.Z && m.FeedMMS != 150:
			t.Fatalf("a supported move or a travel runs as %+v", m)
		case (m.To.Z < shelfZMM-0.1 || m.To.Z > shelfZMM+0.3) && m.fan != 0.5:
			t.Fatalf("far from the overhang, the fan is changed: %+v", m)
		}
	}
	if slowedMM < 22*11 || countEvents(events, "gate_anchor") != 1 || o.Risk() <= 0 {
		t.Errorf("%.0f mm slowed, risk %.0f, events %+v", slowedMM, o.Risk(), events)
	}
	if rises := strings.Count(out, "M106 S255"); rises != 1 {
		t.Errorf("the fan rises %d times over one overhang", rises)
	}
}

func TestBridgesAndWavesStayAsSliced(t *testing.T) {
	bridge, wave := plaShelf(), plaShelf()
	bridge.farPillar = true
	wave.across, wave.speedMMS, wave.above = true, 2, 0
	for name, job := range map[string]shelfJob{"bridge": bridge, "wave": wave} {
		o := newTestOverhang("PLA", testGates())
		out, events := gateWith(o, job.text())
		if regions := o.Regions(); out != job.text() || len(events) != 0 || len(regions) != 1 || regions[0].Kind.String() != name {
			t.Errorf("%s: changed: %v; events %+v; regions %+v", name, out != job.text(), events, regions)
		}
	}
}

func TestALineThatIsSlowEnoughKeepsItsBytes(t *testing.T) {
	job := plaShelf()
	job.speedMMS, job.fan = 9, 1
	if out, _ := gateWith(newTestOverhang("PLA", testGates()), job.text()); out != job.text() {
		t.Error("a job at 9 mm/s with the fan full on was changed")
	}
}

func TestHotTimeGateBlowsOnTheLayersAboveAndSlowsNoSupportedMove(t *testing.T) {
	job := plaShelf()
	job.speedMMS, job.above = 80, 8
	hotS := func(limitS float64) (float64, string, []planner.Event) {
		gates := testGates()
		gates.HotS = limitS
		o := newTestOverhang("PLA", gates)
		out, events := gateWith(o, job.text())
		return o.Summary().Gated.HotS, out, events
	}
	without, _, _ := hotS(1e6)
	with, out, events := hotS(5)
	for _, m := range ranMoves(out) {
		if m.Extrudes() && m.To.Z > shelfZMM+0.1 && (m.FeedMMS != 80 || m.To.Z > shelfZMM+1.3 && m.fan != job.fan) {
			t.Fatalf("above the overhang: %+v", m)
		}
	}
	if with > 0.85*without || countEvents(events, "gate_hot_time") != 1 {
		t.Errorf("hot time goes from %.1f to %.1f s; events %+v", without, with, events)
	}
}

func TestEachGateActsByItselfDownToItsOwnFloor(t *testing.T) {
	for event, c := range map[string]struct {
		open     func(*GateSettings)
		floorMMS float64
	}{
		"gate_anchor":   {func(g *GateSettings) { g.Anchor = 1 }, 10},
		"gate_hot_time": {func(g *GateSettings) { g.HotS = 2 }, 15},
		"gate_gradient": {func(g *GateSettings) { g.GradientKMM = 20 }, 10},
		"":              {func(*GateSettings) {}, 40},
	} {
		gates := testGates()
		gates.Anchor, gates.HotS, gates.GradientKMM, gates.SpanMM = 0, 1e6, 1e6, 1e6
		c.open(&gates)
		o := newTestOverhang("PLA", gates)
		out, events := gateWith(o, plaShelf().text())
		events = slices.DeleteFunc(events, func(e planner.Event) bool { return e.Alarm })
		slowest := slices.MinFunc(slices.DeleteFunc(ranMoves(out), func(m ranMove) bool { return !m.Extrudes() }), func(a, b ranMove) int { return cmp.Compare(a.FeedMMS, b.FeedMMS) })
		if total := o.Summary(); slowest.FeedMMS != c.floorMMS || countEvents(events, planner.EventType(event)) != len(events) || (event != "") != (total.Risk < total.RiskBefore) {
			t.Errorf("%q: down to %g mm/s, risk from %.1f to %.1f, with %+v", event, slowest.FeedMMS, total.RiskBefore, total.Risk, events)
		}
	}
}

func TestLatchLetsGoOnlyWellBelowItsThreshold(t *testing.T) {
	var l latch
	var got []bool
	for _, reading := range []float64{9, 11, 9, 11, 8.5, 7, 9} {
		got = append(got, l.above(reading, 10))
	}
	if want := []bool{false, true, true, true, true, false, false}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSpanAlarmSaysWhereAndWhatToDoOnce(t *testing.T) {
	short, long := plaShelf(), plaShelf()
	short.reachMM, long.reachMM = 4, 25
	if _, events := gateWith(newTestOverhang("PLA", testGates()), short.text()); countEvents(events, "gate_span") != 0 {
		t.Errorf("4 mm raises %+v", events)
	}
	_, events := gateWith(newTestOverhang("PLA", testGates()), long.text())
	i := slices.IndexFunc(events, func(e planner.Event) bool { return e.Type == "gate_span" })
	if countEvents(events, "gate_span") != 1 || countEvents(events, "mid_air") != 1 || !events[i].Alarm ||
		!strings.Contains(events[i].Message, "Z 2.2, X 10 to 35, Y 0 to 10") || !strings.Contains(events[i].Message, "waves or support") {
		t.Errorf("25 mm raises %+v", events)
	}
}

func TestFanStaysUnderTheMaterialsCeilingOrTheJobsOwnMost(t *testing.T) {
	for _, c := range []struct {
		material         string
		nozzleC, fan, to float64
		warnings         int
	}{{"PLA", 210, 0.2, 1, 0}, {"ABS", 250, 0, 0.25, 0}, {"ABS", 250, 0.4, 0.4, 0}, {"", 210, 0.2, 0.2, 1}, {"PLA", 255, 0, 0, 1}} {
		job := plaShelf()
		job.nozzleC, job.fan = c.nozzleC, c.fan
		out, events := gateWith(newTestOverhang(c.material, testGates()), job.text())
		if _, _, _, fan := ranTotals(out); math.Abs(fan-c.to) > 1e-4 || countEvents(events, "material_unknown") != c.warnings {
			t.Errorf("%q at %g °C: the fan reaches %g, want %g; events %+v", c.material, c.nozzleC, fan, c.to, events)
		}
	}
}

func TestMaterialCanBeChangedInMidJob(t *testing.T) {
	o := newTestOverhang("PLA", testGates())
	p, job := planner.New(o, dialect.Marlin, nil), plaShelf()
	job.fan, job.nozzleC = 0, 225
	var out []byte
	for lines := gcode.NewReader(strings.NewReader(job.text())); lines.Next(); {
		out = p.Rewrite(out, &lines.Line)
		if bytes.Contains(out, []byte("S255")) && o.Filament.Material().Name == "PLA" {
			_ = o.Filament.Set("ABS")
			if gates, reasons := o.Reasons(); gates&planner.GateAnchor == 0 || !strings.Contains(reasons["anchor"], "10 mm/s") || o.Layer() != 11 {
				t.Errorf("in layer %d the gates are %v: %v", o.Layer(), gates.Names(), reasons)
			}
		}
	}
	blown := slices.DeleteFunc(ranMoves(string(out)), func(m ranMove) bool { return m.fan <= 0.25 })
	if len(blown) != 1 {
		t.Errorf("%d moves have more fan than ABS takes, want just the one before the change", len(blown))
	}
}

func TestChangesEndInsideTheirObjectsLabel(t *testing.T) {
	text := strings.Replace(plaShelf().text(), "G0 Z2.4", "EXCLUDE_OBJECT_END NAME=a\nG0 X1 Y1\nG0 Z2.4", 1)
	out, _ := gateWith(newTestOverhang("PLA", testGates()), text)
	if !strings.Contains(out, "G1 F2400\nM106 S127.5\nEXCLUDE_OBJECT_END NAME=a\nG0 X1 Y1\nG0 Z2.4") {
		before, _, _ := strings.Cut(out, "; layer 12")
		t.Errorf("the object ends with …%s", before[len(before)-200:])
	}
}

func TestASecondJobIsGatedLikeTheFirst(t *testing.T) {
	o := newTestOverhang("PLA", testGates())
	p, text := planner.New(o, dialect.Marlin, nil), plaShelf().text()
	first, firstEvents := gateText(p, text)
	risk := o.Risk()
	gateText(p, "M105\nG28\nG0 X5 F600\n")
	if o.Risk() != risk || len(o.Regions()) != 1 {
		t.Error("polling and jogging lost the last job's figures")
	}
	if second, events := gateText(p, text); second != first || !slices.Equal(events, firstEvents) || len(o.Regions()) != 1 || o.Layer() != 14 {
		t.Errorf("the second job has %d layers, %d regions and %+v", o.Layer(), len(o.Regions()), events)
	}
}

func TestGatingKeepsItsPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job := shelfJob{
			reachMM: rapid.Float64Range(0, 25).Draw(t, "reach"), speedMMS: float64(rapid.IntRange(2, 150).Draw(t, "speed")),
			fan: float64(rapid.IntRange(0, 5).Draw(t, "fan")) / 5, nozzleC: rapid.SampledFrom([]float64{210, 250}).Draw(t, "nozzle"),
			above: rapid.IntRange(0, 6).Draw(t, "above"), across: rapid.Bool().Draw(t, "across"), farPillar: rapid.Bool().Draw(t, "pillar"),
			absoluteE: rapid.Bool().Draw(t, "absolute"), origin: float64(rapid.IntRange(-200, 200).Draw(t, "origin")),
		}
		material, gates := rapid.SampledFrom([]string{"", "PLA", "PETG", "ABS"}).Draw(t, "material"), testGates()
		gates.AddedShare = rapid.SampledFrom([]float64{0.01, 0.35}).Draw(t, "cap")
		text := job.text()
		out, _ := gateWith(newTestOverhang(material, gates), text)

		lengthMM, eMM, seconds, _ := ranTotals(text)
		gotMM, gotEMM, gotS, _ := ranTotals(out)
		if math.Abs(gotMM-lengthMM) > 1e-3 || math.Abs(gotEMM-eMM) > 1e-6 || gotS-seconds > gates.AddedShare*max(seconds, shortJobS) {
			t.Fatalf("%.4f mm, %.6f of E and %.1f s became %.4f, %.6f and %.1f", lengthMM, eMM, seconds, gotMM, gotEMM, gotS)
		}
		for _, m := range ranMoves(out) {
			if m.Extrudes() && m.FeedMMS > job.speedMMS+1e-6 || m.fan < job.fan-1e-4 || material == "" && m.fan > job.fan+1e-4 {
				t.Fatalf("faster, or with the wrong fan: %+v", m)
			}
		}
		bare, _ := gateWith(newTestOverhang(material, gates), strings.ReplaceAll(text, " ; bead", ""))
		if !slices.Equal(ranMoves(bare), ranMoves(out)) {
			t.Fatal("comments change the motion")
		}
		again, _ := gateWith(newTestOverhang(material, gates), out)
		if _, _, againS, _ := ranTotals(again); math.Abs(againS-gotS) > 1e-3*gotS {
			t.Fatalf("%.2f s became %.2f, and %.2f when gated again", seconds, gotS, againS)
		}
	})
}

func TestRegionsAreBoundedAndTheRiskiestKept(t *testing.T) {
	o := newTestOverhang("PLA", testGates())
	for i := range 5 * MaxRegions {
		r := &liveRegion{}
		r.Kind, r.SpanMM, r.Polymer = classify.Wave, float64(i%7), o.Filament.Material().Polymer
		o.regions.close(r)
	}
	regions := o.Regions()
	longest := slices.DeleteFunc(slices.Clone(regions), func(r Region) bool { return r.SpanMM != 6 })
	if len(regions) >= 2*MaxRegions || len(longest) != 5*MaxRegions/7 || o.Summary().Regions != 5*MaxRegions {
		t.Errorf("%d regions are kept, %d of them the longest", len(regions), len(longest))
	}
}

func FuzzOverhang(f *testing.F) {
	for _, seed := range []string{
		"G1 X9999999 Y-9999999 E9999999 F0.0001\nG4 S9999999\nG1 X0 E1\n",
		"G2 X22 Y5 I3 E1 F6000\nG3 I9000 E5\nM220 S0.0001\nM141 S9999\nM104 S99999\nG1 X30 Y3 Z2.3 E.000001\n",
		"T3\nG1 X20 Y1 Z2.4\nG91\nG1 X8 E1\nG20\nG1 Y.2 E.1\nMACRO\nG90\nG1 X1 Y.1 Z.1\nG1 X2 E1\n",
	} {
		f.Add(seed)
	}
	job := plaShelf()
	job.above = 0
	start := strings.TrimSuffix(job.text(), "M107\nM104 S0\n")
	f.Fuzz(func(t *testing.T, text string) {
		o := newTestOverhang("PLA", testGates())
		gateWith(o, start+text)
		total := o.Summary()
		for name, value := range total.Observables() {
			if !(value >= 0 && value < math.Inf(1)) {
				t.Fatalf("%s is %g", name, value)
			}
		}
	})
}

func TestALayerIsGatedAfterAMacroOrAToolChangeAndWarnedOfAfterHoming(t *testing.T) {
	text := plaShelf().text()
	shelfWith := func(commands string) (slowedMM float64, events []planner.Event) {
		job := strings.Replace(text, "; layer 11\n", commands, 1)
		out, events := gateWith(newTestOverhang("PLA", testGates()), job)
		if strings.Count(out, " Z") != strings.Count(job, " Z") {
			t.Errorf("%q: Z has been written", commands)
		}
		for _, m := range ranMoves(out) {
			if onShelf(m) && m.FeedMMS == 10 {
				slowedMM += math.Max(m.LengthMM, m.To.X-m.From.X)
			}
		}
		return slowedMM, slices.DeleteFunc(events, func(e planner.Event) bool { return e.Type != "warning" })
	}
	plainMM, _ := shelfWith("")
	for _, commands := range []string{"T1\n", "M600\n", "TIMELAPSE_TAKE_FRAME\n", "T1\nCLEAN_NOZZLE\n", "G28 X\n"} {
		if slowedMM, warnings := shelfWith(commands); plainMM == 0 || slowedMM < plainMM || len(warnings) > 0 {
			t.Errorf("%q: %.0f mm are slowed, and %.0f without it; %+v", commands, slowedMM, plainMM, warnings)
		}
	}
	if slowedMM, warnings := shelfWith("G28\n"); slowedMM != 0 || len(warnings) != 1 || !strings.Contains(warnings[0].Message, `after "G28"`) {
		t.Errorf("at an unknown height %.0f mm are slowed, with %+v", slowedMM, warnings)
	}
}

func TestTheFanOfAJobThatNeverEndedIsNotTheNextOnesCeiling(t *testing.T) {
	first, second := plaShelf(), plaShelf()
	first.fan, second.fan = 1, 0.2
	out, _ := gateWith(newTestOverhang("", testGates()), strings.TrimSuffix(first.text(), "M107\nM104 S0\n")+"; next\n"+second.text())
	_, rest, _ := strings.Cut(out, "; next\n")
	if _, _, _, mostFan := ranTotals(rest); mostFan > second.fan {
		t.Errorf("the fan reaches %v in a job that uses %v", mostFan, second.fan)
	}
}
