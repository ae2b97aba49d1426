package job

import (
	"io"

	"gproxy/internal/shape"
	"gproxy/planner/splice"
)

// NewShapeRecorder returns the recorder that suits the job, for a dry run's Watcher to feed.
func (j *Job) NewShapeRecorder(w io.Writer) (*shape.Recorder, error) {
	m := &j.Machine
	if _, isPattern := j.kind.(*pattern); !isPattern {
		return shape.NewPrint(w, &splice.Firmware{Dialect: m.Dialect(), Still: m.Still, Limits: m.Limits.Motion(false)}), nil
	}
	rule, err := m.NewTableRule()
	if err != nil {
		return nil, err
	}
	return shape.NewPattern(w, rule.Table()), nil
}

// RisksAsSent returns the risks of a print's regions and of all of it: as gated, or as sliced if it is only observed.
func (r *Report) RisksAsSent(observed bool) (regions []shape.Region, jobRisk float64) {
	choose := func(gated, sliced float64) float64 {
		if observed {
			return sliced
		}
		return gated
	}
	for i := range r.Regions {
		region := &r.Regions[i]
		regions = append(regions, shape.Region{ZMM: region.ZMM, Box: region.Box, Risk: choose(region.Risk, region.RiskBefore)})
	}
	return regions, choose(r.Risk, r.RiskBefore)
}
