package picture

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/palette/moreland"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"gproxy/geom"
	"gproxy/planner/wave"
)

// Waves returns a plan of a waved region that has its Paths. Tracks are coloured in printing order, with a dot at each start.
func Waves(region *wave.Region) Panel {
	panel := NewPlan(fmt.Sprintf("Waves at Z %.2f: %d tracks, %.0f mm, %s order", region.ZMM, region.Tracks, region.LengthMM, region.Order))
	const padMM, legendShare = 2, 0.2
	box := region.Box
	panel.X.Min, panel.X.Max = box.Min.X-padMM, box.Max.X+padMM
	panel.Y.Min, panel.Y.Max = box.Min.Y-padMM, box.Max.Y+padMM+legendShare*max(box.Max.Y-box.Min.Y, box.Max.X-box.Min.X)
	panel.Add(wavePlan{region.Paths})
	key := func(label string, style draw.LineStyle) { panel.Legend.Add(label, &plotter.Line{LineStyle: style}) }
	key("layer below", belowStyle())
	key("first tracks", trackStyle(0))
	key("last tracks", trackStyle(1))
	key("outer wall, after them", wallStyle())
	if len(region.Paths.Pruned) > 0 {
		key("pruned: the slicer's paths", prunedStyle())
	}
	return panel
}

func belowStyle() draw.LineStyle { return draw.LineStyle{Color: color.Gray{Y: 0xc8}, Width: 3} }
func wallStyle() draw.LineStyle  { return draw.LineStyle{Color: color.Black, Width: 1.2} }
func prunedStyle() draw.LineStyle {
	return draw.LineStyle{Color: color.RGBA{R: 0xd0, G: 0x10, B: 0x10, A: 0xff}, Width: 0.6}
}

// trackStyle runs from dark blue through green to yellow as share goes from 0 to 1.
func trackStyle(share float64) draw.LineStyle {
	colours := moreland.Kindlmann()
	colours.SetMax(1)
	colour, _ := colours.At(0.15 + 0.7*share) // within the range that was just set
	return draw.LineStyle{Color: colour, Width: 1.2}
}

type wavePlan struct{ *wave.Paths }

// Plot implements plot.Plotter.
func (w wavePlan) Plot(c draw.Canvas, plt *plot.Plot) {
	stroke := func(style draw.LineStyle, lines ...[]geom.Point) {
		for _, line := range lines {
			c.StrokeLines(style, c.ClipLinesXY(onCanvas(&c, plt, line))...)
		}
	}
	stroke(belowStyle(), w.Below...)
	stroke(prunedStyle(), w.Pruned...)
	stroke(wallStyle(), w.Walls...)
	for i, track := range w.Tracks {
		style := trackStyle(float64(i) / float64(len(w.Tracks)))
		stroke(style, track)
		if i == 0 || w.Tracks[i-1][len(w.Tracks[i-1])-1] != track[0] {
			c.DrawGlyph(draw.GlyphStyle{Color: style.Color, Radius: 1.6, Shape: draw.CircleGlyph{}}, onCanvas(&c, plt, track[:1])[0])
		}
	}
}

// onCanvas returns where points of a plan are drawn.
func onCanvas(c *draw.Canvas, plt *plot.Plot, points []geom.Point) []vg.Point {
	x, y := plt.Transforms(c)
	placed := make([]vg.Point, len(points))
	for i, point := range points {
		placed[i] = vg.Point{X: x(point.X), Y: y(point.Y)}
	}
	return placed
}
