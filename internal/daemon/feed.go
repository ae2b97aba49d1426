package daemon

import (
	"cmp"
	"context"
	"io"

	"gproxy/gcode"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/machine"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/internal/uploads"
	"gproxy/stream"
	"gproxy/stream/queue"
)

// batchBytes is how much of a file is read ahead, so that the disk is never read under the loop's lock.
const batchBytes = 16 << 10

// playing is a file that gproxy sends itself. The loop guards it.
type playing struct {
	*uploads.File
	name   string
	ending receipts.Ending // Running until the machine wants no more of it

	settings config.Machine   // the File's, as commands have changed them since
	timeline uploads.Timeline // for those
	retimed  int              // counts changes of settings, so that only the latest dry run counts

	cues    []job.Cue
	nextCue int
	number  int // of the line last pushed
	line    gcode.Line
}

// Play starts a file, which must stay open until the event that ends its job.
func (d *Daemon) Play(ctx context.Context, f *uploads.File) error {
	return d.play(ctx, f, func(receipts.Ending) {})
}

// play calls done once it no longer needs the file, unless it returns an error. The machine may then still be stopping.
func (d *Daemon) play(ctx context.Context, f *uploads.File, done func(receipts.Ending)) error {
	_, err := d.start(ctx, f.Job.Name(), func() (*uploads.File, error) {
		if !d.cfg.Machine.Table.IsSet() {
			return f, nil
		}
		// The way to a pattern is planned only now, from where the last job has left the ball.
		if start := d.awaitStart(ctx, nil); start.Ball != nil {
			return d.PrepareFrom(context.WithoutCancel(ctx), f.Job.Path, f.Settings, start)
		}
		return f, nil
	}, func(played *uploads.File, ending receipts.Ending) {
		if played != f {
			played.Close()
		}
		if ending != receipts.Running {
			done(ending)
		}
	})
	return err
}

// start takes the machine, and then plays the file that open gives. Done gets that back, with Running if it never began.
func (d *Daemon) start(ctx context.Context, name string, open func() (*uploads.File, error), done func(*uploads.File, receipts.Ending)) (*playing, error) {
	if err := d.hosts.take(ctx, name, nil); err != nil {
		return nil, err
	}
	f, err := open()
	if err != nil {
		d.hosts.leave()
		return nil, err
	}
	file := &playing{File: f, name: name, settings: f.Settings, timeline: f.Timeline, cues: f.Report.Cues}
	content, err := f.Job.Lines()
	if err == nil {
		err = d.begin(ctx, file)
		if err != nil {
			_ = content.Close()
		}
	}
	if err != nil {
		d.hosts.leave()
		done(f, receipts.Running)
		return nil, err
	}
	d.workers.Go(func() {
		ending := d.feed(file, content)
		_ = content.Close()
		d.hosts.leave()
		done(f, ending)
	})
	return file, nil
}

// awaitRest waits for the job before, which may have been cancelled a moment ago. If that takes too long, the machine says why it refuses.
func (d *Daemon) awaitRest(ctx context.Context) {
	patience, cancel := context.WithTimeout(ctx, connectPatience)
	defer cancel()
	_ = d.loop.Until(patience, func(s *stream.Session) bool {
		a := s.Activity()
		return !d.driver.machine.Stopping() && s.Phase() != stream.Connecting && (!a.Busy || a.Held)
	})
}

func (d *Daemon) begin(ctx context.Context, file *playing) error {
	rules, err := d.newRules(&file.Job.Machine, d.State().Mode)
	if err != nil {
		return err
	}
	d.awaitRest(ctx)
	patience, cancel := context.WithTimeout(ctx, connectPatience)
	defer cancel()
	m := d.driver.machine
	_ = d.ask(machine.FileWanted{})
	_ = d.loop.Until(patience, func(*stream.Session) bool { return !m.Asking() })
	return d.locked(func(*stream.Session) error {
		if err := ctx.Err(); err != nil {
			return err
		}
		return d.driver.begin(file, rules)
	})
}

