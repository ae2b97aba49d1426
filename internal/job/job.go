// Package job is the pipeline for files: whole-file passes, then the same
// Planner that a live stream goes through, then passes over its output.
package job

import (
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/planner"
)

const (
	// MaxFileBytes bounds a file, after unpacking. The largest real prints have a few hundred megabytes.
	MaxFileBytes = 4 << 30

	bufferBytes = 64 << 10
)

// Job is a file that has been through the passes that come before the Planner.
type Job struct {
	Path string
	// Machine holds the settings, with what the file adds, such as a table's bounds.
	Machine config.Machine

	ctx       context.Context
	source    string // the file that Lines reads
	temporary []string
	kind      machine
	sending   bool
	written   int64 // bytes of output before the line that the watchers are being shown
}

// machine is what differs between a table's file and a printer's.
type machine interface {
	// analyze is the dry run.
	analyze(j *Job, options Analysis) (*Report, error)
	// rewrite writes the finished file.
	rewrite(j *Job, w io.Writer) (*Report, error)
	// outputStem names the rewritten file, without folder or ending.
	outputStem(stem string) string
	// summarise writes the machine's own lines of the summary.
	summarise(w io.Writer, r *Report)
}

// Analysis says what a dry run produces besides its Report.
type Analysis struct {
	Picture string // a .png or .svg file to write
	Field   string // a file to export the heat field to
	// Compare also models the job as it came, for the figures before gating.
	Compare bool
	Watch   Watcher
}

// Watcher sees each line of the prepared file and what was decided, and then a nil line at the end.
type Watcher func(line *gcode.Line, d *planner.Decision) error

// Open checks a file and runs the passes that come before the Planner. The Job stops working when ctx ends.
func Open(ctx context.Context, path string, m config.Machine) (*Job, error) {
	return open(&Job{Path: path, Machine: m, ctx: ctx, source: path})
}

// OpenToSend is Open for a machine, which is a printer unless it is said to be
// a table: there, a file that only travels is a script and no pattern.
func OpenToSend(ctx context.Context, path string, m config.Machine) (*Job, error) {
	return open(&Job{Path: path, Machine: m, ctx: ctx, source: path, sending: true})
}

func open(j *Job) (*Job, error) {
	if err := j.prepare(); err != nil {
		j.Close()
		return nil, j.named(err)
	}
	return j, nil
}

func (j *Job) prepare() error {
	info, err := os.Stat(j.Path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("is a folder, want a file")
	case info.Size() > MaxFileBytes:
		return errTooLarge
	case !info.Mode().IsRegular() || j.IsPacked():
		// Passes read the file more than once.
		if err := j.pass(j.unpack); err != nil {
			return err
		}
	}
	isPattern, err := j.isPattern()
	switch {
	case err != nil:
	case isPattern:
		j.kind, err = prepareTable(j)
	default:
		j.kind, err = preparePrinter(j)
	}
	return err
}

var errTooLarge = fmt.Errorf("larger than the limit of %d GiB", MaxFileBytes>>30)

