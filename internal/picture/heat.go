package picture

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/brewer"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"gproxy/classify"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

const (
	mostSheets  = 24
	mostStrokes = 100_000 // in one layer
	mostCells   = 250_000 // likewise
	heatShades  = 7
)

// HeatSheets collects the riskiest layers of a print, in bounded memory.
type HeatSheets struct {
	recent []*heatSheet // those that may still be given a region
	chosen []*heatSheet
	count  int // layers with a region
}

// heatSheet is one layer: its path, over the hot time of its overhangs.
type heatSheet struct {
	number  int
	zMM     float64
	strokes []heatStroke
	maps    []*thermal.Map
	cells   int
	worst   overhang.Region
	status  string // of its risk
	gates   planner.Gates
	shades  []color.Color
	stepS   float64
}

type heatStroke struct {
	from, to [2]float32
	style    uint8
}

// The styles of stroke, in the order that they are drawn.
const (
	strokeSupported = iota
	strokeHanging
	strokeSlowed
)

var heatStrokes = [...]struct {
	label string
	style draw.LineStyle
}{
	{"supported", draw.LineStyle{Color: color.Gray{Y: 0xb0}, Width: 0.5}},
	{"unsupported", draw.LineStyle{Color: color.Gray{Y: 0x20}, Width: 0.4}},
	{"unsupported, slowed", draw.LineStyle{Color: color.RGBA{G: 0x50, B: 0xd0, A: 0xff}, Width: 0.6}},
}

// Sketch takes each decision of the job, for the path.
func (h *HeatSheets) Sketch(d *planner.Decision) {
	const layerMM, chordMM = 0.04, 0.05
	m := &d.State.Move
	if len(d.Stretches) == 0 || d.Stretches[0].Kind < classify.Supported {
		return
	}
	if n := len(h.recent); n == 0 || math.Abs(h.recent[n-1].zMM-m.To.Z) >= layerMM {
		const mostRecent = 32
		h.recent = slices.DeleteFunc(h.recent[max(n-mostRecent, 0):], func(s *heatSheet) bool { return thermal.Buried(m.To.Z, s.zMM) })
		h.recent = append(h.recent, &heatSheet{zMM: m.To.Z})
	}
	sheet, start, chords := h.recent[len(h.recent)-1], 0.0, float64(m.Chords(chordMM))
	for _, stretch := range d.Stretches {
		style := uint8(strokeSupported)
		if stretch.Kind.Hangs() {
			if style = strokeHanging; stretch.FeedMMS != 0 {
				style = strokeSlowed
			}
		}
		for start < stretch.End && len(sheet.strokes) < mostStrokes {
			end := min(start+1/chords, stretch.End)
			sheet.strokes = append(sheet.strokes, heatStroke{narrow(m.At(start)), narrow(m.At(end)), style})
			start = end
		}
	}
}

func narrow(p geom.Point) [2]float32 { return [2]float32{float32(p.X), float32(p.Y)} }

// Add puts a region's heat map on its layer. Status says how far its risk is calibrated.
func (h *HeatSheets) Add(r *overhang.Region, status string, heat *thermal.Map) {
	if len(h.recent) == 0 {
		return
	}
	sheet := slices.MinFunc(h.recent, func(a, b *heatSheet) int { return cmp.Compare(math.Abs(a.zMM-r.ZMM), math.Abs(b.zMM-r.ZMM)) })
	if sheet.number == 0 {
		h.count++
		sheet.number = h.count
	}
	if columns, rows := heat.Dims(); sheet.cells < mostCells {
		sheet.maps, sheet.cells = append(sheet.maps, heat), sheet.cells+columns*rows
	}
	if sheet.gates |= r.Gates; r.Risk >= sheet.worst.Risk {
		sheet.worst, sheet.status = *r, status
	}
	if !slices.Contains(h.chosen, sheet) {
		h.chosen = append(h.chosen, sheet)
	}
	slices.SortStableFunc(h.chosen, func(a, b *heatSheet) int { return cmp.Compare(b.worst.Risk, a.worst.Risk) })
	h.chosen = h.chosen[:min(len(h.chosen), mostSheets)]
}

