package machine

import (
	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/stream/event"
)

// Event is something that has happened. Step takes the types in this file.
type Event interface{ isEvent() }

// Heard is a fact from the link.
type Heard event.Event

// Tick is how things stand now. It is due at NextTick.
type Tick event.Activity

// Line is a command of a host or a file, as it is taken. The machine runs it later.
type Line struct {
	Line     *gcode.Line
	Decision *planner.Decision
	Applied  bool // the decision reaches the controller
}

// Findings are what a rule has to say.
type Findings struct {
	Events  []planner.Event
	Applied bool
}

// Press is a button.
type Press string

// The buttons.
const (
	Pause  Press = "pause"
	Resume Press = "resume"
	Cancel Press = "cancel"
	Cool   Press = "cool"
	// Dismiss forgets the last alarm.
	Dismiss Press = "dismiss"
)

// HostAttached says that a host has come, or gone.
type HostAttached bool

// Announced is what a host's plugin says of the job. Lines is 0 if it does not say.
type Announced struct {
	Name  string
	Lines int64
}

// FileWanted comes before FileBegan, once Asking is false again: the controller may be printing by itself.
type FileWanted struct {
	Locate bool // a table is to say where it stands
}

// FileBegan starts a file, whose lines are pushed while Feeding is true.
type FileBegan struct {
	Name     string
	Lines    int64
	Timeline Timeline
}

// FileRetimed replaces its Timeline, after a change of settings.
type FileRetimed struct{ Timeline Timeline }

// FileRead says that its last line has been pushed, or why the next cannot be.
type FileRead struct{ Err error }

// LeftOn is what an earlier gproxy switched on, and did not live to switch off.
type LeftOn Hot

// Leaving says that gproxy is about to let go of the port. It may once Cooling is false.
type Leaving struct {
	Now bool // it can wait no longer
}

func (Heard) isEvent()        {}
func (Tick) isEvent()         {}
func (*Line) isEvent()        {}
func (Findings) isEvent()     {}
func (Press) isEvent()        {}
func (HostAttached) isEvent() {}
func (Announced) isEvent()    {}
func (FileWanted) isEvent()   {}
func (FileBegan) isEvent()    {}
func (FileRetimed) isEvent()  {}
func (FileRead) isEvent()     {}
func (LeftOn) isEvent()       {}
func (Leaving) isEvent()      {}
