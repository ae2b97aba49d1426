package wave_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	toy "gproxy/internal/testkit/slicer"
	"gproxy/planner/wave"
)

func TestWavesAreTheSameAfterWhatLosesThePosition(t *testing.T) {
	plain, _ := run(t, newPass(), slicer{}.slice(cantilever(8, 10)))
	for _, line := range []string{"TIMELAPSE_TAKE_FRAME", "M600", "T1", "G28 X"} {
		out, _ := run(t, newPass(), slicer{Each: func(s *toy.Slicer, _ int) { s.Say("%s", line) }}.slice(cantilever(8, 10)))
		if got, want := totalLength(atZ(waves(out), plateZ)), totalLength(waves(plain)); got != want {
			t.Errorf("after %s there are %.0f mm of waves, want %.0f", line, got, want)
		}
	}
}

func TestAnOverhangThatCannotBeWavedNamesTheCause(t *testing.T) {
	homed := slicer{Each: func(s *toy.Slicer, layer int) {
		if layer == 6 {
			s.Say("G28")
		}
	}}
	for want, s := range map[string]slicer{`after "G28"`: homed, "--filament-diameter": {FilamentMM: 2.2}} {
		text := s.slice(cantilever(8, 10))
		if out, result := run(t, newPass(), text); out != text || !strings.Contains(result.Regions[0].Reason, want) {
			t.Errorf("got %+v, want a reason with %q", result.Regions, want)
		}
	}
}

func TestWallsRaisedByHalfALayerAreWavedWithTheirLayer(t *testing.T) {
	p := cantilever(8, 10)
	text := slicer{Each: func(s *toy.Slicer, layer int) {
		was := s.MoveZ(0.2*float64(layer) + 0.1)
		s.Loop(map[bool]outline{false: p.columns[0], true: p.plate}[layer > 5](1.5 * lineMM))
		s.MoveZ(was)
	}}.slice(p)
	out, result := run(t, newPass(), text)
	inAir := slices.ContainsFunc(atZ(interpret(out), plateZ+0.1), func(s strand) bool { return real(s.To) > 57 })
	if len(result.Regions) != 1 || totalLength(atZ(waves(out), plateZ)) < 150 || inAir {
		t.Errorf("got %+v; a raised wall in the air is %v", result.Regions, inAir)
	}
}

func TestWavesDoNotGrowFromAnIsland(t *testing.T) {
	post, island := toy.Prism(box(50, 50, 6, 10), 0, 2), toy.Prism(box(66, 53, 4, 4), 1, 2)
	text := toy.Slicer{}.Slice(2.4, toy.Join(toy.Prism(box(50, 50, 6, 10), 0, 3), island, toy.Prism(box(66, 53, 12, 4), 2, 3)))
	out, result := run(t, newPass(), text)
	if out != text || len(result.Regions) != 2 || slices.ContainsFunc(result.Regions, func(r wave.Region) bool { return r.Outcome != wave.NeedsSupport }) {
		t.Errorf("got %+v, want the island and its shelf to need support", result.Regions)
	}
	// Under a shelf that reaches it from the post, the front still comes from the post alone.
	out, _ = run(t, newPass(), toy.Slicer{}.Slice(2.4, toy.Join(post, island, toy.Prism(box(50, 50, 24, 10), 2, 3))))
	first := waves(out)[:20]
	if slices.ContainsFunc(first, func(s strand) bool { return real(s.To) > 64 }) {
		t.Errorf("the first tracks are %+v", first)
	}
}

