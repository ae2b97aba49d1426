package receipts

import "gproxy/planner/wave"

// wavePass is what --waves did to a file before it ran.
type wavePass struct {
	result   *wave.Result
	settings wave.Settings
}

// SetWaves tells the Recorder that its lines come from a wave pass. The result is nil if they do not.
func (r *Recorder) SetWaves(result *wave.Result, settings wave.Settings) {
	r.waved = wavePass{result, settings}
}

// describe adds the waves that the job has reached. Their settings replace those in the slicer's comments.
func (p *wavePass) describe(r *Receipt) {
	r.Waves = []Waved{}
	if p.result == nil || p.result.AlreadyWaved {
		return
	}
	for _, delay := range p.result.Delays {
		if int64(delay.Line) <= r.Lines {
			r.SecondsAdded += delay.Seconds
		}
	}
	r.SecondsAdded = round(r.SecondsAdded)
	for i := range p.result.Regions {
		region := &p.result.Regions[i]
		if region.Waves == nil || int64(region.Line) > r.Lines || len(r.Waves) == MaxChanges {
			continue
		}
		r.Waves = append(r.Waves, Waved{
			ZMM: round(region.ZMM), BoxMM: corners(region.Box), Order: string(region.Order),
			LengthMM: round(region.LengthMM), FanPercent: round(region.FanPercent), Seconds: round(region.Seconds),
		})
		s, used := &r.Slicer, p.settings
		s.Pattern, s.OverlapMM = new(string(region.Order)), new(round(region.OverlapMM))
		s.LineSpacingMM, s.LineWidthMM, s.FlowRatio, s.MinWidthMM = &used.SpacingMM, &used.WidthMM, &used.Flow, &used.MinWidthMM
	}
}
