package device

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// symlink is the stable name of a pty. A link alone cannot show whether its
// maker is alive, since pty numbers are reused, so a lock file stands beside it.
type symlink struct {
	path   string
	target string
	lock   *flock.Flock
}

func hiddenBeside(path, suffix string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+suffix)
}

// claimSymlink takes a name that is free, dangling or left by a crash.
func claimSymlink(path string) (*symlink, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	lockPath := hiddenBeside(path, ".lock")
	_, noLock := os.Lstat(lockPath)
	link := &symlink{path: path, lock: flock.New(lockPath, flock.SetFlag(os.O_CREATE|os.O_RDONLY|unix.O_NOFOLLOW))}
	if locked, err := link.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, errors.New("another gproxy is using this name; give each its own --name or --pty")
	}
	if err := replaceable(path, noLock == nil); err != nil {
		link.release()
		return nil, err
	}
	return link, nil
}

func replaceable(path string, wasOurs bool) error {
	target, err := os.Readlink(path)
	_, dangling := os.Stat(path)
	switch {
	case errors.Is(dangling, fs.ErrNotExist), wasOurs && isPTY(target):
		return nil
	case err != nil:
		return errors.New("a file of this name exists; remove it or choose another name")
	}
	return fmt.Errorf("it is a link to %s that gproxy did not make; remove it or choose another name", target)
}

// point redirects the link in one step, so that a host never finds it missing.
func (s *symlink) point(target string) error {
	if target == s.target {
		return nil
	}
	fresh := hiddenBeside(s.path, ".new")
	_ = os.Remove(fresh)
	if err := os.Symlink(target, fresh); err != nil {
		return err
	}
	s.target = target
	return os.Rename(fresh, s.path)
}

func (s *symlink) release() {
	if target, err := os.Readlink(s.path); err == nil && target == s.target {
		_ = os.Remove(s.path)
	}
	_ = os.Remove(s.lock.Path())
	_ = s.lock.Close()
}
