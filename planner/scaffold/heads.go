package scaffold

import (
	"math"
	"slices"

	"gproxy/geom"
)

const (
	// mostHeadMM is the longest line of a roof, which is a bridge.
	mostHeadMM = 11.5
	// Between neighbouring heads is a lane: wide where the strands bridge it, and narrow where they run along it.
	wideLaneMM, narrowLaneMM = 9, 1
	// coveredMM is how far from a head a spot is held by it.
	coveredMM = 2.3
	// leastHeadMM is the width, between centrelines, of the head under a point or a single strand.
	leastHeadMM = 0.9
	// strayMM is how far outside its head a spot may lie.
	strayMM = 0.8
)

// A patch is spots that may share a head.
type patch struct {
	spots  []spot
	points []geom.Point // of those that may be outermost
	axis   geom.Point   // along its longer side
	// The sides of the smallest rectangle round it.
	lengthMM, widthMM float64
}

func newPatch(spots []spot) *patch {
	const tries = 18
	p := &patch{spots: spots}
	for i, s := range spots {
		if i == 0 || i == len(spots)-1 || !s.isBetween(spots[i-1], spots[i+1]) {
			p.points = append(p.points, s.at())
		}
	}
	leastMM2 := math.Inf(1)
	for i := range tries {
		sin, cos := math.Sincos(float64(i) * math.Pi / 2 / tries)
		axis := geom.Point{X: cos, Y: sin}
		lengthMM, widthMM := p.extentMM(axis), p.extentMM(axis.Left())
		if areaMM2 := (lengthMM + 1) * (widthMM + 1); areaMM2 < leastMM2 {
			if widthMM > lengthMM {
				axis, lengthMM, widthMM = axis.Left(), widthMM, lengthMM
			}
			leastMM2, p.axis, p.lengthMM, p.widthMM = areaMM2, axis, lengthMM, widthMM
		}
	}
	return p
}

// isBetween reports whether a spot lies halfway between two others of its strand.
func (s spot) isBetween(a, b spot) bool {
	const roundingMM = 1e-3
	return a.along() == b.along() && geom.Distance(a.at().Add(b.at()), s.at().Scale(2)) < roundingMM
}

func (p *patch) extentMM(direction geom.Point) float64 {
	low, high := spread(p.points, direction)
	return high - low
}

// split cuts the patch across its length, at a place that leaves as few heads as may be. It reorders the spots.
func (p *patch) split() (parts [][]spot) {
	laneMM := min(narrowLaneMM, p.lengthMM/4)
	if p.lengthMM > mostHeadMM && p.isBroad() {
		laneMM += (min(wideLaneMM, p.lengthMM/3) - narrowLaneMM) * math.Abs(p.across().Left().Dot(p.axis))
	}
	count := max(math.Ceil((p.lengthMM+laneMM)/(mostHeadMM+laneMM)), 2)
	low, _ := spread(p.points, p.axis)
	cutMM := low - laneMM/2 + (p.lengthMM+laneMM)*math.Floor(count/2)/count
	const before, after, inLane = 0, 1, 2
	sides := sortInto(p.spots, 3, func(s spot) int {
		switch alongMM := s.at().Dot(p.axis); {
		case alongMM <= cutMM-laneMM/2:
			return before
		case alongMM >= cutMM+laneMM/2:
			return after
		}
		return inLane
	})
	return slices.Concat(clusters(sides[before]), clusters(sides[after]))
}

// isBroad tells a surface from strands by themselves, whose curves a wide lane would cut short.
func (p *patch) isBroad() bool {
	const leastMM, spotsPerMM2 = 5, 2.5 // a solid layer has over 4
	return p.widthMM > leastMM && float64(len(p.spots)) > spotsPerMM2*p.lengthMM*leastMM
}

// A cell is a square of an endless grid.
type cell struct{ i, j int32 }

func cellOf(p geom.Point, sideMM float64) cell {
	return cell{int32(math.Floor(p.X / sideMM)), int32(math.Floor(p.Y / sideMM))}
}

// around returns the cell and its eight neighbours.
func (c cell) around() (cells [9]cell) {
	for n := range int32(len(cells)) {
		cells[n] = cell{c.i + n%3 - 1, c.j + n/3 - 1}
	}
	return cells
}

// clusters reorders spots into groups that lie apart.
func clusters(spots []spot) [][]spot {
	const cellMM, ungrouped = 1.5, -1
	group := map[cell]int{}
	var cells []cell // in the order in which they first come
	for i, s := range spots {
		if at := cellOf(s.at(), cellMM); (i == 0 || at != cellOf(spots[i-1].at(), cellMM)) && group[at] != ungrouped {
			group[at], cells = ungrouped, append(cells, at)
		}
	}
	count := 0
	for _, first := range cells {
		if group[first] != ungrouped {
			continue
		}
		group[first] = count
		for open := []cell{first}; len(open) > 0; open = open[1:] {
			for _, next := range open[0].around() {
				if group[next] == ungrouped {
					group[next], open = count, append(open, next)
				}
			}
		}
		count++
	}
	return sortInto(spots, count, func(s spot) int { return group[cellOf(s.at(), cellMM)] })
}

// sortInto reorders spots into so many groups, in place since a full bed has half a million. Each keeps its order.
func sortInto(spots []spot, count int, groupOf func(spot) int) (groups [][]spot) {
	if count == 1 {
		return [][]spot{spots}
	}
	places, starts := make([]int32, len(spots)), make([]int32, count+1)
	for i, s := range spots {
		places[i] = int32(groupOf(s))
		starts[places[i]+1]++
	}
	for n := range count {
		starts[n+1] += starts[n]
		groups = append(groups, spots[starts[n]:starts[n+1]])
	}
	for i, n := range places {
		places[i] = starts[n]
		starts[n]++
	}
	for i := range places {
		for to := places[i]; int(to) != i; to = places[i] {
			spots[i], spots[to], places[i], places[to] = spots[to], spots[i], places[to], to
		}
	}
	return groups
}

// head returns the ring that runs under the patch's outermost strands, and whether it takes in the rest.
func (p *patch) head(unit *ring) (ring, bool) {
	g := around(p.points, unit)
	fits := !slices.ContainsFunc(p.points, func(at geom.Point) bool { return !g.holds(at, strayMM) })
	return g.grown(max(leastHeadMM-g.widthMM(), 0)/2, unit), fits
}

// across returns the direction that crosses most of the patch's strands.
func (p *patch) across() geom.Point {
	// With their angles doubled, strands that run opposite ways add up.
	var cos, sin float64
	for _, s := range p.spots {
		cos, sin = cos+s.along().X*s.along().X-s.along().Y*s.along().Y, sin+2*s.along().X*s.along().Y
	}
	sin, cos = math.Sincos(math.Atan2(sin, cos) / 2)
	return geom.Point{X: cos, Y: sin}.Left()
}
