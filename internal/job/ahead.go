package job

import (
	"io"
	"iter"

	"gproxy/classify/support"
	"gproxy/gcode"
)

const (
	// A batch is small enough to stay in the cache, and large enough that handing it over costs little.
	batchLines, batchBytes = 256, 16 << 10
	batchesAhead           = 8
)

// reader reads a file ahead of the Planner, on another core. For a print it also
// works out what holds each move up, which is half of the work and depends on no decision.
type reader struct {
	*source                // not to be looked at before lines has ended
	steps   []support.Step // of the batch in hand, that the Planner has not come to
}

// source is the reading goroutine's. It is allocated apart, or the two cores would fight over cache lines.
type source struct {
	*gcode.Scanner
	err error

	support  *support.Map // nil for a pattern
	state    gcode.State
	presumer gcode.Presumer
}

type batch struct {
	text      []byte
	lines     []gcode.Line
	steps     []support.Step
	stretches []support.Stretch
}

func newReader() *reader { return &reader{source: new(source)} }

// newPrintReader returns a reader that is also the overhang rule's Support.
func newPrintReader(j *Job) *reader {
	r := newReader()
	r.support, r.state = support.NewMap(), j.Machine.NewState()
	return r
}

// Add implements overhang.Support, with what was found for that move.
func (r *reader) Add(*gcode.Move) *support.Step {
	step := &r.steps[0]
	r.steps = r.steps[1:]
	return step
}

// End implements overhang.Support, once lines has ended.
func (r *reader) End() []support.Region { return r.support.End() }

// lines yields each line with its number, up to the first that cannot be read, which sets r.err.
func (r *reader) lines(file io.Reader) iter.Seq2[int, *gcode.Line] {
	return func(yield func(int, *gcode.Line) bool) {
		r.Scanner = gcode.NewScanner(file)
		full, free := make(chan *batch, batchesAhead), make(chan *batch, batchesAhead)
		go r.fill(full, free)
		defer func() {
			close(free)
			for range full {
				continue // the file must not be read after this returns
			}
		}()
		number := 0
		for b := range full {
			r.steps = b.steps
			for i := range b.lines {
				number++
				if !yield(number, &b.lines[i]) {
					return
				}
			}
			free <- b
		}
	}
}

// fill sends batches until the file ends or free is closed.
func (r *source) fill(full chan<- *batch, free <-chan *batch) {
	defer close(full)
	raw := r.Scan()
	for made := 0; raw != nil && r.err == nil; {
		var b *batch
		if len(free) == 0 && made < batchesAhead {
			b = &batch{text: make([]byte, 0, batchBytes), lines: make([]gcode.Line, 0, batchLines)}
			if r.support != nil {
				b.steps, b.stretches = make([]support.Step, 0, batchLines), make([]support.Stretch, 0, batchLines*5/4)
			}
			made++
		} else {
			b = <-free
		}
		if b == nil {
			return
		}
		b.text, b.lines, b.steps, b.stretches = b.text[:0], b.lines[:0], b.steps[:0], b.stretches[:0]
		for raw != nil && len(b.lines) < batchLines && len(b.text) < batchBytes/2 && r.take(b, raw) {
			raw = r.Scan()
		}
		full <- b
	}
	if r.err == nil {
		r.err = r.Err()
	}
}

// take adds a line to a batch, and reports whether it could be read.
func (r *source) take(b *batch, raw []byte) bool {
	b.text = append(b.text, raw...)
	line := &b.lines[:len(b.lines)+1][len(b.lines)]
	line.Parse(b.text[len(b.text)-len(raw):])
	if err := line.Check(); err != nil {
		r.err = &gcode.LineError{Line: r.Count, Err: err}
		return false
	}
	b.lines = b.lines[:len(b.lines)+1]
	if r.support == nil || line.Code == gcode.Blank {
		return true
	}
	if move := r.presumer.See(&r.state, r.state.Apply(line), line); move != nil {
		step := r.support.Add(move)
		b.stretches, b.steps = append(b.stretches, step.Stretches...), append(b.steps, *step)
		b.steps[len(b.steps)-1].Stretches = b.stretches[len(b.stretches)-len(step.Stretches):]
	}
	return true
}
