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
	"gproxy/internal/runner"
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
	name, uploadID string
	done           func()          // is called once the file is no longer needed, if it has begun
	ending         receipts.Ending // Running until the machine wants no more of it

	settings     config.Machine   // the File's, as commands have changed them since
	timeline     uploads.Timeline // for those
	stopRetiming func()           // ends the dry run for the last change, which the next makes worthless

	cues   job.Cues
	offset int64 // of the next line
	number int   // of the line last pushed
	line   gcode.Line
}

// Play implements runner.Runner.
func (d *Daemon) Play(ctx context.Context, f *uploads.File, done func()) error {
	file := &playing{File: f, name: f.Job.Name(), uploadID: f.UploadID, done: done}
	if d.Config.Machine.Table.IsSet() {
		return d.draw(ctx, file, f.Job.Path, f.Settings, nil)
	}
	if err := d.claim(ctx, file.name); err != nil {
		return err
	}
	return d.begin(ctx, file)
}

// claim takes the seat for a file, lets the machine come to rest, and asks what the file must know of it.
// If that takes too long, the machine will say why it refuses.
func (d *Daemon) claim(ctx context.Context, name string) error {
	if err := d.takeSeat(ctx, &seat{name: name}); err != nil {
		return err
	}
	d.await(ctx, runner.ConnectTimeout, func(dr *driver) bool {
		a := dr.session.Activity()
		return !dr.machine.Stopping() && dr.session.Phase() != stream.Connecting && (!a.Busy || a.Held)
	})
	d.do(func(dr *driver) { _ = dr.ask(machine.FileWanted{Locate: dr.ball.at == nil && dr.session.Quiet()}) })
	d.await(ctx, runner.ConnectTimeout, func(dr *driver) bool { return !dr.machine.Asking() })
	return nil
}

// begin starts the file that has claimed the machine. If it fails, the seat is free again.
func (d *Daemon) begin(ctx context.Context, file *playing) error {
	file.settings, file.timeline, file.cues, file.stopRetiming = file.Settings, file.Timeline, file.Report.Cues, func() {}
	_, mode := d.Current()
	rules, rulesErr := d.newRules(&file.Job.Machine, mode)
	content, openErr := file.Job.Lines()
	release := func() {
		_ = content.Close() // it was only read
		d.leaveSeat()
	}
	err := cmp.Or(rulesErr, openErr, ctx.Err())
	if err == nil {
		err = d.change(func(dr *driver) error { return dr.beginFile(file, rules) })
	}
	if err != nil {
		release()
		return err
	}
	d.Workers.Go(func() {
		d.feed(file, content)
		release()
		file.done()
	})
	return nil
}

func (d *driver) beginFile(file *playing, rules rules) error {
	p, s := d.pipeline, d.session
	d.tick()
	d.act()
	actions, err := d.machine.Step(machine.FileBegan{Name: status.Printable(file.name), Lines: file.Report.Lines, Timeline: d.timelineOf(file)}, s.Now())
	if err != nil {
		return err
	}
	d.file = file
	p.use(rules)
	d.take(actions)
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

func (d *driver) endFile(ending receipts.Ending) {
	if d.file == nil {
		return
	}
	if ending != receipts.Done {
		d.pipeline.planner.Reset(d.pipeline.state().Dialect) // the machine has been given a fresh one's modes
	}
	d.file.stopRetiming()
	d.file.ending, d.file = ending, nil
}

// timelineOf returns the file's times in the mode that is in force.
func (d *driver) timelineOf(file *playing) uploads.Timeline {
	if d.pipeline.applies() {
		return file.timeline
	}
	return file.OwnTimeline
}

// feed streams the file until the machine wants no more of it.
func (d *Daemon) feed(file *playing, content io.Reader) {
	lines, buffer := gcode.NewScanner(content), make([]byte, 0, 2*batchBytes)
	var batch [][]byte
	for wanted := true; wanted && d.Ctx.Err() == nil; {
		batch = readBatch(lines, batch[:0], buffer)
		rest, atEnd := batch, len(batch) == 0
		d.until(d.Ctx, func(dr *driver) bool {
			rest = dr.push(file, rest)
			if atEnd && dr.machine.Feeding() {
				_ = dr.step(machine.FileRead{Err: lines.Err()})
			}
			wanted = file.ending == receipts.Running
			return !wanted || len(rest) == 0 && !atEnd
		})
	}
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
		if fan, due := file.cues.Due(file.offset); due {
			if cue := d.pipeline.cue(fan); cue != "" {
				d.session.Queue(queue.InOrder, "", cue)
			}
		}
		file.number, file.offset = file.number+1, file.offset+int64(len(lines[0]))
		file.line.Parse(lines[0])
		d.session.Push(&file.line, file.number)
	}
	return lines
}

// resettle applies a change of settings to the daemon and to the file that is running,
// whose dry run is then made again for a true ETA. It needs the loop's lock.
func (d *Daemon) resettle(change func(*config.Machine)) {
	change(&d.driver.pipeline.settings)
	file := d.driver.file
	if file == nil {
		return
	}
	change(&file.settings)
	file.stopRetiming()
	ctx, stop := context.WithCancel(d.Ctx)
	settings := file.settings
	file.stopRetiming = stop
	d.Workers.Go(func() {
		timeline, err := d.Retime(ctx, file.Job.Path, settings)
		d.do(func(dr *driver) {
			if err == nil && ctx.Err() == nil { // or else the old ETA stands
				file.timeline = timeline
				_ = dr.step(machine.FileRetimed{Timeline: dr.timelineOf(file)})
			}
		})
	})
}
