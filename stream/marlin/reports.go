package marlin

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/stream/event"
	"gproxy/stream/wire"
)

func isTemperatures(text []byte) bool {
	text = bytes.TrimPrefix(text, []byte("=="))
	return wire.HasPrefix(text, "T:") || wire.HasPrefix(text, "T0:") || wire.HasPrefix(text, "B:") || wire.HasPrefix(text, "TT::")
}

// A heater's label, its temperature and perhaps its target. Creality's builds put "==" before each label, or print everything twice.
var heaterReport = regexp.MustCompile(`(?:^|[ =])(TT?|BB?|CC?)(\d*)::? *(-?[\d.]+)(?: *//? *(-?[\d.]+))?`)

// ParseTemperatures reads "T:210.0 /215.0 B:60.0 /60.0 @:0". It returns nil for any other line.
func ParseTemperatures(line []byte) (readings []event.Reading) {
	line = bytes.TrimSpace(line)
	if !isTemperatures(line) {
		return nil
	}
	for _, match := range heaterReport.FindAllSubmatch(line, -1) {
		doubled := len(match[1]) == 2
		reading := event.Reading{NowC: decimal(match[3], doubled), TargetC: decimal(match[4], doubled)}
		switch tool := decimal(match[2], doubled); {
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
func decimal(text []byte, doubled bool) float64 {
	if half := len(text) / 2; doubled && bytes.Equal(text[:half], text[half:]) {
		text = text[:half]
	}
	value, err := strconv.ParseFloat(string(text), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

var positionReport = regexp.MustCompile(`^(?:C: *)?X: *(-?[\d.]+) *Y: *(-?[\d.]+)(?: *Z: *(-?[\d.]+))?`)

// ParsePosition reads M114's "X:1.00 Y:2.00 Z:0.30 E:0.00".
func ParsePosition(line []byte) (at geom.Point, ok bool) {
	match := positionReport.FindSubmatch(line)
	if match == nil {
		return at, false
	}
	at = geom.Point{X: decimal(match[1], false), Y: decimal(match[2], false)}
	if len(match[3]) > 0 {
		at.Z = decimal(match[3], false)
	}
	return at, !math.IsNaN(at.X + at.Y + at.Z)
}

// ParseCard reads what a controller says of the files that it prints by itself.
func ParseCard(line []byte) (e event.Event, ok bool) {
	switch {
	case wire.HasPrefix(line, "SD printing byte"):
		e.Kind, e.Number = event.CardProgress, max(wire.FirstNumber(line), 0)
	case wire.HasPrefix(line, "SD print paused"):
		e.Kind = event.CardPaused
	case wire.HasPrefix(line, "Not SD printing"):
		e.Kind = event.CardIdle
	case wire.HasPrefix(line, "Done printing file"):
		e.Kind = event.CardDone
	case wire.HasPrefix(line, "File selected") || wire.ContainsAny(line, `enqueueing "M24`):
		e.Kind = event.CardSelected
	}
	return e, e.Kind != ""
}
