// Package support says what holds each bead of a print up. It is the one model of the layers below.
//
// It reads only moves, so it treats every slicer alike, live or on a file. A point
// on a bead's centreline is held if it lies on the bed, on a bead below, inside the
// outline of the layers below, or near a support structure (ground.go). The outline
// takes in narrow gaps, small holes and the voids of infill (outline.go). Corners,
// seams, fuzzy skin, purges and the ceiling of a sealed void count as held too.
//
// A move is divided where it leaves or regains support (stretch.go). What hangs is a
// slope while it stays near support, a bridge if it runs straight from support to
// support (crossing.go), a wave if it is laid slowly against a neighbour, and otherwise
// a cantilever. When a layer ends, its stretches are joined into regions (survey.go),
// whose span is found by fast marching (measure.go) and neck by erosion (neck.go).
//
// Most moves are settled by a few bit tests on coarse cells, and a wall by following
// the wall below. Only what remains is searched for among the exact strands (layer.go).
// Where the layers below are not known, everything counts as held.
package support

import (
	"fmt"
	"math"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/geom"
)

const (
	// FarMM is where a Stretch's distance from support stops counting.
	FarMM = 12
	// BedMM is the height up to which a bead lies on the bed.
	BedMM = 0.55
	// RoundedSides is how much wider than its pitch a bead is, in layer heights.
	RoundedSides = 0.215

	chordMM       = 0.01  // how closely straight pieces follow an arc
	worldMM       = 10000 // moves farther from the origin are not mapped
	longestMoveMM = math.Pi * maxLayerMM
	maxBeadMM     = 2
	leastBeadMM   = 0.42

	// What is fed at more than both of these is purged, or filament going down the tube.
	purgeTimes    = 4 // the usual cross-section
	leastPurgeMM2 = 0.4
)

// Stretch is a part of a move that is supported in one way.
type Stretch struct {
	End        float64 // as a fraction of the move; the last stretch ends at 1
	Kind       classify.Kind
	DistanceMM float64 // the farthest that it gets from the edge of support, up to FarMM
	OverAir    float64 // the share of the bead's width that has nothing under it, from 0.5 to 1
	MidAir     bool    // for most of its length no earlier strand lies beside it
	Brief      bool    // its run is still so short that it may be only a tip or a corner
	Loose      bool    // nothing holds it at all, as when a nozzle is emptied in the air
	Index      int     // among its layer's stretches that hang; see Region.Stretches. Short pieces of a wave track share one
}

// Step is what a Map made of one move.
type Step struct {
	Stretches []Stretch // cover the move in order
	// NewLayer marks a layer's first bead. A spiral starts one every 0.04 mm,
	// and Z drops for the next object or a low wipe tower.
	NewLayer bool
	Layer    int // the number of the last that was new
	// Regions belong to layers that have ended. They come with NewLayer or,
	// where there is much to measure, over the next few moves.
	Regions []Region
	// Past names the limit, if any, that keeps the move off the map.
	Past Limit
}

// Limit is a bound on what a Map takes.
type Limit uint8

// The limits. No real print passes the first.
const (
	WithinLimits Limit = iota
	TooLarge
	TooDense
)

func (l Limit) String() string {
	if l == TooDense {
		return fmt.Sprintf("%d strands in a layer, or %d in one spot", maxStrands, maxInTile)
	}
	return fmt.Sprintf("%d mm across a layer, %.1f m in one move and %d m from the origin", maxLayerMM, longestMoveMM/1000, worldMM/1000)
}

// Map follows a print's moves and says what holds each of them up. Its
// answers depend only on the moves so far. It is not safe for concurrent use.
type Map struct {
	// Unhurried measures all of a layer's regions as it ends, however long that takes.
	Unhurried bool

	stack    stack
	ground   ground
	path     pathState
	fuzz     fuzz
	stubs    stubs
	usualMM2 float32 // the cross-section of the last supported beads
	surveyor *surveyor
	step     Step
	slight   []cell // of the run in hand, that are not marked as steep yet
	corners  []vec  // of the move in hand
}

// NewMap returns the map of an empty bed.
func NewMap() *Map {
	m := new(Map)
	m.surveyor = newSurveyor(m)
	m.ground.blind = true
	return m
}

// Add takes the job's next move, extruding or not. The Step is valid until the
// next call, but its Regions are the caller's to keep.
func (m *Map) Add(move *gcode.Move) *Step {
	step := &m.step
	step.Stretches, step.NewLayer, step.Regions, step.Past = step.Stretches[:0], false, nil, WithinLimits
	kind := classify.Travel
	if move.Extrudes() {
		kind = m.extrude(move)
	} else if !move.Known.Has(gcode.AxesXY) {
		kind = classify.Unknown
	}
	if len(step.Stretches) == 0 {
		step.Stretches = append(step.Stretches, Stretch{})
		step.Stretches[0].End, step.Stretches[0].Kind = 1, kind
	}
	if m.surveyor.busy() {
		step.Regions = append(step.Regions, m.stubs.sort(m.surveyor.work(m.Unhurried))...)
	}
	return step
}

// End returns the regions that are still to come, and clears the bed for the next job.
func (m *Map) End() []Region {
	regions := append(m.endLayer(), m.stubs.sort(m.surveyor.work(true))...)
	m.stack, m.ground, m.path, m.stubs, m.fuzz, m.usualMM2 = stack{}, ground{blind: true}, pathState{}, nil, 0, 0
	return regions
}

