package support

import "unsafe"

// A layer keeps its beads twice: as exact strands, and as the coarse cells
// that their centrelines cross. Cells come in tiles of 8 by 8, and each tile
// lists its strands, so cost follows the plastic and not the size of the bed.
const (
	cellMM     = 0.4
	originCell = 1 << 15 // the cell at 0 mm, so that every cell of the world is positive
	slotsWide  = 256     // tiles, after which a layer's directory wraps

	// A layer past one of these limits is partial.
	maxLayerMM = 800
	maxStrands = 250_000
	maxLinks   = 600_000
	maxInTile  = 2_000 // bounds every search

	seamMM = 1 // a path that ends this close to its start is a loop
	// bendMM is how far a strand may stray from the moves that it joins. It is taken to be that much wider, so a round 45° wall is held.
	bendMM = 0.012
)

type cell struct{ i, j int32 }

func cellAt(p vec) cell {
	return cell{int32(p.x*(1/cellMM) + originCell), int32(p.y*(1/cellMM) + originCell)}
}

func (c cell) tile() cell  { return cell{c.i >> 3, c.j >> 3} }
func (c cell) bit() uint64 { return 1 << (c.j&7<<3 | c.i&7) }

// extent is a box of tiles, with both corners inside it.
type extent struct{ low, high cell }

func (e extent) union(o extent) extent {
	return extent{cell{min(e.low.i, o.low.i), min(e.low.j, o.low.j)}, cell{max(e.high.i, o.high.i), max(e.high.j, o.high.j)}}
}

func (e extent) tooWide() bool {
	return max(e.high.i-e.low.i, e.high.j-e.low.j) > maxLayerMM/(8*cellMM)
}

// strand is a straight piece of bead.
type strand struct {
	from, along vec
	halfMM      float32
	odometerMM  float32 // at its start
}

// toward returns the way from the strand's nearest point to p, and how far along that point is, from 0 to 1.
func (s *strand) toward(p vec) (vec, float32) {
	d := p.sub(s.from)
	t, whole := d.dot(s.along), s.along.square()
	switch {
	case t <= 0:
		return d, 0
	case t >= whole:
		return d.sub(s.along), 1
	}
	t /= whole
	return d.sub(s.along.scale(t)), t
}

// covers reports whether a point lies on the bead.
func (s *strand) covers(p vec) bool {
	away, _ := s.toward(p)
	return away.square() <= s.halfMM*s.halfMM
}

type tile struct {
	at      cell
	head    int32  // its newest link, or -1
	count   int32  // of its links
	cells   uint64 // crossed by any centreline
	fresh   uint64 // by the path that is being laid
	loops   uint64 // by paths that closed, as walls do
	hanging uint64 // by stretches without support
	steep   uint64 // by those of them that are more than a corner
}

// link puts a strand on a tile's list.
type link struct{ strand, next int32 }

type layer struct {
	number   int // counted from the job's first
	z        float64
	riseMM   float64 // over the next layer down
	beadMM   float64 // the width of its first bead
	dropped  bool    // it is well below the layer before, so what it rests on may be forgotten
	spiral   bool    // it began with a rising move
	oversize bool    // wider than maxLayerMM
	partial  bool    // some of its beads are missing, so a gap in it proves nothing
	hasLoops bool
	hasSteep bool
	hasLedge bool // a cantilever reaches into a cavity, which is therefore not being sealed
	guesses  int  // how many more times a strand may be guessed to be a bridge

	strands []strand
	links   []link
	tiles   []tile
	slots   *[slotsWide * slotsWide]uint16 // index into tiles; never cleared, since a tile knows where it is
	extent  extent
	hung    []hungStretch

	odometerMM float32
	bentMM     float32 // how far the path may stray from the newest strand
	pathStart  vec
	pathEnd    vec
	pathLapped bool // it has come back over its start, as a scarf seam does
	pathTiles  []uint16
}

func newLayer() *layer { return &layer{slots: new([slotsWide * slotsWide]uint16)} }

// empty keeps the layer's memory, with room for a little more than the one before:
// a list that grows step by step leaves four times its size behind.
func (l *layer) empty(before *layer) {
	if l.strands == nil { // not for a spare layer, since the one after waves has far fewer strands
		l.strands = roomFor(nil, before.strands)
	}
	*l = layer{
		strands: l.strands[:0], links: roomFor(l.links, before.links), tiles: roomFor(l.tiles, before.tiles),
		slots: l.slots, hung: l.hung[:0], pathTiles: l.pathTiles[:0],
	}
}

func roomFor[T any](list, like []T) []T {
	if cap(list) >= len(like) {
		return list[:0]
	}
	return make([]T, 0, len(like)+len(like)/16)
}

// pitchMM returns the thickness of the layer's beads, or 0 in a spiral, whose rise is not its pitch.
func (l *layer) pitchMM() float32 {
	if l.spiral {
		return 0
	}
	return float32(l.riseMM)
}

func (l *layer) bytes() int {
	return cap(l.strands)*int(unsafe.Sizeof(strand{})) + cap(l.links)*int(unsafe.Sizeof(link{})) +
		cap(l.tiles)*int(unsafe.Sizeof(tile{})) + cap(l.hung)*int(unsafe.Sizeof(hungStretch{}))
}

