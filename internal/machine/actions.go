package machine

import (
	"fmt"

	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/stream"
	"gproxy/stream/event"
	"gproxy/stream/queue"
)

// Actions are what the daemon must do after a step, in this order.
type Actions struct {
	// Ended is set if the job of EndedName has had its last line. It may be moving still.
	Ended     receipts.Ending
	EndedName string
	Events    []status.Event
	// Began says that a job starts, with the line that has just been taken if it is a host's.
	Began  bool
	HangUp bool // close the host's port
	// Orders wait until the session is between two lines.
	Orders []func(*stream.Session)
}

// The points in the queue that the machine waits for.
const (
	polled    event.Mark = "polled"
	cardAsked event.Mark = "card asked"
	cold      event.Mark = "cold"
	fileRan   event.Mark = "file ran"
)

// The orders that need no more words.
var (
	abort      = (*stream.Session).Abort
	cancelHost = (*stream.Session).CancelHost
	check      = (*stream.Session).Check
	restore    = (*stream.Session).Restore
)

// outbox gathers the actions of one step.
type outbox struct {
	Actions
	problem string // the last alarm, until the next job starts
}

func (o *outbox) order(orders ...func(*stream.Session)) { o.Orders = append(o.Orders, orders...) }

func (o *outbox) queue(lane queue.Lane, mark event.Mark, commands ...string) {
	o.order(func(s *stream.Session) { s.Queue(lane, mark, commands...) })
}

func (o *outbox) send(commands ...string) { o.queue(queue.InOrder, "", commands...) }

func (o *outbox) sendAhead(mark event.Mark, commands ...string) {
	o.queue(queue.Ahead, mark, commands...)
}

func (o *outbox) hold(on bool) { o.order(func(s *stream.Session) { s.Hold(on) }) }

// tellHost sends an action command. Pronterface needs the space.
func (o *outbox) tellHost(button Press) {
	o.order(func(s *stream.Session) { s.Tell("// action:" + string(button)) })
}

func (o *outbox) tell(eventType status.EventType, format string, args ...any) {
	o.Events = append(o.Events, status.Event{Type: eventType, Message: fmt.Sprintf(format, args...)})
}

// alarm reports what needs a person.
func (o *outbox) alarm(eventType status.EventType, format string, args ...any) {
	o.problem = fmt.Sprintf(format, args...)
	o.Events = append(o.Events, status.Event{Type: eventType, Message: o.problem, Alarm: true})
}
