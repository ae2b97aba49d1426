package support_test

import (
	"math"
	"testing"

	"gproxy/classify"
	"gproxy/classify/support"
)

// ring draws a loop of short moves round a point.
func (s *slicer) ring(x, y, radiusMM float64) {
	s.travel(x+radiusMM, y)
	for n := 1; n <= 16; n++ {
		sin, cos := math.Sincos(2 * math.Pi * float64(n) / 16)
		s.bead(x+radiusMM*cos, y+radiusMM*sin)
	}
}

func TestAnIslandIsFoundHoweverSmallItStarts(t *testing.T) {
	for name, tip := range map[string]func(*slicer){
		"a ring": func(s *slicer) { s.ring(30, 5, 0.2) },
		"a dash": func(s *slicer) { s.travel(29.8, 5); s.bead(30.2, 5) },
		"a slab": func(s *slicer) { s.slab(27, 2, 33, 8) },
	} {
		s, radiusMM := newSlicer(), 0.1
		s.layers(10, func() { s.slab(0, 0, 10, 10) })
		s.layers(1, func() { s.slab(0, 0, 10, 10); tip(s) })
		s.layers(6, func() { s.slab(0, 0, 10, 10); radiusMM += 0.1; s.ring(30, 5, radiusMM) })
		if r := wantOneRegion(t, s.print(t), classify.Cantilever); r.Anchored || !r.InMidAir() || r.ZMM != 2.2 || !r.Box.Contains(30, 5) {
			t.Errorf("%s: %+v", name, r)
		}
	}
}

func TestAnIslandBesideALedgeIsInMidAir(t *testing.T) {
	s := newSlicer()
	s.layers(10, func() { s.slab(0, 0, 10, 10) })
	s.layers(1, func() { s.slab(0, 0, 12, 10); s.slab(12.7, 3, 17, 7.3) })
	if r := wantOneRegion(t, s.print(t), classify.Cantilever); !r.InMidAir() || r.MidAirAt.X < 12.5 {
		t.Errorf("%+v", r)
	}
}

func TestWhatIsNotOfThePartMakesNoRegion(t *testing.T) {
	zigzag := func(s *slicer, x float64) {
		s.travel(x, 2)
		s.bead(x+4, 2)
		s.bead(x+4, 4.5)
		s.bead(x+1, 4.5)
	}
	for name, c := range map[string]struct {
		layers int
		draw   func(*slicer)
	}{
		"support that starts in the air": {8, func(s *slicer) { zigzag(s, 30) }},
		"support that outgrows its foot": {3, func(s *slicer) { zigzag(s, 10.2) }},
		"a crumb that nothing stands on": {1, func(s *slicer) { s.ring(30, 5, 1) }},
		"ramming": {1, func(s *slicer) {
			s.line("G1 X40 Y0\nG1 X100 E4.6 F9000\nG1 Y.9\nG1 X40 E4.6\nG1 E-15\nG1 X75 E50 F600\nG1 X95 E5 F1800")
		}},
	} {
		s := newSlicer()
		s.layers(10, func() { s.slab(0, 0, 10, 10) })
		s.layers(c.layers, func() { s.slab(0, 0, 10, 10); c.draw(s) })
		s.layers(6, func() { s.slab(0, 0, 10, 10) })
		if p := s.print(t); len(p.regions) > 0 {
			t.Errorf("%s: %+v", name, p.regions)
		}
	}
}

func TestABridgeIsOneInPiecesAndWithAKink(t *testing.T) {
	for name, way := range map[string][][2]float64{
		"whole":     {{31, 0}},
		"in pieces": {{10.5, 0}, {11.3, 0}, {28.7, 0}, {31, 0}},
		"kinked":    {{20, 1.5}, {31, 0}},
		"bowed":     {{13, 0.7}, {17, 1.2}, {23, 1.2}, {27, 0.7}, {31, 0}},
	} {
		s := newSlicer()
		s.layers(10, func() { s.slab(0, 0, 10, 10); s.slab(30, 0, 40, 10) })
		s.layers(1, func() {
			for y := 3.0; y < 6; y += 0.45 {
				s.travel(9, y)
				for _, p := range way {
					s.bead(p[0], y+p[1])
				}
			}
		})
		p := s.print(t)
		if r := wantOneRegion(t, p, classify.Bridge); r.InMidAir() || p.lengthMM[classify.Cantilever] > 0 {
			t.Errorf("%s: %+v, with lengths %v", name, r, p.lengthMM)
		}
	}
}

func TestAShelfThatPointsAtAnotherPartIsNoBridge(t *testing.T) {
	s := newSlicer()
	s.layers(10, func() { s.slab(0, 0, 10, 10); s.slab(30, 0, 40, 10) })
	s.layers(1, func() { s.slab(0, 0, 20, 10) })
	p := s.print(t)
	wantOneRegion(t, p, classify.Cantilever)
	if p.lengthMM[classify.Bridge] > 10 {
		t.Errorf("lengths %v, want at most the first strand taken for a bridge", p.lengthMM)
	}
}

func TestTheShareOverAirFollowsTheStepAndTheBead(t *testing.T) {
	for _, c := range []struct{ widthMM, layerMM, stepMM float64 }{{0.45, 0.2, 0.26}, {0.45, 0.2, 0.38}, {0.45, 0.3, 0.3}, {0.45, 0.2, 0.9}, {0.9, 0.5, 0.6}} {
		s, x := newSlicer(), 10.0
		s.widthMM, s.layerMM = c.widthMM, c.layerMM
		s.layers(10, func() { s.slab(0, 0, x, 20) })
		s.layers(4, func() { x += c.stepMM; s.slab(0, 0, x, 20) })
		m, most := support.NewMap(), 0.0
		for _, move := range s.moves(t) {
			for _, stretch := range m.Add(&move).Stretches {
				most = max(most, stretch.OverAir)
			}
		}
		wantWithin(t, "share", most, min(c.stepMM/c.widthMM, 1), 0.06)
	}
}

func TestWallsAtHalfLayersHideNoOverhang(t *testing.T) {
	for _, raisedFirst := range []bool{true, false} {
		s, reachMM := newSlicer(), 10.0
		raised := func(now bool) {
			if now {
				s.z += 0.1
				s.wall(0.45, 0.45, reachMM-0.45, 9.55)
				s.z -= 0.1
			}
		}
		brick := func() {
			raised(raisedFirst)
			s.wall(0, 0, reachMM, 10)
			raised(!raisedFirst)
			s.hatch(0.45, 0.45, reachMM-0.45, 9.55, 0.45)
		}
		s.layers(10, brick)
		reachMM = 20
		s.layers(1, brick)
		if p := s.print(t); p.lengthMM[classify.Cantilever] < 170 {
			t.Errorf("raised wall first: %v: lengths %v", raisedFirst, p.lengthMM)
		}
	}
}
