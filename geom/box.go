package geom

import (
	"encoding/json"
	"math"
)

// Box is a rectangle in plan, with sides along X and Y.
type Box struct{ Min, Max Point }

// NewBox returns the box between these limits.
func NewBox(minX, minY, maxX, maxY float64) Box {
	return Box{Point{X: minX, Y: minY}, Point{X: maxX, Y: maxY}}
}

// EmptyBox returns the box that holds nothing, for Grow to start from.
func EmptyBox() Box { return NewBox(math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)) }

// Grow moves the sides out as far as needed to hold p.
func (b *Box) Grow(p Point) {
	if !b.Contains(p.X, p.Y) {
		*b = NewBox(min(b.Min.X, p.X), min(b.Min.Y, p.Y), max(b.Max.X, p.X), max(b.Max.Y, p.Y))
	}
}

// Padded returns the box with a margin all round.
func (b Box) Padded(marginMM float64) Box {
	return NewBox(b.Min.X-marginMM, b.Min.Y-marginMM, b.Max.X+marginMM, b.Max.Y+marginMM)
}

// Contains reports whether a point lies in the box or on its sides.
func (b *Box) Contains(x, y float64) bool {
	return x >= b.Min.X && x <= b.Max.X && y >= b.Min.Y && y <= b.Max.Y
}

// Overlaps reports whether two boxes share a point.
func (b Box) Overlaps(o Box) bool {
	return b.Min.X <= o.Max.X && o.Min.X <= b.Max.X && b.Min.Y <= o.Max.Y && o.Min.Y <= b.Max.Y
}

// Centre returns the middle of the box.
func (b Box) Centre() Point { return b.Min.Add(b.Max).Scale(0.5) }

// Size returns the box's width in X and depth in Y.
func (b Box) Size() Point { return b.Max.Sub(b.Min) }

// MarshalJSON writes the box as four numbers, to 0.01 mm.
func (b Box) MarshalJSON() ([]byte, error) {
	corners := [4]float64{b.Min.X, b.Min.Y, b.Max.X, b.Max.Y}
	for n, v := range corners {
		corners[n] = math.Round(v*100) / 100
	}
	return json.Marshal(corners)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (b *Box) UnmarshalJSON(text []byte) error {
	return json.Unmarshal(text, &[4]*float64{&b.Min.X, &b.Min.Y, &b.Max.X, &b.Max.Y})
}
