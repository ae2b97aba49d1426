package wave_test

import (
	"math"
	"math/cmplx"
	"slices"
	"strings"
	"testing"

	"gproxy/geom"
	"gproxy/planner/material"
	"gproxy/planner/wave"
	"gproxy/thermal"
)

// wedge narrows on one side, so that tracks end there in a nook and on the other side square to the wall.
func wedge(side float64) part {
	corners := []xy{0, 16, 16 + 3i, 7 + 12i, 12i}
	for i, c := range corners {
		corners[i] = complex(50+real(c), 56+side*(imag(c)-6))
	}
	if side < 0 {
		slices.Reverse(corners)
	}
	return part{columns: []outline{box(50, 50, 6, 12)}, plate: polygon(corners...)}
}

// retrace lays a file's waves on the heat model. It returns the mean and the
// highest temperature, over the air's, of the plastic that they meet, and the travel.
func retrace(text string) (meanK, peakK, travelMM float64) {
	field := thermal.NewField(0.2)
	field.SetAir(thermal.Air{C: thermal.RoomC, Fan: 1})
	strands, metMM := waves(text), 0.0
	for i, s := range strands {
		if i > 0 {
			mm := cmplx.Abs(s.From - strands[i-1].To)
			travelMM += mm
			field.Wait(mm / 40)
		}
		for points, j := s.Points(0.5), 1; j < len(points); j++ {
			a, b := points[j-1], points[j]
			met := field.Lay(&thermal.Bead{
				From: geom.Point{X: real(a), Y: imag(a)}, To: geom.Point{X: real(b), Y: imag(b)}, AreaMM2: 0.15, Seconds: cmplx.Abs(b-a) / (s.Feed / 60),
				NozzleC: 210, Polymer: &material.BuiltIn().Find("PLA").Polymer, Role: thermal.Overhang, AnchorMM: real(a) - 56,
			})
			meanK, metMM, peakK = meanK+met.ExcessK*met.LengthMM, metMM+met.LengthMM, max(peakK, met.ExcessK)
		}
	}
	return meanK / metMM, peakK, travelMM
}

// startSupportMM returns the mean length of earlier wave within a millimetre of a track's start.
func startSupportMM(text string) (mm float64) {
	var earlier []xy
	tracks := tracksOf(waves(text))
	for _, track := range tracks {
		for _, p := range earlier {
			if cmplx.Abs(p-track[0].From) < 1 {
				mm += 0.05
			}
		}
		for _, s := range track {
			earlier = append(earlier, s.Points(0.05)[1:]...)
		}
	}
	return mm / float64(len(tracks))
}

func TestCMonotonicCoolsZigZagTravelsLessAndSmartStartsOnSupport(t *testing.T) {
	text := slicer{}.slice(cantilever(8, 12))
	monotonic, _ := run(t, newPass(inOrder(wave.Monotonic)), text)
	zigzag, _ := run(t, newPass(inOrder(wave.ZigZag)), text)
	meanK, peakK, travelMM := retrace(monotonic)
	zigzagMeanK, zigzagPeakK, zigzagTravelMM := retrace(zigzag)
	t.Logf("monotonic meets %.0f K, at most %.0f, and travels %.0f mm; zig-zag %.0f K, %.0f, %.0f mm", meanK, peakK, travelMM, zigzagMeanK, zigzagPeakK, zigzagTravelMM)
	if meanK > 0.9*zigzagMeanK || peakK > 0.8*zigzagPeakK {
		t.Error("want monotonic to give neighbouring lines more time to cool")
	}
	if zigzagTravelMM > travelMM/10 {
		t.Error("want zig-zag to travel far less")
	}

	// Monotonic happens to suit one of two mirror images.
	supportMM := func(order wave.Order) float64 {
		left, _ := run(t, newPass(inOrder(order)), slicer{}.slice(wedge(1)))
		right, _ := run(t, newPass(inOrder(order)), slicer{}.slice(wedge(-1)))
		return min(startSupportMM(left), startSupportMM(right))
	}
	smartMM, monotonicMM := supportMM(wave.Smart), supportMM(wave.Monotonic)
	t.Logf("starts have %.2f mm of track beside them in smart order, and %.2f in monotonic", smartMM, monotonicMM)
	if smartMM < 1.1*monotonicMM {
		t.Error("want smart starts to be better supported")
	}
}

