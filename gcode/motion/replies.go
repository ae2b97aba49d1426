package motion

import (
	"bytes"
	"regexp"
	"strconv"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
)

// ReadReply takes the limits in one line of a firmware's answer to its
// dialect's LimitsQueries, or to $I, and reports whether it had any.
func (l *Limits) ReadReply(reply []byte) bool {
	reply = bytes.TrimSpace(bytes.TrimPrefix(reply, []byte("echo:")))
	if options, ok := bytes.CutPrefix(reply, []byte("[OPT:")); ok {
		return l.readBuildOptions(options)
	}
	if setting, ok := bytes.CutPrefix(reply, []byte("// ")); ok {
		name, value, _ := bytes.Cut(setting, []byte(": "))
		return l.setKlipper(bytes.TrimPrefix(bytes.ToUpper(name), []byte("MAX_")), value)
	}
	if !bytes.HasPrefix(reply, []byte("M20")) && !bytes.HasPrefix(reply, []byte("$")) {
		return l.readRepRapFirmware(reply)
	}
	var line gcode.Line
	line.Parse(reply)
	if line.Code == gcode.M|205 && line.Has('J') {
		l.IgnoresJerk = true
	}
	return l.Apply(&line, dialect.Marlin)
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

var (
	axisLimit     = regexp.MustCompile(`\b([XYZE]): ([\d.]+)`)
	accelerations = regexp.MustCompile(`printing acceleration ([\d.]+).*travel acceleration ([\d.]+)`)
)

// readRepRapFirmware reads its sentences, such as "Max speeds (mm/min): X: 6000.0, Y: 6000.0".
func (l *Limits) readRepRapFirmware(reply []byte) (found bool) {
	limits, scale := &l.MaxSpeedMMS, 1.0/60
	switch match := accelerations.FindSubmatch(reply); {
	case match != nil:
		set(&l.TravelAccelMMS2, number(match[2]))
		return set(&l.AccelMMS2, number(match[1]))
	case bytes.HasPrefix(reply, []byte("Accelerations")):
		limits, scale = &l.MaxAccelMMS2, 1
	case bytes.HasPrefix(reply, []byte("Max speeds (mm/sec")):
		scale = 1
	case !bytes.HasPrefix(reply, []byte("Max speeds")) && !bytes.HasPrefix(reply, []byte("Maximum feedrates")):
		return false
	}
	for _, match := range axisLimit.FindAllSubmatch(reply, -1) {
		found = set(&limits[bytes.Index([]byte("XYZE"), match[1])], scale*number(match[2])) || found
	}
	return found
}
