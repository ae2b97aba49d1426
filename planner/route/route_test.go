package route_test

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
	"gproxy/planner/route"
)

func drawTable(t *rapid.T) *edge.Table {
	text := rapid.SampledFrom([]string{
		"200x120", "15,20:100,240", "round:80", "oval:220x100", "polygon:0,0:200,0:100,170",
		"polygon:0,0:200,0:200,80:90,80:90,200:0,200", "polar", "scara",
	}).Draw(t, "table")
	table := &edge.Table{ToleranceMM: 0.5}
	switch text {
	case "polar":
		text, table.Kinematics = "round:80", motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20, Coupling: 0.11, CentreY: -22}
	case "scara":
		text, table.Kinematics = "round:80", motion.SCARA{UnitsPerTurn: 6}
	}
	table.Shape, _ = edge.ParseShape(text)
	return table
}

// drawPlace returns motor positions, many of them at a wall or the centre.
func drawPlace(t *rapid.T, table *edge.Table) geom.Point {
	share := rapid.OneOf(rapid.Just(0.0), rapid.Just(1.0), rapid.Float64Range(0, 1)).Draw(t, "share")
	if table.Kinematics != nil {
		return table.Kinematics.Motors(motion.Polar{ThetaRad: rapid.Float64Range(-200, 200).Draw(t, "theta"), Rho: share})
	}
	outline := table.Outline()
	a, b := outline.Side(rapid.IntRange(0, len(outline)-1).Draw(t, "side"))
	wall := geom.Segment{A: a, B: b}.At(rapid.Float64Range(0, 1).Draw(t, "along"))
	return geom.Segment{A: edge.Middle(table.Shape), B: wall}.At(share)
}

// follow checks that the points stay on the table and arrive, and returns the length in open sand and the ball's path.
func follow(t rapid.TB, table *edge.Table, from, to geom.Point, points []geom.Point) (sandMM float64, path []geom.Point) {
	path = []geom.Point{table.Ball(from)}
	for _, p := range points {
		move := gcode.Move{From: from, To: p, Known: gcode.AxesXY}
		switch kind, ballMM := table.Classify(&move); kind {
		case classify.Drawing:
			sandMM += ballMM
		case classify.Outside:
			t.Fatalf("%v to %v leaves the table", from, p)
		}
		from, path = p, table.AppendTrace(path, &move)
	}
	if geom.Distance(from, to.Add(table.TurnsBetween(to, from))) > 1e-9 {
		t.Fatalf("ends at %v, want %v", from, to)
	}
	return sandMM, path
}

func TestTheWayMarksOnlyTheSandBetweenItsEndsAndTheWall(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		table := drawTable(t)
		from, to := drawPlace(t, table), drawPlace(t, table)
		way := route.Way(table, from, to)
		a, b := table.Ball(from), table.Ball(to)
		if sandMM, _ := follow(t, table, from, to, way); sandMM > 1.01*(table.Shape.DepthMM(a)+table.Shape.DepthMM(b))+1.5 {
			t.Fatalf("%.1f mm of sand between %v and %v", sandMM, a, b)
		}
		if k := table.Kinematics; k != nil && math.Abs(k.Ball(way[len(way)-1]).ThetaRad-k.Ball(from).ThetaRad) > 2*math.Pi+0.01 {
			t.Fatal("the arm unwinds")
		}
	})
}

func TestAWipeCoversTheTableAndEndsWhereThePatternStarts(t *testing.T) {
	const pitchMM = 8
	rapid.Check(t, func(t *rapid.T) {
		table := drawTable(t)
		from, to := drawPlace(t, table), drawPlace(t, table)
		sandMM, path := follow(t, table, from, to, route.Wipe(table, from, to, pitchMM))
		// Laps that close in on a place off the middle are crowded on one side.
		size, spare := table.Outline().Extent().Size(), 1.4
		if _, isPolygon := table.Shape.(edge.Polygon); isPolygon || table.Shape.DepthMM(table.Ball(to)) > pitchMM {
			spare = 4
		}
		if sandMM > spare*size.X*size.Y/pitchMM {
			t.Errorf("it is %.0f mm long", sandMM)
		}
		for range 10 {
			wantPassed(t, path, table.Ball(drawPlace(t, table)), pitchMM)
		}
	})
}

func TestAWipeUnwindsTheArm(t *testing.T) {
	rotary := motion.Rotary{UnitsPerTurn: 50, UnitsPerRadius: 20}
	table := &edge.Table{Shape: edge.Circle{RadiusMM: 100}, ToleranceMM: 0.5, Kinematics: rotary}
	for _, x := range []float64{-5000, 5000} {
		for _, y := range []float64{0, 20} {
			if wipe := route.Wipe(table, geom.Point{X: x, Y: y}, geom.Point{Y: 20 - y}, 5); math.Abs(wipe[len(wipe)-1].X) > 4200 {
				t.Errorf("from X%v Y%v it ends at %v", x, y, wipe[len(wipe)-1])
			}
		}
	}
}

func TestAWipeReachesBehindANotch(t *testing.T) {
	const pitchMM = 8
	table := &edge.Table{ToleranceMM: 0.5}
	table.Shape, _ = edge.ParseShape("polygon:0,0:200,0:200,80:90,80:90,200:0,200")
	from, to := geom.Point{X: 200}, geom.Point{X: 125, Y: 25}
	_, path := follow(t, table, from, to, route.Wipe(table, from, to, pitchMM))
	for y := 90.0; y < 200; y += 5 {
		for x := 5.0; x < 90; x += 5 {
			wantPassed(t, path, geom.Point{X: x, Y: y}, pitchMM)
		}
	}
}

func wantPassed(t rapid.TB, path []geom.Point, grain geom.Point, pitchMM float64) {
	nearestSq := math.Inf(1)
	for i := range path[1:] {
		nearestSq = min(nearestSq, (&geom.Segment{A: path[i], B: path[i+1]}).DistanceSq(grain.X, grain.Y))
	}
	if math.Sqrt(nearestSq) > 0.75*pitchMM {
		t.Fatalf("it passes %v at %.1f mm", grain, math.Sqrt(nearestSq))
	}
}
