package wave

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"gproxy/classify"
	"gproxy/classify/raster"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/planner/material"
	"gproxy/planner/overhang"
	"gproxy/planner/splice"
	"gproxy/thermal"
)

const (
	// leastSpanMM is the reach below which an overhang is the step of a slope, which walls carry.
	leastSpanMM = 1.5
	// maxLayerBytes bounds the text that is held. A full bed of fine infill has about 5 MB in a layer.
	maxLayerBytes = 16 << 20
	// maxLayerLines does the same for its beads, with arcs counted as their chords.
	maxLayerLines = 300_000
)

// Pass is the whole-file pass that adds waves.
type Pass struct {
	Settings
	Gates    overhang.GateSettings
	Firmware *splice.Firmware
	Survey   splice.LazyProfile
	Filament *material.Filament // at the start of a job; the pass uses it up
}

// run is a Pass under way.
type run struct {
	*Pass
	profile *splice.Profile // nil until a region needs it
	out     io.Writer
	lines   int // written
	result  Result
	job     splice.Job
	before  splice.Job // the last line with an E
	support *support.FileMap
	nozzles [gcode.MaxTools]nozzle

	layer    layer
	chords   int // of the layer's beads
	zMM      float64
	raised   []flat // those of the layer's raised walls, if it has such walls
	hanging  strands
	overlong bool           // a part of the layer has been written out already
	taken    []*raster.Mask // by the waves of this layer so far
}

// Run copies G-code from r to w with waves in place of its flat overhangs. Layers that have none keep every byte.
func (p *Pass) Run(w io.Writer, r io.Reader) (*Result, error) {
	run := &run{Pass: p, out: w, support: support.NewFileMap(), result: Result{Regions: []Region{}}}
	run.job = p.Firmware.Start()
	run.layer.start = run.job
	err := run.all(gcode.NewReader(r))
	if errors.Is(err, errHasWaves) {
		return &Result{AlreadyWaved: true, Regions: []Region{}}, nil
	}
	return &run.result, err
}

var errHasWaves = errors.New("the file has waves")

func (p *run) all(lines *gcode.Reader) error {
	for lines.Next() {
		if marksWaves(&lines.Line) {
			return errHasWaves
		}
		if err := p.take(&lines.Line); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	return p.endLayer(p.flats(p.support.End()))
}

func (p *run) take(line *gcode.Line) error {
	// Any bead may turn out to start a layer.
	if line.Has('E') {
		p.before = p.job
	}
	effect := p.job.Run(line)
	state := &p.job.State
	p.Filament.See(state, effect, line)
	if effect == gcode.Moved {
		step := p.support.Add(&state.Move)
		if step.NewLayer {
			if err := p.nextLayer(p.flats(step.Regions)); err != nil {
				return err
			}
		}
		if state.Move.Extrudes() && state.Move.Known.Has(gcode.AxesXYZ) {
			p.hanging.add(&state.Move, step.Stretches)
			p.chords += state.Move.Chords(gcode.ChordMM)
			p.nozzles[state.Tool] = nozzle{p.Filament.Material(), p.Filament.FanCeiling(), p.Filament.NozzleC(), max(state.ChamberC, thermal.RoomC)}
		}
	}
	p.layer.add(line.Raw)
	if len(p.layer.text) > maxLayerBytes || max(p.chords, len(p.hanging)) > maxLayerLines {
		p.overlong, p.chords, p.hanging = true, 0, p.hanging[:0]
		return p.flush()
	}
	return nil
}

// nextLayer ends the layer, unless all that has ended is its walls that are raised by half a layer.
// Those stay in the text, so that waves replace them with the rest.
func (p *run) nextLayer(regions []flat) error {
	const mostRaisedMM = 0.25
	_, zMM := p.support.Layer()
	dropMM := p.zMM - zMM
	p.zMM = zMM
	if dropMM > 0 && dropMM < mostRaisedMM && p.raised == nil {
		p.raised = append([]flat{}, regions...)
		return nil
	}
	err := p.endLayer(regions)
	p.layer.start = p.before
	return err
}

func (p *run) endLayer(regions []flat) error {
	for _, upper := range p.raised {
		if !slices.ContainsFunc(regions, func(r flat) bool { return r.Box.Overlaps(upper.Box) }) {
			regions = append(regions, upper)
		}
	}
	p.raised = nil
	var beads []bead
	waved := false
	for i := range regions {
		region := &regions[i]
		if p.hanging.areWaves(region.Region) {
			if region.SpanMM >= sureWavesMM {
				return errHasWaves
			}
			continue
		}
		if beads == nil && region.Anchored && region.Kind != classify.Bridge {
			var err error
			p.profile, err = p.Survey()
			if err != nil {
				return err
			}
			beads = p.layer.beads()
		}
		report := p.treat(region, beads)
		p.result.add(report)
		waved = waved || report.Outcome == Waved
	}
	p.chords, p.hanging, p.overlong, p.taken = 0, p.hanging[:0], false, nil
	if !waved {
		return p.flush()
	}
	w := p.layer.splice(beads, p.profile)
	lines, change := w.Finish(&p.job)
	p.result.Add(change, p.lines)
	p.layer.restart()
	return p.write(w.Text, lines)
}

// A flat is a region that is no slope, with what the support map knew of it as its layer ended.
type flat struct {
	*support.Region
	footing support.Footing
	loose   bool
}

func (p *run) flats(regions []support.Region) (flats []flat) {
	for i := range regions {
		r := &regions[i]
		if r.Anchored && (r.Kind == classify.Slope || r.SpanMM < leastSpanMM) {
			continue
		}
		f := flat{Region: r}
		if r.Anchored && r.Kind != classify.Bridge {
			f.footing, f.loose = p.support.Footing(r, r.Box.Padded(marginMM)), p.support.IsLoose(r)
		}
		flats = append(flats, f)
	}
	return flats
}

func (p *run) treat(region *flat, beads []bead) Region {
	report := Region{ZMM: gcode.Round(region.ZMM, 4), Box: region.Box, SpanMM: region.SpanMM, AreaMM2: region.AreaMM2, Outcome: NeedsSupport, Line: p.lines + 1}
	switch {
	case region.Kind == classify.Bridge:
		report.Outcome = Bridged
		return report
	case !region.Anchored:
		report.Reason = "it starts in mid-air"
		return report
	case p.overlong:
		report.Reason = fmt.Sprintf("its layer is past the limit of %d MiB or %d moves", maxLayerBytes>>20, maxLayerLines)
		return report
	}
	plan, err := p.planRegion(region, beads)
	if err != nil {
		report.Reason = err.Error()
		return report
	}
	report.Outcome, report.Waves = Waved, plan.describe()
	return report
}

func (p *run) flush() error {
	text, lines := p.layer.text, len(p.layer.ends)
	p.layer.restart()
	return p.write(text, lines)
}

func (p *run) write(text []byte, lines int) error {
	p.lines += lines
	_, err := p.out.Write(text)
	return err
}
