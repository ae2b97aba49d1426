package stream

import (
	"bytes"
	"time"
)

// wires is all that the state machines can touch: a clock, and what is to be
// written to each side or told to the owner.
type wires struct {
	now          time.Duration
	toHost       []byte
	toController []byte
	notices      queue[Notice]
	counters     Counters
}

func (w *wires) send(text string) { w.toController = append(w.toController, text...) }

func (w *wires) sendNumbered(number int, text string) {
	line := appendNumber(nil, number)
	w.toController = append(append(w.toController, appendChecksum(append(append(line, ' '), text...))...), '\n')
}

func (w *wires) notify(kind NoticeKind, text string) { w.notices.push(Notice{Kind: kind, Text: text}) }

func (w *wires) after(d time.Duration) timer { return timer(w.now + max(d, 1)) }

// fired reports whether the timer is due, and if so stops it.
func (w *wires) fired(t *timer) bool {
	if *t == 0 || time.Duration(*t) > w.now {
		return false
	}
	*t = 0
	return true
}

// timer is a moment on the session's clock. The zero timer is stopped.
type timer time.Duration

func earliest(timers ...timer) timer {
	var first timer
	for _, t := range timers {
		if t != 0 && (first == 0 || t < first) {
			first = t
		}
	}
	return first
}

// maxLineBytes is far beyond any firmware's line. The rest of a longer line is dropped.
const maxLineBytes = 4096

// splitter cuts bytes into lines. LF, CR and CRLF each end one line.
type splitter struct {
	partial []byte
	afterCR bool
}

// next returns the first whole line, valid until the next call, and the bytes after it.
func (s *splitter) next(p []byte) (line, rest []byte, ok bool) {
	if len(p) == 0 {
		return nil, nil, false
	}
	if s.afterCR && p[0] == '\n' {
		p = p[1:]
	}
	s.afterCR = false
	end := bytes.IndexByte(p, '\n')
	if end < 0 {
		end = len(p)
	}
	if cr := bytes.IndexByte(p[:end], '\r'); cr >= 0 {
		end, s.afterCR = cr, true
	}
	line = p[:min(end, maxLineBytes-len(s.partial))]
	if end == len(p) {
		s.partial = append(s.partial, line...)
		return nil, nil, false
	}
	if len(s.partial) > 0 {
		line = append(s.partial, line...)
		s.partial = line[:0]
	}
	return line, p[end+1:], true
}

func (s *splitter) clear() { s.partial, s.afterCR = s.partial[:0], false }

func hasPrefix(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && string(line[:len(prefix)]) == prefix
}

func hasPrefixFold(line []byte, prefix string) bool {
	return len(line) >= len(prefix) && bytes.EqualFold(line[:len(prefix)], []byte(prefix))
}

func containsAny(line []byte, parts ...string) bool {
	for _, part := range parts {
		if bytes.Contains(line, []byte(part)) {
			return true
		}
	}
	return false
}

func isDigit(c byte) bool { return c-'0' < 10 }

// firstNumber returns the first run of digits in text, or -1.
func firstNumber(text []byte) int {
	const tooLarge = 1 << 31 / 10
	number := -1
	for _, c := range text {
		switch {
		case isDigit(c) && number >= tooLarge:
			return -1
		case isDigit(c):
			number = max(number, 0)*10 + int(c-'0')
		case number >= 0:
			return number
		}
	}
	return number
}
