package splice

import (
	"bytes"
	"strconv"
	"strings"

	"gproxy/gcode"
	"gproxy/planner"
)

// The comments round added paths. The slicer forks write the same ones for waves.
const (
	WaveStart    = "WAVE_OVERHANG_START"
	WaveEnd      = "WAVE_OVERHANG_END"
	SupportStart = "SUPPORT_START"
	SupportEnd   = "SUPPORT_END"
)

// Block says between which of those a line stands.
type Block uint8

// The blocks.
const (
	Sliced Block = iota
	Waves
	Support
)

// A tag is a comment that tells viewers how to draw the moves after it.
type tag uint8

// The tags.
const (
	TagType tag = iota
	tagWidth
	tagHeight
	tagCount
)

// tagPrefixes lists each tag's spellings: Bambu Studio's, which may end in the next; PrusaSlicer's, Orca's and Cura's; Simplify3D's.
var tagPrefixes = [tagCount][]string{
	TagType:   {"FEATURE: ", "TYPE:", "feature "},
	tagWidth:  {"LINE_WIDTH: ", "WIDTH:"},
	tagHeight: {"LAYER_HEIGHT: ", "HEIGHT:"},
}

// Tags holds the last line of each tag, without its ending.
type Tags [tagCount]string

// cut returns a tag's line before its value, and the value. Both are empty if the job does not use that tag.
func (t *Tags) cut(which tag) (lead, value string) {
	for _, prefix := range tagPrefixes[which] {
		if at := strings.Index(t[which], prefix); at >= 0 {
			return t[which][:at+len(prefix)], t[which][at+len(prefix):]
		}
	}
	return "", ""
}

// Feature returns the slicer's name for what is being printed, or "".
func (t *Tags) Feature() string {
	_, name := t.cut(TagType)
	return strings.TrimSpace(name)
}

// For returns the tags of another kind of bead, leaving out those that the job does not use.
func (t *Tags) For(feature string, widthMM, heightMM float64) (other Tags) {
	number := func(value float64) string { return strconv.FormatFloat(value, 'g', 3, 64) }
	for which, value := range [tagCount]string{feature, number(widthMM), number(heightMM)} {
		if lead, _ := t.cut(tag(which)); lead != "" {
			other[which] = lead + value
		}
	}
	return other
}

// Features are a slicer's names for what the passes add. Viewers hide or grey out names that they do not know.
type Features struct{ Overhang, Support string }

// featuresByWall tells the slicer by its name for a wall.
var featuresByWall = map[string]Features{
	"External perimeter": {"Overhang perimeter", "Support material"},
	"Perimeter":          {"Overhang perimeter", "Support material"},
	"Outer wall":         {"Overhang wall", "Support"},
	"WALL-OUTER":         {"SKIN", "SUPPORT"},
	"outer perimeter":    {"bridge", "support"},
}

// Style is what the job's comments and labels have said so far.
type Style struct {
	Tags  Tags
	Label string // the line that opened or closed the last object
	Block Block

	progress [2]string // the last M73 lines, for normal and for silent mode
}

func (s *Style) note(line *gcode.Line) {
	switch {
	case line.Code.IsMove():
	case planner.BoundsObject(line):
		s.Label = text(line)
	case line.Code == gcode.Blank:
		s.noteComment(line)
	case !line.Traits().Has(gcode.ReportsProgress):
	case line.Has('P'):
		s.progress[0] = text(line)
	case line.Has('Q'):
		s.progress[1] = text(line)
	}
}

func text(line *gcode.Line) string { return string(bytes.TrimRight(line.Raw, "\r\n")) }

func (s *Style) noteComment(line *gcode.Line) {
	comment := line.Comment()
	if len(comment) == 0 {
		return
	}
	switch {
	case bytes.HasPrefix(comment, []byte(WaveStart)):
		s.Block = Waves
	case string(comment) == SupportStart:
		s.Block = Support
	case bytes.HasPrefix(comment, []byte(WaveEnd)), string(comment) == SupportEnd:
		s.Block = Sliced
	}
	for which, prefixes := range tagPrefixes {
		for _, prefix := range prefixes {
			if comment[0] == prefix[0] && bytes.HasPrefix(comment, []byte(prefix)) {
				s.Tags[which] = text(line)
				return
			}
		}
	}
}
