package route

import (
	"math"
	"slices"

	"gproxy/classify/edge"
	"gproxy/geom"
)

// Wipe returns the points, after from, of a spiral that has the table's shape
// and covers all of it, with its laps at most pitchMM apart. It ends at to, as Way does,
// and crosses no sand that it has wiped, unless a notch is in the way.
func Wipe(table *edge.Table, from, to geom.Point, pitchMM float64) []geom.Point {
	w := &wipe{table: table, border: table.Border(), outline: slices.Clone(table.Outline()), points: []geom.Point{from}}
	// An outline runs anticlockwise, which unwinds an arm that has turned clockwise. So an arm's count of turns stays small.
	if table.Kinematics != nil && table.Kinematics.Ball(from).ThetaRad < 0 {
		slices.Reverse(w.outline)
	}
	target, middle := table.Ball(to), spine(table)
	switch {
	case table.Shape.DepthMM(target) > pitchMM && (w.seesAll(target) || !w.seesAll(middle.A)):
		w.inwards(geom.Segment{A: target, B: target}, pitchMM)
	case table.Shape.DepthMM(table.Ball(from)) > table.Shape.DepthMM(middle.At(0.5))/2:
		w.outwards(middle, 0, w.steps(middle, pitchMM))
	default:
		// From wall to wall: in with room to spare, and out again between those laps.
		// With an odd number of corners those do not lie halfway.
		corners := len(w.outline)
		wideMM := pitchMM * float64(corners) / float64(corners-corners/2)
		corner := w.inwards(middle, wideMM)
		slices.Reverse(w.outline)
		w.outwards(middle, corners-1-corner+corners/2, w.steps(middle, wideMM))
	}
	return append(w.points[1:], Way(table, last(w.points), to)...)
}

// spine returns the middle of a table. On a long one it is a line, so that the laps about it are evenly spaced.
func spine(table *edge.Table) geom.Segment {
	middle, size := edge.Middle(table.Shape), table.Outline().Extent().Size()
	if _, isPolygon := table.Shape.(edge.Polygon); isPolygon || table.Kinematics != nil {
		return geom.Segment{A: middle, B: middle}
	}
	half := geom.Point{X: max(size.X-size.Y, 0), Y: max(size.Y-size.X, 0)}.Scale(0.5)
	return geom.Segment{A: middle.Sub(half), B: middle.Add(half)}
}

type wipe struct {
	table   *edge.Table
	border  edge.Border
	outline edge.Polygon // in the order of travel
	points  []geom.Point
}

// seesAll reports whether no notch hides a corner from a place. Laps about any other leave gaps behind the notch.
func (w *wipe) seesAll(p geom.Point) bool {
	return !slices.ContainsFunc(w.outline, func(corner geom.Point) bool { return !w.table.Shape.Holds(p, corner, 1e-3) })
}

// steps returns how many corners a spiral passes between its focus and the walls. They make whole laps.
func (w *wipe) steps(focus geom.Segment, pitchMM float64) int {
	farthestMM := 0.0
	for i := range w.outline {
		a, b := w.outline.Side(i)
		if side, arm := b.Sub(a), focus.Nearest(a).Sub(a); side.NormXY() > 0 {
			farthestMM = max(farthestMM, math.Abs(side.Cross(arm))/side.NormXY())
		}
	}
	return int(math.Ceil(farthestMM/pitchMM)) * len(w.outline)
}

// inwards makes a lap of the walls and spirals in to the focus. It returns the corner that it began and ended at.
func (w *wipe) inwards(focus geom.Segment, pitchMM float64) (corner int) {
	w.points = appendToWall(w.points, w.table, w.border, last(w.points))
	_, side := w.outline.Nearest(w.table.Ball(last(w.points)))
	corner = (side + 1) % len(w.outline)
	steps := w.steps(focus, pitchMM)
	for step := -len(w.outline); step <= steps; step++ {
		w.visit(focus, corner+len(w.outline)+step, 1-float64(max(step, 0))/float64(steps))
	}
	return corner
}

// outwards spirals from the focus to the walls, and makes a lap of them.
func (w *wipe) outwards(focus geom.Segment, corner, steps int) {
	for step := range steps + len(w.outline) + 1 {
		w.visit(focus, corner+step, min(float64(step)/float64(steps), 1))
	}
}

// visit goes to the place at a share of the way from the focus to a corner.
func (w *wipe) visit(focus geom.Segment, corner int, share float64) {
	// Small laps need fewer points than the outline has, and a controller stutters on very short moves.
	const shortestMM = 1
	wall := w.outline[corner%len(w.outline)]
	line := geom.Segment{A: w.table.Ball(last(w.points)), B: geom.Segment{A: focus.Nearest(wall), B: wall}.At(share)}
	lengthMM := geom.Distance(line.A, line.B)
	switch {
	case lengthMM < shortestMM && share > 0:
	case w.table.Shape.Holds(line.A, line.B, 1e-3):
		w.points = w.table.AppendStroke(w.points, last(w.points), line.B)
	default:
		w.skirt(line, math.Ceil(lengthMM/shortestMM))
	}
}

// skirt follows a line in so many pieces, and goes round by the wall where it would cross a notch.
func (w *wipe) skirt(line geom.Segment, pieces float64) {
	inside := func(piece float64) bool { return piece <= pieces && w.table.Shape.DepthMM(line.At(piece/pieces)) >= 0 }
	for piece := 1.0; piece <= pieces; piece++ {
		switch p := line.At(piece / pieces); {
		case !inside(piece):
		case !inside(piece - 1), !w.table.Shape.Holds(last(w.points), p, 1e-3):
			w.points = appendToWall(w.points, w.table, w.border, last(w.points))
			w.points = append(w.border.AppendWay(w.points, last(w.points), w.border.Nearest(p)), p)
		case !inside(piece + 1):
			w.points = append(w.points, p)
		}
	}
}
