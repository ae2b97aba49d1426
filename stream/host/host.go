// Package host is the host's side of the protocol: it looks like the
// controller to a host, checks what that sends and puts it in the queue.
package host

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream/event"
	"gproxy/stream/grbl"
	"gproxy/stream/queue"
	"gproxy/stream/wire"
)

const (
	// greetingDelay lets a host finish opening, since that throws its input away.
	greetingDelay = 400 * time.Millisecond
	// keepAliveInterval is well within the 3 s to which OctoPrint cuts its timeout.
	keepAliveInterval = time.Second
)

// Controller takes what of a host's does not go through the queue.
type Controller interface {
	// MaySpeak reports whether there is a controller, and it is not known to be of another family.
	MaySpeak(dialect.Family) bool
	// Locked reports whether GRBL is in alarm.
	Locked() bool
	EmergencyStop()
	// Interrupt sends M108, M410 or M876 at once.
	Interrupt(command string)
	// Realtime sends one of GRBL's real-time bytes at once.
	Realtime(c byte)
	// Discard drops the selected commands, unless they have run.
	Discard(queue.Selection)
	// Forward gives a line to a controller that is halted, or refuses it.
	Forward(l *gcode.Line)
}

// Mode is what becomes of a host's bytes.
type Mode uint8

// The modes.
const (
	Waiting Mode = iota // they are kept until the controller is ready
	Proxied
	Halted   // only some reach the controller
	Relayed  // they pass untouched
	Stopping // only an emergency stop is heeded
)

// Host is the port that one host after another connects to.
type Host struct {
	*wire.Bus
	// Greeting is the controller's own, if it has been heard.
	Greeting string

	queue      *queue.Queue
	intake     *queue.Intake
	controller Controller

	mode      Mode
	retracted wire.Timer // see Retracted, which may be called just before Opened
	visit
}

// visit is what is known of the host that is attached.
type visit struct {
	attached bool
	spoke    bool
	greeted  bool
	listens  bool // to reports that the firmware sends by itself
	restarts bool // its last command may make the controller restart
	spokeAt  time.Duration
	movedAt  time.Duration // 0 unless it may be in the middle of a job

	lines    wire.Splitter
	line     gcode.Line
	sequence sequence
	backlog  backlog
	refusal  refusal

	greet, keepAlive wire.Timer

	packing  packing    // Marlin
	parking  parking    // Marlin
	overtook []byte     // Marlin: the line last sent before its turn
	comment  byte       // GRBL: what opened the comment that is being read
	polled   wire.Timer // GRBL: it waits for a status report
}

// New returns a port with no host.
func New(bus *wire.Bus, q *queue.Queue, intake *queue.Intake, controller Controller) *Host {
	return &Host{Bus: bus, queue: q, intake: intake, controller: controller}
}

// Mode returns what becomes of the host's bytes.
func (h *Host) Mode() Mode { return h.mode }

// SetMode changes that, and takes up what the host has sent while it was Waiting.
func (h *Host) SetMode(mode Mode) {
	if h.mode == Stopping {
		return
	}
	if (h.mode == Relayed) != (mode == Relayed) {
		h.endPacking()
	}
	h.mode = mode
	switch mode {
	case Waiting:
	case Stopping:
		h.backlog = backlog{}
		h.queue.Forgive() // an ok would say that a discarded line has run
	default:
		h.welcome()
	}
}

// Opened starts on a host that has just connected.
func (h *Host) Opened() {
	h.visit = visit{attached: true, spokeAt: h.Now, sequence: sequence{Bus: h.Bus, next: 1, former: h.sequence.next, fresh: true}}
	h.packing.decoder.OnCommand = h.reportPacking
	h.ToHost = h.ToHost[:0]
	h.Flushed()
}

// Flushed says that the host has thrown its input away. Some do before
// every line, so only one that has not spoken is greeted again.
func (h *Host) Flushed() {
	if h.attached && !h.spoke && h.mode == Proxied {
		h.greet = h.After(greetingDelay)
	}
}

// Closed says that the host has gone. What it sent still runs, unless the firmware has paused.
func (h *Host) Closed() {
	if h.outlivesHost() {
		h.attached = false
		return
	}
	h.endPacking()
	h.visit = visit{spokeAt: h.Now, sequence: sequence{next: h.sequence.next}}
	h.ToHost = h.ToHost[:0]
	h.queue.Forgive()
	if h.mode == Proxied {
		h.leaveParking()
		h.intake.EndUpload()
		h.intake.Restore()
	}
}

// Attached reports whether there is a host.
func (h *Host) Attached() bool { return h.attached }

// Describe fills in the host's part of an Activity.
func (h *Host) Describe(a *event.Activity) {
	a.HostSilentFor, a.HostListens, a.HostUploads = h.Now-h.spokeAt, h.listens, h.intake.Storing
}

// Receive takes bytes that the host has sent.
func (h *Host) Receive(p []byte) {
	if !h.attached || len(p) == 0 {
		return
	}
	h.spoke, h.spokeAt = true, h.Now
	if h.mode == Relayed {
		h.passOn(p, h.unpack(p))
	} else {
		h.read(h.unpack(p))
	}
}

