package picture

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"

	"gproxy/classify"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/thermal"
)

const (
	mostSheets  = 4
	mostStrokes = 100_000 // in one layer
	mostCells   = 250_000 // likewise
)

// heatShades are ColorBrewer's YlOrRd.
var heatShades = [...]color.RGBA{rgb(0xffffb2), rgb(0xfed976), rgb(0xfeb24c), rgb(0xfd8d3c), rgb(0xfc4e2a), rgb(0xe31a1c), rgb(0xb10026)}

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
	cells   []heatCell
	cellMM  float64
	worst   overhang.Region
	status  string // of its risk
	gates   planner.Gates
	stepS   float64
}

type heatCell struct {
	at   [2]float32
	hotS float32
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

var heatStrokes = [...]key{
	{label: "supported", lineStyle: lineStyle{colour: color.Gray{Y: 0xb0}, widthPx: 0.7}},
	{label: "unsupported", lineStyle: lineStyle{colour: color.Gray{Y: 0x20}, widthPx: 0.55}},
	{label: "unsupported, slowed", lineStyle: lineStyle{colour: rgb(0x0050d0), widthPx: 0.8}},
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
			style = strokeHanging
			if stretch.FeedMMS != 0 {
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
func widen(p [2]float32) geom.Point  { return geom.Point{X: float64(p[0]), Y: float64(p[1])} }

// Add puts a region's heat map on its layer. Status says how far its risk is calibrated.
func (h *HeatSheets) Add(r *overhang.Region, status string, heat thermal.Map) {
	if len(h.recent) == 0 {
		return
	}
	sheet := slices.MinFunc(h.recent, func(a, b *heatSheet) int { return cmp.Compare(math.Abs(a.zMM-r.ZMM), math.Abs(b.zMM-r.ZMM)) })
	if sheet.number == 0 {
		h.count++
		sheet.number = h.count
	}
	sheet.addCells(heat)
	sheet.gates |= r.Gates
	if r.Risk >= sheet.worst.Risk {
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
		return nil
	}
	ungated := func(s *heatSheet) bool { return s.gates == 0 }
	if gated := slices.DeleteFunc(slices.Clone(h.chosen), ungated); len(gated) > 0 {
		h.chosen = gated
	}
	if h.count > len(h.chosen) {
		name += fmt.Sprintf(" (%d of %d layers with overhangs)", len(h.chosen), h.count)
	}
	slices.SortFunc(h.chosen, func(a, b *heatSheet) int { return cmp.Compare(a.number, b.number) })
	var hot []float32
	for _, sheet := range h.chosen {
		for _, cell := range sheet.cells {
			hot = append(hot, cell.hotS)
		}
	}
	slices.Sort(hot)
	stepS := 1.0
	if len(hot) > 0 {
		stepS = max(math.Ceil(float64(hot[len(hot)*98/100])/float64(len(heatShades))), 1)
	}
	panels := make([]Panel, len(h.chosen))
	for i, sheet := range h.chosen {
		sheet.stepS = stepS
		panels[i] = sheet.panel(name)
	}
	return panels
}

// addCells keeps the cells of a map that are overhang.
func (s *heatSheet) addCells(m thermal.Map) {
	s.cellMM = m.CellMM
	for cell := range m.Cells {
		if cell.Cover >= thermal.LeastCover && len(s.cells) < mostCells {
			s.cells = append(s.cells, heatCell{narrow(geom.Point{X: cell.X, Y: cell.Y}), float32(cell.HotS)})
		}
	}
}

// wrapped breaks a calibration status that is too long for one line.
func wrapped(status string) string { return strings.Replace(status, " (", "\n(", 1) }

func (s *heatSheet) panel(name string) Panel {
	r, status := &s.worst, wrapped(s.status)
	panel := newPlan(fmt.Sprintf("%s\nZ %.2f: %v, span %.1f mm\nmodelled risk %.0f, %s\ngates: %s",
		name, r.ZMM, r.Kind, r.SpanMM, r.Risk, status, cmp.Or(strings.Join(s.gates.Names(), ", "), "none")))
	extent := r.Box
	for _, cell := range s.cells {
		extent.Grow(widen(cell.at))
	}
	size := extent.Size()
	sideMM := max(size.X, size.Y, 10)
	// The margin shows what holds the overhang up, and leaves room for the legend.
	panel.shown = geom.NewBox(extent.Min.X-0.25*sideMM, extent.Min.Y-0.1*sideMM, extent.Max.X+0.25*sideMM, extent.Max.Y+0.6*sideMM)
	panel.content = s.draw
	panel.legend = []key{{label: "modelled time soft"}}
	for i, shade := range slices.Backward(heatShades[:]) {
		label := fmt.Sprintf("%g to %g s", float64(i)*s.stepS, float64(i+1)*s.stepS)
		if i == len(heatShades)-1 {
			label = fmt.Sprintf("over %g s", float64(i)*s.stepS)
		}
		panel.legend = append(panel.legend, key{label: label, lineStyle: lineStyle{colour: shade, widthPx: 12}})
	}
	panel.legend = append(panel.legend, heatStrokes[:]...)
	return panel
}

// draw makes one path of each colour, so that no seams show between cells.
func (s *heatSheet) draw(p *plot) {
	for shade, colour := range heatShades {
		for _, cell := range s.cells {
			if shade == min(int(float64(cell.hotS)/s.stepS), len(heatShades)-1) {
				at := widen(cell.at)
				p.addBox(geom.Box{Min: at, Max: at}.Padded(s.cellMM / 2))
			}
		}
		p.fill(colour)
	}
	for style, key := range heatStrokes {
		for _, stroke := range s.strokes {
			if int(stroke.style) == style {
				p.addLine(widen(stroke.from), widen(stroke.to))
			}
		}
		p.stroke(key.lineStyle)
	}
}
