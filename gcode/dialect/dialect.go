// Package dialect describes what each firmware does, as data.
package dialect

import (
	"slices"
	"strings"
)

// Family is a wire protocol.
type Family uint8

// The two protocols.
const (
	FamilyMarlin Family = iota // line numbers, checksums, resend
	FamilyGRBL                 // character counting, real-time bytes
)

// ExtruderMode says how G90/G91 and M82/M83 combine.
type ExtruderMode uint8

// The three rules that firmwares use.
const (
	ExtruderLastWins    ExtruderMode = iota // G90/G91 override M82/M83
	ExtruderEither                          // relative under G91 or M83
	ExtruderIndependent                     // only M82/M83 count
)

// RapidFeed says what F means to G0.
type RapidFeed uint8

// How G0 finds its speed.
const (
	RapidUnsure   RapidFeed = iota // F is stored, but G0 may not obey it
	RapidShared                    // G0 and G1 share one F
	RapidSeparate                  // G0 keeps an F of its own
	RapidIgnored                   // G0 runs flat out, and stores F for G1
)

// Dialect is one firmware's behaviour.
type Dialect struct {
	Name   string
	Family Family
	// Signs identify the firmware: one of them is in its greeting or its reply to M115 or $I.
	Signs []string

	Extruder             ExtruderMode
	Rapid                RapidFeed
	OneCodePerLine       bool // "G90 G1 X5" runs only G90, and a bare "X5" is no move
	DwellPSeconds        bool // G4 P is seconds, not milliseconds
	TravelAccel          byte // the letter of M204 for the acceleration of moves without E, or 0
	FanFraction          bool // M106 S up to 1 is a fraction of full speed
	FanEarly             bool // M106 acts at once, ahead of the moves already planned
	SpeedLimitsPerMinute bool // M203 is in mm/min, unless it has S1
	FanDrains            bool // a change of fan stops the machine until its planner is empty

	ReceiveBytes int // the serial buffer
	LineBytes    int // the longest line, with its number and checksum and without its ending

	Greeting      string   // what a host expects on opening the port
	LimitsQueries []string // their replies hold the speed and acceleration limits
	Drain         string   // answered only when all motion has ended
	HeatersOff    string   // one command for every heater, where there is one
	NoUploads     bool     // M28 stores nothing
	NoM108        bool     // a wait for temperature cannot be broken from the port that waits
	Restart       string   // revives it after a halt, in which it goes on answering and refuses to move
	SharedConsole bool     // other programs command it too, and each hears the errors of all
	KeepsErrors   bool     // after an error it refuses all G-code until it has had a blank line
	HasStop       bool     // the real-time byte 0x19 drops all that it holds

	OwnCodes map[string]string // what its numbered errors and alarms mean, where it goes past GRBL

	Pause Pause

	Acks Acks // of the Marlin family
}

// Pause is how a printer is kept from giving up a job that gproxy has paused.
type Pause struct {
	// Its own commands for that, if it has some that return at once.
	Enter, Leave, Abandon string
	// KeepAwake, sent every few seconds, restarts an idle timer that runs on during those.
	KeepAwake string
}

// Acks says how a firmware of the Marlin family acknowledges lines and asks for them again.
type Acks struct {
	Unnumbered   bool // N and the checksum are ignored, so they are not sent
	SkipsNumbers bool // a line out of sequence runs, so a lost line is never asked for
	ShortNumbers bool // line numbers are 16 bits wide
	NoOKOnResend bool // no ok follows a request to resend
	PlainM105    bool // M105's temperatures come on a line of their own, not on its ok
	Blank        bool // a blank line earns an ok
	Busy         bool // it says "busy:" while a command blocks
	Rewinds      bool // after a crash or a runout it asks for lines that it has acknowledged
	MayErase     bool // its line reader may honour backspace, which is then tested
	DeepBuffer   bool // it plans seconds ahead, so to acknowledge for it gains nothing
	LastStar     bool // the checksum follows the last "*", so text may hold one
}

// ByName returns the dialect called name, or nil.
func ByName(name string) *Dialect {
	for _, d := range All {
		if d.Name == name {
			return d
		}
	}
	return nil
}

// Detect returns the dialect of a family that a greeting or a reply to M115 or $I names, or nil.
func Detect(family Family, reply string) *Dialect {
	reply = strings.ToLower(reply)
	// A fork's address or machine type may name any firmware.
	reply, _, _ = strings.Cut(reply, "source_code_url:")
	reply, _, _ = strings.Cut(reply, "machine_type:")
	for _, d := range bySpecificity {
		if d.Family == family && slices.ContainsFunc(d.Signs, func(sign string) bool { return strings.Contains(reply, sign) }) {
			return d
		}
	}
	return nil
}
