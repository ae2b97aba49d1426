package support_test

import (
	"math"
	"reflect"
	"runtime"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
)

func TestOrdinaryPrintsHaveNoOverhang(t *testing.T) {
	column := func(s *slicer) func() { return func() { s.slab(0, 0, 10, 10) } }
	lean := func(widthMM, layerMM, stepMM float64) func(*slicer) {
		return func(s *slicer) {
			s.widthMM, s.layerMM = widthMM, layerMM
			s.layers(20, func() { s.wall(0, 0, 10+s.z*stepMM/layerMM, 10) })
		}
	}
	vase := func(widthMM, layerMM float64) func(*slicer) {
		return func(s *slicer) {
			s.widthMM, s.layerMM = widthMM, layerMM
			s.layers(3, func() { s.disc(0, 15+s.z+widthMM/2) })
			s.travel(15+s.z, 0)
			for n := range 6000 {
				sin, cos := math.Sincos(2 * math.Pi * float64(n) / 300)
				s.z += s.layerMM / 300
				s.bead((15+0.8*s.z+0.6*layerMM)*cos, (15+0.8*s.z+0.6*layerMM)*sin)
			}
		}
	}
	for name, draw := range map[string]func(*slicer){
		"45° wall":              lean(0.45, 0.2, 0.2),
		"60° in thin layers":    lean(0.45, 0.1, 0.173),
		"35° from a big nozzle": lean(1.1, 0.7, 0.49),
		"changing layer height": func(s *slicer) {
			for _, s.layerMM = range []float64{0.2, 0.07, 0.3, 0.05, 0.25} {
				s.layers(6, func() { s.wall(0, 0, 10+0.65*s.z, 10) })
			}
		},
		"skin that ends over wide infill": func(s *slicer) {
			s.layers(15, func() { s.wall(0, 0, 60, 60); s.hatch(0, 0, 60, 60, 20) })
			s.layers(1, func() { s.slab(10, 10, 50, 30) })
		},
		"ceiling of a hollow box": func(s *slicer) {
			s.layers(15, func() { s.wall(0, 0, 30, 30) })
			s.layers(1, func() { s.slab(0, 0, 30, 30) })
		},
		"ceiling that turns just short of the walls": func(s *slicer) {
			s.layers(15, func() { s.wall(0, 0, 30, 30) })
			s.layers(1, func() {
				s.wall(0, 0, 30, 30)
				s.travel(0.7, 5)
				for y := 5.0; y < 25; y += 0.9 {
					s.bead(29.3, y)
					s.bead(29.3, y+0.45)
					s.bead(0.7, y+0.45)
					s.bead(0.7, y+0.9)
				}
			})
		},
		"bumps of fuzzy skin": func(s *slicer) {
			s.layers(15, func() { s.slab(0, 0, 20, 10) })
			s.layers(1, func() {
				s.travel(0.3, 0.225)
				for n := 1; n < 24; n++ {
					s.bead(0.3+0.8*float64(n), []float64{0.3, 0.05, 0.35, 0.1, 0.4, -0.2, -0.3, -0.2}[n%8])
				}
			})
		},
		"skin over concentric infill": func(s *slicer) {
			s.layers(15, func() { s.circle(15); s.circle(10) })
			s.layers(1, func() { s.disc(0, 5) })
		},
		"gap of 2.5 mm": func(s *slicer) {
			s.layers(15, func() { s.slab(0, 0, 10, 10); s.slab(12.5, 0, 20, 10) })
			s.layers(1, func() { s.slab(0, 2, 20, 8) })
		},
		"sparse support across a Z gap": func(s *slicer) {
			s.layers(15, func() { s.slab(0, 0, 10, 10); s.hatch(10.5, -2, 29, 11, 2.5) })
			s.layers(2, column(s))
			s.layers(1, func() { s.slab(0, 0, 30, 10) })
		},
		"z-hop and firmware retraction": func(s *slicer) {
			s.layers(15, func() { s.line("G10\nG1 Z%.2f\nG1 X50 Y50\nG1 X0 Y0\nG11", s.z+2); s.slab(0, 0, 10, 10) })
		},
		"thick first layer after a purge line": func(s *slicer) {
			s.line("G1 X-5 Y-3 Z0.3\nG1 X60 E9\nG1 Y-2.6 Z0.25\nG1 X-5 E9")
			s.widthMM, s.layerMM = 1.1, 0.7
			s.layers(5, column(s))
		},
		"spiral vase":                   vase(0.45, 0.2),
		"spiral vase from a big nozzle": vase(1.6, 1),
		"non-planar top": func(s *slicer) {
			s.layers(10, func() { s.slab(0, 0, 30, 10) })
			for y := 0.2; y < 10; y += 0.45 {
				s.z = 2.2
				s.travel(0, y)
				for x := 1.0; x < 30; x++ {
					s.z += 0.2
					s.bead(x, y)
				}
			}
		},
		"one spot printed over and over": func(s *slicer) {
			s.layers(5, func() {
				for range 3000 {
					s.wall(0, 0, 1, 1)
				}
			})
		},
		"scarf seam on a 45° wall": func(s *slicer) {
			s.layers(20, func() {
				x := 10 + s.z
				s.z -= s.layerMM
				s.travel(x, 0)
				for n := range 20 {
					s.z += s.layerMM / 20
					s.bead(x, float64(n+1)/2)
				}
				s.bead(0, 10)
				s.bead(0, 0)
				s.bead(x, 0)
			})
		},
		"many scarf seams that start level": func(s *slicer) {
			s.layers(12, func() {
				for x := 0.0; x < 240; x += 20 {
					s.travel(x+0.4, 0.4)
					s.bead(x+9.6, 0.4)
					s.z -= 0.18
					s.travel(x, 0)
					s.line("G1 X%g E0.0003", x+0.1)
					for n := range 18 {
						s.z += 0.01
						s.bead(x+float64(n+3)/2, 0)
					}
					s.bead(x+10, 10)
					s.bead(x, 10)
					s.bead(x, 0)
				}
			})
		},
		"wipe tower that skips layers": func(s *slicer) {
			towerZ := 0.0
			for range 12 {
				s.layers(3, column(s))
				partZ := s.z
				s.z, towerZ = towerZ, towerZ+s.layerMM
				s.line("T1")
				s.layers(1, func() { s.slab(50, 50, 70, 60) })
				s.z = partZ
			}
		},
		"purge above the part in mid-layer": func(s *slicer) {
			s.layers(15, func() {
				s.slab(0, 0, 10, 10)
				s.line("G1 X-20 Y0 Z%.2f\nG1 Y10 E2", s.z+5)
				s.slab(20, 0, 30, 10)
			})
		},
		"macro that loses the position": func(s *slicer) {
			s.layers(15, column(s))
			s.layers(1, func() { s.line("PARK\nG91\nG1 X30 E1\nG90"); s.slab(0, 0, 10, 10) })
			s.layers(1, func() { s.slab(0, 0, 30, 10) })
		},
		"joined in the middle of a layer": func(s *slicer) {
			s.z = 20
			s.layers(1, column(s))
			s.layers(10, func() { s.slab(0, 0, 10, 10); s.slab(30, 0, 40, 10) })
		},
		"wider than the map": func(s *slicer) {
			s.layers(15, func() { s.slab(0, 0, 10, 10); s.slab(819.2, 0, 840, 10) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSlicer()
			draw(s)
			wantUntouched(t, s.print(t))
		})
	}
}

func TestAMoveIsDividedWhereItLeavesSupport(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.slab(0, 0, 10, 10); s.slab(30, 0, 40, 10) })
	s.layers(1, func() { s.travel(0.3, 5); s.bead(50.3, 5) })
	m := support.NewMap()
	var step *support.Step
	for _, move := range s.moves(t) {
		step = m.Add(&move)
	}
	want := []support.Stretch{
		{End: 10, Kind: classify.Supported}, {End: 30, Kind: classify.Bridge, DistanceMM: 10},
		{End: 40, Kind: classify.Supported}, {End: 50.3, Kind: classify.Cantilever, DistanceMM: 10.3, MidAir: true},
	}
	if !slices.EqualFunc(step.Stretches, want, func(got, want support.Stretch) bool {
		return math.Abs(0.3+50*got.End-want.End) < 0.25 && math.Abs(got.DistanceMM-want.DistanceMM) < 0.5 &&
			got.Kind == want.Kind && got.MidAir == want.MidAir
	}) {
		t.Errorf("stretches %+v, want them to end at X as in %+v", step.Stretches, want)
	}
	if !step.NewLayer || m.LayerZ() != 3.2 {
		t.Errorf("new layer %v at Z %v, want one at 3.2", step.NewLayer, m.LayerZ())
	}
}

