package sim

import (
	"time"

	"gproxy/geom"
)

// Move is one planner block that the motors ran. An arc is many.
type Move struct {
	From       geom.Point    `json:"from"` // in the frame of the last homing, whatever G92 says
	To         geom.Point    `json:"to"`
	EMM        float64       `json:"e_mm"`
	FeedMMS    float64       `json:"feed_mms"`        // the F in force, before overrides and limits
	Rapid      bool          `json:"rapid,omitempty"` // GRBL's G0, which ignores the feed
	Fan        float64       `json:"fan"`             // from 0 to 1
	Start, End time.Duration `json:"-"`
}

// Stats count what a machine has done.
type Stats struct {
	Commands int `json:"commands"`
	Moves    int `json:"moves"`
	// Underruns counts the times that the planner ran dry between two moves,
	// with no command between them that waits for it to.
	Underruns    int           `json:"underruns"`
	Starved      time.Duration `json:"starved_ns"` // the time lost in them
	Refused      int           `json:"refused"`    // resend requests, and GRBL's errors
	LostBytes    int           `json:"lost_bytes"` // to a full receive buffer
	DamagedBytes int           `json:"damaged_bytes"`
}

// Record keeps everything that ran.
type Record struct {
	Commands []string
	Moves    []Move
}

// Record makes machines built from c write to a new Record.
func (c *Config) Record() *Record {
	r := &Record{}
	c.OnCommand = func(command string) { r.Commands = append(r.Commands, command) }
	c.OnMove = func(move Move) { r.Moves = append(r.Moves, move) }
	return r
}
