package calibrate

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"gproxy/thermal"
)

// WriteSummary writes the result for a person.
func (r *Result) WriteSummary(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	if r.Deviation != nil {
		r.Deviation.summarise(table)
	}
	if r.Failure != nil {
		r.Failure.summarise(table)
	}
	for _, missing := range r.Missing {
		fmt.Fprintf(table, "Not fitted: %s.\n", missing)
	}
	return table.Flush()
}

func (d *DeviationFit) summarise(w io.Writer) {
	fmt.Fprintf(w, "Deviation: %d prints, %d geometries, %d materials\n\n", d.Prints, d.Geometries, d.Materials)
	fmt.Fprintln(w, "Every form tried\tmaterial held out\tgeometry held out\terror")
	for _, f := range d.Forms {
		fmt.Fprintf(w, "%s\t%.2f\t%.2f\tx%.2f\n", f.Form, f.Material, f.Geometry, f.ErrorFactor)
	}
	fmt.Fprintln(w, "\nSpearman (95% interval)\tmaterial held out\tgeometry held out")
	fmt.Fprintf(w, "form chosen inside each fold\t%v\t%v\n", d.Material.Spearman, d.Geometry.Spearman)
	fmt.Fprintf(w, "span alone\t%v\t%v\n\n", d.Material.Baseline, d.Geometry.Baseline)

	chosen := maps.Clone(d.Material.Chosen)
	for form, hidden := range d.Geometry.Chosen {
		chosen[form] = slices.Concat(chosen[form], hidden)
	}
	fmt.Fprintln(w, "Form chosen\twithout")
	for _, form := range slices.Sorted(maps.Keys(chosen)) {
		fmt.Fprintf(w, "%s\t%.100s\n", form, strings.Join(chosen[form], ", "))
	}
	fit := d.weights.Fit
	fmt.Fprintf(w, "\nFit: %s in mm = %s\n", fit.Measure, formula(d.weights))
	fmt.Fprintf(w, "Eight in ten held-out prints measured %.2f to %.2f times their prediction.\n", fit.LowRatio, fit.HighRatio)
	fmt.Fprintf(w, "Over both hold-outs it has Spearman %.2f and error x%.2f; the weights in use have %.2f and x%.2f.\n",
		d.New.Spearman, d.New.ErrorFactor, d.InUse.Spearman, d.InUse.ErrorFactor)
	if d.Refused != "" {
		fmt.Fprintf(w, "The fit is refused: %s.\n", d.Refused)
	}
	fmt.Fprintln(w)
}

func formula(w *thermal.Weights) string {
	text := fmt.Sprintf("(%g", w.Terms[thermal.TermBase])
	for term := thermal.TermBase + 1; term < thermal.TermCount; term++ {
		if w.Terms[term] != 0 {
			text += fmt.Sprintf(" + %g %v", w.Terms[term], term)
		}
	}
	text += ")"
	if w.Scale != thermal.ScaleNone {
		text += fmt.Sprintf(" x %s over PLA's", strings.ReplaceAll(string(w.Scale), "_", " "))
	}
	if w.Filled != 1 {
		text += fmt.Sprintf(" x %g if filled", w.Filled)
	}
	return text
}

func (f *FailureFit) summarise(w io.Writer) {
	fmt.Fprintf(w, "Failure: %d of %d prints, %d geometries, %d materials\n\n", f.Failures, f.Prints, f.Geometries, f.Materials)
	fmt.Fprintf(w, "Chance that a failed print scores above one that passed: %v\n", f.AUC)
	fmt.Fprintf(w, "Failure rises with the score within %d geometries and %d materials.\n", f.RisingGeometries, f.RisingMaterials)
	if f.Refused != "" {
		fmt.Fprintf(w, "The fit is refused: %s.\n", f.Refused)
	} else {
		risks, chances := "risk", "fails"
		for risk := 10.0; risk < 100; risk += 20 {
			risks, chances = risks+fmt.Sprintf("\t%.0f", risk), chances+fmt.Sprintf("\t%.0f%%", 100*f.Chance(risk))
		}
		fmt.Fprintf(w, "%s\n%s\n", risks, chances)
	}
	for _, t := range f.Thresholds {
		fmt.Fprintf(w, "Suggested: --%s %g, above which are %d failures and %d passes\n", t.Flag, t.Value, t.Caught, t.FalseAlarms)
	}
	fmt.Fprintln(w)
}
