package calibrate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gproxy/classify"
	"gproxy/internal/atomicfile"
	"gproxy/thermal"
)

// maxSamples bounds a fit, whose time grows with the number of prints.
const maxSamples = 5000

// Result is what a set of prints says of the score.
type Result struct {
	// Waves and other overhangs are fitted apart, or prints of the one would spoil the formula of the other.
	Deviation      *DeviationFit `json:"deviation"`
	OtherDeviation *DeviationFit `json:"other_deviation"`
	Failure        *FailureFit   `json:"failure"`
	// Missing says what each fit that is null would need.
	Missing []string `json:"missing"`
	// Withdrawn says why the probability of failure in use is not in Weights, or is empty.
	Withdrawn string `json:"withdrawn"`
	// Weights has each fit that was not refused, and is nil if that changes nothing.
	Weights *thermal.Weights `json:"weights"`
}

// ErrTooFew says that no fit can be made.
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
	if len(set.Samples) > maxSamples {
		return nil, fmt.Errorf("there are %d prints, and the limit is %d", len(set.Samples), maxSamples)
	}
	r := &Result{Missing: []string{}}
	w := *inUse
	r.fitDeviations(set, &w)
	r.fitFailure(set, &w)
	if r.deviations() == nil && r.Failure == nil {
		return nil, fmt.Errorf("%w:\n%s", ErrTooFew, strings.Join(r.Missing, "\n"))
	}
	if w != *inUse {
		r.Weights = &w
	}
	return r, nil
}

// fitDeviations puts each formula that is not refused into w.
func (r *Result) fitDeviations(set *Set, w *thermal.Weights) {
	measured := where(set.Samples, func(s *Sample) bool { return s.MeasuredMM != nil })
	fit := func(of string, waves bool, inUse *thermal.Formula) *DeviationFit {
		samples := where(measured, func(s *Sample) bool { return isWave(s.Kind) == waves })
		lack := lackForDeviation(samples)
		if lack == nil {
			return fitDeviation(set, of, samples, inUse)
		}
		r.Missing = append(r.Missing, "the deviation of "+of+" needs "+strings.Join(lack, ", "))
		return nil
	}
	others := w.Others
	if others == nil && w.Fit != nil && slices.ContainsFunc(w.Fit.Kinds, func(kind string) bool { return !isWave(kind) }) {
		others = &w.Formula // version 1 had one formula for all kinds
	}
	r.OtherDeviation = fit("other overhangs", false, others)
	if r.OtherDeviation.accepted() {
		w.Others = r.OtherDeviation.formula
	}
	r.Deviation = fit("waves", true, &w.Formula)
	if !r.Deviation.accepted() {
		return
	}
	changed := *r.Deviation.formula
	if moved := changed.Terms != w.Terms || changed.Scale != w.Scale || changed.Filled != w.Filled; moved && w.Failure != nil &&
		(w.Failure.OfCurl || w.Failure.Covers(classify.Wave)) {
		w.Failure, r.Withdrawn = nil, "it was fitted to the risks of the formula before"
	}
	w.Formula = changed
}

// fitFailure puts the curve from the risks that w gives into it.
func (r *Result) fitFailure(set *Set, w *thermal.Weights) {
	judged := where(set.Samples, func(s *Sample) bool { return s.Passed != nil && s.scored() })
	if lack := orLackOfKind(evidence(judged, byRiskKind), lackForFailure(judged)); lack != nil {
		r.Missing = append(r.Missing, "the probability of failure needs "+strings.Join(lack, ", "))
		return
	}
	r.Failure = fitFailure(judged, w)
	if r.Failure.Refused == "" {
		w.Failure, r.Withdrawn = &r.Failure.Failure, ""
	} else if w.Failure != nil {
		w.Failure, r.Withdrawn = nil, "these prints do not bear it out"
	}
}

func (d *DeviationFit) accepted() bool { return d != nil && d.Refused == "" }

// deviations lists the fits of a formula that were made.
func (r *Result) deviations() (made []*DeviationFit) {
	for _, d := range []*DeviationFit{r.Deviation, r.OtherDeviation} {
		if d != nil {
			made = append(made, d)
		}
	}
	return made
}

// Fitted returns the weights with every formula that was fitted, refused or not, or nil if nothing was.
func (r *Result) Fitted(inUse *thermal.Weights) *thermal.Weights {
	if r.deviations() == nil {
		return r.Weights
	}
	w := *cmp.Or(r.Weights, inUse)
	if r.OtherDeviation != nil {
		w.Others = r.OtherDeviation.formula
	}
	if d := r.Deviation; d != nil && !d.accepted() {
		w.Formula, w.Failure = *d.formula, nil // the curve is for the formula in use
	}
	return &w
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

// orLackOfKind returns what is missing or, if that is nothing, whether a fit would still cover no kind of region.
func orLackOfKind(e thermal.Evidence, missing []string) []string {
	if missing == nil && e.Kinds == nil {
		return []string{fmt.Sprintf("%d prints of one kind of region", minOfKind)}
	}
	return missing
}

func lacks(needs ...need) (missing []string) {
	for _, n := range slices.DeleteFunc(needs, func(n need) bool { return n.have >= n.want }) {
		missing = append(missing, fmt.Sprintf("%d %s (have %d)", n.want, n.what, n.have))
	}
	return missing
}
