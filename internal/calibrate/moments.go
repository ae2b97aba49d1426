package calibrate

import "math"

// moments are the weighted means of two series, and their second moments about those.
// gonum's stat has these, but links BLAS and LAPACK: 2 MB more for every daemon to map.
type moments struct{ meanX, meanY, xx, xy, yy float64 }

// momentsOf weighs all points alike if weights is nil.
func momentsOf(x, y, weights []float64) moments {
	mean := func(term func(i int) float64) float64 {
		var sum, total float64
		for i := range x {
			weight := 1.0
			if weights != nil {
				weight = weights[i]
			}
			sum, total = sum+weight*term(i), total+weight
		}
		return sum / total
	}
	meanX, meanY := mean(func(i int) float64 { return x[i] }), mean(func(i int) float64 { return y[i] })
	return moments{
		meanX: meanX, meanY: meanY,
		xx: mean(func(i int) float64 { return (x[i] - meanX) * (x[i] - meanX) }),
		xy: mean(func(i int) float64 { return (x[i] - meanX) * (y[i] - meanY) }),
		yy: mean(func(i int) float64 { return (y[i] - meanY) * (y[i] - meanY) }),
	}
}

func (m moments) correlation() float64 { return m.xy / math.Sqrt(m.xx*m.yy) }

// line returns the least squares line, and slopeFromOrigin that of the best one without an intercept.
func (m moments) line() (intercept, slope float64) { return m.meanY - m.meanX*m.xy/m.xx, m.xy / m.xx }
func (m moments) slopeFromOrigin() float64 {
	return (m.xy + m.meanX*m.meanY) / (m.xx + m.meanX*m.meanX)
}
