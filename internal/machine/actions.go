package machine

import (
	"fmt"

	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/stream/event"
	"gproxy/stream/queue"
)

// Action is something for the daemon to do. Most are the stream.Session method of the same name.
type Action interface{ isAction() }

// Queue sends the controller commands of gproxy's own.
type Queue struct {
	Lane     queue.Lane
	Mark     event.Mark
	Commands []string
}

// Leave writes commands behind one that blocks, as gproxy cannot stay for it.
type Leave struct {
	LastResort bool
	Commands   []string
}

// Order is an action that needs no more words.
type Order uint8

// The orders.
const (
	Check      Order = iota // ask the controller whether it stands
	Hold                    // stop the moves
	Release                 // and let them go on
	Abort                   // drop what is held of the job
	Restore                 // give the job its own feed and fan back
	CancelHost              // refuse the rest of a table's pattern
	HangUp                  // close the host's port
)

// OpenRecord says that a job starts, with the line that has just been taken if it is a host's.
type OpenRecord struct{}

// CloseRecord says that the job has had its last line. It may be moving still.
type CloseRecord receipts.Ending

// ReportDone announces that the job of this name is done, and that the machine stands.
type ReportDone string

// TellHost sends the host a line.
type TellHost string

// FailHost refuses the rest of the host's job, for this reason.
type FailHost string

// Publish tells people.
type Publish status.Event

func (Queue) isAction()       {}
func (Leave) isAction()       {}
func (Order) isAction()       {}
func (OpenRecord) isAction()  {}
func (CloseRecord) isAction() {}
func (ReportDone) isAction()  {}
func (TellHost) isAction()    {}
func (FailHost) isAction()    {}
func (Publish) isAction()     {}

// The points in the queue that the machine waits for.
const (
	polled    event.Mark = "polled"
	cardAsked event.Mark = "card asked"
	cold      event.Mark = "cold"
	fileRan   event.Mark = "file ran"
)

// outbox gathers the actions of one step.
type outbox struct {
	actions []Action
	problem string // the last alarm, until the next job starts
}

func (o *outbox) do(actions ...Action) { o.actions = append(o.actions, actions...) }

func (o *outbox) send(commands ...string) { o.do(Queue{Commands: commands}) }

func (o *outbox) sendAhead(mark event.Mark, commands ...string) {
	o.do(Queue{queue.Ahead, mark, commands})
}

func (o *outbox) tell(eventType status.EventType, format string, args ...any) {
	o.do(Publish{Type: eventType, Message: fmt.Sprintf(format, args...)})
}

// alarm reports what needs a person.
func (o *outbox) alarm(eventType status.EventType, format string, args ...any) {
	o.problem = fmt.Sprintf(format, args...)
	o.do(Publish{Type: eventType, Message: o.problem, Alarm: true})
}

func because(why string) string {
	if why == "" {
		return ""
	}
	return ": " + why
}
