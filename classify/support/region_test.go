package support_test

import (
	"encoding/json"
	"math"
	"testing"

	"gproxy/classify"
	"gproxy/geom"
)

func TestAShelfIsMeasured(t *testing.T) {
	s := newSlicer()
	s.cantilever(20)
	r := wantOneRegion(t, s.print(t), classify.Cantilever)
	wantWithin(t, "anchor distance", r.AnchorMM, 10, 0.02)
	wantWithin(t, "run in mid-air", r.MidAirMM, 49, 0.05)
	wantWithin(t, "concavity", r.Concavity, 1, 0.02)
	if r.ZMM != 3.2 || r.Holes != 0 || r.NeckMM != 0 || !r.Anchored || !r.InMidAir() {
		t.Errorf("%+v, want a plain shelf at Z 3.2 whose wall is laid in the air", r)
	}
	if b := r.Box; max(math.Abs(b.Min.X-10), math.Abs(b.Min.Y), math.Abs(b.Max.X-30), math.Abs(b.Max.Y-10)) > 0.2 {
		t.Errorf("box %v, want 10,0 to 30,10", b)
	}
	if !r.Contains(20, 5) || r.Contains(9, 5) || !r.Anchor.Contains(9.95, 5) || r.Anchor.Contains(30.1, 5) {
		t.Error("the mask is not the shelf, or the anchor not the column's edge")
	}
}

func TestAChamferBelowIsNoSupportStructure(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.slab(0, 0, 13-s.z, 10) })
	s.layers(1, func() { s.slab(0, 0, 15, 10) })
	wantWithin(t, "span from the widest layer in reach", wantOneRegion(t, s.print(t), classify.Cantilever).SpanMM, 4.4, 0.05)
}

func TestSpanGoesRoundACorner(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.slab(0, 0, 10, 4) })
	s.layers(1, func() { s.slab(0, 0, 30, 4); s.slab(26, 4, 30, 20); s.slab(10, 16, 26, 20) })
	r := wantOneRegion(t, s.print(t), classify.Cantilever)
	wantWithin(t, "span", r.SpanMM, 16+12+math.Hypot(16, 4), 0.02)
	wantWithin(t, "concavity", r.Concavity, r.SpanMM/16, 0.03)
}

func TestANeckIsMeasured(t *testing.T) {
	for beads := 1; beads <= 5; beads++ {
		s := newSlicer()
		s.layers(15, func() { s.slab(0, 0, 10, 10) })
		s.layers(1, func() {
			s.slab(0, 0, 15, 10)
			for n := range beads {
				s.travel(14.7, 4+float64(n)*s.widthMM)
				s.bead(19.3, s.y)
			}
			s.slab(19, 0, 27, 10)
		})
		r := wantOneRegion(t, s.print(t), classify.Cantilever)
		if want := float64(beads) * s.widthMM; math.Abs(r.NeckMM-want) > 0.25 || math.Hypot(r.Neck.X-19, r.Neck.Y-5) > 2.5 {
			t.Errorf("neck of %.2f mm at %v, want %.2f near 19,5", r.NeckMM, r.Neck, want)
		}
	}
}

func TestAJointWithAThinWallIsNoNeck(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.travel(0.2, 0); s.bead(0.2, 10) })
	s.layers(1, func() { s.slab(0, 0, 20, 10) })
	if r := wantOneRegion(t, s.print(t), classify.Cantilever); r.NeckMM != 0 {
		t.Errorf("neck of %.2f mm, want none", r.NeckMM)
	}
}

func TestRingsOfArcsAreMeasured(t *testing.T) {
	for name, c := range map[string]struct {
		below, above [2]float64 // inner and outer radius
		spanMM       float64
		holes        int
	}{
		"mushroom":     {[2]float64{0, 6}, [2]float64{0, 18}, 12, 0},
		"inward ledge": {[2]float64{12.6, 15.3}, [2]float64{6.3, 15.3}, 6.3, 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSlicer()
			s.layers(15, func() { s.disc(c.below[0], c.below[1]) })
			s.layers(1, func() { s.disc(c.above[0], c.above[1]) })
			r := wantOneRegion(t, s.print(t), classify.Cantilever)
			area := func(r [2]float64) float64 { return math.Pi * (r[1]*r[1] - r[0]*r[0]) }
			wantWithin(t, "span", r.SpanMM, c.spanMM, 0.03)
			wantWithin(t, "area", r.AreaMM2, area(c.above)-area(c.below), 0.03)
			if r.Holes != c.holes {
				t.Errorf("%d holes, want %d", r.Holes, c.holes)
			}
		})
	}
}

func TestSmallAndHugeShelvesAreMeasured(t *testing.T) {
	for _, size := range [][2]float64{{2.5, 10}, {4, 4}, {5, 200}, {300, 300}} {
		s := newSlicer()
		s.layers(8, func() { s.slab(0, 0, 10, size[1]) })
		s.layers(1, func() { s.slab(0, 0, 10+size[0], size[1]) })
		r := wantOneRegion(t, s.print(t), classify.Cantilever)
		wantWithin(t, "span", r.SpanMM, size[0], 0.05)
		wantWithin(t, "area", r.AreaMM2, size[0]*size[1], 0.1)
	}
}

func TestSlowTracksThatGrowFromSupportAreWaves(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.slab(0, 0, 10, 10) })
	s.layers(1, func() {
		s.slab(0, 0, 10, 10)
		s.line("G1 F120")
		for x := 10.1; x < 30; x += 0.35 {
			s.travel(x, 0)
			s.bead(x, 10)
		}
	})
	p := s.print(t)
	r := wantOneRegion(t, p, classify.Wave)
	if r.InMidAir() || r.WaveMM != r.LengthMM || p.lengthMM[classify.Cantilever] > 0 {
		t.Errorf("%+v with lengths %v, want waves that hold", r, p.lengthMM)
	}
}

func TestAnIslandHasNoAnchor(t *testing.T) {
	s := newSlicer()
	s.layers(15, func() { s.slab(0, 0, 10, 10) })
	s.layers(1, func() { s.slab(0, 0, 10, 10); s.slab(30, 0, 33, 4) })
	r := wantOneRegion(t, s.print(t), classify.Cantilever)
	if r.Anchored || !r.InMidAir() {
		t.Errorf("%+v, want it in mid-air", r)
	}
	wantWithin(t, "span", r.SpanMM, 5, 0.05)
}

func TestABoxIsFourNumbersInJSON(t *testing.T) {
	text, err := json.Marshal(geom.NewBox(1, 2.004, 3.5, 4))
	var back geom.Box
	if err != nil || string(text) != "[1,2,3.5,4]" || json.Unmarshal(text, &back) != nil || back != (geom.NewBox(1, 2, 3.5, 4)) {
		t.Errorf("wrote %s (%v) and read %v", text, err, back)
	}
}
