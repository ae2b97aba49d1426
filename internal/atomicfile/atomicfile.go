// Package atomicfile writes a file whole or not at all.
package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Keep is returned by the function given to Write, to leave the file as it was without an error.
var Keep = errors.New("keep the old file") //nolint:revive,staticcheck // a signal like fs.SkipDir, not a failure

// Write replaces the file at path with what fill writes, once that is all on
// the disk. It follows symbolic links, and an existing file keeps its permissions.
func Write(path string, fill func(w io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return writeThrough(path, fill)
	}
	temporary := filepath.Join(filepath.Dir(path), ".gproxy-"+rand.Text()[:12]+".tmp")
	file, err := os.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return named(path, temporary, err)
	}
	defer os.Remove(temporary)
	if old != nil {
		// A FAT card has no permissions to keep.
		_ = file.Chmod(old.Mode().Perm())
	}
	err = fill(file)
	if err == nil {
		err = file.Sync()
	}
	closeErr := file.Close()
	if err == nil {
		err = closeErr
	}
	switch {
	case errors.Is(err, Keep):
		return nil
	case err != nil:
		return named(path, temporary, err)
	}
	return os.Rename(temporary, path)
}

// WriteBytes is Write for data that is already in memory.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}

// writeThrough writes to a device or a pipe, which a rename would replace.
func writeThrough(path string, fill func(w io.Writer) error) error {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	err = fill(file)
	if errors.Is(err, Keep) {
		err = nil
	}
	return errors.Join(err, file.Close())
}

// named words an error on the temporary file as one on the file that the user asked for.
func named(path, temporary string, err error) error {
	if onFile, ok := errors.AsType[*fs.PathError](err); ok && onFile.Path == temporary {
		return fmt.Errorf("cannot write %s: %w", path, onFile.Err)
	}
	return err
}
