package daemon

import (
	"errors"
	"io/fs"

	"gproxy/gcode"
	"gproxy/stream"
)

// heat says whether heaters may be on at gproxy's word. The loop guards it.
type heat struct {
	hot bool
	// ending is set while the line that ends the heat may still be held, and so may never run.
	ending bool
}

func (h *heat) begin()  { *h = heat{hot: true} }
func (h *heat) end()    { h.ending = h.hot }
func (h *heat) disown() { *h = heat{} }

// follow takes each line of a printer's job. Laying plastic and unknown macros
// count as heat, since a start macro may hide the command.
func (h *heat) follow(line *gcode.Line, s *gcode.State, effect gcode.Effect) {
	switch line.Code {
	case gcode.M | 104, gcode.M | 109, gcode.M | 140, gcode.M | 190, gcode.M | 141, gcode.M | 191:
		if s.NozzleC != [gcode.MaxTools]float64{} || s.BedC > 0 || s.ChamberC > 0 {
			h.begin()
		} else {
			h.end()
		}
	case gcode.Extended, gcode.G | 9111:
		if effect == gcode.Lost {
			h.begin()
		}
	case gcode.M | 24, gcode.M | 32:
		h.disown() // the heaters are the card's now
	default:
		if effect == gcode.Moved && s.Move.EMM > 0 {
			h.begin()
		}
	}
}

// coolDown keeps promise 8.
func (d *Daemon) coolDown(s *stream.Session) {
	if d.heat.hot {
		d.heat.begin() // only the controller's word ends it now
		s.HeatersOff()
	}
}

func (d *Daemon) heatersAreOff() {
	state := d.pipeline.state()
	clear(state.NozzleC[:])
	state.BedC, state.ChamberC = 0, 0
	d.thermometer.NozzleTargetC, d.thermometer.BedTargetC = new(0.0), new(0.0)
	if d.heat.hot {
		d.Tell("heaters_off", "the heaters are off")
	}
	d.heat.disown()
}

// keepMarker makes the file follow the heaters, away from the motion path.
func (d *Daemon) keepMarker(hot bool) {
	changed := func(s *stream.Session) bool {
		if d.heat.ending && s.Phase() == stream.Ready && s.Quiet() {
			d.heat.disown()
		}
		return d.heat.hot != hot
	}
	for d.loop.Until(d.ctx, changed) == nil {
		hot = !hot
		d.storeMarker(hot)
	}
}

func (d *Daemon) storeMarker(hot bool) {
	if err := d.marker.store(hot); err != nil && (hot || !errors.Is(err, fs.ErrNotExist)) {
		d.Warn("cannot note the heaters' state, so a start after a crash may get it wrong: %v", err)
	}
}