func TestAWallThatLeans70DegreesIsASlope(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.wall(0, 0, 10, 10) })
	x := 10.0
	s.layers(5, func() { x += 0.55; s.wall(0, 0, x, 10) })
	p := s.print(t)
	if len(p.regions) != 5 || p.lengthMM[classify.Slope] != p.hangingMM() {
		t.Fatalf("%d regions and lengths %v, want 5 slopes", len(p.regions), p.lengthMM)
	}
	for _, r := range p.regions {
		if r.Kind != classify.Slope || r.InMidAir() {
			t.Errorf("%+v, want a slope that holds", r)
		}
		wantWithin(t, "span", r.SpanMM, 0.55, 0.05)
	}
}

func TestAnOverhangIsFoundInEveryKindOfJob(t *testing.T) {
	for name, before := range map[string]func(*slicer){
		"origin at the centre":  func(s *slicer) { s.originX, s.originY = -15, -5 },
		"far origin":            func(s *slicer) { s.originX, s.originY = 4000, -3000 },
		"thin layers":           func(s *slicer) { s.layerMM = 0.08 },
		"big nozzle":            func(s *slicer) { s.widthMM, s.layerMM = 0.85, 0.4 },
		"after a tool change":   func(s *slicer) { s.line("T1") },
		"after a Klipper macro": func(s *slicer) { s.line("PRINT_START BED=60\nEXCLUDE_OBJECT_START NAME=a") },
		"after an earlier job in the same place": func(s *slicer) {
			s.layers(15, func() { s.slab(0, 0, 40, 10) })
			s.line("G28")
			s.z = 0
		},
		"joined in the middle": func(s *slicer) { s.z = 30 },
	} {
		t.Run(name, func(t *testing.T) {
			s := newSlicer()
			before(s)
			s.cantilever(20)
			r := wantOneRegion(t, s.print(t), classify.Cantilever)
			wantWithin(t, "span", r.SpanMM, 20, 0.02)
			wantWithin(t, "area", r.AreaMM2, 200, 0.04)
		})
	}
}

