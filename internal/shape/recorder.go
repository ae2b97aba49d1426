package shape

import (
	"bufio"
	"io"
	"math"
	"strings"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/splice"
)

// Recorder writes the points of a job as a dry run passes them.
type Recorder struct {
	out     *bufio.Writer
	table   *edge.Table // nil for a print
	job     splice.Job  // of a print, for its labels and for where it goes on after a macro
	command uint32
	last    point
	trace   []geom.Point

	feature   string // the slicer's name for what is being printed
	isSupport bool   // by that name
}

// NewPrint returns the Recorder of a printer's job.
func NewPrint(w io.Writer, firmware *splice.Firmware) *Recorder {
	r := NewPattern(w, nil)
	r.job = firmware.Start()
	return r
}

// NewPattern returns the Recorder of a pattern on a table.
func NewPattern(w io.Writer, table *edge.Table) *Recorder {
	return &Recorder{out: bufio.NewWriterSize(w, 64<<10), table: table, last: point{x: float32(math.NaN())}}
}

// Add takes every line, comments too, with what was decided for it.
func (r *Recorder) Add(line *gcode.Line, d *planner.Decision) {
	if line.Code != gcode.Blank {
		r.command++
	}
	if r.table != nil {
		r.addStroke(d)
		return
	}
	effect := r.job.Run(line)
	if m := &r.job.State.Move; effect == gcode.Moved && m.Extrudes() && m.Known.Has(gcode.AxesXYZ) {
		r.addBead(m, d.Stretches)
	}
}

// Flush returns the first error of any write.
func (r *Recorder) Flush() error { return r.out.Flush() }

func (r *Recorder) addStroke(d *planner.Decision) {
	m := &d.State.Move
	if len(d.Stretches) == 0 || !m.Known.Has(gcode.AxesXY) {
		return
	}
	ink := Plain
	if kind := d.Stretches[0].Kind; kind == classify.Edge {
		ink = Edge
	} else if kind == classify.Outside {
		ink = Outside
	}
	r.put(flat(r.table.Ball(m.From)), Gap, 0)
	r.trace = r.table.AppendTrace(r.trace[:0], m)
	for _, to := range r.trace {
		r.put(flat(to), ink, 0)
	}
}

func flat(p geom.Point) geom.Point { return geom.Point{X: p.X, Y: p.Y} }

func (r *Recorder) addBead(m *gcode.Move, stretches []planner.Stretch) {
	const toleranceMM = 0.02
	r.put(m.From, Gap, 0)
	for point, s := range planner.Polyline(m, stretches, toleranceMM) {
		r.put(point, r.inkOf(s.Kind), s.Risk)
	}
}

func (r *Recorder) inkOf(kind classify.Kind) Ink {
	if feature := r.job.Tags.Feature(); feature != r.feature {
		r.feature, r.isSupport = feature, strings.Contains(strings.ToLower(feature), "support")
	}
	switch {
	case r.job.Block == splice.Waves:
		return Waves
	case r.job.Block == splice.Support || r.isSupport:
		return Support
	case kind.Hangs():
		return Overhang
	}
	return Plain
}

// put leaves out a gap that leads nowhere.
func (r *Recorder) put(at geom.Point, ink Ink, risk float64) {
	z := min(max(math.Round(at.Z/zStepMM), 0), math.MaxUint16)
	p := point{float32(at.X), float32(at.Y), uint16(z), ink, uint8(risk), r.command}
	if ink != Gap || p.x != r.last.x || p.y != r.last.y || p.z != r.last.z {
		r.last = p
		_, _ = r.out.Write(p.appendTo(r.out.AvailableBuffer())) // Flush reports it
	}
}
