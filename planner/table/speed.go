package table

import "gproxy/classify"

// ChangeSpeed sets the speed of drawing or of edges from the next line on, with 0 for the job's own.
// The result gives the new feed of a stroke that was planned before.
func (r *Rule) ChangeSpeed(changed classify.Kind, speedMMS float64) func(kind classify.Kind, feedMMS float64) float64 {
	drawMMS, edgeMMS := r.Speeds()
	oldMMS := drawMMS
	if changed == classify.Edge {
		oldMMS, edgeMMS = edgeMMS, speedMMS
	} else {
		drawMMS = speedMMS
	}
	r.SetSpeeds(drawMMS, edgeMMS)
	return func(kind classify.Kind, feedMMS float64) float64 {
		switch {
		case kind != changed, speedMMS == 0: // the job's own feed is no longer known
		case r.Table().Kinematics == nil:
			return speedMMS
		case oldMMS > 0:
			return feedMMS * speedMMS / oldMMS
		}
		return feedMMS
	}
}
