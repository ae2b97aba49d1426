package receipts

import (
	"cmp"
	"slices"

	"gproxy/classify"
	"gproxy/geom"
	"gproxy/internal/optional"
	"gproxy/planner/material"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

// maxRegions bounds a receipt's list of regions.
const maxRegions = 100

const (
	// concaveRatio is how much longer than the straight line the way out from support must be.
	concaveRatio = 1.1
	boundary     = "loss to the air on open faces; conduction into the anchor"
)

// Findings are what the overhang rule made of a job.
type Findings struct {
	Regions  []overhang.Region
	Material *material.Material // loaded at the end; a region's own goes before it
	Model    thermal.Settings
	Weights  *thermal.Weights

	unchanged heights // at which a live job ran without the planner's changes
}

// heights are ranges of Z, each from its lowest to its highest.
type heights [][2]float64

func (h heights) hold(zMM float64) bool {
	const roundingMM = 0.01
	return slices.ContainsFunc(h, func(r [2]float64) bool { return zMM > r[0]-roundingMM && zMM < r[1]+roundingMM })
}

// add widens the last range, or with fresh starts one while there is room.
func (h heights) add(zMM float64, fresh bool) heights {
	const most = 64
	if len(h) == 0 || fresh && len(h) < most {
		return append(h, [2]float64{zMM, zMM})
	}
	last := &h[len(h)-1]
	last[0], last[1] = min(last[0], zMM), max(last[1], zMM)
	return h
}

// Add fills in the geometry, the material and the simulation, changing the
// findings as it goes. Unless gated, it takes the heat of the job as it came, where that was modelled.
func (r *Receipt) Add(f Findings, gated bool) {
	r.Geometry.total(f.Regions)
	r.Simulation = Simulation{Risk: new(0.0), RiskBefore: new(0.0), Status: new(thermal.Uncalibrated), Gated: gated}
	for i := range f.Regions {
		*r.Simulation.RiskBefore = max(*r.Simulation.RiskBefore, round(f.Regions[i].RiskBefore))
		if region := &f.Regions[i]; f.unchanged.hold(region.ZMM) || f.unchanged == nil && !gated && region.Before != nil {
			*region = region.Ungated()
		} else {
			r.Simulation.Gated = r.Simulation.Gated || region.Gates != 0
		}
	}
	slices.SortStableFunc(f.Regions, func(a, b overhang.Region) int { return cmp.Compare(b.Risk, a.Risk) })
	for i := range f.Regions[:min(len(f.Regions), maxRegions)] {
		r.Geometry.Regions = append(r.Geometry.Regions, newRegion(&f.Regions[i], f.Weights))
	}
	if len(f.Regions) > 0 {
		worst := &f.Regions[0]
		f.Material = worst.Material
		r.Simulation.Risk, r.Simulation.Status = new(round(worst.Risk)), new(f.Weights.Status(worst.Kind))
		r.Simulation.SourceW = optional.UnlessZero(round(sourceW(worst, f.Model.AirC)))
	}
	r.judge()
	r.addSetUp(f.Material, f.Model)
}

// judge puts the risk, if there is one, in a word.
func (r *Receipt) judge() {
	if risk := r.Simulation.Risk; risk != nil {
		changed := len(r.Waves) > 0 || slices.ContainsFunc(r.Changes, func(c Change) bool { return c.Applied })
		r.Simulation.Verdict = new(thermal.VerdictOf(*risk, changed))
	}
}

// addSetUp fills in what is known before anything is laid.
func (r *Receipt) addSetUp(m *material.Material, model thermal.Settings) {
	r.Simulation.Settings, r.Simulation.Boundary = &model, new(boundary)
	r.Simulation.JetWM2K, r.Simulation.Cooling = &model.JetWM2K, &model.Cooling
	r.Simulation.DiffusivityMM2S = new(round(m.DiffusivityMM2S()))
	if m.Known() {
		r.Material.Name, r.Material.Polymer, r.Material.Filler = new(m.Name), new(m.Family), new(filler(m))
	}
}

func (g *Geometry) total(regions []overhang.Region) {
	var areaMM2, spanMM float64
	var holes, concave bool
	for i := range regions {
		r := &regions[i]
		areaMM2, spanMM = areaMM2+r.AreaMM2, max(spanMM, r.SpanMM)
		// A slope's sliver is too thin to have a shape.
		holes, concave = holes || r.Holes > 0, concave || r.Kind != classify.Slope && r.Concavity > concaveRatio
	}
	g.AreaMM2, g.SpanMM, g.Holes, g.Concave, g.Regions = new(round(areaMM2)), new(round(spanMM)), &holes, &concave, []Region{}
}

func newRegion(r *overhang.Region, w *thermal.Weights) Region {
	return Region{
		ZMM: round(r.ZMM), Kind: r.Kind.String(), BoxMM: corners(r.Box),
		Holes: r.Holes, Material: r.Material.Name, Features: r.Features, Gates: r.Gates.Names(),
		FaceK: new(r.FaceK), Strands: new(r.Strands), MidAir: new(r.MidAir),
		Risk: round(r.Risk), Status: w.Status(r.Kind), Deviation: w.Deviation(r.Kind, &r.Features),
	}
}

func corners(b geom.Box) [4]float64 {
	return [4]float64{round(b.Min.X), round(b.Min.Y), round(b.Max.X), round(b.Max.Y)}
}

func sourceW(r *overhang.Region, airC float64) float64 {
	kgPerS := r.Laid.SpeedMMS * r.Laid.FlowMM2 * 1e-9 * r.Polymer.DensityKgM3
	return kgPerS * r.Polymer.HeatJKgK * max(r.Laid.NozzleC-airC, 0)
}

func filler(m *material.Material) string {
	if m.Filled {
		return cmp.Or(m.Fibre, "fibre")
	}
	return "none"
}

// Subject returns the region that a measured curl is taken to be about: the widest
// wave, or else the widest of all. No weights have a say in it.
func Subject(regions []Region) *Region {
	var widest *Region
	isWave := func(r *Region) bool { return r.Kind == classify.Wave.String() }
	for i := range regions {
		if r := &regions[i]; widest == nil || isWave(r) && !isWave(widest) || isWave(r) == isWave(widest) && r.SpanMM > widest.SpanMM {
			widest = r
		}
	}
	return widest
}
