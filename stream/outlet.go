package stream

import (
	"io"
	"sync"
)

// maxUnreadBytes may wait for a port. Beyond that its reader has gone, and more is dropped.
const maxUnreadBytes = 1 << 20

// TryWriter is a port that can be written without blocking, which saves a goroutine's wake-up for each line.
type TryWriter interface {
	// TryWrite writes what fits at once, which may be nothing.
	TryWrite(p []byte) (int, error)
}

// outlet writes to a port, in order, and never blocks its caller.
type outlet struct {
	port io.Writer
	try  TryWriter // nil if the port is not one

	mu      sync.Mutex
	unread  []byte
	writing bool // a goroutine is working through unread
	err     error
}

func newOutlet(port io.Writer) *outlet {
	try, _ := port.(TryWriter)
	return &outlet{port: port, try: try}
}

func (o *outlet) write(p []byte) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.writing && o.try != nil && o.err == nil {
		var n int
		n, o.err = o.try.TryWrite(p)
		p = p[max(n, 0):]
	}
	if len(p) == 0 || o.err != nil || len(o.unread) > maxUnreadBytes {
		return
	}
	o.unread = append(o.unread, p...)
	if !o.writing {
		o.writing = true
		go o.drain()
	}
}

func (o *outlet) drain() {
	var batch []byte
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.unread) > 0 && o.err == nil {
		batch, o.unread = o.unread, batch[:0]
		o.mu.Unlock()
		_, err := o.port.Write(batch)
		o.mu.Lock()
		o.err = err
	}
	o.writing = false
}

// state returns how many bytes wait, and the error that has ended writing.
func (o *outlet) state() (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return len(o.unread), o.err
}
