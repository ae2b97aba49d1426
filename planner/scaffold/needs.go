package scaffold

import (
	"slices"

	"gproxy/classify"
	"gproxy/classify/raster"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner/splice"
)

const (
	// spotMM is how finely strands are sampled.
	spotMM = 0.5
	// crumbMM is the length of strand under which an island is not worth a column, unless something is built on it.
	crumbMM = 4
	// keptLayers is how long a layer's strands wait for the support map to call them an island.
	keptLayers = 32
	// mostStrands bounds the strands that are kept of one layer.
	mostStrands = 250_000
)

// Cause says why a region needs support.
type Cause string

// The causes.
const (
	Island  Cause = "island"   // it touches nothing
	MidAir  Cause = "mid_air"  // a strand has no neighbour for too long
	Span    Cause = "span"     // it is past its kind's limit
	FarWall Cause = "far_wall" // a wall that is no bridge lies far out
	Loose   Cause = "loose"    // it leans out from an island that has yet to join the part
	Curl    Cause = "curl"     // it is the far edge of wide waves, and gets pins
)

// A need is the part of one layer that is to be held up.
type need struct {
	cause  Cause
	course *course
	zMM    float64
	box    geom.Box
	line   int
	spots  []spot
}

// finder follows the support map through a file, and lists the needs.
type finder struct {
	*Pass
	file    *splice.File
	support *support.FileMap
	layers  layers
	heights heights
	roles   roles
	recent  []*hangingLayer // oldest first
	needs   []need

	walls wallFinder
	waved []*raster.Mask // round the tracks of the layer that has ended
}

func newFinder(p *Pass, file *splice.File) *finder {
	return &finder{Pass: p, file: file, support: support.NewFileMap(file.Relay)}
}

func (f *finder) find() ([]need, error) {
	job := f.file.Start()
	err := f.file.Each(func(lines *gcode.Reader) error {
		effect := job.Run(&lines.Line)
		if job.Block == splice.Support {
			return errHasSupport
		}
		if effect == gcode.Moved {
			f.take(&job, &lines.Line, lines.Count)
		}
		return nil
	})
	f.endLayer(f.support.End())
	return f.needs, err
}

func (f *finder) top() *hangingLayer { return f.recent[len(f.recent)-1] }

func (f *finder) take(job *splice.Job, line *gcode.Line, number int) {
	m := &job.State.Move
	step := f.support.Add(m)
	if !m.Extrudes() {
		return
	}
	f.heights.add(m.To.Z, number)
	if step.NewLayer {
		f.endLayer(step.Regions)
		f.nextLayer(number)
	}
	if !m.Known.Has(gcode.AxesXYZ) || step.Past != support.WithinLimits {
		return
	}
	role := f.roles.of(job)
	course, top, from := f.layers.add(job, line, number, role), f.top(), 0.0
	if job.Block == splice.Sliced {
		f.walls.add(m, role, course, f.support)
	}
	for _, s := range step.Stretches {
		if s.Kind.Hangs() && s.Index < mostStrands {
			top.add(s.Index, m, from, s.End, strand{0, 0, s.DistanceMM, s.Kind, s.MidAir, role, job.Block == splice.Waves, course})
		}
		from = s.End
	}
	// Only its landing shows that a strand was a bridge.
	for i := len(top.strands) - 1; i >= 0; i-- {
		kind := f.support.KindOf(i)
		if s := &top.strands[i]; s.kind != kind || i >= len(top.strands)-len(step.Stretches)-1 {
			s.kind = kind
		} else {
			break
		}
	}
}

// nextLayer starts a layer at a line. The one before is kept only if it has stubs, which may yet turn out to be islands.
func (f *finder) nextLayer(line int) {
	next := &hangingLayer{line: line}
	next.number, next.zMM = f.support.Layer()
	if len(f.recent) > 0 && len(f.support.Stubs()) == 0 {
		next.strands, next.lines, f.recent = f.top().strands[:0], f.top().lines[:0], f.recent[:len(f.recent)-1]
	}
	f.recent = append(slices.DeleteFunc(f.recent, func(l *hangingLayer) bool { return l.number < next.number-keptLayers }), next)
}