func TestWidthSpacingAndFlowFollowTheNozzleUnlessSet(t *testing.T) {
	text := "; nozzle_diameter = 0.6\n" + slicer{LineMM: 0.65}.slice(cantilever(8, 10))
	for setMM, widthMM := range map[float64]float64{0: 0.6, 0.5: 0.5} {
		out, _ := run(t, newPass(inOrder(wave.Monotonic), func(p *wave.Pass) { p.WidthMM, p.SpacingMM, p.Weight = setMM, 0, 1 }), text)
		s, next := waves(out)[3], waves(out)[4]
		if spacing, flow := real(next.To-s.To)/widthMM, s.Fed/s.Length()*1.75*1.75/widthMM/widthMM; math.Abs(spacing-0.875) > 0.01 || math.Abs(flow-1.2) > 0.01 {
			t.Errorf("for a width of %g, the spacing is %.3f of it and the flow %.3f", widthMM, spacing, flow)
		}
	}
}

func TestTheWallThatLeansOnFreshWavesIsSlowed(t *testing.T) {
	out, _ := run(t, newPass(func(p *wave.Pass) { p.WallMMS = 10 }), slicer{}.slice(cantilever(8, 10)))
	for _, s := range filter(atZ(interpret(out), plateZ), func(s strand) bool { return !s.IsWave() }) {
		if want := map[bool]float64{true: 600, false: 1500}[real(s.From+s.To)/2 > 56.1]; s.Feed != want {
			t.Errorf("%q runs at F%g, want %g", s.Text, s.Feed, want)
		}
	}
}

func TestTheLayersAboveWavesAreCooledAlikeWhateverEndsTheirLines(t *testing.T) {
	cooled := func(p *wave.Pass) { p.CoolingMMS = 15 }
	text := toy.Slicer{}.Slice(1.6, toy.Join(toy.Prism(box(50, 50, 6, 6), 0, 1), toy.Prism(box(50, 50, 12, 6), 1, 3)))
	// It breaks off in a bead over the waves, with no line ending.
	text = text[:strings.LastIndex(text, "X6")]
	text = strings.TrimSpace(text[:strings.LastIndexByte(text, '\n')])
	want, _ := run(t, newPass(cooled), text)
	if !strings.Contains(want[len(want)-40:], "\nM106 S") {
		t.Errorf("the job's fan is not put back after %q", want[len(want)-80:])
	}
	for _, ending := range []string{"\r\n", "\r"} {
		if got, _ := run(t, newPass(cooled), strings.ReplaceAll(text, "\n", ending)); got != strings.ReplaceAll(want, "\n", ending) {
			t.Errorf("with %q the file differs", ending)
		}
	}
}

func TestTheSpeedComesBackLayerByLayerAboveWaves(t *testing.T) {
	text := toy.Slicer{}.Slice(2.6, toy.Join(toy.Prism(box(50, 50, 16, 10), 0, 1), toy.Prism(box(50, 50, 24, 10), 1, 3)))
	text = strings.ReplaceAll(text, "F1500", "F4800")
	waved, _ := run(t, newPass(), text)
	out, result := run(t, newPass(func(p *wave.Pass) { p.CoolingMMS = 15 }), text)
	if last := result.Delays[len(result.Delays)-1].Line; last <= strings.Count(waved, "\n") || last > strings.Count(out, "\n") {
		t.Errorf("the last delay is at line %d, so the added lines are miscounted", last)
	}
	for layer, wantMMS := range []float64{15, 22.8, 34.6, 52.6, 80, 80} {
		z := plateZ + 0.2*float64(layer+1)
		before, after := atZ(interpret(waved), z), atZ(interpret(out), z)
		if math.Abs(totalLength(before)-totalLength(after)) > 0.01 {
			t.Errorf("the path at Z %g has changed", z)
		}
		for _, s := range after {
			over, beside := max(real(s.From), real(s.To)) > 67, max(real(s.From), real(s.To)) < 65
			if over && (math.Abs(s.Feed/60-wantMMS) > 0.01 || layer < 4 && s.Fan != 255) || beside && s.Feed != 4800 {
				t.Fatalf("at Z %g, %q runs at %g mm/s and fan %g", z, s.Text, s.Feed/60, s.Fan)
			}
		}
	}
}
