// Package event is what a stream.Session tells its owner: facts about the
// controller and the host. What to do about them is the owner's business.
package event

import (
	"time"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// Kind says what happened.
type Kind string

// The link. Each of these but the first two has dropped every command that was not acknowledged.
const (
	Connected     Kind = "connected"      // Text is the firmware's own name, and Controller is set
	Relaying      Kind = "relaying"       // the session has become a plain pipe
	Closed        Kind = "closed"         // the port is gone
	Reset         Kind = "reset"          // the controller restarted by itself
	Restarted     Kind = "restarted"      // it restarted because it was told to
	Halted        Kind = "halted"         // it runs nothing until it is reset
	Failed        Kind = "failed"         // what ran can no longer be known
	EmergencyStop Kind = "emergency-stop" // M112 was sent
)

// Commands.
const (
	Started     Kind = "started"  // the command in Text has gone out; moves, settings and questions are left out
	Finished    Kind = "finished" // it has been acknowledged
	Marked      Kind = "marked"   // everything queued before Mark has been acknowledged
	Error       Kind = "error"    // Text is the controller's, and a host has been given it too
	Unknown     Kind = "unknown"  // the firmware does not know the file's command in Text, and goes on
	FileRefused Kind = "refused"  // the file cannot go on after the line Number, for the reason in Text
)

// What the controller says of itself.
const (
	Paused       Kind = "paused"
	Resumed      Kind = "resumed"
	Cancelled    Kind = "cancelled"     // at its display; held moves were dropped
	PauseWanted  Kind = "pause-wanted"  // it asks whoever sends the job to pause
	ResumeWanted Kind = "resume-wanted" // and to go on
	Temperatures Kind = "temperatures"  // Readings is set
	Located      Kind = "located"       // Position is where the last command has left it, in the job's coordinates
	Alarm        Kind = "alarm"         // GRBL has stopped, for the reason in Text; held commands were dropped
	Locked       Kind = "locked"        // GRBL is in alarm
	Unlocked     Kind = "unlocked"
	CardSelected Kind = "card-selected" // a file on its own storage is open
	CardProgress Kind = "card-progress" // Number is how many bytes of that file it has read
	CardPaused   Kind = "card-paused"
	CardIdle     Kind = "card-idle" // it is not reading a file, which some also say during a pause
	CardDone     Kind = "card-done"
)

// What the host does, beyond its commands.
const (
	HostRenumbered Kind = "renumbered" // M110, which hosts send as a job starts
	HostPolled     Kind = "polled"     // it asked GRBL for its status
	HostStopped    Kind = "stopped"    // Text says how; held moves were dropped
	HostWentOn     Kind = "went-on"    // with its job, during the firmware's pause
	Warning        Kind = "warning"    // Text is for the log
)

// Event is one fact. Its Kind says which other fields are set.
type Event struct {
	Kind       Kind
	Text       string
	Number     int
	Mark       Mark
	Position   geom.Point
	Readings   []Reading
	Controller *Controller
}

// Mark names a point in the queue, in the owner's own terms.
type Mark string

// Controller is what is known of one on connecting.
type Controller struct {
	Dialect  *dialect.Dialect
	Replies  []string // to the dialect's limits queries
	Nozzles  int      // 0 if it did not say
	NoNozzle bool     // it has said that it has none
	NoCard   bool     // it has said that it has none
	Held     bool     // GRBL was found in a feed hold, with the rest of some job behind it
}

// Reading is one heater in a temperature report.
type Reading struct {
	Heater  gcode.Heaters // 0 for the selected tool's nozzle
	NowC    float64
	TargetC float64 // NaN if the report has none
}

// Activity is how things stand at one moment.
type Activity struct {
	Busy     bool // a command that does more than ask is in flight, or about to be
	Moving   bool // by the estimates, which err short
	Working  bool // the firmware has just said that it is busy, and not with waiting for the user
	Standing bool // for certain
	Held     bool // it stands in GRBL's feed hold
	// IdleFor is the time since the last such command of a host or a file was acknowledged.
	IdleFor time.Duration
	// LinesBehind counts the lines that have been taken and have yet to run to their end.
	LinesBehind float64

	HostSilentFor time.Duration
	HostListens   bool // it has asked for reports to come by themselves, so it has no need to speak
	HostUploads   bool // whatever is sent now would be stored on the SD card
}
