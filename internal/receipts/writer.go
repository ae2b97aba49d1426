package receipts

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"gproxy/internal/wait"
)

// snapshotEvery is how often a running job's receipt should be saved, and so how much of it a crash loses.
const snapshotEvery = 30 * time.Second

const (
	maxPending = 16
	// A running job's process holds a lock on this file, which the system frees if it dies.
	runningSuffix = ".running"
)

// Writer saves receipts from a goroutine of its own, so that a slow or full disk holds up nobody.
type Writer struct {
	store   *Store
	onError func(error)
	wake    chan struct{}
	done    chan struct{}
	running map[string]*flock.Flock

	mu      sync.Mutex
	pending []*Receipt // the newest snapshot of each job
	dropped int
}

// NewWriter starts a Writer, which first marks the receipts that a crash left
// running. It calls onError from its own goroutine.
func (s *Store) NewWriter(onError func(error)) *Writer {
	w := &Writer{
		store: s, onError: onError, running: map[string]*flock.Flock{},
		wake: make(chan struct{}, 1), done: make(chan struct{}),
	}
	go w.run()
	return w
}

// Save queues a snapshot, which the caller must not change afterwards. It never blocks.
func (w *Writer) Save(r *Receipt) {
	w.mu.Lock()
	if i := slices.IndexFunc(w.pending, func(p *Receipt) bool { return p.ID == r.ID }); i >= 0 {
		w.pending[i] = r
	} else {
		w.pending = append(w.pending, r)
	}
	if len(w.pending) > maxPending {
		w.pending, w.dropped = slices.Delete(w.pending, 0, 1), w.dropped+1
	}
	w.mu.Unlock()
	wait.Wake(w.wake)
}

// Close writes what is queued, waiting at most timeout for the disk. Nothing may be saved after it.
func (w *Writer) Close(timeout time.Duration) error {
	close(w.wake)
	select {
	case <-w.done:
		return nil
	case <-time.After(timeout):
		return fmt.Errorf("the last receipt is still not written to %s after %v", w.store.dir, timeout)
	}
}

func (w *Writer) run() {
	defer close(w.done)
	if err := w.store.MarkCrashed(); err != nil {
		w.onError(err)
	}
	for range w.wake {
		w.flush()
	}
	w.flush()
	for _, lock := range w.running {
		_ = lock.Close() // the file stays, so the job counts as crashed
	}
}

// flush tries each pending receipt once. One that fails waits for the next call, when the disk may have room.
func (w *Writer) flush() {
	w.mu.Lock()
	batch, dropped := slices.Clone(w.pending), w.dropped
	w.dropped = 0
	w.mu.Unlock()
	if dropped > 0 {
		w.onError(fmt.Errorf("%d receipts were lost waiting for %s", dropped, w.store.dir))
	}
	for _, r := range batch {
		if err := w.save(r); err != nil {
			w.onError(fmt.Errorf("saving receipt %s: %w", r.ID, err))
			continue
		}
		w.mu.Lock()
		w.pending = slices.DeleteFunc(w.pending, func(p *Receipt) bool { return p == r })
		w.mu.Unlock()
	}
}

func (w *Writer) save(r *Receipt) error {
	if r.Ended == Running && w.running[r.ID] == nil {
		// Under the store's lock, so that MarkCrashed never sees the file before it is held.
		lock := w.store.runningLock(r.ID)
		if err := w.store.locked(lock.Lock); err != nil {
			return err
		}
		w.running[r.ID] = lock
	}
	if err := w.store.Save(r); err != nil {
		return err
	}
	if lock := w.running[r.ID]; lock != nil && r.Ended != Running {
		delete(w.running, r.ID)
		return release(lock)
	}
	return nil
}

// MarkCrashed marks every running receipt whose process is gone.
func (s *Store) MarkCrashed() error {
	ids, err := s.idsWith(runningSuffix)
	for _, id := range ids {
		err = errors.Join(err, s.locked(func() error { return s.markIfCrashed(id) }))
	}
	return err
}

func (s *Store) markIfCrashed(id string) error {
	lock := s.runningLock(id)
	if free, err := lock.TryLock(); !free {
		return err
	}
	defer lock.Close()
	r, err := s.Get(id)
	if err == nil && r.Ended == Running {
		r.Ended = Crashed
		err = s.write(r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return release(lock)
}

func (s *Store) runningLock(id string) *flock.Flock {
	return newLock(filepath.Join(s.dir, id+runningSuffix))
}

func release(lock *flock.Flock) error {
	_ = lock.Close() // Windows cannot remove an open file
	if err := os.Remove(lock.Path()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
