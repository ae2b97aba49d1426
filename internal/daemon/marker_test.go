package daemon

import (
	"os"
	"path/filepath"
	"testing"

	"gproxy/gcode"
	"gproxy/internal/machine"
	"gproxy/internal/testkit"
	"gproxy/planner"
)

func TestEveryVersionOfTheMarkerIsRead(t *testing.T) {
	usual := gcode.Nozzle(0) | gcode.Bed
	for content, want := range map[string]leftovers{
		``:                                {Hot: machine.Hot{Heaters: usual | gcode.Chamber}},
		`{"version":1,"device":"/dev/a"}`: {Hot: machine.Hot{Heaters: usual | gcode.Chamber}},
		`{"version":2,"tools":[1],"card_byte":7}`:                                        {Hot: machine.Hot{Heaters: usual | gcode.Nozzle(1), CardByte: 7}},
		`{"version":3,"cold":true,"accel_letter":"T","edge_accel":4000,"own_accel":500}`: {accel: planner.NewAccel('T', 4000, 500)},
	} {
		path := filepath.Join(t.TempDir(), "hot.json")
		testkit.Must(0, os.WriteFile(path, []byte(content), 0o600))
		if got, _ := readMarker(path); got != want {
			t.Errorf("%s gives %+v, want %+v", content, got, want)
		}
	}
}
