package translate_test

import (
	"strings"
	"testing"

	"gproxy/gcode/dialect"
	"gproxy/gcode/translate"
)

// translated takes and gives lines that stand apart by |.
func translated(lines string, t translate.Translator) (string, error) {
	text := strings.ReplaceAll(lines, "|", "\n") + "\n"
	author, mayDiffer, err := translate.Survey(strings.NewReader(text))
	if err != nil || !mayDiffer {
		return lines, err
	}
	var out strings.Builder
	t.Author = author
	err = t.Copy(&out, strings.NewReader(text))
	return strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", "|"), err
}

func TestStartAndEndCodeIsSaidInTheControllersDialect(t *testing.T) {
	for _, c := range []struct {
		target   *dialect.Dialect
		in, want string // an empty want is no change
	}{
		{dialect.GRBL, "G28 X Y|G1 X1 F60|M400|G4 P5000|M84", "$H|G1 X1 F60|G4 P0|G4 P5|;"},
		{dialect.FluidNC, "g28 y|g28 x|G1 X1|G28|G4 S30|G4 P20|G4", "$H|;|G1 X1|G4 P0|$H|G4 P30|G4 P0.02|G4 P0"},
		{dialect.GRBL, "G4 P5000|G4 P500", "G4 P5|G4 P0.5"},
		{dialect.GRBL, "G28|G4 P5|G4 P0.5|G4 P300|M2", ""},
		{dialect.GRBL, "$H|G4 P1800", ""},
		{dialect.Marlin, "G28 X Y|M400|G4 P5000|G4 S3", ""},
		{dialect.Marlin, "$X|$h|G4 P5", ";|G28 X Y|G4 P5000"},
		{dialect.Marlin, "G21 G90|G91 G1 X1 F60|X2", "G21|G90| ;|G91|G1 X1 F60 ;|G1 X2 ;"},
	} {
		if c.want == "" {
			c.want = c.in
		}
		if got, err := translated(c.in, translate.Translator{Target: c.target}); got != c.want || err != nil {
			t.Errorf("%s on %s: got %s, %v; want %s", c.in, c.target.Name, got, err, c.want)
		}
	}
}

func TestWhatIsNotSureIsRefusedAtItsLine(t *testing.T) {
	grbl, marlin := translate.Translator{Target: dialect.GRBL, HomingIsOff: true}, translate.Translator{Target: dialect.Marlin}
	for _, c := range []struct {
		to       translate.Translator
		in, want string
	}{
		{grbl, "G1 X1|M204 S500", `line 2: "M204 S500" is not a command of grbl`},
		{grbl, "PARK", "is not a command"},
		{grbl, "G4 P1800", "waits 30 minutes on grbl, and 1.8 s on Marlin"},
		{grbl, "$H|G4 P5000", "waits 83 minutes"},
		{grbl, "G28 X Y", "$22=0"},
		{marlin, "$J=G91 Y-22 F400", "command of GRBL"},
		{marlin, "G93|G1 X1 F6", "command of GRBL"},
	} {
		if _, err := translated(c.in, c.to); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.in, err, c.want)
		}
	}
}

func FuzzTranslate(f *testing.F) {
	f.Add("G28 X Y|G21 G1 X1|Y2|G4 P5000|M400|$H", true)
	f.Fuzz(func(t *testing.T, lines string, toGRBL bool) {
		to := translate.Translator{Target: dialect.Marlin}
		if toGRBL {
			to.Target = dialect.GRBL
		}
		if once, err := translated(lines, to); err == nil {
			if _, _, err := translate.Survey(strings.NewReader(strings.ReplaceAll(once, "|", "\n"))); err != nil {
				t.Fatalf("%q cannot be read: %v", once, err)
			}
		}
	})
}
