package overhang

import (
	"fmt"
	"slices"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/thermal"
)

// The types of a printer's events, besides those of the gates.
const (
	EventMaterialUnknown planner.EventType = "material_unknown"
	EventMidAir          planner.EventType = "mid_air"
	EventTooLarge        planner.EventType = "too_large" // for any bed
)

// news decides what a person is told. A gate that closes again and again on one overhang gives one event.
type news struct {
	settings *GateSettings

	inForce planner.Gates
	zMM     [len(planner.GateNames)]float64 // where each last closed
	reasons [len(planner.GateNames)]string
	alarms  []alarm

	warned    []string
	lostZMM   float64 // of the last bead at an unknown place
	lostBeads int     // at that height
}

// note records that gates have closed, and returns those for which that starts an episode.
func (n *news) note(gates planner.Gates, zMM float64) (started planner.Gates) {
	for i := range planner.GateNames {
		if gates&(1<<i) != 0 {
			n.zMM[i] = zMM
		}
	}
	started = gates &^ n.inForce
	n.inForce |= gates
	return started
}

func (n *news) nextLayer(zMM float64) {
	for i := range planner.GateNames {
		if thermal.Buried(zMM, n.zMM[i]) {
			n.inForce &^= 1 << i
		}
	}
	n.alarms = slices.DeleteFunc(n.alarms, func(a alarm) bool { return thermal.Buried(zMM, a.zMM) })
}

// tell appends an event, and keeps its message as the reason for a gate, if it has one.
func (n *news) tell(d *planner.Decision, gate planner.Gates, event planner.Event) {
	d.Events = append(d.Events, event)
	for i := range planner.GateNames {
		if gate == 1<<i {
			n.reasons[i] = event.Message
		}
	}
}

// warnOnce appends a warning unless this job has had it.
func (n *news) warnOnce(d *planner.Decision, kind planner.EventType, message string) {
	n.tellOnce(d, planner.Event{Type: kind, Message: message})
}

func (n *news) tellOnce(d *planner.Decision, event planner.Event) {
	const mostWarnings = 64
	if len(n.warned) < mostWarnings && !slices.Contains(n.warned, event.Message) {
		n.warned = append(n.warned, event.Message)
		d.Events = append(d.Events, event)
	}
}

func (n *news) passLimit(d *planner.Decision, limit support.Limit) {
	cause := "the print passes the limit of " + limit.String()
	event := planner.Event{Type: planner.EventWarning, Message: cause + "; overhangs are not found there"}
	if limit == support.TooLarge {
		event.Type, event.Refusal = EventTooLarge, cause
	}
	n.tellOnce(d, event)
}

// lostBead warns once of a layer that is laid where the position is not known. A few beads are only a purge.
func (n *news) lostBead(d *planner.Decision, m *gcode.Move, p *gcode.Presumer) {
	const leastBeads = 4
	if m.To.Z != n.lostZMM {
		n.lostZMM, n.lostBeads = m.To.Z, 0
	}
	n.lostBeads++
	if n.lostBeads == leastBeads && m.To.Z > support.BedMM {
		d.Events = append(d.Events, planner.Event{Type: planner.EventWarning, Message: fmt.Sprintf(
			"the layer at about Z %.4g is not gated, because the position is not known after %s", m.To.Z, cause(p))})
	}
}

func (n *news) lostFeed(d *planner.Decision, p *gcode.Presumer) {
	n.warnOnce(d, planner.EventWarning, "an overhang keeps its speed, because the job has stated no feed to put back since "+cause(p))
}

func cause(p *gcode.Presumer) string {
	if p.Cause() == "" {
		return "the start"
	}
	return fmt.Sprintf("%.40q", p.Cause())
}

// announce gives the events for a piece that the gates have changed.
func (n *news) announce(d *planner.Decision, m *gcode.Move, p *piece, ran *planner.Stretch, g *gatekeeper) {
	started := n.note(p.gates, m.To.Z)
	for i := range planner.GateNames {
		if gate := planner.Gates(1 << i); started&gate != 0 {
			at := m.At(p.from)
			n.tell(d, gate, planner.Event{Type: gate.EventType(), Message: fmt.Sprintf(
				"at X %.1f Y %.1f Z %.4g, %s: %s", at.X, at.Y, at.Z, g.why(gate, p), describe(p, ran, d.State.Fan))})
		}
	}
}

// why says what has closed a gate.
func (g *gatekeeper) why(gate planner.Gates, p *piece) string {
	switch {
	case gate == planner.GateHotTime:
		return fmt.Sprintf("the overhang stays soft for a modelled %.1f s, against a limit of %g", g.hotS.value, g.Gates.HotS)
	case gate == planner.GateGradient:
		return fmt.Sprintf("the modelled gradient is %.0f K/mm, against a limit of %g", g.gradientKMM.value, g.Gates.GradientKMM)
	case p.OverAir < 1:
		return fmt.Sprintf("%s has %.0f%% of its bead over air", plainName(p.Kind), 100*p.OverAir)
	}
	return fmt.Sprintf("%s hangs %.1f mm from support", plainName(p.Kind), p.DistanceMM)
}

// describe says what is done to a piece, and what that does for its risk.
func describe(p *piece, ran *planner.Stretch, jobFan float64) (text string) {
	switch {
	case ran.FeedMMS != 0 && ran.Fan > jobFan:
		text = fmt.Sprintf("slowed to %g mm/s, with the fan at %.0f%%", ran.FeedMMS, 100*ran.Fan)
	case ran.FeedMMS != 0:
		text = fmt.Sprintf("slowed to %g mm/s", ran.FeedMMS)
	default:
		text = fmt.Sprintf("fan raised to %.0f%%", 100*ran.Fan)
	}
	if p.Kind.Hangs() {
		text += fmt.Sprintf(", for a modelled risk of %.0f in place of %.0f", ran.Risk, p.riskBefore)
	}
	return text
}
