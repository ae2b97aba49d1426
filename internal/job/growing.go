package job

import (
	"errors"
	"io"
	"math"
	"os"
	"sync"

	"gproxy/internal/memory"
)

// growing is a spool that can be read while another goroutine fills it.
// Unlike a pipe, it lets that one run ahead, and serves several readers.
type growing struct {
	path string
	file *os.File

	changed sync.Cond // its lock guards the rest
	bytes   int64
	err     error // io.EOF once it is whole
}

// spoolAhead is spool that returns at once. The caller must wait.
func (s *scratch) spoolAhead(fill func(w io.Writer) error) (*growing, error) {
	file, err := s.create()
	if err != nil {
		return nil, err
	}
	g := &growing{path: file.Name(), file: file, changed: sync.Cond{L: new(sync.Mutex)}}
	go func() {
		err := errors.Join(buffered(g, fill), file.Close())
		if err == nil {
			err = io.EOF
		}
		g.grow(0, err)
	}()
	return g, nil
}

func (g *growing) Write(p []byte) (int, error) {
	n, err := g.file.Write(p)
	g.grow(n, nil)
	return n, err
}

func (g *growing) grow(bytes int, err error) {
	g.changed.L.Lock()
	defer g.changed.L.Unlock()
	g.bytes, g.err = g.bytes+int64(bytes), err
	g.changed.Broadcast()
}

// waitPast returns nil once the file is longer than an offset, or else how the filling ended.
func (g *growing) waitPast(offset int64) error {
	g.changed.L.Lock()
	defer g.changed.L.Unlock()
	for g.bytes <= offset {
		if g.err != nil {
			return g.err
		}
		g.changed.Wait()
	}
	return nil
}

// wait returns fill's error, once it has ended.
func (g *growing) wait() error {
	if err := g.waitPast(math.MaxInt64); err != io.EOF { //nolint:errorlint // fill's own errors are wrapped
		return err
	}
	return nil
}

// follower reads a growing file, and waits where it has caught up.
type follower struct {
	*growing
	from   io.Reader
	offset int64
}

func (f *follower) Read(p []byte) (int, error) {
	if err := f.waitPast(f.offset); err != nil {
		return 0, err
	}
	if memory.IsShort() {
		_ = f.wait() // a later Read comes to its error
	}
	n, err := f.from.Read(p)
	f.offset += int64(n)
	return n, err
}
