package stream

import "gproxy/gcode/dialect"

// NoticeKind says what happened.
type NoticeKind uint8

// The notices.
const (
	Connected         NoticeKind = iota // Text is the firmware's own name; Dialect and Lines are set
	ControllerReset                     // the controller restarted without being asked to
	ControllerHalted                    // it takes no more commands until it is reset
	LinkFailed                          // what ran can no longer be known, so the job was stopped
	ControllerError                     // Text is the error, which the host was given too
	Paused                              // by the firmware
	Resumed                             // by the firmware, or by a command that resumes it
	Cancelled                           // at the printer, or by the host's M410 or soft reset
	SDStarted                           // also for a print found running on connecting
	SDEnded                             // finished or aborted
	TemperatureReport                   // Temperatures is set
	EmergencyStopped                    // M112 was sent
	HeatersOff                          // the controller has acknowledged turning them off
	HostRenumbered                      // M110, which hosts send as a job starts
	PauseRequested                      // the printer asks a file's sender to pause; nothing is held back
	ResumeRequested                     // and to go on
	Warning                             // Text is for the log
)

var noticeNames = [...]string{
	"connected", "reset", "halted", "failed", "error", "paused", "resumed", "cancelled", "sd-started", "sd-ended",
	"temperatures", "emergency-stop", "heaters-off", "renumbered", "pause-requested", "resume-requested", "warning",
}

func (k NoticeKind) String() string { return noticeNames[k] }

// Notice is something that the session's owner should know.
type Notice struct {
	Kind         NoticeKind
	Text         string
	Dialect      *dialect.Dialect
	Lines        []string // the replies to the dialect's limits queries
	Temperatures Temperatures
}

// Temperatures are one report from the firmware. What it left out is NaN.
type Temperatures struct {
	NozzleC, NozzleTargetC float64
	BedC, BedTargetC       float64
}

// Counters describe the link since the session began.
type Counters struct {
	Lines   int64   // of hosts and files, acknowledged by the controller
	Resends int64   // times that the controller asked for a line again
	Probes  int64   // times that gproxy asked the controller where it stands
	HeldS   float64 // motion acknowledged to the host and not yet by the controller
}
