package job

import (
	"io"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
)

const (
	// The first batch is soon ready, and all together outlast a layer that is slow for either side.
	batchMoves, batchesAhead = 1024, 32
	// batchSteps bounds a batch's memory where everything hangs.
	batchSteps = 256
)

// ahead is the overhang rule's Support for a file. It works out what holds each move
// up on another core, since that is nearly half of the work and depends on no decision.
// It reads the file for itself: to parse a line again costs less than to pass it between cores.
type ahead struct {
	full, free chan *batch
	in         *batch // that the Planner is taking from
	rest       batch  // what it has not come to
	plain      support.Step
}

// batch is the Steps of some moves. The last of a file has regions or err.
type batch struct {
	kinds     []classify.Kind // one for each move: all that there is to say of it, or seeSteps
	steps     []support.Step
	stretches []support.Stretch // of those
	regions   []support.Region
	err       error
}

const seeSteps = ^classify.Kind(0)

// lookAhead starts on the prepared file. The caller must call stop.
func (j *Job) lookAhead() *ahead {
	full, free := make(chan *batch, batchesAhead), make(chan *batch, batchesAhead)
	source, state := j.source, j.Machine.NewState()
	go func() {
		defer close(full)
		s := &surveyor{full: full, free: free, state: state, out: new(batch)}
		if err := j.readFile(source, s.read); s.out != nil {
			s.out.err = err
			full <- s.out
		}
	}()
	return &ahead{full: full, free: free, in: new(batch), plain: support.Step{Stretches: []support.Stretch{{End: 1}}}}
}

// Add implements overhang.Support.
func (a *ahead) Add(*gcode.Move) *support.Step {
	kind := classify.Unknown // only if the reading has failed, which stop reports
	if len(a.rest.kinds) > 0 || a.next() {
		kind, a.rest.kinds = a.rest.kinds[0], a.rest.kinds[1:]
	}
	if kind != seeSteps {
		a.plain.Stretches[0].Kind = kind
		return &a.plain
	}
	step := &a.rest.steps[0]
	a.rest.steps = a.rest.steps[1:]
	return step
}

// next takes another batch, and reports whether it has a move.
func (a *ahead) next() bool {
	b := <-a.full
	if b == nil {
		return false
	}
	a.free <- a.in
	a.in, a.rest = b, *b
	return len(b.kinds) > 0
}

// End implements overhang.Support.
func (a *ahead) End() []support.Region {
	a.next() // the last batch may hold no move
	return a.in.regions
}

// stop returns once the file is no longer being read, with whatever cut short the Steps that were given.
func (a *ahead) stop() error {
	close(a.free)
	for range a.full {
		continue
	}
	return a.in.err
}

// surveyor is the side of an ahead that runs on the other core.
type surveyor struct {
	full  chan<- *batch
	free  <-chan *batch
	made  int
	out   *batch // nil once it has been stopped
	state gcode.State
}

func (s *surveyor) read(r io.Reader) error {
	var presumer gcode.Presumer
	below, lines := support.NewMap(), gcode.NewReader(r)
	for lines.Next() {
		line := &lines.Line
		if line.Code == gcode.Blank {
			continue
		}
		if move := presumer.See(&s.state, s.state.Apply(line), line); move != nil && s.out.add(below.Add(move)) && !s.send() {
			return nil
		}
	}
	s.out.regions = below.End()
	return lines.Err()
}

// send hands the batch over, and reports whether another is wanted.
func (s *surveyor) send() bool {
	s.full <- s.out
	select {
	case s.out = <-s.free:
	default:
		s.made++
		s.out = new(batch)
		if s.made >= batchesAhead-1 {
			s.out = <-s.free
		}
	}
	if s.out == nil {
		return false
	}
	clear(s.out.steps) // their regions are large
	*s.out = batch{kinds: s.out.kinds[:0], steps: s.out.steps[:0], stretches: s.out.stretches[:0]}
	return true
}

// add copies a Step, and reports whether the batch is then full.
func (b *batch) add(step *support.Step) bool {
	if first := &step.Stretches[0]; len(step.Stretches) == 1 && !first.Kind.Hangs() && !step.NewLayer && len(step.Regions) == 0 && step.Past == support.WithinLimits {
		b.kinds = append(b.kinds, first.Kind)
	} else {
		b.kinds, b.steps, b.stretches = append(b.kinds, seeSteps), append(b.steps, *step), append(b.stretches, step.Stretches...)
		b.steps[len(b.steps)-1].Stretches = b.stretches[len(b.stretches)-len(step.Stretches):]
	}
	return len(b.kinds) == batchMoves || len(b.steps) == batchSteps
}
