package stream

import (
	"cmp"
	"errors"

	"gproxy/gcode"
	"gproxy/gcode/motion"
	"gproxy/stream/event"
	"gproxy/stream/grbl"
	"gproxy/stream/host"
	"gproxy/stream/queue"
)

// What a session's owner can do. Unless it says otherwise, each does nothing until the controller is Ready.

// ErrInUse is returned for a change that would disturb a host or a job.
var ErrInUse = errors.New("a host is connected or a job is running; disconnect the host or let the job end first")

// SetLimits gives the machine's limits, in any phase. They keep a second of held motion from really being ten.
func (s *Session) SetLimits(limits motion.Limits) {
	s.intake.Pace.MaxSpeedMMS = cmp.Or(max(limits.MaxSpeedMMS[0], limits.MaxSpeedMMS[1]), limits.SpeedMMS)
	s.intake.Pace.AccelMMS2 = cmp.Or(max(limits.MaxAccelMMS2[0], limits.MaxAccelMMS2[1]), limits.AccelMMS2)
	s.queue.Planner.Blocks = limits.PlannerBlocks
	if s.bus.Dialect.Acks.DeepBuffer {
		s.queue.Planner.Blocks = 0
	}
}

// CutStrokes has long moves sent in pieces from now on, in any phase, so that the firmware never holds much.
func (s *Session) CutStrokes(on bool) { s.intake.Cuts = on }

// ChangeFeeds changes the feed of what is left of those moves.
func (s *Session) ChangeFeeds(change func(kind queue.StrokeKind, feedMMS float64) float64) {
	s.queue.ChangeFeeds(change)
}

// SetRelay makes the session a plain pipe, or a proxy again, in any phase. The two number
// their lines differently, and a pipe does not know the machine's modes, so it cannot be done under a host.
func (s *Session) SetRelay(on bool) error {
	c := s.ctl
	switch {
	case on == c.relays:
		return nil
	case s.host.Attached() && s.host.Mode() != host.Waiting || c.phase == Ready && !s.Quiet():
		return ErrInUse
	}
	c.relays = on
	if c.phase != Detached {
		c.start()
	}
	return nil
}

// Preempt says, in any phase, that the owner has commands that must not wait, such as those that switch
// heaters off. Waits for a heater or the user are broken, and a host that waits for the controller waits on.
func (s *Session) Preempt(on bool) {
	if on != s.bus.Preempted {
		s.bus.Preempted = on
		s.ctl.breakWait()
		s.step()
	}
}

// Queue sends commands that bypass the rewriter, and that the host sees nothing of.
// A mark that is not empty comes back as an event when they have been acknowledged.
func (s *Session) Queue(lane queue.Lane, mark event.Mark, commands ...string) {
	if s.ctl.phase != Ready {
		return
	}
	if s.intake.Storing {
		s.intake.EndUpload()
		lane = queue.InOrder // or they would be stored
	}
	for _, text := range commands {
		s.intake.Insert(text, queue.FromOwner, lane)
	}
	if mark != "" {
		s.queue.Mark(mark, lane)
	}
	s.step()
}

// Leave writes commands behind one that may block for long, so that they run even if gproxy cannot stay for it.
// Where M108 may yet end the wait, it does so only as a last resort: they would take the place that M108 needs.
func (s *Session) Leave(lastResort bool, commands ...string) {
	m := s.ctl.marlin
	if m == nil {
		return
	}
	flying := s.queue.Oldest()
	breakable := flying != nil && !s.bus.Dialect.NoM108 && flying.Traits.Has(gcode.WaitsForHeater|gcode.WaitsForUser|gcode.Pauses)
	if lastResort || m.MayBlockLong() && !breakable {
		for _, text := range commands {
			m.Interrupt(text)
		}
	}
}

// Check asks the controller whether it has stopped, which then shows in Activity.
func (s *Session) Check() {
	if s.ctl.grbl != nil {
		s.ctl.grbl.AskStatus()
	} else if !s.queue.Busy() && !s.intake.Storing {
		s.Queue(queue.Ahead, "", s.bus.Dialect.Drain)
	}
}

// Tell sends the host one line.
func (s *Session) Tell(line string) { s.host.Tell(line) }

// Restore queues the lines that undo the rewriter's changes.
func (s *Session) Restore() {
	if s.ctl.phase == Ready {
		s.intake.Restore()
		s.step()
	}
}

// Hold stops the moves, or lets them go on, also after a pause by the firmware.
// GRBL stops at once; Marlin finishes the moves that it has planned.
func (s *Session) Hold(on bool) {
	c := s.ctl
	if c.phase != Ready || c.grbl != nil && c.grbl.Emptying() {
		return
	}
	s.queue.Held, c.disguised = on, false
	switch {
	case c.grbl != nil && on:
		c.grbl.Realtime(grbl.FeedHold)
	case c.grbl != nil:
		c.grbl.Realtime(grbl.CycleStart)
		s.queue.Planner.Run()
	case !on:
		s.queue.Parking = queue.NotParked
	}
	s.step()
}

// Abort drops the moves and heating commands that are held. Marlin finishes what it has.
// GRBL is held, and reset once it stands, which empties it and keeps its position.
func (s *Session) Abort() {
	if s.ctl.phase != Ready {
		return
	}
	s.ctl.Discard(queue.JobWork)
	s.queue.Held = false
	s.queue.Unpark()
	if s.ctl.grbl != nil {
		s.ctl.grbl.Abort()
	}
	s.step()
}

// CancelHost refuses the rest of the pattern that a table's host is sending.
func (s *Session) CancelHost() { s.host.Cancel() }

// FailHost refuses the rest of a host's job, until the host starts afresh.
func (s *Session) FailHost(reason string) { s.host.Refuse(reason) }

// Restart sends the command that restarts the firmware, in any phase, and reports whether it has one.
func (s *Session) Restart() bool {
	c := s.ctl
	if c.link == nil || c.Dialect.Restart == "" {
		return false
	}
	c.dropAll("the controller was restarted")
	c.revive(c.Dialect.Restart)
	return true
}

// Stop begins a shutdown, in any phase: it takes no more lines from the host, and drops the held ones that could block.
func (s *Session) Stop() {
	s.host.SetMode(host.Stopping)
	if s.ctl.phase == Ready {
		s.ctl.Discard(func(c *queue.Command) bool {
			return queue.JobWork(c) || c.From == queue.FromHost && c.Class == queue.Barrier && !c.Stored && !c.Traits.Has(gcode.SetsHeater)
		})
		s.step()
	}
}
