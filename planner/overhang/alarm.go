package overhang

import (
	"fmt"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/thermal"
)

// alarm is a place that has been reported, and is not reported again while the trouble goes on above it.
type alarm struct {
	kind planner.EventType
	box  geom.Box
	zMM  float64
}

// maxAlarms bounds the alarms for one height. A plate of copies has one fault many times over.
const maxAlarms = 16

// raise records trouble in a region, and reports whether it is news. Trouble that is within
// its release margin only keeps an earlier alarm alive.
func (n *news) raise(kind planner.EventType, r *support.Region, over bool) bool {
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

// suitsWaves reports whether waves are worth a try on a region that will not print as it is.
func (g *GateSettings) suitsWaves(r *support.Region) bool {
	return r.Anchored && r.Kind != classify.Bridge && r.SpanMM <= g.WaveSpanMM && r.WaveMM <= r.LengthMM/3
}

// alarm runs the gates that a stream cannot cure on a measured region, and notes its Trouble.
func (n *news) alarm(d *planner.Decision, r *Region, shape *support.Region) {
	// check takes a trouble that the region has, or is within the release margin of.
	check := func(trouble Trouble, has bool, gate planner.Gates, kind planner.EventType, detail string) {
		remedy := "it needs support"
		if trouble == ThinNeck {
			remedy = "it needs a wider neck, or support beyond it"
		} else if has && n.settings.suitsWaves(shape) {
			remedy, r.SuitsWaves = "it needs waves or support", true
		}
		if has {
			r.Gates, r.Trouble = r.Gates|gate, max(r.Trouble, trouble)
		}
		isNews := n.raise(kind, shape, has)
		if isNews {
			headline := Headline(thermal.VerdictOf(r.Risk, true), fmt.Sprintf("Z %.4g, %s", r.ZMM, r.Box.Place()))
			n.tell(d, gate, planner.Event{Type: kind, Message: fmt.Sprintf("%s: %s%s; %s", headline, r.Describe(trouble), detail, remedy), Alarm: true})
		}
	}
	if limitMM := n.settings.spanLimitMM(r.Kind); r.SpanMM > release*limitMM {
		check(LongSpan, r.SpanMM > limitMM, planner.GateSpan, planner.GateSpan.EventType(), fmt.Sprintf(", against a limit of %g", limitMM))
	}
	if limitMM := n.settings.NeckMM; r.NeckMM > 0 && r.Kind != classify.Bridge && release*r.NeckMM < limitMM {
		check(ThinNeck, r.NeckMM < limitMM, planner.GateBranch, planner.GateBranch.EventType(), fmt.Sprintf(" at X %.1f Y %.1f, against a least width of %g", shape.Neck.X, shape.Neck.Y, limitMM))
	}
	if r.MidAir && shape.Anchored {
		check(LooseStrands, true, 0, EventMidAir, fmt.Sprintf(", for %.0f mm at X %.1f Y %.1f", shape.MidAirMM, shape.MidAirAt.X, shape.MidAirAt.Y))
	} else if r.MidAir {
		check(Island, true, 0, EventMidAir, "")
	}
	n.note(r.Gates, r.ZMM)
}
