package job

import "errors"

// PrinterReport is a printer's part of the Report.
type PrinterReport struct {
	Risk    float64 `json:"risk"`
	Regions []any   `json:"regions"`
}

func preparePrinter(*Job) (machine, error) { return nil, errors.ErrUnsupported }
