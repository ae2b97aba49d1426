package planner

import "strings"

// EventType names a kind of event, as MQTT and reports show it.
type EventType string

// EventWarning is for whatever has no type of its own. Each rule and pass declares its others.
const EventWarning EventType = "warning"

const gatePrefix = "gate_"

// IsGate reports whether the event says that a gate has closed, which is routine unless it is an alarm.
func (t EventType) IsGate() bool { return strings.HasPrefix(string(t), gatePrefix) }

// EventType returns the type of the event for one gate.
func (g Gates) EventType() EventType { return EventType(gatePrefix + g.Names()[0]) }

// Event is something that a person should hear about.
type Event struct {
	Type    EventType
	Message string // says where, why and what to do
	Alarm   bool   // gproxy cannot cure it
	// Refusal, if it is set, is why a file cannot be taken. A live stream runs on, as Message says.
	Refusal string
}
