package material

import (
	"strings"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

func TestEveryPolymerComesPlainAndInTwoStifferGrades(t *testing.T) {
	table := BuiltIn()
	for _, name := range []string{"PLA", "PETG", "ABS", "ASA", "TPU", "PA", "PC"} {
		plain := table.Find(strings.ToLower(name))
		if plain == nil || plain.Filled || plain.Family != name {
			t.Fatalf("%s is %+v", name, plain)
		}
		for _, fibre := range []string{"CF", "GF"} {
			m := table.Find(name + "-" + fibre)
			if m == nil || !m.Filled || m.ConductivityWMK <= plain.ConductivityWMK || m.StiffnessGPa <= plain.StiffnessGPa || m.FanPercent != plain.FanPercent {
				t.Errorf("%s-%s is %+v", name, fibre, m)
			}
		}
	}
}

func TestOnlyAnotherPolymerContradictsAName(t *testing.T) {
	for _, c := range []struct {
		material, header string
		want             bool
	}{
		{"PLA-GF", "PLA-CF", true}, {"PETG-CF", "PETG", true}, {"PLA", "pla+", true}, {"PA-CF", "PA6-CF", true}, {"PETG", "PET", true},
		{"TPU", "FLEX", true}, {"PLA", "Generic PLA", true}, {"PLA", "", true},
		{"PLA", "ABS", false}, {"PLA", "PVA", false}, {"PC", "PCTG", false}, {"PA", "PLA", false}, {"ABS", "ASA", false},
	} {
		if got := BuiltIn().Find(c.material).Matches(c.header); got != c.want {
			t.Errorf("%s matches %q: %v, want %v", c.material, c.header, got, c.want)
		}
	}
}

func TestOwnMaterialsStartFromABaseAndLeaveTheBuiltInOnesAlone(t *testing.T) {
	table, err := BuiltIn().With([]byte("version = 1\r\n[material.Silk]\r\nbase = 'pla'\r\nsoft = 55\r\n[material.PLA]\r\nfan = 70\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if m := table.Find("SILK"); m.Name != "Silk" || m.SoftC != 55 || m.FanPercent != 70 || !m.Matches("PLA") {
		t.Errorf("Silk is %+v", m)
	}
	if amended, builtIn := table.Find("PLA-CF").FanPercent, BuiltIn().Find("PLA").FanPercent; amended != 70 || builtIn != 100 {
		t.Errorf("PLA-CF has fan %g, and the built-in PLA %g", amended, builtIn)
	}
}

func TestBadMaterialFileNamesTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"[material.X]\nbase='PLA'":                          "version is 0, want 1",
		"version=1\n[material.X]\nbase='PLA'\nfann=3":       "line 4: unknown key material.X.fann",
		"version=1\n[material.X]\nbase='PLA'\nfan='x'":      "line 4",
		"version=1\n[material.X]\nbase='PLA'\nfan=255":      `material "X": fan is 255, want 0 to 100`,
		"version=1\n[material.X]\nbase='PLA'\nsoft=nan":     "soft is NaN",
		"version=1\n[material.X]\nbase='wood'":              `base is "wood", want one of ABS`,
		"version=1\n[material.X]\nfan=10":                   "conductivity is 0",
		"version=1\n[material.'a,b']\nbase='PLA'":           "want a name",
		"version=1\n[material.X]\nbase='PLA'\nnozzle=[9,1]": "nozzle is 1",
	} {
		if _, err := BuiltIn().With([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}

func FuzzMaterials(f *testing.F) {
	f.Add(builtInMaterials)
	f.Fuzz(func(t *testing.T, text []byte) {
		table, err := BuiltIn().With(text)
		if err != nil {
			return
		}
		if NewFilament(table).Material().Known() {
			t.Fatal("a tool starts with a known material")
		}
		for _, name := range table.Names() {
			if err := table.Find(name).check(); err != nil {
				t.Fatal(name, err)
			}
		}
	})
}

func TestFanCeilingFollowsTheToolAndWhatTheJobShows(t *testing.T) {
	const prints = "\nG1 X0 Y0 Z1 F600\nG1 X9 E1"
	for _, c := range []struct {
		claim, names, job, material string
		ceiling                     float64
	}{
		{"a named material has its own ceiling", "ABS", "M104 S250\nM106 S255" + prints, "ABS", 0.25},
		{"there is no default material", "", "M106 S51" + prints + "\nM107" + prints, "unknown", 0.2},
		{"a start script's blast is not the job's use", "", "M106 S255\nG1 E20\nM107" + prints, "unknown", 0},
		{"another fan is not the part fan", "", "M106 P2 S255" + prints, "unknown", 0},
		{"a hot nozzle contradicts PLA", "PLA", "M109 S255" + prints + "\nM104 S210" + prints, "unknown", 0},
		{"a hot flush does not", "PLA", "M109 S255\nG1 E20\nM109 S210" + prints, "PLA", 1},
		{"a hot bed contradicts PETG", "PETG", "M104 S245\nM190 S105" + prints, "unknown", 0},
		{"so does a start macro", "PLA", "M104 S200\nPRINT_START BED=60 EXTRUDER=255" + prints, "unknown", 0},
		{"and Anycubic's", "PLA", "G9111 bedTemp=60 extruderTemp=260" + prints, "unknown", 0},
		{"and Klipper's heater command", "PLA", "SET_HEATER_TEMPERATURE HEATER=extruder TARGET=250" + prints, "unknown", 0},
		{"and RepRapFirmware's", "PLA", "G10 P0 S250 R150" + prints, "unknown", 0},
		{"and a macro's material", "PLA", "PRINT_START MATERIAL=ABS" + prints, "unknown", 0},
		{"each tool has its own", "PLA,ABS", "M104 T1 S250\nM104 T0 S210" + prints + "\nT1\nM83" + prints, "ABS", 0.25},
		{"one tool's fan is not another's", "", "M106 S255" + prints + "\nM107\nT1\nM83" + prints, "unknown", 0},
		{"a tool past the list is unknown", "PLA,PLA", "T2\nM83" + prints, "unknown", 0},
		{"the last job's fan is not this one's", "", "M104 S210\nM106 S255" + prints + "\nM107\nM104 S0\nM104 S250" + prints, "unknown", 0},
		{"nor is its contradiction", "PLA", "M104 S250" + prints + "\nM104 S0\nM104 S210" + prints, "PLA", 1},
	} {
		f, state := NewFilament(BuiltIn()), gcode.NewState(dialect.Unknown)
		if err := f.Set(ParseNames(c.names)...); err != nil {
			t.Fatal(err)
		}
		for lines := gcode.NewReader(strings.NewReader("M83\n" + strings.ReplaceAll(c.job, prints, "\nM83"+prints))); lines.Next(); {
			f.See(&state, state.Apply(&lines.Line), &lines.Line)
		}
		if f.Material().Name != c.material || f.FanCeiling() != c.ceiling {
			t.Errorf("%s: got %s with fan up to %g, want %s and %g", c.claim, f.Material().Name, f.FanCeiling(), c.material, c.ceiling)
		}
	}
}
