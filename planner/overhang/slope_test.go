package overhang

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/planner"
)

// tubeJob is a round tube of two walls whose axis leans along X from layer 12 on.
type tubeJob struct {
	degrees, radiusMM, speedMMS, fan float64
	nozzleC, dwellS                  float64
	layers                           int
	arcs                             bool
	twistRad                         float64 // of its facets, each layer
}

func plaTube(degrees float64) tubeJob {
	return tubeJob{degrees: degrees, radiusMM: 20, speedMMS: 150, fan: 1, nozzleC: 210, layers: 30}
}

func (j tubeJob) text() string {
	const facets, ePerMM = 48, 0.034
	var out strings.Builder
	fmt.Fprintf(&out, "M109 S%g\nG28\nM83\nM106 S%g\n", j.nozzleC, j.fan*255)
	for layer := 1; layer <= j.layers; layer++ {
		x := 0.2 * math.Tan(j.degrees*math.Pi/180) * float64(max(layer-12, 0))
		fmt.Fprintf(&out, "G4 S%g\nG0 Z%.1f F600\n", j.dwellS, 0.2*float64(layer))
		for _, radiusMM := range []float64{j.radiusMM - 0.41, j.radiusMM} {
			if j.arcs {
				fmt.Fprintf(&out, "G0 X%.3f Y0 F9000\nG3 X%.3f Y0 I%g J0 E%.4f F%g\n", x-radiusMM, x-radiusMM, radiusMM, 2*math.Pi*radiusMM*ePerMM, 60*j.speedMMS)
				continue
			}
			for n := 0; n <= facets; n++ {
				sin, cos := math.Sincos(2*math.Pi*float64(n)/facets + j.twistRad*float64(layer))
				if n == 0 {
					fmt.Fprintf(&out, "G0 X%.3f Y%.3f F9000\nG1 F%g\n", x-radiusMM*cos, -radiusMM*sin, 60*j.speedMMS)
				} else {
					fmt.Fprintf(&out, "G1 X%.3f Y%.3f E%.5f\n", x-radiusMM*cos, -radiusMM*sin, 2*math.Pi*radiusMM/facets*ePerMM)
				}
			}
		}
	}
	return out.String()
}

func (j tubeJob) gated(gates GateSettings) (*Rule, []ranMove, []planner.Event) {
	rule := newTestOverhang("PLA", gates)
	out, events := gateWith(rule, j.text())
	return rule, slices.DeleteFunc(ranMoves(out), func(m ranMove) bool { return !m.Extrudes() }), events
}

// slowestMMS returns the lowest feed in the top layer.
func (j tubeJob) slowestMMS() float64 {
	_, beads, _ := j.gated(testGates())
	slowestMMS := math.Inf(1)
	for _, m := range beads {
		if m.To.Z == beads[len(beads)-1].To.Z {
			slowestMMS = min(slowestMMS, m.FeedMMS)
		}
	}
	return slowestMMS
}

func TestSpeedIsGradedByLean(t *testing.T) {
	for degrees, want := range map[float64][2]float64{30: {150, 150}, 45: {150, 150}, 53: {30, 60}, 60: {17, 30}, 68: {10, 15}, 78: {10, 15}} {
		job := plaTube(degrees)
		job.dwellS = 10
		if job.slowestMMS() < want[0] || job.slowestMMS() > want[1] {
			t.Errorf("%g° runs at %g mm/s, want %v", degrees, job.slowestMMS(), want)
		}
	}
}

func TestASmallHotPartIsSlowedMoreThanALargeCoolOne(t *testing.T) {
	small, large := plaTube(56), plaTube(56)
	small.radiusMM, large.radiusMM, large.dwellS = 8, 40, 15
	if small.slowestMMS() > 0.8*large.slowestMMS() {
		t.Errorf("the small one runs at %g mm/s and the large one at %g", small.slowestMMS(), large.slowestMMS())
	}
}

func TestTheFanComesFirstAndMayBeEnough(t *testing.T) {
	job := plaTube(56)
	job.speedMMS, job.fan, job.dwellS = 28, 0.2, 10
	rule, beads, _ := job.gated(testGates())
	if total := rule.Summary(); total.SlowedMM != 0 || total.Risk >= total.RiskBefore || !slices.ContainsFunc(beads, func(m ranMove) bool { return m.fan == 1 }) {
		t.Errorf("%+v", total)
	}
}

func TestSpeedComesBackInARampAndOnlyNearTheOverhang(t *testing.T) {
	for _, arcs := range []bool{false, true} {
		job := plaTube(70)
		job.arcs, job.twistRad = arcs, 0.05
		_, beads, _ := job.gated(testGates())
		jumps := map[float64]int{}
		for i, m := range beads[1:] {
			if last := beads[i]; last.To == m.From && m.FeedMMS > 2.4*last.FeedMMS {
				t.Fatalf("arcs %v: from %g straight to %g mm/s at %v", arcs, last.FeedMMS, m.FeedMMS, m.From)
			} else if last.To == m.From && last.FeedMMS > 3*m.FeedMMS {
				jumps[m.To.Z]++
			}
			// Inside the tube, the wall on the far side hangs too.
			if axisMM := 0.55 * (m.To.Z/0.2 - 12); m.FeedMMS < 100 && math.Abs(m.At(0.5).X-axisMM) < 2 || jumps[m.To.Z] > 4 {
				t.Fatalf("arcs %v: %d jumps by %+v", arcs, jumps[m.To.Z], m)
			}
		}
	}
}

