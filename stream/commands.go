package stream

import (
	"bytes"
	"math"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// Short spellings for the tables of codes in this package.
const (
	codeG = gcode.G
	codeM = gcode.M
)

var (
	lineLetters = gcode.LettersOf("XYZF")
	arcLetters  = gcode.LettersOf("IJR")
	// A printer's moves feed filament, and GRBL's set a laser's power.
	familyLetters = [...]gcode.Letters{dialect.FamilyMarlin: gcode.LettersOf("E"), dialect.FamilyGRBL: gcode.LettersOf("S")}
	extruderOnly  = gcode.LettersOf("E")
)

func isNamed(l *gcode.Line, names ...string) bool {
	if l.Code != gcode.Extended {
		return false
	}
	for _, name := range names {
		if bytes.EqualFold(l.Name(), []byte(name)) {
			return true
		}
	}
	return false
}

// isPlainMove reports whether the move that state has just run is one that no controller should refuse.
func isPlainMove(l *gcode.Line, state *gcode.State) bool {
	m := &state.Move
	allowed := lineLetters | familyLetters[state.Dialect.Family]
	if m.Code > gcode.G1 {
		allowed |= arcLetters
		// GRBL refuses an arc whose ends are at radii 0.005 mm apart.
		const radiusToleranceMM = 0.004
		if !m.IsArc() || state.Dialect.Family == dialect.FamilyGRBL &&
			(l.Has('R') || math.Abs(m.To.Sub(m.Centre).NormXY()-m.RadiusMM()) > radiusToleranceMM) {
			return false
		}
	}
	if feed, given := l.Value('F'); given && feed <= 0 {
		return false
	}
	if power, _ := l.Value('S'); power < 0 {
		return false
	}
	return m.Measured && m.FeedMMS > 0 && l.Letters&^allowed == 0 && len(l.More()) == 0
}

// isSetting reports whether the line is one that slicers scatter between
// moves, and that has no reply. Without arguments most of them report.
func isSetting(l *gcode.Line) bool {
	if l.Code == gcode.Extended {
		return isNamed(l, "SET_VELOCITY_LIMIT") && bytes.IndexByte(l.Command(), '=') >= 0
	}
	if !l.Readable() || len(l.More()) > 0 {
		return false
	}
	switch l.Code {
	case codeM | 106, codeM | 107:
		return true
	case codeM | 73, codeM | 104, codeM | 204, codeM | 205:
		return l.Letters != 0
	case codeM | 900:
		return l.Has('K')
	case codeG | 92:
		return l.Letters == extruderOnly
	case codeG | 10, codeG | 11:
		return l.Letters == 0
	}
	return false
}

func setsHeater(code gcode.Code) bool {
	return code == codeM|104 || code == codeM|140 || code == codeM|141 || waitsForHeater(code)
}

func waitsForHeater(code gcode.Code) bool {
	return code == codeM|109 || code == codeM|190 || code == codeM|191 || code == codeM|116 || code == codeM|303
}

// waitsForUser is true of M0 and M1.
func waitsForUser(code gcode.Code) bool { return code == codeM || code == codeM|1 }

func heats(l *gcode.Line) bool {
	if !setsHeater(l.Code) {
		return false
	}
	target, given := l.Value('S')
	return !given || target > 0
}

// isHarmless reports whether the line only asks, or switches something off.
// Such lines are answered while moves are paused or refused.
func isHarmless(l *gcode.Line) bool {
	switch l.Code {
	case codeM | 105, codeM | 114, codeM | 115, codeM | 119, codeM | 155, codeM | 27, codeM | 31:
		return true
	}
	return setsHeater(l.Code) && !heats(l) || isNamed(l, "TURN_OFF_HEATERS", "STATUS", "$G", "$I", "$$", "$#")
}

// jumpsQueue reports whether Marlin acts on the command as it arrives.
func jumpsQueue(code gcode.Code) bool {
	return code == codeM|112 || code == codeM|410 || code == codeM|108 || code == codeM|876
}

func asksToPause(l *gcode.Line) bool {
	return l.Code == codeM|25 || l.Code == codeM|125 || l.Code == codeM|601 || isNamed(l, "PAUSE")
}

func resumes(l *gcode.Line) bool {
	return l.Code == codeM|24 || l.Code == codeM|602 || isNamed(l, "RESUME")
}

// abandons reports whether the line, sent during a pause, means that the job will not resume.
func abandons(l *gcode.Line) bool {
	motorsOff := (l.Code == codeM|18 || l.Code == codeM|84) && l.Letters == 0
	return motorsOff || l.Code == codeM|524 || l.Code == codeM|603 || isNamed(l, "CANCEL_PRINT")
}

// revives reports whether the line brings a halted controller back.
func revives(l *gcode.Line) bool {
	return l.Code == codeM|999 || isNamed(l, "FIRMWARE_RESTART", "RESTART")
}

// writesEEPROM reports whether GRBL may stop reading its port while it runs the line.
func writesEEPROM(l *gcode.Line) bool {
	writes := func(code gcode.Code) bool {
		return code == codeG|10 || code.Letter() == codeG && (code.Number() == 28 || code.Number() == 30) && code.Sub() == 1
	}
	for _, code := range l.More() {
		if writes(code) {
			return true
		}
	}
	return writes(l.Code) || hasPrefix(l.Command(), "$") && !hasPrefixFold(l.Command(), "$J=")
}

// isMotion selects what a quick stop discards.
func isMotion(c *command) bool {
	return c.class == move || c.code == codeG|10 || c.code == codeG|11
}

// isJobWork selects what a cancelled job discards. Modes stay, since the host believes them set.
func isJobWork(c *command) bool {
	return isMotion(c) || c.heats || c.from == fromFile && c.class == barrier
}
