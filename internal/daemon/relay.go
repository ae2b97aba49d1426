package daemon

import (
	"bytes"
	"context"
	"io"

	"gproxy/device"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/stream"
)

// overheard is a printer's host in relay mode. Its bytes pass untouched, but
// promise 8 still needs to know whether they switched a heater on.
type overheard struct {
	*device.Host
	d       *Daemon
	partial []byte
	line    gcode.Line
	state   gcode.State
}

func (d *Daemon) overhear(host *device.Host) io.ReadWriter {
	relaying := false
	d.loop.Do(func(s *stream.Session) {
		d.settleRelay(s)
		relaying = d.relaying && !d.pipeline.isTable()
	})
	if !relaying {
		return host
	}
	return &overheard{Host: host, d: d, state: gcode.NewState(dialect.Unknown)}
}

func (o *overheard) Read(p []byte) (int, error) {
	const mostLineBytes = 512 // what is longer is packed or binary
	n, err := o.Host.Read(p)
	o.d.loop.Do(func(*stream.Session) {
		for piece := range bytes.Lines(p[:n]) {
			if len(o.partial) < mostLineBytes {
				o.partial = append(o.partial, piece...)
			}
			if piece[len(piece)-1] == '\n' {
				o.line.Parse(o.partial)
				o.d.heat.follow(&o.line, &o.state, o.state.Apply(&o.line))
				o.partial = o.partial[:0]
			}
		}
	})
	return n, err
}

// leaveRelayIfHot takes the pipe over from its host, so that the heaters can be switched off.
func (d *Daemon) leaveRelayIfHot(ctx context.Context) {
	// If this fails, Close finds the heaters on and says so.
	_ = d.loop.Until(ctx, func(s *stream.Session) bool {
		if !d.relaying || !d.heat.hot {
			return true
		}
		d.hosts.hangUp()
		d.relaying = s.SetRelay(false) != nil
		return !d.relaying
	})
}
