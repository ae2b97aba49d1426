package klipper

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/uploads"
)

// gatedEnding keeps a rewritten file from replacing its original in Moonraker.
const gatedEnding = "-gated.gcode"

// sentFile is what only gproxy knows of a file that it has uploaded.
type sentFile struct {
	name, uploadID string
	settings       config.Machine
	changes        *receipts.Receipt // of the whole rewrite; nil in observe mode
	savedS         float64
}

// Current implements runner.Runner, with Klipper's limits.
func (m *Machine) Current() (config.Machine, status.Mode) {
	m.mu.Lock()
	settings, mode, toolhead := m.settings, m.mode, m.tracker.last.Toolhead
	m.mu.Unlock()
	settings.Firmware = dialect.Klipper.Name
	if toolhead.SpeedMMS > 0 && toolhead.AccelMMS2 > 0 {
		settings.Limits.Reported = &motion.Limits{
			SpeedMMS: toolhead.SpeedMMS, AccelMMS2: toolhead.AccelMMS2, CornerSpeedMMS: toolhead.CornerSpeedMMS,
			// Klipper looks further ahead, but a timeline cannot tell apart the last moves that the model holds.
			PlannerBlocks: motion.PrinterLimits().PlannerBlocks,
		}
	}
	return settings, mode
}

// Play rewrites a file, uploads it and starts it. The file is not needed after that.
func (m *Machine) Play(ctx context.Context, f *uploads.File, done func()) error {
	if !m.starting.TryLock() {
		return errors.New("another file is being started")
	}
	defer m.starting.Unlock()
	if err := m.checkIdle(); err != nil {
		return err
	}
	sent, err := m.upload(ctx, f)
	if err != nil {
		return err
	}
	// Klipper would drop a print that has been started and paused during the upload.
	if err := m.checkIdle(); err != nil {
		return err
	}
	m.locked(func() { m.sent = sent })
	if err := m.client.Start(ctx, sent.name); err != nil {
		m.locked(func() { m.sent = nil })
		return fmt.Errorf("%s is uploaded, and Klipper has not started it: %w", sent.name, err)
	}
	// Until Klipper's next report the machine would look idle, to the next Play too.
	m.await(ctx, replyWait, func() bool { return m.sent == nil })
	done()
	return nil
}

func (m *Machine) checkIdle() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.checkReady(); err != nil || m.tracker.print == nil {
		return err
	}
	return fmt.Errorf("the printer is busy with %s", status.Printable(m.tracker.print.name))
}

func (m *Machine) upload(ctx context.Context, f *uploads.File) (*sentFile, error) {
	spool, err := os.CreateTemp("", "gproxy-*.gcode")
	if err != nil {
		return nil, err
	}
	defer os.Remove(spool.Name())
	defer spool.Close()
	m.mu.Lock()
	active := m.mode == status.ModeActive
	m.mu.Unlock()
	sent := &sentFile{name: printerName(f.Job.Name(), active), uploadID: f.UploadID, settings: f.Settings}
	if active {
		err = sent.rewrite(ctx, spool, f.Job)
	} else {
		err = copyLines(spool, f.Job)
	}
	size, seekErr := spool.Seek(0, io.SeekCurrent)
	err = errors.Join(err, seekErr)
	if err != nil {
		return nil, err
	}
	sent.name, err = m.client.Upload(ctx, sent.name, io.NewSectionReader(spool, 0, size))
	if err != nil {
		return nil, fmt.Errorf("cannot upload %s to %s: %w", sent.name, m.Config.Link.Device, err)
	}
	return sent, nil
}

func (s *sentFile) rewrite(ctx context.Context, w io.Writer, j *job.Job) error {
	recorder := receipts.NewRecorder(status.FromFile, time.Now())
	report, err := j.RewriteRecorded(ctx, w, recorder)
	if err == nil {
		s.changes, s.savedS = recorder.Snapshot(receipts.Done, time.Now()), report.SecondsBefore-report.SecondsAfter
		s.changes.Simulation.RiskBefore = &report.RiskBefore
	}
	return err
}

func copyLines(w io.Writer, j *job.Job) error {
	lines, err := j.Lines()
	if err != nil {
		return err
	}
	defer lines.Close()
	_, err = io.Copy(w, lines)
	return err
}

// printerName returns a name that Klipper lists and can be told: its command has no way to quote some characters.
func printerName(name string, gated bool) string {
	stem := strings.TrimSuffix(strings.TrimSuffix(name, filepath.Ext(name)), ".gcode")
	stem = strings.NewReplacer(`"`, "_", `\`, "_", ";", "_", "*", "_").Replace(strings.TrimLeft(status.Printable(stem), ". "))
	if stem == "" {
		stem = "print"
	}
	if !gated {
		return stem + ".gcode"
	}
	return strings.TrimSuffix(stem, "-gated") + gatedEnding
}
