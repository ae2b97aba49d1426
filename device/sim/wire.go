package sim

import "time"

const (
	bitsPerByte   = 10  // 8N1
	packedNewline = 0xC // in a byte's low half
)

type timedByte struct {
	at   time.Duration // when it has arrived
	c    byte
	last bool // of one write
}

// wire is one direction of the cable.
type wire struct {
	byteTime time.Duration
	latency  time.Duration
	noise    *Noise
	packed   bool          // by MeatPack, perhaps
	freeAt   time.Duration // when the last byte will have left
	bytes    fifo[timedByte]
	damaged  []byte
}

func newWire(c *Config, faults Faults) wire {
	return wire{byteTime: bitsPerByte * time.Second / time.Duration(c.Baud), latency: c.Latency, noise: NewNoise(faults), packed: c.Build.MeatPack}
}

func (w *wire) send(now time.Duration, p []byte) {
	w.freeAt = max(w.freeAt, now)
	w.damaged = w.noise.Append(w.damaged[:0], p)
	for i, c := range w.damaged {
		w.freeAt += w.byteTime
		w.bytes.push(timedByte{w.freeAt + w.latency, c, i == len(w.damaged)-1})
	}
}

func (w *wire) nextAt() time.Duration {
	if w.bytes.len() == 0 {
		return Never
	}
	return w.bytes.all()[0].at
}

// nextLineAt returns when the oldest write will have arrived in full.
func (w *wire) nextLineAt() time.Duration {
	for _, b := range w.bytes.all() {
		if b.last {
			return b.at
		}
	}
	return Never
}

// nextUrgentAt returns when a byte arrives that can bring a reply: a line's end or one of GRBL's real-time bytes.
func (w *wire) nextUrgentAt() time.Duration {
	for _, b := range w.bytes.all() {
		if b.c < ' ' || b.c >= '~' || b.c == '?' || b.c == '!' || w.packed && (b.last || b.c&0xF == packedNewline) {
			return b.at
		}
	}
	return Never
}

// take appends the writes that have arrived in full.
func (w *wire) take(dst []byte, now time.Duration) []byte {
	for w.nextLineAt() <= now {
		for last := false; !last; {
			b := w.bytes.pop()
			dst, last = append(dst, b.c), b.last
		}
	}
	return dst
}
