// Package trail keeps the live path that the page and MQTT draw.
package trail

import (
	"slices"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/geom"
	"gproxy/internal/status"
)

// Trail is the live path, in bounded memory. Points are only ever appended, so readers share them.
type Trail struct {
	epoch   int64
	points  []status.Point
	outline []status.Point
	stride  int // keep one point in this many, once the path has been thinned
	skipped int
	layer   status.Layer // without its points
	below   stack
	trace   []geom.Point
}

// Restart forgets the points.
func (t *Trail) Restart() {
	t.epoch++
	t.points, t.stride, t.skipped = nil, 1, 0
}

// SetOutline sets a table's limit.
func (t *Trail) SetOutline(corners edge.Polygon) {
	t.outline = nil
	for _, corner := range slices.Concat(corners, corners[:1]) {
		t.outline = append(t.outline, status.Point{X: float32(corner.X), Y: float32(corner.Y), Kind: classify.Edge})
	}
}

// longPath is the length from which a path gets all its room at once. Each step of growth would leave a copy, too small for the next.
const longPath = status.MaxPathPoints / 16

func (t *Trail) add(to geom.Point, kind classify.Kind, risk float64) {
	point := status.Point{X: float32(to.X), Y: float32(to.Y), Kind: kind, Risk: uint8(risk)}
	t.skipped++
	if t.skipped < t.stride && len(t.points) > 0 && continues(t.points[len(t.points)-1], point) {
		return
	}
	t.skipped = 0
	switch count := len(t.points); {
	case count == status.MaxPathPoints:
		t.thin()
	case count == cap(t.points) && count >= longPath:
		t.points = append(make([]status.Point, 0, status.MaxPathPoints), t.points...)
	}
	t.points = append(t.points, point)
}

// continues reports whether a point can be left out without cutting a corner that shows.
func continues(last, next status.Point) bool {
	const nearMM = 2
	dx, dy := next.X-last.X, next.Y-last.Y
	return last.Kind == next.Kind && dx*dx+dy*dy < nearMM*nearMM
}

// thin halves the path. A stroke that stands for two keeps the higher risk, and is not drawn if either was not.
func (t *Trail) thin() {
	kept := make([]status.Point, 0, status.MaxPathPoints)
	for pair := range slices.Chunk(t.points, 2) {
		first, merged := pair[0], pair[len(pair)-1]
		merged.Risk = max(merged.Risk, first.Risk)
		if first.Kind == classify.Travel || first.Kind == classify.Unknown {
			merged.Kind = first.Kind
		}
		kept = append(kept, merged)
	}
	t.points, t.stride = kept, 2*max(t.stride, 1)
	t.epoch++
}

// Since implements status.Machine's Path.
func (t *Trail) Since(epoch int64, offset int) status.Path {
	if epoch != t.epoch || offset < 0 || offset > len(t.points) {
		offset = 0
	}
	return status.Path{Epoch: t.epoch, Next: len(t.points), Points: slices.Clip(t.points[offset:]), Outline: t.outline, Layer: t.layer, Below: t.below.layers}
}
