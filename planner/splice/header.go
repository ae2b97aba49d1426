package splice

import (
	"bytes"
	"strconv"
	"strings"

	"gproxy/gcode"
)

// perTool is a setting with a value for each tool. It is 0 where the slicer gives none.
type perTool []float64

// of returns a tool's value. A single value is every tool's.
func (p perTool) of(tool int) float64 {
	switch {
	case tool < len(p):
		return p[tool]
	case len(p) == 1:
		return p[0]
	}
	return 0
}

func parsePerTool(list string, least, most float64) (values perTool) {
	for field := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ';' || r == '|' }) {
		value, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || !(value >= least && value <= most) {
			value = 0
		}
		values = append(values, value)
		if len(values) == gcode.MaxTools {
			break
		}
	}
	return values
}

// header is what a file declares of its filament and printer, at either end.
type header struct {
	filamentMM, nozzleMM perTool
	headRadiusMM         float64
	volumetric           bool    // E is in mm³
	usedMM               perTool // of filament
}

func (h *header) read(line *gcode.Line) {
	const longestBytes = 400 // scripts and thumbnails are longer
	if line.Code == gcode.M|200 {
		diameterMM, _ := line.Value('D')
		if on, ok := line.Value('S'); diameterMM > 0 && (!ok || on != 0) || on != 0 {
			h.volumetric = true
		}
	}
	if line.Code != gcode.Blank || len(line.Raw) > longestBytes {
		return
	}
	comment := line.Comment()
	// Half of some files is tags such as WIDTH, so a first letter that no key has settles it.
	if at := bytes.IndexAny(comment, "=:,"); at > 0 && strings.IndexByte("efmnu", comment[0]|0x20) >= 0 {
		h.set(strings.ToLower(string(bytes.TrimSpace(comment[:at]))), bytes.TrimSpace(comment[at+1:]))
	}
	if t, ok := totalIn(line.Raw); ok && t.unitMM > 0 && h.usedMM == nil {
		for _, figure := range t.figures {
			h.usedMM = append(h.usedMM, figure.value*t.unitMM)
		}
	}
}

func (h *header) set(key string, value []byte) {
	switch key {
	case "filament_diameter", "filamentdiameter", "filamentdiameters", "filament diameter #1", "material_diameter":
		h.filamentMM = parsePerTool(string(value), 0.5, 5)
	case "nozzle_diameter", "extruderdiameter", "extruder_train.0.nozzle.diameter", "machine_nozzle_size":
		h.nozzleMM = parsePerTool(string(value), 0.1, 1.5)
	case "extruder_clearance_radius", "extruder_clearance_max_radius":
		h.headRadiusMM = max(h.headRadiusMM, parsePerTool(string(value), 1, 500).of(0))
	case "use_volumetric_e":
		h.volumetric = h.volumetric || string(value) == "1"
	case "flavor":
		h.volumetric = h.volumetric || string(value) == "UltiGCode" || bytes.Contains(value, []byte("Volumetric"))
	}
}
