package thermal

import (
	"bytes"
	"cmp"
	_ "embed" // for the default weights
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

// WeightsVersion is the version of the stored format. Version 2 added Others, and
// fits its Failure to the risk that is reported.
const WeightsVersion = 2

// Weights are what has been fitted to real prints, and the evidence for it.
type Weights struct {
	Version int `json:"version"`
	// Formula is for waves, whose score it is.
	Formula
	// Others, if set, gives the expected deviation of the other kinds of region. It has no say in their score.
	Others  *Formula `json:"others,omitempty"`
	Failure *Failure `json:"failure"`
}

// Formula turns Features into a deviation.
type Formula struct {
	Terms  Terms   `json:"terms"`
	Scale  Scale   `json:"scale"`
	Filled float64 `json:"filled"` // multiplies the deviation of a plastic with fibre in it
	Fit    *Fit    `json:"fit"`
}

// Terms holds a weight for each Term, in millimetres per unit.
type Terms [TermCount]float64

// Evidence counts the prints behind a claim.
type Evidence struct {
	Prints     int      `json:"prints"`
	Geometries int      `json:"geometries"`
	Materials  int      `json:"materials"`
	Kinds      []string `json:"kinds"` // of region, as the prints named them; the claim covers no other
}

// Fit describes the measurements that a Formula was fitted to.
type Fit struct {
	Evidence
	Credit    string    `json:"credit,omitempty"`
	Measure   string    `json:"measure"` // "rms" or "curl"
	MaxSpanMM float64   `json:"max_span_mm"`
	SoftC     []float64 `json:"soft_c"`     // tells the polymers apart
	LowRatio  float64   `json:"low_ratio"`  // the 10th percentile of measured over held-out prediction
	HighRatio float64   `json:"high_ratio"` // the 90th
	// Covered says that every print had further layers on top of the region.
	Covered bool `json:"covered,omitempty"`
	// HeldOutMM is each print's prediction by fits that had not seen it, which is what a later fit must beat.
	HeldOutMM map[string]float64 `json:"held_out_mm"`
}

// Failure is a logistic curve from risk to the probability of failure.
type Failure struct {
	Evidence
	Intercept float64 `json:"intercept"`
	Slope     float64 `json:"slope"`
	General   bool    `json:"general"` // the rise shows within each of several geometries and materials
	// OfCurl marks a curve from version 1, which was fitted to RiskOf(Curl) for every kind of region.
	OfCurl bool `json:"of_curl,omitempty"`
}

//go:embed weights.json
var defaultWeights []byte

// DefaultWeights returns the weights that gproxy ships with, which callers must not change.
var DefaultWeights = sync.OnceValue(func() *Weights {
	w, err := ParseWeights(defaultWeights)
	if err != nil {
		panic(err)
	}
	return w
})

// maxWeight keeps every score finite.
const maxWeight = 1e6

// ParseWeights reads and checks the stored form, and brings version 1 up to date.
func ParseWeights(data []byte) (*Weights, error) {
	var w Weights
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&w)
	switch {
	case w.Version > WeightsVersion || err == nil && w.Version < 1:
		return nil, fmt.Errorf("version is %d, and this gproxy reads 1 to %d", w.Version, WeightsVersion)
	case err != nil:
		return nil, err
	case w.Version == 1 && w.Failure != nil:
		w.Failure.OfCurl = true
	}
	w.Version = WeightsVersion
	if err := cmp.Or(w.check(), w.Others.check()); err != nil {
		return nil, err
	}
	return &w, nil
}

func (m *Formula) check() error {
	switch scales := []Scale{ScaleNone, ScaleExpansion, ScaleContraction, ScaleCompliance}; {
	case m == nil:
	case m.Filled <= 0 || m.Filled > maxWeight:
		return fmt.Errorf("filled is %g, want above 0 and at most %g", m.Filled, maxWeight)
	case !slices.Contains(scales, m.Scale):
		return fmt.Errorf("scale is %q, want one of %q", m.Scale, scales)
	}
	return nil
}

var termNames = [TermCount]string{"base", "span", "span_squared", "gradient", "reheat", "hot_time", "hot_time_above", "looseness"}

// MarshalJSON writes the terms that count, by name.
func (t Terms) MarshalJSON() ([]byte, error) {
	named := map[string]float64{}
	for term, weight := range t {
		if weight != 0 {
			named[termNames[term]] = weight
		}
	}
	return json.Marshal(named)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (t *Terms) UnmarshalJSON(data []byte) error {
	var named map[string]float64
	if err := json.Unmarshal(data, &named); err != nil {
		return err
	}
	for name, weight := range named {
		term := slices.Index(termNames[:], name)
		if term < 0 {
			return fmt.Errorf("a term is %q, want one of %q", name, termNames)
		}
		if weight < 0 || weight > maxWeight {
			return fmt.Errorf("%s is %g, want 0 to %g", name, weight, maxWeight)
		}
		t[term] = weight
	}
	return nil
}
