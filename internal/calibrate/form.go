package calibrate

import (
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"gproxy/thermal"
)

// Form is a shape of the score, whose weights are yet to be fitted. Each also has thermal.TermBase.
type Form struct {
	Terms  []thermal.Term
	Scale  thermal.Scale
	Filled bool // a factor for fibre is fitted
}

// baseline is what the score has to beat: the span and nothing else.
var baseline = Form{Terms: []thermal.Term{thermal.TermSpanSquared}, Scale: thermal.ScaleNone}

// forms lists every form that a fit chooses among: each set of terms with each material factor.
func forms() []Form {
	var all []Form
	for _, terms := range [][]thermal.Term{
		{thermal.TermSpan},
		{thermal.TermSpanSquared},
		{thermal.TermSpanSquared, thermal.TermReheat},
		{thermal.TermSpanSquared, thermal.TermHotTimeAbove},
		{thermal.TermSpanSquared, thermal.TermGradient, thermal.TermReheat, thermal.TermHotTime, thermal.TermLooseness},
	} {
		all = append(all,
			Form{terms, thermal.ScaleNone, false},
			Form{terms, thermal.ScaleExpansion, true},
			Form{terms, thermal.ScaleContraction, true},
			Form{terms, thermal.ScaleCompliance, false}, // fibre shows in the stiffness
		)
	}
	return all
}

func (f Form) String() string {
	names := make([]string, len(f.Terms))
	for i, term := range f.Terms {
		names[i] = term.String()
	}
	text := strings.Join(names, " + ")
	if f.Scale != thermal.ScaleNone {
		text += ", x " + string(f.Scale)
	}
	if f.Filled {
		text += " x filled"
	}
	return text
}

func (f Form) parameters() int {
	if f.Filled {
		return len(f.Terms) + 2
	}
	return len(f.Terms) + 1
}

// resolutionMM is the least deviation that a measurement or a prediction stands for. Ratios need it above 0.
const resolutionMM = 0.05

func measuredMM(s *Sample) float64 { return max(*s.MeasuredMM, resolutionMM) }

// fit finds the non-negative weights. Errors grow with the deviation, so it
// minimises relative ones: a gamma regression, by reweighted least squares.
// usualFilled is the fibre factor where the prints cannot tell.
func (f Form) fit(samples []Sample, usualFilled float64) *thermal.Weights {
	const maxRounds, settled = 60, 1e-4
	w := &thermal.Weights{Version: thermal.WeightsVersion, Scale: f.Scale, Filled: 1}
	contrast := slices.ContainsFunc(samples, func(s Sample) bool { return s.Features.Polymer.Filled != samples[0].Features.Polymer.Filled })
	if f.Filled && !contrast {
		w.Filled = usualFilled
	}
	terms := append([]thermal.Term{thermal.TermBase}, f.Terms...)
	design, target := mat.NewDense(len(samples), len(terms), nil), mat.NewVecDense(len(samples), nil)
	expectedMM := each(samples, measuredMM)
	weights := make([]float64, len(terms))
	for round, change := 0, 1.0; round < maxRounds && change > settled; round++ {
		for i := range samples {
			features := &samples[i].Features
			values, factor := features.Values(), w.MaterialFactor(&features.Polymer)/expectedMM[i]
			for j, term := range terms {
				design.Set(i, j, values[term]*factor)
			}
			target.SetVec(i, measuredMM(&samples[i])/expectedMM[i])
		}
		solveNonNegative(weights, design, target)
		for j, term := range terms {
			w.Terms[term] = weights[j]
		}
		if f.Filled && contrast {
			w.Filled *= fibreExcess(w, samples)
		}
		change = 0
		for i := range samples {
			nextMM := predictMM(w, &samples[i])
			change, expectedMM[i] = max(change, math.Abs(nextMM/expectedMM[i]-1)), nextMM
		}
	}
	return w
}

func predictMM(w *thermal.Weights, s *Sample) float64 { return max(w.Curl(&s.Features), resolutionMM) }

// fibreExcess returns how much more the filled prints exceed their predictions than the others do.
func fibreExcess(w *thermal.Weights, samples []Sample) float64 {
	var filled, plain struct{ sum, count float64 }
	for i := range samples {
		group := &plain
		if samples[i].Features.Polymer.Filled {
			group = &filled
		}
		group.sum, group.count = group.sum+measuredMM(&samples[i])/predictMM(w, &samples[i]), group.count+1
	}
	const least, most = 0.05, 20
	return min(max(w.Filled*filled.sum/filled.count*plain.count/plain.sum, least), most) / w.Filled
}

// solveNonNegative moves x to the least squares solution of design·x = target
// with no element below 0, by coordinate descent on the normal equations.
func solveNonNegative(x []float64, design *mat.Dense, target *mat.VecDense) {
	const maxSweeps, settled = 2000, 1e-14
	var gram mat.Dense
	var moments mat.VecDense
	gram.Mul(design.T(), design)
	moments.MulVec(design.T(), target)
	for sweep, gain := 0, 1.0; sweep < maxSweeps && gain > settled; sweep++ {
		gain = 0
		for j := range x {
			if row := gram.RawRowView(j); row[j] > 0 {
				step := max((moments.AtVec(j)-floats.Dot(row, x))/row[j], -x[j])
				x[j], gain = x[j]+step, gain+step*step*row[j]
			}
		}
	}
}
