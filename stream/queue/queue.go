// Package queue keeps commands between the host's side and the controller's.
// An Intake makes them of lines, a Queue says which goes next and which the
// host may be told has run, and a Planner follows them after that.
package queue

import (
	"slices"
	"time"

	"gproxy/gcode"
	"gproxy/stream/event"
	"gproxy/stream/wire"
)

const (
	// maxAhead is the most motion that is acknowledged before the controller
	// has it. More hides longer freezes of the host, and makes a pause lag more.
	maxAhead = time.Second
	// maxPendingAcks to a host that never waits stop the reading of its port.
	maxPendingAcks = 1 << 12
	// maxOpen also counts the commands acknowledged early, and those of hosts that have gone.
	maxOpen = 4 * maxPendingAcks
)

// Parking is why the firmware must be sent no more of the job's moves for now.
type Parking uint8

// The reasons.
const (
	NotParked Parking = iota
	Paused            // it has left the print, and still runs what it is sent
	Blocked           // it waits for the user, so its next ok ends the pause
	Refusing          // it has refused a move, and the host has yet to say what follows
)

// ByFirmware reports whether the firmware has paused.
func (p Parking) ByFirmware() bool { return p == Paused || p == Blocked }

// Queue holds the commands that the controller has yet to acknowledge.
type Queue struct {
	Planner Planner
	Parking Parking
	Held    bool // by the owner, which stops the moves as Parking does
	// AcksEarly is set while that pays, and the link expects plain commands to be accepted.
	AcksEarly bool
	// Flying holds the commands that the link has taken, oldest first.
	Flying []*Command

	bus         *wire.Bus
	lanes       [2]wire.Ring[*Command]
	pendingAcks wire.Ring[*Command] // those that the host waits for, in the order that they came
	spare       []*Command
	workedAt    time.Duration // see Describe

	pushed, acknowledged, finished time.Duration // running sums of cost
}

// New returns an empty queue.
func New(bus *wire.Bus) *Queue {
	q := &Queue{bus: bus}
	q.Planner = Planner{bus: bus, queue: q}
	return q
}

// NewCommand returns a command that is in no queue yet.
func (q *Queue) NewCommand(from Origin) *Command {
	last := len(q.spare) - 1
	if last < 0 {
		return &Command{From: from}
	}
	c := q.spare[last]
	q.spare = q.spare[:last]
	*c = Command{From: from, Text: c.Text[:0]}
	return c
}

// Push adds a command at the end of a lane.
func (q *Queue) Push(c *Command, lane Lane) {
	if lane == Ahead {
		c.cost, c.stroke = 0, nil
	} else {
		q.pushed += c.cost
		c.through = q.pushed
	}
	q.lanes[lane].Push(c)
}

// Mark gives the owner an event once all that is before it in the lane has been acknowledged.
func (q *Queue) Mark(mark event.Mark, lane Lane) {
	c := q.NewCommand(FromOwner)
	c.mark, c.Alone = mark, true
	q.Push(c, lane)
}

// Bypass returns a question of the link's own, which counts as taken at once.
func (q *Queue) Bypass(text string) *Command {
	c := q.NewCommand(FromLink)
	c.Text, c.Traits, c.stage = append(c.Text, text...), gcode.Reports, inFlight
	q.Flying = append(q.Flying, c)
	return c
}

// Gated reports whether moves that wait in order are kept from the controller.
func (q *Queue) Gated() bool { return q.Held || q.Parking != NotParked }

// Unpark lets the moves go, unless the firmware is not listening.
func (q *Queue) Unpark() {
	if q.Parking != Blocked {
		q.Parking = NotParked
	}
}

// HasAhead reports whether a command waits in the lane Ahead.
func (q *Queue) HasAhead() bool { return q.lanes[Ahead].Len() > 0 }

// Peek returns the command that Take would, or nil.
func (q *Queue) Peek() *Command {
	inOrder := &q.lanes[InOrder]
	switch {
	case q.HasAhead():
		return q.lanes[Ahead].At(0)
	case inOrder.Len() == 0 || q.Gated() && inOrder.At(0).Class == Move:
		return nil
	case inOrder.At(0).stroke != nil:
		q.cutPiece()
	}
	return inOrder.At(0)
}

// Take hands the link the command that Peek has just returned.
func (q *Queue) Take() *Command {
	lane := InOrder
	if q.HasAhead() {
		lane = Ahead
	}
	if len(q.Flying) == 0 {
		q.Planner.advance() // only time has paced it until now
	}
	c := q.lanes[lane].Pop()
	c.stage, q.Flying = inFlight, append(q.Flying, c)
	if c.isNews() {
		q.bus.Notify(event.Started, string(c.Text))
	}
	return c
}

