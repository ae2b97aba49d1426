package support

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
	doubt    plane // the air, a rim of one cell and what is beside an overhang, where only the strands can tell
	cavity   plane // the air that the part encloses
	near     plane // within reach of material

	rest, seeds, joined plane // scratch
	runs                []raster.Run
}

func (o *outline) draw(layers []*layer, contact int) {
	o.drawn = true
	// The plane's margin lets the outside run all the way round.
	o.material.reset(o.extent)
	for _, l := range layers {
		o.material.draw(l, allCells)
	}
	o.near.copy(&o.material, false)
	o.near.Grow(closingCells)
	o.air.copy(&o.near, true)
	o.air.Invert()
	o.cavity.copy(&o.air, false)
	o.runs = o.cavity.Drop(o.runs, 0, 0)
	if !o.cavity.Empty() {
		o.air.AndNot(&o.cavity.Mask)
		o.keepCavities(layers)
	}
	o.air.Grow(closingCells)
	o.doubt.copy(&o.air, true)
	for _, l := range layers[:contact] {
		if l.hasSteep {
			o.seeds.reset(o.extent)
			o.seeds.draw(l, steepCells)
			o.seeds.Grow(2)
			o.doubt.Or(&o.seeds.Mask)
		}
	}
	o.doubt.Grow(1)
}

// keepCavities reduces o.cavity from all enclosed voids to those that are roomy
// and have only walls round them, and adds those to the air.
func (o *outline) keepCavities(layers []*layer) {
	o.seeds.copy(&o.cavity, false)
	o.seeds.Shrink(cavityCells - closingCells)
	o.keepTouching(&o.cavity, &o.seeds)
	if o.cavity.Empty() {
		return
	}
	// Walls are loops. An open path that borders a void is infill or a support structure.
	o.seeds.reset(o.extent)
	for _, l := range layers {
		o.seeds.draw(l, openCells)
	}
	o.seeds.Grow(closingCells + 1)
	o.runs = o.cavity.TakeTouching(o.runs, &o.seeds.Mask)
	if o.cavity.Empty() {
		return
	}
	// A loop that stands free inside the part is concentric infill.
	o.seeds.copy(&o.air, false)
	o.seeds.Grow(1)
	o.joined.copy(&o.near, false)
	o.keepTouching(&o.joined, &o.seeds)
	o.joined.Grow(1)
	o.keepTouching(&o.cavity, &o.joined)

	o.air.Or(&o.cavity.Mask)
	o.cavity.Grow(closingCells + 1)
}

// keepTouching removes the components of m that have no cell in seeds.
func (o *outline) keepTouching(m, seeds *plane) {
	o.rest.copy(m, false)
	o.runs = o.rest.TakeTouching(o.runs, &seeds.Mask)
	m.AndNot(&o.rest.Mask)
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