func (j *Job) unpack(w io.Writer, r io.Reader) (err error) {
	if j.IsPacked() {
		if r, err = gzip.NewReader(r); err != nil {
			return err
		}
	}
	lines, size := gcode.NewScanner(r), int64(0)
	for line := lines.Scan(); line != nil; line = lines.Scan() {
		if size += int64(len(line)); size > MaxFileBytes {
			return errTooLarge
		}
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return lines.Err()
}

// Name returns the file's name, without its folder or a .gz ending.
func (j *Job) Name() string {
	name := filepath.Base(j.Path)
	if j.IsPacked() {
		return strings.TrimSuffix(name, filepath.Ext(name))
	}
	return name
}

// IsPacked reports whether the file is gzipped.
func (j *Job) IsPacked() bool { return strings.EqualFold(filepath.Ext(j.Path), ".gz") }

// IsThetaRho reports whether the file is a .thr pattern.
func (j *Job) IsThetaRho() bool { return strings.EqualFold(filepath.Ext(j.Name()), ".thr") }

// isPattern reports whether the file is for a table: it is unless it feeds filament.
func (j *Job) isPattern() (isPattern bool, err error) {
	if j.IsThetaRho() {
		return true, nil
	}
	moves, prints := false, false
	err = j.read(func(r io.Reader) error {
		lines := gcode.NewReader(r)
		for !prints && (!moves || !j.Machine.Table.IsSet()) && lines.Next() {
			line := &lines.Line
			if line.Code.IsMove() || line.Code == gcode.Bare || len(line.More()) > 0 {
				moves, prints = moves || line.Has('X') || line.Has('Y'), line.Has('E')
			}
		}
		if err := lines.Err(); err != nil || moves || prints || j.hasCommands() {
			return err
		}
		return errors.New("holds no G-code commands")
	})
	table, onlyTravels := &j.Machine.Table, moves && !prints
	if onlyTravels && j.sending && err == nil && !table.IsSet() && table.DrawSpeedMMS == nil && table.EdgeSpeedMMS == nil {
		header, err := j.readHeader()
		return header.shape() != nil || header.isSCARA(), err
	}
	return table.IsSet() || onlyTravels, err
}

// hasCommands tells a script without moves, such as a preheat, from an empty file or prose.
func (j *Job) hasCommands() (found bool) {
	_ = j.read(func(r io.Reader) error {
		for lines := gcode.NewReader(r); !found && lines.Next(); {
			found = lines.Line.Code.Letter() != gcode.Blank && lines.Line.Fault == gcode.FaultNone
		}
		return nil
	})
	return found
}

// Lines opens the prepared file, for a sender to stream through its own Planner.
func (j *Job) Lines() (io.ReadCloser, error) { return os.Open(j.source) }

// read gives the file as it stands to use.
func (j *Job) read(use func(r io.Reader) error) error { return j.readFile(j.source, use) }

func (j *Job) readFile(path string, use func(r io.Reader) error) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return use(interruptible{j.ctx, file})
}

// spool returns the path of a new file, written by fill, that lasts until Close.
func (j *Job) spool(fill func(w io.Writer) error) (string, error) {
	file, err := os.CreateTemp("", "gproxy-*.gcode")
	if err != nil {
		return "", err
	}
	j.temporary = append(j.temporary, file.Name())
	buffered := bufio.NewWriterSize(file, bufferBytes)
	if err = fill(buffered); err == nil {
		err = buffered.Flush()
	}
	return file.Name(), errors.Join(err, file.Close())
}

// pass replaces the file, for all later stages, with what transform makes of it.
func (j *Job) pass(transform func(w io.Writer, r io.Reader) error) error {
	path, err := j.spool(func(w io.Writer) error {
		return j.read(func(r io.Reader) error { return transform(w, r) })
	})
	if err == nil {
		j.source = path
	}
	return err
}

// Close removes the job's temporary files.
func (j *Job) Close() {
	for _, path := range j.temporary {
		_ = os.Remove(path) // the system clears what is left
	}
}

// Analyze is the dry run. It refuses whatever Rewrite would.
func (j *Job) Analyze(options Analysis) (*Report, error) {
	report, err := j.kind.analyze(j, options)
	if err != nil {
		return nil, j.named(err)
	}
	round(&report.SecondsBefore, &report.SecondsAfter, &report.EdgeMM, &report.DrawMM, &report.TrimmedMM)
	return report, nil
}

// Rewrite writes the finished file to w. After an error, w may hold a part of it.
func (j *Job) Rewrite(w io.Writer) (*Report, error) {
	report, err := j.kind.rewrite(j, w)
	return report, j.named(err)
}

// OutputPath returns the name of a new file beside the input.
func (j *Job) OutputPath() string {
	ext := filepath.Ext(j.Name())
	stem := strings.TrimSuffix(j.Name(), ext)
	if ext == "" || j.IsThetaRho() {
		ext = ".gcode"
	}
	return filepath.Join(filepath.Dir(j.Path), j.kind.outputStem(stem)+ext)
}

// named puts the file's name on an error that names no file.
func (j *Job) named(err error) error {
	if err == nil || errors.As(err, new(*fs.PathError)) {
		return err
	}
	return fmt.Errorf("%s: %w", j.Path, err)
}

type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(p []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(p)
}
