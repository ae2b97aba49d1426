package receipts

import "slices"

// TakeChanges completes the receipt of a file that was rewritten before it ran, and
// so shows no changes itself. It takes those of the rewrite, up to the height that the print has reached.
func (r *Receipt) TakeChanges(rewrite *Receipt, topMM float64) {
	topMM = round(topMM)
	r.Slicer, r.Simulation.RiskBefore = rewrite.Slicer, rewrite.Simulation.RiskBefore
	r.Changes = slices.DeleteFunc(slices.Clone(rewrite.Changes), func(c Change) bool { return c.ZMM[0] > topMM })
	r.Waves = slices.DeleteFunc(slices.Clone(rewrite.Waves), func(w Waved) bool { return w.ZMM > topMM })
	r.judge()
	r.SecondsAdded = rewrite.SecondsAdded
	if len(r.Changes) == len(rewrite.Changes) && len(r.Waves) == len(rewrite.Waves) {
		return
	}
	addedS := 0.0
	for _, c := range r.Changes {
		addedS += c.SecondsAdded
	}
	for _, w := range r.Waves {
		addedS += w.Seconds
	}
	r.SecondsAdded = round(addedS)
}
