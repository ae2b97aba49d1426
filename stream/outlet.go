package stream

import (
	"cmp"
	"io"
)

// maxUnreadBytes may wait for a port. Beyond that its reader has gone, and more is dropped.
const maxUnreadBytes = 1 << 20

// tryWriter is a port that can write what fits at once, which saves a goroutine's wake-up for each line.
type tryWriter interface {
	TryWrite(p []byte) (int, error)
}

// outlet writes to a port, in order, and never blocks its caller. The loop's lock guards it.
type outlet struct {
	port    io.Writer
	try     tryWriter // nil if the port is not one
	unread  []byte
	writing bool  // a goroutine is working through unread
	err     error // that has ended writing
}

func (l *Loop) write(o *outlet, p []byte) {
	if o == nil || len(p) == 0 || o.err != nil || len(o.unread) > maxUnreadBytes {
		return
	}
	if !o.writing && o.try != nil {
		var n int
		n, o.err = o.try.TryWrite(p)
		p = p[n:]
	}
	o.unread = append(o.unread, p...)
	if !o.writing && len(p) > 0 {
		o.writing = true
		go l.drain(o)
	}
}

func (l *Loop) drain(o *outlet) {
	var batch []byte
	var err error
	for more := true; more; {
		l.Do(func(*Session) {
			batch, o.unread, o.err = o.unread, batch[:0], cmp.Or(o.err, err)
			more = len(batch) > 0 && o.err == nil
			o.writing = more
		})
		if more {
			_, err = o.port.Write(batch)
		}
	}
}
