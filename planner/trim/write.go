package trim

import (
	"gproxy/gcode"
)

// decimals keep every number that a real file has, and the sum of many relative moves true.
const decimals = 6

// write writes moves in the section's own modes, and leaves its feed and motion in force.
func (t *Trimmer) write(moves []move) {
	section, s := &t.section, &t.section.state
	last := move{to: section.start}
	for _, m := range moves {
		place := m.to.Add(t.wound).Sub(s.Shift)
		if s.Relative {
			place = m.to.Sub(last.to)
		}
		var buffer [5]gcode.Word
		buffer[0], buffer[1] = s.PointWords("XY", place, decimals)
		buffer[0], buffer[1] = m.mark.On(buffer[0]), m.mark.On(buffer[1])
		words := buffer[:2]
		if m.code >= gcode.G2 {
			buffer[2], buffer[3] = s.PointWords("IJ", m.centre.Sub(last.to), decimals)
			words = buffer[:4]
		}
		// Some firmware keeps a feed of its own for G0.
		if m.feedMMS != 0 && (m.feedMMS != last.feedMMS || (m.code == gcode.G0) != (last.code == gcode.G0)) {
			words = append(words, s.FeedWord(m.feedMMS))
		}
		t.out, last = gcode.AppendLine(t.out, m.code, section.ending, words...), m
	}
	if own := section.moves[len(section.moves)-1]; own.feedMMS != last.feedMMS {
		t.out = gcode.AppendLine(t.out, min(own.code, gcode.G1), section.ending, s.FeedWord(own.feedMMS))
	} else if own.code != last.code && own.code <= gcode.G1 {
		t.out = gcode.AppendLine(t.out, own.code, section.ending)
	}
	t.out = append(t.out, section.comments...)
	t.wound = t.wound.Add(last.to.Sub(s.Position))
}
