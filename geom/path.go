package geom

import (
	"math"
	"slices"
)

// A Path is the line through some points. A closed one ends with its first.
type Path []Point

// First returns where the path starts.
func (p Path) First() Point { return p[0] }

// Last returns where it ends.
func (p Path) Last() Point { return p[len(p)-1] }

// Closed reports whether the path is a loop.
func (p Path) Closed() bool { return len(p) > 2 && p.First() == p.Last() }

// LengthMM returns the length in plan.
func (p Path) LengthMM() (mm float64) {
	for i := 1; i < len(p); i++ {
		mm += Distance(p[i-1], p[i])
	}
	return mm
}

// Reversed returns a copy that runs the other way.
func (p Path) Reversed() Path {
	back := slices.Clone(p)
	slices.Reverse(back)
	return back
}

// Nearest returns the segment, by its first point, that is closest to a point in plan, and the distance.
func (p Path) Nearest(to Point) (index int, mm float64) {
	least := math.Inf(1)
	for i := range len(p) - 1 {
		if d := (&Segment{p[i], p[i+1]}).DistanceSq(to.X, to.Y); d < least {
			index, least = i, d
		}
	}
	return index, math.Sqrt(least)
}

// AppendLastPart ends a list of the path's parts with the one, if any, that runs to
// its end. On a loop, that becomes one with a part that starts at its start.
func (p Path) AppendLastPart(parts []Path, last Path) []Path {
	switch {
	case last == nil:
	case p.Closed() && len(parts) > 0 && parts[0].First() == p.First():
		parts[0] = append(last, parts[0][1:]...)
	default:
		parts = append(parts, last)
	}
	return parts
}