func (h *Host) read(p []byte) {
	switch {
	case h.mode == Waiting:
		h.keepForLater(p)
	case h.mode == Relayed:
		h.passOn(p, p)
	case h.IsGRBL():
		h.readGRBL(p)
	default:
		// To a host that has already spoken, "start" would mean a reset.
		h.skipGreeting()
		h.readMarlinLines(p)
		h.sequence.heard(h.lines.Partial)
	}
}

func (h *Host) skipGreeting() { h.greet, h.greeted = 0, true }

// Greet gives the host the line that a controller starts with.
func (h *Host) Greet() {
	h.skipGreeting()
	h.Tell(cmp.Or(h.Greeting, h.Dialect.Greeting))
	if h.controller.Locked() {
		h.Tell("[MSG:'$H'|'$X' to unlock]")
	}
}

// Tick acts on the timers that are due.
func (h *Host) Tick() {
	h.Fired(&h.backlog.fresh)
	if h.Fired(&h.greet) && h.mode == Proxied {
		h.Greet()
	}
	if h.Fired(&h.retracted) {
		h.repeatPacking()
	}
	if h.Fired(&h.keepAlive) && h.queue.PendingAcks() > 0 {
		if h.queue.Parking == queue.Blocked {
			h.Tell("echo:busy: paused for user")
		} else {
			h.Tell("echo:busy: processing")
		}
	}
	h.Fired(&h.polled) // early oks wait no longer
	if h.Fired(&h.refusal.untold) {
		h.Tell(h.refusal.reply)
	}
	if h.Fired(&h.parking.timeout) {
		h.tireOfRefusal()
	}
	if h.Fired(&h.sequence.stalled) && h.mode == Proxied {
		h.read([]byte("\n"))
	}
	if h.Fired(&h.sequence.timer) {
		h.sequence.remind(h.queue.PendingAcks() > 0)
	}
}

// Acknowledge gives the host the replies that are due, and keeps it patient for the rest.
func (h *Host) Acknowledge() {
	for c := h.queue.Due(); c != nil && (h.polled == 0 || c.Done()); c = h.queue.Due() {
		h.Tell(cmp.Or(c.Reply, "ok"))
		h.queue.Settle()
		h.keepAlive = 0
	}
	if h.queue.PendingAcks() > 0 && h.keepAlive == 0 && !h.IsGRBL() {
		h.keepAlive = h.After(keepAliveInterval)
	}
}

// Tell sends the host a line. Invalid UTF-8 would kill printcore's reader.
func (h *Host) Tell(line string) {
	if !h.attached || h.mode == Relayed {
		return
	}
	ending := "\n"
	if h.IsGRBL() {
		ending = "\r\n"
	}
	if line != "ok" {
		line = strings.ToValidUTF8(line, "?")
		if h.IsGRBL() && grbl.IsGreeting(line) {
			h.skipGreeting()
		}
	}
	h.ToHost = append(append(h.ToHost, line...), ending...)
}

// Relay passes a controller's line on, behind the oks that came before it.
func (h *Host) Relay(line string) {
	h.Acknowledge()
	h.Tell(line)
}

// Greeted reports whether the host believes that it has a controller.
func (h *Host) Greeted() bool { return h.greeted }

// isCutShort reports whether the splitter has dropped more of the line than a comment.
func isCutShort(l *gcode.Line) bool {
	return len(l.Raw) >= wire.MaxLineBytes && bytes.IndexByte(l.Raw, ';') < 0 && l.Code != gcode.Blank
}

// admit queues a host's line, and owes it the reply.
func (h *Host) admit(l *gcode.Line, lane queue.Lane) {
	c := h.intake.Admit(l, queue.FromHost, lane)
	h.queue.Owe(c)
	if c.Class == queue.Move {
		h.movedAt, h.restarts = h.Now, false
	} else if !c.Stored {
		h.noteHabits(l, c.Traits)
	}
}

func (h *Host) noteHabits(l *gcode.Line, traits gcode.Traits) {
	if traits.Has(gcode.AutoReports) {
		seconds, _ := l.Value('S')
		h.listens = seconds > 0
	}
	if l.Code != gcode.Blank && !traits.Has(gcode.Reports) {
		h.restarts = traits.Has(gcode.Restarts)
	}
}

// passOn is relay mode. The owner must still know whether a heater was switched on.
func (h *Host) passOn(p, text []byte) {
	h.ToController = append(h.ToController, p...)
	for line, rest, ok := h.lines.Next(text); ok; line, rest, ok = h.lines.Next(rest) {
		h.line.Parse(line)
		h.packing.binary = h.packing.binary || IsBinaryUpload(&h.line)
		traits := h.line.Traits()
		h.noteHabits(&h.line, traits)
		if traits.Has(gcode.SetsHeater) || traits != 0 && !traits.Has(gcode.Reports|gcode.Setting|gcode.HostPoll) {
			h.Notify(event.Started, string(h.line.Command()))
			h.Notify(event.Finished, string(h.line.Command()))
		}
	}
}
