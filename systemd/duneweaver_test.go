package systemd_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gproxy/internal/testkit"
)

func TestSystemdAcceptsTheUnitForDuneWeaver(t *testing.T) {
	tool := testkit.Tool(t, "systemd-analyze")
	unit, err := os.ReadFile("gproxy-dune-weaver@.service")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "gproxy-dune-weaver@table.service")
	if err := os.WriteFile(path, unit, 0o644); err != nil {
		t.Fatal(err)
	}
	if output, err := exec.Command(tool, "verify", "--man=no", path).CombinedOutput(); err != nil || strings.Contains(string(output), "gproxy-dune-weaver@") {
		t.Errorf("%v:\n%s", err, output)
	}
}
