package thermal

import (
	"math"
	"math/bits"

	"gonum.org/v1/gonum/floats"

	"gproxy/classify/raster"
	"gproxy/geom"
)

// A tile is 8 by 8 cells, so that a set of its cells is one word.
const (
	tileShift = 3
	tileSide  = 1 << tileShift
	tileCells = tileSide * tileSide
)

// The sides of a tile. Opposite sides differ in bit 1.
const (
	east = iota
	north
	west
	south
)

var sideCells = [4]uint64{east: 0x8080808080808080, north: 0xff << 56, west: 0x0101010101010101, south: 0xff}

// tile is most of a full bed's memory, and fits the allocator's class of 3,456 bytes.
type tile struct {
	x, y       int
	next       *tile // in the same bucket
	neighbours [4]*tile
	flow       *flow // nil while it sleeps

	plastic    uint64   // the cells that hold any
	overhang   uint64   // those whose plastic was laid as an Overhang
	soft       uint64   // those that were above softK at the last step
	touched    uint64   // those that have had a bead at lastZMM
	polymer    *Polymer // of the last unsupported bead, like softK
	softK      float64
	spreadPerS float64 // its diffusivity over a cell's area, which turns a capacity into a conductance
	lastZMM    float64 // of the last bead
	topZMM     float64 // of the highest unsupported bead
	stale      bool    // eastWK and northWK are out of date
	jet        jetDose
	slept      instant

	excessK [tileCells]float64 // over the air
	cells   [tileCells]cell
}

// flow is what only a tile that is awake needs. Most of a full plate is asleep.
type flow struct {
	eastWK, northWK [tileCells]float64 // to the next cell in the tile
	gainW           [tileCells]float64 // by conduction, in this step
	faceK           [tileCells]float32 // Δ in the equation, which is 0 in a cell that has set
}

// cell is what conduction does not need to run through as a vector.
type cell struct {
	capacityJK float32
	coverMM2   float32 // the underside's area
	anchorPerS float32 // r in the equation
	baseZMM    float32
	aboveMM    float32 // the thickness that later layers have added
	hotS       float32
	reheats    float32 // how many times later layers have softened it
	faceKS     float32 // the integral of Δ while the cell is soft and the top is the cooler
	// Where those totals stood when the underside was laid.
	laidHotS, laidReheats float32
}

// jetDose is the time that a tile has had under the fan's jet since it was last
// cooled, as seconds at full strength at its corners, the middles of its sides and its centre.
type jetDose [3][3]float32

// add counts time with the nozzle at a place, measured from the tile's low corner.
func (j *jetDose) add(x, y, sideMM, seconds float64) {
	const perRadiusSq = 1.0 / (jetRadiusMM * jetRadiusMM)
	fade := func(mm float64) float32 { return float32(mm * mm * perRadiusSq * seconds) }
	west, middle, east := fade(x), fade(x-sideMM/2), fade(x-sideMM)
	for row := range j {
		left := float32(seconds) - fade(y-float64(row)*sideMM/2)
		j[row][0] += max(left-west, 0)
		j[row][1] += max(left-middle, 0)
		j[row][2] += max(left-east, 0)
	}
}

// cells returns each cell's dose, from the four points round it.
func (j *jetDose) cells(doses *[tileCells]float32) {
	const half = tileSide / 2
	for y := range tileSide {
		low, high, v := &j[y/half], &j[y/half+1], (float32(y%half)+0.5)/half
		row := (*[tileSide]float32)(doses[y*tileSide:])
		west, middle, east := low[0]+v*(high[0]-low[0]), low[1]+v*(high[1]-low[1]), low[2]+v*(high[2]-low[2])
		for x, u := range [half]float32{0.125, 0.375, 0.625, 0.875} {
			row[x], row[x+half] = west+u*(middle-west), middle+u*(east-middle)
		}
	}
}

// touch notes a bead in a cell, and reports whether it is the cell's first at that height.
func (t *tile) touch(i int, zMM float64) (first bool) {
	if math.Abs(zMM-t.lastZMM) > sameLayerMM {
		t.touched, t.lastZMM = 0, zMM
	}
	first = t.touched&(1<<i) == 0
	t.touched |= 1 << i
	return first
}

// extend adds to the underside. Several strands, and on a slope several layers,
// share a cell, so what it records of their laying is a mean over them.
func (c *cell) extend(coverMM2, cellMM2, zMM float32) {
	share := coverMM2 / (c.coverMM2 + coverMM2)
	c.baseZMM += share * (zMM - c.baseZMM)
	c.laidHotS += share * (c.hotS - c.laidHotS)
	c.laidReheats += share * (c.reheats - c.laidReheats)
	c.coverMM2 = min(c.coverMM2+coverMM2, cellMM2)
}

