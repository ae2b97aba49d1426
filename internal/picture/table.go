package picture

import (
	"fmt"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
)

// A pattern is kept as runs of a few points, about a pixel apart or more. Past
// mostRuns or mostMM, where the picture is a blot anyway, every other run is dropped.
const (
	pixelsAcross = 700
	runPoints    = 64
	mostRuns     = 16_000
	mostMM       = 2e6
)

// Pattern collects a sand table's path, in bounded memory.
type Pattern struct {
	table   *edge.Table
	pixelMM float64
	runs    []run
	open    run
	trace   []geom.Point

	lengthMM float64
	seen     uint64 // runs, kept or not
	keepOne  uint64 // in this many
}

type run struct {
	number   uint64
	edge     bool
	points   []geom.Point
	lengthMM float64
}

// NewPattern returns an empty pattern on a table.
func NewPattern(table *edge.Table) *Pattern {
	extent := table.Outline().Extent()
	size := extent.Size()
	return &Pattern{table: table, pixelMM: max(size.X, size.Y, 1) / pixelsAcross, keepOne: 1}
}

// Add draws a move between known places.
func (p *Pattern) Add(m *gcode.Move, kind classify.Kind) {
	at, edge := p.table.Ball(m.From), kind == classify.Edge
	p.trace = p.table.AppendTrace(p.trace[:0], m)
	for _, to := range p.trace {
		if n := len(p.open.points); n == 0 || n == runPoints || p.open.edge != edge || geom.Distance(p.open.points[n-1], at) > 1e-6 {
			p.closeRun()
			p.open = run{edge: edge, points: []geom.Point{at}}
		}
		if n := len(p.open.points); n > 1 && geom.Distance(at, p.open.points[n-2]) < p.pixelMM {
			p.open.points = p.open.points[:n-1]
		}
		p.open.points = append(p.open.points, to)
		p.open.lengthMM += geom.Distance(to, at)
		at = to
	}
}

func (p *Pattern) closeRun() {
	if len(p.open.points) == 0 {
		return
	}
	p.open.number = p.seen
	p.seen++
	p.keep(p.open)
	p.open = run{}
	for (len(p.runs) > mostRuns || p.lengthMM > mostMM) && len(p.runs) > 1 {
		all := p.runs
		p.runs, p.lengthMM, p.keepOne = nil, 0, 2*p.keepOne
		for _, r := range all {
			p.keep(r)
		}
	}
}

// keep chooses by a hash, since edge and drawing runs take turns.
func (p *Pattern) keep(r run) {
	const goldenRatio = 0x9e3779b97f4a7c15
	if (r.number*goldenRatio>>32)%p.keepOne == 0 {
		p.runs, p.lengthMM = append(p.runs, r), p.lengthMM+r.lengthMM
	}
}

// Panel returns the picture: drawing thin and dark, edge moves thick and orange.
func (p *Pattern) Panel(title, drawLabel, edgeLabel string) Panel {
	p.closeRun()
	if p.keepOne > 1 {
		title += fmt.Sprintf("\none stroke in %d is shown", p.keepOne)
	}
	panel := newPlan(title)
	padMM := p.pixelMM * pixelsAcross / 50
	panel.shown = p.table.Outline().Extent().Padded(padMM)
	panel.shown.Max.Y += 3 * padMM // room for the legend
	panel.legend = []key{{label: drawLabel, lineStyle: strokeStyle(false)}, {label: edgeLabel, lineStyle: strokeStyle(true)}}
	panel.content = p.draw
	return panel
}

func strokeStyle(edge bool) lineStyle {
	if edge {
		return lineStyle{colour: rgb(0xe65500), widthPx: 3.3}
	}
	return lineStyle{colour: rgb(0x1f3a5f), widthPx: 0.7}
}

func (p *Pattern) draw(plot *plot) {
	plot.addLine(p.table.Outline()...)
	plot.fill(rgb(0xf6eedc))
	for _, edge := range []bool{false, true} {
		for _, r := range p.runs {
			if r.edge == edge {
				plot.addLine(r.points...)
				plot.stroke(strokeStyle(edge))
			}
		}
	}
}
