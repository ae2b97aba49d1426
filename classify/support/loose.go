package support

import (
	"slices"

	"gproxy/classify/raster"
)

// looseParts follows the parts that start in the air, up to where they join one that stands.
type looseParts struct {
	layers []looseLayer

	standing, doubtful, scratch plane
}

// A looseLayer is the loose cells of a layer, and a rim of one more.
type looseLayer struct {
	number int
	cells  *plane
}

func (p *looseParts) in(number int) *plane {
	if at := slices.IndexFunc(p.layers, func(l looseLayer) bool { return l.number == number }); at >= 0 {
		return p.layers[at].cells
	}
	return nil
}

// follow takes a layer that has ended. A piece of it is loose if nothing that
// stands lies under it, and it either hangs or lies on a loose piece.
func (p *looseParts) follow(top *layer, g *ground) {
	p.layers = slices.DeleteFunc(p.layers, func(l looseLayer) bool {
		return !slices.ContainsFunc(g.layers, func(below *layer) bool { return below.number == l.number })
	})
	whole := top.extent.union(g.outline.extent)
	if g.blind || len(top.hung) == 0 && len(p.layers) == 0 || whole.tooWide() {
		return
	}
	p.drawBelow(whole, g.layers)
	p.doubtful.draw(top, hangingCells)
	p.doubtful.AndNot(&p.standing.Mask)
	if p.doubtful.Empty() {
		return // as on any slope
	}
	pieces := new(plane)
	pieces.reset(whole)
	pieces.draw(top, allCells)
	pieces.Grow(1)
	pieces.TakeTouching(nil, &p.standing.Mask)
	p.scratch.copy(pieces, false)
	p.scratch.TakeTouching(nil, &p.doubtful.Mask)
	pieces.AndNot(&p.scratch.Mask)
	if !pieces.Empty() {
		p.layers = append(p.layers, looseLayer{top.number, pieces})
	}
}

// drawBelow draws what stands in some layers, and as doubtful what is near their loose parts.
func (p *looseParts) drawBelow(whole extent, layers []*layer) {
	p.standing.reset(whole)
	p.doubtful.reset(whole)
	for _, l := range layers {
		cells := p.in(l.number)
		if cells == nil {
			p.standing.draw(l, allCells)
			continue
		}
		loose := raster.NewMask(p.standing.Grid)
		loose.Sample(&cells.Mask)
		p.scratch.reset(whole)
		p.scratch.draw(l, allCells)
		p.scratch.AndNot(loose)
		p.standing.Or(&p.scratch.Mask)
		loose.Grow(closingCells)
		p.doubtful.Or(loose)
	}
	p.standing.Grow(1)
}
