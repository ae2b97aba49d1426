package thermal

import (
	"math"
	"sync"

	"gproxy/geom"
)

// Role is what holds a bead up.
type Role uint8

// The roles.
const (
	Supported Role = iota // it counts only where it reheats an overhang below
	Spared                // it hangs and is modelled, but Over does not report it
	Overhang
)

// Bead is a straight run of plastic.
type Bead struct {
	From, To geom.Point
	ZMM      float64
	AreaMM2  float64 // its cross-section
	Seconds  float64
	NozzleC  float64
	Polymer  *Polymer
	Role     Role
	AnchorMM float64 // how far an unsupported bead is from support
}

// Contact is the state of the overhang that a bead was laid on or beside.
type Contact struct {
	LengthMM float64 // of bead that met any
	ExcessK  float64 // its temperature over the air's; under a supported bead, as the last layer left it

	OverhangMM float64 // of bead that went into an Overhang
	HotS       float64 // how long that will have been soft if nothing more is laid on it
}

const (
	// widthPerDiameter gives a bead's width from its cross-section, between
	// a round strand (1) and one pressed to half its width (1.4).
	widthPerDiameter = 1.25
	// sigmaPerWidth sets the source's standard deviation, and reachSigmas where it is cut.
	sigmaPerWidth = 0.8
	reachSigmas   = 2
	// gridBlur is the variance, in cells squared, that a cell's own width adds.
	gridBlur = 1.0 / 12
	// LeastCover is the share of a cell below which it holds only the faint tail of a bead.
	LeastCover = 0.1
	// softSpread is how far the temperature through a reheated sheet strays from
	// its mean, as a share of the way from the air to softening: the top is hotter than the underside.
	softSpread = 0.8

	maxBeadMM    = 2000 // longer beads, on no real printer, only take time
	maxWidthMM   = 3
	minShare     = 1e-4
	profileSteps = 256
)

// profile is the share of the source that lies to one side of each of
// profileSteps+1 offsets, evenly spaced across it.
var profile = sync.OnceValue(func() *[profileSteps + 1]float64 {
	var shares [profileSteps + 1]float64
	normalCDF := func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }
	tail := normalCDF(-reachSigmas)
	for i := range shares {
		shares[i] = (normalCDF(reachSigmas*(2*float64(i)/profileSteps-1)) - tail) / (1 - 2*tail)
	}
	return &shares
})

// source is a bead on its way into the grid.
type source struct {
	*Bead
	widthMM, sigmaMM, excessK, softK float64
	capacityJMM3K, spreadPerS        float64
	anchorPerS                       float64
	metMM, metExcessK                float64 // sums over what it has met, weighted by length
	overhangMM, hotS                 float64 // likewise
	last                             *tile   // with lastIndex, the latest cell of an overhang on its centre line
	lastIndex                        int
}

// Lay moves the nozzle along a bead, which takes b.Seconds.
func (f *Field) Lay(b *Bead) Contact {
	along := b.To.Sub(b.From)
	lengthMM := along.NormXY()
	if b.Role == Supported && !f.Near(b.From, b.To) || !(lengthMM > 0 && lengthMM < maxBeadMM && b.AreaMM2 > 0) {
		f.Travel(b.From, b.To, b.Seconds)
		return Contact{}
	}
	s := f.newSource(b)
	pieces := max(b.Seconds/f.stepS, min(b.Seconds/jetSampleS, lengthMM/jetRadiusMM*2))
	if b.Role != Supported {
		pieces = max(pieces, lengthMM/f.strandMM())
	}
	count := int(min(pieces, lengthMM/f.cellMM)) + 1
	step, from := along.Scale(1/float64(count)), b.From
	pieceMM := lengthMM / float64(count)
	for range count {
		to, metMM, metExcessK := from.Add(step), s.metMM, s.metExcessK
		f.sweep(&s, from, to, pieceMM)
		f.nozzle = from.Add(step.Scale(0.5))
		if b.Role != Supported {
			f.record(&s, f.nozzle, pieceMM, s.metMM-metMM, s.metExcessK-metExcessK)
		}
		f.pass(b.Seconds / float64(count))
		from = to
	}
	f.rest()
	met := Contact{LengthMM: s.metMM, OverhangMM: s.overhangMM}
	if s.metMM > 0 {
		met.ExcessK = s.metExcessK / s.metMM
	}
	if s.overhangMM > 0 {
		met.HotS = s.hotS/s.overhangMM + s.last.settingS(s.lastIndex, f.far.sum)
	}
	return met
}