func TestMovesAtAnUnknownHeightAreOnlyReported(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.slab(0, 0, 10, 10) })
	s.line("G1 Z3.2\nT1\nG1 X5 Y5\nG1 X30 E1\nG1 Y5.45 E0.02\nG1 X5 E1")
	p := s.print(t)
	wantWithin(t, "span", wantOneRegion(t, p, classify.Cantilever).SpanMM, 20.2, 0.02)
	if p.hangingMM() > 0 || p.lengthMM[classify.Unknown] < 50 {
		t.Errorf("lengths %v, want the last 50 mm unknown", p.lengthMM)
	}
}

func TestAShortRunCountsOnlyFarFromSupport(t *testing.T) {
	for x, wantMM := range map[float64]float64{10.6: 0, 18: 1.5} {
		s := newSlicer()
		s.layers(15, func() { s.slab(0, 0, 10, 10) })
		s.layers(1, func() { s.travel(x, 4); s.bead(x, 5.5) })
		if p := s.print(t); p.hangingMM() != wantMM {
			t.Errorf("at X %v: %v mm hang, want %v", x, p.hangingMM(), wantMM)
		}
	}
}

func TestEndClearsTheBed(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.slab(0, 0, 10, 10) })
	s.layers(1, func() { s.slab(0, 0, 30, 10) })
	m := support.NewMap()
	var jobs [2][]support.Region
	for n := range jobs {
		for _, move := range s.moves(t) {
			m.Add(&move)
		}
		jobs[n] = m.End()
	}
	if len(jobs[0]) != 1 || !reflect.DeepEqual(jobs[0], jobs[1]) || m.End() != nil {
		t.Errorf("the jobs ended with %+v, want the same one region from each", jobs)
	}
}

func TestSplittingMovesKeepsTheirKinds(t *testing.T) {
	s := newSlicer()
	s.cantilever(20)
	whole := s.moves(t)
	var split []gcode.Move
	m := support.NewMap()
	for _, move := range whole {
		start := 0.0
		for _, stretch := range m.Add(&move).Stretches {
			piece := move
			piece.From, piece.To = move.At(start), move.At(stretch.End)
			piece.LengthMM, piece.EMM = move.LengthMM*(stretch.End-start), move.EMM*(stretch.End-start)
			split, start = append(split, piece), stretch.End
		}
	}
	before, after := mapMoves(whole), mapMoves(split)
	if len(split) == len(whole) || len(before.lengthMM) != len(after.lengthMM) {
		t.Fatalf("%d moves with %v became %d with %v", len(whole), before.lengthMM, len(split), after.lengthMM)
	}
	wantWithin(t, "cantilever length", after.lengthMM[classify.Cantilever], before.lengthMM[classify.Cantilever], 0.01)
}

