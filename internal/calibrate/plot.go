package calibrate

import (
	"errors"
	"fmt"
	"slices"

	"gproxy/geom"
	"gproxy/internal/picture"
)

// ErrNoPicture says that there is nothing to plot.
var ErrNoPicture = errors.New("no picture: it needs a fit to measured deviations")

// Plot draws predicted against measured for each fit and hold-out, in the format that the path's ending names.
func (r *Result) Plot(path string) error {
	var panels []picture.Panel
	for _, d := range r.deviations() {
		panels = append(panels, d.panel("Material", &d.Material), d.panel("Geometry", &d.Geometry))
	}
	if panels == nil {
		return ErrNoPicture
	}
	return picture.Save(path, panels...)
}

func (d *DeviationFit) panel(name string, h *HoldOut) picture.Panel {
	materials, members := groups(d.samples, byMaterial)
	series := make([]picture.Series, len(materials))
	for m, material := range materials {
		series[m].Name = material
		for _, i := range members[m] {
			series[m].Points = append(series[m].Points, geom.Point{X: h.predictedMM[i], Y: *d.samples[i].MeasuredMM})
		}
	}
	topMM := 1.05 * slices.Max(slices.Concat(d.Material.predictedMM, d.Geometry.predictedMM, each(d.samples, measuredMM)))
	return picture.Agreement(fmt.Sprintf("%s held out: Spearman %v", name, h.Spearman),
		"predicted for "+d.of+", mm", "measured "+d.formula.Fit.Measure+", mm", topMM, series)
}
