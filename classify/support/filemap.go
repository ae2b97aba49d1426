package support

import (
	"gproxy/classify"
	"gproxy/classify/raster"
	"gproxy/gcode"
	"gproxy/geom"
)

// A FileMap is a Map for a pass over a whole file, which can wait. A layer's
// regions all come as it ends, and until the next one ends it can be asked
// what they hang from. Their necks are measured only while it serves a Relay.
type FileMap struct {
	m     *Map
	ended int      // the number of the last layer that did
	below []*layer // under it, highest first
	loose looseParts
	out   *Sender
}

// NewFileMap returns the map of an empty bed. A Sender, if there is one, is given its steps, so Add must see every move as a gcode.Presumer gives it.
func NewFileMap(out *Sender) *FileMap {
	f := &FileMap{m: NewMap(), out: out}
	f.m.Unhurried = true
	return f
}

// Add is Map.Add.
func (f *FileMap) Add(move *gcode.Move) *Step {
	if move.Extrudes() && move.Known.Has(gcode.AxesXY) && f.m.stack.startsLayer(move, f.m.usualMM2) {
		f.endLayer()
	}
	step := f.m.Add(move)
	f.m.surveyor.skipsNecks = !f.out.Send(step)
	return step
}

// End is Map.End.
func (f *FileMap) End() []Region {
	f.endLayer()
	regions := f.m.End()
	f.out.End(regions)
	return regions
}

// Layer returns the number and height of the layer that is being printed.
func (f *FileMap) Layer() (number int, zMM float64) { return f.m.stack.count, f.m.LayerZ() }

// KindOf returns what a Stretch of the layer that is being printed has turned out to be, by its Index.
func (f *FileMap) KindOf(index int) classify.Kind {
	if hung := f.m.stack.top.hung; index < len(hung) {
		return hung[index].kind
	}
	return classify.Unknown
}

// GapMM returns how far a point of the layer that is being printed is from the edge of the beads under
// it, or under a support's gap. It is exact only between two distances, of which
// the nearer is at least two cells, and 0 where the map cannot tell.
func (f *FileMap) GapMM(p geom.Point, nearMM, farMM float64) float64 {
	const leastDepthMM = 0.62 // a gap of 0.2 mm, and a thick bridging bead
	g, top := &f.m.ground, f.m.stack.top
	if g.blind {
		return 0
	}
	under := func(l *layer) bool { return top.z-l.z <= max(leastDepthMM, 3.1*top.riseMM) }
	// Most walls share a cell with the wall below.
	at := cellAt(plan(p))
	for _, l := range g.layers {
		if t := l.find(at.tile()); t != nil && t.cells&at.bit() != 0 && under(l) {
			return 0
		}
	}
	for _, reachMM := range [...]float64{nearMM, farMM} {
		found := nearness{gapMM: float32(reachMM)}
		for _, l := range g.layers {
			if under(l) && (found.layer == nil || found.gapMM > float32(nearMM)) {
				l.search(plan(p), &found, float32(nearMM), never)
			}
		}
		if found.layer != nil {
			return min(float64(found.gapMM), reachMM)
		}
	}
	return farMM
}

// endLayer keeps what lay under the top layer. The Map reuses none of that before the next has ended.
func (f *FileMap) endLayer() {
	if top := f.m.stack.top; top != nil {
		f.ended, f.below = top.number, append(f.below[:0], f.m.ground.layers...)
		f.loose.follow(top, &f.m.ground)
	}
}

// Stubs returns the islands of the layer that has just ended that are not yet given out as regions, and may never be.
func (f *FileMap) Stubs() (stubs []Region) {
	for _, w := range f.m.stubs {
		if w.Layer == f.ended {
			stubs = append(stubs, w.Region)
		}
	}
	return stubs
}

// IsLoose reports whether a region of the layer that has just ended belongs to
// a part that started in the air, and has not yet joined one that stands.
func (f *FileMap) IsLoose(r *Region) bool {
	loose := f.loose.in(f.ended)
	if loose == nil || r.Layer != f.ended {
		return false
	}
	cells := raster.NewMask(r.Mask.Grid)
	cells.Sample(&loose.Mask)
	cells.And(r.Mask)
	return !cells.Empty()
}

// A Footing is the plastic that a region hangs from.
type Footing struct{ Lines []geom.Segment }

// Solid returns the cells within halfMM of its centrelines.
func (f Footing) Solid(g raster.Grid, halfMM float64) *raster.Mask {
	return raster.Stroked(g, f.Lines, halfMM)
}

// Footing returns what lies within a box under a region of the layer that has just ended, less any loose
// part. That is not always one layer: a slicer's support has layers of its own between the part's.
func (f *FileMap) Footing(r *Region, box geom.Box) (footing Footing) {
	const sameMM, nearMM, enough = 0.02, 0.6, 0.7
	bare, zMM := r.Anchor.Clone(), 0.0
	for _, l := range f.below {
		bareCells := bare.Count()
		if l.z < zMM-sameMM && float64(bareCells) < (1-enough)*float64(r.Anchor.Count()) {
			break
		}
		before := len(footing.Lines)
		footing.Lines = l.appendLines(footing.Lines, box, f.loose.in(l.number))
		bare.AndNot(raster.Stroked(bare.Grid, footing.Lines[before:], nearMM))
		if bare.Count() < bareCells {
			zMM = l.z
		}
	}
	return footing
}

// MostSeamMM is the most that slicers stop a loop short, to hide the join or to coast.
const MostSeamMM = 1.5

// appendLines appends the centrelines that reach into a box and are not loose. It closes the seams of loops.
func (l *layer) appendLines(lines []geom.Segment, box geom.Box, loose *plane) []geom.Segment {
	const joinedMM = 0.001
	add := func(from, to vec) {
		if line := (geom.Segment{A: from.point(), B: to.point()}); line.Box().Overlaps(box) && (loose == nil || !loose.has(from)) {
			lines = append(lines, line)
		}
	}
	first := 0
	for n := range l.strands {
		end := l.strands[n].from.add(l.strands[n].along)
		if n+1 < len(l.strands) && l.strands[n+1].from.sub(end).norm() < joinedMM {
			add(l.strands[n].from, l.strands[n+1].from)
			continue
		}
		add(l.strands[n].from, end)
		if l.strands[first].from.sub(end).norm() < MostSeamMM {
			add(end, l.strands[first].from)
		}
		first = n + 1
	}
	return lines
}
