package status

import (
	"time"

	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/planner/table"
)

// Event is the JSON of the event topic.
type Event struct {
	Type    EventType `json:"event_type"`
	Message string    `json:"message"`
	Alarm   bool      `json:"alarm"`
	Time    time.Time `json:"time"`
}

// EventType is one of those below, or a rule's.
type EventType = planner.EventType

// The types of a machine's own events.
const (
	EventJobStarted      EventType = "job_started"
	EventJobDone         EventType = "job_done"
	EventJobCancelled    EventType = "job_cancelled"
	EventJobFailed       EventType = "job_failed"
	EventPaused          EventType = "paused"
	EventResumed         EventType = "resumed"
	EventPauseIgnored    EventType = "pause_ignored"
	EventConnected       EventType = "connected"
	EventDisconnected    EventType = "disconnected"
	EventControllerReset EventType = "controller_reset"
	EventControllerError EventType = "controller_error"
	EventHeatersOff      EventType = "heaters_off"

	EventWarning = planner.EventWarning
)

// EventTypes lists every Event.Type.
var EventTypes = []EventType{
	EventJobStarted, EventJobDone, EventJobCancelled, EventJobFailed, EventPaused, EventResumed, EventPauseIgnored,
	EventConnected, EventDisconnected, EventControllerReset, EventControllerError, EventHeatersOff, EventWarning,
	table.EventOutsideTable, table.EventWrongKinematics, table.EventWrongMachine,
	overhang.EventMaterialUnknown, overhang.EventMidAir, overhang.EventTooLarge,
	planner.GateAnchor.EventType(), planner.GateHotTime.EventType(), planner.GateGradient.EventType(),
	planner.GateSpan.EventType(), planner.GateBranch.EventType(),
}

// Because returns a reason as the end of a message, or nothing if there is none.
func Because(why string) string {
	if why == "" {
		return ""
	}
	return ": " + why
}
