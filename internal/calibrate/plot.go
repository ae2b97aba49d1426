package calibrate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"gproxy/internal/picture"
)

// ErrNoPicture says that there is nothing to plot.
var ErrNoPicture = errors.New("no picture: it needs a fit to measured deviations")

// Plot draws predicted against measured for each fit and hold-out, in the format that the path's ending names.
func (r *Result) Plot(path string) error {
	var panels []picture.Panel
	for _, d := range r.deviations() {
		byMaterial, materialErr := d.panel("Material", &d.Material)
		byGeometry, geometryErr := d.panel("Geometry", &d.Geometry)
		if err := cmp.Or(materialErr, geometryErr); err != nil {
			return err
		}
		panels = append(panels, byMaterial, byGeometry)
	}
	if panels == nil {
		return ErrNoPicture
	}
	return picture.Save(path, panels...)
}

func (d *DeviationFit) panel(name string, h *HoldOut) (picture.Panel, error) {
	p := picture.NewChart(fmt.Sprintf("%s held out: Spearman %v", name, h.Spearman), "predicted for "+d.of+", mm", "measured "+d.formula.Fit.Measure+", mm")
	p.Legend.Left = true
	perfect := plotter.NewFunction(func(x float64) float64 { return x })
	perfect.Dashes = plotutil.Dashes(1)
	p.Add(plotter.NewGrid(), perfect)

	materials, members := groups(d.samples, byMaterial)
	for m, material := range materials {
		var points plotter.XYs
		for _, i := range members[m] {
			points = append(points, plotter.XY{X: h.predictedMM[i], Y: *d.samples[i].MeasuredMM})
		}
		scatter, err := plotter.NewScatter(points)
		if err != nil {
			return p, err
		}
		scatter.GlyphStyle = draw.GlyphStyle{Color: plotutil.DarkColors[m%len(plotutil.DarkColors)], Shape: plotutil.Shape(m), Radius: vg.Points(3.5)}
		p.Add(scatter)
		p.Legend.Add(material, scatter)
	}
	topMM := 1.05 * slices.Max(slices.Concat(d.Material.predictedMM, d.Geometry.predictedMM, each(d.samples, measuredMM)))
	p.X.Min, p.Y.Min, p.X.Max, p.Y.Max = 0, 0, topMM, topMM
	return p, nil
}
