package thermal

import (
	"math"

	"gonum.org/v1/gonum/spatial/r2"
)

const (
	// BeadScaleMM is the distance over which gradients are taken. A fixed
	// length keeps them from growing as the grid is refined.
	BeadScaleMM = 0.5
	// AnchorLengthMM is the distance from support at which the anchor's hold has fallen to 1/e.
	AnchorLengthMM = 2
	// loneShare is the overlap with earlier plastic below which a bead meets only air.
	loneShare = 0.02
)

// Observables describe the heat history of an overhang. Each is a mean along
// its strands: plain maxima are constant or follow the grid.
type Observables struct {
	LengthMM    float64 `json:"length_mm"`     // of strand
	GradientKMM float64 `json:"gradient_k_mm"` // see Gradient
	HotS        float64 `json:"hot_time_s"`    // spent soft, reheating included
	Reheat      float64 `json:"reheat"`        // the share of the area that a layer above softens again
	Anchor      float64 `json:"anchor"`        // see Anchor

	HotAboveS   float64 `json:"hot_time_above_s"` // the part of HotS after its own layer ended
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

// Cooled forecasts the temperature that beads will meet if the fan changes and
// the time between them is multiplied by slower, given that they now meet metK.
func Cooled(beadK, metK, fanNow, fanThen, slower float64) float64 {
	if metK >= beadK {
		return metK
	}
	return beadK * math.Pow(metK/beadK, slower*airWMM2K(fanThen)/airWMM2K(fanNow))
}

// strand is a short length of unsupported bead, with its cell's totals when it was laid.
type strand struct {
	tile                   *tile
	x, y                   float32
	lengthMM               float32
	metMM, metExcessK      float32 // as in source
	beadK, anchor          float32
	hotS, reheats, aboveMM float32
	index                  uint8
}

func (f *Field) record(s *source, at r2.Vec, lengthMM, metMM, metExcessK float64) {
	tileX, tileY, i := locate(f.cellAt(at))
	t := f.tiles.find(tileX, tileY)
	if t == nil {
		return
	}
	// Tiny moves share a record.
	if last := len(f.strands) - 1; last >= 0 && f.strands[last].tile == t && float64(f.strands[last].lengthMM)+lengthMM < strandMM {
		if r := &f.strands[last]; math.Abs(float64(r.x)-at.X)+math.Abs(float64(r.y)-at.Y) < strandMM {
			r.lengthMM, r.metMM, r.metExcessK = r.lengthMM+float32(lengthMM), r.metMM+float32(metMM), r.metExcessK+float32(metExcessK)
			return
		}
	}
	const maxStrands = 1 << 18 // a solid layer of 480 by 480 mm
	if len(f.strands) == maxStrands {
		f.tiles.full = true
		return
	}
	c := &t.cells[i]
	f.strands = append(f.strands, strand{
		tile: t, index: uint8(i), x: float32(at.X), y: float32(at.Y),
		lengthMM: float32(lengthMM), metMM: float32(metMM), metExcessK: float32(metExcessK),
		beadK: float32(s.excessK), anchor: float32(Anchor(s.AnchorMM)),
		hotS: c.hotS, reheats: c.reheats, aboveMM: c.aboveMM,
	})
}

// Patch is a set of strands whose heat history goes on while layers are laid above.
type Patch struct {
	field   *Field
	strands []strand
	layer   int
	ownHotS float64
}

// Claim shares out the strands of this layer among count patches. Owner gives
// the patch for a point, or a negative number for none.
func (f *Field) Claim(count int, owner func(r2.Vec) int) []Patch {
	patches := make([]Patch, count)
	for _, r := range f.strands {
		if i := owner(r2.Vec{X: float64(r.x), Y: float64(r.y)}); i >= 0 {
			patches[i].strands = append(patches[i].strands, r)
		}
	}
	f.strands = f.strands[:0]
	for i := range patches {
		p := &patches[i]
		p.field, p.layer = f, f.layer
		p.ownHotS = p.Observe().HotS
	}
	return patches
}

// Observe measures the strands that have not been claimed. After Settle, that is all of their history.
func (f *Field) Observe() Observables {
	p := Patch{field: f, strands: f.strands, layer: f.layer}
	o := p.Observe()
	o.HotAboveS = 0
	return o
}

// Observe measures the patch so far. Call it for the last time before the NextLayer that buries it.
func (p *Patch) Observe() Observables {
	var o Observables
	for i := range p.strands {
		r := &p.strands[i]
		c, lengthMM := &r.tile.cells[r.index], float64(r.lengthMM)
		metK := float64(r.metExcessK) / max(float64(r.metMM), loneShare*lengthMM)
		o.LengthMM += lengthMM
		o.GradientKMM += lengthMM * Gradient(float64(r.beadK), metK, float64(r.anchor))
		o.Anchor += lengthMM * float64(r.anchor)
		o.HotS += lengthMM * float64(c.hotS-r.hotS)
		o.Reheat += lengthMM * float64(c.reheats-r.reheats)
		o.AboveMM += lengthMM * float64(c.aboveMM-r.aboveMM)
	}
	if o.LengthMM == 0 {
		return o
	}
	for _, sum := range []*float64{&o.GradientKMM, &o.Anchor, &o.HotS, &o.Reheat, &o.AboveMM} {
		*sum /= o.LengthMM
	}
	o.LayersAbove = float64(p.field.layer - p.layer)
	o.Reheat = min(max(o.Reheat/max(o.LayersAbove, 1), 0), 1)
	o.HotAboveS = o.HotS - p.ownHotS
	return o
}