// endLayer hands the top layer over to be measured, and returns the islands that it shows to matter.
func (m *Map) endLayer() []Region {
	top := m.stack.top
	if top == nil {
		return nil
	}
	top.endPath()
	m.surveyor.add(top, &m.ground)
	return m.stubs.follow(top)
}

// LayerZ returns the height of the layer that is being printed.
func (m *Map) LayerZ() float64 {
	if m.stack.top == nil {
		return 0
	}
	return m.stack.top.z
}

// extrude lays a bead. It returns the whole move's kind, unless it has listed the stretches.
func (m *Map) extrude(move *gcode.Move) classify.Kind {
	mappable := m.trace(move)
	if !mappable {
		if m.stack.top != nil {
			m.stack.top.partial = true
		}
		return classify.Unknown
	}
	// Where Z is unknown the last known height is the best guess, and a bead left out would read as a hole.
	if m.stack.startsLayer(move, m.usualMM2) {
		m.stack.release(!m.surveyor.busy())
		m.step.Regions = m.endLayer()
		below := m.stack.push(move, m.ground.layers[:0])
		m.ground.reset(m.stack.top, below)
		m.step.NewLayer, m.step.Layer, m.path = true, m.stack.count, pathState{}
	}
	top, lengthMM := m.stack.top, float32(move.LengthMM)
	half := beadHalfMM(move, top.pitchMM())
	fitted := top.lay(m.corners, half+bendMM, lengthMM)
	if !fitted {
		m.step.Past = TooDense
		if top.oversize {
			m.step.Past = TooLarge
		}
		return classify.Unknown
	}
	if m.path.end != m.corners[0] {
		m.path = pathState{}
	}
	m.path.end = plan(move.To)
	switch sectionMM2 := sectionMM2(move); {
	case m.ground.blind || m.ground.holdsPath(m.corners, lengthMM):
		const overMM = 300
		m.usualMM2 += (sectionMM2 - m.usualMM2) * lengthMM / (lengthMM + overMM*min(m.usualMM2/sectionMM2, 1))
		m.regain(lengthMM)
	case sectionMM2 > max(purgeTimes*m.usualMM2, leastPurgeMM2):
		m.path = pathState{}
	default:
		m.divide(move, half)
	}
	if !move.Known.Has(gcode.AxisZ) {
		// A guess is good enough for a region's report, but not to change a move.
		m.step.Stretches = m.step.Stretches[:0]
		return classify.Unknown
	}
	return classify.Supported
}

// trace puts the move's corners in m.corners, and reports whether it can be mapped.
func (m *Map) trace(move *gcode.Move) bool {
	if !move.Known.Has(gcode.AxesXY) {
		return false
	}
	if !inWorld(move.From) || !inWorld(move.To) || !(move.LengthMM <= longestMoveMM) {
		m.step.Past = TooLarge
		return false
	}
	m.corners = append(m.corners[:0], plan(move.From))
	for i, n := 1, move.Chords(chordMM); i < n; i++ {
		m.corners = append(m.corners, plan(move.At(float64(i)/float64(n))))
	}
	m.corners = append(m.corners, plan(move.To))
	return true
}

func inWorld(p geom.Point) bool {
	return math.Abs(p.X) <= worldMM && math.Abs(p.Y) <= worldMM && math.Abs(p.Z) <= worldMM
}

// sectionMM2 returns a bead's cross-section, taking 1.75 mm filament. Moves tell no more.
func sectionMM2(move *gcode.Move) float32 {
	const filamentMM2 = 2.405
	return float32(move.EMM * filamentMM2 / move.LengthMM)
}

// beadHalfMM guesses half a bead's width. It is taken to be 2.4 times as wide as
// it is high, or narrower in a layer so thick that it must be. A pitch of 0 is not known.
func beadHalfMM(move *gcode.Move, pitchMM float32) float32 {
	const aspect = 2.4
	areaMM2 := sectionMM2(move)
	widthMM := float32(math.Sqrt(float64(areaMM2 * aspect)))
	if pitchMM > 0 {
		widthMM = min(widthMM, areaMM2/pitchMM+RoundedSides*pitchMM)
	}
	return min(max(widthMM, leastBeadMM), maxBeadMM) / 2
}

// vec is a point or a direction in plan, in mm.
type vec struct{ x, y float32 }

func plan(p geom.Point) vec { return vec{float32(p.X), float32(p.Y)} }

func (v vec) add(w vec) vec       { return vec{v.x + w.x, v.y + w.y} }
func (v vec) sub(w vec) vec       { return vec{v.x - w.x, v.y - w.y} }
func (v vec) scale(k float32) vec { return vec{v.x * k, v.y * k} }
func (v vec) dot(w vec) float32   { return v.x*w.x + v.y*w.y }
func (v vec) cross(w vec) float32 { return v.x*w.y - v.y*w.x }
func (v vec) square() float32     { return v.dot(v) }
func (v vec) norm() float32       { return float32(math.Sqrt(float64(v.dot(v)))) }
func (v vec) point() geom.Point   { return geom.Point{X: float64(v.x), Y: float64(v.y)} }
