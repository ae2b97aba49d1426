package overhang

import (
	"cmp"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/thermal"
)

const (
	// crumbMM is the shortest piece that is cut from a move at all. Support is no more exact than that.
	crumbMM = 0.2
	// spillMM is how much of a move that cannot be split may always be slowed for the sake of the rest.
	spillMM = 3
)

// piece is a part of a move that is treated as one.
type piece struct {
	support.Stretch
	from, lengthMM float64 // its start is a fraction of the move, like End
	wave           bool    // see waves.claims
	action
}

// gate decides a move that hangs, lies on an overhang or follows one, and models it as it will run.
func (r *Rule) gate(d *planner.Decision, line *gcode.Line, m *gcode.Move, stretches []support.Stretch) {
	s := d.State
	r.pieces = appendPieces(r.pieces[:0], m, stretches)
	pieces := r.pieces
	for i := range pieces {
		r.choose(d, m, &pieces[i])
	}
	splits := planner.CanSplit(s, line)
	if !splits {
		spread(pieces, m)
	}
	for i := range pieces {
		whole := pieces[i]
		if whole.Kind == classify.Bridge && whole.feedMMS == 0 || whole.Loose {
			r.pace = pace{}
		}
		for p := whole; p.from < whole.End; p.from = p.End {
			leftMM := (whole.End - p.from) * m.LengthMM
			if splits {
				p.feedMMS, p.lengthMM = r.pace.next(whole.feedMMS, m.FeedMMS, leftMM)
			} else {
				p.feedMMS = r.pace.whole(whole.feedMMS, m.FeedMMS, m.LengthMM, i == 0)
			}
			p.End = whole.End
			if splits && p.lengthMM < leftMM {
				p.End = p.from + p.lengthMM/m.LengthMM
			}
			if p.feedMMS != 0 {
				r.budget.spendOnRamp(secondsAt(p.lengthMM, p.feedMMS, s) - secondsAt(p.lengthMM, cmp.Or(whole.feedMMS, m.FeedMMS), s))
			}
			r.run(d, m, &p)
		}
	}
}

// appendPieces appends a move's stretches, with each crumb joined to its neighbour.
func appendPieces(pieces []piece, m *gcode.Move, stretches []support.Stretch) []piece {
	from, crumb := 0.0, crumbMM/m.LengthMM
	for i, stretch := range stretches {
		if i+1 < len(stretches) && stretch.End-from < crumb {
			continue
		}
		if 1-stretch.End < crumb {
			stretch.End = 1
		}
		pieces = append(pieces, piece{Stretch: stretch, from: from, lengthMM: (stretch.End - from) * m.LengthMM})
		from = stretch.End
		if from == 1 {
			break
		}
	}
	return pieces
}

// choose has the gates act on a piece, as far as the cap on added time allows.
func (r *Rule) choose(d *planner.Decision, m *gcode.Move, p *piece) {
	s := d.State
	fanCeiling := r.FanCeiling(s)
	if !p.Kind.Hangs() {
		r.noteSupported(m)
		spared := r.SpareAboveWaves && r.waves.under(m.To.Z)
		if bool(r.gates.hot) && !spared && fanCeiling > s.Fan && r.heat.above(m, p) {
			p.action = action{gates: planner.GateHotTime, fan: fanCeiling}
		}
	} else {
		p.wave = r.waves.claims(m, p)
	}
	if p.Kind.Hangs() && !p.wave && !p.Loose && !r.slicer.leaves(m, p) {
		p.action = r.gates.act(p, r.heat.strand(p, asGated), r.heat.air(s, 0), fanCeiling, cmp.Or(m.FeedMMS, planner.AssumedFeedMMS), s.FeedFactor)
		// What has been slowed already, by its slicer or an earlier rewrite, is not slowed again for a rung or two.
		p.wanted = p.wanted && (m.FeedMMS >= r.slicer.pathMMS || m.FeedMMS > keepRatio*p.ceilingMMS)
	}
	switch {
	case p.ceilingMMS == 0:
		r.budget.pass(secondsAt(p.lengthMM, m.FeedMMS, s))
	case m.FeedMMS == 0:
		r.news.lostFeed(d, &r.presumer)
	default:
		allowedMMS := r.budget.allow(p.ceilingMMS, m.FeedMMS, p.lengthMM/s.FeedFactor, r.budget.startsRun(m.At(p.from), m.At(p.End)))
		if allowedMMS > p.ceilingMMS && p.wanted {
			r.news.warnOnce(d, planner.EventWarning, "slowing these overhangs in full would add time faster than --max-added-time allows, so they are slowed less")
		}
		if p.wanted && allowedMMS < worthShare*m.FeedMMS {
			p.feedMMS = allowedMMS
		}
	}
}

// spread gives one feed and fan to all of a move that cannot be split, such as an arc.
// It keeps its own feed where much more of it is supported than hangs.
func spread(pieces []piece, m *gcode.Move) {
	var feedMMS, fan, slowedMM float64
	for _, p := range pieces {
		fan = max(fan, p.fan)
		if p.feedMMS != 0 {
			feedMMS, slowedMM = min(cmp.Or(feedMMS, p.feedMMS), p.feedMMS), slowedMM+p.lengthMM
		}
	}
	if m.LengthMM-slowedMM > max(spillMM, slowedMM) {
		feedMMS = 0
	}
	for i := range pieces {
		pieces[i].feedMMS, pieces[i].fan = feedMMS, fan
	}
}

// run adds a piece to the decision, and lays it in the heat model.
func (r *Rule) run(d *planner.Decision, m *gcode.Move, p *piece) {
	s := d.State
	seconds := secondsAt(p.lengthMM, cmp.Or(p.feedMMS, m.FeedMMS), s)
	if p.fan != 0 {
		r.fan.raise(p.fan, s.Dialect)
	} else {
		r.fan.idle(seconds)
	}
	stretch := planner.Stretch{End: p.End, Kind: p.Kind, FeedMMS: p.feedMMS, Fan: min(r.fan.level, r.FanCeiling(s))}
	if p.feedMMS != 0 || p.fan != 0 {
		stretch.Gates = p.gates
	}
	if p.feedMMS != 0 {
		r.slowedMM += p.lengthMM
		stretch.Gates = cmp.Or(p.gates, r.pace.gates)
		r.pace.gates = stretch.Gates
	}
	role := thermal.Supported
	if p.Kind.Hangs() {
		role = thermal.Spared
		if p.Kind != classify.Bridge && p.riskBefore >= thermal.RoughRisk || p.wave {
			role = thermal.Overhang
		}
		stretch.Risk = r.regions.note(s, m, p, &stretch)
	}
	if stretch.Gates&p.gates != 0 {
		r.news.announce(d, m, p, &stretch, &r.gates)
	}
	if p.gates != 0 && !r.Filament.Named(s.Tool).Known() && s.Fan < 1 {
		r.news.warnOnce(d, EventMaterialUnknown, "the material is unknown, so the fan rises no higher than the job itself has set it; see --material")
	}
	r.gates.sense(role, p, r.heat.lay(s, m, p, role, stretch.Fan, seconds), r.Filament.NozzleC()-r.heat.air(s, 0).C)
	if role != thermal.Supported && r.heat.fields[asGated].Full() {
		r.news.warnOnce(d, planner.EventWarning, "there is more overhang than the heat field holds, so the heat of some is not modelled; a larger --heat-cell holds more")
	}
	d.Stretches = append(d.Stretches, stretch)
}