func (f *finder) endLayer(regions []support.Region) {
	if len(f.recent) == 0 {
		return
	}
	f.walls.endPath()
	for i := range regions {
		r := &regions[i]
		if at := slices.IndexFunc(f.recent, func(l *hangingLayer) bool { return l.number == r.Layer }); at >= 0 {
			f.judge(r, f.recent[at])
		}
	}
	// Where the slicer says that a stub belongs to the part, there is no need to wait and see.
	for _, r := range f.support.Stubs() {
		if r.LengthMM > crumbMM {
			f.hold(Island, f.top(), only(f.top().strandsOf(&r), func(s *strand) bool { return s.role != unnamed }), everywhere)
		}
	}
	// The far walls that a region's support holds already are passed over later.
	for _, far := range f.walls.found {
		first, cause := len(f.needs), FarWall
		if far.isLoop && !slices.ContainsFunc(regions, func(r support.Region) bool { return r.Anchored && r.Contains(far.spots[0].at().X, far.spots[0].at().Y) }) {
			cause = Island
		}
		for _, s := range far.spots {
			if !slices.ContainsFunc(f.waved, func(m *raster.Mask) bool { return m.Contains(s.at().X, s.at().Y) }) {
				f.add(first, cause, f.top(), far.course, s)
			}
		}
	}
	f.walls.found, f.waved = nil, nil
}

func everywhere(geom.Point) bool { return true }

// judge lists what a region needs.
func (f *finder) judge(r *support.Region, l *hangingLayer) {
	strands := l.strandsOf(r)
	if f.judgeWaves(r, l, strands) {
		return
	}
	hanging := only(strands, func(s *strand) bool { return !s.bridges() })
	switch {
	case !r.Anchored:
		f.hold(Island, l, strands, everywhere)
	case r.InMidAir():
		f.hold(MidAir, l, hanging, everywhere)
	case r.Kind == classify.Bridge:
		// Its skin may run across it, and rest on its walls. Those that are no bridges are held by themselves.
	case r.SpanMM > f.SpanMM:
		f.hold(Span, l, hanging, everywhere)
	case f.walls.crosses(r):
		f.hold(FarWall, l, hanging, everywhere)
	case f.support.IsLoose(r):
		f.hold(Loose, l, hanging, everywhere)
	}
	if r.Anchored && r.SpanMM > f.BridgeSpanMM {
		f.prop(l, only(strands, (*strand).bridges))
	}
}

// hold adds a need for the points of strands that pass a test, for each object that has some.
func (f *finder) hold(cause Cause, l *hangingLayer, strands []*strand, wanted func(geom.Point) bool) {
	first := len(f.needs)
	for _, s := range strands {
		spotsOn(l.linesOf(s), spotMM, func(at spot, _ float64) {
			if wanted(at.at()) {
				f.add(first, cause, l, s.course, at)
			}
		})
	}
}

// add puts a spot into its object's need, among those from first on.
func (f *finder) add(first int, cause Cause, l *hangingLayer, c *course, at spot) {
	if len(f.needs) == 0 {
		f.file.Relay.Break(splice.ErrHasWork)
		go f.file.Profile() //nolint:errcheck // it surveys on the core that has come free, and Run asks again
	}
	i := first + slices.IndexFunc(f.needs[first:], func(n need) bool { return n.course.label == c.label })
	if i < first {
		i, f.needs = len(f.needs), append(f.needs, need{cause: cause, course: c, zMM: l.zMM, box: geom.EmptyBox(), line: l.line})
	}
	n := &f.needs[i]
	n.spots = append(n.spots, at)
	n.box.Grow(at.at())
}

// prop divides bridges that are too long into shorter ones.
func (f *finder) prop(l *hangingLayer, bridges []*strand) {
	const goodMM, propMM = 30, 3 // PLA strands come loose from about 37 mm
	first, partMM := len(f.needs), max(min(goodMM, 1.5*f.BridgeSpanMM), propMM)
	for len(bridges) > 0 {
		whole, course := slices.Clone(l.linesOf(bridges[0])), bridges[0].course
		for bridges = bridges[1:]; len(bridges) > 0 && l.linesOf(bridges[0])[0].A == whole[len(whole)-1].B; bridges = bridges[1:] {
			whole = append(whole, l.linesOf(bridges[0])...)
		}
		lengthMM := spotsOn(whole, spotMM, func(spot, float64) {})
		parts := int(lengthMM/partMM) + 1
		spotsOn(whole, spotMM, func(at spot, alongMM float64) {
			nearest := int(alongMM/lengthMM*float64(parts) + 0.5)
			if offMM := alongMM - lengthMM*float64(nearest)/float64(parts); nearest > 0 && nearest < parts && max(offMM, -offMM) <= propMM/2 {
				f.add(first, Span, l, course, at)
			}
		})
	}
}
