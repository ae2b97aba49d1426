package support

import "slices"

// looseParts follows the parts that start in the air, up to where they join one that stands.
type looseParts []looseLayer

// A looseLayer is the loose cells of a layer, and a rim of one more.
type looseLayer struct {
	number int
	cells  *plane
}

func (p looseParts) in(number int) *plane {
	if at := slices.IndexFunc(p, func(l looseLayer) bool { return l.number == number }); at >= 0 {
		return p[at].cells
	}
	return nil
}

// follow takes a layer that has ended. A piece of it is loose if nothing that
// stands lies under it, and it either hangs or lies on a loose piece.
func (p *looseParts) follow(top *layer, g *ground) {
	*p = slices.DeleteFunc(*p, func(l looseLayer) bool {
		return !slices.ContainsFunc(g.layers, func(below *layer) bool { return below.number == l.number })
	})
	if g.blind || len(top.hung) == 0 && len(*p) == 0 {
		return
	}
	whole := top.extent.union(g.outline.extent)
	if whole.tooWide() {
		return
	}
	drawn := func(l *layer, cells func(*tile) uint64) *plane {
		m := new(plane)
		m.reset(whole)
		for n := range l.tiles {
			m.setTile(l.tiles[n].at, cells(&l.tiles[n]))
		}
		return m
	}
	all := func(t *tile) uint64 { return t.cells }
	pieces, doubtful := drawn(top, all), drawn(top, func(t *tile) uint64 { return t.hanging })
	pieces.Grow(1)
	var loose plane
	for _, l := range g.layers {
		standing := drawn(l, all)
		if cells := p.in(l.number); cells != nil {
			loose.reset(whole)
			loose.Sample(&cells.Mask)
			standing.AndNot(&loose.Mask)
			loose.Grow(closingCells)
			doubtful.Or(&loose.Mask)
		}
		standing.Grow(1)
		pieces.TakeTouching(nil, &standing.Mask)
	}
	loose.copy(pieces, false)
	loose.TakeTouching(nil, &doubtful.Mask)
	pieces.AndNot(&loose.Mask)
	if !pieces.Empty() {
		*p = append(*p, looseLayer{top.number, pieces})
	}
}
