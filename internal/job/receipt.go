package job

import (
	"errors"
	"time"

	"gproxy/gcode"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/planner"
)

// AnalyzeWithReceipt is Analyze, and also makes the receipt of the file if it is printed as it is, without gproxy.
func (j *Job) AnalyzeWithReceipt(options Analysis) (*Report, *receipts.Receipt, error) {
	p, ok := j.kind.(*printer)
	if !ok {
		return nil, nil, j.named(errors.New("is a pattern for a table, and only prints have receipts"))
	}
	filament, err := j.Machine.Printer.NewFilament()
	if err != nil {
		return nil, nil, err
	}
	recorder := receipts.NewRecorder(status.FromFile, time.Now())
	recorder.Job = j.Name()
	recorder.SetAdded(p.waves, p.change.Delays)
	options.Compare, options.Watch = true, func(line *gcode.Line, d *planner.Decision) error {
		recorder.Observe(line, d)
		return nil
	}
	report, err := j.Analyze(options)
	if err != nil {
		return nil, nil, err
	}
	findings := receipts.Findings{Material: filament.Material(), Model: *report.Model, Weights: p.weights}
	for _, region := range report.Regions {
		findings.Regions = append(findings.Regions, region.Region)
	}
	receipt := recorder.Snapshot(receipts.Analyzed, time.Now())
	receipt.Add(findings, false)
	return report, receipt, nil
}
