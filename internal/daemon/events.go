package daemon

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"gproxy/internal/status"
)

const subscriberBacklog = 256

// hub tells readers what happened, and never waits for one.
type hub struct {
	changed atomic.Pointer[chan struct{}] // nil while nobody waits

	mu          sync.Mutex
	subscribers map[chan status.Event]struct{}
}

// Changed implements status.Machine.
func (h *hub) Changed() <-chan struct{} {
	for {
		if waiting := h.changed.Load(); waiting != nil {
			return *waiting
		}
		if fresh := make(chan struct{}); h.changed.CompareAndSwap(nil, &fresh) {
			return fresh
		}
	}
}

// touch says that the state may have changed. It is cheap enough to call for every line.
func (h *hub) touch() {
	if h.changed.Load() == nil {
		return
	}
	if waiting := h.changed.Swap(nil); waiting != nil {
		close(*waiting)
	}
}

// Subscribe implements status.Machine.
func (h *hub) Subscribe(ctx context.Context) <-chan status.Event {
	events := make(chan status.Event, subscriberBacklog)
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.subscribers == nil {
		h.subscribers = map[chan status.Event]struct{}{}
	}
	h.subscribers[events] = struct{}{}
	context.AfterFunc(ctx, func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.subscribers, events)
	})
	return events
}

func (h *hub) publish(event status.Event) {
	event.Time = time.Now()
	h.mu.Lock()
	for events := range h.subscribers {
		select {
		case events <- event:
		default:
		}
	}
	h.mu.Unlock()
	h.touch()
}

func (h *hub) tell(eventType, format string, args ...any) {
	h.publish(status.Event{Type: eventType, Message: fmt.Sprintf(format, args...)})
}

func (h *hub) warn(format string, args ...any) { h.tell("warning", format, args...) }
