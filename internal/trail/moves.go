package trail

import (
	"slices"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/internal/status"
	"gproxy/planner"
	"gproxy/planner/table"
)

func isPlaced(d *planner.Decision) bool {
	return d.Effect == gcode.Moved && d.State.Known.Has(gcode.AxesXY)
}

// Ball adds the way that a line takes a table's ball.
func (t *Trail) Ball(d *planner.Decision, rule *table.Rule) {
	move, table := &d.State.Move, rule.Table()
	switch {
	case !isPlaced(d) || len(d.Stretches) == 0:
	case !move.Known.Has(gcode.AxesXY):
		t.add(table.Ball(move.To), classify.Unknown, 0)
	default:
		t.trace = table.AppendTrace(t.trace[:0], move)
		for _, point := range t.trace {
			t.add(point, d.Stretches[0].Kind, 0)
		}
	}
}

// Nozzle adds the way that a line takes a printer's nozzle, and starts over with the first bead of a layer.
func (t *Trail) Nozzle(d *planner.Decision, layer int) {
	const toleranceMM = 0.1
	if !isPlaced(d) {
		return
	}
	move := &d.State.Move
	if !move.Extrudes() || len(d.Stretches) == 0 {
		t.add(move.To, classify.Travel, 0)
		return
	}
	if layer != t.layer.Number {
		if layer < t.layer.Number {
			t.below = stack{} // of the last print
		} else if t.layer.Number > 0 {
			t.below.push(status.Layer{Number: t.layer.Number, ZMM: t.layer.ZMM, Points: slices.Clone(t.points)})
		}
		t.layer = status.Layer{Number: layer, ZMM: move.To.Z}
		t.Restart()
		t.add(move.From, classify.Travel, 0)
	}
	for point, stretch := range planner.Polyline(move, d.Stretches, toleranceMM) {
		t.add(point, stretch.Kind, stretch.Risk)
	}
}
