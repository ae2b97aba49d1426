package calibrate

import (
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
)

func TestMomentsAndQuantilesAgreeWithGonum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for n := 3; n < 200; n++ {
		var x, y, weights []float64
		for range n {
			x, y, weights = append(x, random.Float64()), append(y, random.Float64()), append(weights, 0.1+random.Float64())
		}
		m := momentsOf(x, y, weights)
		intercept, slope := m.line()
		got := []float64{m.meanY, intercept, slope, m.slopeFromOrigin(), momentsOf(x, y, nil).correlation()}
		intercept, slope = stat.LinearRegression(x, y, weights, false)
		_, fromOrigin := stat.LinearRegression(x, y, weights, true)
		want := []float64{stat.Mean(y, weights), intercept, slope, fromOrigin, stat.Correlation(x, y, nil)}

		low, high := quantiles(x, 0.025)
		got, want = append(got, low, high), append(want, stat.Quantile(0.025, stat.Empirical, x, nil), stat.Quantile(0.975, stat.Empirical, x, nil))
		if !floats.EqualApprox(got, want, 1e-9) {
			t.Fatalf("%d points give %v, want %v", n, got, want)
		}
	}
}
