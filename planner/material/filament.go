package material

import (
	"bytes"
	"fmt"
	"strconv"

	"gproxy/classify/support"
	"gproxy/gcode"
)

// assumedNozzleC is modelled when neither the job nor the material gives a temperature.
const assumedNozzleC = 220

// Filament tracks what each tool holds, and how much fan it may be given.
type Filament struct {
	table   *Table
	unknown *Material
	// unknownHot stands in where the nozzle is too hot for PLA, since every such plastic sets sooner.
	unknownHot Material
	tools      [gcode.MaxTools]spool
	tool       *spool // the one in use

	// Temperatures given to a start macro, which State does not see; 0 once the job sets its own.
	macroNozzleC, macroBedC float64

	unsettled bool // the machine has homed or run a macro since it last printed
}

type spool struct {
	named, material *Material
	usedFan         float64 // the most that the job has printed with
	nozzleC, bedC   float64 // as last checked
	contradiction   string  // why material is not the one named
}

// NewFilament returns a tracker with every tool unknown.
func NewFilament(table *Table) *Filament {
	f := &Filament{table: table, unknown: table.Find(Unknown)}
	f.tool, f.unknownHot = &f.tools[0], *f.unknown
	f.unknownHot.Polymer = table.Find("PETG").Polymer
	_ = f.Set() // no name can be wrong
	return f
}

// Set takes Names. After an error, the tools hold what they did.
func (f *Filament) Set(names ...string) error {
	if len(names) > gcode.MaxTools {
		return fmt.Errorf("%d materials are more than the %d tools", len(names), gcode.MaxTools)
	}
	materials := make([]*Material, len(names))
	for i, name := range names {
		materials[i] = f.table.Find(name)
		if materials[i] == nil {
			return fmt.Errorf("there is no material %q", name)
		}
	}
	for i := range f.tools {
		m := f.unknown
		if i < len(materials) || len(materials) == 1 {
			m = materials[i%len(materials)]
		}
		f.tools[i] = spool{named: m, material: m, usedFan: f.tools[i].usedFan}
	}
	return nil
}

// Polymers turns a header's names for each tool's filament into what Set takes.
func (f *Filament) Polymers(header []string) Names {
	names := make(Names, len(header))
	for i, name := range header {
		names[i] = f.table.polymerOf(name)
	}
	return names
}

// Names lists what Set takes, besides Unknown.
func (f *Filament) Names() []string { return f.table.Names() }

// Named returns the material that Set gave a tool.
func (f *Filament) Named(tool int) *Material { return f.tools[tool].named }

// Material returns what the tool in use holds. If that is not Known, its constants are stand-ins.
func (f *Filament) Material() *Material {
	const hottestPLAC = 230
	if f.tool.material == f.unknown && f.tool.nozzleC > hottestPLAC {
		return &f.unknownHot
	}
	return f.tool.material
}

// FanCeiling returns the most fan that gproxy may ask for now, from 0 to 1.
func (f *Filament) FanCeiling() float64 {
	if f.tool.material.Known() {
		return f.tool.material.FanPercent / 100
	}
	return f.tool.usedFan
}

// NozzleC returns the temperature that the tool in use prints at.
func (f *Filament) NozzleC() float64 {
	const hottestC = 500
	switch m := f.tool.material; {
	case f.tool.nozzleC > 0:
		return min(f.tool.nozzleC, hottestC)
	case m.NozzleC[0] > 0:
		return (m.NozzleC[0] + m.NozzleC[1]) / 2
	}
	return assumedNozzleC
}

// EndJob forgets what the job has shown. The names stay.
func (f *Filament) EndJob() {
	for i := range f.tools {
		f.tools[i] = spool{named: f.tools[i].named, material: f.tools[i].named}
	}
	f.macroNozzleC, f.macroBedC = 0, 0
}

