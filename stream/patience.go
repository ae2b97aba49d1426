package stream

import "time"

const (
	// busyInterval is a little more than the 2 s between a firmware's "busy:" lines.
	busyInterval = 3 * time.Second
	// silenceLimit without a byte, from a firmware that says "busy:" when it is, means a dead link.
	silenceLimit = time.Minute
	// longestTinyMove bounds the moves that any link could be too slow for.
	longestTinyMove = 50 * time.Millisecond
)

func silentFor(d time.Duration) string {
	return "the controller has been silent for " + d.Round(time.Second).String()
}

// patience knows how long a controller of the Marlin family may take to
// answer. Running out of it only ever prompts a question, so erring short costs a line or two.
type patience struct {
	roundTrip    time.Duration // of a line that the controller answers at once
	longestMove  time.Duration // among the last few dozen, one of which a full planner waits for
	plannedUntil time.Duration // when the moves acknowledged so far would end
	saysBusy     bool          // it has been heard to
	omitsOK      bool          // its last request to resend had no ok behind it
	blocksMutely bool          // it has blocked for long without saying so
}

// timed records how long the ok for a command took.
func (p *patience) timed(c *command, took, now time.Duration) {
	// The estimate falls at once and rises slowly, since a full planner delays oks too.
	p.roundTrip = min(took, p.roundTrip+p.roundTrip/256+1)
	if c.class == move {
		p.longestMove = max(c.duration, p.longestMove-p.longestMove/16)
		p.plannedUntil = max(p.plannedUntil, now) + c.duration
	}
}

// settle is how long the replies to one damaged line may trail on.
func (p *patience) settle() time.Duration { return 35*time.Millisecond + 2*p.roundTrip }

// brief is the wait for a reply that should come at once.
func (p *patience) brief() time.Duration { return 150*time.Millisecond + 4*p.roundTrip }

// forOKAfterResend is the wait for the ok that may follow a request to resend.
func (p *patience) forOKAfterResend() time.Duration {
	if p.omitsOK {
		return p.settle()
	}
	return 2 * p.brief()
}

// forCommand is the wait for the ok to c. On a noisy link it is short, since
// a nozzle that stands still leaves a blob.
func (p *patience) forCommand(c *command, now time.Duration, noisy bool) time.Duration {
	wait := time.Second
	if noisy {
		wait = 100 * time.Millisecond
	}
	if c.class == barrier {
		wait = 3*wait + c.duration + max(p.plannedUntil-now, 0)
	} else {
		wait += 3 * max(p.longestMove, c.duration) / 2
	}
	if p.saysBusy {
		wait = min(wait, busyInterval)
	}
	return min(wait, silenceLimit/2) + 4*p.roundTrip
}

// forQuestion is the wait after the nth unanswered question behind c. A blocked Marlin
// queues four lines and must keep a place for M108 or M112, so the third is long in coming.
func (p *patience) forQuestion(n int, c *command) time.Duration {
	switch {
	case n < 2:
		return busyInterval + 4*p.roundTrip
	case c != nil && c.class == barrier && !p.saysBusy:
		n += 3 // it may be levelling, or waiting for the user
	}
	return 15 * time.Second << min(2*(n-2), 10)
}

// isTiny reports whether a move ends about as fast as the link can deliver the next.
func (p *patience) isTiny(c *command) bool {
	return c.duration <= min(max(2*p.roundTrip, 12*time.Millisecond), longestTinyMove)
}

// starving reports whether the planner holds so little that the link is what limits the machine.
func (p *patience) starving(now time.Duration) bool { return p.plannedUntil-now < 300*time.Millisecond }
