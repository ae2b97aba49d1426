// Package geom has the points, boxes and distances that the other packages
// share. Lengths are in millimetres, and "in plan" means seen from above.
package geom

import "math"

// Point is a position in millimetres.
type Point struct{ X, Y, Z float64 }

// Add returns p + q.
func (p Point) Add(q Point) Point { return Point{p.X + q.X, p.Y + q.Y, p.Z + q.Z} }

// Sub returns p - q.
func (p Point) Sub(q Point) Point { return Point{p.X - q.X, p.Y - q.Y, p.Z - q.Z} }

// Scale returns p times k.
func (p Point) Scale(k float64) Point { return Point{p.X * k, p.Y * k, p.Z * k} }

// Dot returns the scalar product.
func (p Point) Dot(q Point) float64 { return p.X*q.X + p.Y*q.Y + p.Z*q.Z }

// Cross returns the vector product in plan, which is positive if q turns left from p.
func (p Point) Cross(q Point) float64 { return p.X*q.Y - p.Y*q.X }

// Left returns the direction in plan, turned a quarter anticlockwise.
func (p Point) Left() Point { return Point{X: -p.Y, Y: p.X} }

// Norm returns the distance from the origin.
func (p Point) Norm() float64 { return math.Sqrt(p.Dot(p)) }

// NormXY returns the distance from the origin in plan.
func (p Point) NormXY() float64 { return math.Sqrt(p.X*p.X + p.Y*p.Y) }

// Distance returns how far apart two points are in plan.
func Distance(p, q Point) float64 { return p.Sub(q).NormXY() }