func (d *driver) begin(file *playing, rules rules) error {
	p, s := d.pipeline, d.session
	_ = d.step(machine.Tick(s.Activity()))
	d.act()
	if err := d.step(machine.FileBegan{Name: status.Printable(file.name), Lines: file.Report.Lines, Timeline: d.timelineOf(file)}); err != nil {
		return err
	}
	d.file = file
	p.use(rules)
	d.act()
	s.BeginFile()
	// The file was checked for a machine that has just started, whatever the last job has left it in.
	fresh := gcode.NewState(p.state().Dialect)
	wanted, left := fresh.ModeCommands(), p.state().ModeCommands()
	if p.state().InverseTime {
		wanted, left = append(wanted, "G94"), append(left, "G93")
	}
	for i, mode := range wanted {
		if mode != left[i] {
			file.line.Parse([]byte(mode + "\n"))
			s.Push(&file.line, 0)
		}
	}
	p.state().Forget()
	return nil
}

// timelineOf returns the file's times in the mode that is in force.
func (d *driver) timelineOf(file *playing) uploads.Timeline {
	if d.pipeline.applies() {
		return file.timeline
	}
	return file.OwnTimeline
}

// feed streams the file until the machine wants no more of it.
func (d *Daemon) feed(file *playing, content io.Reader) (ending receipts.Ending) {
	// whileWanted runs step whenever a line is wanted, until that returns true, and reports whether the job goes on.
	whileWanted := func(step func() bool) bool {
		err := d.loop.Until(d.ctx, func(*stream.Session) bool {
			ending = file.ending
			return ending != receipts.Running || d.driver.machine.Feeding() && step()
		})
		return err == nil && ending == receipts.Running
	}
	lines := gcode.NewScanner(content)
	var batch [][]byte
	for buffer := make([]byte, 0, 2*batchBytes); ; {
		batch = readBatch(lines, batch[:0], buffer)
		if len(batch) == 0 {
			break
		}
		if rest := batch; !whileWanted(func() bool { rest = d.driver.push(file, rest); return len(rest) == 0 }) {
			return cmp.Or(ending, receipts.Failed)
		}
	}
	if whileWanted(func() bool { return d.driver.step(machine.FileRead{Err: lines.Err()}) == nil }) {
		whileWanted(func() bool { return false })
	}
	return cmp.Or(ending, receipts.Failed)
}

func readBatch(lines *gcode.Scanner, batch [][]byte, buffer []byte) [][]byte {
	for len(buffer) < batchBytes {
		line := lines.Scan()
		if line == nil {
			break
		}
		buffer = append(buffer, line...)
		batch = append(batch, buffer[len(buffer)-len(line):])
	}
	return batch
}

// push hands the link as many lines as it has room for, and returns the rest.
func (d *driver) push(file *playing, lines [][]byte) [][]byte {
	for ; len(lines) > 0 && d.machine.Feeding() && d.session.Room(); lines = lines[1:] {
		for file.number++; file.nextCue < len(file.cues) && file.cues[file.nextCue].Line <= file.number; file.nextCue++ {
			if cue := d.pipeline.cue(file.cues[file.nextCue].Fan); cue != "" {
				d.session.Queue(queue.InOrder, "", cue)
			}
		}
		file.line.Parse(lines[0])
		d.session.Push(&file.line, file.number)
	}
	return lines
}

// retime runs a file's dry run again after its settings have changed, for a true ETA.
func (d *Daemon) retime(change func(*config.Machine)) {
	file := d.driver.file
	if file == nil {
		return
	}
	change(&file.settings)
	file.retimed++
	settings, turn := file.settings, file.retimed
	isLatest := func() bool { return file.retimed == turn && d.driver.file == file }
	d.workers.Go(func() {
		timeline, err := d.Retime(file.File, settings, func() (wanted bool) {
			d.loop.Do(func(*stream.Session) { wanted = isLatest() })
			return wanted
		})
		d.loop.Do(func(*stream.Session) {
			if err == nil && isLatest() { // or else the old ETA stands
				file.timeline = timeline
				_ = d.driver.step(machine.FileRetimed{Timeline: d.driver.timelineOf(file)})
			}
		})
	})
}
