package motion

import (
	"bytes"
	"strconv"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// Apply takes the limits that a command sets (M201, M203, M204, M205,
// SET_VELOCITY_LIMIT or GRBL's $110=…), and reports whether it is such a command.
func (l *Limits) Apply(line *gcode.Line, d *dialect.Dialect) bool {
	switch line.Code {
	case gcode.M | 201:
		setAxes(&l.MaxAccelMMS2, line, 1)
	case gcode.M | 203:
		if perSecond, _ := line.Value('S'); d.SpeedLimitsPerMinute && perSecond != 1 {
			setAxes(&l.MaxSpeedMMS, line, 1.0/60)
		} else {
			setAxes(&l.MaxSpeedMMS, line, 1)
		}
	case gcode.M | 204:
		l.setAccel(line)
	case gcode.M | 205:
		l.setCornering(line)
	case gcode.Extended:
		return l.applyExtended(line)
	default:
		return false
	}
	return true
}

func (l *Limits) setAccel(line *gcode.Line) {
	if setWord(&l.AccelMMS2, line, 'S') {
		l.TravelAccelMMS2 = 0
	}
	if line.Has('P') {
		l.TravelAccelMMS2 = orElse(l.TravelAccelMMS2, l.AccelMMS2)
	}
	setWord(&l.AccelMMS2, line, 'P')
	setWord(&l.TravelAccelMMS2, line, 'T')
	setWord(&l.RetractAccelMMS2, line, 'R')
}

func (l *Limits) setCornering(line *gcode.Line) {
	if setWord(&l.JunctionDeviationMM, line, 'J') {
		l.CornerSpeedMMS = 0
	} else if !l.IgnoresJerk {
		setWord(&l.CornerSpeedMMS, line, 'X')
	}
}

func (l *Limits) applyExtended(line *gcode.Line) bool {
	name := line.Name()
	if setting, ok := bytes.CutPrefix(name, []byte("$")); ok {
		return l.applyGRBL(setting)
	}
	if !bytes.EqualFold(name, []byte("SET_VELOCITY_LIMIT")) {
		return false
	}
	for name, value := range line.Params() {
		var buffer [32]byte
		name = append(buffer[:0], name...)
		gcode.ToUpper(name)
		l.setKlipper(name, value)
	}
	return true
}

// setKlipper takes a parameter of SET_VELOCITY_LIMIT. Klipper has no limits of its own for X and Y.
func (l *Limits) setKlipper(name, text []byte) bool {
	switch value := number(text); {
	case string(name) == "VELOCITY" && set(&l.SpeedMMS, value):
		l.MaxSpeedMMS[0], l.MaxSpeedMMS[1] = 0, 0
	case string(name) == "ACCEL" && set(&l.AccelMMS2, value):
		l.TravelAccelMMS2, l.MaxAccelMMS2[0], l.MaxAccelMMS2[1] = 0, 0, 0
	default:
		return string(name) == "SQUARE_CORNER_VELOCITY" && set(&l.CornerSpeedMMS, value)
	}
	return true
}

func (l *Limits) applyGRBL(setting []byte) bool {
	key, text, _ := bytes.Cut(setting, []byte("="))
	value := number(text)
	switch string(key) {
	case "11":
		l.CornerSpeedMMS = 0
		return set(&l.JunctionDeviationMM, value)
	case "12":
		return set(&l.ArcToleranceMM, value)
	case "110", "111", "112":
		return set(&l.MaxSpeedMMS[key[2]-'0'], value/60)
	case "120", "121", "122":
		if !set(&l.MaxAccelMMS2[key[2]-'0'], value) {
			return false
		}
		l.AccelMMS2 = 0 // GRBL has no limit along the path
		return true
	}
	return false
}

func setAxes(limits *[4]float64, line *gcode.Line, scale float64) {
	for i := range limits {
		value, _ := line.Value("XYZE"[i])
		set(&limits[i], scale*value)
	}
}

func setWord(limit *float64, line *gcode.Line, letter byte) bool {
	value, _ := line.Value(letter)
	return set(limit, value)
}

// The range of every limit. What lies outside is a mistake, and is ignored.
const (
	LeastLimit = 1e-6
	MostLimit  = unlimitedMMS2
)

func set(limit *float64, value float64) bool {
	ok := value >= LeastLimit && value <= MostLimit
	if ok {
		*limit = value
	}
	return ok
}

// number returns 0 for what is not a number.
func number(text []byte) float64 {
	if len(text) == 0 {
		return 0
	}
	value, _ := strconv.ParseFloat(string(text), 64)
	return value
}
