package calibrate

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"gproxy/thermal"
)

// resolutionMM is the least deviation that a measurement or a prediction stands for. Ratios need it above 0.
const resolutionMM = 0.05

func measuredMM(s *Sample) float64 { return max(*s.MeasuredMM, resolutionMM) }

func predictMM(f *thermal.Formula, s *Sample) float64 { return max(f.Curl(&s.Features), resolutionMM) }

// fitFormula fits (base + weight x span squared) x expansion x a factor for
// fibre. usualFilled is that factor where the prints cannot tell.
func fitFormula(samples []Sample, usualFilled float64) *thermal.Formula {
	f := &thermal.Formula{Scale: thermal.ScaleExpansion, Filled: usualFilled}
	filled := func(s Sample) bool { return s.Features.Polymer.Filled }
	regress(f, samples, slices.ContainsFunc(samples, func(s Sample) bool { return filled(s) != filled(samples[0]) }))
	return f
}

// fitSpanOnly fits what the formula has to beat: the same, whatever the material.
func fitSpanOnly(samples []Sample) *thermal.Formula {
	f := &thermal.Formula{Scale: thermal.ScaleNone, Filled: 1}
	regress(f, samples, false)
	return f
}

// regress finds the two weights. Errors grow with the deviation, so it
// minimises relative ones: a gamma regression, by reweighted least squares.
func regress(f *thermal.Formula, samples []Sample, fitFilled bool) {
	const maxRounds, settled, leastFactor = 60, 1e-4, 1e-3
	spanSquared := each(samples, func(s *Sample) float64 { return s.Features.Values()[thermal.TermSpanSquared] })
	expectedMM := each(samples, measuredMM)
	asPLAMM, weights := make([]float64, len(samples)), make([]float64, len(samples))
	for round, change := 0, 1.0; round < maxRounds && change > settled; round++ {
		for i := range samples {
			factor := max(f.MaterialFactor(&samples[i].Features.Polymer), leastFactor)
			asPLAMM[i], weights[i] = measuredMM(&samples[i])/factor, factor*factor/(expectedMM[i]*expectedMM[i])
		}
		f.Terms[thermal.TermBase], f.Terms[thermal.TermSpanSquared] = nonNegativeLine(spanSquared, asPLAMM, weights)
		if fitFilled {
			const least, most = 0.05, 20
			f.Filled = min(max(f.Filled*fibreExcess(f, samples), least), most)
		}
		change = 0
		for i := range samples {
			nextMM := predictMM(f, &samples[i])
			change, expectedMM[i] = max(change, math.Abs(nextMM/expectedMM[i]-1)), nextMM
		}
	}
}

// nonNegativeLine returns the least squares line with neither figure below 0. No x or y is negative.
func nonNegativeLine(x, y, weights []float64) (intercept, slope float64) {
	m := momentsOf(x, y, weights)
	intercept, slope = m.line()
	switch {
	case slices.Min(x) == slices.Max(x) || !(slope > 0) || math.IsInf(slope, 0):
		return m.meanY, 0
	case intercept < 0:
		return 0, m.slopeFromOrigin()
	}
	return intercept, slope
}

// fibreExcess returns how much more the filled prints exceed their predictions than the others do.
func fibreExcess(f *thermal.Formula, samples []Sample) float64 {
	excess := map[bool][]float64{}
	for i := range samples {
		s := &samples[i]
		excess[s.Features.Polymer.Filled] = append(excess[s.Features.Polymer.Filled], measuredMM(s)/predictMM(f, s))
	}
	mean := func(values []float64) float64 { return floats.Sum(values) / float64(len(values)) }
	return mean(excess[true]) / mean(excess[false])
}

// spell writes a fitted formula for a person.
func spell(f *thermal.Formula) string {
	return fmt.Sprintf("(%g + %g span_squared) x expansion over PLA's x %g if filled", f.Terms[thermal.TermBase], f.Terms[thermal.TermSpanSquared], f.Filled)
}
