// Package uploads keeps the files that wait to be started on a machine, each with its dry run.
package uploads

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/status"
)

// Past either limit, the oldest uploads are dropped. None outlives the daemon.
const (
	mostUploads      = 1000
	mostUploadsBytes = 2 * status.MaxUploadBytes
)

// Store holds one machine's uploads.
type Store struct {
	ctx      context.Context
	stateDir string
	isTable  bool
	settings func(config.Overrides) (config.Machine, error)

	dryRuns sync.Mutex // one at a time, which bounds memory

	mu   sync.Mutex
	list []*upload
}

type upload struct {
	id, path  string
	sizeBytes int64
	overrides config.Overrides
	file      *File // the last dry run, unless the upload is playing
	shown     dryRun
	playing   bool
	removed   bool // as soon as it has played
}

// NewStore returns the Store of a machine. Settings gives its settings as they are now, with a sender's laid over them.
func NewStore(ctx context.Context, machine *config.Machine, settings func(config.Overrides) (config.Machine, error)) *Store {
	return &Store{ctx: ctx, stateDir: machine.StateDir(), isTable: machine.Table.IsSet(), settings: settings}
}

type overridesKey struct{}

// WithOverrides gives Upload a sender's flags.
func WithOverrides(ctx context.Context, overrides config.Overrides) context.Context {
	return context.WithValue(ctx, overridesKey{}, overrides)
}

var errPlaying = errors.New("that file is running already")

// Upload implements status.Machine.
func (s *Store) Upload(ctx context.Context, name string, content io.Reader) (status.Upload, error) {
	u := &upload{id: rand.Text()}
	u.overrides, _ = ctx.Value(overridesKey{}).(config.Overrides)
	err := s.keep(u, storedName(name), content)
	if err != nil {
		err = fmt.Errorf("cannot store %s: %w", storedName(name), err)
	} else {
		u.file, err = s.prepareUpload(ctx, u)
	}
	if err != nil {
		u.remove()
		return status.Upload{}, err
	}
	result := u.shown.Upload
	s.add(u)
	return result, nil
}

// storedName keeps the end of a name, whose extension says how to read the file, and nothing that could leave its folder.
func storedName(name string) string {
	const mostBytes = 200
	name = strings.NewReplacer("/", "_", `\`, "_").Replace(status.Printable(name))
	name = strings.ToValidUTF8(name[max(0, len(name)-mostBytes):], "")
	if strings.Trim(name, ".") == "" {
		return "upload"
	}
	return name
}

const uploadsPrefix = "uploads-"

// keep stores content in the state folder or, if that cannot take it, in the system's temporary one.
func (s *Store) keep(u *upload, name string, content io.Reader) error {
	rest := bufio.NewReaderSize(content, 1<<16)
	err := u.write(s.stateDir, name, rest)
	if failed := new(fs.PathError); !errors.As(err, &failed) || failed.Op == "close" {
		return err
	}
	if u.path != "" {
		defer os.RemoveAll(filepath.Dir(u.path))
	}
	if u.sizeBytes > 0 {
		start, err := os.Open(u.path)
		if err != nil {
			return err
		}
		defer start.Close()
		rest = bufio.NewReader(io.MultiReader(start, rest))
	}
	return u.write(os.TempDir(), name, rest)
}

// write gives the upload a folder of its own. What it fails to write stays unread.
func (u *upload) write(parent, name string, content *bufio.Reader) error {
	folder, err := os.MkdirTemp(parent, uploadsPrefix)
	if err != nil {
		return err
	}
	u.path = filepath.Join(folder, name)
	file, err := os.Create(u.path)
	if err != nil {
		return err
	}
	for u.sizeBytes = 0; err == nil; {
		chunk, readErr := content.Peek(content.Size())
		n, writeErr := file.Write(chunk)
		_, _ = content.Discard(n) // they are buffered
		u.sizeBytes, err = u.sizeBytes+int64(n), cmp.Or(writeErr, readErr)
	}
	closeErr := file.Close()
	if errors.Is(err, io.EOF) {
		return closeErr
	}
	return err
}

// Preview implements status.Machine.
func (s *Store) Preview(id string, w io.Writer) error {
	u, err := s.find(id)
	if err != nil {
		return err
	}
	s.dryRuns.Lock()
	defer s.dryRuns.Unlock()
	settings, err := s.settingsOf(u)
	if err != nil {
		return err
	}
	j, err := job.OpenToSend(s.ctx, u.path, settings)
	if err != nil {
		return err
	}
	defer j.Close()
	path := u.path + ".png"
	defer os.Remove(path)
	if _, err := j.Analyze(job.Analysis{Picture: path}); err != nil {
		return err
	}
	picture, err := os.ReadFile(path)
	if err == nil {
		_, err = w.Write(picture)
	}
	return err
}

// Start hands an upload to play, which calls done once it no longer needs the file, unless it returns an error.
func (s *Store) Start(id string, play func(ctx context.Context, f *File, done func()) error) error {
	u, f, err := s.checkOut(id)
	if err != nil {
		return err
	}
	// The speeds, the material or the firmware may have changed since the dry run.
	if now, err := s.settingsOf(u); f != nil && (err != nil || !reflect.DeepEqual(now, f.Settings)) {
		f.Close()
		f = nil
	}
	if f == nil {
		f, err = s.prepareUpload(s.ctx, u)
	}
	if err == nil {
		err = play(s.ctx, f, func() { s.checkIn(u, f) })
	}
	if err != nil {
		s.checkIn(u, f)
	}
	return err
}

// RemoveStale clears what a daemon that crashed has left.
func RemoveStale(stateDir string) {
	entries, _ := os.ReadDir(stateDir) // without a folder there is nothing to clear
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), uploadsPrefix) {
			_ = os.RemoveAll(filepath.Join(stateDir, entry.Name()))
		}
	}
}

func (s *Store) add(u *upload) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = slices.Insert(s.list, 0, u)
	count, totalBytes := 0, int64(0)
	s.list = slices.DeleteFunc(s.list, func(u *upload) bool {
		count, totalBytes = count+1, totalBytes+u.sizeBytes
		drop := !u.playing && (count > mostUploads || totalBytes > mostUploadsBytes)
		if drop {
			u.remove()
		}
		return drop
	})
}

func (u *upload) remove() {
	u.removed = true
	if u.file != nil {
		u.file.Close()
	}
	if u.path != "" {
		_ = os.RemoveAll(filepath.Dir(u.path))
	}
}

func (s *Store) find(id string) (*upload, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.list, func(u *upload) bool { return u.id == id }); i >= 0 {
		return s.list[i], nil
	}
	return nil, status.ErrNoUpload
}

// checkOut keeps an upload from being dropped, and hands over its dry run if it has one.
func (s *Store) checkOut(id string) (u *upload, f *File, err error) {
	u, err = s.find(id)
	if err != nil {
		return nil, nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if u.playing {
		return nil, nil, errPlaying
	}
	f, u.file, u.playing = u.file, nil, true
	return u, f, nil
}

func (s *Store) checkIn(u *upload, f *File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u.file, u.playing = f, false
	if u.removed {
		u.remove()
	}
}

// Remove implements status.Machine.
func (s *Store) Remove(id string) error {
	u, err := s.find(id)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.list = slices.DeleteFunc(s.list, func(other *upload) bool { return other == u })
	u.removed = true
	if !u.playing {
		u.remove()
	}
	return nil
}

// Clear removes every upload.
func (s *Store) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.list {
		u.remove()
	}
}
