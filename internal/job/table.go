package job

import "errors"

// TableReport is a table's part of the Report.
type TableReport struct {
	EdgeMM float64 `json:"edge_mm"`
	DrawMM float64 `json:"draw_mm"`
}

func prepareTable(*Job) (machine, error) { return nil, errors.ErrUnsupported }
