// Package status is what the daemon shows and what it can be told: the
// contract between it and MQTT, the page and the command line.
package status

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"gproxy/classify"
	"gproxy/thermal"
)

// Status is what the machine is doing.
type Status string

// The statuses.
const (
	Disconnected Status = "disconnected" // no controller
	Connecting   Status = "connecting"
	Idle         Status = "idle"
	Printing     Status = "printing"
	Heating      Status = "heating"
	Pausing      Status = "pausing"
	Cancelling   Status = "cancelling"
	Drawing      Status = "drawing"
	Paused       Status = "paused"
	PrintingSD   Status = "printing, not gated"
	NeedsHoming  Status = "needs homing" // a table's GRBL is in alarm
	Halted       Status = "halted"       // needs a reset
	Released     Status = "released"
)

// Statuses lists every Status.
var Statuses = []Status{Disconnected, Connecting, Idle, Heating, Printing, Drawing, Pausing, Paused, Cancelling, PrintingSD, NeedsHoming, Halted, Released}

// Mode says what gproxy does to a job.
type Mode string

// The modes.
const (
	ModeActive  Mode = "active"  // rewrites it
	ModeObserve Mode = "observe" // reports what it would change
	ModeRelay   Mode = "relay"   // is a plain pipe
)

// Modes lists every Mode.
var Modes = []Mode{ModeActive, ModeObserve, ModeRelay}

// Kind is the kind of machine.
type Kind string

// The kinds.
const (
	Table   Kind = "table"
	Printer Kind = "printer"
)

// Source says who sends a job.
type Source string

// The sources.
const (
	FromHost      Source = "host"
	FromFile      Source = "file" // gproxy itself
	FromCard      Source = "sd"
	FromMoonraker Source = "moonraker"
)

// State is the JSON of the state topic. What is unknown is null.
type State struct {
	Status   Status  `json:"status"`
	Machine  Kind    `json:"machine"`
	Device   string  `json:"device"`
	Mode     Mode    `json:"mode"`
	Firmware *string `json:"firmware"`
	Problem  *string `json:"problem"` // the last alarm, until the next job starts or it is dismissed
	Host     bool    `json:"host"`    // one is attached

	Job          *string    `json:"job"`
	Source       *Source    `json:"source"`
	Gated        *bool      `json:"gated,omitempty"`  // behind Moonraker, once the file has been read
	Upload       string     `json:"upload,omitempty"` // the ID of the one that is running
	Lines        int64      `json:"lines"`
	TotalLines   *int64     `json:"total_lines"`
	Percent      *float64   `json:"percent"`
	SecondsLeft  *float64   `json:"seconds_left"`
	ETA          *time.Time `json:"eta"`
	SecondsSaved float64    `json:"seconds_saved"` // modelled; negative where gates add time
	Layer        *int       `json:"layer"`

	Position     Position     `json:"position"`
	Temperatures Temperatures `json:"temperatures"`
	Link         Link         `json:"link"`

	DrawSpeedMMS *float64 `json:"draw_speed"`
	EdgeSpeedMMS *float64 `json:"edge_speed"`
	Material     *string  `json:"material"`
	// Why a setting is not in force as it was given.
	SpeedLimitMMS float64 `json:"speed_limit,omitempty"`    // to which a table's controller holds the ball
	MaterialDoubt string  `json:"material_doubt,omitempty"` // what the job has shown against the material

	FolderState
}

// UnfinishedPercent keeps 100 for a job that has ended.
func UnfinishedPercent(fraction float64) float64 { return min(math.Floor(1000*fraction)/10, 99.9) }

// Position is where the nozzle or the ball is, by the motion model, in millimetres.
type Position struct {
	X *float64 `json:"x"`
	Y *float64 `json:"y"`
	Z *float64 `json:"z"`
}

// Temperatures are as the firmware last reported them, in °C.
type Temperatures struct {
	NozzleC       *float64 `json:"nozzle"`
	NozzleTargetC *float64 `json:"nozzle_target"`
	BedC          *float64 `json:"bed"`
	BedTargetC    *float64 `json:"bed_target"`
}

// Link counts what happened on the cable since the daemon started.
type Link struct {
	Resends        int64   `json:"resends"`
	Probes         int64   `json:"probes"`
	LinesPerSecond float64 `json:"lines_per_second"`
	HeldS          float64 `json:"held_seconds"` // motion acknowledged to the host and not yet by the controller
}

// Risk is the JSON of the risk topic. All of it is modelled.
type Risk struct {
	Risk        float64            `json:"risk"`        // 0 to 100, of what is being printed; once the job has ended, its highest
	RiskBefore  float64            `json:"risk_before"` // the same, as sliced
	JobRisk     float64            `json:"job_risk"`    // the highest so far
	Verdict     thermal.Verdict    `json:"verdict"`     // on JobRisk
	Headline    string             `json:"headline"`    // the same in plain words
	Status      string             `json:"status"`      // the score's calibration status
	Gates       []string           `json:"gates"`       // the gates in force now
	Reasons     map[string]string  `json:"reasons"`
	Observables map[string]float64 `json:"observables"`
}

