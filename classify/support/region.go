package support

import (
	"gproxy/classify"
	"gproxy/classify/raster"
	"gproxy/geom"
)

// MidAirLimitMM is the longest run without a neighbour that is no cause for
// alarm. Waves that printed well have 10 mm, and plain cantilevers over 20 mm.
const MidAirLimitMM = 15

// Region is a connected part of one layer that has nothing under it.
type Region struct {
	ZMM   float64
	Layer int           // see Step.Layer
	Kind  classify.Kind // Slope, Bridge, Cantilever or Wave
	Box   geom.Box

	SpanMM    float64 // the longest way through the region from support; for an island, its diagonal
	AreaMM2   float64
	AnchorMM  float64 // the mean way from support, over the area
	Anchored  bool    // false for an island that starts in the air
	Concavity float64 // the span over the straight line to the same point, from 1 up
	Holes     int

	NeckMM float64    // the narrowest passage from support to a wider part; 0 if none is under 3 mm
	Neck   geom.Point // where that passage opens out

	LengthMM float64 // of all strands without support
	WaveMM   float64 // of those laid as waves are: slowly, against a neighbour
	MidAirMM float64 // the longest run, bridges apart, with no earlier strand beside it
	MidAirAt geom.Point

	// Stretches lists the Index of each of its stretches.
	Stretches []int32

	// Mask is the region in plan, and Anchor the supported cells that border it.
	// They take up to 100 kB each, so drop them from regions that are kept for long.
	Mask, Anchor *raster.Mask
}

// Contains reports whether a point lies in the region, or in its box once the mask is dropped.
func (r *Region) Contains(x, y float64) bool {
	return r.Box.Contains(x, y) && (r.Mask == nil || r.Mask.Contains(x, y))
}

// InMidAir reports whether the region has a strand that nothing will hold.
func (r *Region) InMidAir() bool { return !r.Anchored || r.MidAirMM > MidAirLimitMM }

// tally sums the stretches of one region.
type tally struct {
	lengthMM [classify.Wave + 1]float64 // by kind
	waveMM   float64
	reachMM  float64 // to the outer edge of the farthest bead
	areaMM2  float64 // of the beads' overhanging parts
	midAirMM float64
	midAirAt vec

	nearestMM float32 // to support
	wallMM    float64 // in paths that closed
	packedMM  float64 // laid beside another at an ordinary flow, as a skin is
	stretches []int32
}

func (t *tally) add(l *layer, index int) {
	h := &l.hung[index]
	if len(t.stretches) == 0 || h.nearestMM < t.nearestMM {
		t.nearestMM = h.nearestMM
	}
	t.stretches = append(t.stretches, int32(index))
	if l.loopAt(h.middle) {
		t.wallMM += float64(h.lengthMM)
	}
	if h.packed {
		t.packedMM += float64(h.lengthMM)
	}
	reachMM := h.distanceMM + h.halfMM
	t.lengthMM[h.kind] += float64(h.lengthMM)
	if h.wave {
		t.waveMM += float64(h.lengthMM)
	}
	t.reachMM = max(t.reachMM, float64(reachMM))
	t.areaMM2 += float64(h.lengthMM * min(reachMM, 2*h.halfMM))
	if float64(h.midAirMM) > t.midAirMM {
		t.midAirMM, t.midAirAt = float64(h.midAirMM), h.middle
	}
}

func (t *tally) totalMM() float64 {
	return t.lengthMM[classify.Slope] + t.lengthMM[classify.Bridge] + t.lengthMM[classify.Cantilever] + t.lengthMM[classify.Wave]
}

func (t *tally) kind() classify.Kind {
	flatMM := t.totalMM() - t.lengthMM[classify.Slope]
	switch {
	case flatMM <= 0.05*t.totalMM() && t.reachMM < propMM:
		return classify.Slope
	case t.waveMM > t.totalMM()/3 && t.midAirMM <= max(MidAirLimitMM, 0.03*flatMM):
		return classify.Wave
	case t.lengthMM[classify.Bridge] > 0 && t.midAirMM <= t.lengthMM[classify.Bridge]/8 && t.midAirMM <= MidAirLimitMM:
		// The skin of a bridge may run across it and rest on its walls.
		return classify.Bridge
	}
	return classify.Cantilever
}

func (t *tally) region(l *layer) Region {
	z := l.z
	return Region{
		ZMM: z, Layer: l.number, Stretches: t.stretches, Kind: t.kind(), Anchored: true, Concavity: 1, LengthMM: t.totalMM(), WaveMM: t.waveMM,
		MidAirMM: t.midAirMM, MidAirAt: geom.Point{X: float64(t.midAirAt.x), Y: float64(t.midAirAt.y), Z: z},
	}
}

// boxOf returns the box round a mask's cells.
func boxOf(m *raster.Mask) geom.Box {
	minI, minJ, maxI, maxJ := m.W, m.H, 0, 0
	for r := range m.Runs() {
		minI, minJ, maxI, maxJ = min(minI, r.From), min(minJ, r.Row), max(maxI, r.To), max(maxJ, r.Row+1)
	}
	return geom.NewBox(m.X0+float64(minI)*m.CellMM, m.Y0+float64(minJ)*m.CellMM, m.X0+float64(maxI)*m.CellMM, m.Y0+float64(maxJ)*m.CellMM)
}