// Panels returns one for each layer, in the order of printing and on one scale.
func (h *HeatSheets) Panels(name string) []Panel {
	if len(h.chosen) == 0 {
		return []Panel{NewPlan(name + "\nNo overhangs")}
	}
	ungated := func(s *heatSheet) bool { return s.gates == 0 }
	if gated := slices.DeleteFunc(slices.Clone(h.chosen), ungated); len(gated) > 0 {
		h.chosen = gated
	}
	if h.count > len(h.chosen) {
		name += fmt.Sprintf(" (%d of %d layers with overhangs)", len(h.chosen), h.count)
	}
	slices.SortFunc(h.chosen, func(a, b *heatSheet) int { return cmp.Compare(a.number, b.number) })
	var hot []float64
	for _, sheet := range h.chosen {
		sheet.eachCell(func(_, _, _, hotS float64) { hot = append(hot, hotS) })
	}
	slices.Sort(hot)
	stepS := 1.0
	if len(hot) > 0 {
		stepS = max(math.Ceil(hot[len(hot)*98/100]/heatShades), 1)
	}
	shades, _ := brewer.GetPalette(brewer.TypeSequential, "YlOrRd", heatShades) // it has that palette
	panels := make([]Panel, len(h.chosen))
	for i, sheet := range h.chosen {
		sheet.shades, sheet.stepS = shades.Colors(), stepS
		panels[i] = sheet.panel(name)
	}
	return panels
}

func (s *heatSheet) eachCell(visit func(x, y, sideMM, hotS float64)) {
	for _, m := range s.maps {
		columns, rows := m.Dims()
		for row := range rows {
			for column := range columns {
				if m.Cover.At(row, column) >= thermal.LeastCover {
					visit(m.X(column), m.Y(row), m.CellMM, m.HotS.At(row, column))
				}
			}
		}
	}
}

func (s *heatSheet) panel(name string) Panel {
	r, status := &s.worst, strings.Replace(s.status, " (", "\n(", 1) // too long for one line
	panel := NewPlan(fmt.Sprintf("%s\nZ %.2f: %v, span %.1f mm\nmodelled risk %.0f, %s\ngates: %s",
		name, r.ZMM, r.Kind, r.SpanMM, r.Risk, status, cmp.Or(strings.Join(s.gates.Names(), ", "), "none")))
	extent := geom.EmptyBox()
	extent.Grow(geom.Point{X: r.Box.Min.X, Y: r.Box.Min.Y})
	extent.Grow(geom.Point{X: r.Box.Max.X, Y: r.Box.Max.Y})
	s.eachCell(func(x, y, _, _ float64) { extent.Grow(geom.Point{X: x, Y: y}) })
	size := extent.Max.Sub(extent.Min)
	sideMM := max(size.X, size.Y, 10)
	// The margin shows what holds the overhang up, and leaves room for the legend.
	panel.X.Min, panel.X.Max = extent.Min.X-0.25*sideMM, extent.Max.X+0.25*sideMM
	panel.Y.Min, panel.Y.Max = extent.Min.Y-0.1*sideMM, extent.Max.Y+0.6*sideMM
	panel.Add(s)
	panel.Legend.TextStyle.Font.Size = 9
	panel.Legend.Add("modelled time soft")
	for i, shade := range slices.Backward(s.shades) {
		label := fmt.Sprintf("%g to %g s", float64(i)*s.stepS, float64(i+1)*s.stepS)
		if i == heatShades-1 {
			label = fmt.Sprintf("over %g s", float64(i)*s.stepS)
		}
		panel.Legend.Add(label, &plotter.Polygon{Color: shade})
	}
	for _, stroke := range heatStrokes {
		panel.Legend.Add(stroke.label, &plotter.Line{LineStyle: stroke.style})
	}
	return panel
}

// Plot implements plot.Plotter.
func (s *heatSheet) Plot(c draw.Canvas, plt *plot.Plot) {
	toX, toY := plt.Transforms(&c)
	// One path for each colour: a canvas takes far longer over many small ones.
	var cells [heatShades]vg.Path
	s.eachCell(func(x, y, sideMM, hotS float64) {
		shade := min(int(hotS/s.stepS), heatShades-1)
		cells[shade] = append(cells[shade], vg.Rectangle{
			Min: vg.Point{X: toX(x - sideMM/2), Y: toY(y - sideMM/2)}, Max: vg.Point{X: toX(x + sideMM/2), Y: toY(y + sideMM/2)},
		}.Path()...)
	})
	for shade, path := range cells {
		c.SetColor(s.shades[shade])
		c.Fill(path)
	}
	var paths [len(heatStrokes)]vg.Path
	for _, stroke := range s.strokes {
		place := func(p [2]float32) vg.Point { return vg.Point{X: toX(float64(p[0])), Y: toY(float64(p[1]))} }
		for _, line := range c.ClipLinesXY([]vg.Point{place(stroke.from), place(stroke.to)}) {
			paths[stroke.style].Move(line[0])
			paths[stroke.style].Line(line[len(line)-1])
		}
	}
	for style, path := range paths {
		c.SetLineStyle(heatStrokes[style].style)
		c.Stroke(path)
	}
}
