package receipts

import (
	"math"
	"time"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/internal/optional"
	"gproxy/internal/status"
	"gproxy/planner"
	"gproxy/planner/overhang"
)

// Recorder collects one job's receipt on the motion path. It does no I/O, its
// memory is bounded, and it is not safe for concurrent use.
type Recorder struct {
	// These may be set at any time, and are empty when unknown.
	Job, Machine, Firmware string
	// Applied says whether the planner's changes reach the printer.
	Applied bool
	// Rule, if set, supplies the regions, the material and the risk.
	Rule *overhang.Rule

	id      string
	source  status.Source
	started time.Time
	savedAt time.Time
	lines   int64

	header                 header
	beads, overhang, waves laying
	heightMM, riseMM       float64
	changes                changeLog
	waved                  wavePass
	addedS                 float64
	unchanged              heights
	wasApplied             bool // at the last bead
}

// laying sums how some beads were laid.
type laying struct {
	lengthMM, filamentMM                          float64
	feedMMS, fan, nozzleC, bedC, chamberC, riseMM mean
}

type mean struct{ sum, weight float64 }

// NewRecorder starts the receipt of a job.
func NewRecorder(source status.Source, now time.Time) *Recorder {
	return &Recorder{id: newID(now), source: source, started: now, savedAt: now}
}

// Observe takes each line, after the planner has decided on it. A nil line is ignored.
func (r *Recorder) Observe(line *gcode.Line, d *planner.Decision) {
	if line == nil {
		return
	}
	r.lines++
	if d.Effect != gcode.Moved {
		r.header.read(line)
		return
	}
	move := &d.State.Move
	extrudes := move.Extrudes()
	if extrudes {
		if math.Abs(move.To.Z-r.heightMM) >= layerStepMM {
			r.heightMM, r.riseMM = move.To.Z, move.To.Z-r.heightMM
		}
		r.beads.add(d.State, 1, r.riseMM)
		if !r.Applied {
			r.unchanged = r.unchanged.add(move.To.Z, r.wasApplied)
		}
		r.wasApplied = r.Applied
	}
	start := 0.0
	for _, stretch := range d.Stretches {
		switch {
		case extrudes && stretch.Kind == classify.Wave:
			r.waves.add(d.State, stretch.End-start, r.riseMM)
		case extrudes && stretch.Kind.Hangs():
			r.overhang.add(d.State, stretch.End-start, r.riseMM)
		}
		if c, changed := newChange(d.State, start, stretch); changed {
			r.note(c)
		}
		start = stretch.End
	}
}

func (r *Recorder) note(c change) {
	c.line, c.applied = r.lines, r.Applied
	if r.Applied {
		r.addedS += c.addedS
	}
	r.changes.add(c)
}

// Due reports whether a running job should be saved again. A crash then loses
// at most half of a young job, and snapshotEvery of an older one.
func (r *Recorder) Due(now time.Time) bool {
	return now.Sub(r.savedAt) >= min(r.savedAt.Sub(r.started), snapshotEvery)
}

// Snapshot returns the receipt so far, which shares nothing with the Recorder.
func (r *Recorder) Snapshot(ended Ending, now time.Time) *Receipt {
	r.savedAt = now
	receipt := &Receipt{
		Version: Version, ID: r.id, Source: r.source, Machine: optional.UnlessZero(r.Machine), Firmware: optional.UnlessZero(r.Firmware),
		Started: r.started.Round(time.Millisecond), Updated: now.Round(time.Millisecond), Ended: ended, Lines: r.lines,
		Geometry:     Geometry{Model: r.header.model()},
		Slicer:       r.header.slicer(r.waves.lengthMM > 0),
		SecondsAdded: round(r.addedS), Changes: r.changes.list(),
	}
	if r.Job != "" {
		receipt.Job = new(fileName(r.Job))
	}
	// The receipt is about the overhangs, so their settings stand for the job's.
	laid := &r.beads
	for _, candidate := range []*laying{&r.overhang, &r.waves} {
		if candidate.lengthMM > 0 {
			laid = candidate
		}
	}
	laid.describe(receipt)
	receipt.Material.SlicedFor = optional.UnlessZero(r.header.settings[keyFilament])
	r.waved.describe(receipt)
	switch rule := r.Rule; {
	case rule == nil:
	case r.beads.lengthMM == 0: // the rule still holds the last job's figures
		receipt.addSetUp(rule.Filament.Material(), rule.Model())
	default:
		receipt.Add(Findings{rule.Regions(), rule.Filament.Material(), rule.Model(), rule.Weights, r.unchanged}, r.unchanged == nil)
	}
	return receipt
}

func (l *laying) add(state *gcode.State, share, riseMM float64) {
	lengthMM := state.Move.LengthMM * share
	l.lengthMM += lengthMM
	l.filamentMM += state.Move.EMM * share
	l.feedMMS.addIfSet(state.Move.FeedMMS, lengthMM)
	l.nozzleC.addIfSet(state.NozzleC[state.Tool], lengthMM)
	l.bedC.addIfSet(state.BedC, lengthMM)
	l.chamberC.addIfSet(state.ChamberC, lengthMM)
	if riseMM <= bedLevelMM {
		l.riseMM.addIfSet(riseMM, lengthMM)
	}
	if state.FanKnown {
		l.fan.sum, l.fan.weight = l.fan.sum+100*state.Fan*lengthMM, l.fan.weight+lengthMM
	}
}

func (l *laying) describe(r *Receipt) {
	r.Slicer.SpeedMMS, r.Slicer.FanPercent, r.Slicer.LayerHeightMM = l.feedMMS.value(), l.fan.value(), l.riseMM.value()
	r.Slicer.FilamentPerMM = mean{l.filamentMM, l.lengthMM}.value()
	r.Material.NozzleC, r.Material.BedC, r.Material.ChamberC = l.nozzleC.value(), l.bedC.value(), l.chamberC.value()
}

func (m *mean) addIfSet(value, weight float64) {
	if value > 0 {
		m.sum, m.weight = m.sum+value*weight, m.weight+weight
	}
}

func (m mean) value() *float64 {
	if m.weight == 0 {
		return nil
	}
	return new(round(m.sum / m.weight))
}
