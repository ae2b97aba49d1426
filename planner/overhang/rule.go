// Package overhang is the planner's rule for printers: it scores what hangs in the air, and gates its speed and fan.
package overhang

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/spatial/r2"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/thermal"
)

// Options set up an Rule.
type Options struct {
	Gates      GateSettings
	Filament   *material.Filament
	Weights    *thermal.Weights // nil for the default ones
	FilamentMM float64          // its diameter
	CellMM     float64          // of the heat field
	// Compare also models the motion as it came, for Region.Before.
	Compare bool
	// SpareAboveWaves keeps the hot-time gate off the supported moves of the layers that reheat waves.
	SpareAboveWaves bool
	// Inspect, if set, is given each region when its heat history is complete.
	// The maps show it when its own layer ended and now, and either may be nil.
	Inspect func(r *Region, laid, buried *thermal.Map)
}

// Rule is the Rule for printers. It finds what hangs in the air, models its
// heat, and gates it. Its time is length over feed, whatever the firmware's limits.
type Rule struct {
	Options
	support *support.Map
	pieces  []piece
	height  heightWatch
	overhangJob
}

// overhangJob is what starts afresh with each job.
type overhangJob struct {
	gates    gatekeeper
	episodes episodes
	regions  regionBook
	warned   []string
	passed   [support.TooDense + 1]bool
	layer    int
	waveZMM  float64 // of the last waves that are spared, or 0
	inRun    bool    // the last move laid plastic
	ended    bool
}

// piece is a part of a move that the gates treat as one.
type piece struct {
	from, to   float64 // fractions of the move
	kind       classify.Kind
	distanceMM float64 // from support
	above      bool    // supported, and reheating an overhang below
}

// isWave goes by speed, since the tracks of a narrow ledge count as a slope.
func (p *piece) isWave(feedMMS float64) bool {
	return p.kind.Hangs() && feedMMS > 0 && feedMMS < support.WaveFeedMMS
}

const (
	// chordMM is how closely the heat source follows an arc.
	chordMM = 0.1
	// crumbMM is the shortest piece that is cut from a move at all. Support is no more exact than that.
	crumbMM = 0.2
	// sliverMM is the shortest piece that the hot-time gate cuts from a move.
	sliverMM = 2
)

// New returns the Rule for a printer.
func New(options Options) *Rule {
	o := &Rule{Options: options, support: support.NewMap()}
	o.Weights = cmp.Or(o.Weights, thermal.DefaultWeights())
	o.startJob()
	return o
}

func (o *Rule) startJob() {
	o.overhangJob = overhangJob{gates: gatekeeper{GateSettings: &o.Gates, filament: o.Filament}, regions: newRegionBook(&o.Options)}
}

// Decide implements Rule.
func (o *Rule) Decide(d *planner.Decision, line *gcode.Line) {
	// Hosts poll between jobs, and the last one's figures stay until the next prints.
	if o.ended && d.Effect == gcode.Moved && d.State.Move.Extrudes() {
		o.startJob()
	}
	if reason := o.Filament.See(d.State, d.Effect, line); reason != "" {
		o.warnOnce(d, "material_unknown", reason+", so the material counts as unknown and the fan rises no higher than the job itself has set it; check --material")
	}
	o.height.see(d, line)
	switch {
	case d.Effect == gcode.Moved:
		o.move(d, line)
	case d.Effect == gcode.Dwelled:
		o.gates.budget.freeS += d.State.DwellS
		o.regions.wait(d.State, o.gates.fanHeld, d.State.DwellS)
		if o.gates.idle(d.State.DwellS); o.gates.fanHeld == 0 {
			d.Restore = true
		}
	case planner.DrainsPlanner(line.Code):
		o.gates.dropFan()
		d.Restore = true // it may wait for minutes
	case d.Effect == gcode.Lost || d.State.SetsPartFan(line) || planner.ExposesState(line):
		o.gates.dropFan()
	}
}

