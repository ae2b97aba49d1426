package wave

import (
	"cmp"

	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

const (
	// The anchor gate trips when more than looseShare of the tracks start with less than leastHold.
	// A track that starts square to a wall has 0.4; one in a narrow arm or a sharp tip has less.
	leastHold, looseShare = 0.28, 0.1
	// moreOverlapMM is what the anchor gate adds when smart starts are not enough.
	moreOverlapMM = 0.1
	// leastGain is the improvement that is worth leaving the smart order.
	leastGain = 0.02
)

// steering plans a site's waves, and changes the plan where it trips a gate.
type steering struct {
	*site
	nozzle
	gates *overhang.GateSettings
	from  geom.Point
	fan   float64
}

// A draft is a front with its tracks in one order.
type draft struct {
	*front
	tracks []track
	policy
	strokes []stroke
	heat    thermal.Observables
}

// plan returns nil if no track can be laid.
func (s *steering) plan(settings Settings) *plan {
	d, ok := s.draft(settings, policy{order: cmp.Or(settings.Order, Smart)})
	if !ok {
		return nil
	}
	var tripped planner.Gates
	if s.gates.Anchor > 0 && d.startsLoosely() {
		tripped |= planner.GateAnchor
		d = s.anchor(d)
	}
	d.heat = s.model(d)
	hot, steep := d.heat.HotS > s.gates.HotS, d.heat.GradientKMM > s.gates.GradientKMM
	if hot {
		tripped |= planner.GateHotTime
	}
	if steep {
		tripped |= planner.GateGradient
	}
	if (hot || steep) && settings.Order == "" {
		d = s.coolest(d)
	}
	p := &plan{
		Settings: *d.Settings, strokes: d.strokes, walls: s.walls, unreached: d.unreached(), pruned: d.pruned(),
		below: s.footing, fan: s.fan, heat: d.heat, tripped: tripped, material: s.material,
	}
	p.Order = d.order
	if len(p.pruned) > 0 {
		p.tripped |= planner.GateBranch
	}
	return p
}

func (s *steering) draft(settings Settings, p policy) (draft, bool) {
	f := spread(s.site, &settings)
	if f == nil {
		return draft{}, false
	}
	d := s.reordered(draft{front: f, tracks: f.draw()}, p)
	return d, len(d.tracks) > 0
}

func (s *steering) reordered(d draft, p policy) draft {
	d.policy, d.strokes = p, order(d.tracks, d.front, d.Settings, p, s.from)
	return d
}

// looseStarts counts the tracks that begin with little to hold on to. A joined track hangs from the one before.
func (d draft) looseStarts() (count int) {
	for _, s := range d.strokes {
		if !s.joined && d.hold(s.First(), d.tracks[s.track].arrivalMM) < leastHold {
			count++
		}
	}
	return count
}

func (d draft) startsLoosely() bool {
	return float64(d.looseStarts()) > looseShare*float64(len(d.strokes))
}

// anchor tries smart starts, and then more overlap.
func (s *steering) anchor(d draft) draft {
	d = s.reordered(d, policy{d.order, true})
	settings := *d.Settings
	settings.OverlapMM = min(settings.OverlapMM+moreOverlapMM, settings.WidthMM/2)
	if settings.OverlapMM > d.OverlapMM && d.startsLoosely() {
		if tighter, ok := s.draft(settings, d.policy); ok {
			return tighter
		}
	}
	return d
}

// coolest tries the other orders, and returns the one that is least over the gates.
func (s *steering) coolest(first draft) draft {
	excess := func(d draft) float64 {
		return max(d.heat.HotS, s.gates.HotS) * max(d.heat.GradientKMM, s.gates.GradientKMM)
	}
	best, least := first, excess(first)*(1-leastGain)
	for _, other := range Orders() {
		if other == first.order {
			continue
		}
		d := s.reordered(first, policy{other, s.gates.Anchor > 0})
		d.heat = s.model(d)
		if excess(d) < least {
			best, least = d, excess(d)
		}
	}
	return best
}

// model lays a draft on the heat model.
func (s *steering) model(d draft) thermal.Observables {
	field := thermal.NewField(thermal.DefaultCellMM)
	field.SetAir(thermal.Air{C: s.airC, Fan: s.fan})
	bead := thermal.Bead{AreaMM2: d.volumeMM3PerMM(), NozzleC: s.nozzleC, Polymer: &s.material.Polymer, Role: thermal.Overhang}
	at := d.strokes[0].First()
	for _, stroke := range d.strokes {
		field.Wait(stroke.waitS)
		if !stroke.joined {
			field.Travel(at, stroke.First(), geom.Distance(at, stroke.First())/d.TravelMMS)
			at = stroke.First()
		}
		bead.AnchorMM = max(d.tracks[stroke.track].arrivalMM, 0)
		for _, to := range stroke.Path {
			bead.From, bead.To, bead.Seconds = at, to, geom.Distance(at, to)/d.SpeedMMS
			field.Lay(&bead)
			at = to
		}
	}
	field.Settle()
	return field.Observe()
}
