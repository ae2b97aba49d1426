package host

import (
	"time"

	"gproxy/gcode"
	"gproxy/stream/event"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

// When a printer pauses by itself, the queue may hold moves that the host
// believes have run. On a bare cable the host would still have them, and would
// send them when it resumes. So they wait, and the host's lines say for how long:
//
//   - what somebody does by hand in a pause, such as a jog or a purge, passes them;
//   - the job's next line lets them go first, since that is how a host resumes;
//   - a cancel script, or the start of another job, drops them.
//
// The same holds after the firmware has refused one of them, at which some hosts cancel.

const (
	// crossingTime is how long after a pause a line may still come from a host that had not heard of it.
	crossingTime = 500 * time.Millisecond
	// refusalTimeout is how long a host that says nothing has to cancel after an error.
	refusalTimeout = 2 * time.Second
)

type parking struct {
	crossesUntil time.Duration // 0 once that line has come
	relativeJob  bool          // so G91 does not open a jog
	timeout      wire.Timer
}

// Park keeps the job's moves from the controller.
func (h *Host) Park(why queue.Parking) {
	if h.queue.Parking == queue.NotParked {
		h.parking = parking{relativeJob: h.intake.State().Relative}
		if h.queue.PendingAcks() == 0 && h.queue.Waits(queue.MovesInOrder) {
			h.parking.crossesUntil = h.Now + crossingTime
		}
	}
	h.queue.Parking, h.parking.timeout = why, 0
	if why == queue.Refusing {
		h.parking.timeout = h.After(refusalTimeout)
	}
}

func (h *Host) tireOfRefusal() {
	switch {
	case h.queue.Parking != queue.Refusing:
	case h.queue.PendingAcks() > 0:
		h.parking.timeout = h.After(refusalTimeout) // a cancel script may start with M400
	default:
		h.queue.Parking = queue.NotParked
	}
}

// laneWhileParked acts on a line that comes in a pause, and returns its way through the queue.
func (h *Host) laneWhileParked(l *gcode.Line) queue.Lane {
	switch traits := l.Traits(); {
	case traits.Has(gcode.Cancels|gcode.FreesMotors|gcode.BeginsPrint) || traits.Has(gcode.Homes) && (l.Has('Z') || l.Letters == 0):
		h.abandonParked("the host gave up a paused job")
	case !h.isPartOfJob(l) && h.queue.MayOvertake():
		return queue.Ahead
	case h.Now < h.parking.crossesUntil:
		h.parking.crossesUntil = 0
	case h.isPartOfJob(l) && h.queue.Parking != queue.Blocked:
		h.queue.Parking = queue.NotParked
		h.Notify(event.HostWentOn, "")
	}
	return queue.InOrder
}

// isPartOfJob reports whether the line counts on the held moves having run.
func (h *Host) isPartOfJob(l *gcode.Line) bool {
	state := h.intake.State()
	if !l.Code.IsMove() {
		return l.Traits().Has(gcode.Renumbers | gcode.SetsOffset | gcode.Retracts | gcode.Primes | gcode.SelectsTool)
	}
	eMM, _ := l.Value('E')
	purges := l.Letters&^gcode.LettersOf("EF") == 0 && state.RelativeE() && !h.intake.IsRetraction(eMM)
	return !purges && (!state.Relative || h.parking.relativeJob)
}

func (h *Host) abandonParked(reason string) {
	if h.queue.Waits(queue.MovesInOrder) {
		h.Notify(event.HostStopped, reason)
	}
	h.controller.Discard(queue.JobWork)
	h.queue.Unpark()
}

// leaveParking is for a host that has gone, or that starts another job.
func (h *Host) leaveParking() {
	if h.queue.Parking == queue.Refusing {
		h.queue.Parking = queue.NotParked // it has sent its last line, and took no notice
	} else if h.queue.Parking != queue.NotParked {
		h.abandonParked("the host left a paused job")
	}
}