func TestMonotonicTracksAllRunOneWayAndOutwards(t *testing.T) {
	out, _ := run(t, newPass(inOrder(wave.Monotonic), func(p *wave.Pass) { p.Weight = 1 }), slicer{}.slice(cantilever(8, 12)))
	tracks := tracksOf(waves(out))
	for i, track := range tracks[1 : len(tracks)-1] {
		if step := track[0].From - tracks[i][0].From; len(track) != 1 || cmplx.Abs(step-0.35) > 0.025 {
			t.Errorf("track %d has %d moves and starts %.3f from the one before, want one move and 0.35", i+1, len(track), step)
		}
	}
}

func TestNeighboursStartAtLeastTheMinimumTimeApart(t *testing.T) {
	text := slicer{}.slice(cantilever(6, 4))
	for _, order := range wave.Orders() {
		out, result := run(t, newPass(inOrder(order), func(p *wave.Pass) { p.MinTimeS = 5 }), text)
		region := result.Regions[0]
		if pauses := strings.Count(out, "G4 P"); pauses < region.Tracks-3 || math.Abs(region.Seconds-5*float64(pauses)) > 5 {
			t.Errorf("%s: %d tracks take %.1f s with %d pauses, want 5 s each", order, region.Tracks, region.Seconds, pauses)
		}
	}
	if out, _ := run(t, newPass(func(p *wave.Pass) { p.MinTimeS = 1 }), text); strings.Contains(out, "G4") {
		t.Error("tracks that take long enough are given a pause")
	}
}

func TestHeatGatesChooseTheBestOrderUnlessOneIsNamed(t *testing.T) {
	text := slicer{}.slice(cantilever(8, 12))
	plan := func(order wave.Order, hotS, gradientKMM float64) *wave.Waves {
		_, result := run(t, newPass(inOrder(order), func(p *wave.Pass) { p.Gates.HotS, p.Gates.GradientKMM = hotS, gradientKMM }), text)
		return result.Regions[0].Waves
	}
	calm, steep, hot := plan("", 1e6, 1e6), plan("", 1e6, 1), plan("", 1, 1e6)
	if calm.Order != wave.Smart || len(calm.Gates) != 0 {
		t.Errorf("with no gate tripped the plan is %+v, want smart order", calm)
	}
	if steep.Order == wave.Smart || steep.GradientKMM >= calm.GradientKMM || !slices.Equal(steep.Gates, []string{"gradient"}) {
		t.Errorf("the gradient gate gives %s with %.0f K/mm, want less than smart's %.0f", steep.Order, steep.GradientKMM, calm.GradientKMM)
	}
	for _, order := range wave.Orders() {
		if named := plan(order, 1, 1); named.Order != order || named.HotS < 0.98*hot.HotS {
			t.Errorf("asked for %s and got %s, hot for %.1f s against the gate's choice of %.1f", order, named.Order, named.HotS, hot.HotS)
		}
	}
}

func TestAnchorGateAddsOverlapWhereNoEndIsWellHeld(t *testing.T) {
	for widthMM, wantMM := range map[float64]float64{1.55: 0.2, 8: 0.1} {
		_, result, _ := runChecked(t, newPass(func(p *wave.Pass) { p.Gates.Anchor = 1 }), slicer{}.slice(cantilever(10, widthMM)), lineMM)
		if region := result.Regions[0]; region.OverlapMM != wantMM || slices.Contains(region.Gates, "anchor") != (wantMM == 0.2) {
			t.Errorf("an arm %g mm wide has gates %q and an overlap of %g, want %g", widthMM, region.Gates, region.OverlapMM, wantMM)
		}
	}
}