// See takes each command, after s has run it with this effect. If the command
// contradicts the name of the material, that is unknown for the rest of the job, and See says why.
func (f *Filament) See(s *gcode.State, effect gcode.Effect, line *gcode.Line) (contradiction string) {
	f.tool = &f.tools[s.Tool]
	if effect != gcode.Moved {
		// With every heater off the job is over, whether or not anybody says so.
		if line.Code == gcode.M|104 && s.NozzleC == [gcode.MaxTools]float64{} {
			f.EndJob()
		}
		f.unsettled = f.unsettled || effect == gcode.Lost && line.Code.Letter() != gcode.T
		return f.seeCommand(effect, line)
	}
	// Start scripts wipe and flush with other temperatures and the fan full on, so only printing counts.
	if !s.Move.Extrudes() {
		return ""
	}
	if f.unsettled && s.Move.To.Z <= support.BedMM {
		// Homing or a macro, and then plastic on the bed: a new job, even if the last one never ended.
		for i := range f.tools {
			f.tools[i].usedFan = 0
		}
	}
	f.unsettled = false
	t := f.tool
	if s.Fan > t.usedFan && s.FanKnown {
		t.usedFan = s.Fan
	}
	nozzleC, bedC := s.NozzleC[s.Tool], s.BedC
	if f.macroNozzleC > 0 {
		nozzleC = f.macroNozzleC
	} else if nozzleC == 0 {
		nozzleC = s.NozzleC[0] // filament changers have many tools and one nozzle
	}
	if f.macroBedC > 0 {
		bedC = f.macroBedC
	}
	if nozzleC == t.nozzleC && bedC == t.bedC {
		return ""
	}
	t.nozzleC, t.bedC = nozzleC, bedC
	switch m := t.material; {
	case nozzleC > 0 && (nozzleC < m.NozzleC[0] || nozzleC > m.NozzleC[1]):
		return f.contradict(fmt.Sprintf("the nozzle is at %g °C and %s prints at %g to %g", nozzleC, m.Name, m.NozzleC[0], m.NozzleC[1]))
	case bedC > m.MaxBedC:
		return f.contradict(fmt.Sprintf("the bed is at %g °C and %s prints on at most %g", bedC, m.Name, m.MaxBedC))
	}
	return ""
}

func (f *Filament) contradict(reason string) string {
	if !f.tool.material.Known() {
		return ""
	}
	f.tool.material, f.tool.contradiction = f.unknown, reason
	return reason
}

// Contradiction returns what the job has shown against the name of the material in use, if anything.
func (f *Filament) Contradiction() string { return f.tool.contradiction }

func (f *Filament) seeCommand(effect gcode.Effect, line *gcode.Line) string {
	switch line.Code {
	case gcode.M | 104, gcode.M | 109:
		f.macroNozzleC = 0
	case gcode.M | 140, gcode.M | 190:
		f.macroBedC = 0
	case gcode.G | 10, gcode.M | 568: // RepRapFirmware's tool temperatures
		if targetC, ok := line.Value('S'); ok && line.Has('P') {
			f.macroNozzleC = targetC
		}
	default:
		if effect == gcode.Lost && bytes.IndexByte(line.Command(), '=') >= 0 || line.Code == gcode.Extended && gcode.HasPrefixFold(line.Command(), "SET_HEATER_TEMPERATURE") {
			return f.seeMacro(line)
		}
	}
	return ""
}

// seeMacro reads the parameters that start macros commonly take.
func (f *Filament) seeMacro(line *gcode.Line) string {
	nozzleKeys := []string{"EXTRUDER", "EXTRUDER_TEMP", "EXTRUDERTEMP", "HOTEND", "HOTEND_TEMP", "NOZZLE_TEMP", "TOOL_TEMP", "T_EXTRUDER"}
	bedKeys := []string{"BED", "BED_TEMP", "BEDTEMP", "T_BED"}
	if heater := line.Param("HEATER"); bytes.EqualFold(heater, []byte("extruder")) {
		nozzleKeys = []string{"TARGET"}
	} else if bytes.EqualFold(heater, []byte("heater_bed")) {
		bedKeys = []string{"TARGET"}
	}
	readTemperature(&f.macroNozzleC, line, nozzleKeys)
	readTemperature(&f.macroBedC, line, bedKeys)
	for _, key := range [...]string{"MATERIAL", "FILAMENT_TYPE"} {
		if name := line.Param(key); name != nil && !f.tool.material.Matches(string(name)) {
			return f.contradict(fmt.Sprintf("the job names %.32q, not %s", name, f.tool.material.Name))
		}
	}
	return ""
}

func readTemperature(targetC *float64, line *gcode.Line, keys []string) {
	const leastC = 20 // a smaller number is a tool's index or a nozzle's size
	for _, key := range keys {
		if text := line.Param(key); text != nil {
			if value, err := strconv.ParseFloat(string(text), 64); err == nil && value >= leastC {
				*targetC = value
			}
		}
	}
}