func (f *Field) newSource(b *Bead) source {
	s := source{
		Bead:          b,
		widthMM:       min(widthPerDiameter*math.Sqrt(4/math.Pi*b.AreaMM2), maxWidthMM),
		excessK:       max(b.NozzleC-f.air.C, 0),
		softK:         f.air.softK(b.Polymer),
		capacityJMM3K: b.Polymer.capacityJMM3K(),
		spreadPerS:    b.Polymer.DiffusivityMM2S() / (f.cellMM * f.cellMM),
		anchorPerS:    anchorPerS(b.Polymer, b.AnchorMM),
	}
	// The grid blurs the source by itself, so that much variance is taken out of it.
	sigmaMM := sigmaPerWidth * s.widthMM
	s.sigmaMM = math.Sqrt(max(sigmaMM*sigmaMM-gridBlur*f.cellMM*f.cellMM, sigmaMM*sigmaMM/16))
	f.stepS = min(f.stepS, fourier/s.spreadPerS)
	return s
}

// Near reports whether a supported bead comes close enough to an overhang to reheat it.
func (f *Field) Near(from, to geom.Point) bool {
	const reachMM = 1.2 // past that, even a fat bead leaves only a faint tail
	if f.Empty() {
		return false
	}
	// In cells from here on. A long move goes in pieces, whose boxes hold little else.
	perMM := 1 / f.cellMM
	x, y, dx, dy := from.X*perMM, from.Y*perMM, (to.X-from.X)*perMM, (to.Y-from.Y)*perMM
	pieces := int(min(math.Abs(dx), math.Abs(dy), maxBeadMM)/tileSide) + 1
	if pieces > 1 {
		dx, dy = dx/float64(pieces), dy/float64(pieces)
	}
	halfX, halfY := math.Abs(dx)/2+reachMM*perMM, math.Abs(dy)/2+reachMM*perMM
	for x, y = x+dx/2, y+dy/2; pieces > 0; x, y, pieces = x+dx, y+dy, pieces-1 {
		if f.tiles.hasPlastic(int(math.Floor(x-halfX)), int(math.Floor(y-halfY)), int(math.Floor(x+halfX)), int(math.Floor(y+halfY))) {
			return true
		}
	}
	return false
}

// sweep lays a piece of a bead. A Gaussian that moves in a line leaves a
// Gaussian ridge, so it walks the axis that the bead follows most, and shares
// each cell's length of bead among the cells across.
func (f *Field) sweep(s *source, from, to geom.Point, lengthMM float64) {
	perMM := 1 / f.cellMM
	a0, a1, c0, c1 := from.X*perMM, to.X*perMM, from.Y*perMM, to.Y*perMM // along and across, in cells
	steep := math.Abs(c1-c0) > math.Abs(a1-a0)
	if steep {
		a0, a1, c0, c1 = c0, c1, a0, a1
	}
	entry := int(math.Floor(a0)) // this column already holds the start of the bead
	if a1 < a0 {
		a0, a1, c0, c1 = a1, a0, c1, c0
	}
	if a1 == a0 {
		return
	}
	slope, mmPerColumn := (c1-c0)/(a1-a0), lengthMM/(a1-a0)
	reach := reachSigmas * s.sigmaMM * perMM * mmPerColumn * perMM
	shares, stepsPerCell := profile(), profileSteps/(2*reach)
	for column := int(math.Floor(a0)); a0 < a1; column++ {
		end := a1
		if edge := float64(column + 1); edge < end {
			end = edge
		}
		centre, partMM := c0+slope*(end-a0)/2, (end-a0)*mmPerColumn
		for row, before := int(math.Floor(centre-reach)), 0.0; before < 1; row++ {
			upTo := 1.0
			if step := (float64(row+1) - centre + reach) * stepsPerCell; step < profileSteps {
				upTo = shares[int(step)]
			}
			if upTo-before < minShare && upTo < 1 {
				continue
			}
			x, y := column, row
			if steep {
				x, y = row, column
			}
			f.deposit(s, x, y, partMM*(upTo-before), column != entry)
			before = upTo
		}
		a0, c0 = end, c0+slope*(end-a0)
	}
}

