package overhang

import (
	"gproxy/classify"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/thermal"
)

// Region is an unsupported area of one layer, with its modelled heat history as gated.
type Region struct {
	ZMM  float64       `json:"z"`
	Kind classify.Kind `json:"kind"`
	Box  geom.Box      `json:"box"`
	thermal.Features
	AnchorMM   float64       `json:"anchor_mm"` // the mean distance from support
	NeckMM     float64       `json:"neck_mm"`   // 0 if it has none
	Holes      int           `json:"holes"`
	Concavity  float64       `json:"concavity"`
	Risk       float64       `json:"risk"`
	RiskBefore float64       `json:"risk_before"` // without gating
	Gates      planner.Gates `json:"gates"`

	Trouble    Trouble `json:"-"`
	SuitsWaves bool    `json:"-"` // as a cure for its Trouble

	Material *material.Material `json:"-"`
	Laid     Laid               `json:"laid"`
	// Before is the history that it would have had without gating, if that was asked for.
	Before *thermal.Observables `json:"before_gating,omitempty"`

	slicedStrands thermal.Strands
}

// Ungated returns the region as it is without gating. Its observables stay the gated ones unless it has Before.
func (r Region) Ungated() Region {
	r.Strands, r.Risk = r.slicedStrands, r.RiskBefore
	if r.Before != nil {
		r.Observables = *r.Before
	}
	return r
}

func (r *Region) score(w *thermal.Weights) {
	sliced := r.Ungated()
	r.Risk, r.RiskBefore = w.Risk(r.Kind, &r.Features), w.Risk(r.Kind, &sliced.Features)
}

// Laid holds means along a region's strands, as gated.
type Laid struct {
	Material string  `json:"material"`
	SpeedMMS float64 `json:"speed_mm_s"`
	Fan      float64 `json:"fan"`
	NozzleC  float64 `json:"nozzle_c"`
	FlowMM2  float64 `json:"flow_mm3_per_mm"`
}

// Summary is a job's overhangs so far.
type Summary struct {
	Risk, RiskBefore float64       // the highest, as gated and as sliced
	SpanMM           float64       // the longest
	Kind             classify.Kind // of the riskiest
	Regions          int
	SlowedMM         float64 // of bead, ramps included
	// Means along every strand.
	Gated, Before thermal.Observables
}

func (s *Summary) add(r *Region) {
	if r.Risk >= s.Risk {
		s.Kind = r.Kind
	}
	if r.Before != nil {
		s.Before.Merge(*r.Before)
	}
	s.Risk, s.RiskBefore, s.SpanMM = max(s.Risk, r.Risk), max(s.RiskBefore, r.RiskBefore), max(s.SpanMM, r.SpanMM)
	s.Regions++
	s.Gated.Merge(r.Observables)
}

// Ungated returns the summary of the job as sliced, whose observables are there only with Options.Compare.
func (s Summary) Ungated() Summary {
	s.Risk, s.Gated, s.SlowedMM = s.RiskBefore, s.Before, 0
	return s
}

// Observables returns the observables by name.
func (s Summary) Observables() map[string]float64 {
	return map[string]float64{
		"gradient_k_mm": s.Gated.GradientKMM, "hot_time_s": s.Gated.HotS, "reheat": s.Gated.Reheat, "top_underside_k": s.Gated.FaceK,
		"anchor": s.Gated.Anchor, "span_mm": s.SpanMM, "curl": s.Risk / (100 - s.Risk),
	}
}

// Summary returns the totals of the job's regions.
func (r *Rule) Summary() Summary {
	total := r.regions.total
	for _, live := range r.regions.live {
		total.add(&live.Region)
	}
	total.SlowedMM = r.slowedMM
	return total
}

// Regions returns a copy of the job's regions. Until one is buried, or the job ends, it has only its own layer's heat.
func (r *Rule) Regions() []Region {
	regions := append([]Region{}, r.regions.closed...)
	for _, live := range r.regions.live {
		regions = append(regions, live.Region)
	}
	return regions
}

// Risk returns the risk of what is being printed, from 0 to 100: the highest in this layer and
// in the millimetre under it. Once the job has ended, it is the highest in all of it.
func (r *Rule) Risk() float64 {
	gated, _ := r.Risks()
	return gated
}

// Risks returns Risk, and what it would be without gating.
func (r *Rule) Risks() (gated, sliced float64) {
	if r.ended {
		return r.regions.total.Risk, r.regions.total.RiskBefore
	}
	return r.regions.current()
}