// Oldest returns the first command in flight, or nil.
func (q *Queue) Oldest() *Command {
	if len(q.Flying) == 0 {
		return nil
	}
	return q.Flying[0]
}

func (q *Queue) land(c *Command) {
	q.Flying = slices.DeleteFunc(q.Flying, func(flying *Command) bool { return flying == c })
}

// GiveBack returns a command that the controller provably did not take.
func (q *Queue) GiveBack(c *Command) {
	if c.Void {
		q.Drop(c)
		return
	}
	q.land(c)
	c.stage = waiting
	q.lanes[InOrder].PushFront(c)
}

// Finish records that the controller has acknowledged c.
func (q *Queue) Finish(c *Command) {
	switch {
	case c.Stored:
	case c.Class == Move:
		q.Planner.add(c)
	case c.Traits.Has(gcode.Drains):
		q.Planner.Rest()
	}
	if c.share == 1 {
		q.bus.Counters.Lines++
	}
	if c.mark != "" {
		q.bus.Events = append(q.bus.Events, event.Event{Kind: event.Marked, Mark: c.mark})
	} else if c.isNews() {
		q.bus.Notify(event.Finished, string(c.Text))
	}
	if q.Parking == Blocked && len(c.Text) > 0 || q.Parking == Paused && c.unparks {
		q.Parking = NotParked
		q.bus.Notify(event.Resumed, "")
	}
	q.Drop(c)
}

// Drop ends c. A host that waits for it still gets its reply.
func (q *Queue) Drop(c *Command) {
	if c.stage == inFlight && Work(c) && c.From != FromOwner {
		q.workedAt = q.bus.Now
	}
	q.finished += c.cost
	q.land(c)
	q.retire(c)
}

func (q *Queue) retire(c *Command) {
	const maxSpare = 1024
	c.stage = done
	if !c.owed && len(q.spare) < maxSpare {
		q.spare = append(q.spare, c)
	}
}

// Discard drops the unwanted commands among those that wait in order.
func (q *Queue) Discard(unwanted Selection) {
	inOrder := &q.lanes[InOrder]
	for range inOrder.Len() {
		if c := inOrder.Pop(); unwanted(c) {
			q.Drop(c)
		} else {
			inOrder.Push(c)
		}
	}
}

// Clear forgets every command, those that the link has taken too, and every reply that is owed.
func (q *Queue) Clear() {
	q.Planner.Rest()
	*q = Queue{bus: q.bus, spare: q.spare, Planner: q.Planner, workedAt: q.workedAt}
}

// Count returns how many of the selected commands the link has yet to take, and how many it has in flight.
func (q *Queue) Count(selected Selection) (waiting, flying int) {
	for _, lane := range q.lanes {
		for i := range lane.Len() {
			if selected(lane.At(i)) {
				waiting++
			}
		}
	}
	for _, c := range q.Flying {
		if selected(c) {
			flying++
		}
	}
	return waiting, flying
}

// Has reports whether a selected command is waiting or in flight.
func (q *Queue) Has(selected Selection) bool {
	waiting, flying := q.Count(selected)
	return waiting+flying > 0
}

// Waits reports whether one has yet to be taken.
func (q *Queue) Waits(selected Selection) bool {
	waiting, _ := q.Count(selected)
	return waiting > 0
}

// Len counts the commands that are not done.
func (q *Queue) Len() int { return q.lanes[InOrder].Len() + q.lanes[Ahead].Len() + len(q.Flying) }

// Full reports whether a host is so far ahead that its port should not be read.
func (q *Queue) Full() bool { return q.pendingAcks.Len() >= maxPendingAcks || q.Len() >= maxOpen }

// HasRoom reports whether a file's next line is wanted.
func (q *Queue) HasRoom() bool { return q.pushed-q.finished < maxAhead }

// Busy reports whether there is work, leaving out what waits for a pause to end.
func (q *Queue) Busy() bool {
	return slices.ContainsFunc(q.Flying, Work) || !q.Gated() && q.Waits(Work)
}

// Describe fills in the queue's part of an Activity.
func (q *Queue) Describe(a *event.Activity) {
	waiting, flying := q.Count(func(c *Command) bool { return c.share == 1 })
	a.Busy, a.Moving, a.Held, a.IdleFor = q.Busy(), q.Planner.Moving(), q.Planner.Held(), q.bus.Now-q.workedAt
	a.LinesBehind = float64(waiting+flying) + q.Planner.linesBehind()
}
