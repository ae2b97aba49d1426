package wave_test

import toy "gproxy/internal/testkit/slicer"

const lineMM = 0.45

type outline = toy.Outline

var box, blob, polygon = toy.Box, toy.Blob, toy.Polygon

type hole struct {
	centre   xy
	radiusMM float64
}

// A part is a plate with holes, on columns. Its underside is printed at plateZ.
type part struct {
	columns []outline
	plate   outline
	holes   []hole
}

const plateZ = 1.2

func cantilever(lengthMM, widthMM float64) part {
	return part{columns: []outline{box(50, 50, 6, widthMM)}, plate: box(50, 50, 6+lengthMM, widthMM)}
}

type slicer toy.Slicer

func (s slicer) slice(parts ...part) string {
	const underMM, topMM = plateZ - 0.2, plateZ + 0.2
	var objects []toy.Object
	for _, p := range parts {
		var holes []toy.Hole
		for _, h := range p.holes {
			holes = append(holes, toy.Hole{Centre: h.centre, RadiusMM: h.radiusMM})
		}
		pieces := []toy.Object{toy.Prism(p.plate, underMM, topMM, holes...)}
		for _, column := range p.columns {
			pieces = append(pieces, toy.Prism(column, 0, underMM))
		}
		objects = append(objects, toy.Join(pieces...))
	}
	return toy.Slicer(s).Slice(topMM, objects...)
}
