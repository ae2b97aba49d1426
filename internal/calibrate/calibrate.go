package calibrate

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gproxy/internal/atomicfile"
	"gproxy/thermal"
)

// MaxSamples bounds a fit, whose time grows with the number of prints.
const MaxSamples = 5000

// Result is what a set of prints says of the score.
type Result struct {
	Deviation *DeviationFit `json:"deviation"`
	Failure   *FailureFit   `json:"failure"`
	// Missing says what each fit that is null would need.
	Missing []string `json:"missing"`
	// Weights has each fit that was not refused, and is nil if that changes nothing.
	Weights *thermal.Weights `json:"weights"`
}

// ErrTooFew says that neither fit can be made.
var ErrTooFew = errors.New("too few outcomes")

// Run makes each fit that the prints allow, and compares it with the weights in use.
// It returns as soon as ctx ends, leaving the arithmetic to end with the process.
func Run(ctx context.Context, set *Set, inUse *thermal.Weights) (*Result, error) {
	var result *Result
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = run(set, inUse)
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func run(set *Set, inUse *thermal.Weights) (*Result, error) {
	if len(set.Samples) > MaxSamples {
		return nil, fmt.Errorf("there are %d prints, and the limit is %d", len(set.Samples), MaxSamples)
	}
	r := &Result{Missing: []string{}}
	w := *inUse
	measured := where(set.Samples, func(s *Sample) bool { return s.MeasuredMM != nil })
	if lack := lackForDeviation(measured); lack != nil {
		r.Missing = append(r.Missing, "the weights need "+strings.Join(lack, ", "))
	} else if r.Deviation = fitDeviation(set, measured, inUse); r.Deviation.Refused == "" {
		w, r.Weights = *r.Deviation.weights, &w
	}
	judged := where(set.Samples, func(s *Sample) bool { return s.Passed != nil })
	switch lack := lackForFailure(judged); {
	case lack != nil:
		r.Missing = append(r.Missing, "the probability of failure needs "+strings.Join(lack, ", "))
	default:
		r.Failure = fitFailure(judged, &w)
		if r.Failure.Refused == "" {
			w.Failure, r.Weights = &r.Failure.Failure, &w
		} else if w.Failure != nil {
			// Newer outcomes have taken the ground from under the claim.
			w.Failure, r.Weights = nil, &w
		}
	}
	if r.Deviation == nil && r.Failure == nil {
		return nil, fmt.Errorf("%w:\n%s", ErrTooFew, strings.Join(r.Missing, "\n"))
	}
	return r, nil
}

// Fitted returns the weights fitted to the deviations, refused or not, or nil if there are none.
func (r *Result) Fitted() *thermal.Weights {
	switch {
	case r.Deviation == nil:
		return nil
	case r.Deviation.Refused == "":
		return r.Weights
	}
	return r.Deviation.weights
}

// SaveWeights writes weights in the form that thermal.ParseWeights reads.
func SaveWeights(path string, w *thermal.Weights) error {
	data, err := json.MarshalIndent(w, "", "  ")
	if err != nil {
		return err
	}
	// Weights that cannot be loaded would stop every later command.
	if _, err := thermal.ParseWeights(data); err != nil {
		return fmt.Errorf("the fit is unusable: %w", err)
	}
	return atomicfile.WriteBytes(path, append(data, '\n'))
}

type need struct {
	what       string
	have, want int
}

func lacks(needs ...need) (missing []string) {
	for _, n := range slices.DeleteFunc(needs, func(n need) bool { return n.have >= n.want }) {
		missing = append(missing, fmt.Sprintf("%d %s (have %d)", n.want, n.what, n.have))
	}
	return missing
}
