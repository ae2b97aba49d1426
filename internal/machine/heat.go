package machine

import (
	"iter"
	"math"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/status"
	"gproxy/stream"
)

// heatPhase is how far gproxy has come with switching the heaters off.
//
//	steady ─► coolingDue (no link) or askingCard ─► switchingOff ─► steady
type heatPhase uint8

const (
	steady heatPhase = iota
	coolingDue
	askingCard // whether the controller is printing by itself
	switchingOff
)

// targets are in °C, by the number of a heater's bit, with 0 for off or not known.
type targets [gcode.MaxTools + 3]float64

func (t *targets) of(heater gcode.Heaters) float64 {
	for i := range each(heater) {
		return t[i]
	}
	return 0
}

func (t *targets) set(heaters gcode.Heaters, targetC float64) {
	for i := range each(heaters) {
		t[i] = targetC
	}
}

// each yields the heaters of a set, with their places in targets.
func each(set gcode.Heaters) iter.Seq2[int, gcode.Heaters] {
	return func(yield func(int, gcode.Heaters) bool) {
		for i := range len(targets{}) {
			if heater := gcode.Heaters(1) << i; set&heater != 0 && !yield(i, heater) {
				return
			}
		}
	}
}

// heat says which heaters gproxy answers for. Commands and reports each add
// to them. Only a command that has run, or a target seen to fall, takes one away.
type heat struct {
	phase   heatPhase
	ours    gcode.Heaters // switched on through gproxy
	guessed gcode.Heaters // a macro or a bead suggests so, and no report has said otherwise
	known   gcode.Heaters // all that the firmware has
	targets targets
	tool    int

	reportedOn gcode.Heaters
	commanded  bool // something has been sent since the last report, so a new target is its doing
}

func (h *heat) allOff() bool { return h.targets == targets{} }

// lay takes a bead, whose heat a start macro may have hidden.
func (h *heat) lay() { h.guessed |= gcode.Nozzle(h.tool) &^ h.ours }

func (h *heat) started(l *gcode.Line) {
	traits := l.Traits()
	h.commanded = h.commanded || h.phase == steady && !traits.Has(gcode.Drains|gcode.HostPoll)
	if traits.Has(gcode.Macro) {
		h.guessed |= gcode.Nozzle(h.tool) | gcode.Bed
	}
	if heaters, targetC := l.Heating(h.tool); targetC != 0 {
		h.ours, h.known = h.ours|heaters, h.known|heaters
		if !math.IsNaN(targetC) {
			h.targets.set(heaters, targetC)
		}
	}
}

func (h *heat) finished(l *gcode.Line) {
	traits := l.Traits()
	if traits.Has(gcode.SelectsTool) && gcode.Nozzle(l.Code.Number()) != 0 {
		h.tool = l.Code.Number()
	}
	if heaters, targetC := l.Heating(h.tool); targetC == 0 {
		h.off(heaters)
	}
	if traits.Has(gcode.EndsPrint) {
		h.disown()
	}
}

func (h *heat) off(heaters gcode.Heaters) {
	h.ours, h.guessed = h.ours&^heaters, h.guessed&^heaters
	h.targets.set(heaters, 0)
}

// reported takes one heater of a report. In a job, whatever is on is the job's.
func (h *heat) reported(heater gcode.Heaters, targetC float64, inJob, inMacro bool) {
	wasOn := h.reportedOn&heater != 0
	h.known |= heater
	switch {
	case math.IsNaN(targetC):
	case targetC > 0:
		h.reportedOn |= heater
		if inJob || !wasOn && (h.commanded || inMacro) || h.guessed&heater != 0 {
			h.ours |= heater
		}
		h.targets.set(heater, targetC)
	case wasOn:
		h.reportedOn &^= heater
		h.off(heater)
	case !inMacro && !inJob:
		h.guessed &^= heater
	}
}

func (h *heat) disown() { h.ours, h.guessed = 0, 0 }

// release leaves on what a job that is done has left on, except a nozzle that it has printed with.
func (h *heat) release(printed bool) {
	if h.phase == steady {
		h.guessed = 0
		if printed {
			h.ours &= gcode.Nozzles
		} else {
			h.ours = 0
		}
	}
}

// interrupt takes the loss of the link, and so of any commands on their way.
func (h *heat) interrupt() {
	h.reportedOn = 0
	if h.phase != steady {
		h.phase = coolingDue
	}
}

func (h *heat) offCommands(d *dialect.Dialect) []string {
	if d.HeatersOff != "" {
		return []string{d.HeatersOff}
	}
	all, s := h.known|h.ours, newScript(gcode.NewState(d))
	s.heat(setNozzle, 0)
	s.heat(setBed, 0)
	if all&gcode.Chamber != 0 {
		s.heat(setChamber, 0)
	}
	if nozzles := all & gcode.Nozzles; nozzles > gcode.Nozzle(0) {
		for tool := range each(nozzles) {
			s.heatTool(tool, 0)
		}
	}
	return s.take()
}

func (h *heat) confirmOff(out *outbox) {
	h.phase = steady
	h.off(gcode.AllHeaters)
	out.tell(status.EventHeatersOff, "the heaters are off")
}

// leave is for a gproxy that cannot wait for a command that blocks.
func (h *heat) leave(out *outbox, d *dialect.Dialect, lastResort bool) {
	if h.phase == switchingOff || h.phase == askingCard && lastResort && !d.SharedConsole {
		commands := h.offCommands(d)
		out.order(func(s *stream.Session) { s.Leave(lastResort, commands...) })
	}
}
