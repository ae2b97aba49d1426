// Package route plans the moves that gproxy adds between two sand patterns: the
// way round by the edge, and the wipe. Its points are motor positions.
package route

import (
	"gproxy/classify/edge"
	"gproxy/geom"
)

// Way returns the points, after from, of the way to to that marks the least sand: to
// the nearest wall, round by the edge, and in again, unless going straight marks less.
// On a table that turns, the last point may be whole turns from to.
func Way(table *edge.Table, from, to geom.Point) []geom.Point {
	ball, target := table.Ball(from), table.Ball(to)
	var way []geom.Point
	if geom.Distance(ball, target) < table.Shape.DepthMM(ball)+table.Shape.DepthMM(target) {
		way = table.AppendStroke(nil, from, target)
	} else {
		border := table.Border()
		way = appendToWall(nil, table, border, from)
		way = border.AppendWay(way, last(way), border.Nearest(to))
		way = table.AppendStroke(way, last(way), target)
	}
	// At the centre the arm may point anywhere, and a SCARA's elbow may bend either way.
	return append(way, to.Add(table.TurnsBetween(to, last(way))))
}

func appendToWall(dst []geom.Point, table *edge.Table, border edge.Border, from geom.Point) []geom.Point {
	wall := border.Nearest(from)
	if !table.Holds(from) {
		return append(dst, wall) // from a home beside the sand
	}
	return append(table.AppendStroke(dst, from, table.Ball(wall)), wall)
}

func last(points []geom.Point) geom.Point { return points[len(points)-1] }
