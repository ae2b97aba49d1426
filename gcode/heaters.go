package gcode

import (
	"bytes"
	"math"
	"strconv"
)

// Heaters is a set of heaters: one nozzle for each tool, and those below.
type Heaters uint32

// The heaters.
const (
	Bed Heaters = 1 << (MaxTools + iota)
	Chamber
	OtherHeaters // those that Klipper's users name themselves

	Nozzles    = Bed - 1
	AllHeaters = OtherHeaters<<1 - 1
)

// Nozzle returns a tool's heater, or none for a number that is no tool's.
func Nozzle(tool int) Heaters {
	if tool < 0 || tool >= MaxTools {
		return 0
	}
	return 1 << tool
}

// Heating returns the heaters that the line sets while a tool is selected, and their
// target: 0 for off, and NaN for one that is on at a temperature that the line does not give.
func (l *Line) Heating(tool int) (heaters Heaters, targetC float64) {
	if !l.Traits().Has(SetsHeater) {
		return 0, 0
	}
	named := func(letter byte) Heaters {
		if number, given := l.Value(letter); given {
			return Nozzle(int(min(number, MaxTools)))
		}
		return Nozzle(tool)
	}
	switch l.Code {
	case Extended:
		return l.namedHeating()
	case M | 104, M | 109:
		heaters = named('T')
	case M | 140, M | 190:
		heaters = Bed
	case M | 141, M | 191:
		heaters = Chamber
	case M | 303:
		heaters = named('E')
		if heaters == 0 {
			heaters = Bed // E-1
		}
		return heaters, math.NaN()
	default:
		return l.toolHeating(named('P'))
	}
	for _, letter := range []byte("SR") {
		if value, given := l.Value(letter); given {
			return heaters, max(value, 0)
		}
	}
	if l.Letters&^LettersOf("TPH") == 0 && l.Fault == FaultNone {
		return 0, 0 // it only reports, or waits
	}
	return heaters, math.NaN() // a preset, or an expression
}

// toolHeating reads RepRapFirmware's G10 and M568. S is the tool's temperature in use, R on standby, and A says which holds.
func (l *Line) toolHeating(nozzle Heaters) (Heaters, float64) {
	activeC, _ := l.Value('S')
	standbyC, _ := l.Value('R')
	switch state, switched := l.Value('A'); {
	case switched && state == 0:
		return nozzle, 0
	case activeC > 0:
		return nozzle, activeC
	case switched || standbyC > 0 || !l.Readable():
		return nozzle, math.NaN()
	case l.Has('S'):
		return nozzle, 0
	}
	return 0, 0
}

// namedHeating reads Klipper's commands, which name no heater only when they switch all of them off.
func (l *Line) namedHeating() (Heaters, float64) {
	name := bytes.ToLower(l.Param("HEATER"))
	targetC, _ := strconv.ParseFloat(string(l.Param("TARGET")), 64) // without one it is 0, as Klipper has it
	switch number, isNozzle := bytes.CutPrefix(name, []byte("extruder")); {
	case bytes.EqualFold(l.Name(), []byte("TURN_OFF_HEATERS")):
		return AllHeaters, 0
	case isNozzle:
		tool, _ := strconv.Atoi(string(number)) // the first has no number
		return Nozzle(tool), targetC
	case string(name) == "heater_bed":
		return Bed, targetC
	case targetC > 0:
		return OtherHeaters, targetC
	}
	return 0, 0 // another of them may still be on
}
