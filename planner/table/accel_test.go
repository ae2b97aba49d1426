package table_test

import (
	"slices"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/planner"
	"gproxy/planner/table"
)

func TestEdgeMovesHaveTheirOwnAccelerationAndTheJobsComesBack(t *testing.T) {
	const strokes = "G1 X0 Y0 F600|G1 X9|G1 X9|G1 X19|G1 Y9|G1 Y0|G1 X29"
	for _, c := range []struct {
		claim    string
		firmware *dialect.Dialect
		ownMMS2  float64
		in, want string // an empty want is no change
		events   []string
	}{
		{"the controller's own comes back", dialect.RepRapFirmware, 2000, strokes,
			"G1 X0 Y0 F600|M204 T19620|G1 X9|G1 X9|G1 X19|M204 T2000|G1 Y9|G1 Y0|M204 T19620|G1 X29|M204 T2000", nil},
		{"the job's beats it, and a job's M204 finds its own in force", dialect.Marlin, 2000, "M204 S500|G1 X0 Y0 F600|G1 X9|M204 P100|G1 X19",
			"M204 S500|G1 X0 Y0 F600|M204 T19620|G1 X9|M204 T500|M204 P100|M204 T19620|G1 X19|M204 T500", nil},
		{"Klipper has one acceleration", dialect.Klipper, 0, "SET_VELOCITY_LIMIT ACCEL=700|G1 X0 Y0 F600|G1 X9",
			"SET_VELOCITY_LIMIT ACCEL=700|G1 X0 Y0 F600|M204 S19620|G1 X9|M204 S700", nil},
		{"on unknown firmware the job shows how", dialect.Unknown, 0, "M204 S500|G1 X0 Y0 F600|G1 X9",
			"M204 S500|G1 X0 Y0 F600|M204 S19620|G1 X9|M204 S500", nil},
		{"or else nothing changes", dialect.Unknown, 2000, strokes, "", []string{"warning"}},
		{"GRBL has no such command", dialect.GRBL, 2000, strokes, "", []string{"warning"}},
		{"what cannot be put back is not changed", dialect.Marlin, 0, strokes, "", []string{"warning"}},
	} {
		settings := squareTable(0, 0)
		settings.EdgeAccelMMS2, settings.OwnAccelMMS2 = 19620, c.ownMMS2
		if c.want == "" {
			c.want = c.in
		}
		if got, events := throughTable(table.New(settings), c.firmware, c.in); got != c.want || !slices.Equal(events, c.events) {
			t.Errorf("%s:\n got %s %v\nwant %s %v", c.claim, got, events, c.want, c.events)
		}
	}
}

func TestTheAccelerationIsPutBackAfterLinesWereDropped(t *testing.T) {
	settings := squareTable(0, 0)
	settings.EdgeAccelMMS2, settings.OwnAccelMMS2 = 9000, 500
	p := planner.New(table.New(settings), dialect.Marlin, nil)
	var line gcode.Line
	for _, text := range []string{"G1 X0 Y0 F600", "G1 X9", "G1 Y9"} {
		line.Parse([]byte(text))
		p.Rewrite(nil, &line)
	}
	p.Discard()
	if got := string(p.Restore(nil, "\n")); got != "M204 T500\n" {
		t.Errorf("got %q", got)
	}
}
