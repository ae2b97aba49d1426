package daemon

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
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

// uploads are the files that wait for someone to start them.
type uploads struct {
	dryRuns sync.Mutex // one at a time, which bounds memory

	mu   sync.Mutex
	dir  string // made for the first upload
	list []*upload
}

type upload struct {
	id, path  string
	sizeBytes int64
	overrides config.Overrides
	file      *File // the last dry run, unless the upload is playing
	playing   bool
}

type overridesKey struct{}

var errNoUpload = errors.New("there is no such upload; upload the file again")

// Upload implements status.Machine.
func (d *Daemon) Upload(ctx context.Context, name string, content io.Reader) (status.Upload, error) {
	u := &upload{id: rand.Text()}
	u.overrides, _ = ctx.Value(overridesKey{}).(config.Overrides)
	folder, err := d.uploads.folder(d.cfg.Machine.StateDir(), u.id)
	if err != nil {
		return status.Upload{}, err
	}
	u.path = filepath.Join(folder, storedName(name))
	if u.sizeBytes, err = store(u.path, content); err == nil {
		u.file, err = d.prepareUpload(ctx, u)
	}
	if err != nil {
		_ = os.RemoveAll(folder)
		return status.Upload{}, err
	}
	result := status.Upload{ID: u.id, Name: u.file.job.Name(), Report: u.file.Report}
	d.uploads.add(u)
	return result, nil
}

// storedName keeps the end of a name, whose extension says how to read the file, and nothing that could leave its folder.
func storedName(name string) string {
	const mostBytes = 200
	name = strings.NewReplacer("/", "_", `\`, "_").Replace(printable(name))
	name = strings.ToValidUTF8(name[max(0, len(name)-mostBytes):], "")
	if strings.Trim(name, ".") == "" {
		return "upload"
	}
	return name
}

func store(path string, content io.Reader) (int64, error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(file, content)
	if err = errors.Join(err, file.Close()); err != nil {
		return 0, fmt.Errorf("cannot store %s: %w", filepath.Base(path), err)
	}
	return size, nil
}

// prepareUpload is Prepare, with the file named as its sender knows it.
func (d *Daemon) prepareUpload(ctx context.Context, u *upload) (*File, error) {
	d.uploads.dryRuns.Lock()
	defer d.uploads.dryRuns.Unlock()
	f, err := d.Prepare(ctx, u.path, u.overrides)
	if err != nil {
		return nil, errors.New(strings.ReplaceAll(err.Error(), filepath.Dir(u.path)+string(filepath.Separator), ""))
	}
	f.Report.File = f.job.Name()
	return f, nil
}

// Preview implements status.Machine.
func (d *Daemon) Preview(id string, w io.Writer) error {
	u := d.uploads.find(id)
	if u == nil {
		return errNoUpload
	}
	d.uploads.dryRuns.Lock()
	defer d.uploads.dryRuns.Unlock()
	settings, err := d.Settings(u.overrides)
	if err != nil {
		return err
	}
	j, err := job.OpenToSend(d.ctx, u.path, settings)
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

// Start implements status.Machine.
func (d *Daemon) Start(id string) error {
	if err := d.AwaitController(d.ctx); err != nil {
		return err
	}
	u, f, err := d.uploads.checkOut(id)
	if err != nil {
		return err
	}
	// The speeds, the material or the firmware may have changed since the dry run.
	if now, err := d.Settings(u.overrides); f != nil && (err != nil || !reflect.DeepEqual(now, f.settings)) {
		f.Close()
		f = nil
	}
	if f == nil {
		f, err = d.prepareUpload(d.ctx, u)
	}
	if err == nil {
		err = d.play(d.ctx, f, func() { d.uploads.checkIn(u, f) })
	}
	if err != nil {
		d.uploads.checkIn(u, f)
	}
	return err
}

func (s *uploads) folder(stateDir, id string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.dir == "" {
		dir, err := os.MkdirTemp(stateDir, uploadsPrefix)
		if err != nil {
			return "", fmt.Errorf("cannot store uploads: %w", err)
		}
		s.dir = dir
	}
	folder := filepath.Join(s.dir, id)
	return folder, os.Mkdir(folder, 0o700)
}

const uploadsPrefix = "uploads-"

// removeStaleUploads clears what a daemon that crashed has left.
func removeStaleUploads(stateDir string) {
	entries, _ := os.ReadDir(stateDir) // without a folder there is nothing to clear
	for _, entry := range entries {
		if entry.IsDir() && strings.HasPrefix(entry.Name(), uploadsPrefix) {
			_ = os.RemoveAll(filepath.Join(stateDir, entry.Name()))
		}
	}
}

func (s *uploads) add(u *upload) {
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
	if u.file != nil {
		u.file.Close()
	}
	_ = os.RemoveAll(filepath.Dir(u.path))
}

func (s *uploads) find(id string) *upload {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.list, func(u *upload) bool { return u.id == id }); i >= 0 {
		return s.list[i]
	}
	return nil
}

// checkOut keeps an upload from being dropped, and hands over its dry run if it has one.
func (s *uploads) checkOut(id string) (u *upload, f *File, err error) {
	if u = s.find(id); u == nil {
		return nil, nil, errNoUpload
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if u.playing {
		return nil, nil, errors.New("that file is running already")
	}
	f, u.file, u.playing = u.file, nil, true
	return u, f, nil
}

func (s *uploads) checkIn(u *upload, f *File) {
	s.mu.Lock()
	defer s.mu.Unlock()
	u.file, u.playing = f, false
}

func (s *uploads) clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, u := range s.list {
		u.remove()
	}
	_ = os.RemoveAll(s.dir)
}
