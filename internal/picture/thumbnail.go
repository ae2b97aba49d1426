package picture

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"math"

	"gproxy/geom"
)

const (
	thumbnailPx = 320
	// A pixel darkens with each pixel's length of path in it, through this many shades.
	thumbnailShades = 8
)

// WriteThumbnail writes the pattern as a small PNG with a clear background, in a mid tone that suits light and dark pages.
// It paints pixels itself, since a page asks a Pi for many of these while it draws.
func (p *Pattern) WriteThumbnail(w io.Writer) error {
	p.closeRun()
	var shades color.Palette
	for shade := range thumbnailShades {
		shades = append(shades, color.NRGBA{R: 0x2f, G: 0x8f, B: 0xa3, A: uint8(0xff * shade / (thumbnailShades - 1))})
	}
	canvas := image.NewPaletted(image.Rect(0, 0, thumbnailPx, thumbnailPx), shades)
	outline := p.table.Outline()
	extent := outline.Extent()
	pxPerMM := (thumbnailPx - 4) / max(extent.Size().X, extent.Size().Y)
	trace := func(points []geom.Point) {
		for i := 1; i < len(points); i++ {
			line := geom.Segment{A: points[i-1], B: points[i]}
			dabs := math.Ceil(3 * pxPerMM * geom.Distance(line.A, line.B))
			for dab := 1.0; dab <= dabs; dab++ {
				at := line.At(dab / dabs).Sub(extent.Centre()).Scale(pxPerMM)
				x, y := int(thumbnailPx/2+at.X), int(thumbnailPx/2-at.Y)
				canvas.SetColorIndex(x, y, min(canvas.ColorIndexAt(x, y)+1, thumbnailShades-1))
			}
		}
	}
	trace(append(outline[:len(outline):len(outline)], outline[0]))
	for _, r := range p.runs {
		trace(r.points)
	}
	return png.Encode(w, canvas)
}
