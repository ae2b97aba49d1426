package thermal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r2"
)

const (
	// loneShare is the overlap with earlier plastic below which a bead meets only air.
	loneShare = 0.02
	// runStrands is how many strands share a bounding box.
	runStrands = 64
)

// strand is a short length of unsupported bead, with its cell's totals when it was laid.
type strand struct {
	tile                   *tile
	x, y                   float32
	lengthMM               float32
	metMM, metExcessK      float32 // as in source
	beadK, anchor          float32
	hotS, reheats, aboveMM float32
	ownHotS                float32 // what its own layer caused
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
	const maxStrands = 1 << 18 // a solid layer of 400 by 400 mm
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
	boxes   []r2.Box // around each run of strands, so that Select skips most of a full plate
}

// Claim returns the strands laid since the last call. Call it when a layer ends, before NextLayer.
func (f *Field) Claim() Patch {
	p := Patch{field: f, strands: f.strands, layer: f.layer}
	f.strands = nil
	for run := range slices.Chunk(p.strands, runStrands) {
		box := r2.Box{Min: run[0].at(), Max: run[0].at()}
		for i := range run {
			r := &run[i]
			r.ownHotS = float32(r.tile.hotS(int(r.index), f.airWMM2K)) - r.hotS
			at := r.at()
			box.Min, box.Max = r2.Vec{X: min(box.Min.X, at.X), Y: min(box.Min.Y, at.Y)}, r2.Vec{X: max(box.Max.X, at.X), Y: max(box.Max.Y, at.Y)}
		}
		p.boxes = append(p.boxes, box)
	}
	return p
}

func (r *strand) at() r2.Vec { return r2.Vec{X: float64(r.x), Y: float64(r.y)} }

// Select returns the strands of a claimed patch that lie in a shape, which the box holds.
func (p *Patch) Select(box r2.Box, contains func(x, y float64) bool) Patch {
	part, all := Patch{field: p.field, layer: p.layer}, p.strands
	for i, run := range p.boxes {
		if run.Max.X < box.Min.X || run.Min.X > box.Max.X || run.Max.Y < box.Min.Y || run.Min.Y > box.Max.Y {
			continue
		}
		for j := i * runStrands; j < min((i+1)*runStrands, len(all)); j++ {
			if contains(float64(all[j].x), float64(all[j].y)) {
				part.strands = append(part.strands, all[j])
			}
		}
	}
	return part
}

// Observe claims the strands laid so far, and measures them.
func (f *Field) Observe() Observables {
	p := f.Claim()
	return p.Observe()
}

// Observe measures the patch as if nothing more were laid on it. Call it for
// the last time before the NextLayer that buries it.
func (p *Patch) Observe() Observables {
	var o Observables
	for i := range p.strands {
		r := &p.strands[i]
		c, lengthMM := &r.tile.cells[r.index], float64(r.lengthMM)
		metK := float64(r.metExcessK) / max(float64(r.metMM), loneShare*lengthMM)
		hotS := float32(r.tile.hotS(int(r.index), p.field.airWMM2K)) - r.hotS
		o.LengthMM += lengthMM
		o.GradientKMM += lengthMM * Gradient(float64(r.beadK), metK, float64(r.anchor))
		o.Anchor += lengthMM * float64(r.anchor)
		o.HotS += lengthMM * float64(hotS)
		o.HotAboveS += lengthMM * float64(hotS-r.ownHotS)
		o.Reheat += lengthMM * float64(c.reheats-r.reheats)
		o.AboveMM += lengthMM * float64(c.aboveMM-r.aboveMM)
	}
	if o.LengthMM == 0 {
		return o
	}
	for _, sum := range []*float64{&o.GradientKMM, &o.Anchor, &o.HotS, &o.HotAboveS, &o.Reheat, &o.AboveMM} {
		*sum = max(*sum/o.LengthMM, 0)
	}
	o.LayersAbove = float64(p.field.layer - p.layer)
	o.Reheat = min(o.Reheat/max(o.LayersAbove, 1), 1)
	return o
}

// Marks returns the union of Bead.Marks over the beads in and on the patch.
func (p *Patch) Marks() (marks uint8) {
	for i := range p.strands {
		marks |= p.strands[i].tile.cells[p.strands[i].index].marks
	}
	return marks
}
