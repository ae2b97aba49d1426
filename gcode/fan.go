package gcode

import (
	"math"

	"gproxy/gcode/dialect"
)

// fanHistory is what a job has shown of its fans. A bare M106 acts on the active
// tool's fan, and whether each tool has its own cannot be told from the job.
type fanHistory struct {
	used    bool            // the part fan has been on
	setFor  uint16          // the tools that have been given a level
	levelOf [MaxTools]uint8 // out of 255
}

func (h *fanHistory) note(tool int, level float64) {
	h.setFor, h.levelOf[tool] = h.setFor|1<<tool, fanByte(level)
}

func fanByte(level float64) uint8 { return uint8(math.Round(255 * level)) }

// SetsPartFan reports whether the line is an M106 or M107 that is sure to set the
// part fan: without P, with P0 on the first tool, or with P1 on a Bambu Lab printer.
func (s *State) SetsPartFan(l *Line) bool {
	if l.Code != M|106 && l.Code != M|107 {
		return false
	}
	index, indexed := l.Value('P')
	return !indexed || index == 0 && s.Tool == 0 || s.bambu && index <= 1
}

func (s *State) setFan(code Code, l *Line) {
	level, sure := s.fanLevel(code, l)
	if s.SetsPartFan(l) {
		s.Fan, s.FanKnown, s.fans.used = level, sure, s.fans.used || level > 0
		s.fans.note(s.Tool, level)
		return
	}
	index, _ := l.Value('P')
	if s.bambu || !(index >= 0 && index < MaxTools) {
		return
	}
	s.fans.note(int(index), level)
	// The first two may be the part fan by another name, and so may any while the job has used no other.
	if level != s.Fan && (index <= 1 || int(index) == s.Tool || !s.fans.used) {
		s.Fan, s.FanKnown = level, false
	}
}

// fanLevel reads an M106 or M107, and reports whether its meaning is sure.
func (s *State) fanLevel(code Code, l *Line) (level float64, sure bool) {
	level, given := l.Value('S')
	sure = l.Readable() && l.Letters&^LettersOf("PS") == 0
	switch {
	case code == M|107:
		return 0, sure
	case !given:
		return 1, sure
	case level > 1 || level <= 0:
		return min(max(level, 0), 255) / 255, sure
	case s.Dialect.FanFraction:
		return level, sure
	}
	// S1 is all but off, or on RepRapFirmware full speed.
	return level / 255, sure && s.Dialect != dialect.Unknown
}

// changeToolFan doubts the level if the new tool may have a fan of its own at another.
func (s *State) changeToolFan() {
	if !s.bambu && s.fans.setFor&(1<<s.Tool) != 0 && s.fans.levelOf[s.Tool] != fanByte(s.Fan) {
		s.FanKnown = false
	}
}

// doubtFan sees a command that may set the part fan by other means than M106.
func (s *State) doubtFan(l *Line) {
	switch {
	case l.mentions("FAN"):
		s.FanKnown = s.FanKnown && l.mentions("TEMPERATURE_FAN")
	case l.Code == M|126 || l.Code == M|127: // MakerBot's
		s.FanKnown = false
	case s.Fan == 0 && (l.Code == M|42 || l.Traits().Has(Macro) && !s.IsStill(l)):
		s.FanKnown = false // a job that runs its fan by M106 is taken to leave it to M106
	}
}

// mentions reports whether the command holds a word, in any case.
func (l *Line) mentions(word string) bool {
	for rest := l.Command(); len(rest) > 0; rest = rest[1:] {
		if rest[0]&^0x20 == word[0] && HasPrefixFold(rest, word) {
			return true
		}
	}
	return false
}