// EndJob implements Rule. The job's figures stay until the next one prints.
func (o *Rule) EndJob(d *planner.Decision) {
	o.regions.endLayer()
	o.measure(d, o.support.End())
	o.regions.closeAll()
	o.Filament.EndJob()
	o.gates.dropFan()
	o.episodes.inForce, o.ended = 0, true
}

func (o *Rule) move(d *planner.Decision, line *gcode.Line) {
	s := d.State
	m := &s.Move
	step := o.support.Add(o.height.place(m))
	if step.Past != support.WithinLimits {
		o.reportLimit(d, step.Past)
	}
	if step.NewLayer {
		o.layer++
		o.regions.endLayer()
	}
	o.measure(d, step.Regions)
	if step.NewLayer {
		o.regions.nextLayer(m.To.Z)
		o.episodes.nextLayer(m.To.Z)
		o.gates.nextLayer()
	}
	first := step.Stretches[0].Kind
	lays := first != classify.Travel && first != classify.Unknown
	if lays && (!o.inRun || step.NewLayer) {
		o.gates.review(s)
	}
	if m.LengthMM > 0 { // not for a line that only sets the feed
		o.inRun = lays
	}
	if len(step.Stretches) == 1 && !first.Hangs() && (!lays || !o.regions.near(m)) {
		o.pass(d, first)
		return
	}
	o.cut(m, step.Stretches)
	o.gate(d, line)
}

// pass decides the usual move, which has nothing to do with an overhang.
func (o *Rule) pass(d *planner.Decision, kind classify.Kind) {
	s := d.State
	lengthMM := s.Move.LengthMM
	if lengthMM == 0 {
		lengthMM = math.Abs(s.Move.EMM)
	}
	seconds, fan := ownSeconds(lengthMM, s), 0.0
	o.gates.budget.freeS += seconds
	if o.gates.fanHeld != 0 {
		o.gates.idle(seconds)
		fan = min(o.gates.fanHeld, o.Filament.FanCeiling())
	}
	o.regions.wait(s, fan, seconds)
	d.Stretches = append(d.Stretches, planner.Stretch{End: 1, Kind: kind, Fan: fan})
}

// cut divides a move where its support changes and, for the hot-time gate, where it crosses an overhang below.
func (o *Rule) cut(m *gcode.Move, stretches []support.Stretch) {
	o.pieces = o.pieces[:0]
	from, crumb := 0.0, crumbMM/m.LengthMM
	for i, stretch := range stretches {
		p := piece{from: from, to: stretch.End, kind: stretch.Kind, distanceMM: stretch.DistanceMM}
		if i+1 < len(stretches) && p.to-from < crumb {
			continue
		}
		if 1-p.to < crumb {
			p.to = 1
		}
		if o.SpareAboveWaves && p.isWave(m.FeedMMS) {
			o.waveZMM = m.To.Z
		}
		spared := o.waveZMM != 0 && !thermal.Buried(m.To.Z, o.waveZMM)
		if from = p.to; p.kind == classify.Supported && bool(o.gates.hot) && !spared {
			o.cutAbove(m, p)
		} else {
			o.pieces = append(o.pieces, p)
		}
		if from == 1 {
			return
		}
	}
}

func (o *Rule) cutAbove(m *gcode.Move, p piece) {
	whole, field := p.to-p.from, o.regions.fields[asGated]
	from, to := m.At(p.from), m.At(p.to)
	if m.IsArc() { // it cannot be split, so its middle speaks for it
		from = m.At(p.from + whole/2)
		to = from
	}
	start, end := field.Over(plan(from), plan(to), to.Z)
	sliver := sliverMM / (whole * m.LengthMM)
	if end-start < min(sliver, 0.5) {
		o.pieces = append(o.pieces, p)
		return
	}
	above, rest := p, p
	above.above = true
	if start > sliver {
		p.to = p.from + start*whole
		above.from = p.to
		o.pieces = append(o.pieces, p)
	}
	if 1-end <= sliver {
		o.pieces = append(o.pieces, above)
		return
	}
	rest.from += end * whole
	above.to = rest.from
	o.pieces = append(o.pieces, above, rest)
}