// conductWithin starts gainW with the flux between the tile's own cells.
func (t *tile) conductWithin(scratch *[tileCells]float64) {
	if t.stale {
		t.joinCells()
	}
	first, end := bits.TrailingZeros64(t.plastic), bits.Len64(t.plastic)
	t.conductAlong(first, end, 1, &t.flow.eastWK, scratch)
	t.conductAlong(first, end, tileSide, &t.flow.northWK, scratch)
}

func (t *tile) conductAlong(first, end, stride int, linksWK, scratch *[tileCells]float64) {
	if end-stride <= first {
		return
	}
	fluxW := floats.SubTo(scratch[first:end-stride], t.excessK[first+stride:end], t.excessK[first:end-stride])
	floats.Mul(fluxW, linksWK[first:end-stride])
	floats.Add(t.flow.gainW[first:end-stride], fluxW)
	floats.Sub(t.flow.gainW[first+stride:end], fluxW)
}

// conductanceWK returns k·d for a cell. Between two the thinner one
// counts, which keeps the step stable however little plastic a cell holds.
func (t *tile) conductanceWK(i int) float64 { return float64(t.cells[i].capacityJK) * t.spreadPerS }

func (t *tile) joinCells() {
	for rest := t.plastic; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest) % tileCells
		if i%tileSide < tileSide-1 {
			t.flow.eastWK[i] = min(t.conductanceWK(i), t.conductanceWK(i+1))
		}
		if i < tileCells-tileSide {
			t.flow.northWK[i] = min(t.conductanceWK(i), t.conductanceWK(i+tileSide))
		}
	}
	t.stale = false
}

// conductAcross adds the flux over the east and north sides.
func (t *tile) conductAcross() {
	for side, back := range [...]int{east: tileSide - 1, north: tileCells - tileSide} {
		other := t.neighbours[side]
		if other == nil || other.flow == nil {
			continue
		}
		for joined := t.plastic & sideCells[side] & (other.plastic << back); joined != 0; joined &= joined - 1 {
			i := bits.TrailingZeros64(joined) % tileCells
			j := (i - back) & (tileCells - 1)
			fluxW := min(t.conductanceWK(i), other.conductanceWK(j)) * (other.excessK[j] - t.excessK[i])
			t.flow.gainW[i] += fluxW
			other.flow.gainW[j] -= fluxW
		}
	}
}

// cool applies gainW for conductS, then the losses to the air and the anchor,
// which are exact for a step of any length.
func (t *tile) cool(step instant, jet faces, flow *flow, conductS float64) {
	t.soft = 0
	var dosesS [tileCells]float32
	if t.jet != (jetDose{}) {
		t.jet.cells(&dosesS)
	}
	perCapacity, conductWMMK := 1/t.polymer.capacityJMM3K(), t.polymer.conductWMMK()
	for rest := t.plastic; rest != 0; rest &= rest - 1 {
		i := bits.TrailingZeros64(rest) % tileCells
		c, elapsed := &t.cells[i], instant{step.seconds, step.airJMM2K.plus(jet, float64(dosesS[i]))}
		perJK := 1 / float64(c.capacityJK)
		beforeK := t.excessK[i]
		conductedK, folds := beforeK+flow.gainW[i]*conductS*perJK, c.folds(elapsed, perJK)
		afterK := conductedK * decay(folds)
		t.excessK[i], flow.gainW[i] = afterK, 0
		if afterK > t.softK {
			t.soft |= 1 << i
		}
		var softS float64
		switch {
		case afterK > t.softK && beforeK > t.softK:
			softS = elapsed.seconds
		case afterK > t.softK:
			softS = elapsed.seconds * (afterK - t.softK) / (afterK - beforeK)
		case beforeK > t.softK:
			softS = elapsed.seconds * math.Log(beforeK/t.softK) / (math.Log(beforeK/conductedK) + folds)
		}
		if softS <= 0 {
			flow.faceK[i] = 0
			continue
		}
		c.hotS += float32(softS)
		thickMM := min(float64(c.capacityJK/c.coverMM2)*perCapacity, maxWidthMM)
		steadyK := steadyFaceK((beforeK+afterK)/2, elapsed.airJMM2K.skew/elapsed.seconds, thickMM, conductWMMK)
		c.settleFaces(&flow.faceK[i], steadyK, math.Pi*math.Pi*conductWMMK*perCapacity/(thickMM*thickMM)*elapsed.seconds, softS)
	}
	t.jet = jetDose{}
}

// settleFaces moves Δ towards its steady value by so many folds, and counts it for the time that the cell was soft.
func (c *cell) settleFaces(faceK *float32, steadyK, folds, softS float64) {
	offK := float64(*faceK) - steadyK
	left := 1 / (1 + folds*(1+folds/2)) // exp(-folds), near enough
	*faceK = float32(steadyK + offK*left)
	c.faceKS += float32(softS * max(steadyK+offK*(1-left)/folds, 0))
}

// hotS returns how long a cell will have been soft if nothing more is laid on it.
func (t *tile) hotS(i int, airWMM2K float64) float64 {
	return float64(t.cells[i].hotS) + t.settingS(i, airWMM2K)
}

