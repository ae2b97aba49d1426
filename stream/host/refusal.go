package host

import (
	"time"

	"gproxy/gcode"
	"gproxy/stream/grbl"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// refusal keeps the rest of a job that has been broken off from the controller.
// The host's port stays open, and each of its lines is answered with an error.
type refusal struct {
	reply  string
	until  remedy
	lastAt time.Duration // when it was last given
	untold wire.Timer    // no line has had it yet
}

// remedy is what ends a refusal, besides the host starting afresh.
type remedy uint8

const (
	notRefusing remedy = iota
	onlyAfresh
	resuming // GRBL's cycle start
	resting  // a gap in the host's lines, since the machine is as fit as before
)

const restGap = 2 * time.Second

func (h *Host) refuse(reason string, until remedy) {
	h.refusal = refusal{reply: grbl.LockedOut, until: until, lastAt: h.Now}
	if !h.IsGRBL() {
		h.refusal.reply = "Error:gproxy: " + reason + ", so the job cannot go on; reconnect or start it again\nok"
	}
}

// Refuse takes no more of the job until the host starts afresh.
func (h *Host) Refuse(reason string) {
	if h.attached {
		h.refuse(reason, onlyAfresh)
	}
}

// admitWork takes a line that may move or heat the machine, or answers it if it is the rest of the old job.
func (h *Host) admitWork(l *gcode.Line, afresh bool) {
	if afresh || h.refusal.until == resting && h.Now-h.refusal.lastAt > restGap {
		h.refusal = refusal{}
	}
	switch {
	case h.refusal.until != notRefusing && l.Code != gcode.Blank && !IsHarmless(l):
		h.refusal.lastAt, h.refusal.untold = h.Now, 0
		h.queue.Answer(h.refusal.reply)
	case h.queue.Parking != queue.NotParked:
		h.admit(l, h.laneWhileParked(l))
	default:
		h.admit(l, queue.InOrder)
	}
}

// MidJob reports whether the host was streaming a moment ago.
func (h *Host) MidJob() bool {
	const pauseBetweenMoves = 5 * time.Second
	return h.queue.PendingAcks() > 0 || h.queue.Unconfirmed() > 0 || h.queue.Gated() || h.movedAt > 0 && h.Now-h.movedAt < pauseBetweenMoves
}

// Break refuses the rest of the job, if one may be under way. Call it before the queue is cleared.
func (h *Host) Break(reason string) {
	// A host that numbers its lines ends a job with M110, so until then it may only be paused.
	if h.queue.PendingAcks() > 0 || h.movedAt > 0 && (h.sequence.numbering || h.MidJob()) {
		h.Refuse(reason)
	}
	h.keepAlive, h.movedAt = 0, 0
}

// Fail refuses the rest of the job in any case, and tells the host at once, in the kind of line that makes it stop.
func (h *Host) Fail(reason string) {
	h.Refuse(reason)
	if h.IsGRBL() {
		h.Tell("[MSG:gproxy: " + reason + "]")
		h.Tell("ALARM:3")
	} else {
		h.Tell("Error:gproxy: " + reason)
	}
}

// Release answers the lines that the host waits for, which will never run.
func (h *Host) Release() {
	for range h.queue.Forgive() {
		if h.IsGRBL() {
			h.Tell(grbl.LockedOut)
		} else {
			h.Tell("ok")
		}
	}
}

// Cancel refuses the rest of a table's pattern, and takes the next one.
func (h *Host) Cancel() {
	if !h.attached {
		return
	}
	h.refuse("the pattern was cancelled", resting)
	if !h.IsGRBL() {
		h.Tell("// action:cancel")
		return
	}
	h.Tell("[MSG:gproxy: the pattern was cancelled]")
	h.Release()
}

// ExpectsRestart reports whether the host's last command is one that may make the controller restart.
func (h *Host) ExpectsRestart() bool { return h.restarts }

// StartOver says that the controller has restarted, and with it the host's line numbers. If the host asked for that, its job is over.
func (h *Host) StartOver(asked bool) {
	h.sequence.mayStartOver()
	if asked {
		h.refusal, h.movedAt = refusal{}, 0
	}
	h.restarts = false
}

// Retract takes back an ok for a line that GRBL has then refused. The host gets
// the error as its next reply, and for every line until it resumes or resets.
func (h *Host) Retract(reply, problem string) {
	h.Tell("[MSG:gproxy: " + problem + ", which had been accepted early; the rest is dropped]")
	if h.refusal.until != notRefusing || !h.attached {
		return
	}
	h.refusal = refusal{reply: reply, until: resuming}
	switch {
	case h.queue.PendingAcks() == 0:
		h.refusal.untold = h.After(silence)
	case h.queue.Due() == nil:
		// The line that the host waits for is in the controller, where the feed hold would keep its ok.
		h.Tell(reply)
		h.queue.Settle()
	}
}
