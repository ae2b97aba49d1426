package overhang

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/thermal"
)

// MaxRegions is how many of a job's regions are sure to be kept: the riskiest. Its totals cover them all.
const MaxRegions = 1000

// Region is an unsupported area of one layer, with its modelled heat history as gated.
type Region struct {
	ZMM  float64       `json:"z"`
	Kind classify.Kind `json:"kind"`
	Box  geom.Box      `json:"box"`
	thermal.Features
	AnchorMM  float64       `json:"anchor_mm"` // the mean distance from support
	NeckMM    float64       `json:"neck_mm"`   // 0 if it has none
	Holes     int           `json:"holes"`
	Concavity float64       `json:"concavity"`
	MidAir    bool          `json:"mid_air"`
	Risk      float64       `json:"risk"`
	Gates     planner.Gates `json:"gates"`

	Material *material.Material `json:"-"`
	Laid     Laid               `json:"laid"`
	// Before is the history that it would have had without gating, if that was asked for.
	Before *thermal.Observables `json:"before_gating,omitempty"`
}

// Place words the region's box, as in "X 10 to 22, Y 0 to 10".
func (r *Region) Place() string {
	whole := func(mm float64) int { return int(math.Round(mm)) }
	return fmt.Sprintf("X %d to %d, Y %d to %d", whole(r.Box.Min.X), whole(r.Box.Max.X), whole(r.Box.Min.Y), whole(r.Box.Max.Y))
}

// Laid holds means along the unsupported strands of a layer, as gated.
type Laid struct {
	Material string  `json:"material"`
	SpeedMMS float64 `json:"speed_mm_s"`
	Fan      float64 `json:"fan"`
	NozzleC  float64 `json:"nozzle_c"`
	FlowMM2  float64 `json:"flow_mm3_per_mm"`
}

// Summary is a job's overhangs so far.
type Summary struct {
	Risk             float64       // the highest
	SpanMM           float64       // the longest
	Kind             classify.Kind // of the riskiest
	Curl, CurlBefore float64       // the highest
	Regions          int
	// Means along every strand.
	Gated, Before thermal.Observables
}

func (s *Summary) add(r *Region, weights *thermal.Weights) {
	if r.Risk >= s.Risk {
		s.Kind = r.Kind
	}
	if r.Before != nil {
		s.Before.Merge(*r.Before)
		sliced := r.Features
		sliced.Observables = *r.Before
		s.CurlBefore = max(s.CurlBefore, weights.Curl(&sliced))
	}
	s.Risk, s.SpanMM, s.Curl = max(s.Risk, r.Risk), max(s.SpanMM, r.SpanMM), max(s.Curl, weights.Curl(&r.Features))
	s.Regions++
	s.Gated.Merge(r.Observables)
}

// The fields of a regionBook.
const (
	asGated = iota
	asSliced
)

// regionBook follows each region from the end of its layer until it is buried.
type regionBook struct {
	*Options
	fields []*thermal.Field

	layer  layerHeat   // being laid
	layers []layerHeat // ended, for the regions that are still to be measured
	live   []*liveRegion
	closed []Region
	total  Summary // of the closed ones
	risk   float64 // the highest so far, forecasts included
}

type layerHeat struct {
	zMM, lengthMM, seconds float64
	sums                   Laid
	material               *material.Material
	strands                [2]thermal.Layer
}

type liveRegion struct {
	Region
	patches [2]thermal.Patch
	laid    *thermal.Map
}

func newRegionBook(options *Options) regionBook {
	b := regionBook{Options: options, fields: []*thermal.Field{thermal.NewField(options.CellMM)}}
	if options.Compare {
		b.fields = append(b.fields, thermal.NewField(options.CellMM))
	}
	return b
}

// near reports whether a supported move may reheat an overhang.
func (b *regionBook) near(m *gcode.Move) bool {
	field := b.fields[asGated]
	return !field.Empty() && (m.IsArc() || field.Near(plan(m.From), plan(m.To)))
}

func (b *regionBook) wait(s *gcode.State, fan, seconds float64) {
	if b.fields[asGated].Empty() {
		return
	}
	for _, field := range b.fields {
		field.SetAir(airC(s), max(s.Fan, fan))
		field.Wait(seconds)
		fan = 0 // the second field has the job's own
	}
}

func (b *regionBook) lay(s *gcode.State, bead *thermal.Bead, fan, ownS float64) thermal.Contact {
	if b.Compare {
		sliced := *bead
		sliced.Seconds = ownS
		b.fields[asSliced].SetAir(airC(s), s.Fan)
		b.fields[asSliced].Lay(&sliced)
	}
	b.fields[asGated].SetAir(airC(s), fan)
	return b.fields[asGated].Lay(bead)
}

func (b *regionBook) noteLaid(material *material.Material, zMM float64, bead *thermal.Bead, lengthMM, seconds, fan float64) {
	l := &b.layer
	l.material, l.zMM, l.lengthMM, l.seconds = material, zMM, l.lengthMM+lengthMM, l.seconds+seconds
	l.sums.Fan += lengthMM * fan
	l.sums.NozzleC += lengthMM * bead.NozzleC
	l.sums.FlowMM2 += lengthMM * bead.AreaMM2
}

