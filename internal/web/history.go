package web

import (
	"sync"

	"gproxy/internal/status"
)

const recentEvents = 50

// history keeps the latest events, for a phone that was asleep when they happened.
type history struct {
	mu     sync.Mutex
	events []status.Event
}

func (h *history) record(events <-chan status.Event) {
	for event := range events {
		h.mu.Lock()
		h.events = append(h.events[max(0, len(h.events)+1-recentEvents):], event)
		h.mu.Unlock()
	}
}

// list returns the events oldest first.
func (h *history) list() []status.Event {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]status.Event{}, h.events...)
}