func TestAnyMovesGetStretchesThatCoverThem(t *testing.T) {
	s := newSlicer()
	s.layers(8, func() { s.slab(0, 0, 10, 10) })
	base := s.moves(t)
	number := rapid.OneOf(rapid.Float64Range(-30, 30), rapid.Float64Range(-30, 30), rapid.Float64Range(-30, 30),
		rapid.SampledFrom([]float64{0, 1e-9, 390, -790, 9999, -1e7, 1e7}))
	rapid.Check(t, func(rt *rapid.T) {
		job := newSlicer()
		job.line("G1 Z1.8")
		for range rapid.IntRange(1, 30).Draw(rt, "lines") {
			format := rapid.SampledFrom([]string{
				"G1 X%f Y%f E1", "G1 X%f Y%f E1", "G1 X%f Y%f", "G2 I%f J%f E1", "G3 X%f R%f E1", "G1 X%f E%f",
				"G1 Z%f X%f E1", "G91\nG1 Z0.2\nG90\nG1 X%f Y%f", "G92 X%f Z%f", "G28\nG1 X%f Y%f E1",
			}).Draw(rt, "format")
			job.line(format, number.Draw(rt, "a"), number.Draw(rt, "b"))
		}
		m := support.NewMap()
		var regions []support.Region
		for _, move := range slices.Concat(base, job.moves(t)) {
			step, end := m.Add(&move), 0.0
			for _, s := range step.Stretches {
				if !(s.End > end) || !(s.DistanceMM >= 0 && s.DistanceMM <= support.FarMM) {
					rt.Fatalf("%+v has stretches %+v", move, step.Stretches)
				}
				end = s.End
			}
			if end != 1 {
				rt.Fatalf("%+v has stretches %+v", move, step.Stretches)
			}
			regions = append(regions, step.Regions...)
		}
		for _, r := range append(regions, m.End()...) {
			if sum := r.SpanMM + r.AreaMM2 + r.AnchorMM + r.Concavity + r.NeckMM; !(sum > 0 && sum < 1e7) || !r.Kind.Hangs() {
				rt.Fatalf("region %+v", r)
			}
		}
	})
}

// plateOfShelves returns a job that ends on the first bead after a layer of many overhangs.
func plateOfShelves(side int) *slicer {
	s := newSlicer()
	each := func(reachMM float64) func() {
		return func() {
			for n := range side * side {
				x, y := float64(n%side)*35, float64(n/side)*35
				s.slab(x, y, x+10+reachMM, y+30)
			}
		}
	}
	s.layers(7, each(0))
	s.layers(1, each(20))
	s.layers(1, func() { s.travel(1, 1); s.bead(2, 1) })
	return s
}

func TestABusyLayerIsMeasuredOverTheNextMoves(t *testing.T) {
	moves := plateOfShelves(3).moves(t)
	var found [2][]support.Region
	for n, unhurried := range []bool{false, true} {
		m := support.NewMap()
		m.Unhurried = unhurried
		for _, move := range moves {
			found[n] = append(found[n], m.Add(&move).Regions...)
		}
		if atOnce := len(found[n]) == 9; atOnce != unhurried {
			t.Errorf("unhurried %v: %d regions came with the new layer", unhurried, len(found[n]))
		}
		for range 100 {
			found[n] = append(found[n], m.Add(&gcode.Move{}).Regions...)
		}
	}
	if len(found[0]) != 9 || !reflect.DeepEqual(found[0], found[1]) {
		t.Errorf("found %d and %d regions, want the same 9", len(found[0]), len(found[1]))
	}
}

func TestAMapDroppedInMidJobLeavesNoGoroutine(t *testing.T) {
	moves := plateOfShelves(2).moves(t)
	before := runtime.NumGoroutine()
	for range 10 {
		m := support.NewMap()
		for _, move := range moves {
			m.Add(&move)
		}
	}
	for deadline := time.Now().Add(time.Minute); runtime.NumGoroutine() > before; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("%d goroutines, want %d", runtime.NumGoroutine(), before)
		}
	}
}
