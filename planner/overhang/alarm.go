package overhang

import (
	"fmt"
	"slices"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/thermal"
)

// episodes keeps a gate that closes again and again on one overhang to one event.
type episodes struct {
	inForce planner.Gates
	zMM     [len(planner.GateNames)]float64 // where each last closed
	reasons [len(planner.GateNames)]string
	alarms  []alarm
}

// alarm is a place that has been reported, and is not reported again while the trouble goes on above it.
type alarm struct {
	kind string
	box  geom.Box
	zMM  float64
}

// maxAlarms bounds the alarms for one height. A plate of copies has one fault many times over.
const maxAlarms = 16

// note records that gates have closed, and returns those for which that starts an episode.
func (e *episodes) note(gates planner.Gates, zMM float64) (started planner.Gates) {
	for i := range planner.GateNames {
		if gates&(1<<i) != 0 {
			e.zMM[i] = zMM
		}
	}
	started = gates &^ e.inForce
	e.inForce |= gates
	return started
}

func (e *episodes) nextLayer(zMM float64) {
	for i := range planner.GateNames {
		if thermal.Buried(zMM, e.zMM[i]) {
			e.inForce &^= 1 << i
		}
	}
	e.alarms = slices.DeleteFunc(e.alarms, func(a alarm) bool { return thermal.Buried(zMM, a.zMM) })
}

// raise reports whether trouble in a region is news. Trouble that is within
// its release margin only keeps an earlier alarm alive.
func (e *episodes) raise(kind string, r *support.Region, over bool) bool {
	for i := range e.alarms {
		a := &e.alarms[i]
		if a.kind == kind && a.zMM != r.ZMM && a.box.Min.X <= r.Box.Max.X+1 && r.Box.Min.X <= a.box.Max.X+1 && a.box.Min.Y <= r.Box.Max.Y+1 && r.Box.Min.Y <= a.box.Max.Y+1 {
			a.box, a.zMM = r.Box, r.ZMM
			return false
		}
	}
	if !over || len(e.alarms) == maxAlarms {
		return false
	}
	e.alarms = append(e.alarms, alarm{kind, r.Box, r.ZMM})
	return true
}

// spanLimitMM returns the longest span that a kind of region is trusted with.
func (g *GateSettings) spanLimitMM(kind classify.Kind) float64 {
	switch kind {
	case classify.Bridge:
		return g.BridgeSpanMM
	case classify.Wave:
		return g.WaveSpanMM
	}
	return g.SpanMM
}

// remedy says what to do about a region that will not print as it is.
func (g *GateSettings) remedy(r *support.Region) string {
	switch {
	case !r.Anchored:
		return "it touches nothing, so it needs support"
	case r.Kind == classify.Bridge:
		return "add support under it"
	case r.SpanMM > g.WaveSpanMM || r.WaveMM > r.LengthMM/3:
		return "add support, or turn it into a bridge"
	}
	return "add support, turn it into a bridge, or rewrite the file with --waves"
}

// alarm runs the gates that a stream cannot cure on a measured region.
func (o *Rule) alarm(d *planner.Decision, r *Region, shape *support.Region) {
	report := func(gate planner.Gates, kind, trouble, advice string) {
		message := fmt.Sprintf("%s at Z %.4g, %s, %s: %s", r.Kind, r.ZMM, r.Place(), trouble, advice)
		o.tell(d, gate, planner.Event{Type: kind, Message: message, Alarm: true})
	}
	if limitMM := o.gates.spanLimitMM(r.Kind); r.SpanMM > release*limitMM {
		if r.SpanMM > limitMM {
			r.Gates |= planner.GateSpan
		}
		if o.episodes.raise("gate_span", shape, r.SpanMM > limitMM) {
			report(planner.GateSpan, "gate_span", fmt.Sprintf("reaches %.1f mm from support, against a limit of %g", r.SpanMM, limitMM), o.gates.remedy(shape))
		}
	}
	if limitMM := o.gates.NeckMM; r.NeckMM > 0 && r.Kind != classify.Bridge && release*r.NeckMM < limitMM {
		if r.NeckMM < limitMM {
			r.Gates |= planner.GateBranch
		}
		if o.episodes.raise("gate_branch", shape, r.NeckMM < limitMM) {
			report(planner.GateBranch, "gate_branch", fmt.Sprintf("hangs by a neck of %.1f mm at X %.1f Y %.1f, against a least width of %g", r.NeckMM, shape.Neck.X, shape.Neck.Y, limitMM),
				"widen the neck, or add support beyond it")
		}
	}
	if r.MidAir && o.episodes.raise("mid_air", shape, true) {
		report(0, "mid_air", fmt.Sprintf("has %.0f mm of strand laid in mid-air at X %.1f Y %.1f", shape.MidAirMM, shape.MidAirAt.X, shape.MidAirAt.Y), o.gates.remedy(shape))
	}
	o.episodes.note(r.Gates, r.ZMM)
}

// tell appends an event, and keeps its message as the reason for a gate, if it has one.
func (o *Rule) tell(d *planner.Decision, gate planner.Gates, event planner.Event) {
	d.Events = append(d.Events, event)
	for i := range planner.GateNames {
		if gate == 1<<i {
			o.episodes.reasons[i] = event.Message
		}
	}
}

// warnOnce appends a warning unless this job has had it.
func (o *Rule) warnOnce(d *planner.Decision, kind, message string) {
	if !slices.Contains(o.warned, message) {
		o.warned = append(o.warned, message)
		d.Events = append(d.Events, planner.Event{Type: kind, Message: message})
	}
}

// EventTooLarge is the type of the event for a print that no bed holds.
const EventTooLarge = "too_large"

func (o *Rule) reportLimit(d *planner.Decision, limit support.Limit) {
	if o.passed[limit] {
		return
	}
	o.passed[limit] = true
	event := planner.Event{Type: "warning", Message: "the print passes the limit of " + limit.String() + "; overhangs are not found there"}
	if limit == support.TooLarge {
		event.Type = EventTooLarge
	}
	d.Events = append(d.Events, event)
}

// announce gives the events for a gated stretch.
func (o *Rule) announce(d *planner.Decision, p *piece, stretch *planner.Stretch) {
	s := d.State
	if o.gates.budget.refused&planner.GateAnchor != 0 {
		o.warnOnce(d, "warning", "slowed moves now take all the time that --max-added-time allows, so some unsupported moves keep their speed")
	}
	if s.Move.FeedMMS == 0 {
		o.warnOnce(d, "warning", "an overhang keeps its speed, because the job has not stated a feed that could be restored after it")
	}
	started := o.episodes.note(stretch.Gates, s.Move.To.Z)
	if started == 0 {
		return
	}
	at := s.Move.At(p.from)
	for i, name := range planner.GateNames {
		if gate := planner.Gates(1 << i); started&gate != 0 {
			o.tell(d, gate, planner.Event{Type: "gate_" + name, Message: fmt.Sprintf("at X %.1f Y %.1f Z %.4g, %s", at.X, at.Y, at.Z, o.gates.reason(gate, p, stretch, s.Fan))})
		}
	}
	if !o.Filament.Named(s.Tool).Known() && o.Filament.FanCeiling() < 1 {
		o.warnOnce(d, "material_unknown", "the material is unknown, so the fan rises no higher than the job itself has set it; see --material")
	}
}
