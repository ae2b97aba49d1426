package calibrate

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"gproxy/thermal"
)

// What a fit of a formula needs.
const (
	minPrints     = 12
	minGeometries = 3
	minMaterials  = 2
)

// DeviationFit is a formula fitted to measured deviations, and how it did.
type DeviationFit struct {
	thermal.Evidence
	Material HoldOut `json:"material_held_out"`
	Geometry HoldOut `json:"geometry_held_out"`
	New      Skill   `json:"new"`
	InUse    *Skill  `json:"in_use"` // nil if the weights in use say nothing of such prints
	// Refused says why the formula should not be used, or is empty.
	Refused string `json:"refused"`

	of      string // "waves" or "other overhangs"
	formula *thermal.Formula
	samples []Sample
}

// HoldOut is the pooled result of hiding each group from the fit in turn.
type HoldOut struct {
	Spearman Interval `json:"spearman"`
	Baseline Interval `json:"span_only"`

	predictedMM []float64
	places      []float64 // each print's rank among all, by the formula of the fold that hid it
}

// Skill is how well a formula predicts prints that it was not fitted to.
type Skill struct {
	Spearman    float64 `json:"spearman"`
	ErrorFactor float64 `json:"error_factor"`
}

func lackForDeviation(samples []Sample) []string {
	e := evidence(samples, byKind)
	return orLackOfKind(e, lacks(
		need{"prints with a measured curl", e.Prints, minPrints},
		need{"geometries among them", e.Geometries, minGeometries},
		need{"materials among them", e.Materials, minMaterials},
	))
}

// fitDeviation fits a formula to some of a set's prints, and compares it with the one in use, if there is one.
func fitDeviation(set *Set, of string, samples []Sample, inUse *thermal.Formula) *DeviationFit {
	usualFilled := cmp.Or(inUse, &thermal.DefaultWeights().Formula).Filled
	d := &DeviationFit{
		Evidence: evidence(samples, byKind), of: of, samples: samples, formula: fitFormula(samples, usualFilled),
		Material: holdOut(samples, byMaterial, usualFilled), Geometry: holdOut(samples, byGeometry, usualFilled),
	}
	for term, weight := range d.formula.Terms {
		d.formula.Terms[term] = significant(weight)
	}
	d.formula.Filled, d.formula.Fit = significant(d.formula.Filled), d.describe(set)
	d.compare(inUse)
	d.Refused = d.objection()
	return d
}

// holdOut predicts each print by a fit without its group. There must be two groups.
func holdOut(samples []Sample, by grouping, usualFilled float64) HoldOut {
	const maxFolds = 10 // bounds the work; with more groups, several are held out at once
	_, members := groups(samples, by)
	folds := make([][]int, min(len(members), maxFolds))
	for group, indices := range members {
		folds[group%maxFolds] = append(folds[group%maxFolds], indices...)
	}
	h := HoldOut{predictedMM: make([]float64, len(samples)), places: make([]float64, len(samples))}
	spanOnlyMM := make([]float64, len(samples))
	for fold, hidden := range folds {
		seen := pick(samples, slices.Concat(slices.Concat(folds[:fold], folds[fold+1:])...))
		allMM, spanOnly := predictions(fitFormula(seen, usualFilled), samples, predictMM), fitSpanOnly(seen)
		places := ranks(allMM)
		for _, i := range hidden {
			h.predictedMM[i], h.places[i], spanOnlyMM[i] = allMM[i], places[i], predictMM(spanOnly, &samples[i])
		}
	}
	measured := each(samples, measuredMM)
	h.Spearman, h.Baseline = bootstrap(spearmanOfRanks, h.predictedMM, measured), bootstrap(spearmanOfRanks, spanOnlyMM, measured)
	return h
}

func (d *DeviationFit) describe(set *Set) *thermal.Fit {
	fit := &thermal.Fit{Evidence: d.Evidence, Credit: set.Credit, Measure: set.Measure, Covered: true, HeldOutMM: map[string]float64{}}
	var ratios []float64
	for i := range d.samples {
		s, byMaterialMM, byGeometryMM := &d.samples[i], d.Material.predictedMM[i], d.Geometry.predictedMM[i]
		ratios = append(ratios, measuredMM(s)/byMaterialMM, measuredMM(s)/byGeometryMM)
		fit.HeldOutMM[s.ID] = significant(math.Sqrt(byMaterialMM * byGeometryMM))
		fit.MaxSpanMM = max(fit.MaxSpanMM, significant(s.Features.SpanMM))
		fit.Covered = fit.Covered && s.Features.AboveMM > 0
		fit.SoftC = append(fit.SoftC, s.Features.Polymer.SoftC)
	}
	slices.Sort(fit.SoftC)
	fit.SoftC = slices.Compact(fit.SoftC)
	low, high := quantiles(ratios, 0.1)
	fit.LowRatio, fit.HighRatio = significant(min(low, 1)), significant(max(high, 1))
	return fit
}

func wasFittedTo(f *thermal.Formula, s *Sample) bool {
	return f != nil && f.Fit != nil && f.Fit.HeldOutMM[s.ID] > 0
}

// unseenMM predicts a print without the advantage of having been fitted to it.
func unseenMM(f *thermal.Formula, s *Sample) float64 {
	if wasFittedTo(f, s) {
		return f.Fit.HeldOutMM[s.ID]
	}
	return predictMM(f, s)
}

func predictions(f *thermal.Formula, samples []Sample, predict func(*thermal.Formula, *Sample) float64) []float64 {
	return each(samples, func(s *Sample) float64 { return predict(f, s) })
}

// compare judges the fit and the weights in use alike, each on prints that it has not seen.
//
// Each fold has a level of its own, so pooled millimetres rank worse than one
// set of weights does. Where the weights in use are free of that handicap, so
// is the fit: the print takes the place among all prints that its folds gave it.
func (d *DeviationFit) compare(inUse *thermal.Formula) {
	measured := each(d.samples, measuredMM)
	newMM := predictions(d.formula, d.samples, unseenMM)
	placedMM, ladderMM := slices.Clone(newMM), predictions(d.formula, d.samples, predictMM)
	slices.Sort(ladderMM)
	for i := range d.samples {
		if !wasFittedTo(inUse, &d.samples[i]) {
			placedMM[i] = ladderMM[int((d.Material.places[i]+d.Geometry.places[i])/2)]
		}
	}
	d.New = Skill{spearman(placedMM, measured), errorFactor(newMM, measured)}
	if inUse != nil {
		inUseMM := predictions(inUse, d.samples, unseenMM)
		d.InUse = &Skill{spearman(inUseMM, measured), errorFactor(inUseMM, measured)}
	}
}

func (d *DeviationFit) objection() string {
	switch {
	case min(d.Material.Spearman.Low, d.Geometry.Spearman.Low) <= 0:
		return "its ranking of held-out prints cannot be told from chance"
	case d.InUse == nil:
	case d.New.Spearman < d.InUse.Spearman:
		return fmt.Sprintf("it ranks these prints worse than the weights in use (%.3f against %.3f)", d.New.Spearman, d.InUse.Spearman)
	case d.New.ErrorFactor > d.InUse.ErrorFactor:
		return fmt.Sprintf("it errs more than the weights in use (by a factor of %.3f against %.3f)", d.New.ErrorFactor, d.InUse.ErrorFactor)
	}
	return ""
}

// significant keeps four digits, so that every processor writes the same file.
func significant(value float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64)
	return rounded
}
