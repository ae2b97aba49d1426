package wave

import (
	"bytes"
	"io"

	"gproxy/planner/splice"
)

// output takes the layers in turn. Most files need no waves, so it only counts them until begin.
type output struct {
	w      io.Writer
	file   *splice.File
	cooler *cooler
	change *splice.Change // of the whole file

	begun bool
	bytes int64 // before it had
	lines int
}

// begin writes the layers so far, which are the file's own.
func (o *output) begin() error {
	o.begun = true
	o.file.Relay.Break(splice.ErrHasWork)
	return o.file.Copy(o.w, 0, o.bytes)
}

// write takes some lines, the job as it stands before them, and what they change of it.
func (o *output) write(text []byte, lines int, job *splice.Job, change *splice.Change) error {
	if !o.begun {
		o.bytes, o.lines = o.bytes+int64(len(text)), o.lines+lines
		return nil
	}
	if len(o.cooler.under) > 0 {
		cooled, slower := o.cooler.cool(text, job)
		change.Then(slower)
		text, lines = cooled, slower.Moved(lines)
	}
	o.change.Add(change, o.lines)
	o.lines += lines
	if _, err := o.w.Write(text); err != nil || len(o.cooler.under) > 0 {
		return err
	}
	return o.restore()
}

// restore gives the job its own feed and fan, if the cooler's last move has left others.
func (o *output) restore() error {
	text := o.cooler.restore()
	o.lines += bytes.Count(text, []byte(o.cooler.ending))
	_, err := o.w.Write(text)
	return err
}

func (o *output) end() error {
	o.cooler.clock.Stop()
	o.cooler.noteDelay(o.change, o.lines, 0)
	return o.restore()
}
