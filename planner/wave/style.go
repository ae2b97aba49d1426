package wave

import (
	"bytes"

	"gproxy/gcode"
	"gproxy/planner"
)

// The comments round a block of waves. The slicer forks write the same ones.
const (
	startMark = "WAVE_OVERHANG_START"
	endMark   = "WAVE_OVERHANG_END"
)

// A tag is a comment that tells viewers how to draw the moves after it.
type tag uint8

const (
	tagType tag = iota
	tagWidth
	tagHeight
	tagCount
)

// tagPrefixes lists each tag's spellings: PrusaSlicer's, Orca's and Cura's, then Bambu Studio's.
var tagPrefixes = [tagCount][]string{
	tagType:   {"TYPE:", "FEATURE: "},
	tagWidth:  {"WIDTH:", "LINE_WIDTH: "},
	tagHeight: {"HEIGHT:", "LAYER_HEIGHT: "},
}

// tags holds the last line of each tag, without its ending.
type tags [tagCount]string

// with returns a tag's line with another value, or "" if the job does not use that tag.
func (t *tags) with(which tag, value string) string {
	for _, prefix := range tagPrefixes[which] {
		if at := bytes.Index([]byte(t[which]), []byte(prefix)); at >= 0 {
			return t[which][:at+len(prefix)] + value
		}
	}
	return ""
}

// habits are how the job travels. Added travels do the same.
type habits struct {
	retractMM, retractMMS, primeMMS float64
	firmwareRetracts                bool
	liftMM, liftMMS                 float64
	travelMMS                       float64
}

// style is what the job has shown of its manners so far.
type style struct {
	habits
	tags     tags
	feature  string    // what this slicer's viewer calls an overhang
	label    string    // the line that opened or closed the last object
	progress [2]string // the last M73 lines, for normal and for silent mode
	travel   travel    // since the last bead
}

type travel struct {
	fromZ, topZ           float64
	retractedMM, primedMM float64
	byFirmware            bool
}

// mostRetractMM is more than a travel retracts, and less than unloading does.
const mostRetractMM = 12

// note learns from a line that the state has just run.
func (s *style) note(line *gcode.Line, effect gcode.Effect, state *gcode.State) {
	switch {
	case effect == gcode.Moved:
		s.noteMove(&state.Move)
	case effect == gcode.Lost:
		s.travel = travel{}
	case state.Retracted:
		s.travel.byFirmware = true
	}
	switch {
	case planner.BoundsObject(line):
		s.label = text(line)
	case line.Code == gcode.Blank:
		s.noteComment(line)
	case line.Code == gcode.M|73 && line.Has('P'):
		s.progress[0] = text(line)
	case line.Code == gcode.M|73 && line.Has('Q'):
		s.progress[1] = text(line)
	}
}

func text(line *gcode.Line) string { return string(bytes.TrimRight(line.Raw, "\r\n")) }

func (s *style) noteMove(m *gcode.Move) {
	inPlace := m.From.X == m.To.X && m.From.Y == m.To.Y
	switch {
	case m.Extrudes():
		s.endTravel(m)
		return
	case m.EMM < 0:
		if s.travel.retractedMM -= m.EMM; inPlace {
			s.retractMMS = m.FeedMMS
		}
	case m.EMM > 0:
		s.travel.primedMM, s.primeMMS = s.travel.primedMM+m.EMM, m.FeedMMS
	case m.From.Z == m.To.Z && m.LengthMM > shortTravelMM:
		s.travelMMS = m.FeedMMS
	case m.From.Z != m.To.Z:
		s.liftMMS = m.FeedMMS
	}
	s.travel.topZ = max(s.travel.topZ, m.To.Z)
}

// endTravel learns from the travel before a bead. Only one within a layer shows a hop: start code parks high too.
func (s *style) endTravel(bead *gcode.Move) {
	t := s.travel
	amountMM := min(t.retractedMM, t.primedMM)
	retracts := amountMM > 0 && amountMM <= mostRetractMM
	if retracts {
		s.retractMM = amountMM
	}
	if retracts || t.byFirmware {
		s.firmwareRetracts = t.byFirmware
		if t.fromZ == bead.From.Z {
			s.liftMM = max(t.topZ-t.fromZ, 0)
		}
	}
	s.travel = travel{fromZ: bead.To.Z}
}

func (s *style) noteComment(line *gcode.Line) {
	comment := line.Comment()
	for which, prefixes := range tagPrefixes {
		for _, prefix := range prefixes {
			if value, ok := bytes.CutPrefix(comment, []byte(prefix)); ok {
				s.tags[which] = text(line)
				s.noteFeature(string(value))
				return
			}
		}
	}
}

// noteFeature tells the slicer by its name for the outer wall. Viewers hide or grey out names that they do not know.
func (s *style) noteFeature(name string) {
	switch name {
	case "External perimeter":
		s.feature = "Overhang perimeter"
	case "Outer wall":
		s.feature = "Overhang wall"
	case "WALL-OUTER":
		s.feature = "SKIN"
	}
}
