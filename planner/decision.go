package planner

import (
	"encoding/json"

	"gproxy/classify"
	"gproxy/gcode"
)

// Gates is a set of the reasons for which a printer move is gated.
type Gates uint8

// The five gates.
const (
	GateAnchor Gates = 1 << iota
	GateHotTime
	GateGradient
	GateSpan
	GateBranch
)

// GateNames are the gates' names, in the order of their bits.
var GateNames = [...]string{"anchor", "hot_time", "gradient", "span", "branch"}

// Names lists the gates in the set. It is never nil, so that JSON shows [].
func (g Gates) Names() []string {
	names := []string{}
	for i, name := range GateNames {
		if g&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// MarshalJSON writes the gates' names.
func (g Gates) MarshalJSON() ([]byte, error) { return json.Marshal(g.Names()) }

// Stretch is a part of a move and what a Rule wants for it.
type Stretch struct {
	End     float64 // as a fraction of the move; the last stretch ends at 1
	Cut     bool    // ends a line, even if the next stretch has the same feed and fan
	Kind    classify.Kind
	FeedMMS float64 // the feed to run at; 0 keeps the job's own
	Fan     float64 // the least fan level, from 0 to 1
	Gates   Gates
	Risk    float64 // from 0 to 100, for display
}

// Decision is what the planner made of one line. It is valid until the next line.
type Decision struct {
	Effect gcode.Effect
	// State is the job's own state after the line, whatever was sent. It holds the Move.
	State *gcode.State
	// Stretches cover a move in order, and are empty for any other line.
	Stretches []Stretch
	Events    []Event
	// Restore is set on a line, never a move, before which the job's feed and fan are put back.
	Restore bool
	// DefaultFeedMMS is restored where the job has stated no feed. A Rule may set it, and it lasts from line to line.
	DefaultFeedMMS float64
	// Accel is the acceleration of moves. It too lasts from line to line, until the job ends.
	Accel Accel
	// Changed reports whether the output differs from the line.
	Changed bool
}

// Rule decides feed and fan for one kind of machine. It sees every command in
// order, after d.State has run it, and may depend on nothing else.
type Rule interface {
	// Decide appends to d.Stretches if d.Effect is gcode.Moved, and to d.Events at any time.
	Decide(d *Decision, line *gcode.Line)
	// EndJob closes what is still open, appending to d.Events. The next line starts a new job.
	EndJob(d *Decision)
}
