package klipper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gproxy/device/moonraker"
	"gproxy/gcode"
	"gproxy/gcode/container"
	"gproxy/internal/job"
	"gproxy/internal/uploads"
	"gproxy/planner"
)

// ProcessorName is the name under which gproxy's Moonraker component registers.
const ProcessorName = "gproxy"

// model is a print's file, dry-run and ready to replay.
type model struct {
	*job.Replay
	report   *job.Report
	timeline uploads.Timeline
	gated    bool
	// place is how far the printer has come. The Replay may be further.
	place struct {
		commands int64
		layer    int
	}
	hungInLayer int // the last in which anything has hung in the air
}

// next is Replay.Next for a line that the printer has read.
func (m *model) next() (*gcode.Line, *planner.Decision) {
	line, d := m.Next()
	m.place.commands, m.place.layer = m.Commands, m.Rule.Layer()
	if line != nil && slices.ContainsFunc(d.Stretches, func(s planner.Stretch) bool { return s.Kind.Hangs() }) {
		m.hungInLayer = m.place.layer
	}
	return line, d
}

// finishLayer measures an overhang in which the print has stopped, as it was meant
// to be. That is what its receipt is about, and half of a layer would give a false span.
func (m *model) finishLayer() {
	for m.hungInLayer != 0 && m.Rule.Layer() == m.hungInLayer {
		if line, _ := m.Next(); line == nil {
			m.End()
			return
		}
	}
}

// missed says what gating would have done.
func (m *model) missed() string {
	if m.report.ChangedLines == 0 {
		return "it has not been through gproxy, which would have changed nothing"
	}
	return fmt.Sprintf("gproxy would have changed %d lines; send it through gproxy, or install gproxy's Moonraker component and see moonraker.log",
		m.report.ChangedLines)
}

func (m *Machine) loadModel(ctx context.Context, p *printRun, sent *sentFile) (*model, error) {
	settings, err := m.Settings(nil)
	if sent != nil {
		settings, err = sent.settings, nil
	}
	if err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "gproxy-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder) // the replay holds the file open
	path := filepath.Join(folder, "print.gcode")
	if err := m.fetch(ctx, p, path); err != nil {
		return nil, err
	}
	j, err := job.OpenToSend(ctx, path, settings.WithoutPasses())
	loaded, timed := &model{}, &uploads.File{}
	if err == nil {
		defer j.Close()
		timed, err = uploads.Time(j)
	}
	if err == nil {
		loaded.report, loaded.timeline = timed.Report, timed.OwnTimeline
		loaded.Replay, err = j.Replay()
	}
	if err != nil {
		return nil, job.Unnamed(err)
	}
	loaded.gated = loaded.Marked || loaded.report.ChangedLines == 0 && m.wasChecked(ctx, p.name)
	return loaded, nil
}

// wasChecked reports whether a file has been through gproxy, which marks only the files that it changes.
func (m *Machine) wasChecked(ctx context.Context, name string) bool {
	if strings.HasSuffix(name, gatedEnding) {
		return true
	}
	processors, _ := m.client.Processors(ctx, name) // without metadata there were none
	return slices.Contains(processors, ProcessorName)
}

func (m *Machine) fetch(ctx context.Context, p *printRun, path string) error {
	content, err := m.client.Download(ctx, p.name)
	if err != nil {
		return fetchError(err)
	}
	defer content.Close()
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	counted := &download{r: content}
	switch err := errors.Join(container.Copy(file, counted), file.Close()); {
	case counted.err != nil:
		return fetchError(counted.err)
	case err == nil && p.size != 0 && counted.size != p.size:
		return errors.New("the file has changed since Klipper opened it")
	default:
		return err
	}
}

// download tells the network's faults, which pass, from the file's and the disk's.
type download struct {
	r    io.Reader
	size int64
	err  error
}

func (d *download) Read(p []byte) (int, error) {
	n, err := d.r.Read(p)
	d.size += int64(n)
	if err != io.EOF {
		d.err = err
	}
	return n, err
}

// errFetch is a failure that may pass.
var errFetch = errors.New("cannot fetch it")

func fetchError(err error) error {
	if refusal, ok := errors.AsType[*moonraker.Error](err); ok && refusal.Code/100 == 4 {
		return fmt.Errorf("Moonraker does not hand it out: %w", err) //nolint:staticcheck // a name
	}
	return fmt.Errorf("%w: %w", errFetch, err)
}
