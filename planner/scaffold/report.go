package scaffold

import (
	"fmt"
	"slices"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/splice"
)

// Result is the support for one file.
type Result struct {
	// AlreadySupported says that the file has gproxy's support, and gets no more.
	AlreadySupported bool     `json:"already_supported"`
	PlasticMM3       float64  `json:"plastic_mm3"`
	Seconds          float64  `json:"seconds"` // modelled
	Columns          Columns  `json:"columns"`
	Regions          []Region `json:"regions"`
	splice.Change    `json:"-"`
}

// Columns counts columns by what they stand on. Pins are counted among them, and again by themselves.
type Columns struct {
	OnBed    int `json:"on_bed"`
	OnColumn int `json:"on_column"`
	OnPart   int `json:"on_part"`
	Pins     int `json:"pins"`
}

// Count returns the number of columns.
func (c *Columns) Count() int { return c.OnBed + c.OnColumn + c.OnPart }

// Outcome says what became of a region.
type Outcome string

// The outcomes.
const (
	Supported   Outcome = "supported"
	Partly      Outcome = "partly_supported"
	Unsupported Outcome = "unsupported"
)

// Region is a part of one layer that needs support, and what was done about it.
type Region struct {
	ZMM     float64  `json:"z"`
	Box     geom.Box `json:"box"`
	Cause   Cause    `json:"cause"`
	Outcome Outcome  `json:"outcome"`
	Reason  string   `json:"reason,omitempty"` // why some of it has none
	Columns Columns  `json:"columns"`
	Line    int      `json:"-"` // of the output, where its layer starts

	why    obstruction
	unheld geom.Box
}

func (r *Region) count(c *column) {
	switch c.footing {
	case onBed:
		r.Columns.OnBed++
	case onColumn:
		r.Columns.OnColumn++
	case onPart:
		r.Columns.OnPart++
	}
	if c.need.cause == Curl {
		r.Columns.Pins++
	}
}

var reasons = [...]string{
	noFooting:       "the part leaves no room under it for a column that would stand",
	outOfReach:      "a column wide enough to stand would lie outside what the job itself reaches; a skirt or a brim gives it room",
	skirtInTheWay:   "a skirt or a shield is in the way",
	towerInTheWay:   "a wipe tower or a purge line is in the way",
	objectInTheWay:  "another object is in the way",
	headCouldStrike: "the print is sequential, and the head could collide there with an object that is finished",
	noLayers:        "its object does not have plain, flat layers all the way from the bed",
	inVase:          "a vase has no flat layers to lay support in",
	tooLarge:        fmt.Sprintf("the job is past the limit of %d beads under its overhangs, or %d rings of support", mostObstacles, mostRings),
}

// sumUp drops the regions that turned out to need nothing, and gives the rest their outcomes.
func (r *Result) sumUp() {
	// One place may have needs of several kinds, and is refused once.
	var last *Region
	for i := range r.Regions {
		if g := &r.Regions[i]; last != nil && g.why != unobstructed && g.why == last.why && g.ZMM == last.ZMM && g.unheld.Overlaps(last.unheld) {
			last.unheld.Join(g.unheld)
			g.why = unobstructed
		} else if g.why != unobstructed && g.Cause != Loose {
			last = g
		}
	}
	r.Regions = slices.DeleteFunc(r.Regions, func(g Region) bool {
		return g.Columns.Count() == 0 && (g.why == unobstructed || g.Cause == Loose)
	})
	for i := range r.Regions {
		g, c := &r.Regions[i], &r.Columns
		*c = Columns{c.OnBed + g.Columns.OnBed, c.OnColumn + g.Columns.OnColumn, c.OnPart + g.Columns.OnPart, c.Pins + g.Columns.Pins}
		g.ZMM = gcode.Round(g.ZMM, 4)
		switch {
		case g.why == unobstructed || g.Cause == Loose:
			g.Outcome = Supported
		case g.Columns.Count() > 0:
			g.Outcome, g.Reason = Partly, reasons[g.why]
		default:
			g.Outcome, g.Reason = Unsupported, reasons[g.why]
		}
	}
}

// finish takes what writing has added.
func (r *Result) finish() {
	for _, delay := range r.Delays {
		r.Seconds += delay.Seconds
	}
	for i := range r.Regions {
		r.Regions[i].Line = r.Moved(r.Regions[i].Line)
	}
	r.PlasticMM3, r.Seconds = gcode.Round(r.PlasticMM3, 1), gcode.Round(r.Seconds, 1)
}

// EventRefused is the type of the event for a place that gets no support.
const EventRefused planner.EventType = "support_refused"

// Event returns what a person should hear about the region, if anything. Waves print without pins, so that is no alarm.
func (r *Region) Event() (planner.Event, bool) {
	what := "support"
	if r.Cause == Curl {
		what = "pins"
	}
	return planner.Event{Type: EventRefused, Alarm: r.Cause != Curl, Message: fmt.Sprintf(
		"the overhang at Z %.2f, %s gets no %s: %s", r.ZMM, r.unheld.Place(), what, r.Reason)}, r.Reason != ""
}
