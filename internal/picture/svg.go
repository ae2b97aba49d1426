package picture

import (
	"bufio"
	"encoding/xml"
	"fmt"
	"image/color"
)

func (p page) writeSVG(w *bufio.Writer) {
	fmt.Fprintf(w, `<svg xmlns="http://www.w3.org/2000/svg" width="%[1]d" height="%[2]d" viewBox="0 0 %[1]d %[2]d" `+
		`font-family="Liberation Sans, Arial, Helvetica, sans-serif" stroke-linejoin="round">`+"\n"+
		`<rect width="100%%" height="100%%" fill="white"/>`+"\n", p.size().X, p.size().Y)
	for i, panel := range p.panels {
		fmt.Fprintf(w, `<g transform="translate(%d %d)">`+"\n", i%p.across*p.sidePx, i/p.across*p.sidePx)
		panel.draw(&svgCanvas{w: w}, float64(p.sidePx))
		fmt.Fprintln(w, "</g>")
	}
	fmt.Fprintln(w, "</svg>")
}

type svgCanvas struct {
	w    *bufio.Writer // which keeps the first error
	path []byte
}

func (c *svgCanvas) MoveTo(x, y float64) { c.path = fmt.Appendf(c.path, "M%.2f %.2f", x, y) }
func (c *svgCanvas) LineTo(x, y float64) { c.path = fmt.Appendf(c.path, "L%.2f %.2f", x, y) }

func (c *svgCanvas) stroke(style lineStyle) {
	paint := fmt.Sprintf(`fill="none" stroke="%s" stroke-width="%g"`, hexColour(style.colour), style.widthPx)
	if style.dashPx > 0 {
		paint += fmt.Sprintf(` stroke-dasharray="%g"`, style.dashPx)
	}
	c.endPath(paint)
}

func (c *svgCanvas) fill(colour color.Color) { c.endPath(`fill="` + hexColour(colour) + `"`) }

func (c *svgCanvas) endPath(paint string) {
	if len(c.path) > 0 {
		fmt.Fprintf(c.w, `<path d="%s" %s/>`+"\n", c.path, paint)
	}
	c.path = c.path[:0]
}

func (c *svgCanvas) write(l label) {
	turn := ""
	if l.upwards {
		turn = " rotate(-90)"
	}
	fmt.Fprintf(c.w, `<text transform="translate(%.1f %.1f)%s" font-size="%g" text-anchor="%s">`,
		l.at.X, l.at.Y, turn, l.sizePx, [...]string{anchorStart: "start", anchorMiddle: "middle", anchorEnd: "end"}[l.anchor])
	_ = xml.EscapeText(c.w, []byte(l.text)) // Flush reports it
	fmt.Fprintln(c.w, "</text>")
}

func hexColour(colour color.Color) string {
	c := color.NRGBAModel.Convert(colour).(color.NRGBA)
	if c.A < 0xff {
		return fmt.Sprintf("rgba(%d,%d,%d,%.2f)", c.R, c.G, c.B, float64(c.A)/0xff)
	}
	return fmt.Sprintf("#%02x%02x%02x", c.R, c.G, c.B)
}
