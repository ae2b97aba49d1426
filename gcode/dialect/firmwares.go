package dialect

// The firmwares. docs/firmware-and-hosts.md says which were run, and which only read from source.
var (
	// Unknown is the most careful reading, used for files and unidentified firmware.
	Unknown = &Dialect{
		Name: "unknown", Extruder: ExtruderEither,
		ReceiveBytes: 63, LineBytes: 95, Greeting: "start", Drain: "M400",
	}
	// Marlin is Marlin 2.
	Marlin = &Dialect{
		Name: "marlin", Signs: []string{"marlin"},
		Rapid: RapidShared, OneCodePerLine: true, TravelAccel: 'T',
		ReceiveBytes: 128, LineBytes: 95, Greeting: "start", Drain: "M400", LimitsQueries: []string{"M503"},
		Acks: Acks{Busy: true, MayErase: true, LastStar: true},
	}
	Marlin1 = &Dialect{
		Name: "marlin1", Signs: []string{"marlin 1.", "marlin v1", "marlin_v1", "marlin bugfix-1."},
		Extruder: ExtruderEither, Rapid: RapidShared, OneCodePerLine: true, TravelAccel: 'T',
		ReceiveBytes: 128, LineBytes: 95, Greeting: "start", Drain: "M400", LimitsQueries: []string{"M503"},
	}
	// Prusa is the MK3's firmware.
	Prusa = &Dialect{
		Name: "prusa", Signs: []string{"prusa-firmware"},
		Extruder: ExtruderIndependent, Rapid: RapidShared, OneCodePerLine: true, TravelAccel: 'T',
		ReceiveBytes: 127, LineBytes: 95, Greeting: "start", Drain: "M400", LimitsQueries: []string{"M503"},
		NoM108: true, Pause: Pause{Enter: "M601", Leave: "M602", Abandon: "M603"},
		Acks: Acks{Busy: true, Rewinds: true},
	}
	// Buddy is the firmware of Prusa's MINI, MK4, XL and CORE One.
	Buddy = &Dialect{
		Name: "buddy", Signs: []string{"prusa-firmware-buddy"},
		Rapid: RapidShared, OneCodePerLine: true, TravelAccel: 'T',
		ReceiveBytes: 128, LineBytes: 95, Greeting: "start", Drain: "M400", LimitsQueries: []string{"M503"},
		Pause: Pause{Enter: "M601", Leave: "M602", Abandon: "M604"},
		Acks:  Acks{Busy: true},
	}
	// RepRapFirmware runs G0 flat out in its CNC and laser modes.
	RepRapFirmware = &Dialect{
		Name: "reprapfirmware", Signs: []string{"reprapfirmware"},
		Extruder: ExtruderIndependent, FanFraction: true, FanEarly: true, SpeedLimitsPerMinute: true, TravelAccel: 'T',
		ReceiveBytes: 256, LineBytes: 255, Greeting: "start", Drain: "M400", LimitsQueries: []string{"M203", "M201", "M204"},
		NoM108: true, Restart: "M999",
		Acks: Acks{SkipsNumbers: true, NoOKOnResend: true},
	}
	// Klipper is its host software's pseudo-terminal.
	Klipper = &Dialect{
		Name: "klipper", Signs: []string{"klipper"},
		Extruder: ExtruderEither, Rapid: RapidShared, OneCodePerLine: true, TravelAccel: 'S',
		ReceiveBytes: 4096, LineBytes: 4095, Greeting: "start", Drain: "M400", LimitsQueries: []string{"SET_VELOCITY_LIMIT"},
		HeatersOff: "TURN_OFF_HEATERS", NoUploads: true, NoM108: true, Restart: "FIRMWARE_RESTART", SharedConsole: true,
		Pause: Pause{Enter: "PAUSE", Leave: "RESUME", Abandon: "CLEAR_PAUSE", KeepAwake: "G4 P1"},
		Acks:  Acks{Unnumbered: true, SkipsNumbers: true, Blank: true, DeepBuffer: true, LastStar: true},
	}
	Smoothieware = &Dialect{
		Name: "smoothieware", Signs: []string{"smoothie"},
		Rapid: RapidSeparate, FanDrains: true, TravelAccel: 'S',
		ReceiveBytes: 256, LineBytes: 255, Greeting: "start", Drain: "M400", LimitsQueries: []string{"M503"},
		NoM108: true, Restart: "M999",
		Acks: Acks{NoOKOnResend: true, Blank: true},
	}
	Repetier = &Dialect{
		Name: "repetier", Signs: []string{"repetier"},
		Extruder: ExtruderEither, Rapid: RapidShared, OneCodePerLine: true,
		ReceiveBytes: 128, LineBytes: 95, Greeting: "start", Drain: "M400", LimitsQueries: []string{"M205"},
		Acks: Acks{ShortNumbers: true, PlainM105: true},
	}

	// GRBL is GRBL 1.1.
	GRBL = &Dialect{
		Name: "grbl", Family: FamilyGRBL, Signs: []string{"grbl", "[ver:"},
		Rapid: RapidIgnored, DwellPSeconds: true,
		ReceiveBytes: 128, LineBytes: 79, Greeting: "Grbl 1.1h ['$' for help]", Drain: "G4 P0", LimitsQueries: []string{"$$"},
	}
	GRBLHAL = &Dialect{
		Name: "grblhal", Family: FamilyGRBL, Signs: []string{"grblhal"},
		Rapid: RapidIgnored, DwellPSeconds: true,
		ReceiveBytes: 1024, LineBytes: 256, Greeting: "GrblHAL 1.1f ['$' or '$HELP' for help]", Drain: "G4 P0",
		LimitsQueries: []string{"$$"}, KeepsErrors: true, HasStop: true, OwnCodes: grblHALCodes,
	}
	FluidNC = &Dialect{
		Name: "fluidnc", Family: FamilyGRBL, Signs: []string{"fluidnc"},
		Rapid: RapidIgnored, DwellPSeconds: true,
		ReceiveBytes: 256, LineBytes: 254, Greeting: "Grbl 3.9 [FluidNC '$' for help]", Drain: "G4 P0", OwnCodes: fluidNCCodes,
		LimitsQueries: []string{
			"$$", "$/axes/x/max_rate_mm_per_min", "$/axes/y/max_rate_mm_per_min",
			"$/axes/x/acceleration_mm_per_sec2", "$/axes/y/acceleration_mm_per_sec2", "$/junction_deviation_mm",
		},
	}
)

// All lists every dialect that --firmware can name.
var All = []*Dialect{Marlin, Marlin1, Prusa, Buddy, RepRapFirmware, Klipper, Smoothieware, Repetier, GRBL, GRBLHAL, FluidNC}

// bySpecificity puts each firmware before those that it mentions when it names itself.
var bySpecificity = []*Dialect{Buddy, Prusa, RepRapFirmware, Klipper, Smoothieware, Repetier, Marlin1, Marlin, GRBLHAL, FluidNC, GRBL}
