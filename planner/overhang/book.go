package overhang

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/thermal"
)

// MaxRegions is how many of a job's regions are sure to be kept: the riskiest. Its totals cover them all.
const MaxRegions = 1000

// regionBook follows each region from its first strand until it is buried.
type regionBook struct {
	*Options
	heat *heatModel

	layer  layerLog   // being laid
	layers []layerLog // ended, for the regions that are still to be measured
	live   []*liveRegion
	closed []Region
	total  Summary // of the closed ones
}

// layerLog is how the stretches of a layer that hang were laid.
type layerLog struct {
	number    int
	zMM       float64
	stretches []laidStretch // in the order of their index; a later layer's end drops those that are described
	lastIndex int
	lastEnd   geom.Point
	material  *material.Material
	nozzleC   float64
	inField   [2]thermal.Layer
	// The sums of each stretch's forecast risk, and of its length, for a layer whose regions are still to come.
	riskMM   [2]float64
	lengthMM float64
}

// laidStretch is one stretch, or the sum of several. A busy layer has tens of thousands, hence float32.
type laidStretch struct {
	lengthMM, loose        float32
	heat                   [2][4]float32 // thermal.Heat, as gated and as sliced
	seconds, fanMM, volume float32
	index                  int32 // support.Stretch.Index, of the first
	gates                  planner.Gates
	described              bool // in a region
}

func (l *laidStretch) strands(way int) thermal.Strands {
	h := &l.heat[way]
	return thermal.Strands{
		LengthMM: float64(l.lengthMM), Loose: float64(l.loose),
		Heat: thermal.Heat{SoftS: float64(h[0]), TrailMM: float64(h[1]), Below: float64(h[2]), FaceK: float64(h[3])},
	}
}

// add takes a further piece of the same stretch.
func (l *laidStretch) add(ways [2]thermal.Strands) {
	var s thermal.Strands
	for way := range ways {
		s = l.strands(way)
		s.Merge(ways[way])
		l.heat[way] = [4]float32{float32(s.SoftS), float32(s.TrailMM), float32(s.Below), float32(s.FaceK)}
	}
	l.lengthMM, l.loose = float32(s.LengthMM), float32(s.Loose)
}

type liveRegion struct {
	Region
	patches [2]thermal.Patch
	laid    []thermal.MapCell
}

// note records a piece that hangs, as it will run, and returns the risk that is forecast for it.
func (b *regionBook) note(s *gcode.State, m *gcode.Move, p *piece, ran *planner.Stretch) (risk float64) {
	l, loose := &b.layer, thermal.Looseness(p.OverAir)
	if p.Brief {
		loose /= 3 // a tip is held from both sides
	}
	l.material, l.nozzleC, l.lengthMM = b.Filament.Material(), b.Filament.NozzleC(), l.lengthMM+p.lengthMM
	feedsMMS, fans := [2]float64{cmp.Or(ran.FeedMMS, m.FeedMMS), m.FeedMMS}, [2]float64{ran.Fan, 0}
	var ways [2]thermal.Strands
	for _, way := range [...]int{asSliced, asGated} {
		strand := b.heat.strand(p, way)
		forecast := strand.In(b.heat.air(s, fans[way]))
		ways[way] = thermal.Strands{LengthMM: p.lengthMM, Loose: loose, Heat: forecast.At(1 / secondsAt(1, feedsMMS[way], s))}
		if !p.Loose {
			risk = forecastRisk(b.Weights, p, strand.Polymer, ways[way].Heat)
			l.riskMM[way] += risk * p.lengthMM
		}
	}
	laid := l.recordFor(m, p, loose)
	laid.add(ways)
	laid.seconds += float32(secondsAt(p.lengthMM, feedsMMS[asGated], s))
	laid.fanMM += float32(p.lengthMM * max(s.Fan, ran.Fan))
	laid.volume += float32(p.lengthMM * b.heat.sectionMM2(m))
	laid.gates |= ran.Gates
	return risk
}

// recordFor returns where to sum a piece. One that goes on from the last, and is
// as loose, is in the same region and shares its record: a round wall has hundreds.
func (l *layerLog) recordFor(m *gcode.Move, p *piece, loose float64) *laidStretch {
	const alike = 0.002
	last := len(l.stretches) - 1
	goesOn := last >= 0 && (p.Index == l.lastIndex || m.At(p.from) == l.lastEnd && math.Abs(float64(l.stretches[last].loose)-loose) < alike)
	l.lastIndex, l.lastEnd = p.Index, m.At(p.End)
	if !goesOn {
		l.stretches = append(l.stretches, laidStretch{index: int32(p.Index)})
	}
	return &l.stretches[len(l.stretches)-1]
}

// current returns the highest risk in the layers that are not buried, as gated and as sliced.
func (b *regionBook) current() (gated, sliced float64) {
	const leastMM = 10 // a first crumb does not speak for a layer
	lengthMM := max(b.layer.lengthMM, leastMM)
	gated, sliced = b.layer.riskMM[asGated]/lengthMM, b.layer.riskMM[asSliced]/lengthMM
	for _, r := range b.live {
		gated, sliced = max(gated, r.Risk), max(sliced, r.RiskBefore)
	}
	return gated, sliced
}

