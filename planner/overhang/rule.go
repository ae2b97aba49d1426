// Package overhang is the planner's rule for printers: it scores what hangs in the air, and gates its speed and fan.
package overhang

import (
	"cmp"
	"math"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/thermal"
)

// Support says what holds each move up, as a support.Map does.
type Support interface {
	Add(move *gcode.Move) *support.Step
	End() []support.Region
}

// Options set up a Rule.
type Options struct {
	Gates      GateSettings
	Filament   *material.Filament
	Weights    *thermal.Weights // nil for the default ones
	Support    Support          // nil for a map of its own
	Cooling    thermal.Cooling
	FilamentMM float64 // its diameter
	CellMM     float64 // of the heat field
	// Compare also runs the heat field for the motion as it came, for Region.Before.
	Compare bool
	// SpareAboveWaves keeps the hot-time gate off the supported moves of the layers that reheat waves.
	SpareAboveWaves bool
	// Inspect, if set, is given each region when its heat history is complete.
	// Its cells are laid as its own layer left them, and buried as they are now.
	Inspect func(r *Region, laid []thermal.MapCell, buried thermal.Map)
	// InspectLaid keeps the first of those, which on a full bed take more memory than all the rest.
	InspectLaid bool
}

// Rule is the planner.Rule for printers. It finds what hangs in the air, models its
// heat, and gates it. Its time is length over feed, whatever the firmware's limits.
type Rule struct {
	Options
	presumer gcode.Presumer
	pieces   []piece // of the move in hand
	job
}

// job is what starts afresh with each print.
type job struct {
	heat    *heatModel
	gates   gatekeeper
	budget  budget
	pace    pace
	waves   waves
	slicer  slicerHabits
	fan     fanHold
	regions regionBook
	news    news

	layer    int
	slowedMM float64
	ended    bool
}

// New returns the Rule for a printer.
func New(options Options) *Rule {
	r := &Rule{Options: options}
	if r.Support == nil {
		r.Support = support.NewMap()
	}
	r.Weights = cmp.Or(r.Weights, thermal.DefaultWeights())
	r.startJob()
	return r
}

func (r *Rule) startJob() {
	heat := newHeatModel(&r.Options)
	r.job = job{
		heat: heat, gates: gatekeeper{Options: &r.Options}, budget: newBudget(r.Gates.AddedShare),
		regions: regionBook{Options: &r.Options, heat: heat}, news: news{settings: &r.Gates},
	}
}

// Decide implements planner.Rule.
func (r *Rule) Decide(d *planner.Decision, line *gcode.Line) {
	s := d.State
	m := r.presumer.See(s, d.Effect, line)
	// Hosts poll between jobs, and the last one's figures stay until the next prints.
	if r.ended && m != nil && m.Extrudes() {
		r.startJob()
	}
	if reason := r.Filament.See(s, d.Effect, line); reason != "" {
		r.news.warnOnce(d, EventMaterialUnknown, reason+", so the material counts as unknown and the fan rises no higher than the job itself has set it; check --material")
	}
	switch {
	case m != nil:
		r.move(d, line, m)
	case d.Effect == gcode.Dwelled:
		r.budget.pass(s.DwellS)
		r.heat.travel(s, s.Position, s.Position, r.fan.level, s.DwellS)
		r.fan.idle(s.DwellS)
		d.Restore = r.fan.level == 0
	case planner.DrainsPlanner(line.Code):
		r.fan.drop()
		d.Restore = true // it may wait for minutes
	case d.Effect == gcode.Lost || s.SetsPartFan(line) || !s.FanKnown || planner.ExposesState(line):
		r.fan.drop()
	}
}

// EndJob implements planner.Rule. The job's figures stay until the next one prints.
func (r *Rule) EndJob(d *planner.Decision) {
	r.regions.endLayer()
	r.measure(d, r.Support.End())
	r.regions.nextLayer(0, math.Inf(1))
	r.Filament.EndJob()
	r.fan.drop()
	r.news.inForce, r.ended = 0, true
}

