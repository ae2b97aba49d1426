package raster

import "gproxy/geom"

// Stroked returns the cells within radiusMM of any line.
func Stroked(g Grid, lines []geom.Segment, radiusMM float64) *Mask {
	m := NewMask(g)
	for _, s := range lines {
		m.Stroke(s.A.X, s.A.Y, s.B.X, s.B.Y, radiusMM)
	}
	return m
}

// Box returns the part of the bed that the grid covers.
func (g *Grid) Box() geom.Box {
	return geom.NewBox(g.X0, g.Y0, g.X0+float64(g.W)*g.CellMM, g.Y0+float64(g.H)*g.CellMM)
}
