package motion

import (
	"bytes"
	"strconv"

	"gproxy/gcode"
)

// Apply takes the limits that a command sets (M201, M203, M204, M205,
// SET_VELOCITY_LIMIT or GRBL's $110=…), and reports whether it is such a command.
func (l *Limits) Apply(line *gcode.Line) bool {
	switch line.Code {
	case gcode.M | 201:
		setAxes(&l.MaxAccelMMS2, line)
	case gcode.M | 203:
		setAxes(&l.MaxSpeedMMS, line)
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

// ReadReply takes the limits in one line of a firmware's answer to $$, $I or
// M503, and reports whether it had any.
func (l *Limits) ReadReply(reply []byte) bool {
	reply = bytes.TrimSpace(bytes.TrimPrefix(reply, []byte("echo:")))
	if options, ok := bytes.CutPrefix(reply, []byte("[OPT:")); ok {
		return l.readBuildOptions(options)
	}
	if !bytes.HasPrefix(reply, []byte("M20")) && !bytes.HasPrefix(reply, []byte("$")) {
		return false
	}
	var line gcode.Line
	line.Parse(reply)
	if line.Code == gcode.M|205 && line.Has('J') {
		l.IgnoresJerk = true
	}
	return l.Apply(&line)
}

// readBuildOptions reads the rest of "[OPT:V,15,128]": letters, blocks, receive buffer.
func (l *Limits) readBuildOptions(options []byte) bool {
	_, rest, _ := bytes.Cut(options, []byte(","))
	count, _, _ := bytes.Cut(rest, []byte(","))
	blocks, err := strconv.Atoi(string(count))
	if err != nil || blocks < 1 {
		return false
	}
	l.PlannerBlocks = min(blocks, MaxPlannerBlocks)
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
	// Klipper has no limits of its own for X and Y.
	if set(&l.SpeedMMS, number(line.Param("VELOCITY"))) {
		l.MaxSpeedMMS[0], l.MaxSpeedMMS[1] = 0, 0
	}
	set(&l.CornerSpeedMMS, number(line.Param("SQUARE_CORNER_VELOCITY")))
	if set(&l.AccelMMS2, number(line.Param("ACCEL"))) {
		l.TravelAccelMMS2, l.MaxAccelMMS2[0], l.MaxAccelMMS2[1] = 0, 0, 0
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

func setAxes(limits *[4]float64, line *gcode.Line) {
	for i := range limits {
		setWord(&limits[i], line, "XYZE"[i])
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
