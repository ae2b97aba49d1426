// Package picture draws what analyze and calibrate found, as PNG or SVG.
package picture

import (
	"bufio"
	"fmt"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"

	"gproxy/internal/atomicfile"
)

// The size of a picture's panels: one alone, or several side by side.
const (
	aloneSide  = 10 * vg.Inch
	tiledSide  = 6 * vg.Inch
	mostAcross = 3
	margin     = vg.Length(10)
)

// Panel is one plot in a picture.
type Panel struct {
	*plot.Plot
	// ToScale widens one axis until a unit is as long on both.
	ToScale bool
}

// NewChart returns an empty panel in gproxy's style.
func NewChart(title, xLabel, yLabel string) Panel {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, xLabel, yLabel
	p.Title.Padding, p.Legend.Top, p.Legend.Padding = margin, true, margin/4
	p.X.Tick.Marker, p.Y.Tick.Marker = plot.TickerFunc(plainTicks), plot.TickerFunc(plainTicks)
	for _, f := range []*font.Font{
		&p.Title.TextStyle.Font, &p.Legend.TextStyle.Font,
		&p.X.Label.TextStyle.Font, &p.Y.Label.TextStyle.Font, &p.X.Tick.Label.Font, &p.Y.Tick.Label.Font,
	} {
		f.Variant = "Sans"
	}
	return Panel{Plot: p}
}

// plainTicks writes 250 where the library would write 250.00.
func plainTicks(least, most float64) []plot.Tick {
	ticks := plot.DefaultTicks{}.Ticks(least, most)
	for i, tick := range ticks {
		if value, err := strconv.ParseFloat(tick.Label, 64); err == nil {
			ticks[i].Label = strconv.FormatFloat(value, 'f', -1, 64)
		}
	}
	return ticks
}

// NewPlan returns an empty panel that shows a bed or a table from above, to scale.
func NewPlan(title string) Panel {
	panel := NewChart(title, "X, mm", "Y, mm")
	panel.ToScale = true
	return panel
}

// Save writes the panels to a file, in the format that its name ends in.
func Save(path string, panels ...Panel) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, filepath.Ext(path), panels...) })
}

// Write draws one or more panels in rows. The format is ".png" or ".svg".
func Write(w io.Writer, format string, panels ...Panel) error {
	side, across := aloneSide, 1
	if len(panels) > 1 {
		side, across = tiledSide, min(mostAcross, int(math.Ceil(math.Sqrt(float64(len(panels))))))
	}
	down := max(1, (len(panels)+across-1)/across)
	width, height := side*vg.Length(across), side*vg.Length(down)

	var canvas vg.CanvasWriterTo
	switch strings.ToLower(format) {
	case ".png":
		canvas = vgimg.PngCanvas{Canvas: vgimg.New(width, height)}
	case ".svg":
		canvas = vgsvg.New(width, height)
	default:
		return fmt.Errorf("a picture's name ends in %q, want .png or .svg", format)
	}
	page := draw.New(canvas)
	page.SetColor(color.White)
	page.Fill(page.Path())
	tiles := draw.Tiles{Cols: across, Rows: down}
	for i, panel := range panels {
		panel.draw(draw.Crop(tiles.At(page, i%across, i/across), margin, -margin, margin, -margin))
	}
	buffered := bufio.NewWriter(w)
	if _, err := canvas.WriteTo(buffered); err != nil {
		return err
	}
	return buffered.Flush()
}

func (p Panel) draw(c draw.Canvas) {
	if p.ToScale {
		// Twice, because wider ranges can bring wider tick labels.
		for range 2 {
			area := p.DataCanvas(c)
			size := area.Size()
			unitsPerPoint := max((p.X.Max-p.X.Min)/float64(size.X), (p.Y.Max-p.Y.Min)/float64(size.Y))
			widen(&p.X, unitsPerPoint*float64(size.X))
			widen(&p.Y, unitsPerPoint*float64(size.Y))
		}
	}
	p.Draw(c)
}

func widen(axis *plot.Axis, span float64) {
	middle := (axis.Min + axis.Max) / 2
	axis.Min, axis.Max = middle-span/2, middle+span/2
}
