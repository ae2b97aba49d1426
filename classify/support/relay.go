package support

import (
	"context"
	"errors"
	"slices"

	"gproxy/classify"
	"gproxy/gcode"
)

const (
	// The first batch is soon ready, and all together outlast a layer that is slow for either side.
	batchMoves, batchesAhead = 1024, 16
	// batchSteps bounds a batch's memory where everything hangs.
	batchSteps = 256
)

// ErrOutOfStep is for two readings of a file that disagree.
var ErrOutOfStep = errors.New("the file has changed while it was being read")

// A Relay stands in for a Map that runs on another core. Each side reads the
// file for itself: to parse a line again costs less than to pass it between cores.
type Relay struct {
	*channels
	in    *batch // that Add is taking from
	rest  batch  // what it has not come to
	plain Step
	err   error
}

// A Sender gives a Relay the Steps of a map. Once the relay is broken, or if the Sender is nil, it does nothing.
type Sender struct {
	*channels
	out *batch // nil once it has met the break
}

// channels are what the two sides share. They are allocated apart, or the cores would fight over cache lines.
type channels struct {
	full, free chan *batch
	broken     context.Context
	breakOff   context.CancelCauseFunc
}

// batch is the Steps of some moves. The last of a file has the regions from the map's End.
type batch struct {
	kinds     []classify.Kind // one for each move: all that there is to say of it, or seeSteps
	steps     []Step
	stretches []Stretch // of those
	regions   []Region
}

const seeSteps = ^classify.Kind(0)

// NewRelay returns the two ends of a relay.
func NewRelay() (*Relay, *Sender) {
	l := &channels{full: make(chan *batch, batchesAhead), free: make(chan *batch, batchesAhead)}
	l.broken, l.breakOff = context.WithCancelCause(context.Background())
	for range batchesAhead - 2 {
		l.free <- new(batch)
	}
	return &Relay{channels: l, in: new(batch), plain: Step{Stretches: []Stretch{{End: 1}}}}, &Sender{l, new(batch)}
}

// Add is Map.Add.
func (r *Relay) Add(*gcode.Move) *Step {
	kind := classify.Unknown
	if len(r.rest.kinds) == 0 {
		r.receive()
	}
	if len(r.rest.kinds) > 0 {
		kind, r.rest.kinds = r.rest.kinds[0], r.rest.kinds[1:]
	} else if r.err == nil {
		r.breakOff(ErrOutOfStep)
		r.err = context.Cause(r.broken)
	}
	if kind != seeSteps {
		r.plain.Stretches[0].Kind = kind
		return &r.plain
	}
	step := &r.rest.steps[0]
	r.rest.steps = r.rest.steps[1:]
	return step
}

// End is Map.End. It waits until the Sender has closed or broken the relay.
func (r *Relay) End() []Region {
	for r.receive() {
		continue // the last batch may hold no move
	}
	r.err = context.Cause(r.broken)
	return r.in.regions
}

// receive takes another batch, and reports whether there was one.
func (r *Relay) receive() bool {
	select {
	case <-r.broken.Done():
	case b := <-r.full:
		if b != nil && r.broken.Err() == nil {
			r.free <- r.in
			r.in, r.rest = b, *b
			return true
		}
	}
	return false
}

// Err returns why the relay broke, once Add or End has met that. Their answers mean nothing from then on.
func (r *Relay) Err() error { return r.err }

// Leave tells the Sender that no more is wanted.
func (r *Relay) Leave() { r.breakOff(nil) }

// Send takes the next move's Step, and reports whether more are wanted.
func (s *Sender) Send(step *Step) bool {
	if s == nil || s.out == nil {
		return false
	}
	b, kind := s.out, step.Stretches[0].Kind
	if len(step.Stretches) > 1 || kind.Hangs() || step.NewLayer || len(step.Regions) > 0 || step.Past != WithinLimits {
		kind, b.steps, b.stretches = seeSteps, append(b.steps, *step), append(b.stretches, step.Stretches...)
		sent := &b.steps[len(b.steps)-1]
		sent.Stretches, sent.Regions = b.stretches[len(b.stretches)-len(step.Stretches):], slices.Clone(step.Regions)
	}
	b.kinds = append(b.kinds, kind)
	if len(b.kinds) < batchMoves && len(b.steps) < batchSteps {
		return true
	}
	s.full <- b
	s.out = nil
	select {
	case <-s.broken.Done():
	case b = <-s.free:
		clear(b.steps) // their regions are large
		*b = batch{kinds: slices.Grow(b.kinds[:0], batchMoves), steps: b.steps[:0], stretches: b.stretches[:0]}
		s.out = b
	}
	return s.out != nil
}

// End takes the regions from the map's End.
func (s *Sender) End(regions []Region) {
	if s != nil && s.out != nil {
		s.out.regions = slices.Clone(regions)
		s.full <- s.out
		s.out = nil
	}
}

// Break tells the Relay that what it has been given is of no use, unless cause is nil. The first cause counts.
func (s *Sender) Break(cause error) {
	if s != nil && cause != nil {
		s.breakOff(cause)
		s.out = nil
	}
}

// Close says that there will be no Break.
func (s *Sender) Close() { close(s.full) }