// settingS returns how much of that is still to come.
func (t *tile) settingS(i int, airWMM2K float64) float64 {
	c := &t.cells[i]
	if t.flow == nil || t.excessK[i] <= t.softK {
		return 0
	}
	return math.Log(t.excessK[i]/t.softK) / c.folds(instant{1, faces{sum: airWMM2K}}, 1/float64(c.capacityJK))
}

// folds returns by how many factors of e the air and the anchor cool the cell.
func (c *cell) folds(elapsed instant, perJK float64) float64 {
	return elapsed.airJMM2K.sum*float64(c.coverMM2)*perJK + elapsed.seconds*float64(c.anchorPerS)
}

// decay is exp(-x), by its series where that is good to six figures.
func decay(x float64) float64 {
	if x > 0.3 {
		return math.Exp(-x)
	}
	return 1 - x*(1-x*(1.0/2-x*(1.0/6-x*(1.0/24-x*(1.0/120)))))
}

const (
	bucketShift = 6
	// maxTiles holds a bed of 500 by 500 mm at DefaultCellMM, in 22 MB.
	maxTiles = 6400
)

// tileSet finds tiles by position, on a bed with any origin.
type tileSet struct {
	buckets   *[1 << (2 * bucketShift)]*tile
	all       []*tile
	full      bool
	tileRange // that holds them all
}

// tileRange is a box of tiles, ends included.
type tileRange struct{ minX, minY, maxX, maxY int }

// under returns the part of the range that lies under a box. It may be empty.
func (r tileRange) under(box geom.Box, sideMM float64) tileRange {
	index := func(mm float64) int { return int(math.Floor(mm / sideMM)) }
	return tileRange{max(index(box.Min.X), r.minX), max(index(box.Min.Y), r.minY), min(index(box.Max.X), r.maxX), min(index(box.Max.Y), r.maxY)}
}

func (s *tileSet) bucket(x, y int) **tile {
	const mask = 1<<bucketShift - 1
	return &s.buckets[(y&mask)<<bucketShift|x&mask]
}

func (s *tileSet) find(x, y int) *tile {
	if s.buckets == nil {
		return nil
	}
	t := *s.bucket(x, y)
	for t != nil && (t.x != x || t.y != y) {
		t = t.next
	}
	return t
}

// hasPlastic reports whether any cell in a box of them holds plastic, ends included.
func (s *tileSet) hasPlastic(lowX, lowY, highX, highY int) bool {
	for y := max(lowY>>tileShift, s.minY); y <= min(highY>>tileShift, s.maxY); y++ {
		for x := max(lowX>>tileShift, s.minX); x <= min(highX>>tileShift, s.maxX); x++ {
			if t := s.find(x, y); t != nil && t.plastic&raster.BlockOf(lowX-x<<tileShift, lowY-y<<tileShift, highX-x<<tileShift, highY-y<<tileShift) != 0 {
				return true
			}
		}
	}
	return false
}

// create returns a new tile, or nil if there is no room.
func (s *tileSet) create(x, y int) *tile {
	if len(s.all) == maxTiles {
		s.full = true
		return nil
	}
	if s.buckets == nil {
		s.buckets = new([1 << (2 * bucketShift)]*tile)
	}
	t := &tile{x: x, y: y}
	for side, step := range [4][2]int{east: {1, 0}, north: {0, 1}, west: {-1, 0}, south: {0, -1}} {
		if other := s.find(x+step[0], y+step[1]); other != nil {
			t.neighbours[side], other.neighbours[side^2] = other, t
		}
	}
	t.next, *s.bucket(x, y) = *s.bucket(x, y), t
	s.list(t)
	return t
}

func (s *tileSet) list(t *tile) {
	if len(s.all) == 0 {
		s.minX, s.minY, s.maxX, s.maxY = t.x, t.y, t.x, t.y
	}
	s.minX, s.minY, s.maxX, s.maxY = min(s.minX, t.x), min(s.minY, t.y), max(s.maxX, t.x), max(s.maxY, t.y)
	s.all = append(s.all, t)
}

func (s *tileSet) keep(wanted func(*tile) bool) {
	before := s.all
	s.all = s.all[:0]
	for _, t := range before {
		if wanted(t) {
			s.list(t)
		} else {
			s.unlink(t)
		}
	}
	clear(before[len(s.all):])
}

func (s *tileSet) unlink(t *tile) {
	at := s.bucket(t.x, t.y)
	for *at != t {
		at = &(*at).next
	}
	*at = t.next
	for side, other := range t.neighbours {
		if other != nil {
			other.neighbours[side^2] = nil
		}
	}
	t.next, t.neighbours, t.flow = nil, [4]*tile{}, nil
}

// locate splits a column and row into a tile's position and an index in it.
func locate(x, y int) (tileX, tileY, index int) {
	return x >> tileShift, y >> tileShift, (y&(tileSide-1))<<tileShift | x&(tileSide-1)
}
