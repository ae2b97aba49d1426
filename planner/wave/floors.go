package wave

import (
	"slices"

	"gproxy/classify/raster"
	"gproxy/gcode"
	"gproxy/geom"
)

// floorCellMM is how finely a move is divided where it passes over waves.
const floorCellMM = 0.5

// A floor is a waved region, which the layers above it reheat and pull up.
type floor struct {
	zMM  float64
	fan  float64
	box  geom.Box
	mask *raster.Mask
}

// floors are those that the nozzle has not yet left far below, oldest first.
type floors struct {
	all []floor
	zMM float64 // of the last bead

	// A full bed has hundreds. These lie close under that height, and reach into a box round an earlier bead.
	near    []floor
	nearBox geom.Box
	crossed []floor
}

func (f *floors) any() bool { return len(f.all) > 0 }

func (f *floors) add(zMM, fan float64, body *raster.Mask) {
	coarse := raster.NewMask(raster.GridOver(body.Box(), floorCellMM))
	coarse.Sample(body)
	coarse.Grow(1)
	f.all, f.nearBox = append(f.all, floor{zMM, fan, coarse.Box(), coarse}), geom.EmptyBox()
}

// crossedBy takes the next bead, and returns the floors within cooledMM under it that it may cross.
func (f *floors) crossedBy(m *gcode.Move) []floor {
	const nearMM, sameMM = 20, 0.02
	if m.To.Z != f.zMM {
		f.zMM, f.nearBox = m.To.Z, geom.EmptyBox()
		f.all = slices.DeleteFunc(f.all, func(old floor) bool { return f.zMM > old.zMM+2*cooledMM })
	}
	reach := geom.Box{Min: m.From, Max: m.From}.Padded(m.LengthMM + floorCellMM)
	if !f.nearBox.Contains(reach.Min.X, reach.Min.Y) || !f.nearBox.Contains(reach.Max.X, reach.Max.Y) {
		f.nearBox = reach.Padded(nearMM)
		f.near = slices.DeleteFunc(appendOverlapping(f.near[:0], f.all, f.nearBox), func(other floor) bool {
			aboveMM := f.zMM - other.zMM
			return aboveMM <= sameMM || aboveMM >= cooledMM-sameMM
		})
	}
	f.crossed = appendOverlapping(f.crossed[:0], f.near, reach)
	return f.crossed
}

func appendOverlapping(dst, floors []floor, box geom.Box) []floor {
	for i := range floors {
		if floors[i].box.Overlaps(box) {
			dst = append(dst, floors[i])
		}
	}
	return dst
}

// floorAt returns the last of some floors that has a point, or nil.
func floorAt(floors []floor, p geom.Point) *floor {
	for i := len(floors) - 1; i >= 0; i-- {
		if holds(floors[i].mask, p) {
			return &floors[i]
		}
	}
	return nil
}
