package status

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/planner/table"
)

const subscriberBacklog = 256

// Hub tells readers what happened, and never waits for one.
type Hub struct {
	changed atomic.Pointer[chan struct{}] // nil while nobody waits

	mu          sync.Mutex
	subscribers map[chan Event]struct{}
}

// Changed implements Machine.
func (h *Hub) Changed() <-chan struct{} {
	for {
		if waiting := h.changed.Load(); waiting != nil {
			return *waiting
		}
		if fresh := make(chan struct{}); h.changed.CompareAndSwap(nil, &fresh) {
			return fresh
		}
	}
}

// Touch says that the state may have changed. It is cheap enough to call for every line.
func (h *Hub) Touch() {
	if h.changed.Load() == nil {
		return
	}
	if waiting := h.changed.Swap(nil); waiting != nil {
		close(*waiting)
	}
}

// Subscribe implements Machine.
func (h *Hub) Subscribe(ctx context.Context) <-chan Event {
	events := make(chan Event, subscriberBacklog)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers == nil {
		h.subscribers = map[chan Event]struct{}{}
	}
	h.subscribers[events] = struct{}{}
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.subscribers, events)
	})
	return events
}

// Publish stamps an event with the time, and hands it to every subscriber.
func (h *Hub) Publish(event Event) {
	event.Time = time.Now()
	h.mu.Lock()
	for events := range h.subscribers {
		select {
		case events <- event:
		default:
		}
	}
	h.mu.Unlock()
	h.Touch()
}

// Tell publishes an event that is no alarm.
func (h *Hub) Tell(eventType EventType, format string, args ...any) {
	h.Publish(Event{Type: eventType, Message: fmt.Sprintf(format, args...)})
}

// Warn publishes a warning.
func (h *Hub) Warn(format string, args ...any) { h.Tell(EventWarning, format, args...) }

// LogEvents logs events until ctx ends. In a goroutine of its own, it keeps a slow terminal or journal away from the motion path.
func LogEvents(ctx context.Context, log zerolog.Logger, events <-chan Event) {
	for {
		select {
		case event := <-events:
			LogEvent(log, event)
		case <-ctx.Done():
			for len(events) > 0 {
				LogEvent(log, <-events)
			}
			return
		}
	}
}

// LogEvent logs an event at the level that suits it.
func LogEvent(log zerolog.Logger, event Event) {
	level := zerolog.InfoLevel
	switch event.Type {
	case planner.GateAnchor.EventType(), planner.GateHotTime.EventType(), planner.GateGradient.EventType():
		level = zerolog.DebugLevel
	case EventWarning, table.EventOutsideTable, overhang.EventMaterialUnknown, EventControllerError, EventControllerReset, EventDisconnected:
		level = zerolog.WarnLevel
	}
	if event.Alarm {
		level = zerolog.WarnLevel
	}
	log.WithLevel(level).Str("event", string(event.Type)).Msg(event.Message)
}
