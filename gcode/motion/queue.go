package motion

import (
	"math"
	"math/bits"
)

// Queue is a firmware's planner: it holds a few blocks, and runs the oldest as
// fast as still lets the machine stop at the end of the newest.
//
// Firmware replans backwards after every block. Here each block instead carries
// a running sum of 2·a·d, the change in v² that the path so far allows. The
// speed at which a block may end is then the least of (entry limit² + sum) over
// the later blocks, less its own sum: a sliding minimum, at constant cost.
type Queue struct {
	blocks []queued // a ring
	minima []bound  // a ring, ascending
	mask   uint
	size   uint

	head, tail       uint
	minHead, minTail uint

	sumSq    float64 // at the end of the newest block
	lastMMS  float64 // the newest block's cruising speed
	speedMMS float64 // at the start of the oldest block
}

type queued struct {
	lengthMM, cruiseMMS, accelMMS2 float64
	endSumSq                       float64
}

type bound struct {
	block   uint
	limitSq float64
}

// rebaseSq keeps the running sum small enough to resolve a speed of 0.01 mm/s.
const rebaseSq = 1e11

// NewQueue returns an empty queue that holds that many blocks; see Limits.PlannerBlocks.
func NewQueue(blocks int) *Queue {
	if blocks <= 0 || blocks > MaxPlannerBlocks {
		blocks = MaxPlannerBlocks
	}
	ring := uint(1) << bits.Len(uint(blocks-1))
	return &Queue{blocks: make([]queued, ring), minima: make([]bound, ring), mask: ring - 1, size: uint(blocks)}
}

// Len returns the number of blocks held.
func (q *Queue) Len() int { return int(q.tail - q.head) }

// Full reports whether a block must be popped before the next is pushed.
func (q *Queue) Full() bool { return q.tail-q.head == q.size }

// Clear drops every block and leaves the machine at rest.
func (q *Queue) Clear() {
	q.head, q.minHead, q.sumSq, q.speedMMS = q.tail, q.minTail, 0, 0
}

// Push adds a block to a queue that is not Full. The feed is above zero.
func (q *Queue) Push(b Block, feedMMS float64) {
	cruiseMMS := lesser(feedMMS, b.MaxSpeedMMS)
	if q.tail != q.head {
		entryMMS := lesser(cruiseMMS, q.lastMMS)
		limitSq := lesser(entryMMS*entryMMS, b.cornerSq) + q.sumSq
		for q.minTail != q.minHead && q.minima[(q.minTail-1)&q.mask].limitSq >= limitSq {
			q.minTail--
		}
		q.minima[q.minTail&q.mask] = bound{q.tail, limitSq}
		q.minTail++
	}
	q.sumSq += 2 * b.AccelMMS2 * b.LengthMM
	q.blocks[q.tail&q.mask] = queued{b.LengthMM, cruiseMMS, b.AccelMMS2, q.sumSq}
	q.tail++
	q.lastMMS = cruiseMMS
}

// Profile is how one block is run: up to a peak, along it, and down again.
type Profile struct {
	Seconds, LengthMM, AccelMMS2 float64
	EntryMMS, PeakMMS, ExitMMS   float64
}

// Profile returns how the oldest block would run if it were popped now. A
// later Push may shorten it, as firmware replans a running block.
func (q *Queue) Profile() Profile {
	b := &q.blocks[q.head&q.mask]
	p := Profile{LengthMM: b.lengthMM, AccelMMS2: b.accelMMS2, EntryMMS: q.speedMMS}
	p.Seconds, p.ExitMMS = q.plan()
	p.PeakMMS = min(b.cruiseMMS, math.Sqrt((p.EntryMMS*p.EntryMMS+p.ExitMMS*p.ExitMMS)/2+b.accelMMS2*b.lengthMM))
	return p
}