func slotOf(at cell) uint16 { return uint16(at.j&(slotsWide-1)*slotsWide + at.i&(slotsWide-1)) }

// find returns a tile, or nil if nothing crosses it.
func (l *layer) find(at cell) *tile {
	if n := int(l.slots[slotOf(at)]); n < len(l.tiles) && l.tiles[n].at == at {
		return &l.tiles[n]
	}
	return nil
}

// create adds a tile, or returns nil if the layer would grow too wide.
func (l *layer) create(at cell) *tile {
	grown := extent{at, at}
	if len(l.tiles) > 0 {
		grown = grown.union(l.extent)
	}
	if grown.tooWide() {
		l.oversize = true
		return nil
	}
	l.extent, l.slots[slotOf(at)] = grown, uint16(len(l.tiles))
	l.tiles = append(l.tiles, tile{at: at, head: -1})
	return &l.tiles[len(l.tiles)-1]
}

// lay adds a move by its evenly spaced corners, and reports whether it fitted.
func (l *layer) lay(corners []vec, halfMM, lengthMM float32) bool {
	if corners[0] != l.pathEnd || len(l.strands) == 0 {
		l.endPath()
		l.pathStart, l.pathLapped, l.bentMM = corners[0], false, never
		l.odometerMM += ownTrailMM
	}
	l.pathEnd = corners[len(corners)-1]
	l.pathLapped = l.pathLapped || l.pathEnd == l.pathStart
	pieceMM := lengthMM
	if len(corners) > 2 {
		pieceMM /= float32(len(corners) - 1)
	}
	for n, to := range corners[1:] {
		from := corners[n]
		if len(l.strands) >= maxStrands || len(l.links) >= maxLinks {
			l.partial = true
			return false
		}
		extended := l.extend(to, halfMM)
		if !extended {
			l.strands, l.bentMM = append(l.strands, strand{from, to.sub(from), halfMM, l.odometerMM}), 0
		}
		l.odometerMM += pieceMM
		fitted := l.draw(from, to)
		if !fitted {
			l.partial = true
			return false
		}
	}
	return true
}

// extend stretches the newest strand to a point, if it then still follows the
// path. A plate of finely divided curves takes half the memory for it.
func (l *layer) extend(to vec, halfMM float32) bool {
	if l.bentMM > bendMM {
		return false
	}
	s := &l.strands[len(l.strands)-1]
	along := to.sub(s.from)
	bend, roomMM := s.along.cross(along), bendMM-l.bentMM
	if bend*bend >= roomMM*roomMM*along.square() || along.dot(s.along) <= s.along.square() || max(halfMM-s.halfMM, s.halfMM-halfMM) > 2*bendMM {
		return false
	}
	s.along, l.bentMM = along, l.bentMM+max(bend, -bend)/along.norm()
	return true
}

// draw marks the cells of the newest piece of strand, in steps of at most one cell each way, and reports whether it fitted.
func (l *layer) draw(from, to vec) bool {
	// Positions are in cells from the start's tile, with 16 bits of fraction.
	const one = 1 << 16
	base := cellAt(from).tile()
	corner := vec{float32(base.i<<3-originCell) * cellMM, float32(base.j<<3-originCell) * cellMM}
	start, way := from.sub(corner).scale(one/cellMM), to.sub(from).scale(one/cellMM)
	x, y, dx, dy := int32(start.x), int32(start.y), int32(way.x), int32(way.y)
	steps := max(dx, -dx, dy, -dy)>>16 + 1
	if steps > 1 {
		dx, dy = dx/steps, dy/steps
	}
	for steps >= 0 {
		i, j := x>>19, y>>19
		var cells uint64
		for ; steps >= 0 && x>>19 == i && y>>19 == j; steps-- {
			cells |= 1 << (y>>13&56 | x>>16&7)
			x, y = x+dx, y+dy
		}
		at := cell{base.i + i, base.j + j}
		t := l.find(at)
		if t == nil {
			t = l.create(at)
		}
		if t == nil || t.count == maxInTile {
			return false
		}
		if t.fresh == 0 {
			l.pathTiles = append(l.pathTiles, l.slots[slotOf(at)])
		}
		if newest := int32(len(l.strands) - 1); t.head < 0 || l.links[t.head].strand != newest {
			l.links = append(l.links, link{newest, t.head})
			t.head, t.count = int32(len(l.links)-1), t.count+1
		}
		t.cells, t.fresh = t.cells|cells, t.fresh|cells
	}
	return true
}

func (l *layer) endPath() {
	closed := len(l.pathTiles) > 0 && (l.pathLapped || l.pathEnd.sub(l.pathStart).square() <= seamMM*seamMM)
	for _, n := range l.pathTiles {
		t := &l.tiles[n]
		if closed {
			t.loops |= t.fresh
		}
		t.fresh = 0
	}
	l.hasLoops, l.pathTiles = l.hasLoops || closed, l.pathTiles[:0]
}

// inLoop reports whether a strand belongs to a path that closed.
func (l *layer) inLoop(index int32) bool { return l.loopAt(l.strands[index].from) }

// loopAt reports whether a path that closed passes a point.
func (l *layer) loopAt(p vec) bool {
	at := cellAt(p)
	t := l.find(at.tile())
	return t != nil && t.loops&at.bit() != 0
}