// forecast returns the risk of a strand this far from support, before its region can be measured.
func (b *regionBook) forecast(distanceMM float64, material *material.Material) float64 {
	risk := b.Weights.Risk(&thermal.Features{SpanMM: distanceMM, Polymer: material.Polymer})
	b.risk = max(b.risk, risk)
	return risk
}

func (b *regionBook) endLayer() {
	if b.layer.lengthMM == 0 {
		return
	}
	for i, field := range b.fields {
		b.layer.strands[i] = field.Claim()
	}
	const mostLayers = 64 // a job that goes up and down need never bury one
	b.layers = append(b.layers[max(len(b.layers)-mostLayers, 0):], b.layer)
	b.layer = layerHeat{}
}

// open starts to follow a region that has been measured.
func (b *regionBook) open(shape *support.Region) *Region {
	r := &liveRegion{Region: Region{
		ZMM: shape.ZMM, Kind: shape.Kind, Box: shape.Box, Features: thermal.Features{SpanMM: shape.SpanMM, AreaMM2: shape.AreaMM2},
		AnchorMM: shape.AnchorMM, NeckMM: shape.NeckMM, Holes: shape.Holes, Concavity: shape.Concavity, MidAir: shape.InMidAir(),
		Material: b.Filament.Material(),
	}}
	if l := b.layerAt(shape.ZMM); l != nil {
		r.Material = l.material
		r.Laid = Laid{l.material.Name, l.lengthMM / l.seconds, l.sums.Fan / l.lengthMM, l.sums.NozzleC / l.lengthMM, l.sums.FlowMM2 / l.lengthMM}
		for i := range b.fields {
			r.patches[i] = l.strands[i].Select(planBox(r.Box, 0), shape.Contains)
		}
	}
	r.Polymer, r.laid = r.Material.Polymer, b.heatMap(&r.Region)
	if len(b.live) == 4*MaxRegions {
		b.close(b.live[0])
		b.live = b.live[1:]
	}
	b.live = append(b.live, r)
	b.observe(r)
	return &r.Region
}

// layerAt returns the latest ended layer at a height, or nil.
func (b *regionBook) layerAt(zMM float64) (found *layerHeat) {
	nearestMM := 0.05
	for i := range b.layers {
		if offMM := math.Abs(b.layers[i].zMM - zMM); offMM <= nearestMM {
			found, nearestMM = &b.layers[i], offMM
		}
	}
	return found
}

func (b *regionBook) heatMap(r *Region) *thermal.Map {
	if b.Inspect == nil {
		return nil
	}
	return b.fields[asGated].Map(planBox(r.Box, b.CellMM), r.ZMM)
}

func planBox(box geom.Box, marginMM float64) r2.Box {
	return r2.NewBox(box.Min.X-marginMM, box.Min.Y-marginMM, box.Max.X+marginMM, box.Max.Y+marginMM)
}

func (b *regionBook) observe(r *liveRegion) {
	r.Observables = r.patches[asGated].Observe()
	r.Gates |= planner.Gates(r.patches[asGated].Marks())
	r.Risk = b.Weights.Risk(&r.Features)
	b.risk = max(b.risk, r.Risk)
}

func (b *regionBook) nextLayer(zMM float64) {
	b.live = slices.DeleteFunc(b.live, func(r *liveRegion) bool {
		buried := thermal.Buried(zMM, r.ZMM)
		if buried {
			b.close(r)
		}
		return buried
	})
	b.layers = slices.DeleteFunc(b.layers, func(l layerHeat) bool { return thermal.Buried(zMM, l.zMM) })
	for _, field := range b.fields {
		field.NextLayer(zMM)
	}
}

func (b *regionBook) closeAll() { b.nextLayer(math.Inf(1)) }

func (b *regionBook) close(r *liveRegion) {
	if b.observe(r); b.Compare {
		r.Before = new(r.patches[asSliced].Observe())
	}
	b.total.add(&r.Region, b.Weights)
	if b.Inspect != nil {
		b.Inspect(&r.Region, r.laid, b.heatMap(&r.Region))
	}
	if b.closed = append(b.closed, r.Region); len(b.closed) == 2*MaxRegions {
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

// Risk returns the job's highest risk so far, from 0 to 100. It counts an overhang as soon as it is begun.
func (o *Rule) Risk() float64 { return o.regions.risk }

// Regions returns a copy of the job's regions. Until one is buried, or the job ends, it has only its own layer's heat.
func (o *Rule) Regions() []Region {
	regions := append([]Region{}, o.regions.closed...)
	for _, r := range o.regions.live {
		regions = append(regions, r.Region)
	}
	return regions
}

// Summary returns the totals of the job's regions.
func (o *Rule) Summary() Summary {
	total := o.regions.total
	for _, r := range o.regions.live {
		total.add(&r.Region, o.Weights)
	}
	return total
}

// Observables returns the six observables of a Summary by name.
func (s *Summary) Observables() map[string]float64 {
	return map[string]float64{
		"gradient_k_mm": s.Gated.GradientKMM, "hot_time_s": s.Gated.HotS, "reheat": s.Gated.Reheat,
		"anchor": s.Gated.Anchor, "span_mm": s.SpanMM, "curl": s.Curl,
	}
}

// Model describes the heat model as this job has run it.
func (o *Rule) Model() thermal.Settings { return o.regions.fields[asGated].Settings() }
