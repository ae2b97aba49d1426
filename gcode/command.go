package gcode

import (
	"math"

	"gproxy/gcode/dialect"
	"gproxy/geom"
)

// isMode reports whether the code only sets a mode, and so may share a line with a move.
func isMode(code Code) bool {
	switch code {
	case G | 17, G | 18, G | 19, G | 20, G | 21, G | 40, G | 49, G | 61, G | 64, G | 90, G | 91, G | 93, G | 94,
		G | 91 | 1<<subShift, M | 3, M | 4, M | 5, M | 7, M | 8, M | 9:
		return true
	}
	return false
}

// command runs anything but a move.
func (s *State) command(code Code, l *Line) Effect {
	switch {
	case isMode(code):
		s.setMode(code)
		return NoEffect
	case code.Letter() == G:
		return s.gCommand(code, l)
	case code.Letter() == M:
		return s.mCommand(code, l)
	case code.Letter() == T:
		if code.Number() == s.Tool {
			return NoEffect
		}
		// Bambu's T255 and T1000 are not tools.
		if code.Number() < MaxTools {
			s.Tool = code.Number()
			s.changeToolFan()
		}
		return s.lose()
	case l.IsSystemCommand() && !s.IsStill(l):
		return s.lose()
	}
	return s.unknown(l)
}

func (s *State) unknown(l *Line) Effect {
	s.doubtFan(l)
	if s.IsStill(l) {
		return NoEffect
	}
	return s.loseFeed()
}

func (s *State) setMode(code Code) {
	switch code {
	case G | 17, G | 18, G | 19:
		s.otherPlane = code != G|17
	case G | 20, G | 21:
		s.Inches = code == G|20
	case G | 90, G | 91:
		s.Relative = code == G|91
		if s.Dialect.Extruder == dialect.ExtruderLastWins {
			s.relativeE = s.Relative
		}
	case G | 93, G | 94:
		if inverse := code == G|93; inverse != s.InverseTime {
			s.InverseTime, s.FeedMMS = inverse, 0
		}
	}
}

func (s *State) gCommand(code Code, l *Line) Effect {
	switch code {
	case G | 4:
		return s.dwell(l)
	case G | 10, G | 11:
		if l.Has('L') || l.Letters&axisLetters != 0 {
			s.Shift = geom.Point{}
			return s.lose()
		}
		// With P it sets a RepRapFirmware tool's temperature.
		if !l.Has('P') {
			s.Retracted = code == G|10
		}
		return NoEffect
	case G | 28:
		s.home(l)
		return Lost
	case G | 92:
		return s.setPosition(l)
	case G | 29, G | 30, G | 54, G | 55, G | 56, G | 57, G | 58, G | 59, G | 80:
		if !l.Has('F') {
			s.Known &= AxisE
			return Lost
		}
	}
	return s.unknown(l)
}

func (s *State) dwell(l *Line) Effect {
	seconds, ok := l.Value('S')
	if !ok {
		seconds, _ = l.Value('P')
		if !s.Dialect.DwellPSeconds {
			seconds /= 1000
		}
	}
	s.DwellS = min(max(seconds, 0), MaxCoordinateMM)
	return Dwelled
}

// home forgets every axis, since homing one may lift or move the others.
func (s *State) home(l *Line) {
	s.Known &= AxisE
	if s.Dialect.Family == dialect.FamilyGRBL {
		return // G92 outlives G28 there
	}
	all := l.Letters&axisLetters == 0
	for i, shift := range [...]*float64{&s.Shift.X, &s.Shift.Y, &s.Shift.Z} {
		if all || l.Has("XYZ"[i]) {
			*shift = 0
		}
	}
}

func (s *State) setPosition(l *Line) Effect {
	// Firmwares disagree on a bare G92.
	if !l.Readable() || l.Letters&axisLetters == 0 {
		return s.lose()
	}
	positions := [...]*float64{&s.Position.X, &s.Position.Y, &s.Position.Z, &s.EMM}
	shifts := [...]*float64{&s.Shift.X, &s.Shift.Y, &s.Shift.Z}
	for i, position := range positions {
		value, ok := l.Value("XYZE"[i])
		axis := AxisX << i
		value *= s.UnitMM()
		switch {
		case !ok:
			continue
		case math.Abs(value) > MaxCoordinateMM:
			return s.lose()
		case axis == AxisE:
			*position = value
		case s.Known.Has(axis):
			*shifts[i] = *position - value
		default:
			*position, *shifts[i] = value, 0
		}
		s.Known |= axis
	}
	return NoEffect
}

func (s *State) mCommand(code Code, l *Line) Effect {
	switch code {
	case M | 82, M | 83:
		s.relativeE = code == M|83
	case M | 106, M | 107:
		s.setFan(code, l)
	case M | 42, M | 126, M | 127:
		s.doubtFan(l)
	case M | 1002:
		s.bambu = true
	case M | 220:
		if percent, _ := l.Value('S'); percent > 0 && percent <= MaxCoordinateMM {
			s.FeedFactor = percent / 100
		}
	case M | 104, M | 109:
		tool := float64(s.Tool)
		if named, ok := l.Value('T'); ok {
			tool = named
		}
		if tool >= 0 && tool < MaxTools {
			setTarget(&s.NozzleC[int(tool)], l)
		}
	case M | 140, M | 190:
		setTarget(&s.BedC, l)
	case M | 141, M | 191:
		setTarget(&s.ChamberC, l)
	case M | 18, M | 84:
		if !l.Has('S') && l.Letters != bit('E') {
			return s.lose()
		}
	case M | 6, M | 48, M | 125, M | 206, M | 218, M | 240, M | 410, M | 428, M | 600, M | 601, M | 701, M | 702:
		if !s.IsStill(l) {
			return s.lose()
		}
	case M | 24, M | 32, M | 98:
		return s.unknown(l)
	default:
		if code.isMacroSlot() {
			return s.unknown(l)
		}
	}
	return NoEffect
}

func setTarget(targetC *float64, l *Line) {
	value, ok := l.Value('S')
	if !ok {
		value, ok = l.Value('R')
	}
	if ok && value <= MaxCoordinateMM {
		*targetC = max(value, 0)
	}
}
