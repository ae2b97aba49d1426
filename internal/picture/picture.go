// Package picture draws what analyze and calibrate found, as PNG or SVG.
package picture

import (
	"bufio"
	"fmt"
	"image"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"strings"

	"gproxy/geom"
	"gproxy/internal/atomicfile"
)

// The size of a picture's panels: one alone, or several side by side.
const (
	aloneSidePx = 960
	tiledSidePx = 576
	mostAcross  = 3
)

// A canvas is a PNG or an SVG. It counts in pixels from the top left of a panel.
// Its path is built by MoveTo and LineTo, and used up by stroke or fill.
type canvas interface {
	MoveTo(x, y float64)
	LineTo(x, y float64)
	stroke(style lineStyle)
	fill(colour color.Color)
	write(l label)
}

type lineStyle struct {
	colour  color.Color
	widthPx float64
	dashPx  float64 // 0 for a solid line
}

// label is one line of black text.
type label struct {
	text    string
	at      geom.Point // on its baseline
	anchor  anchor
	sizePx  float64
	upwards bool
}

// anchor says which part of a label stands at its point.
type anchor int

const (
	anchorStart anchor = iota
	anchorMiddle
	anchorEnd
)

// page is panels in rows.
type page struct {
	panels []Panel
	sidePx int
	across int
}

func (p page) size() image.Point {
	return image.Pt(p.across, max(1, (len(p.panels)+p.across-1)/p.across)).Mul(p.sidePx)
}

// Save writes the panels to a file, in the format that its name ends in.
func Save(path string, panels ...Panel) error {
	return atomicfile.Write(path, func(w io.Writer) error { return Write(w, filepath.Ext(path), panels...) })
}

// Write draws one or more panels in rows. The format is ".png" or ".svg".
func Write(w io.Writer, format string, panels ...Panel) error {
	p := page{panels, aloneSidePx, 1}
	if len(panels) > 1 {
		p.sidePx, p.across = tiledSidePx, min(mostAcross, int(math.Ceil(math.Sqrt(float64(len(panels))))))
	}
	buffered := bufio.NewWriter(w)
	switch strings.ToLower(format) {
	case ".png":
		if err := p.writePNG(buffered); err != nil {
			return err
		}
	case ".svg":
		p.writeSVG(buffered)
	default:
		return fmt.Errorf("a picture's name ends in %q, want .png or .svg", format)
	}
	return buffered.Flush()
}

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 0xff}
}
