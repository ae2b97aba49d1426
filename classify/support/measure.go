package support

import (
	"math"

	"gproxy/classify"
	"gproxy/classify/raster"
	"gproxy/geom"
)

const (
	// A region's grid has cells between these sizes, unless it would then pass
	// one of the counts, which bound the longest piece of work.
	finestCellMM, usualCellMM = 0.05, 0.15
	aimedCells                = 6_000
	maxRegionCells            = 30_000
	maxGridCells              = 120_000

	slitMM       = 0.25 // gaps between beads up to twice this are filled
	leastHoleMM2 = 1.5
)

// gridFor returns a grid over a zone that is as fine as the work allows.
func gridFor(zone *plane) raster.Grid {
	areaMM2, w, h := zone.AreaMM2(), float64(zone.W)*cellMM, float64(zone.H)*cellMM
	sizeMM := min(max(math.Sqrt(areaMM2/aimedCells), finestCellMM), usualCellMM)
	sizeMM = max(sizeMM, math.Sqrt(areaMM2/maxRegionCells), math.Sqrt(w*h/maxGridCells))
	rimMM := 2 * sizeMM
	return raster.GridOver(geom.NewBox(zone.X0-rimMM, zone.Y0-rimMM, zone.X0+w+rimMM, zone.Y0+h+rimMM), sizeMM)
}

// measure draws a flat region from its beads and takes its dimensions.
func (s *survey) measure(r *Region, zone *plane, sum *tally) {
	grid := gridFor(zone)
	cells := grid.W * grid.H
	cover, support := raster.NewMask(grid), s.solid(grid)
	s.paint(cover, s.layer)
	for _, l := range s.below {
		s.paint(support, l)
	}
	s.spend(4 * cells)
	closeSlits(cover)
	closeSlits(support)
	// What the layer covers away from its hanging stretches is held, by whichever rule.
	reach := zone.Clone()
	reach.Grow(1)
	mask := raster.NewMask(grid)
	mask.Sample(reach)
	if grid.CellMM > cellMM {
		mask.Grow(1) // beads are painted a coarse cell wide
	}
	mask.And(cover)
	mask.AndNot(support)
	cover.AndNot(mask)
	support.Or(cover)
	dropCrumbs(mask)
	if mask.Empty() {
		s.sketch(r, zone, sum)
		r.Anchored = sum.nearestMM <= slopeMM
		return
	}
	r.Holes = fillPinholes(mask, support)
	r.Mask, r.Box, r.AreaMM2 = mask, boxOf(mask), mask.AreaMM2()
	r.Anchor = mask.Clone()
	r.Anchor.Grow(1)
	r.Anchor.And(support)
	r.Anchored = !r.Anchor.Empty() && sum.nearestMM < FarMM
	if !r.Anchored {
		r.SpanMM = math.Hypot(r.Box.Size().X, r.Box.Size().Y)
		r.AnchorMM = r.SpanMM
		return
	}
	s.spend(6*cells + 30*mask.Count())
	ways := s.measureSpan(r)
	if !s.worker.skipsNecks {
		s.measureNeck(r, support, ways)
	}
}

func closeSlits(m *raster.Mask) {
	n := int(math.Round(slitMM / m.CellMM))
	m.Grow(n)
	m.Shrink(n)
}

func cellsIn(runs []raster.Run) int {
	n := 0
	for _, r := range runs {
		n += r.To - r.From
	}
	return n
}

// dropCrumbs removes the slivers where a supported wall shows past the one below.
func dropCrumbs(m *raster.Mask) {
	const sliverHalfMM = 0.1
	thick := m.Clone()
	thick.Shrink(int(math.Round(sliverHalfMM / m.CellMM)))
	crumbs := m.Clone()
	crumbs.TakeTouching(nil, thick)
	m.AndNot(crumbs)
}

// fillPinholes adds to the mask the gaps that are too small to be holes, and counts the holes.
func fillPinholes(mask, support *raster.Mask) (holes int) {
	open := mask.Clone()
	open.Or(support)
	open.Invert()
	rim := mask.Clone()
	rim.Grow(1)
	for runs := range open.Components() {
		enclosed, borders := true, false
		for _, r := range runs {
			enclosed = enclosed && r.Row > 0 && r.Row < open.H-1 && r.From > 0 && r.To < open.W
			borders = borders || rim.At(r.From, r.Row) || rim.At(r.To-1, r.Row)
		}
		switch {
		case !enclosed || !borders:
		case float64(cellsIn(runs))*mask.CellMM*mask.CellMM >= leastHoleMM2:
			holes++
		default:
			for _, r := range runs {
				mask.SetRun(r)
			}
		}
	}
	return holes
}

// measureSpan returns the way from support to each cell, and sets the figures that follow from it.
func (s *survey) measureSpan(r *Region) *raster.Field {
	ways, slowness, halfCellMM := &s.worker.ways, &s.worker.slowness, r.Mask.CellMM/2
	ways.Reset(r.Mask.Grid, raster.Unreached())
	r.Anchor.Fill(ways, float32(-halfCellMM))
	slowness.Reset(r.Mask.Grid, 0)
	r.Mask.Fill(slowness, 1)
	s.worker.marcher.March(ways, slowness.V)
	var farI, farJ, reached, cutI, cutJ, cutOff int
	var farthestMM, sumMM float64
	for run := range r.Mask.Runs() {
		for i, way := range ways.Row(run.Row)[run.From:run.To] {
			if way == raster.Unreached() {
				cutOff, cutI, cutJ = cutOff+run.To-run.From-i, run.From+i, run.Row
				break
			}
			reached, sumMM = reached+1, sumMM+float64(way)
			if float64(way) > farthestMM {
				farthestMM, farI, farJ = float64(way), run.From+i, run.Row
			}
		}
	}
	// An island that lies close to the rest shares its region, and is all in mid-air.
	if strandMM := float64(cutOff) * ways.CellMM * ways.CellMM / leastBeadMM; r.Kind == classify.Cantilever && strandMM > max(r.MidAirMM, 2*MidAirLimitMM) {
		r.MidAirMM = strandMM
		r.MidAirAt.X, r.MidAirAt.Y = ways.Centre(cutI, cutJ)
	}
	r.SpanMM, r.AnchorMM = farthestMM+halfCellMM, sumMM/float64(max(reached, 1))
	r.Concavity = max(1, r.SpanMM/(ways.CellMM*r.Anchor.Nearest(farI, farJ, int(r.SpanMM/ways.CellMM)+2)))
	return ways
}
