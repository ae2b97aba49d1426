package thermal

import "fmt"

// Cooling says which faces of an overhang the part fan reaches.
type Cooling uint8

// The kinds of duct.
const (
	CoolingTop  Cooling = iota // blows down, and the underside gets what spills round
	CoolingBoth                // also blows across the underside, as a side fan does
)

var coolingNames = [...]string{"top", "both"}

// MarshalText writes the name that --cooling takes.
func (c Cooling) MarshalText() ([]byte, error) { return []byte(coolingNames[c]), nil }

// UnmarshalText reads that name.
func (c *Cooling) UnmarshalText(text []byte) error {
	for i, name := range coolingNames {
		if name == string(text) {
			*c = Cooling(i)
			return nil
		}
	}
	return fmt.Errorf("is %q, want top or both", text)
}

// Heat transfer from one face, in W/mm²K. No measurement under a printer's fan
// is published, so these are assumptions within the handbook ranges: 2 to 25
// W/m²K for free convection, and 25 to 250 for forced.
const (
	stillWMM2K = 15e-6
	draftWMM2K = 45e-6 // what a full fan adds anywhere on the layer
	jetWMM2K   = 60e-6 // and what it adds to that at the nozzle
	// spillShare is how much of both reaches the underside from above.
	spillShare = 0.35

	// jetRadiusMM is where the jet has faded into the draft. It falls as 1 − (r / jetRadiusMM)².
	jetRadiusMM = 12
)

// Air is what cools a print.
type Air struct {
	C       float64
	Fan     float64 // from 0 to 1
	Cooling Cooling
}

// faces is a heat transfer, as the sum and the difference of the top's and the underside's.
type faces struct{ sum, skew float64 }

func (f faces) plus(g faces, k float64) faces { return faces{f.sum + k*g.sum, f.skew + k*g.skew} }

func (a Air) blown(topWMM2K float64) faces {
	top := a.Fan * topWMM2K
	if a.Cooling == CoolingBoth {
		return faces{2 * top, 0}
	}
	return faces{(1 + spillShare) * top, (1 - spillShare) * top}
}

// far returns the transfer away from the nozzle, and jet what is added at it.
func (a Air) far() faces { return faces{sum: 2 * stillWMM2K}.plus(a.blown(draftWMM2K), 1) }
func (a Air) jet() faces { return a.blown(jetWMM2K) }

// softK returns how far over the air a plastic is soft. One that is soft in the air itself must not count as hot for ever.
func (a Air) softK(p *Polymer) float64 {
	const leastK = 10
	return max(p.SoftC-a.C, leastK)
}
