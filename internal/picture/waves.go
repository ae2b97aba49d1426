package picture

import (
	"fmt"
	"image/color"

	"gproxy/geom"
	"gproxy/planner/wave"
)

var (
	belowStyle  = lineStyle{colour: color.Gray{Y: 0xc8}, widthPx: 4}
	wallStyle   = lineStyle{colour: color.Black, widthPx: 1.6}
	prunedStyle = lineStyle{colour: rgb(0xd01010), widthPx: 0.8}
	// trackColours run from dark blue through green to yellow, and grow lighter all the way.
	trackColours = [...]color.RGBA{rgb(0x440184), rgb(0x31588e), rgb(0x1f918d), rgb(0x4ac16d), rgb(0xd8c81a)}
)

// Waves returns a plan of a waved region that has its Paths. Tracks are coloured in printing order, with a dot at each start.
func Waves(region *wave.Region) Panel {
	const padMM, legendShare = 2, 0.2
	panel := newPlan(fmt.Sprintf("Waves at Z %.2f: %d tracks, %.0f mm, %s order", region.ZMM, region.Tracks, region.LengthMM, region.Order))
	panel.shown = region.Box.Padded(padMM)
	panel.shown.Max.Y += legendShare * max(region.Box.Size().X, region.Box.Size().Y)
	panel.legend = []key{
		{label: "layer below", lineStyle: belowStyle},
		{label: "first tracks", lineStyle: trackStyle(0)},
		{label: "last tracks", lineStyle: trackStyle(1)},
		{label: "outer wall, after them", lineStyle: wallStyle},
	}
	if len(region.Paths.Pruned) > 0 {
		panel.legend = append(panel.legend, key{label: "pruned: the slicer's paths", lineStyle: prunedStyle})
	}
	panel.content = func(p *plot) { drawWaves(p, region.Paths) }
	return panel
}

// trackStyle runs through trackColours as share goes from 0 to 1.
func trackStyle(share float64) lineStyle {
	along := share * float64(len(trackColours)-1)
	i := min(int(along), len(trackColours)-2)
	mix := func(a, b uint8) uint8 { return uint8(float64(a) + (float64(b)-float64(a))*(along-float64(i))) }
	a, b := trackColours[i], trackColours[i+1]
	return lineStyle{colour: color.RGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 0xff}, widthPx: 1.6}
}

func drawWaves(p *plot, w *wave.Paths) {
	stroke := func(style lineStyle, lines ...[]geom.Point) {
		for _, line := range lines {
			p.addLine(line...)
		}
		p.stroke(style)
	}
	stroke(belowStyle, w.Below...)
	stroke(prunedStyle, w.Pruned...)
	stroke(wallStyle, w.Walls...)
	for i, track := range w.Tracks {
		style := trackStyle(float64(i) / float64(len(w.Tracks)))
		stroke(style, track)
		if i == 0 || w.Tracks[i-1][len(w.Tracks[i-1])-1] != track[0] {
			p.mark(marker{corners: roundCorners, radiusPx: 2.2}, track[0], style.colour)
		}
	}
}
