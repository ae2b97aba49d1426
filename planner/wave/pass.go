package wave

import (
	"errors"
	"fmt"
	"io"
	"math"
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
	Filament *material.Filament // at the start of a job; the pass uses it up
	// CoolingMMS is the speed of the layer above waves, or 0 to leave the layers above as they are.
	CoolingMMS float64
}

// run is a Pass under way.
type run struct {
	*Pass
	file    *splice.File
	profile *splice.Profile // nil until a region needs it
	out     output
	result  *Result
	job     splice.TimedJob
	before  splice.TimedJob // the last line that could have started a layer
	support *support.FileMap
	nozzles [gcode.MaxTools]nozzle

	layer    layer
	chords   int // of the layer's beads
	zMM      float64
	raised   []flat // those of the layer's raised walls, if it has such walls
	hanging  strands
	overlong bool           // a part of the layer has been written out already
	taken    []*raster.Mask // by the waves of this layer so far
	scratch  scratch
}

// Run writes the file with waves in place of its flat overhangs, if it has any.
// Layers that have none, and do not lie just above some, keep every byte.
func (p *Pass) Run(w io.Writer, file *splice.File) (*Result, error) {
	run := &run{Pass: p, file: file, job: file.StartTimed(), support: support.NewFileMap(file.Relay), result: &Result{Regions: []Region{}}, zMM: math.Inf(-1)}
	run.out = output{w: w, file: file, change: &run.result.Change, cooler: newCooler(file.Firmware, p.CoolingMMS)}
	run.layer.start = run.job
	err := file.Each(func(lines *gcode.Reader) error { return run.take(&lines.Line) })
	if err == nil {
		err = run.endLayer(run.flats(run.support.End()))
	}
	if err == nil {
		err = run.out.end()
	}
	if errors.Is(err, errHasWaves) {
		return &Result{AlreadyWaved: true, Regions: []Region{}}, nil
	}
	return run.result, err
}

var errHasWaves = errors.New("the file has waves")

func (p *run) take(line *gcode.Line) error {
	if marksWaves(line) {
		return errHasWaves
	}
	// Any bead at another height may turn out to start a layer.
	if line.Has('E') && (line.Has('Z') || p.job.State.Position.Z != p.zMM) {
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
	var beads *beads
	waved := false
	for i := range regions {
		region := &regions[i]
		if err := p.file.Stopped(); err != nil {
			return err
		}
		if p.hanging.areWaves(region.Region) {
			if region.SpanMM >= sureWavesMM {
				return errHasWaves
			}
			continue
		}
		if beads == nil && region.Anchored && region.Kind != classify.Bridge {
			if err := p.begin(); err != nil {
				return err
			}
			beads = p.layer.beads()
		}
		report := p.treat(region, beads)
		p.result.add(report)
		waved = waved || report.Outcome == Waved
	}
	p.chords, p.hanging, p.overlong, p.taken, p.scratch = 0, p.hanging[:0], false, nil, scratch{}
	if !waved {
		return p.flush()
	}
	w, err := p.layer.splice(beads.all, p.profile, func(text []byte) error { return p.out.write(text, &p.layer.start.Job) })
	if err != nil {
		return err
	}
	p.layer.restart()
	return p.out.endLayer(w.Finish(&p.job))
}

// begin gets ready to plan waves, unless that has been done.
func (p *run) begin() (err error) {
	if p.profile != nil {
		return nil
	}
	if err := p.out.begin(); err != nil {
		return err
	}
	p.profile, err = p.file.Profile()
	return err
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
			f.footing, f.loose = p.support.Footing(r, siteBox(r)), p.support.IsLoose(r)
		}
		flats = append(flats, f)
	}
	return flats
}

func (p *run) treat(region *flat, beads *beads) Region {
	report := Region{ZMM: gcode.Round(region.ZMM, 4), Box: region.Box, SpanMM: region.SpanMM, AreaMM2: region.AreaMM2, Outcome: NeedsSupport, Line: p.out.lines + 1}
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
	if err := p.out.write(text, &p.layer.start.Job); err != nil {
		return err
	}
	return p.out.endLayer(lines, new(splice.Change))
}
