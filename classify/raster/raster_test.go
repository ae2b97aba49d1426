package raster_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify/raster"
	"gproxy/geom"
)

type cell struct{ i, j int }

// anyMask draws a mask whose rows may end on or off a word's edge, and lists its cells.
func anyMask(t *rapid.T) (*raster.Mask, []cell) {
	g := raster.Grid{X0: -3, Y0: 2, CellMM: 0.25, W: rapid.SampledFrom([]int{1, 7, 64, 65, 130}).Draw(t, "w"), H: rapid.IntRange(1, 12).Draw(t, "h")}
	m := raster.NewMask(g)
	for range rapid.IntRange(0, 12).Draw(t, "runs") {
		from := (rapid.IntRange(0, g.W-1).Draw(t, "from") + 60) % g.W
		m.SetRun(raster.Run{Row: rapid.IntRange(0, g.H-1).Draw(t, "row"), From: from, To: min(from+rapid.IntRange(1, 70).Draw(t, "length"), g.W)})
	}
	var cells []cell
	for r := range m.Runs() {
		for i := r.From; i < r.To; i++ {
			cells = append(cells, cell{i, r.Row})
		}
	}
	return m, cells
}

func wantMask(t *rapid.T, what string, m *raster.Mask, want func(i, j int) bool) {
	count := 0
	for j := range m.H {
		for i := range m.W {
			if m.At(i, j) != want(i, j) {
				t.Fatalf("%s: cell %d,%d is %v", what, i, j, m.At(i, j))
			} else if m.At(i, j) {
				count++
			}
		}
	}
	if m.Count() != count {
		t.Fatalf("%s: counted %d cells, want %d", what, m.Count(), count)
	}
}

func TestDistancesAgreeWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, cells := anyMask(t)
		radius := float64(rapid.IntRange(0, 9).Draw(t, "radius")) + 0.25
		field := new(raster.Field).Distance(m)
		wantMask(t, "Within", m.Within(radius), func(i, j int) bool {
			want := math.Inf(1)
			for _, c := range cells {
				want = min(want, math.Sqrt(float64((c.i-i)*(c.i-i)+(c.j-j)*(c.j-j))))
			}
			if got := float64(field.Row(j)[i]) / m.CellMM; got != want && math.Abs(got-want) > 1e-4 {
				t.Fatalf("Distance at %d,%d is %v cells, want %v", i, j, got, want)
			}
			if got := m.Nearest(i, j, 20); got != min(want, 20) {
				t.Fatalf("Nearest at %d,%d is %v, want %v", i, j, got, want)
			}
			return want <= radius
		})
	})
}

func TestGrowAddsAnOctagon(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, cells := anyMask(t)
		n := rapid.IntRange(0, 6).Draw(t, "n")
		m.Grow(n)
		wantMask(t, "Grow", m, func(i, j int) bool {
			return slices.ContainsFunc(cells, func(c cell) bool {
				di, dj := max(c.i-i, i-c.i), max(c.j-j, j-c.j)
				return max(di, dj) <= n && di+dj <= n+(n+1)/2
			})
		})
	})
}

func TestComponentsAreWhatAFrontReaches(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m, cells := anyMask(t)
		slowness, all := make([]float32, m.W*m.H), raster.NewMask(m.Grid)
		for _, c := range cells {
			slowness[c.j*m.W+c.i] = 1
		}
		for runs := range m.Components() {
			part, arrival := raster.NewMask(m.Grid), unreached(m.Grid)
			for _, r := range runs {
				part.SetRun(r)
			}
			arrival.Row(runs[0].Row)[runs[0].From] = 0
			new(raster.Marcher).March(arrival, slowness)
			wantMask(t, "component", part, func(i, j int) bool { return arrival.Row(j)[i] < raster.Unreached() })
			all.Or(part)
		}
		wantMask(t, "all components", all, m.At)
	})
}

func TestStrokeCoversTheCellsNearASegment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at := func(name string) float64 { return float64(rapid.IntRange(-4, 24).Draw(t, name)) }
		x0, y0, x1, y1, radiusMM := at("x0"), at("y0"), at("x1"), at("y1"), float64(rapid.IntRange(0, 9).Draw(t, "radius"))/4+0.123456
		m := raster.NewMask(raster.GridOver(geom.NewBox(0, 0, 20, 20), 0.3))
		m.Stroke(x0, y0, x1, y1, radiusMM)
		wantMask(t, "Stroke", m, func(i, j int) bool {
			x, y := m.Centre(i, j)
			dx, dy := x1-x0, y1-y0
			share := min(max(((x-x0)*dx+(y-y0)*dy)/max(dx*dx+dy*dy, 1), 0), 1)
			return math.Hypot(x-x0-share*dx, y-y0-share*dy) <= radiusMM
		})
	})
}

func TestSampleReadsAnotherGridAtEachCentre(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, _ := anyMask(t)
		m := raster.NewMask(raster.GridOver(geom.NewBox(float64(rapid.IntRange(-6, 20).Draw(t, "x"))+0.0123, 1.0123, 25, 6), rapid.SampledFrom([]float64{0.1, 0.7}).Draw(t, "cell")))
		m.Sample(from)
		wantMask(t, "Sample", m, func(i, j int) bool { return from.Contains(m.Centre(i, j)) })
	})
}

func TestAFrontBendsRoundAWall(t *testing.T) {
	g := raster.GridOver(geom.NewBox(0, 0, 40, 40), 0.1)
	arrival, slowness := unreached(g), slices.Repeat([]float32{1}, g.W*g.H)
	for j := range 300 {
		slowness[j*g.W+200] = 0
	}
	arrival.Row(0)[0] = -1
	new(raster.Marcher).March(arrival, slowness)
	if got, want := float64(arrival.Row(0)[400]), 2*math.Hypot(20, 30)-1; got < want || got > 1.01*want {
		t.Errorf("arrives at %.2f, want within 1%% above %.2f", got, want)
	}
}

func TestSlownessScalesTheArrival(t *testing.T) {
	for _, slow := range []float32{1, 3.5, 1e6} {
		g := raster.Grid{CellMM: 0.5, W: 21, H: 1}
		arrival := unreached(g)
		arrival.V[0] = 0
		new(raster.Marcher).March(arrival, slices.Repeat([]float32{slow}, g.W))
		if got := arrival.V[20]; got != 10*slow {
			t.Errorf("slowness %v: arrives at %v, want %v", slow, got, 10*slow)
		}
	}
}

func unreached(g raster.Grid) *raster.Field {
	f := new(raster.Field)
	f.Reset(g, raster.Unreached())
	return f
}
