// Package dialect describes what each firmware does, as data.
package dialect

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

	Extruder       ExtruderMode
	Rapid          RapidFeed
	OneCodePerLine bool // "G90 G1 X5" runs only G90, and a bare "X5" is no move
	DwellPSeconds  bool // G4 P is seconds, not milliseconds
	FanFraction    bool // M106 S up to 1 is a fraction of full speed
}

// The firmwares.
var (
	// Unknown is the most careful reading, used for files and unidentified firmware.
	Unknown = &Dialect{Name: "unknown", Extruder: ExtruderEither}
	Marlin  = &Dialect{Name: "marlin", Rapid: RapidShared, OneCodePerLine: true}
	GRBL    = &Dialect{Name: "grbl", Family: FamilyGRBL, Rapid: RapidIgnored, DwellPSeconds: true}
)

// All lists every dialect that --firmware can name.
var All = []*Dialect{Marlin, GRBL}

// ByName returns the dialect called name, or nil.
func ByName(name string) *Dialect {
	for _, d := range All {
		if d.Name == name {
			return d
		}
	}
	return nil
}
