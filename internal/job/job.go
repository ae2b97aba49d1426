// Package job is the pipeline for files: whole-file passes, then the same
// Planner that a live stream goes through, then passes over its output.
package job

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gproxy/gcode"
	"gproxy/gcode/container"
	"gproxy/gcode/thr"
	"gproxy/internal/config"
	"gproxy/planner"
)

const bufferBytes = 64 << 10

// Job is one print or pattern that has been through the passes that come before the Planner.
type Job struct {
	Path string
	// Machine holds the settings, with what the file adds, such as a table's bounds.
	Machine config.Machine

	*scratch
	plate    int    // 0 unless the file has several
	text     string // the file that has the job as it came, out of its container
	thetaRho bool
	hasSum   bool     // its first line is an MD5
	source   string   // the file that Lines reads
	growing  *growing // source, while a pass is still writing it
	kind     machine
	purpose  purpose
	watch    Watcher   // of every run of the Planner, or nil
	planned  io.Writer // if set, is given the bytes that the Planner reads

	at    position
	clock *planner.Clock // of the last run that was timed
}

// position is the line that the watchers are being shown.
type position struct {
	offset int64  // in the prepared file
	output []byte // what the Planner has made of it
}

// purpose is what a job is opened for.
type purpose uint8

const (
	anyPurpose purpose = iota
	toSend
	toRewrite
)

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

func (j *Job) prepare() error {
	text, err := j.open(j.text)
	if err != nil {
		return err
	}
	j.hasSum, err = container.CheckSum(text)
	if err != nil {
		return err
	}
	j.thetaRho = strings.EqualFold(filepath.Ext(j.Name()), ".thr") || thr.Detect(io.NewSectionReader(text, 0, text.Size()))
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

// Name returns the file's name, without its folder or a .gz ending.
func (j *Job) Name() string { return nameOf(j.Path) }

func nameOf(path string) string {
	name := filepath.Base(path)
	if ext := filepath.Ext(name); strings.EqualFold(ext, ".gz") {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// IsThetaRho reports whether the file is a theta-rho pattern, by its name or its content.
func (j *Job) IsThetaRho() bool { return j.thetaRho }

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
	if onlyTravels && j.purpose == toSend && err == nil && !table.IsSet() && table.DrawSpeedMMS == nil && table.EdgeSpeedMMS == nil {
		header, err := j.readHeader()
		return header.shape() != nil || header.isSCARA(), err
	}
	return table.IsSet() || onlyTravels, err
}

// hasCommands tells a script without moves, such as a preheat or $H, from an empty file or prose.
func (j *Job) hasCommands() (found bool) {
	_ = j.read(func(r io.Reader) error {
		for lines := gcode.NewReader(r); !found && lines.Next(); {
			line := &lines.Line
			found = line.Code.Letter() != gcode.Blank && line.Fault == gcode.FaultNone || line.IsSystemCommand()
		}
		return nil
	})
	return found
}

// Lines opens the prepared file, for a sender to stream through its own Planner.
func (j *Job) Lines() (io.ReadCloser, error) { return os.Open(j.source) }

// read gives the file as it stands to use.
func (j *Job) read(use func(r io.Reader) error) error {
	return j.readFile(j.source, func(r io.Reader) error {
		if j.growing != nil {
			r = &follower{growing: j.growing, from: r}
		}
		return use(r)
	})
}

// pass replaces the file, for all later stages, with what transform makes of it.
func (j *Job) pass(transform func(w io.Writer, r io.Reader) error) error {
	return j.replace(func(w io.Writer) error {
		return j.read(func(r io.Reader) error { return transform(w, r) })
	})
}

// replace is pass for a stage that reads the file in its own way.
func (j *Job) replace(fill func(w io.Writer) error) error {
	path, err := j.spool(fill)
	if err == nil {
		j.source = path
	}
	return err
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

// Rewrite writes the finished job to w, as text. After an error, w may hold a part of it.
func (j *Job) Rewrite(w io.Writer) (report *Report, err error) {
	if !j.hasSum {
		report, err = j.kind.rewrite(j, w)
		return report, j.named(err)
	}
	text, err := j.hold(func(w io.Writer) (err error) {
		report, err = j.kind.rewrite(j, w)
		return err
	})
	if err == nil {
		err = container.RenewSum(w, text)
	}
	return report, j.named(err)
}

// OutputPath returns the name of a new file beside the input.
func (j *Job) OutputPath() string {
	stem, ext := splitName(j.Name())
	if ext == "" || j.IsThetaRho() {
		ext = ".gcode"
	}
	return filepath.Join(filepath.Dir(j.Path), j.kind.outputStem(stem)+ext)
}

// splitName counts .gcode.3mf as one ending, since printers list their files by it.
func splitName(name string) (stem, ext string) {
	stem = strings.TrimSuffix(name, filepath.Ext(name))
	if inner := filepath.Ext(stem); strings.EqualFold(inner+name[len(stem):], ".gcode.3mf") {
		stem = strings.TrimSuffix(stem, inner)
	}
	return stem, name[len(stem):]
}

func (j *Job) named(err error) error {
	if j.purpose == toSend {
		return named(filepath.Base(j.Path), j.plate, err)
	}
	return named(j.Path, j.plate, err)
}

// FileError is what is wrong with a file, or with one of its plates.
type FileError struct {
	Path  string
	Plate int // 0 unless the file has several
	Err   error
}

func (e *FileError) Error() string { return fmt.Sprintf("%s: %v", title(e.Path, e.Plate), e.Err) }
func (e *FileError) Unwrap() error { return e.Err }

// named puts the file's name on an error that names no file.
func named(path string, plate int, err error) error {
	if err == nil || errors.As(err, new(*fs.PathError)) {
		return err
	}
	return &FileError{path, plate, err}
}

// Unnamed returns a job's error without its file's path, for a caller who knows the file by another name.
func Unnamed(err error) error {
	file, ok := errors.AsType[*FileError](err)
	switch {
	case !ok:
		return err
	case file.Plate != 0:
		return fmt.Errorf("plate %d: %w", file.Plate, file.Err)
	}
	return file.Err
}

func title(path string, plate int) string {
	if plate == 0 {
		return path
	}
	return fmt.Sprintf("%s, plate %d", path, plate)
}
