package calibrate

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"gproxy/thermal"
)

// What a fit of the weights needs.
const (
	minPrints     = 12
	minGeometries = 3
	minMaterials  = 2
)

// DeviationFit is the weights fitted to measured deviations, and how they did.
type DeviationFit struct {
	thermal.Evidence
	Form     string      `json:"form"`
	Material HoldOut     `json:"material_held_out"`
	Geometry HoldOut     `json:"geometry_held_out"`
	Forms    []FormScore `json:"forms"`
	New      Skill       `json:"new"`
	InUse    Skill       `json:"in_use"`
	// Refused says why the weights should not be used, or is empty.
	Refused string `json:"refused"`

	weights *thermal.Weights
	samples []Sample
}

// HoldOut is the pooled result of hiding each group in turn, from the choice of form as well as from the fit.
type HoldOut struct {
	Spearman    Interval            `json:"spearman"`
	Baseline    Interval            `json:"span_only"`
	Chosen      map[string][]string `json:"forms_chosen"` // each with the groups that were held out
	PredictedMM []float64           `json:"-"`

	places []float64 // each print's rank among all, by the weights of the fold that hid it
}

// FormScore is one form's held-out result. The best of many is flattered by the choosing, as HoldOut is not.
type FormScore struct {
	Form        string  `json:"form"`
	Material    float64 `json:"material_held_out"`
	Geometry    float64 `json:"geometry_held_out"`
	ErrorFactor float64 `json:"error_factor"`
}

// Skill is how well some weights predict prints that they were not fitted to.
type Skill struct {
	Spearman    float64 `json:"spearman"`
	ErrorFactor float64 `json:"error_factor"`
}

func lackForDeviation(samples []Sample) []string {
	e := evidence(samples)
	return lacks(
		need{"prints with a measured curl", e.Prints, minPrints},
		need{"geometries among them", e.Geometries, minGeometries},
		need{"materials among them", e.Materials, minMaterials},
	)
}

func fitDeviation(set *Set, samples []Sample, inUse *thermal.Weights) *DeviationFit {
	form, trials := choose(samples, inUse.Filled)
	d := &DeviationFit{
		Evidence: evidence(samples), Form: form.String(), samples: samples, weights: form.fit(samples, inUse.Filled),
		Material: holdOut(samples, byMaterial, inUse.Filled), Geometry: holdOut(samples, byGeometry, inUse.Filled),
	}
	measured := each(samples, measuredMM)
	for _, t := range trials {
		d.Forms = append(d.Forms, FormScore{
			t.form.String(), spearman(t.predictedMM[0], measured), spearman(t.predictedMM[1], measured), math.Exp(math.Sqrt(t.loss())),
		})
	}
	for term, weight := range d.weights.Terms {
		d.weights.Terms[term] = significant(weight)
	}
	d.weights.Filled, d.weights.Fit = significant(d.weights.Filled), d.describe(set)
	d.compare(inUse)
	d.Refused = d.objection()
	return d
}

func holdOut(samples []Sample, by grouping, usualFilled float64) HoldOut {
	h := HoldOut{Chosen: map[string][]string{}, places: make([]float64, len(samples))}
	all, _ := groups(samples, by)
	h.PredictedMM = heldOutMM(samples, by, func(seen []Sample) *thermal.Weights {
		form, _ := choose(seen, usualFilled)
		shown, _ := groups(seen, by)
		hidden := slices.DeleteFunc(slices.Clone(all), func(name string) bool { return slices.Contains(shown, name) })
		h.Chosen[form.String()] = append(h.Chosen[form.String()], hidden...)
		w := form.fit(seen, usualFilled)
		for i, place := range ranks(predictions(w, samples, predictMM)) {
			if _, isShown := slices.BinarySearch(shown, by(&samples[i])); !isShown {
				h.places[i] = place
			}
		}
		return w
	})
	spanOnlyMM := heldOutMM(samples, by, func(seen []Sample) *thermal.Weights { return baseline.fit(seen, 1) })
	measured := each(samples, measuredMM)
	h.Spearman, h.Baseline = bootstrap(spearmanOfRanks, h.PredictedMM, measured), bootstrap(spearmanOfRanks, spanOnlyMM, measured)
	return h
}

func (d *DeviationFit) describe(set *Set) *thermal.Fit {
	fit := &thermal.Fit{Evidence: d.Evidence, Credit: set.Credit, Measure: set.Measure, HeldOutMM: map[string]float64{}}
	var ratios []float64
	for i := range d.samples {
		s, byMaterialMM, byGeometryMM := &d.samples[i], d.Material.PredictedMM[i], d.Geometry.PredictedMM[i]
		ratios = append(ratios, measuredMM(s)/byMaterialMM, measuredMM(s)/byGeometryMM)
		fit.HeldOutMM[s.ID] = significant(math.Sqrt(byMaterialMM * byGeometryMM))
		fit.MaxSpanMM = max(fit.MaxSpanMM, significant(s.Features.SpanMM))
		fit.SoftC = append(fit.SoftC, s.Features.Polymer.SoftC)
	}
	slices.Sort(fit.SoftC)
	fit.SoftC = slices.Compact(fit.SoftC)
	low, high := quantiles(ratios, 0.1)
	fit.LowRatio, fit.HighRatio = significant(min(low, 1)), significant(max(high, 1))
	return fit
}

func wasFittedTo(w *thermal.Weights, s *Sample) bool {
	return w.Fit != nil && w.Fit.HeldOutMM[s.ID] > 0
}

// unseenMM predicts a print without the advantage of having been fitted to it.
func unseenMM(w *thermal.Weights, s *Sample) float64 {
	if wasFittedTo(w, s) {
		return w.Fit.HeldOutMM[s.ID]
	}
	return predictMM(w, s)
}

func predictions(w *thermal.Weights, samples []Sample, predict func(*thermal.Weights, *Sample) float64) []float64 {
	return each(samples, func(s *Sample) float64 { return predict(w, s) })
}

// compare judges the fit and the weights in use alike, each on prints that it has not seen.
//
// Each fold has a level of its own, so pooled millimetres rank worse than one
// set of weights does. Where the weights in use are free of that handicap, so
// is the fit: the print takes the place among all prints that its folds gave it.
func (d *DeviationFit) compare(inUse *thermal.Weights) {
	measured := each(d.samples, measuredMM)
	newMM, inUseMM := predictions(d.weights, d.samples, unseenMM), predictions(inUse, d.samples, unseenMM)
	placedMM, ladderMM := slices.Clone(newMM), predictions(d.weights, d.samples, predictMM)
	slices.Sort(ladderMM)
	for i := range d.samples {
		if !wasFittedTo(inUse, &d.samples[i]) {
			placedMM[i] = ladderMM[int((d.Material.places[i]+d.Geometry.places[i])/2)]
		}
	}
	d.New = Skill{spearman(placedMM, measured), errorFactor(newMM, measured)}
	d.InUse = Skill{spearman(inUseMM, measured), errorFactor(inUseMM, measured)}
}

func (d *DeviationFit) objection() string {
	switch {
	case min(d.Material.Spearman.Low, d.Geometry.Spearman.Low) <= 0:
		return "its ranking of held-out prints cannot be told from chance"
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
