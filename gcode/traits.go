package gcode

import "bytes"

// Traits is the set of things that a command does, whichever firmware runs it.
type Traits uint64

// The traits. A move has none.
const (
	Reports         Traits = 1 << iota // only asks
	Setting                            // stands between a slicer's moves, has no reply and does not block
	ShowsText                          // its argument is a message
	SetsHeater                         // Line.Heating says which, and to what
	WaitsForHeater                     // blocks until a temperature is reached
	WaitsForUser                       // blocks until somebody answers at the machine
	Drains                             // is acknowledged only when all motion has ended
	Urgent                             // Marlin acts on it as it arrives, ahead of its queue
	Pauses                             // asks the firmware to pause
	Resumes                            // ends such a pause
	Cancels                            // gives up the print
	BeginsPrint                        // a start macro, by the names that are usual
	EndsPrint                          // an end macro, likewise
	StartsCard                         // starts or resumes a print that the controller runs by itself
	FreesMotors                        // switches off the motors that hold the position
	Homes                              // some axes, or all
	Unlocks                            // ends GRBL's alarm
	Restarts                           // may make the controller restart
	WritesEEPROM                       // GRBL stops reading its port meanwhile
	SelectsTool                        // Code.Number is the tool
	Macro                              // runs commands that the line does not show
	ExposesState                       // saves or reports the feed and fan, or leaves the machine standing with them
	BoundsObject                       // starts or ends a block that a cancel-object plugin may drop whole
	PowersOff                          // ends the program, or switches the supply off
	Parks                              // takes the nozzle off the part
	Retracts                           // by the firmware's own length
	Primes                             // undoes that
	Renumbers                          // gives the machine's place other numbers, and moves nothing
	ReportsProgress                    // tells the display how far the job has come
	ReportsPosition                    // asks where the machine is
	HostPoll                           // hosts send it by themselves, so it is no line of a job
	ReportsHeat                        // asks for the temperatures, which most firmwares put on its ok
	AutoReports                        // has the firmware send them by itself, every S seconds
	SetsKeepAlive                      // how often the firmware says that it is busy
	SetsLineNumber                     // of the protocol
	Kills                              // the emergency stop
	Echoes                             // sends its message back
	OnlyWaits                          // so it cannot fail
	ChangesFilament                    // blocks until the user has done so
	SetsOffset                         // of a coordinate system
	OpensCardFile                      // the lines that follow are written to it
	BeginsUpload                       // and are not run
	EndsUpload                         // closes that file
	SeeksCard                          // moves within the file that the controller prints by itself
)

// Has reports whether any of the traits in some is in t.
func (t Traits) Has(some Traits) bool { return t&some != 0 }

var codeTraits = map[Code]Traits{
	G | 4:                Drains,
	G | 27:               Parks,
	G | 28:               Homes | Drains,
	G | 28 | 1<<subShift: WritesEEPROM,
	G | 29:               Drains,
	G | 30 | 1<<subShift: WritesEEPROM,
	G | 9111:             Macro | BeginsPrint, // Anycubic

	M | 0:   WaitsForUser | ShowsText | Drains | ExposesState,
	M | 1:   WaitsForUser | ShowsText | Drains | ExposesState,
	M | 2:   PowersOff | ExposesState,
	M | 24:  StartsCard | Resumes,
	M | 25:  Pauses | ExposesState,
	M | 26:  SeeksCard,
	M | 27:  Reports | HostPoll,
	M | 28:  OpensCardFile | BeginsUpload,
	M | 29:  EndsUpload,
	M | 30:  ExposesState,
	M | 31:  Reports,
	M | 32:  StartsCard,
	M | 81:  PowersOff,
	M | 98:  Macro,
	M | 105: Reports | HostPoll | ReportsHeat,
	M | 106: Setting,
	M | 107: Setting,
	M | 108: Urgent,
	M | 109: SetsHeater | WaitsForHeater,
	M | 110: HostPoll | SetsLineNumber,
	M | 112: Urgent | Cancels | Kills,
	M | 113: HostPoll | SetsKeepAlive,
	M | 114: Reports | ReportsPosition | ExposesState,
	M | 115: Reports | HostPoll,
	M | 116: WaitsForHeater,
	M | 117: ShowsText,
	M | 118: ShowsText | Echoes,
	M | 119: Reports,
	M | 120: ExposesState,
	M | 125: Pauses,
	M | 140: SetsHeater,
	M | 141: SetsHeater,
	M | 155: Reports | HostPoll | AutoReports,
	M | 190: SetsHeater | WaitsForHeater,
	M | 191: SetsHeater | WaitsForHeater,
	M | 226: Pauses | ExposesState,
	M | 303: SetsHeater | WaitsForHeater,
	M | 400: Drains | ExposesState | OnlyWaits,
	M | 408: Reports,
	M | 409: Reports,
	M | 410: Urgent | Cancels,
	M | 486: BoundsObject,
	M | 524: Cancels,
	M | 568: SetsHeater,
	M | 600: Pauses | ChangesFilament,
	M | 601: Pauses,
	M | 602: Resumes,
	M | 604: Cancels,
	M | 624: BoundsObject,
	M | 625: BoundsObject,
	M | 876: Urgent,
	M | 928: OpensCardFile,
	M | 997: Restarts,
	M | 999: Restarts,
}

