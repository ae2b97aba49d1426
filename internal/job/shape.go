package job

import (
	"io"

	"gproxy/internal/shape"
)

// NewShapeRecorder returns the recorder that suits the job, for a dry run's Watcher to feed.
func (j *Job) NewShapeRecorder(w io.Writer) (*shape.Recorder, error) {
	if _, isPattern := j.kind.(*pattern); !isPattern {
		return shape.NewPrint(w, j.firmware()), nil
	}
	rule, err := j.Machine.NewTableRule()
	if err != nil {
		return nil, err
	}
	return shape.NewPattern(w, rule.Table()), nil
}

// RisksAsSent returns the risks of a print's regions: as gated, or as sliced if it is only observed.
func (r *Report) RisksAsSent(observed bool) (regions []shape.Region) {
	for i := range r.Regions {
		region := r.Regions[i].Region
		if observed {
			region = region.Ungated()
		}
		regions = append(regions, shape.Region{ZMM: region.ZMM, Box: region.Box, Risk: region.Risk})
	}
	return regions
}
