package wave

import (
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
	lines int   // before the layer in hand
}

// begin writes the layers so far, which are the file's own.
func (o *output) begin() error {
	o.begun = true
	o.file.Relay.Break(splice.ErrHasWork)
	return o.file.Copy(o.w, 0, o.bytes)
}

// write takes whole lines of a layer that starts with the job as given.
func (o *output) write(text []byte, start *splice.Job) (err error) {
	switch {
	case !o.begun:
		o.bytes += int64(len(text))
	case o.cooler.isNeeded():
		err = o.cooler.cool(o.w, text, start)
	default:
		_, err = o.w.Write(text)
	}
	return err
}

// endLayer takes how many lines write has been given since the last call, and what they change of the job.
func (o *output) endLayer(lines int, change *splice.Change) error {
	slower, err := o.cooler.endLayer(o.w)
	change.Then(slower)
	o.change.Add(change, o.lines)
	o.lines += slower.Moved(lines)
	return err
}

// end closes a file whose last layer may lie over waves.
func (o *output) end() error {
	o.cooler.floors = floors{}
	return o.endLayer(0, new(splice.Change))
}
