package receipts

import (
	"gproxy/planner/splice"
	"gproxy/planner/wave"
)

// wavePass is what the passes that add plastic did to a file before it ran.
type wavePass struct {
	result *wave.Result
	delays []splice.Delay
}

// SetAdded tells the Recorder of the waves in its lines, or nil, and of the time that all added paths take.
func (r *Recorder) SetAdded(result *wave.Result, delays []splice.Delay) {
	r.waved = wavePass{result, delays}
}

// describe adds the waves that the job has reached. Their settings replace those in the slicer's comments.
func (p *wavePass) describe(r *Receipt) {
	r.Waves = []Waved{}
	for _, delay := range p.delays {
		if int64(delay.Line) <= r.Lines {
			r.SecondsAdded += delay.Seconds
		}
	}
	r.SecondsAdded = round(r.SecondsAdded)
	if p.result == nil {
		return
	}
	for i := range p.result.Regions {
		region := &p.result.Regions[i]
		if region.Waves == nil || int64(region.Line) > r.Lines || len(r.Waves) == maxChanges {
			continue
		}
		r.Waves = append(r.Waves, Waved{
			ZMM: round(region.ZMM), BoxMM: corners(region.Box), Order: string(region.Order),
			LengthMM: round(region.LengthMM), FanPercent: round(region.FanPercent), Seconds: round(region.Seconds),
		})
		s, used := &r.Slicer, region.Settings
		s.Pattern, s.OverlapMM = new(string(region.Order)), new(round(region.OverlapMM))
		s.LineSpacingMM, s.LineWidthMM, s.FlowRatio, s.MinWidthMM = &used.SpacingMM, &used.WidthMM, &used.Flow, &used.MinWidthMM
	}
}
