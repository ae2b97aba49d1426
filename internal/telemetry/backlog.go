package telemetry

import (
	"context"
	"slices"
	"sync"
	"time"

	"gproxy/internal/status"
	"gproxy/internal/wait"
)

const maxBacklog = 128

// backlog holds the events that the broker has yet to take. When it is full
// the oldest goes, but never an alarm in favour of a lesser event.
type backlog struct {
	// ready has a value whenever there may be something to take.
	ready chan struct{}
	flush chan chan struct{}
	close context.CancelFunc

	mu     sync.Mutex
	events []status.Event
}

func newBacklog(machine status.Machine) *backlog {
	ctx, cancel := context.WithCancel(context.Background())
	b := &backlog{ready: make(chan struct{}, 1), flush: make(chan chan struct{}), close: cancel}
	go b.collect(ctx, machine.Subscribe(ctx))
	return b
}

func (b *backlog) collect(ctx context.Context, source <-chan status.Event) {
	for {
		select {
		case event, open := <-source:
			if !open {
				source = nil
				continue
			}
			b.add(event)
		case done := <-b.flush:
			for len(source) > 0 {
				b.add(<-source)
			}
			close(done)
		case <-ctx.Done():
			return
		}
	}
}

// catchUp returns once every event that the machine has sent so far is in the backlog.
func (b *backlog) catchUp() {
	done := make(chan struct{})
	b.flush <- done
	<-done
}

func (b *backlog) warn(message string) {
	b.add(status.Event{Type: status.EventWarning, Message: message, Time: time.Now()})
}

func (b *backlog) add(event status.Event) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.insert(len(b.events), event)
}

func (b *backlog) insert(at int, event status.Event) {
	b.events = slices.Insert(b.events, at, event)
	if len(b.events) > maxBacklog {
		victim := max(0, slices.IndexFunc(b.events, func(e status.Event) bool { return !e.Alarm }))
		b.events = slices.Delete(b.events, victim, victim+1)
	}
	wait.Wake(b.ready)
}

// send passes on the events held now, oldest first. One that fails stays for the next connection.
func (b *backlog) send(publish func(status.Event) error) error {
	b.mu.Lock()
	batch := b.events
	b.events = nil
	b.mu.Unlock()

	for i, event := range batch {
		if err := publish(event); err != nil {
			b.mu.Lock()
			defer b.mu.Unlock()
			for _, unsent := range slices.Backward(batch[i:]) {
				b.insert(0, unsent)
			}
			return err
		}
	}
	return nil
}
