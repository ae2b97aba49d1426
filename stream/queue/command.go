package queue

import (
	"time"

	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/stream/event"
)

// Class says how a command may be treated.
type Class uint8

// The classes.
const (
	Barrier Class = iota // has a reply, blocks, or is not understood
	Move
	Setting // has no reply and does not block
)

// Origin says whom a command came from.
type Origin uint8

// The origins. Only a host hears the replies to its questions.
const (
	FromHost Origin = iota
	FromFile
	FromOwner
	FromLink // part of the protocol
)

// Lane is one of the two ways through the queue.
type Lane uint8

// The lanes.
const (
	InOrder Lane = iota
	Ahead        // of everything that waits in order, also during a pause
)

// Command is one line for the controller.
type Command struct {
	Text     []byte // empty when there is nothing to send
	Reply    string // for the host, where that is not a plain ok
	Code     gcode.Code
	Traits   gcode.Traits
	Class    Class
	From     Origin
	FileLine int           // the number of the file's line that it came from
	To       geom.Point    // where a move ends, in the frame of the last homing
	Duration time.Duration // of a move or a dwell, as estimated; 0 if that is not known

	Plain      bool // no controller should refuse it, so it may be acknowledged early
	Repeatable bool // running it twice is the same as once
	Shows      bool // it ends somewhere else, at its own words, so M114 shows whether it has run
	Alone      bool // nothing else may be in flight with it
	Piece      bool // of a stroke, and not its last
	Stored     bool // part of an upload to the SD card
	Void       bool // discarded after it was sent, so never to be sent again

	mark    event.Mark
	stroke  *stroke       // if it is to be cut into pieces
	share   float64       // how much of its line is done with it: 1 for the line's last command
	cost    time.Duration // its share of maxAhead
	through time.Duration // the cost of every command up to and including this one; 0 in the lane Ahead
	stage   stage
	owed    bool // the host is waiting for its reply
	heats   bool // it switches a heater on
	unparks bool // its ok means that the firmware's pause is over
}

type stage uint8

const (
	waiting stage = iota
	inFlight
	done
)

// Owed reports whether the host is still waiting for the reply.
func (c *Command) Owed() bool { return c.owed }

// IsAdded reports whether gproxy has added the command, and it takes the machine nowhere.
func (c *Command) IsAdded() bool { return c.share == 0 && c.Duration == 0 }

// isNews reports whether the owner is told when the command starts and ends.
func (c *Command) isNews() bool {
	return c.Class != Move && !c.Stored && len(c.Text) > 0 && c.From != FromLink &&
		(c.Traits.Has(gcode.SetsHeater) || !c.Traits.Has(gcode.Setting|gcode.Reports))
}

// Selection picks commands.
type Selection func(*Command) bool

// Work selects what does anything but ask.
func Work(c *Command) bool { return len(c.Text) > 0 && !c.Traits.Has(gcode.Reports) }

// Moves selects those.
func Moves(c *Command) bool { return c.Class == Move }

// MovesInOrder leaves out the jogs that pass a pause.
func MovesInOrder(c *Command) bool { return c.Class == Move && c.through != 0 }

// Motion selects what a quick stop discards.
func Motion(c *Command) bool {
	return c.Class == Move || c.Class == Setting && c.Traits.Has(gcode.Retracts|gcode.Primes)
}

// JobWork selects what a cancelled job discards. A host's modes stay, since it believes them set.
func JobWork(c *Command) bool { return Motion(c) || c.heats || c.From == FromFile }

// Everything selects all that would be sent.
func Everything(c *Command) bool { return c.mark == "" }