func (b *regionBook) endLayer() {
	if b.layer.lengthMM == 0 {
		return
	}
	for i, field := range b.heat.fields {
		b.layer.inField[i] = field.Claim()
	}
	for i := range b.layers {
		b.layers[i].dropDescribed()
	}
	const mostLayers = 64 // a job that goes up and down need never bury one
	b.layers = append(b.layers[max(len(b.layers)-mostLayers, 0):], b.layer)
	b.layer = layerLog{}
}

// dropDescribed keeps only the stretches whose region may yet come, as a small island's does some layers late.
func (l *layerLog) dropDescribed() {
	if kept := slices.DeleteFunc(l.stretches, func(s laidStretch) bool { return s.described }); len(kept) < len(l.stretches) {
		l.stretches = append([]laidStretch(nil), kept...)
	}
}

// nextLayer begins a layer, and closes the regions that it buries.
func (b *regionBook) nextLayer(number int, zMM float64) {
	b.layer.number, b.layer.zMM = number, zMM
	b.live = slices.DeleteFunc(b.live, func(r *liveRegion) bool {
		buried := thermal.Buried(zMM, r.ZMM)
		if buried {
			b.close(r)
		}
		return buried
	})
	b.layers = slices.DeleteFunc(b.layers, func(l layerLog) bool { return thermal.Buried(zMM, l.zMM) })
	for _, field := range b.heat.fields {
		field.NextLayer(zMM)
	}
}

// open starts to follow a region that has been measured. It returns nil for a speck of slope that no gate has touched.
func (b *regionBook) open(shape *support.Region) *Region {
	r := &liveRegion{Region: Region{
		ZMM: shape.ZMM, Kind: shape.Kind, Box: shape.Box,
		Features: thermal.Features{SpanMM: shape.SpanMM, AreaMM2: shape.AreaMM2, MidAir: shape.InMidAir()},
		AnchorMM: shape.AnchorMM, NeckMM: shape.NeckMM, Holes: shape.Holes, Concavity: shape.Concavity,
		Material: b.Filament.Material(),
	}}
	if i := slices.IndexFunc(b.layers, func(l layerLog) bool { return l.number == shape.Layer }); i >= 0 {
		l := &b.layers[i]
		l.describe(&r.Region, shape.Stretches)
		for way := range b.heat.fields {
			r.patches[way] = l.inField[way].Select(r.Box, shape.Contains)
		}
	}
	const speckMM = 2
	if shape.LengthMM < speckMM && shape.Anchored && r.Gates == 0 {
		return nil
	}
	r.Polymer = r.Material.Polymer
	if b.InspectLaid {
		r.laid = slices.Collect(b.heatMap(&r.Region).Cells)
	}
	if len(b.live) == 4*MaxRegions {
		b.close(b.live[0])
		b.live = b.live[1:]
	}
	b.live = append(b.live, r)
	b.observe(r)
	return &r.Region
}

// describe says how a region of the layer was laid. Its looser strands speak
// for it, so that an inner wall which hangs less does not make it look better.
func (l *layerLog) describe(r *Region, indexes []int32) {
	stretches := make([]*laidStretch, 0, len(indexes))
	for _, index := range indexes {
		// One that went with its neighbour has no record.
		if i, found := sort.Find(len(l.stretches), func(i int) int { return int(index - l.stretches[i].index) }); found {
			stretches = append(stretches, &l.stretches[i])
		}
	}
	var lengthMM, looseMM, seconds, fanMM, volume float64
	for _, laid := range stretches {
		laid.described = true
		lengthMM, looseMM = lengthMM+float64(laid.lengthMM), looseMM+float64(laid.loose*laid.lengthMM)
		seconds, fanMM, volume = seconds+float64(laid.seconds), fanMM+float64(laid.fanMM), volume+float64(laid.volume)
		r.Gates |= laid.gates
	}
	if lengthMM == 0 {
		return
	}
	for _, laid := range stretches {
		if float64(laid.loose) >= 0.99*looseMM/lengthMM {
			r.Strands.Merge(laid.strands(asGated))
			r.slicedStrands.Merge(laid.strands(asSliced))
		}
	}
	r.Material, r.Laid = l.material, Laid{l.material.Name, lengthMM / seconds, fanMM / lengthMM, l.nozzleC, volume / lengthMM}
}

func (b *regionBook) heatMap(r *Region) thermal.Map {
	return b.heat.fields[asGated].Map(r.Box.Padded(b.CellMM), r.ZMM)
}

func (b *regionBook) observe(r *liveRegion) {
	r.Observables = r.patches[asGated].Observe()
	if b.Compare {
		r.Before = new(r.patches[asSliced].Observe())
	}
	r.score(b.Weights)
}

func (b *regionBook) close(r *liveRegion) {
	b.observe(r)
	b.total.add(&r.Region)
	if b.Inspect != nil {
		b.Inspect(&r.Region, r.laid, b.heatMap(&r.Region))
	}
	b.closed = append(b.closed, r.Region)
	if len(b.closed) == 2*MaxRegions {
		b.dropSafest()
	}
}

func (b *regionBook) dropSafest() {
	risks := make([]float64, len(b.closed))
	for i := range b.closed {
		risks[i] = b.closed[i].Risk
	}
	slices.SortFunc(risks, func(a, b float64) int { return cmp.Compare(b, a) })
	least := risks[MaxRegions-1]
	ties := MaxRegions - slices.Index(risks, least)
	b.closed = slices.DeleteFunc(b.closed, func(r Region) bool {
		if r.Risk == least {
			ties--
			return ties < 0
		}
		return r.Risk < least
	})
}
