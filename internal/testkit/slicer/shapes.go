package slicer

import (
	"math"
	"math/cmplx"
)

// An Outline returns its corners, anticlockwise, when it is shrunk by insetMM.
type Outline func(insetMM float64) []complex128

// Box is a rectangle with its low corner at x and y.
func Box(x, y, width, depth float64) Outline {
	return func(d float64) []complex128 {
		return []complex128{complex(x+d, y+d), complex(x+width-d, y+d), complex(x+width-d, y+depth-d), complex(x+d, y+depth-d)}
	}
}

// Blob is a disc with ripples round it, each an amplitude and a phase.
func Blob(centre complex128, radiusMM float64, ripples ...complex128) Outline {
	at := func(angle float64) complex128 {
		scale := 1.0
		for i, ripple := range ripples {
			scale += real(ripple * cmplx.Rect(1, float64(i+2)*angle))
		}
		return centre + cmplx.Rect(radiusMM*scale, angle)
	}
	return func(d float64) (corners []complex128) {
		for i := range 72 {
			angle := float64(i) * math.Pi / 36
			corners = append(corners, at(angle)+cmplx.Rect(d, cmplx.Phase(at(angle+1e-3)-at(angle-1e-3))+math.Pi/2))
		}
		return corners
	}
}

// Polygon has its corners moved along their bisectors.
func Polygon(corners ...complex128) Outline {
	return func(d float64) (moved []complex128) {
		for i, c := range corners {
			in := cmplx.Rect(1, cmplx.Phase(c-corners[(i+len(corners)-1)%len(corners)]))
			out := cmplx.Rect(1, cmplx.Phase(corners[(i+1)%len(corners)]-c))
			moved = append(moved, c+1i*(in+out)*complex(d/(1+real(out/in)), 0))
		}
		return moved
	}
}

// A Hole is round.
type Hole struct {
	Centre   complex128
	RadiusMM float64
}

// An Island is a connected part of a layer.
type Island struct {
	Edge  Outline
	Holes []Hole
}

// An Object returns its islands in the layer whose top is at a height.
type Object func(zMM float64) []Island

// Prism is an island that stands from one height to another.
func Prism(edge Outline, bottomMM, topMM float64, holes ...Hole) Object {
	return func(zMM float64) []Island {
		if zMM < bottomMM+0.01 || zMM > topMM+0.01 {
			return nil
		}
		return []Island{{edge, holes}}
	}
}

// Join returns one object made of several, which must not overlap.
func Join(parts ...Object) Object {
	return func(zMM float64) (islands []Island) {
		for _, part := range parts {
			islands = append(islands, part(zMM)...)
		}
		return islands
	}
}