// gate decides each piece, and lays it in the heat field as it will run.
func (o *Rule) gate(d *planner.Decision, line *gcode.Line) {
	s := d.State
	var all planner.Gates
	for i := range o.pieces {
		p := &o.pieces[i]
		d.Stretches = append(d.Stretches, planner.Stretch{End: p.to, Kind: p.kind, Gates: o.gates.gates(p, s.Move.FeedMMS)})
		all |= d.Stretches[i].Gates
	}
	whole := all != 0 && len(o.pieces) > 1 && !planner.CanSplit(s, line)
	for i := range o.pieces {
		p, stretch := &o.pieces[i], &d.Stretches[i]
		if whole {
			stretch.Gates = all
		}
		seconds := o.gates.act(stretch, (p.to-p.from)*s.Move.LengthMM, s)
		if p.kind.Hangs() {
			stretch.Risk = o.regions.forecast(p.distanceMM, o.Filament.Material())
		}
		if stretch.Gates != 0 && (!whole || p.above || p.kind.Hangs()) {
			o.announce(d, p, stretch)
		}
		o.lay(d, p, stretch, seconds)
	}
}

func (o *Rule) lay(d *planner.Decision, p *piece, stretch *planner.Stretch, seconds float64) {
	const leastMM2, mostMM2 = 0.002, 4 // beyond any nozzle; a wrong E must not upset the field
	s := d.State
	m := &s.Move
	lengthMM, fan := (p.to-p.from)*m.LengthMM, max(s.Fan, stretch.Fan)
	if lengthMM <= 0 {
		return
	}
	b := thermal.Bead{
		AreaMM2: min(max(m.EMM*math.Pi/4*o.FilamentMM*o.FilamentMM/m.LengthMM, leastMM2), mostMM2),
		NozzleC: o.Filament.NozzleC(), Polymer: &o.Filament.Material().Polymer, AnchorMM: p.distanceMM, Marks: uint8(stretch.Gates),
	}
	if p.kind.Hangs() {
		if b.Role = thermal.Overhang; p.kind == classify.Bridge {
			b.Role = thermal.Bridge
		}
		o.regions.noteLaid(o.Filament.Material(), m.To.Z, &b, lengthMM, seconds, fan)
	}
	chords := 1
	if m.IsArc() {
		const mostChords = 256
		chords = min(int(float64(m.Chords(chordMM))*(p.to-p.from))+1, mostChords)
	}
	share, from := 1/float64(chords), m.At(p.from)
	for i := 1; i <= chords; i++ {
		to := m.At(p.from + (p.to-p.from)*share*float64(i))
		b.From, b.To, b.ZMM, b.Seconds, from = plan(from), plan(to), to.Z, seconds*share, to
		met := o.regions.lay(s, &b, fan, ownSeconds(lengthMM*share, s))
		o.gates.sense(&b, met, lengthMM*share, fan)
	}
	if b.Role != thermal.Supported && o.regions.fields[asGated].Full() {
		o.warnOnce(d, "warning", "there is more overhang than the heat field holds, so the heat of some is not modelled; a larger --heat-cell holds more")
	}
}

func (o *Rule) measure(d *planner.Decision, shapes []support.Region) {
	for i := range shapes {
		o.alarm(d, o.regions.open(&shapes[i]), &shapes[i])
	}
}

func plan(p geom.Point) r2.Vec { return r2.Vec{X: p.X, Y: p.Y} }

// Layer returns the number of layers that the job has started.
func (o *Rule) Layer() int { return o.layer }

// Reasons returns the gates in force on the overhang being printed, with why each has closed.
func (o *Rule) Reasons() (planner.Gates, map[string]string) {
	reasons := map[string]string{}
	for i, name := range planner.GateNames {
		if o.episodes.inForce&(1<<i) != 0 {
			reasons[name] = o.episodes.reasons[i]
		}
	}
	return o.episodes.inForce, reasons
}
