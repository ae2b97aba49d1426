package thermal

import (
	_ "embed"
	"encoding/json"
	"sync"
)

// Features is what the curl score knows of a region.
type Features struct {
	Observables
	SpanMM  float64 `json:"span_mm"`
	AreaMM2 float64 `json:"area_mm2"`
	Polymer Polymer `json:"polymer"`
}

// Weights turn Features into a score.
type Weights struct {
	Version  int     `json:"version"`
	Status   string  `json:"status"`
	Gradient float64 `json:"gradient"`
	Reheat   float64 `json:"reheat"`
	HotTime  float64 `json:"hot_time"`
	Span     float64 `json:"span"`
	Anchor   float64 `json:"anchor"`
	Filled   float64 `json:"filled"`
}

//go:embed weights.json
var defaultWeights []byte

// DefaultWeights returns the weights that gproxy ships with.
var DefaultWeights = sync.OnceValue(func() *Weights {
	var w Weights
	if err := json.Unmarshal(defaultWeights, &w); err != nil {
		panic(err)
	}
	return &w
})

// Curl returns the curl score: the five weighted terms, scaled by the plastic's expansion and fibre fill.
func (w *Weights) Curl(f *Features) float64 {
	const plaExpansionPPMK = 68
	curl := w.Gradient*f.GradientKMM + w.Reheat*f.Reheat + w.HotTime*f.HotS + w.Span*f.SpanMM*f.SpanMM - w.Anchor*f.Anchor
	if f.Polymer.Filled {
		curl *= w.Filled
	}
	return max(curl, 0) * f.Polymer.ExpansionPPMK / plaExpansionPPMK
}

// Risk returns the curl score on a scale from 0 to 100.
func (w *Weights) Risk(f *Features) float64 {
	curl := w.Curl(f)
	return 100 * curl / (1 + curl)
}
