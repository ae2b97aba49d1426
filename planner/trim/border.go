package trim

import (
	"math"
	"sort"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

// border is the table's limit as a closed track. Its points are motor positions.
type border interface {
	lapMM() float64
	// placeMM returns how far along the border a point near it lies.
	placeMM(p geom.Point) float64
	// appendWay appends the points of the shorter way from a to b, without a. The
	// last is where b is reached, which on a table that turns may be whole turns from b.
	appendWay(dst []geom.Point, a, b geom.Point) []geom.Point
}

func newBorder(table *edge.Table) border {
	if table.Kinematics != nil {
		return rim{table}
	}
	// Sandify's chords sag 0.075 mm. A tight tolerance needs finer ones, or they would count as drawing.
	const mostSagMM = 0.075
	w := &walls{table: table, corners: table.Shape.Corners(max(min(mostSagMM, table.ToleranceMM/2), 1e-3)), startMM: []float64{0}}
	for i := range w.corners {
		from, to := w.corners.Side(i)
		w.startMM = append(w.startMM, w.startMM[i]+to.Sub(from).NormXY())
	}
	return w
}

// shorterWay returns the signed distance between two places on a closed track.
func shorterWay(from, to, lap float64) float64 { return math.Remainder(to-from, lap) }

// walls is the border of a Cartesian table.
type walls struct {
	table   *edge.Table
	corners edge.Polygon
	startMM []float64 // of each side, and then the lap
}

func (w *walls) lapMM() float64 { return w.startMM[len(w.corners)] }

func (w *walls) placeMM(p geom.Point) float64 {
	nearest, side := w.corners.Nearest(p)
	return w.startMM[side] + nearest.Sub(w.corners[side]).NormXY()
}

func (w *walls) appendWay(dst []geom.Point, a, b geom.Point) []geom.Point {
	if w.hugs(a, b) {
		return append(dst, b)
	}
	fromMM, n := w.placeMM(a), len(w.corners)
	wayMM := shorterWay(fromMM, w.placeMM(b), w.lapMM())
	corner, step := sort.SearchFloat64s(w.startMM, fromMM), 1
	if wayMM < 0 {
		corner, step = corner+n-1, n-1
	}
	for range n {
		if corner %= n; math.Abs(shorterWay(fromMM, w.startMM[corner], w.lapMM())) >= math.Abs(wayMM) {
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
		nearA, _ := w.corners.Nearest(a)
		nearB, _ := w.corners.Nearest(b)
		nearA.Z, nearB.Z = a.Z, a.Z
		dst = append(dst, nearA, nearB)
	}
	return append(dst, b)
}

func (w *walls) hugs(a, b geom.Point) bool {
	kind, _ := w.table.Classify(&gcode.Move{From: a, To: b})
	return kind == classify.Edge || a.X == b.X && a.Y == b.Y
}

// rim is the border of a SCARA or polar table, where one straight motor move follows it.
type rim struct{ table *edge.Table }

func (r rim) lapMM() float64 { return 2 * math.Pi * r.table.Disc().RadiusMM }

func (r rim) placeMM(p geom.Point) float64 {
	_, turn := math.Modf(r.table.Kinematics.Ball(p).ThetaRad / (2 * math.Pi))
	if turn < 0 {
		turn++
	}
	return turn * r.lapMM()
}

func (r rim) appendWay(dst []geom.Point, a, b geom.Point) []geom.Point {
	k := r.table.Kinematics
	turns := math.Round((k.Ball(a).ThetaRad - k.Ball(b).ThetaRad) / (2 * math.Pi))
	oneTurn := k.Motors(motion.Polar{ThetaRad: 2 * math.Pi, Rho: 1}).Sub(k.Motors(motion.Polar{Rho: 1}))
	return append(dst, b.Add(oneTurn.Scale(turns)))
}
