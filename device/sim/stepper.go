package sim

import (
	"time"

	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/geom"
)

// block is a move in the planner.
type block struct {
	Move
	own bool // the firmware's idea, such as parking, and so not recorded
}

// stepper runs the planner's blocks in the background, as the stepper
// interrupt does. motion.Queue gives each its speed profile.
type stepper struct {
	config   *Config
	stats    *Stats
	path     motion.Path
	queue    *motion.Queue
	pending  fifo[block]
	position geom.Point // where the first pending block starts

	running bool
	profile motion.Profile // of the first block, at full rate
	doneS   float64        // how much of that had passed
	since   time.Duration  // at this time
	endAt   time.Duration  // when it ends, or if not running when it starts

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
		s.profile = s.queue.Profile()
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
	s.running = s.blocks() > 0
	if !s.running {
		s.endAt, s.dryAt = Never, now
		return
	}
	s.profile = s.queue.Profile()
	if !s.replans() {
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
		s.endAt = s.since + duration((s.profile.Seconds-s.doneS)/s.rate())
	}
}

// progress returns how much of the running block is done, from 0 to 1.
func (s *stepper) progress(now time.Duration) (fraction, speedMMS float64) {
	s.catchUp(now)
	distanceMM, speedMMS := s.profile.At(s.doneS)
	return distanceMM / s.profile.LengthMM, speedMMS * s.rate()
}

func (s *stepper) where(now time.Duration) (position geom.Point, speedMMS float64) {
	if !s.running {
		return s.position, 0
	}
	b := &s.pending.all()[0]
	fraction, speedMMS := s.progress(now)
	return geom.Segment{A: b.From, B: b.To}.At(fraction), speedMMS
}

// hold stops the motors where braking would, and returns how long that takes.
func (s *stepper) hold(now time.Duration) time.Duration {
	_, speedMMS := s.where(now)
	brakingS := speedMMS / max(s.profile.AccelMMS2, 1)
	s.doneS, s.held = s.doneS+brakingS/2, true
	s.schedule()
	return duration(brakingS)
}

func (s *stepper) release(now time.Duration) {
	s.since, s.held = now, false
	s.schedule()
	if !s.running && s.blocks() > 0 {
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
func (s *stepper) abort(now time.Duration) geom.Point {
	if s.running {
		b := s.pending.all()[0]
		b.To, _ = s.where(now)
		fraction, _ := s.progress(now)
		b.EMM *= fraction
		s.record(b, now)
	}
	s.pending.clear()
	s.queue.Clear()
	s.running, s.held, s.endAt, s.dryAt = false, false, Never, Never
	return s.position
}