// deposit puts a length of bead into one cell. Beside says that what the cell holds is not this bead's own start.
func (f *Field) deposit(s *source, x, y int, lengthMM float64, beside bool) {
	tileX, tileY, i := locate(x, y)
	t, bit := f.tiles.find(tileX, tileY), uint64(1)<<i
	switch {
	case s.Role != Supported && lengthMM >= minShare*minShare:
		t = f.prepare(s, t, tileX, tileY, i)
		if t == nil {
			return
		}
	case s.Role == Supported && t != nil && t.plastic&bit != 0 && Reheats(s.ZMM, float64(t.cells[i].baseZMM)):
		f.wake(t)
	default:
		return
	}
	c, cellMM2 := &t.cells[i], f.cellMM*f.cellMM
	first := t.touch(i, s.ZMM)
	if s.Role == Supported {
		beside = first
	}
	coveredMM := lengthMM * float64(c.coverMM2) / cellMM2
	if beside {
		s.metMM += coveredMM
		s.metExcessK += coveredMM * t.excessK[i]
	}
	if s.Role == Supported {
		s.mix(t, i, lengthMM, coveredMM, cellMM2) // the rest lands beside the overhang
	} else {
		share := s.mix(t, i, lengthMM, lengthMM, cellMM2)
		t.plastic |= bit
		c.extend(float32(lengthMM*s.widthMM), float32(cellMM2), float32(s.ZMM))
		c.anchorPerS += float32(share) * (float32(s.anchorPerS) - c.anchorPerS)
		if s.Role == Overhang && float64(c.coverMM2) > LeastCover*cellMM2 {
			t.overhang |= bit
		}
	}
	if t.overhang&bit != 0 {
		s.overhangMM += lengthMM
		s.hotS += lengthMM * float64(c.hotS-c.laidHotS)
		if s.last == nil || lengthMM > f.cellMM/4 {
			s.last, s.lastIndex = t, i
		}
	}
}

// mix adds keptMM of the lengthMM that crosses a cell to it, and returns its share of the cell's heat capacity.
func (s *source) mix(t *tile, i int, lengthMM, keptMM, cellMM2 float64) float64 {
	c, volumeMM3, beforeK := &t.cells[i], keptMM*s.AreaMM2, t.excessK[i]
	c.capacityJK += float32(volumeMM3 * s.capacityJMM3K)
	share := volumeMM3 * s.capacityJMM3K / float64(c.capacityJK)
	t.excessK[i] += share * (s.excessK - beforeK)
	t.stale = true
	if t.plastic&(1<<i) != 0 && Reheats(s.ZMM, float64(c.baseZMM)) {
		t.flow.faceK[i] -= float32(2 * share * (s.excessK - beforeK))
		c.aboveMM += float32(lengthMM * s.AreaMM2 / cellMM2)
		c.reheats += float32(softness(t.excessK[i]/t.softK) - softness(beforeK/t.softK))
	}
	return share
}

// prepare wakes and readies a cell for an unsupported bead, emptying it of a buried one.
func (f *Field) prepare(s *source, t *tile, tileX, tileY, i int) *tile {
	if t == nil {
		t = f.tiles.create(tileX, tileY)
		if t == nil {
			return nil
		}
	}
	t.softK, t.topZMM, t.polymer, t.spreadPerS = s.softK, s.ZMM, s.Polymer, s.spreadPerS
	f.wake(t)
	c, bit := &t.cells[i], uint64(1)<<i
	if t.plastic&bit == 0 || Buried(s.ZMM, float64(c.baseZMM)) {
		// The totals run on, since strands that were laid here are measured by their rise.
		*c = cell{aboveMM: c.aboveMM, hotS: c.hotS, reheats: c.reheats, faceKS: c.faceKS}
		t.excessK[i], t.flow.faceK[i] = 0, 0
		t.plastic, t.overhang = t.plastic&^bit, t.overhang&^bit
	}
	return t
}

// softness returns the share of a cell that is soft when its mean temperature is this much of the way to softening.
func softness(ratio float64) float64 {
	switch {
	case ratio <= 1-softSpread:
		return 0
	case ratio >= 1+softSpread:
		return 1
	}
	return (ratio - 1 + softSpread) / (2 * softSpread)
}

// Over reports whether a move at zMM would reheat an Overhang.
func (f *Field) Over(from, to geom.Point, zMM float64) bool {
	lengthMM := geom.Distance(from, to)
	if !f.Near(from, to) || lengthMM > maxBeadMM {
		return false
	}
	count := int(lengthMM/f.cellMM) + 1
	for piece := range count {
		tileX, tileY, i := locate(f.cellAt(geom.Segment{A: from, B: to}.At((float64(piece) + 0.5) / float64(count))))
		if t := f.tiles.find(tileX, tileY); t != nil && t.overhang&(1<<i) != 0 && Reheats(zMM, float64(t.cells[i].baseZMM)) {
			return true
		}
	}
	return false
}
