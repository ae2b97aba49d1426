package daemon

import (
	"math"
	"time"

	"gproxy/gcode/dialect"
	"gproxy/internal/receipts"
	"gproxy/internal/status"
	"gproxy/stream"
)

// link is what the controller has said of itself.
type link struct {
	halted, printingSD bool
	connections        int
	firmware           string
	dialect            *dialect.Dialect

	linesPerS  float64
	lines      int64
	measuredAt time.Time
}

// measure updates the rate, and reports whether it changed.
func (l *link) measure(lines int64, now time.Time) bool {
	// The first tick after a rest is a second after it ended.
	elapsed := min(now.Sub(l.measuredAt), 2*tickEvery)
	before := l.linesPerS
	l.linesPerS, l.lines, l.measuredAt = math.Round(10*float64(lines-l.lines)/elapsed.Seconds())/10, lines, now
	return l.linesPerS != before
}

// notice acts on what the link reports. It runs under the loop's lock.
func (d *Daemon) notice(s *stream.Session, n stream.Notice) {
	text := status.Printable(n.Text)
	switch n.Kind {
	case stream.Connected:
		d.connected(s, n)
	case stream.TemperatureReport:
		d.thermometer.note(n.Temperatures)
	case stream.ControllerReset:
		d.linkLost(s, "controller_reset", text)
	case stream.LinkFailed:
		if d.ctx.Err() == nil && !d.controller.closedOnPurpose() {
			d.linkLost(s, "controller_error", "the link failed"+because(text))
		}
	case stream.ControllerHalted:
		d.link.halted = true
		d.endRun(receipts.Failed, "the controller halted"+because(text))
		d.alarm("controller_error", "the controller halted%s; reconnect the host, or run gproxy reset", because(text))
	case stream.ControllerError:
		d.Tell("controller_error", "%s", text)
	case stream.EmergencyStopped:
		d.endRun(receipts.Cancelled, "emergency stop")
	case stream.Cancelled:
		ownPrint := d.run != nil && d.run.file != nil
		if d.endRun(receipts.Cancelled, "stopped at the printer"); ownPrint {
			d.coolDown(s)
		}
	case stream.Paused, stream.Resumed:
		d.printerPaused(n.Kind == stream.Paused)
	case stream.PauseRequested:
		_ = d.press(s, "pause") // it fails only if the job has ended meanwhile
	case stream.ResumeRequested:
		_ = d.press(s, "resume")
	case stream.SDStarted, stream.SDEnded:
		if d.link.printingSD = n.Kind == stream.SDStarted; d.link.printingSD {
			d.heat.disown() // the heaters are the card's now
		}
	case stream.HeatersOff:
		d.heatersAreOff()
	case stream.HostRenumbered:
		d.progress.mark()
	case stream.Warning:
		d.Warn("%s", text)
	}
	d.Touch()
}

func (d *Daemon) connected(s *stream.Session, n stream.Notice) {
	d.link.connections++
	if d.link.halted {
		d.link.halted, d.problem = false, "" // its advice has been taken
	}
	d.thermometer = thermometer{}
	d.link.firmware, d.link.dialect = status.Printable(n.Text), n.Dialect
	limits := d.pipeline.connect(n.Dialect, n.Lines)
	s.SetLimits(max(limits.MaxSpeedMMS[0], limits.MaxSpeedMMS[1]), max(limits.MaxAccelMMS2[0], limits.MaxAccelMMS2[1]))
	if d.relaying {
		d.link.firmware = "" // a pipe asks nothing
		d.Tell("connected", "%s is open, as a plain pipe", d.cfg.Link.Device)
	} else {
		d.Tell("connected", "%s runs %s (as %s)", d.cfg.Link.Device, d.link.firmware, n.Dialect.Name)
	}
}

// linkLost stops the job, since nobody knows what the controller has run.
func (d *Daemon) linkLost(s *stream.Session, eventType, why string) {
	d.thermometer = thermometer{}
	// After a halt, the host may be the new one whose coming has reset the board.
	if (d.run != nil || d.heat.hot) && !d.link.halted {
		d.hangUp(s)
	}
	d.Tell(eventType, "%s", why)
	d.endRun(receipts.Failed, why)
	d.coolDown(s)
}
