package geom

import (
	"encoding/json"
	"fmt"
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
	// Not min and max, which take several times as long to mind NaN.
	if p.X < b.Min.X {
		b.Min.X = p.X
	}
	if p.X > b.Max.X {
		b.Max.X = p.X
	}
	if p.Y < b.Min.Y {
		b.Min.Y = p.Y
	}
	if p.Y > b.Max.Y {
		b.Max.Y = p.Y
	}
}

// Join moves the sides out as far as needed to hold another box.
func (b *Box) Join(other Box) {
	if other != EmptyBox() {
		b.Grow(other.Min)
		b.Grow(other.Max)
	}
}

// BoxOf returns the smallest box round some points.
func BoxOf(points []Point) Box {
	box := EmptyBox()
	for _, p := range points {
		box.Grow(p)
	}
	return box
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

// GapMM returns the distance between two boxes, which is 0 if they overlap.
func (b Box) GapMM(o Box) float64 {
	return math.Hypot(max(b.Min.X-o.Max.X, o.Min.X-b.Max.X, 0), max(b.Min.Y-o.Max.Y, o.Min.Y-b.Max.Y, 0))
}

// Nearest returns the box's closest point to p, in plan.
func (b Box) Nearest(p Point) Point {
	return Point{X: min(max(p.X, b.Min.X), b.Max.X), Y: min(max(p.Y, b.Min.Y), b.Max.Y)}
}

// Centre returns the middle of the box.
func (b Box) Centre() Point { return b.Min.Add(b.Max).Scale(0.5) }

// Size returns the box's width in X and depth in Y.
func (b Box) Size() Point { return b.Max.Sub(b.Min) }

// Place words the box for a person, as in "X 10 to 22, Y 0 to 10".
func (b Box) Place() string {
	whole := func(mm float64) int { return int(math.Round(mm)) }
	return fmt.Sprintf("X %d to %d, Y %d to %d", whole(b.Min.X), whole(b.Max.X), whole(b.Min.Y), whole(b.Max.Y))
}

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
