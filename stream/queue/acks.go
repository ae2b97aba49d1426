package queue

import "time"

// Owe records that the host waits for the reply to c.
func (q *Queue) Owe(c *Command) {
	c.owed = true
	q.pendingAcks.Push(c)
}

// Answer owes the host a reply that needs no controller. An empty one is ok.
func (q *Queue) Answer(reply string) {
	c := q.NewCommand(FromHost)
	c.Reply, c.stage = reply, done
	q.Owe(c)
}

// PendingAcks counts the replies that the host waits for.
func (q *Queue) PendingAcks() int { return q.pendingAcks.Len() }

// MayOvertake reports whether a host's next line can go Ahead and still be answered in its turn.
func (q *Queue) MayOvertake() bool {
	return q.Gated() && (q.pendingAcks.Len() == 0 || q.pendingAcks.At(0).through == 0)
}

// Due returns the next command whose reply the host may have now, or nil. Call Settle after giving it.
func (q *Queue) Due() *Command {
	if q.pendingAcks.Len() == 0 {
		return nil
	}
	switch c := q.pendingAcks.At(0); {
	case c.stage == done:
		return c
	case c.through == 0:
	case (q.Parking == Paused || q.Parking == Refusing) && (c.stage == waiting || c.Plain && q.AcksEarly):
		return c // the host can neither ask, resume nor cancel until it has this ok
	case c.Plain && q.AcksEarly && c.through-q.finished <= maxAhead:
		return c
	}
	return nil
}

// Done reports whether the controller has answered c, or never will.
func (c *Command) Done() bool { return c.stage == done }

// Settle records that the oldest reply owed has been given, or never will be.
func (q *Queue) Settle() {
	c := q.pendingAcks.Pop()
	c.owed = false
	q.acknowledged = max(q.acknowledged, c.through)
	if c.stage == done {
		q.retire(c)
	}
}

// Forgive forgets every reply that is owed, and returns how many there were.
func (q *Queue) Forgive() (count int) {
	for ; q.pendingAcks.Len() > 0; count++ {
		q.Settle()
	}
	return count
}

// Unconfirmed returns the motion that has been acknowledged to the host and not yet by the controller.
func (q *Queue) Unconfirmed() time.Duration { return max(q.acknowledged-q.finished, 0) }