// Point is the end of one stroke of the path, in millimetres on the bed or the sand.
type Point struct {
	X, Y float32
	Kind classify.Kind // of the stroke that ends here; Travel and Unknown are not drawn
	Risk uint8         // 0 to 100
}

// Path is a part of the live path: a table's pattern, or a printer's current layer.
type Path struct {
	Epoch  int64   // changes when the path starts over; Points then start from the first
	Next   int     // the offset to ask for next
	Points []Point // shared, so not to be changed; never more than MaxPathPoints in one epoch
	// Outline is the table's limit as a closed polygon, and empty for a printer.
	Outline []Point
	// Layer has the number and height of a printer's Points, and Below the layers under it, thinned to MaxPathPoints in all.
	Layer Layer
	Below []Layer
}

// Layer is one layer of a print's path.
type Layer struct {
	Number int
	ZMM    float64
	Points []Point
}

// MaxPathPoints bounds the live path. A longer one is thinned, in a new epoch.
const MaxPathPoints = 1 << 16

// Upload is a file that has been checked and has not been started.
type Upload struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Report any    `json:"report"` // as from analyze --json
	// Switches say which of waves and supports are on, where they can be.
	Switches map[string]bool `json:"switches,omitempty"`
	Revision int             `json:"revision"` // counts its dry runs
}

// ErrNoUpload is the error for an ID that has been dropped, or is from before a restart.
var ErrNoUpload = errors.New("there is no such upload; upload the file again")

// Receipt is the short form of a print's record.
type Receipt struct {
	ID      string    `json:"id"`
	Job     string    `json:"job"`
	Started time.Time `json:"started"`
	Ended   string    `json:"ended"` // done, cancelled, failed or crashed
	Risk    *float64  `json:"risk"`
	Status  string    `json:"status"` // the score's calibration status
	Passed  *bool     `json:"passed"`
	// OldScale marks a risk that an earlier score gave, and that cannot be compared with the others.
	OldScale bool `json:"old_scale,omitempty"`
}

// Machine is a running daemon. Every method is safe for concurrent use, and
// none can hold up motion. Errors are fit to show to the user.
type Machine interface {
	State() State
	Risk() Risk
	// Path returns the live path from offset on, or all of it if epoch is not the current one.
	Path(epoch int64, offset int) Path
	// Changed returns a channel that is closed once State, Risk or Path may differ from what they give now.
	Changed() <-chan struct{}
	// Subscribe delivers events until ctx ends, dropping those that a slow reader has no room for.
	Subscribe(ctx context.Context) <-chan Event
	// Materials lists the names that the material command takes.
	Materials() []string

	// Command checks and runs one of Commands, with its payload as MQTT gives it.
	Command(name, payload string) error

	// Upload stores a file and dry-runs it. Nothing moves.
	Upload(ctx context.Context, name string, content io.Reader) (Upload, error)
	// Review sets some of an upload's Switches, and dry-runs it again if they or the machine's settings have changed.
	Review(ctx context.Context, id string, switches map[string]bool) (Upload, error)
	// Shape writes an upload's whole path, as package shape lays it out.
	Shape(id string, w io.Writer) error
	// Preview writes an upload's picture as PNG.
	Preview(id string, w io.Writer) error
	// Start runs an upload.
	Start(id string) error
	// Remove deletes an upload, once it has stopped running.
	Remove(id string) error
	// Receipts returns the newest records first.
	Receipts(limit int) ([]Receipt, error)
}

// Commands lists what Machine.Command takes:
//
//	pause, resume, cancel     no payload, or PRESS
//	cool                      the same; for printers
//	skip, home                the same; for tables
//	play                      the same, or one of Folder.Patterns
//	draw_speed, edge_speed    mm/s from MinSpeedMMS to MaxSpeedMMS, or "file" for the job's own
//	material                  one of Machine.Materials, or "unknown"
//	mode                      active, observe or relay
//	job                       {"name": "vase.gcode", "lines": 12345}
//	outcome                   "pass" or "fail" for the last print, or {"id": "…", "passed": true}; null takes it back
var Commands = []string{"pause", "resume", "cancel", "cool", "play", "skip", "home", "draw_speed", "edge_speed", "material", "mode", "job", "outcome"}

// Bounds on what a command may ask for.
const (
	MinSpeedMMS     = 1
	MaxSpeedMMS     = 5000
	MaxPayloadBytes = 1024
	MaxUploadBytes  = 1 << 30
)
