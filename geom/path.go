package geom

// PathMM returns the length in plan of the line through some points.
func PathMM(points []Point) (mm float64) {
	for i := 1; i < len(points); i++ {
		mm += Distance(points[i-1], points[i])
	}
	return mm
}

// IsLoop reports whether the line through some points ends with its first.
func IsLoop(points []Point) bool { return len(points) > 2 && points[0] == points[len(points)-1] }
