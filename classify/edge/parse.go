package edge

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"gproxy/gcode"
	"gproxy/geom"
)

// Bounds on a shape, far beyond any table.
const (
	maxTableMM      = 100_000
	maxTableCorners = 256
)

// ShapeError says what ParseShape wants instead of the text that it was given.
type ShapeError struct{ Want string }

func (e ShapeError) Error() string { return "want " + e.Want }

var errShape = ShapeError{"WIDTHxHEIGHT, X0,Y0:X1,Y1, round:RADIUS, round:RADIUS@X,Y, oval:WIDTHxHEIGHT or polygon:X,Y:X,Y:X,Y, in mm"}

// ParseShape reads "500x500", "15,22.5:785,447.5", "round:250" (centred on
// 250,250), "round:250@0,0", "oval:800x400", "oval:800x400@0,0" or "polygon:0,0:400,0:200,350".
func ParseShape(text string) (Shape, error) {
	text = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(text)), "×", "x")
	if rest, ok := strings.CutPrefix(text, "round:"); ok {
		return parseCircle(rest)
	}
	if rest, ok := strings.CutPrefix(text, "oval:"); ok {
		return parseOval(rest)
	}
	if rest, ok := strings.CutPrefix(text, "polygon:"); ok {
		return parsePolygon(rest)
	}
	if width, height, ok := strings.Cut(text, "x"); ok {
		text = "0,0:" + width + "," + height
	}
	corners, ok := parsePoints(text)
	if !ok || len(corners) != 2 {
		return nil, errShape
	}
	box := Rectangle{corners[0], corners[1]}
	if !box.CanBeTable() {
		return nil, ShapeError{"a width and height above 0, with the lower left corner first"}
	}
	return box, nil
}

// Boundless is a table that no real pattern leaves, for passes that only measure.
var Boundless = Rectangle(geom.Box{}.Padded(maxTableMM))

// CanBeTable reports whether the rectangle has an area, and lies within Boundless.
func (r Rectangle) CanBeTable() bool {
	return r.Max.X-r.Min.X > roundingMM && r.Max.Y-r.Min.Y > roundingMM && Boundless.Holds(r.Min, r.Max, 0)
}

func parseCircle(text string) (Shape, error) {
	radius, centre, placed := strings.Cut(text, "@")
	if !placed {
		centre = radius + "," + radius
	}
	radiusMM, radiusOK := parseTableMM(radius)
	point, centreOK := ParsePoint(centre)
	switch {
	case !radiusOK || !centreOK:
		return nil, errShape
	case radiusMM < 1:
		return nil, ShapeError{"a radius of at least 1 mm"}
	}
	return Circle{point, radiusMM}, nil
}

func parseOval(text string) (Shape, error) {
	sizeText, centreText, placed := strings.Cut(text, "@")
	size, sizeOK := ParsePoint(strings.Replace(sizeText, "x", ",", 1))
	half := size.Scale(0.5)
	centre, centreOK := half, true
	if placed {
		centre, centreOK = ParsePoint(centreText)
	}
	switch {
	case !sizeOK || !centreOK:
		return nil, errShape
	case min(half.X, half.Y) < 1:
		return nil, ShapeError{"a width and height of at least 2 mm"}
	}
	return Oval{centre, half}, nil
}

func parsePolygon(text string) (Shape, error) {
	corners, ok := parsePoints(text)
	if !ok {
		return nil, errShape
	}
	if last := len(corners) - 1; last > 0 && corners[last] == corners[0] {
		corners = corners[:last]
	}
	if len(corners) < 3 || len(corners) > maxTableCorners {
		return nil, ShapeError{fmt.Sprintf("3 to %d corners, not %d", maxTableCorners, len(corners))}
	}
	if !corners.simple() {
		return nil, ShapeError{"the corners in order around the table, with no two sides crossing"}
	}
	return corners, nil
}

// simple reports whether the polygon has an area and no sides that cross.
func (g Polygon) simple() bool {
	turn := func(a, b, c geom.Point) float64 { return b.Sub(a).Cross(c.Sub(a)) }
	twiceArea := 0.0
	for i := range g {
		a, b := g.Side(i)
		twiceArea += turn(g[0], a, b)
		for j := range i {
			if c, d := g.Side(j); turn(a, b, c)*turn(a, b, d) < 0 && turn(c, d, a)*turn(c, d, b) < 0 {
				return false
			}
		}
	}
	return twiceArea != 0
}

func parsePoints(text string) (Polygon, bool) {
	var points Polygon
	for field := range strings.SplitSeq(text, ":") {
		point, ok := ParsePoint(field)
		if !ok {
			return nil, false
		}
		points = append(points, point)
	}
	return points, true
}

// ParsePoint reads "X,Y".
func ParsePoint(text string) (geom.Point, bool) {
	xText, yText, _ := strings.Cut(text, ",")
	x, xOK := parseTableMM(xText)
	y, yOK := parseTableMM(yText)
	return geom.Point{X: x, Y: y}, xOK && yOK
}

func parseTableMM(text string) (float64, bool) {
	mm, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return mm, err == nil && math.Abs(mm) <= maxTableMM
}

func formatTableMM(mm float64) string { return string(gcode.AppendNumber(nil, mm, 7)) }

// FormatPoint writes what ParsePoint reads.
func FormatPoint(p geom.Point) string { return formatTableMM(p.X) + "," + formatTableMM(p.Y) }

func (r Rectangle) String() string {
	if r.Min == (geom.Point{}) {
		return formatTableMM(r.Max.X) + "x" + formatTableMM(r.Max.Y)
	}
	return FormatPoint(r.Min) + ":" + FormatPoint(r.Max)
}

func (c Circle) String() string {
	text := "round:" + formatTableMM(c.RadiusMM)
	if c.Centre != (geom.Point{X: c.RadiusMM, Y: c.RadiusMM}) {
		text += "@" + FormatPoint(c.Centre)
	}
	return text
}

func (o Oval) String() string {
	text := "oval:" + formatTableMM(2*o.Half.X) + "x" + formatTableMM(2*o.Half.Y)
	if o.Centre != o.Half {
		text += "@" + FormatPoint(o.Centre)
	}
	return text
}

func (g Polygon) String() string {
	fields := []string{"polygon"}
	for _, corner := range g {
		fields = append(fields, FormatPoint(corner))
	}
	return strings.Join(fields, ":")
}
