package picture

import (
	"image/color"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"gproxy/geom"
)

const (
	textPx, smallTextPx = 16, 13
	lineSpacing         = 1.15
	// Text is laid out by this mean width of a letter, in ems, since an SVG's reader chooses the font.
	letterEm         = 0.5
	marginPx, tickPx = 14, 8
)

var axisStyle = lineStyle{colour: color.Black, widthPx: 0.8}

// Panel is one plot in a picture.
type Panel struct {
	title, xLabel, yLabel string // the title may have several lines
	// shown is the least that is shown. One axis is widened until a unit is as long on both.
	shown      geom.Box
	legend     []key
	legendLeft bool
	content    func(p *plot)
}

// key is a line of a legend. One without a colour is a heading.
type key struct {
	label string
	lineStyle
	marker marker // drawn instead of a line, if it is set
}

// newPlan returns an empty panel that shows a bed or a table from above.
func newPlan(title string) Panel { return Panel{title: title, xLabel: "X, mm", yLabel: "Y, mm"} }

func (p Panel) draw(c canvas, sidePx float64) {
	const leftPx, bottomPx = 72, 60
	y := float64(marginPx)
	for line := range strings.SplitSeq(p.title, "\n") {
		y += lineSpacing * textPx
		sizePx := float64(textPx)
		if textWidthPx(line, sizePx) > sidePx {
			sizePx = smallTextPx
		}
		c.write(label{text: line, at: geom.Point{X: sidePx / 2, Y: y}, anchor: anchorMiddle, sizePx: sizePx})
	}
	if p.content == nil || p.shown.Min.X > p.shown.Max.X {
		return
	}
	area := geom.NewBox(leftPx, y+marginPx, sidePx-marginPx, sidePx-bottomPx)
	plot := newPlot(c, area, p.shown)
	p.content(plot)
	plot.drawAxes()
	c.write(label{text: p.xLabel, at: geom.Point{X: area.Centre().X, Y: sidePx - marginPx}, anchor: anchorMiddle, sizePx: textPx})
	c.write(label{text: p.yLabel, at: geom.Point{X: marginPx + textPx/2, Y: area.Centre().Y}, anchor: anchorMiddle, sizePx: textPx, upwards: true})
	p.drawLegend(c, area)
}

func textWidthPx(text string, sizePx float64) float64 {
	return float64(utf8.RuneCountInString(text)) * letterEm * sizePx
}

// drawLegend puts the keys in a top corner, on a veil that keeps them legible over a path.
func (p Panel) drawLegend(c canvas, area geom.Box) {
	const samplePx, gapPx, rowPx = 26, 5, 16
	widthPx := 0.0
	for _, k := range p.legend {
		widthPx = max(widthPx, textWidthPx(k.label, smallTextPx)+samplePx+gapPx)
	}
	left, sampleX, textX, side := area.Max.X-widthPx, area.Max.X-samplePx, area.Max.X-samplePx-gapPx, anchorEnd
	if p.legendLeft {
		left, sampleX, textX, side = area.Min.X, area.Min.X, area.Min.X+samplePx+gapPx, anchorStart
	}
	traceBox(c, geom.NewBox(left, area.Min.Y, left+widthPx, area.Min.Y+rowPx*float64(len(p.legend))))
	c.fill(color.NRGBA{R: 0xff, G: 0xff, B: 0xff, A: 0xc0})
	for i, k := range p.legend {
		y := area.Min.Y + rowPx*(float64(i)+0.5)
		c.write(label{text: k.label, at: geom.Point{X: textX, Y: y + smallTextPx/3}, anchor: side, sizePx: smallTextPx})
		switch {
		case k.marker != marker{}:
			k.marker.draw(c, geom.Point{X: sampleX + samplePx/2, Y: y}, k.colour)
		case k.colour != nil:
			c.MoveTo(sampleX, y)
			c.LineTo(sampleX+samplePx, y)
			c.stroke(k.lineStyle)
		}
	}
}

// drawAxes draws them just outside the area, to the left and below.
func (p *plot) drawAxes() {
	const apartPx = 5
	x, y := math.Floor(p.area.Min.X-apartPx)+0.5, math.Floor(p.area.Max.Y+apartPx)+0.5
	rule := func(fromX, fromY, toX, toY float64) {
		p.MoveTo(fromX, fromY)
		p.LineTo(toX, toY)
	}
	rule(p.area.Min.X, y, p.area.Max.X, y)
	rule(x, p.area.Min.Y, x, p.area.Max.Y)
	for _, t := range p.ticks(p.shown.Min.X, p.shown.Max.X) {
		at := p.place(geom.Point{X: t.value}).X
		rule(at, y, at, y+t.lengthPx())
		if t.label != "" {
			p.write(label{text: t.label, at: geom.Point{X: at, Y: y + tickPx + smallTextPx}, anchor: anchorMiddle, sizePx: smallTextPx})
		}
	}
	for _, t := range p.ticks(p.shown.Min.Y, p.shown.Max.Y) {
		at := p.place(geom.Point{Y: t.value}).Y
		rule(x, at, x-t.lengthPx(), at)
		if t.label != "" {
			p.write(label{text: t.label, at: geom.Point{X: x - tickPx - 3, Y: at + smallTextPx/3}, anchor: anchorEnd, sizePx: smallTextPx})
		}
	}
	p.stroke(axisStyle)
}

type tick struct {
	value float64
	label string // none on a minor tick
}

func (t tick) lengthPx() float64 {
	if t.label == "" {
		return tickPx / 2
	}
	return tickPx
}

// ticks labels the multiples of 1, 2 or 5 times a power of ten, with minor ticks between them.
func (p *plot) ticks(least, most float64) (ticks []tick) {
	const leastApartPx = 60
	leastStep := leastApartPx / p.pxPerUnit
	power := math.Pow(10, math.Floor(math.Log10(leastStep)))
	step, parts := 10*power, 5
	switch {
	case leastStep <= 2*power:
		step, parts = 2*power, 4
	case leastStep <= 5*power:
		step = 5 * power
	}
	minor := step / float64(parts)
	for i := int(math.Ceil(least / minor)); float64(i)*minor <= most; i++ {
		t := tick{value: float64(i) * minor}
		if i%parts == 0 {
			t.label = strconv.FormatFloat(t.value, 'f', -1, 32) // 32 bits hide the rounding of a product
		}
		ticks = append(ticks, t)
	}
	return ticks
}
