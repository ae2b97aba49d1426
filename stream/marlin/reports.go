package marlin

import (
	"cmp"
	"math"
	"strconv"
	"strings"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/stream/event"
	"gproxy/stream/wire"
)

var (
	temperatures = lazy(`^(?:==)?(?:T0?:|B:|TT::)`)
	// A heater's label, its temperature and perhaps its target. Creality's builds put "==" before each label, or print everything twice.
	heaterReport   = lazy(`(?:^|[ =])(TT?|BB?|CC?)(\d*)::? *(-?[\d.]+)(?: *//? *(-?[\d.]+))?`)
	positionReport = lazy(`^(?:C: *)?X: *(-?[\d.]+) *Y: *(-?[\d.]+)(?: *Z: *(-?[\d.]+))?`)
)

// ParseReport reads what a controller says of its heaters, or of the files that it prints by itself.
func ParseReport(line string) (e event.Event, ok bool) {
	switch {
	case wire.HasPrefix(line, "SD printing byte"):
		e.Kind, e.Number = event.CardProgress, max(wire.FirstNumber(line), 0)
	case wire.HasPrefix(line, "SD print paused"):
		e.Kind = event.CardPaused
	case wire.HasPrefix(line, "Not SD printing"):
		e.Kind = event.CardIdle
	case wire.HasPrefix(line, "Done printing file"):
		e.Kind = event.CardDone
	case wire.HasPrefix(line, "File selected") || wire.Contains(line, `enqueueing "M24`):
		e.Kind = event.CardSelected
	case temperatures().MatchString(strings.TrimSpace(line)):
		e.Kind, e.Readings = event.Temperatures, parseTemperatures(strings.TrimSpace(line))
		return e, e.Readings != nil
	}
	return e, e.Kind != ""
}

// parseTemperatures reads "T:210.0 /215.0 B:60.0 /60.0 @:0".
func parseTemperatures(line string) (readings []event.Reading) {
	for _, match := range heaterReport().FindAllStringSubmatch(line, -1) {
		for i, text := range match[2:] {
			if half := len(text) / 2; len(match[1]) == 2 && text[:half] == text[half:] {
				match[2+i] = text[:half]
			}
		}
		reading := event.Reading{NowC: decimal(match[3]), TargetC: decimal(match[4])}
		switch tool := decimal(match[2]); {
		case match[1][0] == 'B':
			reading.Heater = gcode.Bed
		case match[1][0] == 'C':
			reading.Heater = gcode.Chamber
		case tool < gcode.MaxTools:
			reading.Heater = gcode.Nozzle(int(tool))
		}
		if !math.IsNaN(reading.NowC) {
			readings = append(readings, reading)
		}
	}
	return readings
}

// decimal returns NaN for what is not a number.
func decimal(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// ParsePosition reads M114's "X:1.00 Y:2.00 Z:0.30 E:0.00".
func ParsePosition(line string) (at geom.Point, ok bool) {
	match := positionReport().FindStringSubmatch(line)
	if match == nil {
		return at, false
	}
	at = geom.Point{X: decimal(match[1]), Y: decimal(match[2]), Z: decimal(cmp.Or(match[3], "0"))}
	return at, !math.IsNaN(at.X + at.Y + at.Z)
}
