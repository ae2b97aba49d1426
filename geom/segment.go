package geom

// Segment is the straight line from A to B.
type Segment struct{ A, B Point }

// At returns the point at a fraction of the way, from 0 to 1.
func (s Segment) At(fraction float64) Point { return s.A.Add(s.B.Sub(s.A).Scale(fraction)) }

// Nearest returns the segment's closest point to p, in plan.
func (s Segment) Nearest(p Point) Point {
	dx, dy := s.B.X-s.A.X, s.B.Y-s.A.Y
	along, lengthSq := (p.X-s.A.X)*dx+(p.Y-s.A.Y)*dy, dx*dx+dy*dy
	switch {
	case along <= 0:
		return s.A
	case along >= lengthSq:
		return s.B
	}
	return Point{X: s.A.X + dx*along/lengthSq, Y: s.A.Y + dy*along/lengthSq}
}

// DistanceSq returns the square of the distance to a point in plan. It is for inner loops.
func (s *Segment) DistanceSq(x, y float64) float64 {
	dx, dy, px, py := s.B.X-s.A.X, s.B.Y-s.A.Y, x-s.A.X, y-s.A.Y
	along, lengthSq := px*dx+py*dy, dx*dx+dy*dy
	switch {
	case along <= 0:
	case along >= lengthSq:
		px, py = px-dx, py-dy
	default:
		across := px*dy - py*dx
		return across * across / lengthSq
	}
	return px*px + py*py
}

// Box returns the smallest box round the segment.
func (s Segment) Box() Box {
	return NewBox(min(s.A.X, s.B.X), min(s.A.Y, s.B.Y), max(s.A.X, s.B.X), max(s.A.Y, s.B.Y))
}
