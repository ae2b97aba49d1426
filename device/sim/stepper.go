package sim

import (
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
)

// block is a move in the planner.
type block struct {
	Move
	own bool // the firmware's idea, such as parking, and so not recorded
}

// stepper runs the planner's blocks in the background, as the stepper
// interrupt does. motion.Queue says how long each takes. Inside a block,
// position is taken to change evenly.
type stepper struct {
	config   *Config
	stats    *Stats
	path     motion.Path
	queue    *motion.Queue
	pending  fifo[block]
	position gcode.Point // where the first pending block starts

	running bool
	seconds float64       // the first block's duration, at full rate
	doneS   float64       // how much of that had passed
	since   time.Duration // at this time
	endAt   time.Duration // when it ends, or if not running when it starts

	held                bool
	feedRate, rapidRate float64 // GRBL's overrides

	dryAt time.Duration // when the planner ran dry unasked, or Never
}

func newStepper(config *Config, stats *Stats) stepper {
	return stepper{
		config: config, stats: stats, queue: motion.NewQueue(config.Limits.PlannerBlocks),
		endAt: Never, dryAt: Never, feedRate: 1, rapidRate: 1,
	}
}

func (s *stepper) blocks() int { return s.pending.len() }
func (s *stepper) full() bool  { return s.blocks() >= s.config.Limits.PlannerBlocks }

// excuse says that the planner is empty on purpose.
func (s *stepper) excuse() { s.dryAt = Never }

// replans reports whether a new block can still speed up the running one.
func (s *stepper) replans() bool { return s.config.Family == dialect.FamilyGRBL }

// push adds a block. From rest, it starts after the delay or when three are waiting.
func (s *stepper) push(now time.Duration, b block, speedMMS float64, limits *motion.Limits, delay time.Duration) {
	shape, ok := s.path.Next(limits, b.To.Sub(b.From), b.EMM)
	if !ok {
		return
	}
	if b.Rapid {
		speedMMS = motion.FlatOut
	}
	if s.dryAt != Never && !b.own {
		s.stats.Underruns++
		s.stats.Starved += now - s.dryAt
	}
	s.excuse()
	s.queue.Push(shape, speedMMS)
	s.pending.push(b)
	switch {
	case s.running && s.replans():
		s.catchUp(now)
		s.seconds = s.queue.Peek()
		s.schedule()
	case s.running:
	case s.blocks() == 1:
		s.endAt = now + delay
	case s.blocks() == 3:
		s.endAt = now
	}
}

// advance ends the running block and starts the next. It is due at endAt.
func (s *stepper) advance() {
	now := s.endAt
	if s.running {
		s.record(s.pending.pop(), now)
		if s.replans() {
			s.queue.Pop()
		}
	}
	if s.running = s.blocks() > 0; !s.running {
		s.endAt, s.dryAt = Never, now
		return
	}
	if s.seconds = s.queue.Peek(); !s.replans() {
		s.queue.Pop()
	}
	s.pending.all()[0].Start, s.since, s.doneS = now, now, 0
	s.schedule()
}

func (s *stepper) record(b block, now time.Duration) {
	s.position, b.End = b.To, now
	if b.own {
		return
	}
	s.stats.Moves++
	if s.config.OnMove != nil {
		s.config.OnMove(b.Move)
	}
}

func (s *stepper) rate() float64 {
	switch {
	case s.held || !s.running:
		return 0
	case s.pending.all()[0].Rapid:
		return s.rapidRate
	}
	return s.feedRate
}

func (s *stepper) catchUp(now time.Duration) {
	s.doneS, s.since = s.doneS+(now-s.since).Seconds()*s.rate(), now
}

func (s *stepper) schedule() {
	if s.held {
		s.endAt = Never
	} else if s.running {
		s.endAt = s.since + duration((s.seconds-s.doneS)/s.rate())
	}
}

func (s *stepper) fraction(now time.Duration) float64 {
	s.catchUp(now)
	if !(s.doneS < s.seconds) {
		return 1
	}
	return s.doneS / s.seconds
}

func (s *stepper) where(now time.Duration) (position gcode.Point, speedMMS float64) {
	if !s.running {
		return s.position, 0
	}
	b := &s.pending.all()[0]
	delta := b.To.Sub(b.From)
	return b.From.Add(delta.Scale(s.fraction(now))), delta.Norm() / s.seconds * s.rate()
}

// hold stops the motors where braking would, and returns how long that takes.
func (s *stepper) hold(now time.Duration) time.Duration {
	_, speedMMS := s.where(now)
	brakingS := speedMMS / max(s.config.Limits.MaxAccelMMS2[0], s.config.Limits.AccelMMS2, 1)
	s.doneS, s.held = s.doneS+brakingS/2, true
	s.schedule()
	return duration(brakingS)
}

func (s *stepper) release(now time.Duration) {
	s.since, s.held = now, false
	if s.schedule(); !s.running && s.blocks() > 0 {
		s.endAt = now
	}
	s.excuse()
}

func (s *stepper) setRates(now time.Duration, feed, rapid float64) {
	s.catchUp(now)
	s.feedRate, s.rapidRate = feed, rapid
	s.schedule()
}

// abort stops dead, records the part of the block that ran, and returns where the motors are.
func (s *stepper) abort(now time.Duration) gcode.Point {
	if s.running {
		b := s.pending.all()[0]
		b.To, _ = s.where(now)
		b.EMM *= s.fraction(now)
		s.record(b, now)
	}
	s.pending.clear()
	s.queue.Clear()
	s.running, s.held, s.endAt, s.dryAt = false, false, Never, Never
	return s.position
}
