package picture

import (
	"bytes"
	"encoding/xml"
	"image/color"
	"image/png"
	"slices"
	"testing"

	"gproxy/geom"
	"gproxy/internal/outlook"
)

func TestEachPanelOfAPageIsDrawnInItsPlace(t *testing.T) {
	var panels []Panel
	for i := range 8 {
		panels = append(panels, Panel{shown: geom.NewBox(0, 0, 1, 1), content: func(p *plot) {
			p.addBox(geom.NewBox(-99, -99, 99, 99))
			p.fill(color.Gray{Y: uint8(i)})
		}})
	}
	var out bytes.Buffer
	if err := Write(&out, ".png", panels...); err != nil {
		t.Fatal(err)
	}
	img, err := png.Decode(&out)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []uint8{0, 1, 2, 3, 4, 5, 6, 7, 0xff} {
		left, top := i%mostAcross*tiledSidePx, i/mostAcross*tiledSidePx
		middle, corner := img.At(left+tiledSidePx/2, top+tiledSidePx/2), img.At(left+2, top+2)
		if color.GrayModel.Convert(middle) != (color.Gray{Y: want}) || corner != rgb(0xffffff) {
			t.Errorf("panel %d is %v in the middle, and %v outside its axes", i, middle, corner)
		}
	}
}

func TestALineIsCutWhereItLeavesTheAxes(t *testing.T) {
	var c svgCanvas
	p := newPlot(&c, geom.NewBox(0, 0, 10, 10), geom.NewBox(0, 0, 10, 10))
	p.addLine(geom.Point{X: -5, Y: 1}, geom.Point{X: 5, Y: 1}, geom.Point{X: 5, Y: 20}, geom.Point{X: 7, Y: 20}, geom.Point{X: 7, Y: 8})
	if want := "M0.00 9.00L5.00 9.00L5.00 0.00M7.00 0.00L7.00 2.00"; string(c.path) != want {
		t.Errorf("%s, want %s", c.path, want)
	}
}

func TestTicksAreRoundNumbers(t *testing.T) {
	p := newPlot(nil, geom.NewBox(0, 0, 400, 400), geom.NewBox(-0.15, 0, 0.35, 0.1))
	var labels []string
	for _, tick := range p.ticks(p.shown.Min.X, p.shown.Max.X) {
		if tick.label != "" {
			labels = append(labels, tick.label)
		}
	}
	if want := []string{"-0.1", "0", "0.1", "0.2", "0.3"}; !slices.Equal(labels, want) {
		t.Errorf("%q, want %q", labels, want)
	}
}

func TestAnSVGIsWellFormedWhateverItsTitle(t *testing.T) {
	var out bytes.Buffer
	series := []Series{{Name: `"PLA" & <co>`, Points: []geom.Point{{X: 1, Y: 1}}}}
	if err := Write(&out, ".svg", Agreement("\x01\xff</svg>", "", "", 2, series), (&Sides{}).Panels("", &outlook.Outlook{}, "")[0]); err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal(out.Bytes(), new(struct{})); err != nil {
		t.Error(err)
	}
}