var namedTraits = map[string]Traits{
	// Klipper
	"STATUS":                 Reports,
	"HELP":                   Reports,
	"GET_POSITION":           Reports,
	"SET_HEATER_TEMPERATURE": SetsHeater,
	"TURN_OFF_HEATERS":       SetsHeater,
	"TEMPERATURE_WAIT":       WaitsForHeater,
	"PID_CALIBRATE":          SetsHeater | WaitsForHeater,
	"PAUSE":                  Pauses,
	"RESUME":                 Resumes,
	"CLEAR_PAUSE":            Cancels,
	"CANCEL_PRINT":           Cancels,
	"PRINT_START":            Macro | BeginsPrint,
	"START_PRINT":            Macro | BeginsPrint,
	"PRINT_END":              EndsPrint,
	"END_PRINT":              EndsPrint,
	"SDCARD_PRINT_FILE":      StartsCard,
	"RESTART":                Restarts,
	"FIRMWARE_RESTART":       Restarts,
	"SAVE_CONFIG":            Restarts,
	"SAVE_GCODE_STATE":       ExposesState,

	// GRBL
	"$$": Reports | WritesEEPROM,
	"$#": Reports | WritesEEPROM,
	"$G": Reports | WritesEEPROM,
	"$I": Reports | WritesEEPROM,
	"$X": Unlocks | WritesEEPROM,
}

// Traits returns what a command does whatever its words. Line.Traits knows more.
func (c Code) Traits() Traits {
	if c.IsMove() {
		return 0 // without a look-up, since most lines are moves
	}
	return codeTraits[c]
}

// Traits returns what the line's commands do.
func (l *Line) Traits() Traits {
	if l.Code.IsMove() && l.more == 0 {
		return 0
	}
	traits := l.traitsOf(l.Code)
	for _, code := range l.More() {
		traits |= l.traitsOf(code)
	}
	if l.Code != Extended && (l.more > 0 || !l.Readable()) {
		traits &^= Setting
	}
	return traits
}

// traitsOf is the table, and the commands whose words decide what they do.
func (l *Line) traitsOf(code Code) Traits {
	onlyIf := func(holds bool, traits Traits) Traits {
		if holds {
			return traits
		}
		return 0
	}
	switch code {
	case Extended:
		return l.namedTraits()
	case G | 10, G | 11:
		if l.Has('P') && !l.Has('L') && (l.Has('S') || l.Has('R')) {
			return SetsHeater // of a RepRapFirmware tool
		}
		movesFilament := !l.Has('P') && !l.Has('L')
		return onlyIf(l.Letters == 0, Setting) | onlyIf(l.Has('L'), SetsOffset|WritesEEPROM) |
			onlyIf(movesFilament && code == G|10, Retracts) | onlyIf(movesFilament && code == G|11, Primes)
	case G | 92:
		return Renumbers | onlyIf(l.Letters == bit('E'), Setting)
	case M | 18, M | 84:
		return onlyIf(!l.Has('S') && l.Letters != bit('E'), FreesMotors)
	case M | 73:
		return ReportsProgress | onlyIf(l.Letters != 0, Setting)
	case M | 204, M | 205:
		return onlyIf(l.Letters != 0, Setting) // without words, they report
	case M | 104:
		return SetsHeater | onlyIf(l.Letters != 0, Setting)
	case M | 603:
		return onlyIf(l.Letters == 0, Cancels) // on an MK3; with words, it is Marlin's filament settings
	case M | 900:
		return onlyIf(l.Has('K'), Setting)
	}
	return codeTraits[code] | onlyIf(code.Letter() == T, SelectsTool) | onlyIf(code.isMacroSlot(), Macro)
}

func (l *Line) namedTraits() Traits {
	var buffer [32]byte
	name := append(buffer[:0], l.Name()...)
	ToUpper(name)
	switch traits, known := namedTraits[string(name)]; {
	case known:
		return traits
	case string(name) == "SET_VELOCITY_LIMIT" && bytes.IndexByte(l.Command(), '=') >= 0:
		return Setting
	case bytes.HasPrefix(name, []byte("EXCLUDE_OBJECT")):
		return BoundsObject
	case bytes.HasPrefix(name, []byte("$J=")):
		return 0
	case len(name) <= len("$HXY") && bytes.HasPrefix(name, []byte("$H")):
		return Homes | Unlocks | Drains | WritesEEPROM
	case bytes.HasPrefix(name, []byte("$")):
		// $Bye, $RST=* and leaving $C all end in a greeting, and FluidNC has many names for each.
		return WritesEEPROM | Restarts
	case listed(stillCommands, name):
		return 0
	}
	return Macro
}

// ToUpper changes a to z in place, as a firmware would, and leaves every other byte alone.
func ToUpper(text []byte) {
	for i, c := range text {
		if c-'a' < 26 {
			text[i] = c &^ 0x20
		}
	}
}
