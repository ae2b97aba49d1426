package receipts

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"gproxy/internal/atomicfile"
	"gproxy/internal/status"
)

const (
	extension    = ".json"
	maxFileBytes = 16 << 20
	lockTimeout  = 10 * time.Second
	lockMode     = 0o644
	lockRetry    = 5 * time.Millisecond
)

// errNone says that the store holds no receipt.
var errNone = errors.New("there are no receipts")

// Store is a folder of receipts. Any number of goroutines and processes may use it at once.
type Store struct{ dir string }

// NewStore returns the store under a state folder. Nothing is created until something is saved.
func NewStore(stateDir string) *Store { return &Store{filepath.Join(stateDir, "receipts")} }

// Dir returns the folder.
func (s *Store) Dir() string { return s.dir }

// Path returns the file that holds a receipt.
func (s *Store) Path(id string) string { return filepath.Join(s.dir, id+extension) }

// Save writes a receipt, keeping whatever people have added to an earlier copy.
func (s *Store) Save(r *Receipt) error {
	return s.locked(func() error {
		merged := *r
		if earlier, err := s.Get(r.ID); err == nil {
			earlier.entry().applyTo(&merged)
		}
		return s.write(&merged)
	})
}

// Record adds an entry to a receipt.
func (s *Store) Record(id string, e *Entry) error {
	if err := e.Check(); err != nil {
		return err
	}
	return s.locked(func() error {
		r, err := s.Get(id)
		if err != nil {
			return err
		}
		e.applyTo(r)
		return s.write(r)
	})
}

// RecordVerdict runs the daemon's outcome command: "pass" or "fail" for the
// last print, or {"id": "…", "passed": true}. There, null takes it back.
func (s *Store) RecordVerdict(payload string) error {
	id, passed, err := parseOutcomeCommand(payload)
	if err != nil {
		return fmt.Errorf(`outcome is %.80q, want pass, fail or {"id": "…", "passed": true}`, payload)
	}
	if id == "" {
		// A file that was only analyzed did not run here.
		last, err := s.newest(func(r *Receipt) bool { return r.Ended != Analyzed })
		if err != nil {
			return err
		}
		id = last.ID
	}
	return s.Record(id, &Entry{Outcome: Outcome{Passed: passed}, clearPassed: true})
}

func parseOutcomeCommand(payload string) (id string, passed *bool, err error) {
	if passed := ParseVerdict(payload); passed != nil {
		return "", passed, nil
	}
	var verdict struct {
		ID     string          `json:"id"`
		Passed json.RawMessage `json:"passed"` // empty if it is missing, which null is not
	}
	err = json.Unmarshal([]byte(payload), &verdict)
	if err == nil {
		err = json.Unmarshal(verdict.Passed, &passed)
	}
	return verdict.ID, passed, err
}

// Last returns the newest receipt.
func (s *Store) Last() (*Receipt, error) { return s.newest(func(*Receipt) bool { return true }) }

// newest stops at a file that it cannot read, or an outcome would go to the print before.
func (s *Store) newest(wanted func(*Receipt) bool) (*Receipt, error) {
	ids, err := s.ids()
	if err != nil {
		return nil, err
	}
	for _, id := range ids {
		if r, err := s.Get(id); err != nil || wanted(r) {
			return r, err
		}
	}
	return nil, fmt.Errorf("%s: %w", s.dir, errNone)
}

// Has reports whether a receipt has this whole ID, even if its file cannot be read.
func (s *Store) Has(id string) bool {
	if !isID(id) {
		return false
	}
	_, err := os.Stat(s.Path(id))
	return err == nil
}

// Get reads a receipt by its whole ID.
func (s *Store) Get(id string) (*Receipt, error) {
	if !isID(id) {
		return nil, fmt.Errorf("%.80q is not a receipt's ID, such as 20270102-081500-k3xqa", id)
	}
	file, err := os.Open(s.Path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("receipt %s: %w", id, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	r, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name(), err)
	}
	r.ID = id // a copied file is a receipt of its own
	return r, nil
}

func decode(content io.Reader) (*Receipt, error) {
	var r Receipt
	err := json.NewDecoder(io.LimitReader(content, maxFileBytes)).Decode(&r)
	switch {
	case r.Version > Version || err == nil && r.Version < 1:
		return nil, fmt.Errorf("version is %d, and this gproxy reads 1 to %d", r.Version, Version)
	case err != nil:
		return nil, fmt.Errorf("not a receipt: %w", err)
	case r.Started.IsZero():
		return nil, errors.New(`not a receipt: it has no "started"`)
	}
	return &r, r.entry().Check()
}

// List returns up to limit receipts, or all for 0, newest first, without their
// changes and with only the riskiest of their regions and the Subject. Files that
// cannot be read are named in the error, and the rest are still returned.
func (s *Store) List(limit int) ([]*Receipt, error) {
	ids, err := s.ids()
	problems := []error{err}
	var list []*Receipt
	for _, id := range ids {
		if limit > 0 && len(list) == limit {
			break
		}
		r, err := s.Get(id)
		if err != nil {
			problems = append(problems, err)
			continue
		}
		r.Changes, r.Waves = nil, nil
		if subject := Subject(r.Geometry.Regions); subject != nil {
			r.Geometry.Regions = []Region{r.Geometry.Regions[0], *subject}
		}
		list = append(list, r)
	}
	return list, errors.Join(problems...)
}

// Summaries is List in the short form. One damaged file does not hide the others.
func (s *Store) Summaries(limit int) ([]status.Receipt, error) {
	list, err := s.List(limit)
	summaries := make([]status.Receipt, len(list))
	for i, r := range list {
		summaries[i] = r.Summary()
	}
	if len(list) > 0 {
		err = nil
	}
	return summaries, err
}

// ids lists the receipts, newest first.
func (s *Store) ids() ([]string, error) { return s.idsWith(extension) }

func (s *Store) idsWith(suffix string) ([]string, error) {
	entries, err := os.ReadDir(s.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var ids []string
	for _, entry := range slices.Backward(entries) {
		if id, ok := strings.CutSuffix(entry.Name(), suffix); ok && isID(id) {
			ids = append(ids, id)
		}
	}
	return ids, err
}

// locked runs a read-modify-write alone, so that a daemon's snapshot cannot overwrite an outcome.
func (s *Store) locked(action func() error) error {
	if err := s.create(); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	lock := newLock(filepath.Join(s.dir, ".lock"))
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return fmt.Errorf("locking %s: %w", s.dir, err)
	}
	defer lock.Close()
	_ = os.Chmod(lock.Path(), lockMode) // a user's umask must not shut the daemon out; only the owner's call counts
	return action()
}

// create gives a new folder its parent's permissions. Otherwise a user whose
// umask is 022 could make one that the daemon cannot write to.
func (s *Store) create() error {
	if _, err := os.Stat(s.dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(s.dir, 0o777); err != nil {
		return err
	}
	if parent, err := os.Stat(filepath.Dir(s.dir)); err == nil {
		_ = os.Chmod(s.dir, parent.Mode()) // refused for the service, whose umask is right
	}
	return nil
}

// newLock returns a lock that the daemon's user and the host's can both take.
func newLock(path string) *flock.Flock { return flock.New(path, flock.SetPermissions(lockMode)) }

func (s *Store) write(r *Receipt) error {
	return atomicfile.Write(s.Path(r.ID), r.WriteJSON)
}

// WriteJSON writes the receipt in its stored form.
func (r *Receipt) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
