package edge_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify/edge"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

func TestAnOvalsDepthIsThatOfItsOutline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		oval := edge.Oval{Half: geom.Point{X: rapid.Float64Range(50, 1000).Draw(t, "a"), Y: rapid.Float64Range(50, 1000).Draw(t, "b")}}
		p := geom.Point{X: oval.Half.X * rapid.Float64Range(-1.2, 1.2).Draw(t, "x"), Y: oval.Half.Y * rapid.Float64Range(-1.2, 1.2).Draw(t, "y")}
		got, want := oval.DepthMM(p), oval.Corners(0.001).DepthMM(p)
		if !(math.Abs(got-want) <= 0.01+0.01*math.Abs(want)) {
			t.Fatalf("depth %v, want %v", got, want)
		}
	})
}

func TestOnlyShortChordsHugAnOval(t *testing.T) {
	oval := shape(t, "Oval:800x400")
	if oval.String() != "oval:800x400" || shape(t, "oval:800x400@0,0").DepthMM(geom.Point{}) != 200 {
		t.Errorf("read as %v", oval)
	}
	corners := oval.Corners(0.1)
	for i := range corners {
		from, next := corners.Side(i)
		if far := corners[(i+10)%len(corners)]; !oval.Hugs(from, next, 0.5) || oval.Hugs(from, far, 0.5) {
			t.Fatalf("wrong at %v", from)
		}
	}
}

func TestAStrokeIsStraightOnTablesThatTurn(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := edge.Table{Shape: edge.Circle{RadiusMM: 200}, Kinematics: rapid.SampledFrom([]motion.Kinematics{
			motion.SCARA{UnitsPerTurn: 6}, motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20, Coupling: 0.1, CentreY: -22},
		}).Draw(t, "kinematics")}
		place := func() motion.Polar {
			return motion.Polar{ThetaRad: rapid.Float64Range(-99, 99).Draw(t, "theta"), Rho: rapid.Float64Range(0, 1).Draw(t, "rho")}
		}
		at := table.Kinematics.Motors(place())
		line := geom.Segment{A: table.Ball(at), B: table.Disc().Motors(place())}
		for _, next := range table.AppendStroke(nil, at, line.B) {
			for f := 0.25; f <= 1; f += 0.25 {
				if ball := table.Ball(geom.Segment{A: at, B: next}.At(f)); geom.Distance(ball, line.Nearest(ball)) > 0.5 {
					t.Fatalf("strays to %v", ball)
				}
			}
			at = next
		}
		if geom.Distance(table.Ball(at), line.B) > 1e-3 {
			t.Fatalf("ends at %v", table.Ball(at))
		}
	})
}
