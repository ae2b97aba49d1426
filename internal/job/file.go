package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"gproxy/gcode/container"
	"gproxy/internal/config"
)

// File is an input in whatever container it came: one job, or one for each plate of a 3MF.
type File struct {
	Path    string
	Gzipped bool
	Format  container.Format // inside any gzip
	Jobs    []*Job

	*scratch
	unpacked string            // the file without its gzip
	archive  container.Archive // nil for text
	plates   []int             // of Jobs
}

// OpenFile checks a file, and runs the passes that come before the Planner. Its jobs stop working when ctx ends.
func OpenFile(ctx context.Context, path string, m config.Machine) (*File, error) {
	return openFile(ctx, Job{Path: path, Machine: m}, true)
}

// OpenToRewrite is OpenFile for a caller that will Rewrite. The Planner then runs beside the passes, not after them.
func OpenToRewrite(ctx context.Context, path string, m config.Machine) (*File, error) {
	return openFile(ctx, Job{Path: path, Machine: m, purpose: toRewrite}, true)
}

// Open is OpenFile for one job, so a file with several plates needs --plate.
func Open(ctx context.Context, path string, m config.Machine) (*Job, error) {
	return onlyJob(openFile(ctx, Job{Path: path, Machine: m}, false))
}

// OpenToSend is Open for a machine, which is a printer unless it is said to be
// a table: there, a file that only travels is a script and no pattern.
// Its errors give the file's name alone, as the machine's status does, since an upload's folder means nothing to its sender.
func OpenToSend(ctx context.Context, path string, m config.Machine) (*Job, error) {
	return onlyJob(openFile(ctx, Job{Path: path, Machine: m, purpose: toSend}, false))
}

func onlyJob(f *File, err error) (*Job, error) {
	if err != nil {
		return nil, err
	}
	return f.Jobs[0], nil
}

// openFile makes each job from a copy of blank.
func openFile(ctx context.Context, blank Job, allowSeveral bool) (*File, error) {
	f := &File{Path: blank.Path, scratch: &scratch{ctx: ctx}, plates: []int{1}}
	err := f.unpack()
	hasSeveral := len(f.plates) > 1
	if err == nil {
		err = f.choosePlates(blank.Machine.Plate, allowSeveral)
	}
	err = blank.named(err)
	for i := 0; i < len(f.plates) && err == nil; i++ {
		j := blank
		j.scratch = f.scratch
		if hasSeveral {
			j.plate = f.plates[i]
		}
		j.text, err = f.extract(f.plates[i])
		if err == nil {
			j.source = j.text
			err = j.prepare()
		}
		f.Jobs, err = append(f.Jobs, &j), j.named(err)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (f *File) unpack() error {
	info, err := os.Stat(f.Path)
	f.unpacked = f.Path
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return errors.New("is a folder, want a file")
	case info.Size() > container.MaxBytes:
		return container.ErrTooLarge
	case !info.Mode().IsRegular(): // passes read the file more than once
		f.unpacked, err = f.spool(func(w io.Writer) error {
			return f.readFile(f.Path, func(r io.Reader) error { return container.Copy(w, r) })
		})
		if err != nil {
			return err
		}
	}
	return f.openContainer()
}

func (f *File) openContainer() error {
	content, err := f.open(f.unpacked)
	if err != nil {
		return err
	}
	f.Format, err = container.Detect(content)
	switch {
	case err != nil || f.Format == container.Text:
		return err
	case f.Format == container.Gzip && f.Gzipped:
		return errors.New("is gzipped twice: unpack it once")
	case f.Format == container.Gzip:
		f.Gzipped = true
		f.unpacked, err = f.spool(func(w io.Writer) error { return container.Gunzip(w, content) })
		if err != nil {
			return err
		}
		return f.openContainer()
	}
	f.archive, err = container.Open(content, f.Format)
	if err == nil {
		f.plates = f.archive.Plates()
	}
	return err
}

func (f *File) choosePlates(wanted int, allowSeveral bool) error {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(f.plates), "[]"), " ", ", ")
	switch {
	case wanted == 0 && len(f.plates) > 1 && !allowSeveral:
		return fmt.Errorf("has plates %s, and a print takes one: add --plate N to gproxy send, or export one plate", list)
	case wanted == 0 || f.Format != container.ThreeMF:
		return nil
	case !slices.Contains(f.plates, wanted):
		return fmt.Errorf("has no plate %d, only %s", wanted, list)
	}
	f.plates = []int{wanted}
	return nil
}

// extract returns the path of a plate's text.
func (f *File) extract(plate int) (string, error) {
	if f.archive == nil {
		return f.unpacked, nil
	}
	return f.spool(func(w io.Writer) error { return f.archive.Extract(w, plate) })
}

// Rewrite writes the finished file to w, in its own Format, and returns a report
// for each job. After an error, w may hold a part of it.
func (f *File) Rewrite(w io.Writer) ([]*Report, error) {
	if f.archive == nil {
		report, err := f.Jobs[0].Rewrite(w)
		return []*Report{report}, err
	}
	reports, changes := make([]*Report, len(f.Jobs)), map[int]container.Change{}
	for i, j := range f.Jobs {
		text, err := f.hold(func(w io.Writer) (err error) {
			reports[i], err = j.Rewrite(w)
			return err
		})
		if err != nil {
			return nil, err
		}
		reports[i].Plate = j.plate
		if reports[i].Rewritten {
			change := reports[i].totals
			change.Text, change.AddedS = text, reports[i].SecondsAfter-reports[i].SecondsBefore
			changes[f.plates[i]] = change
		}
	}
	return reports, named(f.Path, 0, f.archive.Rebuild(w, changes))
}

// OutputPath returns the name of a new file beside the input.
func (f *File) OutputPath() string { return f.Jobs[0].OutputPath() }
