package support

import (
	"iter"
	"runtime"
	"slices"

	"gproxy/classify"
	"gproxy/classify/raster"
	"gproxy/geom"
)

const (
	// workPerMove is how much measuring one move waits for, in units of about a
	// nanosecond on a desktop. It is counted, not timed, so every run agrees.
	workPerMove = 1_000_000
	// maxBacklog is how many ended layers may wait before the work is hurried.
	maxBacklog = 3
	// leastRegionMM is the length of unsupported strand that makes a region, unless it starts in the air.
	leastRegionMM = 0.35
)

// survey is an ended layer with what lay under it.
type survey struct {
	layer  *layer
	below  []*layer
	inside *raster.Mask // of the outline below
	worker *surveyor
}

// surveyor measures regions a little at a time. It runs as a coroutine, so
// that the geometry reads straight through and only says what it has spent.
type surveyor struct {
	queue  []survey
	done   []finding
	credit int
	// skipsNecks leaves out a third of the work, which only the gates have a use for.
	skipsNecks bool

	ways, slowness raster.Field // scratch
	marcher        raster.Marcher

	resume func() (struct{}, bool)
	stop   func()
	pause  func(struct{}) bool
}

func newSurveyor(owner *Map) *surveyor {
	s := new(surveyor)
	// A map that is dropped in the middle of a job must not leave its coroutine behind.
	runtime.AddCleanup(owner, (*surveyor).finish, s)
	return s
}

func (s *surveyor) busy() bool { return len(s.queue) > 0 }

func (s *surveyor) add(l *layer, g *ground) {
	if len(l.hung) > 0 {
		inside := g.outline.doubt.Clone()
		inside.Invert()
		s.queue = append(s.queue, survey{l, slices.Clone(g.layers), inside, s})
	}
}

// work does one move's share of the measuring, or all of it, and returns the regions that are ready.
func (s *surveyor) work(all bool) []finding {
	if !s.busy() {
		return nil
	}
	if s.resume == nil {
		s.resume, s.stop = iter.Pull(s.run)
	}
	s.credit = workPerMove << min(max(len(s.queue)-maxBacklog, 0), 8)
	if _, more := s.resume(); all || !more {
		s.finish()
	}
	done := s.done
	s.done = nil
	return done
}

// finish lets the coroutine run to its end without another pause.
func (s *surveyor) finish() {
	if s.stop != nil {
		s.stop()
		s.resume, s.stop = nil, nil
	}
}

func (s *surveyor) run(pause func(struct{}) bool) {
	for s.pause = pause; s.busy(); s.queue = slices.Delete(s.queue, 0, 1) {
		next := s.queue[0]
		next.run()
		next.layer.hung = nil
	}
}

// spend is called before a piece of work, and waits for the next move if this one has done its share.
func (s *survey) spend(work int) {
	w := s.worker
	if w.credit < work && w.credit < workPerMove {
		w.pause(struct{}{})
	}
	w.credit -= work
}

// run finds the layer's regions: the hanging stretches that lie within a bead or two of each other.
func (s *survey) run() {
	s.spend(100 * len(s.layer.tiles))
	var hanging plane
	hanging.reset(s.layer.extent)
	hanging.draw(s.layer, hangingCells)
	hanging.Grow(1)
	boxes := groupBoxes(s.layer.hung)
	for runs := range hanging.Components() {
		s.spend(5000 + 100*len(runs) + 3*len(s.layer.hung))
		zone := zoneOf(&hanging, runs)
		var sum tally
		reach := zone.Box().Padded(cellMM)
		for group, box := range boxes {
			if !box.Overlaps(reach) {
				continue
			}
			for n := group * groupStretches; n < min((group+1)*groupStretches, len(s.layer.hung)); n++ {
				if zone.has(s.layer.hung[n].middle) {
					sum.add(s.layer, n)
				}
			}
		}
		if len(sum.stretches) == 0 || sum.totalMM() < leastRegionMM && sum.nearestMM <= slopeMM {
			continue
		}
		region := sum.region(s.layer)
		if region.Kind == classify.Slope {
			s.sketch(&region, zone, &sum)
		} else {
			s.measure(&region, zone, &sum)
		}
		s.worker.done = append(s.worker.done, finding{region, sum.standing(&region)})
	}
}

// groupStretches that follow each other share a box, so that a region skips most of a full plate.
const groupStretches = 64

func groupBoxes(hung []hungStretch) (boxes []geom.Box) {
	for group := range slices.Chunk(hung, groupStretches) {
		box := geom.EmptyBox()
		for n := range group {
			box.Grow(group[n].middle.point())
		}
		boxes = append(boxes, box)
	}
	return boxes
}

// zoneOf returns a component as a mask of its own, with room to grow.
func zoneOf(whole *plane, runs []raster.Run) *plane {
	const margin = 4
	low, high := cell{int32(whole.W), int32(whole.H)}, cell{}
	for _, r := range runs {
		low, high = cell{min(low.i, int32(r.From)), min(low.j, int32(r.Row))}, cell{max(high.i, int32(r.To)), max(high.j, int32(r.Row+1))}
	}
	low = cell{low.i - margin, low.j - margin}
	zone := new(plane)
	zone.resetCells(cell{whole.origin.i + low.i, whole.origin.j + low.j}, int(high.i-low.i)+margin, int(high.j-low.j)+margin)
	for _, r := range runs {
		zone.SetRun(raster.Run{Row: r.Row - int(low.j), From: r.From - int(low.i), To: r.To - int(low.i)})
	}
	return zone
}

// solid returns what the outline counts as support, on another grid.
func (s *survey) solid(g raster.Grid) *raster.Mask {
	solid := raster.NewMask(g)
	solid.Sample(s.inside)
	return solid
}

// sketch describes a slope from its strands. It is too thin for a grid to do better.
func (s *survey) sketch(r *Region, zone *plane, sum *tally) {
	r.SpanMM, r.AnchorMM, r.AreaMM2 = sum.reachMM, sum.reachMM/2, sum.areaMM2
	r.Mask, r.Box = &zone.Mask, boxOf(&zone.Mask)
	r.Anchor = r.Mask.Clone()
	r.Anchor.Grow(3)
	r.Anchor.And(s.solid(zone.Grid))
	r.Anchor.AndNot(r.Mask)
}

// paint draws the beads of a layer that reach into a mask.
func (s *survey) paint(m *raster.Mask, l *layer) {
	leastHalfMM := 0.71 * m.CellMM // keeps a thin diagonal bead connected
	for n := range l.strandsIn(m.Box()) {
		bead := &l.strands[n]
		from, to := bead.from.point(), bead.from.add(bead.along).point()
		rows := m.Stroke(from.X, from.Y, to.X, to.Y, max(float64(bead.halfMM), leastHalfMM))
		s.spend(60 + 15*rows)
	}
}
