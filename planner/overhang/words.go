package overhang

import (
	"fmt"

	"gproxy/classify"
	"gproxy/thermal"
)

// Headline words a verdict, for events, analyze and the page alike. Where may be empty.
func Headline(verdict thermal.Verdict, where string) string {
	if where != "" {
		where = " at " + where
	}
	switch {
	case verdict == thermal.Fails:
		return "Will fail" + where
	case verdict == thermal.Rough:
		return "May be rough" + where
	case where != "":
		return "Check the overhang" + where // it has passed a limit, though it scores well
	case verdict == thermal.Fine:
		return "Should print cleanly"
	}
	return "No overhangs: it will be sent unchanged"
}

// Trouble is what is wrong with a region that slowing and cooling cannot cure. A later one is worse.
type Trouble uint8

// The troubles.
const (
	NoTrouble Trouble = iota
	ThinNeck
	LooseStrands
	LongSpan
	Island
)

// Describe says in an owner's words what a region is, and what is wrong with it.
func (r *Region) Describe(trouble Trouble) string {
	name := plainName(r.Kind)
	switch {
	case trouble == Island:
		return "a piece starts in mid-air"
	case trouble == LooseStrands:
		return name + " has strands laid in mid-air"
	case trouble == ThinNeck:
		return fmt.Sprintf("%s hangs by a neck of %.1f mm", name, r.NeckMM)
	case r.Kind == classify.Slope && trouble == NoTrouble:
		return name + " may curl or sag"
	}
	return fmt.Sprintf("%s reaches %.1f mm from support", name, r.SpanMM)
}

func plainName(kind classify.Kind) string {
	switch kind {
	case classify.Slope:
		return "a leaning wall"
	case classify.Bridge:
		return "a bridge"
	case classify.Wave:
		return "a shelf of waves"
	}
	return "a ledge"
}
