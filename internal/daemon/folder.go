package daemon

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"gproxy/internal/config"
	"gproxy/internal/machine"
	"gproxy/internal/playlist"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/stream"
)

// A table that is served outlives its files and hosts: it keeps its speeds, and may have a folder.

var (
	_ status.Folder = (*Daemon)(nil)

	errNoFolder = errors.New("there is no folder of patterns: start gproxy with --patterns DIR")
)

// openTable finds the folder, and gives the settings the speeds that were stored.
func (d *Daemon) openTable(served *config.Playlist, settings *config.Machine) (err error) {
	if served == nil || !settings.Table.IsSet() {
		return nil
	}
	d.playlist = served
	settings.Table, err = playlist.LoadSpeeds(settings.StateDir(), settings.Table)
	if err != nil {
		d.Log.Warn().Msg(err.Error())
	}
	if served.Patterns == "" {
		return nil
	}
	d.folder, err = playlist.New(*served, player{d})
	return err
}

// onLink is told, under the loop's lock, when the controller has been identified and when it is lost.
func (d *Daemon) onLink(connected bool) {
	if connected && d.playlist != nil {
		d.warnOfSpeeds(&d.driver.pipeline.settings)
	}
	switch {
	case d.folder == nil:
	case !connected:
		d.folder.Stop()
	case d.playlist.Autostart:
		d.folder.Start()
	}
}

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

func (d *Daemon) skip() error {
	if d.folder == nil {
		return errNoFolder
	}
	return d.folder.Skip()
}

// play starts the folder, or one of its patterns.
func (d *Daemon) play(pattern string) error {
	if d.folder == nil {
		return errNoFolder
	}
	if err := d.AwaitController(d.Ctx); err != nil {
		return err
	}
	err := d.change(func(dr *driver) error {
		switch {
		case dr.session.HostAttached():
			return errors.New("a host has the table: disconnect it first")
		case dr.session.Phase() == stream.Relaying:
			return errors.New("relay mode is a plain pipe, which cannot play files")
		case pattern == "" && dr.machine.Status() == status.Paused:
			return dr.ask(machine.Resume)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return d.folder.Play(pattern)
}

// press gives a button to the machine and, since that has no job between two patterns, to the folder.
func (d *Daemon) press(button machine.Press) error {
	taken := false
	switch {
	case d.folder == nil:
	case button == machine.Cancel:
		taken = d.folder.Stop()
	case button == machine.Resume:
		taken = d.folder.Release()
	}
	err := d.ask(button)
	if err != nil && button == machine.Pause && d.folder != nil {
		taken = d.folder.Hold()
	}
	if taken {
		return nil
	}
	return err
}

// startHoming plays the script that homes the table.
func (d *Daemon) startHoming(ctx context.Context) (*playing, error) {
	if err := d.AwaitController(ctx); err != nil {
		return nil, busyError{err}
	}
	settings, locked := d.ownSettings(), false
	d.do(func(dr *driver) { locked = dr.machine.Locked() })
	path, err := playlist.WriteHomingScript(&settings, locked)
	if err != nil {
		return nil, err
	}
	defer os.Remove(path) // the job has it open by then
	file := &playing{name: "homing"}
	file.done = func() {
		d.do(func(dr *driver) {
			if file.ending != receipts.Done {
				dr.ball.forgetHoming(dr.pipeline.table)
			}
		})
	}
	return file, d.draw(ctx, file, path, settings, nil)
}

// player is the daemon as a playlist.Table.
type player struct{ d *Daemon }

func (p player) Warn(message string) { p.d.Warn("%s", status.Printable(message)) }
func (p player) Changed()            { p.d.Touch() }

func (p player) Homed() (homed bool) {
	p.d.do(func(dr *driver) { homed = !dr.machine.Locked() && dr.ball.isHomed(dr.pipeline.table) })
	return homed
}

func (p player) Home(ctx context.Context) error {
	file, err := p.d.startHoming(ctx)
	if err == nil {
		return p.follow(ctx, file)
	}
	p.d.do(func(dr *driver) {
		if errors.Is(err, playlist.ErrCannotHome) && !dr.machine.Locked() {
			p.Warn(err.Error() + ", so the ball is taken to be where the controller has it")
			err, dr.ball.assumed = nil, true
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
	file := &playing{name: name, done: func() {}}
	if err := p.d.draw(ctx, file, path, p.d.ownSettings(), wipe); err != nil {
		return err
	}
	return p.follow(ctx, file)
}

// follow waits until the machine has finished a file, and cancels that if ctx ends first.
func (p player) follow(ctx context.Context, file *playing) error {
	var why string
	isOver := func(dr *driver) bool {
		why = dr.machine.WhyEnded()
		return file.ending != receipts.Running && !dr.machine.Stopping()
	}
	switch finished := p.d.until(ctx, isOver); {
	case !finished:
		p.d.do(func(dr *driver) {
			if !isOver(dr) && (dr.file == file || file.ending == receipts.Done && dr.file == nil) {
				_ = dr.ask(machine.Cancel) // if it has just ended, so much the better
			}
		})
		return playlist.ErrInterrupted
	case file.ending == receipts.Cancelled:
		return playlist.ErrInterrupted
	case file.ending == receipts.Failed:
		return errors.New(cmp.Or(why, "the job failed"))
	}
	return nil
}
