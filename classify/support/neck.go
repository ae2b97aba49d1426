package support

import (
	"math"

	"gproxy/classify/raster"
	"gproxy/geom"
)

const widestNeckMM = 3

// measureNeck wears the region away from its edges until a part that is still wide comes off its support.
func (s *survey) measureNeck(r *Region, support *raster.Mask, ways *raster.Field) {
	const widerMM = 0.3 // by which the part beyond must outlast the neck, on each side
	sizeMM := ways.CellMM
	open := r.Mask.Clone()
	open.Or(support)
	open.Invert()
	cores := []*raster.Mask{nil}
	core := func(worn int) *raster.Mask {
		for len(cores) <= worn {
			s.spend(len(ways.V) / 2)
			cores = append(cores, nextCore(open, cores))
		}
		return cores[worn]
	}
	// The joint with a thin wall is no neck, so support grows as fast as the edges wear.
	held, loose := support.Clone(), new(raster.Mask)
	var runs []raster.Run
	for worn := 1; float64(2*worn-1)*sizeMM < widestNeckMM; worn++ {
		wide := core(worn + max(int(math.Round(widerMM/sizeMM)), 1))
		loose.Copy(wide)
		loose.And(r.Mask)
		if loose.Empty() {
			return
		}
		held.Grow(1)
		held.AndNot(open)
		loose.Copy(core(worn))
		loose.Or(held)
		runs = loose.TakeTouching(runs, support)
		loose.And(wide)
		if i, j, ok := firstReached(loose, ways); ok {
			x, y := ways.Centre(i, j)
			r.NeckMM, r.Neck = (2*float64(worn)-0.5)*sizeMM, geom.Point{X: x, Y: y, Z: r.ZMM}
			return
		}
	}
}

// nextCore returns what is left when one more cell has worn away than in the
// last of cores. It is exact for narrow necks, and quick for wide ones.
func nextCore(open *raster.Mask, cores []*raster.Mask) *raster.Mask {
	worn := len(cores)
	if worn > 4 {
		core := cores[worn-2].Clone()
		core.Shrink(2)
		return core
	}
	core := open.Within(float64(worn) + 0.25)
	core.Invert()
	return core
}

func firstReached(m *raster.Mask, ways *raster.Field) (i, j int, ok bool) {
	first := raster.Unreached()
	for r := range m.Runs() {
		for column := r.From; column < r.To; column++ {
			if way := ways.Row(r.Row)[column]; way < first {
				first, i, j = way, column, r.Row
			}
		}
	}
	return i, j, first < raster.Unreached()
}
