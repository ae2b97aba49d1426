package marlin

import (
	"time"

	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

const (
	// BusyInterval is a little more than the 2 s between a firmware's "busy:" lines.
	BusyInterval = 3 * time.Second
	// AnswerTime is the first wait for an answer from a controller that is not known yet. It outlasts a boot loader's second try.
	AnswerTime = 1500 * time.Millisecond
)

// timeouts says how long a controller of the Marlin family may take to
// answer. Running out of one only ever prompts a question, so erring short costs a line or two.
type timeouts struct {
	roundTrip    time.Duration // of a line that the controller answers at once
	longestMove  time.Duration // among the last few dozen, one of which a full planner waits for
	saysBusy     bool          // it has been heard to
	omitsOK      bool          // its last request to resend had no ok behind it
	blocksMutely bool          // it has blocked for long without saying so
}

// timed records how long the ok for a command took.
func (p *timeouts) timed(c *queue.Command, took time.Duration) {
	// The estimate falls at once and rises slowly, since a full planner delays oks too.
	p.roundTrip = min(took, p.roundTrip+p.roundTrip/256+1)
	if c.Class == queue.Move {
		p.longestMove = max(c.Duration, p.longestMove-p.longestMove/16)
	}
}

// settle is how long the replies to one damaged line may trail on.
func (p *timeouts) settle() time.Duration { return 35*time.Millisecond + 2*p.roundTrip }

// brief is the wait for a reply that should come at once.
func (p *timeouts) brief() time.Duration { return 150*time.Millisecond + 4*p.roundTrip }

// forOKAfterResend is the wait for the ok that may follow a request to resend.
func (p *timeouts) forOKAfterResend() time.Duration {
	if p.omitsOK {
		return p.settle()
	}
	return 2 * p.brief()
}

// forCommand is the wait for the ok to c. On a noisy link it is short, since
// a nozzle that stands still leaves a blob.
func (p *timeouts) forCommand(c *queue.Command, planner *queue.Planner, noisy bool) time.Duration {
	wait := time.Second
	if noisy {
		wait = 100 * time.Millisecond
	}
	if c.Class == queue.Barrier {
		wait = 3*wait + c.Duration + planner.Left()
	} else {
		wait += 3 * max(p.longestMove, c.Duration) / 2
	}
	if p.saysBusy {
		wait = min(wait, BusyInterval)
	}
	return min(wait, wire.SilenceLimit/2) + 4*p.roundTrip
}

// forQuestion is the wait after the nth unanswered question behind c. A blocked Marlin
// queues four lines and must keep a place for M108 or M112, so the third is long in coming.
func (p *timeouts) forQuestion(n int, c *queue.Command) time.Duration {
	switch {
	case n < 2:
		return BusyInterval + 4*p.roundTrip
	case c != nil && c.Class == queue.Barrier && !p.saysBusy:
		n += 3 // it may be levelling, or waiting for the user
	}
	return 15 * time.Second << min(2*(n-2), 10)
}
