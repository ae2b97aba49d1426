package thermal

import (
	"bytes"
	_ "embed" // for the default weights
	"encoding/json"
	"fmt"
	"slices"
	"sync"
)

// WeightsVersion is the version of the stored format.
const WeightsVersion = 1

// Weights turn Features into a score, and carry the evidence for it.
type Weights struct {
	Version int      `json:"version"`
	Terms   Terms    `json:"terms"`
	Scale   Scale    `json:"scale"`
	Filled  float64  `json:"filled"` // multiplies the score of a plastic with fibre in it
	Fit     *Fit     `json:"fit"`
	Failure *Failure `json:"failure"`
}

// Terms holds a weight for each Term, in millimetres per unit.
type Terms [TermCount]float64

// Evidence counts the prints behind a claim.
type Evidence struct {
	Prints     int      `json:"prints"`
	Geometries int      `json:"geometries"`
	Materials  int      `json:"materials"`
	Kinds      []string `json:"kinds"` // of region; the claim covers no other
}

// Fit describes the measurements that the weights were fitted to.
type Fit struct {
	Evidence
	Credit    string    `json:"credit,omitempty"`
	Measure   string    `json:"measure"` // "rms" or "curl"
	MaxSpanMM float64   `json:"max_span_mm"`
	SoftC     []float64 `json:"soft_c"`     // tells the polymers apart
	LowRatio  float64   `json:"low_ratio"`  // the 10th percentile of measured over held-out prediction
	HighRatio float64   `json:"high_ratio"` // the 90th
	// HeldOutMM is each print's prediction by fits that had not seen it, which is what a later fit must beat.
	HeldOutMM map[string]float64 `json:"held_out_mm"`
}

// Failure is a logistic curve from risk to the probability of failure.
type Failure struct {
	Evidence
	Intercept float64 `json:"intercept"`
	Slope     float64 `json:"slope"`
	General   bool    `json:"general"` // the rise shows within each of several geometries and materials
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

// ParseWeights reads and checks the stored form.
func ParseWeights(data []byte) (*Weights, error) {
	var w Weights
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&w)
	switch {
	case w.Version > WeightsVersion || err == nil && w.Version != WeightsVersion:
		return nil, fmt.Errorf("version is %d, and this gproxy reads %d", w.Version, WeightsVersion)
	case err != nil:
		return nil, err
	case w.Filled <= 0 || w.Filled > maxWeight:
		return nil, fmt.Errorf("filled is %g, want above 0 and at most %g", w.Filled, maxWeight)
	}
	if scales := []Scale{ScaleNone, ScaleExpansion, ScaleContraction, ScaleCompliance}; !slices.Contains(scales, w.Scale) {
		return nil, fmt.Errorf("scale is %q, want one of %q", w.Scale, scales)
	}
	return &w, nil
}

var termNames = [TermCount]string{"base", "span", "span_squared", "gradient", "reheat", "hot_time", "hot_time_above", "looseness"}

func (t Term) String() string { return termNames[t] }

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
