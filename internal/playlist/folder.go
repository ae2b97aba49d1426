package playlist

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"gproxy/internal/atomicfile"
	"gproxy/internal/job"
)

// Limits on a folder. Published collections have a few thousand patterns, of a few megabytes at most.
const (
	mostEntries  = 20_000
	mostNameSize = 255 // which is also the longest state that Home Assistant keeps
)

// pattern is a file of the folder, as it was when it was seen.
type pattern struct {
	name      string // its path within the folder
	sizeBytes int64
	changed   int64 // in Unix nanoseconds
}

func (p pattern) age() time.Duration { return time.Since(time.Unix(0, p.changed)) }

// folder is the path of the patterns.
type folder string

func (f folder) path(name string) string { return filepath.Join(string(f), filepath.FromSlash(name)) }

// scan lists the patterns in the order of their names. With an error, it returns those that it did find.
func (f folder) scan() (patterns []pattern, err error) {
	entries := 0
	err = fs.WalkDir(os.DirFS(string(f)), ".", func(name string, entry fs.DirEntry, err error) error {
		entries++
		switch {
		case err != nil && name == ".":
			return fmt.Errorf("the folder %s cannot be read: %w", f, errors.Unwrap(err))
		case entries > mostEntries:
			return fmt.Errorf("the folder %s has more than the limit of %d files; the rest are left out", f, mostEntries)
		case err != nil, entry.IsDir() && name != "." && entry.Name()[0] == '.': // lost+found cannot be read
			return fs.SkipDir
		default:
			if p, ok := f.stat(name); ok && isPlainName(name) && job.BelongsInFolder(f.path(name)) {
				patterns = append(patterns, p)
			}
		}
		return nil
	})
	slices.SortFunc(patterns, func(a, b pattern) int { return compareNames(a.name, b.name) })
	return patterns, err
}

func (f folder) stat(name string) (pattern, bool) {
	info, err := os.Stat(f.path(name))
	if err != nil || !info.Mode().IsRegular() {
		return pattern{}, false
	}
	return pattern{name, info.Size(), info.ModTime().UnixNano()}, true
}

// isPlainName reports whether a name survives JSON and a command's payload.
func isPlainName(name string) bool {
	return len(name) <= mostNameSize && utf8.ValidString(name) && name == strings.TrimSpace(name) && !strings.ContainsFunc(name, unicode.IsControl)
}

// compareNames orders as a file manager does: without case, and 2 before 10.
func compareNames(a, b string) int {
	for x, y := strings.ToLower(a), strings.ToLower(b); x != "" && y != ""; {
		i, j := max(digits(x), 1), max(digits(y), 1)
		order := cmp.Compare(x[:i], y[:j])
		if digits(x) > 0 && digits(y) > 0 {
			m, n := strings.TrimLeft(x[:i], "0"), strings.TrimLeft(y[:j], "0")
			order = cmp.Or(cmp.Compare(len(m), len(n)), cmp.Compare(m, n))
		}
		x, y = x[i:], y[j:]
		if order != 0 || (x == "") != (y == "") {
			return cmp.Or(order, cmp.Compare(len(x), len(y)))
		}
	}
	return cmp.Compare(a, b)
}

func digits(text string) int { return len(text) - len(strings.TrimLeft(text, "0123456789")) }

// add stores a new file once check has accepted it. It replaces none.
func (f folder) add(name string, content io.Reader, check func(path string) error) error {
	if name == "" || name[0] == '.' || strings.ContainsAny(name, `/\`) || !isPlainName(name) {
		return fmt.Errorf("%.80q cannot be a pattern's name", name)
	}
	if _, err := os.Lstat(f.path(name)); err == nil {
		return fmt.Errorf("the folder has a %s already: rename one of them", name)
	}
	// A scan passes over a hidden folder.
	aside, err := os.MkdirTemp(string(f), ".gproxy-")
	if err != nil {
		return fmt.Errorf("cannot add to %s: %w", f, errors.Unwrap(err))
	}
	defer os.RemoveAll(aside)
	path := filepath.Join(aside, name)
	err = atomicfile.Write(path, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
	switch {
	case err != nil:
		return err
	case !job.BelongsInFolder(path):
		return fmt.Errorf("%s is no pattern: want theta-rho, or a name that ends in .gcode", name)
	}
	if err := check(path); err != nil {
		return err
	}
	return os.Rename(path, f.path(name))
}
