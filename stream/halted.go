package stream

import "time"

// stopRepeat is the wait before M112 is sent again, since it goes without a checksum.
const stopRepeat = 500 * time.Millisecond

// haltedLink listens to a controller of the Marlin family that has been stopped.
type haltedLink struct {
	session *Session
	repeats int
	timer   timer
}

func newHaltedLink(s *Session, repeats int) *haltedLink {
	h := &haltedLink{session: s, repeats: repeats}
	if repeats > 0 {
		h.timer = s.after(stopRepeat)
	}
	return h
}

func (h *haltedLink) pump()                        {}
func (h *haltedLink) quiet() bool                  { return true }
func (h *haltedLink) deadline() timer              { return h.timer }
func (h *haltedLink) withdraw(func(*command) bool) {}

func (h *haltedLink) receive(line []byte) {
	switch r := parseReply(line); r.kind {
	case replyStart:
		h.session.restarted()
	case replyHalt:
		h.timer = 0
		h.session.relay(line)
	case replyText, replyError, replyTemperature:
		h.session.relay(line)
	}
}

func (h *haltedLink) tick() {
	if !h.session.fired(&h.timer) {
		return
	}
	h.session.send("\nM112\n")
	if h.repeats--; h.repeats > 0 {
		h.timer = h.session.after(stopRepeat)
	}
}
