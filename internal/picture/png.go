package picture

import (
	"image"
	"image/color"
	"image/png"
	"io"
	"math"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"git.sr.ht/~sbinet/gg"
	"golang.org/x/image/font"
	"golang.org/x/image/font/opentype"
)

func (p page) writePNG(w io.Writer) error {
	typeface, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return err
	}
	faces := map[float64]font.Face{}
	for _, sizePx := range []float64{textPx, smallTextPx} {
		faces[sizePx], err = opentype.NewFace(typeface, &opentype.FaceOptions{Size: sizePx, DPI: 72})
		if err != nil {
			return err
		}
	}
	pixels := image.NewRGBA(image.Rect(0, 0, p.size().X, p.sidePx))
	return png.Encode(w, &banded{page: p, pixels: pixels, canvas: pngCanvas{gg.NewContextForRGBA(pixels), faces}, top: -p.sidePx})
}

// banded is a page as an image that holds one row of panels at a time, and draws
// the next when the encoder comes to it. A whole page of 24 would take 32 MB.
type banded struct {
	page
	pixels *image.RGBA
	canvas pngCanvas
	top    int        // of the row in pixels
	pixel  color.RGBA // At returns its address, which spares an allocation for each pixel
}

func (b *banded) ColorModel() color.Model { return color.RGBAModel }
func (b *banded) Bounds() image.Rectangle { return image.Rectangle{Max: b.size()} }
func (b *banded) Opaque() bool            { return true }

func (b *banded) At(x, y int) color.Color {
	if y < b.top || y >= b.top+b.sidePx {
		b.drawRow(y / b.sidePx)
	}
	b.pixel = b.pixels.RGBAAt(x, y-b.top)
	return &b.pixel
}

func (b *banded) drawRow(row int) {
	b.top = row * b.sidePx
	b.canvas.SetColor(color.White)
	b.canvas.Clear()
	for column, panel := range b.panels[row*b.across : min((row+1)*b.across, len(b.panels))] {
		b.canvas.Identity()
		b.canvas.Translate(float64(column*b.sidePx), 0)
		panel.draw(b.canvas, float64(b.sidePx))
	}
}

type pngCanvas struct {
	*gg.Context
	faces map[float64]font.Face // by size in pixels
}

func (c pngCanvas) stroke(style lineStyle) {
	if style.dashPx > 0 {
		c.SetDash(style.dashPx)
		defer c.SetDash()
	}
	c.SetColor(style.colour)
	c.SetLineCapButt()
	c.SetLineWidth(style.widthPx)
	c.Stroke()
}

func (c pngCanvas) fill(colour color.Color) {
	c.SetColor(colour)
	c.Fill()
}

func (c pngCanvas) write(l label) {
	c.Push()
	defer c.Pop()
	x, y := math.Round(l.at.X), math.Round(l.at.Y) // between pixels, the glyphs would blur
	if l.upwards {
		c.RotateAbout(-math.Pi/2, x, y)
	}
	c.SetColor(color.Black)
	c.SetFontFace(c.faces[l.sizePx])
	c.DrawStringAnchored(l.text, x, y, float64(l.anchor)/2, 0)
}
