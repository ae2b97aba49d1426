package edge

import (
	"math"
	"sort"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

// Border is the table's limit as a closed track. Its points are motor positions.
type Border interface {
	LapMM() float64
	// Nearest returns the point of the border that is closest to p.
	Nearest(p geom.Point) geom.Point
	// PlaceMM returns how far along the border a point near it lies.
	PlaceMM(p geom.Point) float64
	// AppendWay appends the points of the shorter way from a to b, without a. The
	// last is where b is reached, which on a table that turns may be whole turns from b.
	AppendWay(dst []geom.Point, a, b geom.Point) []geom.Point
}

// Border returns the limit as a track.
func (t *Table) Border() Border {
	if t.Kinematics != nil {
		return rim{t}
	}
	// Sandify's chords sag 0.075 mm. A tight tolerance needs finer ones, or they would count as drawing.
	const mostSagMM = 0.075
	w := &walls{table: t, corners: t.Shape.Corners(max(min(mostSagMM, t.ToleranceMM/2), 1e-3)), startMM: []float64{0}}
	for i := range w.corners {
		from, to := w.corners.Side(i)
		w.startMM = append(w.startMM, w.startMM[i]+geom.Distance(to, from))
	}
	return w
}

// shorterWay returns the signed distance between two places on a closed track.
func shorterWay(from, to, lap float64) float64 { return math.Remainder(to-from, lap) }

// walls is the border of a Cartesian table.
type walls struct {
	table   *Table
	corners Polygon
	startMM []float64 // of each side, and then the lap
}

func (w *walls) LapMM() float64 { return w.startMM[len(w.corners)] }

func (w *walls) Nearest(p geom.Point) geom.Point {
	nearest, _ := w.corners.Nearest(p)
	nearest.Z = p.Z
	return nearest
}

func (w *walls) PlaceMM(p geom.Point) float64 {
	nearest, side := w.corners.Nearest(p)
	return w.startMM[side] + geom.Distance(nearest, w.corners[side])
}

func (w *walls) AppendWay(dst []geom.Point, a, b geom.Point) []geom.Point {
	if w.hugs(a, b) {
		return append(dst, b)
	}
	fromMM, n := w.PlaceMM(a), len(w.corners)
	wayMM := shorterWay(fromMM, w.PlaceMM(b), w.LapMM())
	corner, step := sort.SearchFloat64s(w.startMM, fromMM), 1
	if wayMM < 0 {
		corner, step = corner+n-1, n-1
	}
	for range n {
		corner %= n
		if math.Abs(shorterWay(fromMM, w.startMM[corner], w.LapMM())) >= math.Abs(wayMM) {
			break
		}
		dst, a = w.appendStep(dst, a, w.corners[corner]), w.corners[corner]
		if w.hugs(a, b) {
			break
		}
		corner += step
	}
	return w.appendStep(dst, a, b)
}

// appendStep goes by way of the wall where a straight line would leave the edge.
func (w *walls) appendStep(dst []geom.Point, a, b geom.Point) []geom.Point {
	if !w.hugs(a, b) {
		dst = append(dst, w.Nearest(a), w.Nearest(b))
	}
	return append(dst, b)
}

func (w *walls) hugs(a, b geom.Point) bool {
	kind, _ := w.table.Classify(&gcode.Move{From: a, To: b})
	return kind == classify.Edge || a.X == b.X && a.Y == b.Y
}

// rim is the border of a SCARA or polar table, where one straight motor move follows it.
type rim struct{ table *Table }

func (r rim) LapMM() float64 { return 2 * math.Pi * r.table.Disc().RadiusMM }

func (r rim) Nearest(p geom.Point) geom.Point {
	k := r.table.Kinematics
	return k.Motors(motion.Polar{ThetaRad: k.Ball(p).ThetaRad, Rho: 1})
}

func (r rim) PlaceMM(p geom.Point) float64 {
	_, turn := math.Modf(r.table.Kinematics.Ball(p).ThetaRad / (2 * math.Pi))
	if turn < 0 {
		turn++
	}
	return turn * r.LapMM()
}

func (r rim) AppendWay(dst []geom.Point, a, b geom.Point) []geom.Point {
	return append(dst, b.Add(r.table.TurnsBetween(b, a)))
}
