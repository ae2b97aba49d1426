package stream

import (
	"time"

	"gproxy/gcode"
)

const (
	// maxAhead is the most motion that is acknowledged before the controller
	// has it. More hides longer freezes of the host, and makes a pause lag more.
	maxAhead = time.Second
	// maxOwed replies to a host that never waits stop the reading of its port.
	maxOwed = 1 << 12
	// maxHeld also counts the commands acknowledged early, and those of hosts that have gone.
	maxHeld = 4 * maxOwed
)

// class says how a command may be treated.
type class uint8

const (
	barrier class = iota // has a reply, blocks, or is not understood
	move
	setting // has no reply and does not block
)

// origin says whom a command came from.
type origin uint8

const (
	fromHost origin = iota
	fromFile
	fromOwner // the daemon
	fromSetup // its replies are collected, not relayed
)

// command is one line for the controller.
type command struct {
	text  []byte // empty when there is nothing to send, and only an ok is owed
	reply []byte // for the host, where that is not a plain ok
	code  gcode.Code
	class class
	from  origin
	after func() // runs when the controller has acknowledged it

	duration time.Duration // of a move or a dwell, as estimated
	cost     time.Duration // its share of maxAhead
	through  time.Duration // the cost of every command up to and including this one

	early   bool // may be acknowledged before the controller has it
	heats   bool // switches a heater on
	alone   bool // nothing else may be in flight with it
	stored  bool // part of an upload to the SD card
	counted bool // the last of the commands that one line became
	owed    bool // the host is waiting for its reply
	void    bool // discarded after it was sent, so never to be sent again
	done    bool
}

// hold keeps commands between the host's side and the controller's.
type hold struct {
	*wires
	waiting queue[*command] // not yet taken by the link
	express queue[*command] // these overtake the waiting ones
	ledger  queue[*command] // those owed a reply, in the order that they came
	spare   []*command
	open    int // commands not done

	pushed, acknowledged, finished time.Duration // running sums of cost

	paused    bool // by the firmware
	stopped   bool // by the owner
	jogging   bool // the firmware is paused at the host's own request, which stops no moves
	confident bool // the link expects valid moves to be accepted
}

func (h *hold) newCommand(from origin) *command {
	last := len(h.spare) - 1
	if last < 0 {
		return &command{from: from}
	}
	c := h.spare[last]
	h.spare = h.spare[:last]
	*c = command{from: from, text: c.text[:0], reply: c.reply[:0]}
	return c
}

func (h *hold) push(c *command) {
	h.pushed += c.cost
	c.through = h.pushed
	h.open++
	h.waiting.push(c)
}

func (h *hold) pushExpress(c *command) {
	c.cost = 0
	h.open++
	h.express.push(c)
}

// owe records that the host waits for the reply to c.
func (h *hold) owe(c *command) {
	c.owed = true
	h.ledger.push(c)
}

// answer owes the host a reply that needs no controller. An empty one is ok.
func (h *hold) answer(reply string) {
	c := h.newCommand(fromHost)
	c.reply, c.done = append(c.reply, reply...), true
	h.owe(c)
}

func (h *hold) gated() bool { return h.paused || h.stopped }

// peek returns the command that take would, or nil.
func (h *hold) peek() *command {
	switch {
	case h.express.size > 0:
		return h.express.at(0)
	case h.waiting.size == 0 || h.gated() && h.waiting.at(0).class == move:
		return nil
	}
	return h.waiting.at(0)
}

func (h *hold) take() *command {
	if h.express.size > 0 {
		return h.express.pop()
	}
	return h.waiting.pop()
}

// giveBack returns a command that the controller provably did not take.
func (h *hold) giveBack(c *command) {
	if c.void {
		h.drop(c)
		return
	}
	h.waiting.pushFront(c)
}

// finish records that the controller has acknowledged c.
func (h *hold) finish(c *command) {
	if c.counted {
		h.counters.Lines++
	}
	after := c.after
	h.drop(c)
	if after != nil {
		after()
	}
}

// drop ends c. A host that waits for it still gets its reply.
func (h *hold) drop(c *command) {
	c.done = true
	h.finished += c.cost
	h.open--
	h.recycle(c)
}

func (h *hold) recycle(c *command) {
	const maxSpare = 1024
	if c.done && !c.owed && len(h.spare) < maxSpare {
		h.spare = append(h.spare, c)
	}
}

// discard drops the waiting commands that are unwanted.
func (h *hold) discard(unwanted func(*command) bool) {
	for range h.waiting.size {
		if c := h.waiting.pop(); unwanted(c) {
			h.drop(c)
		} else {
			h.waiting.push(c)
		}
	}
}

// due returns the next command whose reply the host may have now, or nil. Call settle with it.
func (h *hold) due() *command {
	if h.ledger.size == 0 {
		return nil
	}
	c := h.ledger.at(0)
	if c.done || c.early && h.confident && c.through-h.finished <= maxAhead {
		return c
	}
	return nil
}

// settle records that the oldest reply owed has been given, or never will be.
func (h *hold) settle() {
	c := h.ledger.pop()
	c.owed = false
	h.acknowledged = max(h.acknowledged, c.through)
	h.recycle(c)
}

// forgive forgets every reply that is owed.
func (h *hold) forgive() {
	for h.ledger.size > 0 {
		h.settle()
	}
}

// clear forgets every command, those that the link has taken too.
func (h *hold) clear() { *h = hold{wires: h.wires, spare: h.spare} }

func (h *hold) hasRoom() bool { return h.pushed-h.finished < maxAhead }

func (h *hold) ahead() time.Duration { return max(h.acknowledged-h.finished, 0) }
