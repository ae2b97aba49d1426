package thermal

const (
	// BeadScaleMM is the distance over which gradients are taken. A fixed
	// length keeps them from growing as the grid is refined.
	BeadScaleMM = 0.5
	// AnchorLengthMM is the distance from support at which the anchor's hold has fallen to 1/e.
	AnchorLengthMM = 2
)

// Observables describe the heat history of an overhang. Each is a mean along
// its strands: plain maxima are constant or follow the grid.
type Observables struct {
	LengthMM    float64 `json:"length_mm"`       // of strand
	GradientKMM float64 `json:"gradient_k_mm"`   // see Gradient
	HotS        float64 `json:"hot_time_s"`      // spent soft, reheating included
	Reheat      float64 `json:"reheat"`          // the share of the area that a layer above softens again
	Anchor      float64 `json:"anchor"`          // see Anchor
	FaceK       float64 `json:"top_underside_k"` // by which the top is cooler than the underside while soft

	HotAboveS   float64 `json:"hot_time_above_s"` // the part of HotS that the layers above cause
	LayersAbove float64 `json:"layers_above"`     // printed within DepthMM
	AboveMM     float64 `json:"above_mm"`         // the thickness that those layers laid on it
}

// Merge makes o the mean over its own strands and other's.
func (o *Observables) Merge(other Observables) {
	if other.LengthMM == 0 {
		return
	}
	o.LengthMM += other.LengthMM
	share := other.LengthMM / o.LengthMM
	o.GradientKMM += share * (other.GradientKMM - o.GradientKMM)
	o.HotS += share * (other.HotS - o.HotS)
	o.Reheat += share * (other.Reheat - o.Reheat)
	o.Anchor += share * (other.Anchor - o.Anchor)
	o.FaceK += share * (other.FaceK - o.FaceK)
	o.HotAboveS += share * (other.HotAboveS - o.HotAboveS)
	o.LayersAbove += share * (other.LayersAbove - o.LayersAbove)
	o.AboveMM += share * (other.AboveMM - o.AboveMM)
}

// Anchor returns the hold of support that is distanceMM away, from 1 down to 0.
func Anchor(distanceMM float64) float64 { return decay(distanceMM / AnchorLengthMM) }

// Gradient returns the steeper of two steps in temperature, over BeadScaleMM:
// from a fresh bead to the plastic that it meets, and from that plastic to its anchor.
// Temperatures are over the air's. Cooling raises the first step and lowers the second.
func Gradient(beadK, metK, anchor float64) float64 {
	return max(beadK-metK, metK*anchor) / BeadScaleMM
}
