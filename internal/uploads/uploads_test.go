package uploads

import (
	"strings"
	"testing"
)

func TestAnUploadsNameCannotLeaveItsFolder(t *testing.T) {
	for name, want := range map[string]string{
		"../../etc/passwd": ".._.._etc_passwd", "..": "upload", `a\b` + "\x00\n.thr": "a_b  .thr", "": "upload",
		strings.Repeat("é", 290) + ".thr": strings.Repeat("é", 98) + ".thr",
	} {
		if got := storedName(name); got != want {
			t.Errorf("%q is stored as %q, want %q", name, got, want)
		}
	}
}
