package systemd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"gproxy/internal/testkit"
)

// analyze runs systemd-analyze on an instance of the unit, with a program that exists in place of gproxy.
func analyze(t *testing.T, dropIn string, args ...string) (string, error) {
	t.Helper()
	tool := testkit.Tool(t, "systemd-analyze")
	unit, err := os.ReadFile("gproxy@.service")
	if err != nil {
		t.Fatal(err)
	}
	text := strings.NewReplacer("=/usr/bin/gproxy ", "="+tool+" ").Replace(string(unit)) + dropIn
	path := filepath.Join(t.TempDir(), "gproxy@mk3.service")
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	output, err := exec.Command(tool, append(args, path)...).CombinedOutput()
	return string(output), err
}

func TestSystemdAcceptsEveryLineOfTheUnit(t *testing.T) {
	manual, err := os.ReadFile(testkit.Repo("docs", "klipper.md"))
	if err != nil {
		t.Fatal(err)
	}
	forKlipper := regexp.MustCompile("(?s)\\[Service].*?\n```").Find(manual)
	for _, dropIn := range []string{"", string(forKlipper[:len(forKlipper)-len("```")])} {
		// An unknown key or a bad value is only a warning.
		if output, err := analyze(t, dropIn, "verify", "--man=no"); err != nil || strings.Contains(output, "gproxy@") {
			t.Errorf("with %q: %v:\n%s", dropIn, err, output)
		}
	}
}

func TestTheUnitIsHardened(t *testing.T) {
	if output, err := analyze(t, "", "security", "--offline=true", "--threshold=20"); err != nil {
		t.Errorf("the exposure is above 2.0 of 10: %v:\n%s", err, output)
	}
}
