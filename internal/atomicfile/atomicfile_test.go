package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestFileIsReplacedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "job"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o640), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	full := errors.New("disk full")
	for _, c := range []struct {
		result, wantErr error
		want            string
	}{{full, full, "old"}, {Keep, nil, "old"}, {nil, nil, "new"}} {
		err := Write(link, func(w io.Writer) error {
			_, _ = io.WriteString(w, "new")
			return c.result
		})
		got, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, c.wantErr) || string(got) != c.want || info.Mode().Perm() != 0o640 || len(entries) != 2 {
			t.Errorf("after %v: error %v, content %q, mode %v, folder %v", c.result, err, got, info.Mode(), entries)
		}
	}
}
