package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/playlist"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/uploads"
	"gproxy/stream"
)

var (
	_ status.Folder = (*Daemon)(nil)

	errNoFolder = errors.New("there is no folder of patterns: start gproxy with --patterns DIR")
)

// Patterns implements status.Folder.
func (d *Daemon) Patterns() []string {
	if d.folder == nil {
		return nil
	}
	return d.folder.Names()
}

// Picture implements status.Folder.
func (d *Daemon) Picture(ctx context.Context, name string, w io.Writer) error {
	if d.folder == nil {
		return errNoFolder
	}
	path, err := d.folder.Path(name)
	if err != nil {
		return err
	}
	return d.Thumbnail(ctx, path, w)
}

// AddPattern implements status.Folder.
func (d *Daemon) AddPattern(ctx context.Context, name string, content io.Reader) error {
	if d.folder == nil {
		return errNoFolder
	}
	return d.folder.Add(ctx, name, content)
}

// tableCommand runs play, skip or home.
func (d *Daemon) tableCommand(name, payload string) error {
	switch {
	case !d.cfg.Machine.Table.IsSet():
		return status.OnlyForTables(name)
	case name != "home" && d.folder == nil:
		return errNoFolder
	case name == "skip":
		return d.folder.Skip()
	}
	if err := d.AwaitController(d.ctx); err != nil {
		return err
	}
	if name == "home" {
		_, err := d.startHoming(d.ctx)
		return err
	}
	if err := d.locked(func(s *stream.Session) error {
		switch {
		case s.HostAttached():
			return errors.New("a host has the table: disconnect it first")
		case s.Phase() == stream.Relaying:
			return errors.New("relay mode is a plain pipe, which cannot play files")
		case payload == "" && d.driver.machine.Status() == status.Paused:
			return d.driver.ask(machine.Resume)
		}
		return nil
	}); err != nil {
		return err
	}
	return d.folder.Play(payload)
}

// press gives a button to the machine and, since that has no job between two patterns, to the folder.
func (d *Daemon) press(button machine.Press) error {
	if d.folder == nil {
		return d.ask(button)
	}
	taken := button == machine.Cancel && d.folder.Stop() || button == machine.Resume && d.folder.Release()
	if err := d.ask(button); err != nil && !taken && (button != machine.Pause || !d.folder.Hold()) {
		return err
	}
	return nil
}

// startHoming plays the script that homes the table.
func (d *Daemon) startHoming(ctx context.Context) (*playing, error) {
	var script string
	if err := d.locked(func(*stream.Session) (err error) {
		script, err = playlist.HomingScript(&d.driver.pipeline.settings, d.driver.isLocked())
		return err
	}); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "gproxy-")
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, "homing")
	done := func(ending receipts.Ending) {
		_ = os.RemoveAll(dir) // the system clears what is left
		if ending == receipts.Cancelled || ending == receipts.Failed {
			d.loop.Do(func(*stream.Session) { d.driver.forgetHoming() })
		}
	}
	var file *playing
	err = os.WriteFile(path, []byte(script), 0o600)
	if err == nil {
		file, err = d.playPath(ctx, path, "homing", nil, done)
	}
	if err != nil {
		done(receipts.Running)
	}
	return file, err
}

// playPath starts a file that has had no dry run yet. An error that is the machine's, and not the file's, is a playlist.ErrBusy.
func (d *Daemon) playPath(ctx context.Context, path, name string, wipe *config.Wipe, done func(receipts.Ending)) (*playing, error) {
	var refusal error
	file, err := d.start(ctx, name, func() (f *uploads.File, err error) {
		start := d.awaitStart(ctx, wipe)
		settings, err := d.Settings(nil)
		if err == nil {
			f, refusal = d.PrepareFrom(ctx, path, settings, start)
		}
		return f, cmp.Or(err, refusal)
	}, func(f *uploads.File, ending receipts.Ending) {
		f.Close()
		done(ending)
	})
	if err != nil && refusal == nil {
		return nil, busyError{err}
	}
	return file, err
}

type busyError struct{ error }

func (busyError) Is(target error) bool { return target == playlist.ErrBusy }

// player is the daemon as a playlist.Table.
type player struct{ d *Daemon }

func (p player) Warn(message string) { p.d.Warn("%s", status.Printable(message)) }
func (p player) Changed()            { p.d.Touch() }

func (p player) Homed() (homed bool) {
	p.d.loop.Do(func(*stream.Session) { homed = p.d.driver.isHomed() })
	return homed
}

func (p player) Home(ctx context.Context) error {
	file, err := p.d.startHoming(ctx)
	if err == nil {
		return p.follow(ctx, file)
	}
	p.d.loop.Do(func(*stream.Session) {
		if dr := p.d.driver; errors.Is(err, playlist.ErrCannotHome) && !dr.isLocked() {
			p.Warn(err.Error() + ", so the ball is taken to be where the controller has it")
			err, dr.ball.oldHomings = nil, -1
		}
	})
	return err
}

func (p player) Check(ctx context.Context, path string) error {
	f, err := p.d.Prepare(ctx, path, nil)
	if err == nil {
		f.Close()
	}
	return err
}

func (p player) Play(ctx context.Context, path, name string, wipe *config.Wipe) error {
	file, err := p.d.playPath(ctx, path, name, wipe, func(receipts.Ending) {})
	if err != nil {
		return err
	}
	return p.follow(ctx, file)
}

// follow waits until the machine has finished a file, and cancels that if ctx ends first.
func (p player) follow(ctx context.Context, file *playing) error {
	d := p.d
	var ending receipts.Ending
	var why string
	isOver := func(*stream.Session) bool {
		ending, why = file.ending, d.driver.machine.WhyEnded()
		return ending != receipts.Running && !d.driver.machine.Stopping()
	}
	if d.loop.Until(ctx, isOver) != nil {
		return d.locked(func(s *stream.Session) error {
			if !isOver(s) && (d.driver.file == file || ending == receipts.Done && d.driver.file == nil) {
				_ = d.driver.ask(machine.Cancel) // if it has just ended, so much the better
			}
			return playlist.ErrInterrupted
		})
	}
	switch ending {
	case receipts.Cancelled:
		return playlist.ErrInterrupted
	case receipts.Failed:
		return errors.New(cmp.Or(why, "the job failed"))
	}
	return nil
}
