package calibrate

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"gproxy/classify"
	"gproxy/thermal"
)

// WriteSummary writes the result for a person.
func (r *Result) WriteSummary(w io.Writer) error {
	table := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
	for _, d := range r.deviations() {
		d.summarise(table)
	}
	if r.Failure != nil {
		r.Failure.summarise(table)
	}
	for _, missing := range r.Missing {
		fmt.Fprintf(table, "Not fitted: %s.\n", missing)
	}
	if r.Withdrawn != "" {
		fmt.Fprintf(table, "The probability of failure in use is withdrawn: %s.\n", r.Withdrawn)
	}
	return table.Flush()
}

func (d *DeviationFit) summarise(w io.Writer) {
	fmt.Fprintf(w, "Deviation of %s: %d prints, %d geometries, %d materials\n\n", d.of, d.Prints, d.Geometries, d.Materials)
	fmt.Fprintln(w, "Spearman (95% interval)\tmaterial held out\tgeometry held out")
	fmt.Fprintf(w, "span and material\t%v\t%v\n", d.Material.Spearman, d.Geometry.Spearman)
	fmt.Fprintf(w, "span alone\t%v\t%v\n\n", d.Material.Baseline, d.Geometry.Baseline)
	fit := d.formula.Fit
	fmt.Fprintf(w, "Fit: %s in mm = %s\n", fit.Measure, spell(d.formula))
	fmt.Fprintf(w, "Eight in ten held-out prints measured %.2f to %.2f times their prediction.\n", fit.LowRatio, fit.HighRatio)
	fmt.Fprintf(w, "Over both hold-outs it has Spearman %.2f and error x%.2f", d.New.Spearman, d.New.ErrorFactor)
	if d.InUse != nil {
		fmt.Fprintf(w, "; the weights in use have %.2f and x%.2f", d.InUse.Spearman, d.InUse.ErrorFactor)
	}
	fmt.Fprintln(w, ".")
	if d.Refused != "" {
		fmt.Fprintf(w, "The fit is refused: %s.\n", d.Refused)
	}
	fmt.Fprintln(w)
}

// Claims words what some weights say of each kind of region, on a line each.
func Claims(w *thermal.Weights) string {
	var lines []string
	for _, kind := range []classify.Kind{classify.Wave, classify.Slope, classify.Cantilever, classify.Bridge} {
		line, region := fmt.Sprintf("  %v: risk %s", kind, w.Status(kind)), &thermal.Features{}
		if w.Deviation(kind, region) != nil {
			line += ", expected deviation"
		}
		if w.FailureChance(kind, region) != nil {
			line += ", chance of failure"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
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
		fmt.Fprintf(w, "Suggested: --%s %g, which %s. Above it are %d failures and %d passes.\n", t.Flag, t.Value, t.Effect, t.Caught, t.FalseAlarms)
	}
	fmt.Fprintln(w)
}
