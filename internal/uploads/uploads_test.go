package uploads

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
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

// failsOnce stands for a disk that fills up in the middle of a file.
type failsOnce struct{ failed bool }

func (f *failsOnce) Read([]byte) (int, error) {
	if f.failed {
		return 0, io.EOF
	}
	f.failed = true
	return 0, &fs.PathError{Op: "write", Err: syscall.ENOSPC}
}

func TestAnUploadThatTheStateFolderCannotTakeIsKeptWhole(t *testing.T) {
	half := strings.Repeat("G1 X1\n", 20000)
	for stateDir, middle := range map[string]io.Reader{t.TempDir(): &failsOnce{}, filepath.Join(t.TempDir(), "gone"): strings.NewReader("")} {
		t.Setenv("TMPDIR", t.TempDir())
		var u upload
		err := (&Store{stateDir: stateDir}).keep(&u, "a.gcode", io.MultiReader(strings.NewReader(half), middle, strings.NewReader(half)))
		kept, _ := os.ReadFile(u.path)
		left, _ := os.ReadDir(stateDir)
		if err != nil || string(kept) != half+half || u.sizeBytes != int64(len(kept)) || len(left) > 0 {
			t.Errorf("kept %d bytes of %d and left %v: %v", len(kept), 2*len(half), left, err)
		}
	}
}
