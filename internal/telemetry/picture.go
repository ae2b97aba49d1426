package telemetry

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"time"

	"gproxy/classify"
	"gproxy/geom"
	"gproxy/internal/status"
)

const (
	pictureInterval = 15 * time.Second
	pictureSidePx   = 640
	pictureMarginPx = 16
)

// picture decides when the job's picture is drawn again.
type picture struct {
	due    <-chan time.Time // nil while the picture is current
	drawn  time.Time
	status status.Status
	epoch  int64
	points int
}

// schedule notes that the path may have changed. A new status shows at once,
// so that a finished job is not left half drawn.
func (p *picture) schedule(now status.Status) {
	if now != p.status {
		p.status, p.drawn = now, time.Time{}
	}
	p.due = time.After(time.Until(p.drawn.Add(pictureInterval)))
}

// draw returns the live path as a PNG, or nil if there is nothing new to show.
func (p *picture) draw(machine status.Machine) []byte {
	p.due = nil
	if news := machine.Path(p.epoch, p.points); len(news.Points) == 0 {
		return nil
	}
	path := machine.Path(p.epoch, 0)
	p.epoch, p.points, p.drawn = path.Epoch, path.Next, time.Now()
	var out bytes.Buffer
	_ = png.Encode(&out, render(path)) // fails only if the writer does
	return out.Bytes()
}

// The palette's indices. Those from inkRisk up shade an overhang from no risk to the highest.
const (
	inkNone = iota
	inkOutline
	inkPlain
	inkEdge
	inkOutside
	inkRisk
	riskShades = 5
)

// palette has a clear background and mid tones, for light and dark dashboards alike.
func palette() color.Palette {
	rgb := func(hex uint32) color.Color { return color.RGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff} }
	return color.Palette{
		color.Transparent, rgb(0x8a8f98), rgb(0x2f8fa3), rgb(0xe8833a), rgb(0xe0434c),
		rgb(0x6fb344), rgb(0xc9b52b), rgb(0xeb962d), rgb(0xe96a35), rgb(0xe0434c),
	}
}

func ink(p status.Point) uint8 {
	switch p.Kind {
	case classify.Unknown, classify.Travel:
		return inkNone
	case classify.Drawing, classify.Supported:
		return inkPlain
	case classify.Edge:
		return inkEdge
	case classify.Outside:
		return inkOutside
	}
	return inkRisk + min(p.Risk/(100/riskShades), riskShades-1)
}

// render paints pixels itself: the path has up to 65,536 strokes, and this runs on a Pi beside a live job.
func render(path status.Path) *image.Paletted {
	canvas := image.NewPaletted(image.Rect(0, 0, pictureSidePx, pictureSidePx), palette())
	place := fit(path)
	for i, p := range path.Outline {
		stroke(canvas, place(p), place(path.Outline[(i+1)%len(path.Outline)]), inkOutline)
	}
	for i := 1; i < len(path.Points); i++ {
		if index := ink(path.Points[i]); index != inkNone {
			stroke(canvas, place(path.Points[i-1]), place(path.Points[i]), index)
		}
	}
	return canvas
}

// fit returns the mapping to pixels that centres the outline and all that is drawn.
func fit(path status.Path) func(status.Point) image.Point {
	box := geom.EmptyBox()
	include := func(p status.Point) { box.Grow(geom.Point{X: float64(p.X), Y: float64(p.Y)}) }
	for _, p := range path.Outline {
		include(p)
	}
	for i := 1; i < len(path.Points); i++ {
		if ink(path.Points[i]) != inkNone {
			include(path.Points[i-1])
			include(path.Points[i])
		}
	}
	size, centre := box.Size(), box.Centre()
	pxPerMM := (pictureSidePx - 2*pictureMarginPx) / max(size.X, size.Y, 1)
	pixel := func(fromCentreMM float64) int {
		// The clamp bounds a stroke's length whatever the coordinates are, NaN included.
		return min(max(int(pictureSidePx/2+fromCentreMM*pxPerMM), 0), pictureSidePx-2)
	}
	return func(p status.Point) image.Point {
		return image.Pt(pixel(float64(p.X)-centre.X), pixel(centre.Y-float64(p.Y)))
	}
}

// stroke draws a line two pixels wide.
func stroke(canvas *image.Paletted, from, to image.Point, index uint8) {
	d := to.Sub(from)
	steps := max(d.X, -d.X, d.Y, -d.Y, 1)
	for i := range steps + 1 {
		at := canvas.PixOffset(from.X+d.X*i/steps, from.Y+d.Y*i/steps)
		below := at + canvas.Stride
		canvas.Pix[at], canvas.Pix[at+1], canvas.Pix[below], canvas.Pix[below+1] = index, index, index, index
	}
}
