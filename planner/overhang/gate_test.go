package overhang

import (
	"slices"
	"testing"

	"gproxy/gcode/dialect"
	"gproxy/planner"
)

func TestTheFanStaysUpLongerWhereItActsEarlyOrStopsTheNozzle(t *testing.T) {
	job := plaShelf()
	job.above = 6
	gates := testGates()
	gates.HotS = 1e6
	blownMoves := func(early, drains bool) int {
		d := *dialect.Marlin
		d.FanEarly, d.FanDrains = early, drains
		out, _ := gateText(planner.New(newTestOverhang("PLA", gates), &d, nil), job.text())
		return len(slices.DeleteFunc(ranMoves(out), func(m ranMove) bool { return m.fan <= job.fan }))
	}
	if usual, early, drains := blownMoves(false, false), blownMoves(true, false), blownMoves(false, true); usual >= early || early >= drains {
		t.Errorf("the fan is raised for %d moves, %d where it acts early and %d where it stops the nozzle", usual, early, drains)
	}
}