func TestWhereTheCapBindsItWarnsAndLeavesNoBand(t *testing.T) {
	job, gates := plaTube(66), testGates()
	job.layers, gates.AddedShare = 450, 0.15
	_, beads, events := job.gated(gates)
	_, _, ownS, _ := ranTotals(job.text())
	layerS, addedS := make([]float64, job.layers+1), 0.0
	for _, m := range beads {
		layerS[int(math.Round(m.To.Z/0.2))] += m.LengthMM / m.FeedMMS
		addedS += m.LengthMM/m.FeedMMS - m.LengthMM/job.speedMMS
	}
	plainS := layerS[5]
	for layer := 20; layer < job.layers; layer++ {
		if layerS[layer] < 1.01*plainS || math.Abs(layerS[layer+1]/layerS[layer]-1) > 0.15 {
			t.Fatalf("layer %d takes %.2f s, the next %.2f, and one with no overhang %.2f", layer, layerS[layer], layerS[layer+1], plainS)
		}
	}
	if addedS > gates.AddedShare*max(ownS, shortJobS) || countEvents(events, "warning") != 1 {
		t.Errorf("%.0f s are added to %.0f, with %d warnings", addedS, ownS, countEvents(events, "warning"))
	}
}

func TestGatingASlopeLowersItsRiskOrLeavesItAlone(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job := tubeJob{
			degrees: float64(rapid.IntRange(40, 78).Draw(t, "degrees")), radiusMM: float64(rapid.IntRange(5, 25).Draw(t, "radius")),
			speedMMS: float64(rapid.IntRange(9, 300).Draw(t, "speed")), fan: float64(rapid.IntRange(0, 4).Draw(t, "fan")) / 4,
			nozzleC: float64(rapid.IntRange(190, 230).Draw(t, "nozzle")), dwellS: float64(rapid.IntRange(0, 8).Draw(t, "dwell")),
			layers: 18, arcs: rapid.Bool().Draw(t, "arcs"),
		}
		rule := newTestOverhang("PLA", testGates())
		out, _ := gateWith(rule, job.text())
		for _, r := range rule.Regions() {
			if r.Risk > r.RiskBefore || r.Gates != 0 && r.Risk == r.RiskBefore {
				t.Fatalf("%+v", r)
			}
		}
		lengthMM, eMM, ownS, _ := ranTotals(job.text())
		gotMM, gotEMM, gotS, _ := ranTotals(out)
		if total := rule.Summary(); math.Abs(gotMM-lengthMM) > 0.05 || math.Abs(gotEMM-eMM) > 1e-6 || gotS > ownS+0.01 && total.SlowedMM == 0 {
			t.Fatalf("%.3f mm and %.6f of E became %.3f and %.6f: %+v", lengthMM, eMM, gotMM, gotEMM, total)
		}
		again, _ := gateWith(newTestOverhang("PLA", testGates()), out)
		if _, _, againS, _ := ranTotals(again); againS-gotS > 0.1*(gotS-ownS)+0.02*ownS { // a wall on a threshold may tip over it
			t.Fatalf("%.2f s became %.2f, and %.2f when gated again: %+v", ownS, gotS, againS, job)
		}
	})
}

func TestRiskRisesAtAnOverhangAndFallsAfterIt(t *testing.T) {
	job := plaShelf()
	job.above = 10
	rule := newTestOverhang("PLA", testGates())
	p, byLayer := planner.New(rule, dialect.Marlin, nil), map[int]float64{}
	for lines := gcode.NewReader(strings.NewReader(job.text())); lines.Next(); {
		p.Rewrite(nil, &lines.Line)
		byLayer[rule.Layer()] = rule.Risk()
	}
	p.EndJob()
	if gated, sliced := rule.Risks(); byLayer[10] != 0 || byLayer[11] < 70 || byLayer[21] != 0 || gated < 70 || sliced <= gated {
		t.Errorf("by layer %v, and at the end %g from %g", byLayer, gated, sliced)
	}
}

func TestTheFanIsLeftAloneNearTheBedAndOnTheNextObject(t *testing.T) {
	job := plaShelf()
	job.fan = 0
	low := strings.NewReplacer("Z2.2", "Z1.2", "Z2.4", "Z1.4", "Z1.2", "Z1.0", "Z1.4", "Z1.0", "Z1.6", "Z1.0", "Z1.8", "Z1.0", "Z2.0", "Z1.0")
	job.above = 1
	out, _ := gateWith(newTestOverhang("PLA", testGates()), low.Replace(job.text()))
	if _, _, _, fan := ranTotals(out); fan != 0 || !strings.Contains(out, "F600 ; bead") {
		t.Errorf("near the bed the fan reaches %g, or nothing is slowed", fan)
	}
	other := "G0 X30 Y0 F9000\nG1 X30 Y10 E0.34 F2400\n"
	out, _ = gateWith(newTestOverhang("PLA", testGates()), strings.ReplaceAll(plaShelf().text(), "G0 Z", other+"G0 Z"))
	for _, m := range ranMoves(out) {
		if m.Extrudes() && m.To.X == 30 && m.fan != plaShelf().fan {
			t.Fatalf("the other object has %+v", m)
		}
	}
}

func TestRammingInTheAirIsLeftAlone(t *testing.T) {
	job := plaShelf()
	job.reachMM = 0
	text := strings.Replace(job.text(), "M107\n", "G0 X40 Y0 F9000\nG1 X100 E4.6 F6000\nG1 Y.8\nG1 X40 E4.6\nG1 E-15\nG1 X75 E50 F600\nG1 X95 E5 F1800\nM107\n", 1)
	if out, events := gateWith(newTestOverhang("PLA", testGates()), text); out != text || len(events) > 0 {
		t.Errorf("changed: %v, with %+v", out != text, events)
	}
}
