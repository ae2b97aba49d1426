package picture

import (
	"bytes"
	"image"
	"image/png"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
)

func squarePattern() *Pattern {
	return NewPattern(&edge.Table{Shape: edge.Rectangle{Max: geom.Point{X: 400, Y: 100}}})
}

func TestEdgeMovesAreOrangeAndToScale(t *testing.T) {
	p := squarePattern()
	corners := p.table.Outline()
	for i := range corners {
		from, to := corners.Side(i)
		p.Add(&gcode.Move{From: from, To: to, Known: gcode.AxesXY}, classify.Edge)
	}
	panel := p.Panel("", "", "")
	panel.legend = nil
	var out bytes.Buffer
	if err := Write(&out, ".PNG", panel); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&out)
	if err != nil {
		t.Fatal(err)
	}
	var orange image.Rectangle
	for y := range img.Bounds().Dy() {
		for x := range img.Bounds().Dx() {
			if r, _, b, _ := img.At(x, y).RGBA(); r > 0xe000 && b < 0x2000 {
				orange = orange.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	if ratio := float64(orange.Dx()) / float64(orange.Dy()); !(ratio > 3.9 && ratio < 4.1) {
		t.Errorf("a 400 by 100 mm edge fills %v", orange)
	}
}

func TestAHugePatternIsThinnedAndSaysSo(t *testing.T) {
	p := squarePattern()
	for range 3 * mostRuns {
		p.Add(&gcode.Move{To: geom.Point{X: 1}, Known: gcode.AxesXY}, classify.Drawing)
	}
	if panel := p.Panel("big", "", ""); len(p.runs) > mostRuns || len(p.runs) < mostRuns/4 || !strings.Contains(panel.title, "one stroke in 4") {
		t.Errorf("%d runs under the title %q", len(p.runs), panel.title)
	}
}

func TestAMillionTinyMovesAreShownWhole(t *testing.T) {
	const moves, stepMM = 1_000_000, 0.0004
	p := squarePattern()
	for i := range moves {
		p.Add(&gcode.Move{From: geom.Point{X: float64(i) * stepMM}, To: geom.Point{X: float64(i+1) * stepMM}, Known: gcode.AxesXY}, classify.Drawing)
	}
	if panel := p.Panel("fine", "", ""); panel.title != "fine" || p.lengthMM < 399.9 || len(p.runs)*runPoints > 2*pixelsAcross {
		t.Errorf("%.0f mm in %d runs under the title %q", p.lengthMM, len(p.runs), panel.title)
	}
}

func TestAFileNameStaysTextInSVG(t *testing.T) {
	var out bytes.Buffer
	if err := Write(&out, ".svg", squarePattern().Panel("<b>&", "", "")); err != nil || !strings.Contains(out.String(), "&lt;b&gt;&amp;") {
		t.Errorf("%v in %s", err, &out)
	}
}
