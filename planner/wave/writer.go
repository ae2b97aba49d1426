package wave

import (
	"gproxy/gcode"
	"gproxy/geom"
)

const (
	xyzDecimals = 3
	// shortTravelMM is crossed without retracting, as slicers do by default.
	shortTravelMM = 2
)

// A writer builds a layer's new text in the job's own style.
type writer struct {
	gcode.Writer
	style  style
	habits habits // fixed for the layer, so that added travels teach nothing
	clock  clock
}

// ran follows each line that is written.
func (w *writer) ran(line *gcode.Line, effect gcode.Effect) {
	w.style.note(line, effect, &w.State)
	w.clock.run(line, effect, &w.State)
}

func (w *writer) setTags(want tags) {
	for which, line := range want {
		if line != w.style.tags[which] {
			w.Say(line)
		}
	}
}

// extrude lays a straight bead. One too short to write is left out, since it would be a blob.
func (w *writer) extrude(to geom.Point, ePerMM, feedMMS float64) {
	const leastMM = 0.003
	if lengthMM := geom.Distance(w.State.Position, to); lengthMM >= leastMM {
		w.Move(to, xyzDecimals, lengthMM*ePerMM, feedMMS)
	}
}

// travel goes to a point the way the job would: retracted and lifted, unless it is near.
func (w *writer) travel(to geom.Point, decimals int, feedMMS float64) {
	h, from := &w.habits, w.State.Position
	far := geom.Distance(from, to) > shortTravelMM
	z := max(from.Z, to.Z)
	if far {
		w.retract(gcode.G|10, -h.retractMM, h.retractMMS)
		z += h.liftMM
	}
	w.Move(geom.Point{X: from.X, Y: from.Y, Z: z}, decimals, 0, h.liftMMS)
	w.Move(geom.Point{X: to.X, Y: to.Y, Z: z}, decimals, 0, feedMMS)
	w.Move(to, decimals, 0, h.liftMMS)
	if far {
		w.retract(gcode.G|11, h.retractMM, h.primeMMS)
	}
}

func (w *writer) retract(firmware gcode.Code, eMM, feedMMS float64) {
	if w.habits.firmwareRetracts {
		w.Command(firmware)
		return
	}
	w.Move(w.State.Position, gcode.ExactDecimals, eMM, feedMMS)
}

// restore gives the machine the job's own position, E and feed.
func (w *writer) restore(job *gcode.State) {
	w.travel(job.Position, gcode.ExactDecimals, w.habits.travelMMS)
	w.RestoreModes(job)
}