func (r *Rule) move(d *planner.Decision, line *gcode.Line, m *gcode.Move) {
	step := r.Support.Add(m)
	if step.Past != support.WithinLimits {
		r.news.passLimit(d, step.Past)
	}
	if step.NewLayer {
		r.layer++
		r.regions.endLayer()
	}
	r.measure(d, step.Regions)
	if step.NewLayer {
		r.regions.nextLayer(step.Layer, m.To.Z)
		r.heat.nextLayer(d.State, m.To.Z)
		r.news.nextLayer(m.To.Z)
		r.gates.nextLayer()
		r.budget.nextLayer()
	}
	switch kind := step.Stretches[0].Kind; {
	case kind == classify.Travel || kind == classify.Unknown:
		if kind == classify.Unknown && m.Extrudes() && step.Past == support.WithinLimits && r.layer > 1 {
			r.news.lostBead(d, m, &r.presumer)
		}
		r.leave(d, m)
		r.pass(d, m, kind)
	case len(step.Stretches) == 1 && !kind.Hangs() && r.pace.feedMMS == 0 && !r.heat.near(m):
		r.noteSupported(m)
		r.pace.facets.gapMM += m.LengthMM
		r.fan.follow(m)
		r.pass(d, m, kind)
	default:
		r.fan.follow(m)
		r.gate(d, line, m, step.Stretches)
	}
}

func (r *Rule) noteSupported(m *gcode.Move) {
	r.budget.noteSupported(m.FeedMMS)
	r.slicer.pathMMS = max(r.slicer.pathMMS, m.FeedMMS)
}

// leave takes a move that lays no bead, and so may end a path.
func (r *Rule) leave(d *planner.Decision, m *gcode.Move) {
	if m.LengthMM == 0 && m.EMM == 0 {
		return // it only sets the feed
	}
	r.pace, r.slicer.pathMMS = pace{}, 0
	r.gates.review()
	r.fan.travel(m, d.State.Dialect)
}

// pass decides the usual move, which has nothing to do with an overhang.
func (r *Rule) pass(d *planner.Decision, m *gcode.Move, kind classify.Kind) {
	s := d.State
	seconds := secondsAt(cmp.Or(m.LengthMM, math.Abs(m.EMM)), m.FeedMMS, s)
	r.budget.pass(seconds)
	fan := 0.0
	r.fan.idle(seconds)
	if r.fan.level != 0 {
		fan = min(r.fan.level, r.FanCeiling(s))
	}
	r.heat.travel(s, m.From, m.To, fan, seconds)
	d.Stretches = append(d.Stretches, planner.Stretch{})
	whole := &d.Stretches[len(d.Stretches)-1] // filled in place, which is several times quicker than a copy
	whole.End, whole.Kind, whole.Fan = 1, kind, fan
}

func (r *Rule) measure(d *planner.Decision, shapes []support.Region) {
	for i := range shapes {
		if region := r.regions.open(&shapes[i]); region != nil {
			r.news.alarm(d, region, &shapes[i])
		}
	}
}

// secondsAt returns how long a length takes at a feed, which may be unknown.
func secondsAt(lengthMM, feedMMS float64, s *gcode.State) float64 {
	if feedMMS == 0 {
		return lengthMM / planner.AssumedFeedMMS
	}
	return lengthMM / (feedMMS * s.FeedFactor)
}

// Layer returns the number of layers that the job has started.
func (r *Rule) Layer() int { return r.layer }

// Reasons returns the gates in force on the overhang being printed, with why each has closed.
func (r *Rule) Reasons() (planner.Gates, map[string]string) {
	reasons := map[string]string{}
	for i, name := range planner.GateNames {
		if r.news.inForce&(1<<i) != 0 {
			reasons[name] = r.news.reasons[i]
		}
	}
	return r.news.inForce, reasons
}

// Model describes the heat model as this job has run it.
func (r *Rule) Model() thermal.Settings { return r.heat.fields[asGated].Settings() }
