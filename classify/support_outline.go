package classify

import "gproxy/classify/raster"

// Radii, in coarse cells.
const (
	closingCells = 4  // gaps up to twice this are closed: any bead spans 3 mm
	cavityCells  = 10 // an enclosed void with less room than this is solid
	nearCells    = 8  // covers propMM
)

// outline divides the plan of the layers below into solid and air. The solid
// takes in narrow gaps, small holes and the voids of infill, however wide.
type outline struct {
	drawn, hasNear bool
	extent         extent

	material plane // cells that a centreline crosses
	air      plane // outside the part, or in a cavity
	doubt    plane // the air and a rim of one cell, where only the strands can tell
	cavity   plane // the air that the part encloses
	near     plane // within reach of material

	rest, seeds plane
	runs        []raster.Run
}

func (o *outline) draw(layers []*layer) {
	o.drawn = true
	// The plane's margin lets the outside run all the way round.
	o.material.reset(o.extent)
	for _, l := range layers {
		for n := range l.tiles {
			o.material.setTile(l.tiles[n].at, l.tiles[n].cells)
		}
	}
	o.near.copy(&o.material, false)
	o.near.Grow(closingCells)
	o.air.copy(&o.near, true)
	o.air.Invert()
	o.cavity.copy(&o.air, false)
	o.runs = o.cavity.Take(o.runs[:0], 0, 0)
	if !o.cavity.Empty() {
		o.air.AndNot(&o.cavity.Mask)
		o.keepCavities(layers)
	}
	o.air.Grow(closingCells)
	o.doubt.copy(&o.air, true)
	o.doubt.Grow(1)
}

// keepCavities reduces o.cavity from all enclosed voids to those that are roomy
// and have only walls round them, and adds those to the air. Walls are loops;
// an open path that borders a void is infill or a support structure.
func (o *outline) keepCavities(layers []*layer) {
	o.rest.copy(&o.cavity, false)
	o.rest.Shrink(cavityCells - closingCells)
	if o.rest.Empty() {
		o.cavity.copy(&o.rest, false)
		return
	}
	o.seeds.reset(o.extent)
	for _, l := range layers {
		for n := range l.tiles {
			o.seeds.setTile(l.tiles[n].at, l.tiles[n].cells&^l.tiles[n].loops)
		}
	}
	o.seeds.Grow(closingCells + 1)
	o.runs = o.cavity.TakeTouching(o.runs, &o.seeds.Mask)
	o.seeds.copy(&o.cavity, false)
	o.runs = o.seeds.TakeTouching(o.runs, &o.rest.Mask)
	o.cavity.AndNot(&o.seeds.Mask)
	o.air.Or(&o.cavity.Mask)
}

// isNear reports whether material may lie within propMM of a point.
func (o *outline) isNear(p vec) bool {
	if !o.hasNear {
		o.hasNear = true
		o.near.Grow(nearCells - closingCells)
	}
	return o.near.has(p)
}

// nextDoubt returns the first of the samples from n to last that is in doubt, or last+1.
func (o *outline) nextDoubt(from, step vec, n, last int) int {
	for ; n <= last; n++ {
		if o.doubt.has(from.add(step.scale(float32(n)))) {
			break
		}
	}
	return n
}
