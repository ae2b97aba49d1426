package picture

import (
	"image/color"

	"gproxy/geom"
)

// Series is points of one kind.
type Series struct {
	Name   string
	Points []geom.Point
}

// Okabe and Ito's colours, which the colour-blind can tell apart, and a number of markers that has no factor in common with theirs.
var (
	seriesColours = [...]color.RGBA{rgb(0xd55e00), rgb(0x009e73), rgb(0x0072b2), rgb(0xe69f00), rgb(0xcc79a7), rgb(0x56b4e9), rgb(0)}
	seriesMarkers = [...]marker{{roundCorners, 4.5, true}, {4, 5.5, true}, {3, 6, true}, {roundCorners, 4, false}, {4, 5, false}, {3, 5.5, false}}
)

// Agreement plots measured values against predicted ones, from 0 to most, with the line on which they would be equal.
func Agreement(title, xLabel, yLabel string, most float64, series []Series) Panel {
	panel := Panel{title: title, xLabel: xLabel, yLabel: yLabel, shown: geom.NewBox(0, 0, most, most), legendLeft: true}
	for i, s := range series {
		panel.legend = append(panel.legend, key{s.Name, lineStyle{colour: seriesColours[i%len(seriesColours)]}, seriesMarkers[i%len(seriesMarkers)]})
	}
	panel.content = func(p *plot) {
		for _, t := range p.ticks(0, most) {
			if t.label != "" {
				p.addLine(geom.Point{X: t.value}, geom.Point{X: t.value, Y: most})
				p.addLine(geom.Point{Y: t.value}, geom.Point{X: most, Y: t.value})
			}
		}
		p.stroke(lineStyle{colour: color.Gray{Y: 0xc8}, widthPx: 0.7})
		p.addLine(geom.Point{}, geom.Point{X: most, Y: most})
		p.stroke(lineStyle{colour: color.Black, widthPx: 1.2, dashPx: 6})
		for i, s := range series {
			for _, point := range s.Points {
				p.mark(panel.legend[i].marker, point, panel.legend[i].colour)
			}
		}
	}
	return panel
}
