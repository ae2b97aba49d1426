package queue

import (
	"time"

	"gproxy/geom"
	"gproxy/stream/wire"
)

const (
	// unknownMove is what a move from an unknown place is allowed to take.
	unknownMove = 15 * time.Second
	// mostBlocks stands for a planner that is bounded by time, as Klipper's is.
	mostBlocks = 256
)

// Planner follows the moves that the controller has acknowledged and may not
// have finished: an ok means only that a move is planned. Their estimated
// times say which one is running, and what the controller says corrects that.
type Planner struct {
	Blocks int // the moves that the firmware holds; 0 for no fixed number

	bus     *wire.Bus
	queue   *Queue
	moves   wire.Ring[planned]
	from    geom.Point    // where the oldest starts
	reached float64       // and the lines done by then
	began   time.Duration // and when
	held    bool          // by GRBL, at heldAt
	heldAt  time.Duration

	recent    time.Duration // about what a full planner of the latest moves takes
	doneByAll time.Duration // when even a far slower machine has stopped
}

type planned struct {
	duration time.Duration
	to       geom.Point
	reaches  float64 // the lines done at its end
}

func (p *Planner) blocks() int {
	if p.Blocks <= 0 {
		return mostBlocks
	}
	return min(p.Blocks, mostBlocks)
}

func (p *Planner) add(c *Command) {
	now, lines := p.bus.Now, float64(p.bus.Counters.Lines)
	hasEnded := p.advance()
	if p.moves.Len() == 0 {
		p.began, p.reached = now, max(p.reached, lines)
	}
	p.moves.Push(planned{c.Duration, c.To, lines + c.share})
	if hasEnded || p.moves.Len() > p.blocks() {
		// The oldest has made room for this one.
		p.pop()
		p.began = now
	}
	allowed := c.Duration
	if allowed == 0 && !c.Plain {
		allowed = unknownMove
	}
	p.recent = min(p.recent-p.recent/time.Duration(p.blocks()), max(p.doneByAll-now, 0)) + allowed
	p.doneByAll = max(p.doneByAll, now+2*p.recent)
}

func (p *Planner) pop() {
	oldest := p.moves.Pop()
	p.from, p.reached, p.began = oldest.to, oldest.reaches, p.began+oldest.duration
}

// isFed reports whether a planner of a fixed size has yet to answer a move. It does so
// when one ends, which paces the moves better than estimates that all err short.
func (p *Planner) isFed() bool {
	oldest := p.queue.Oldest()
	return p.Blocks > 0 && oldest != nil && oldest.Class == Move && p.queue.Parking == NotParked
}

// elapsed returns how long the oldest move has run.
func (p *Planner) elapsed() time.Duration {
	if p.held {
		return p.heldAt - p.began
	}
	return p.bus.Now - p.began
}

// advance ends the moves whose time is up. It reports whether the oldest is one, and waits for the controller's word.
func (p *Planner) advance() (overdue bool) {
	for ; p.moves.Len() > 0 && p.elapsed() >= p.moves.At(0).duration; p.pop() {
		if p.isFed() {
			return true
		}
	}
	return false
}

// fraction returns how far the oldest move that is left has come, from 0 to 1.
func (p *Planner) fraction() float64 {
	if p.advance() {
		return 1
	}
	if p.moves.Len() == 0 || p.elapsed() <= 0 {
		return 0
	}
	return float64(p.elapsed()) / float64(p.moves.At(0).duration)
}

// Rest records that every move has ended.
func (p *Planner) Rest() {
	for p.moves.Len() > 0 {
		p.pop()
	}
	p.held, p.recent, p.doneByAll = false, 0, 0
}

// Hold records that the machine stands with moves left.
func (p *Planner) Hold() {
	if !p.held {
		p.held, p.heldAt = true, p.bus.Now
	}
}

// Run records that the machine has been seen to move.
func (p *Planner) Run() {
	if p.held {
		p.held, p.began = false, p.began+max(p.bus.Now-max(p.heldAt, p.began), 0)
	}
	const untilNextReport = 2 * time.Second
	p.doneByAll = max(p.doneByAll, p.bus.Now+untilNextReport)
}

// Moving reports whether a move is running, by the estimates.
func (p *Planner) Moving() bool {
	p.advance()
	return p.moves.Len() > 0 && !p.held
}

// Left returns how long the moves will take, by the estimates.
func (p *Planner) Left() time.Duration {
	end := p.began
	for i := range p.moves.Len() {
		end += p.moves.At(i).duration
	}
	return max(end-p.bus.Now, 0)
}

// Stopped reports whether no move can be running, however short the estimates were.
func (p *Planner) Stopped() bool { return p.bus.Now >= p.doneByAll && !p.held }

// Held reports whether the machine stands in a feed hold.
func (p *Planner) Held() bool { return p.held }

// Position returns where the machine is, in the frame of Command.To.
func (p *Planner) Position() geom.Point {
	if fraction := p.fraction(); fraction > 0 {
		return geom.Segment{A: p.from, B: p.moves.At(0).to}.At(fraction)
	}
	return p.from
}

func (p *Planner) linesBehind() float64 {
	lines := float64(p.bus.Counters.Lines)
	reached := max(p.reached, lines)
	fraction := p.fraction()
	if p.moves.Len() > 0 {
		reached = p.reached + fraction*(p.moves.At(0).reaches-p.reached)
	}
	return lines - reached
}
