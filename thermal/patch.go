package thermal

import (
	"math"

	"gproxy/geom"
)

const (
	// loneShare is the overlap with earlier plastic below which a bead meets only air.
	loneShare = 0.02
	// runStrands share a bounding box, so that Select skips most of a full plate.
	runStrands = 64
	// maxRuns holds a solid layer of 600 by 600 mm.
	maxRuns = 2048
)

// strand is a short length of unsupported bead, with its cell's totals when it was laid.
type strand struct {
	tile                           *tile
	x, y                           float32
	lengthMM                       float32
	metMM, metExcessK              float32 // as in source
	beadK, anchor                  float32
	hotS, reheats, aboveMM, faceKS float32
	ownHotS                        float32 // what its own layer caused
	index                          uint8
}

// run is some strands that were laid one after another, with the box around them.
type run struct {
	strands []strand
	box     geom.Box
}

// strandMM returns the most that one record stands for. A busy layer needs fewer for a good mean.
func (f *Field) strandMM() float64 {
	const runsPerDoubling, mostDoublings = 64, 3
	return float64(int(2) << min(len(f.runs)/runsPerDoubling, mostDoublings))
}

func (f *Field) record(s *source, at geom.Point, lengthMM, metMM, metExcessK float64) {
	tileX, tileY, i := locate(f.cellAt(at))
	t := f.tiles.find(tileX, tileY)
	if t == nil {
		return
	}
	var open *run
	if len(f.runs) > 0 {
		open = f.runs[len(f.runs)-1]
		// Short moves share a record.
		r := &open.strands[len(open.strands)-1]
		if mostMM := f.strandMM(); float64(r.lengthMM)+lengthMM < mostMM && math.Abs(float64(r.x)-at.X)+math.Abs(float64(r.y)-at.Y) < mostMM {
			r.lengthMM, r.metMM, r.metExcessK = r.lengthMM+float32(lengthMM), r.metMM+float32(metMM), r.metExcessK+float32(metExcessK)
			return
		}
	}
	if open == nil || len(open.strands) == runStrands {
		if len(f.runs) == maxRuns {
			f.tiles.full = true
			return
		}
		open = &run{make([]strand, 0, runStrands), geom.Box{Min: at, Max: at}}
		f.runs = append(f.runs, open)
	}
	c := &t.cells[i]
	open.box.Grow(at)
	open.strands = append(open.strands, strand{
		tile: t, index: uint8(i), x: float32(at.X), y: float32(at.Y),
		lengthMM: float32(lengthMM), metMM: float32(metMM), metExcessK: float32(metExcessK),
		beadK: float32(s.excessK), anchor: float32(Anchor(s.AnchorMM)),
		hotS: c.hotS, reheats: c.reheats, aboveMM: c.aboveMM, faceKS: c.faceKS,
	})
}

// Layer is the unsupported strands of one layer.
type Layer struct {
	field  *Field
	runs   []*run
	number int
}

// Patch is a set of strands whose heat history goes on while layers are laid above.
type Patch struct {
	field   *Field
	strands []*strand
	layer   int
}

// Claim returns the strands laid since the last call. Call it when a layer ends, before NextLayer.
func (f *Field) Claim() Layer {
	l := Layer{f, f.runs, f.layer}
	f.runs = nil
	for _, run := range l.runs {
		for i := range run.strands {
			r := &run.strands[i]
			r.ownHotS = float32(r.tile.hotS(int(r.index), f.far.sum)) - r.hotS
		}
	}
	return l
}

// Select returns the strands that lie in a shape, which the box holds.
func (l *Layer) Select(box geom.Box, contains func(x, y float64) bool) Patch {
	p := Patch{field: l.field, layer: l.number}
	for _, run := range l.runs {
		if !run.box.Overlaps(box) {
			continue
		}
		for i := range run.strands {
			if r := &run.strands[i]; contains(float64(r.x), float64(r.y)) {
				p.strands = append(p.strands, r)
			}
		}
	}
	return p
}

// All returns every strand.
func (l *Layer) All() Patch {
	return l.Select(geom.NewBox(-math.MaxFloat64, -math.MaxFloat64, math.MaxFloat64, math.MaxFloat64), func(_, _ float64) bool { return true })
}

// Observe claims the strands laid so far, and measures them.
func (f *Field) Observe() Observables {
	l := f.Claim()
	p := l.All()
	return p.Observe()
}

// Observe measures the patch as if nothing more were laid on it. Call it for
// the last time before the NextLayer that buries it.
func (p *Patch) Observe() Observables {
	var o Observables
	var softMMS float64 // length by the time that it has been soft so far
	for _, r := range p.strands {
		c, lengthMM := &r.tile.cells[r.index], float64(r.lengthMM)
		metK := float64(r.metExcessK) / max(float64(r.metMM), loneShare*lengthMM)
		hotS := float32(r.tile.hotS(int(r.index), p.field.far.sum)) - r.hotS
		o.LengthMM += lengthMM
		o.GradientKMM += lengthMM * Gradient(float64(r.beadK), metK, float64(r.anchor))
		o.Anchor += lengthMM * float64(r.anchor)
		o.HotS += lengthMM * float64(hotS)
		o.HotAboveS += lengthMM * float64(hotS-r.ownHotS)
		o.FaceK += lengthMM * float64(c.faceKS-r.faceKS)
		softMMS += lengthMM * float64(c.hotS-r.hotS)
		o.Reheat += lengthMM * float64(c.reheats-r.reheats)
		o.AboveMM += lengthMM * float64(c.aboveMM-r.aboveMM)
	}
	if o.LengthMM == 0 {
		return o
	}
	for _, sum := range []*float64{&o.GradientKMM, &o.Anchor, &o.HotS, &o.HotAboveS, &o.Reheat, &o.AboveMM} {
		*sum = max(*sum/o.LengthMM, 0)
	}
	o.FaceK /= max(softMMS, 1e-9)
	o.LayersAbove = float64(p.field.layer - p.layer)
	o.Reheat = min(o.Reheat/max(o.LayersAbove, 1), 1)
	return o
}
