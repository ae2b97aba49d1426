package dialect

import (
	"fmt"
	"strings"
	"testing"
)

func TestCodesAreExplainedInTheFirmwaresOwnSense(t *testing.T) {
	for _, c := range []struct{ firmware, text, want string }{
		{"grbl", "line 3: error:9", "line 3: error:9 (the machine is locked"},
		{"grblhal", "ALARM:11", "ALARM:11 (the machine must be homed"},
		{"fluidnc", "ALARM:11", "ALARM:11 (an input was active"},
		{"fluidnc", "error:22", "error:22 (no speed"},
		{"grbl", "ALARM:99", "ALARM:99 (see the firmware's manual for this alarm)"},
	} {
		if got := ByName(c.firmware).Explain(c.text); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s: got %q, want %q…", c.firmware, got, c.want)
		}
	}
	if got := ByName("marlin").Explain("error:9"); got != "error:9" {
		t.Errorf("Marlin's text became %q", got)
	}
}

func TestEveryCodeOfGRBLIsExplained(t *testing.T) {
	for number := 1; number <= 38; number++ {
		if number != 18 && number != 19 && grblCodes[fmt.Sprint("error:", number)] == "" || number <= 10 && grblCodes[fmt.Sprint("ALARM:", number)] == "" {
			t.Errorf("%d is missing", number)
		}
	}
}
