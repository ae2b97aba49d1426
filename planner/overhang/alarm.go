package overhang

import (
	"fmt"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/geom"
	"gproxy/planner"
)

// alarm is a place that has been reported, and is not reported again while the trouble goes on above it.
type alarm struct {
	kind string
	box  geom.Box
	zMM  float64
}

// maxAlarms bounds the alarms for one height. A plate of copies has one fault many times over.
const maxAlarms = 16

// raise reports whether trouble in a region is news. Trouble that is within
// its release margin only keeps an earlier alarm alive.
func (n *news) raise(kind string, r *support.Region, over bool) bool {
	for i := range n.alarms {
		a := &n.alarms[i]
		if a.kind == kind && a.zMM != r.ZMM && a.box.Overlaps(r.Box.Padded(1)) {
			a.box, a.zMM = r.Box, r.ZMM
			return false
		}
	}
	if !over || len(n.alarms) == maxAlarms {
		return false
	}
	n.alarms = append(n.alarms, alarm{kind, r.Box, r.ZMM})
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
func (n *news) alarm(d *planner.Decision, r *Region, shape *support.Region) {
	report := func(gate planner.Gates, kind, trouble, advice string) {
		message := fmt.Sprintf("%s at Z %.4g, %s, %s: %s", r.Kind, r.ZMM, r.Place(), trouble, advice)
		n.tell(d, gate, planner.Event{Type: kind, Message: message, Alarm: true})
	}
	if limitMM := n.settings.spanLimitMM(r.Kind); r.SpanMM > release*limitMM {
		if r.SpanMM > limitMM {
			r.Gates |= planner.GateSpan
		}
		if n.raise("gate_span", shape, r.SpanMM > limitMM) {
			report(planner.GateSpan, "gate_span", fmt.Sprintf("reaches %.1f mm from support, against a limit of %g", r.SpanMM, limitMM), n.settings.remedy(shape))
		}
	}
	if limitMM := n.settings.NeckMM; r.NeckMM > 0 && r.Kind != classify.Bridge && release*r.NeckMM < limitMM {
		if r.NeckMM < limitMM {
			r.Gates |= planner.GateBranch
		}
		if n.raise("gate_branch", shape, r.NeckMM < limitMM) {
			report(planner.GateBranch, "gate_branch", fmt.Sprintf("hangs by a neck of %.1f mm at X %.1f Y %.1f, against a least width of %g", r.NeckMM, shape.Neck.X, shape.Neck.Y, limitMM),
				"widen the neck, or add support beyond it")
		}
	}
	if r.MidAir && n.raise("mid_air", shape, true) {
		trouble := "starts in mid-air"
		if shape.Anchored {
			trouble = fmt.Sprintf("has %.0f mm of strand laid in mid-air at X %.1f Y %.1f", shape.MidAirMM, shape.MidAirAt.X, shape.MidAirAt.Y)
		}
		report(0, "mid_air", trouble, n.settings.remedy(shape))
	}
	n.note(r.Gates, r.ZMM)
}