// At returns the distance covered and the speed at a time into the block.
func (p *Profile) At(seconds float64) (distanceMM, speedMMS float64) {
	seconds = min(max(seconds, 0), p.Seconds)
	leftS := p.Seconds - seconds
	speedMMS = p.ExitMMS + p.AccelMMS2*leftS
	if speedMMS < p.PeakMMS {
		return p.LengthMM - (speedMMS+p.ExitMMS)/2*leftS, speedMMS
	}
	riseS := min(seconds, (p.PeakMMS-p.EntryMMS)/p.AccelMMS2)
	speedMMS = p.EntryMMS + p.AccelMMS2*riseS
	return (p.EntryMMS+speedMMS)/2*riseS + speedMMS*(seconds-riseS), speedMMS
}

// Pop removes the oldest block from a queue that is not empty, and returns its duration.
func (q *Queue) Pop() (seconds float64) {
	seconds, q.speedMMS = q.plan()
	endSumSq := q.blocks[q.head&q.mask].endSumSq
	q.head++
	if q.minHead != q.minTail && q.minima[q.minHead&q.mask].block == q.head {
		q.minHead++
	}
	if endSumSq > rebaseSq {
		q.rebase(endSumSq)
	}
	return seconds
}

func (q *Queue) rebase(bySq float64) {
	q.sumSq -= bySq
	for i := range q.blocks {
		q.blocks[i].endSumSq -= bySq
		q.minima[i].limitSq -= bySq
	}
}

// plan returns the oldest block's duration and the speed at its end.
func (q *Queue) plan() (seconds, exitMMS float64) {
	b := &q.blocks[q.head&q.mask]
	limitSq := q.sumSq
	if q.minHead != q.minTail {
		limitSq = lesser(limitSq, q.minima[q.minHead&q.mask].limitSq)
	}
	entryMMS := q.speedMMS
	entrySq, gainSq := entryMMS*entryMMS, 2*b.accelMMS2*b.lengthMM
	exitSq := math.Abs(lesser(limitSq-b.endSumSq, entrySq+gainSq))
	exitMMS = math.Sqrt(exitSq)
	if peakSq := (entrySq + exitSq + gainSq) / 2; peakSq < b.cruiseMMS*b.cruiseMMS {
		return math.Abs(2*math.Sqrt(peakSq)-entryMMS-exitMMS) / b.accelMMS2, exitMMS
	}
	rise, fall := b.cruiseMMS-entryMMS, b.cruiseMMS-exitMMS
	return (gainSq + rise*rise + fall*fall) / (2 * b.accelMMS2 * b.cruiseMMS), exitMMS
}

// Timer adds up the time of blocks that reach the firmware as fast as it takes them.
type Timer struct {
	queue *Queue
	doneS float64
	// A block is timed once the next is added. By then the processor has finished
	// the roots that make it, and a wrong guess at one of the queue's branches costs little.
	last    Block
	lastMMS float64 // 0 if there is none
}

// NewTimer returns a Timer with that look-ahead; see Limits.PlannerBlocks.
func NewTimer(blocks int) Timer { return Timer{queue: NewQueue(blocks)} }

// Add runs a block at a feed above zero.
func (t *Timer) Add(b Block, feedMMS float64) {
	t.flush()
	t.last, t.lastMMS = b, feedMMS
}

func (t *Timer) flush() {
	if t.lastMMS == 0 {
		return
	}
	if t.queue.Full() {
		t.doneS += t.queue.Pop()
	}
	t.queue.Push(t.last, t.lastMMS)
	t.lastMMS = 0
}

// Wait brings the machine to rest and keeps it there for a time.
func (t *Timer) Wait(seconds float64) {
	for t.flush(); t.queue.Len() > 0; {
		t.doneS += t.queue.Pop()
	}
	t.doneS += seconds
}

// SetLookAhead brings the machine to rest and changes the number of blocks.
func (t *Timer) SetLookAhead(blocks int) {
	t.Wait(0)
	t.queue = NewQueue(blocks)
}

// Seconds returns the time of the blocks that have left the queue, which is all
// of them after Wait. That is also when the firmware accepts the newest.
func (t *Timer) Seconds() float64 {
	t.flush()
	return t.doneS
}
