package overhang

import (
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
)

const (
	// fanHoldS is how long the fan stays up between gated stretches. A fan takes about that long to run down.
	fanHoldS = 3
	// queuedS is about the most motion that a firmware has planned when a fan command overtakes it.
	queuedS = 2
	// drainingFanHoldS replaces fanHoldS where each change of fan stops the nozzle, which leaves a blob.
	drainingFanHoldS = 15
	// apartMM is how far from the gated paths a travel must end to be going to another object.
	apartMM = 1.5

	// Slicers hold the fan off near the bed, or ramp it, so that the part does not lift or the
	// heater fault. It is never raised up to rampedMM, nor up to heldOffMM where the job has it off.
	rampedMM, heldOffMM = 1.0, 2.0
)

// FanCeiling returns the most fan that may be asked for in a state, from 0 to 1.
func (r *Rule) FanCeiling(s *gcode.State) float64 {
	if zMM := s.Position.Z; !s.FanKnown || zMM <= rampedMM || zMM <= heldOffMM && s.Fan == 0 {
		return 0
	}
	return r.Filament.FanCeiling()
}

// fanHold keeps a raised fan up between gated stretches of one object, so that it does not chatter.
type fanHold struct {
	level, leftS float64
	path         geom.Box // round the path that is being laid
	gated        geom.Box // round those for which the fan was raised
	pathGated    bool
}

func (f *fanHold) raise(level float64, d *dialect.Dialect) {
	if f.level == 0 {
		f.gated = geom.EmptyBox()
	}
	f.level, f.leftS, f.pathGated = level, fanHoldFor(d), true
}

// fanHoldFor returns how long the fan stays up after a gated stretch.
func fanHoldFor(d *dialect.Dialect) (seconds float64) {
	switch {
	case d.FanDrains:
		return drainingFanHoldS
	case d.FanEarly:
		return fanHoldS + queuedS
	}
	return fanHoldS
}

// idle lets time pass with no gate asking for the fan.
func (f *fanHold) idle(seconds float64) {
	f.leftS -= seconds
	if f.leftS <= 0 {
		f.drop()
	}
}

func (f *fanHold) drop() { f.level, f.leftS = 0, 0 }

// follow takes a bead.
func (f *fanHold) follow(m *gcode.Move) { f.path.Grow(m.To) }

// travel ends a path, and lets the fan go if the nozzle leaves for somewhere else.
func (f *fanHold) travel(m *gcode.Move, d *dialect.Dialect) {
	if f.pathGated {
		f.gated.Join(f.path)
	}
	f.path, f.pathGated = geom.Box{Min: m.To, Max: m.To}, false
	if f.level == 0 || d.FanDrains || geom.Distance(m.From, m.To) <= apartMM {
		return
	}
	if near := f.gated.Padded(apartMM); !near.Contains(m.To.X, m.To.Y) {
		f.drop()
	}
}
