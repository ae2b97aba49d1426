package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"gproxy/thermal"
)

// maxFolds bounds the work. With more groups than this, several are held out at once.
const maxFolds = 10

// trainer makes weights from the prints that it is allowed to see.
type trainer func([]Sample) *thermal.Weights

// heldOutMM predicts each print by weights trained without its group. It returns nil if there is only one group.
func heldOutMM(samples []Sample, by grouping, train trainer) []float64 {
	_, members := groups(samples, by)
	if len(members) < 2 {
		return nil
	}
	folds := make([][]int, min(len(members), maxFolds))
	for group, indices := range members {
		folds[group%maxFolds] = append(folds[group%maxFolds], indices...)
	}
	predicted := make([]float64, len(samples))
	for fold, hidden := range folds {
		w := train(pick(samples, slices.Concat(slices.Concat(folds[:fold], folds[fold+1:])...)))
		for _, i := range hidden {
			predicted[i] = predictMM(w, &samples[i])
		}
	}
	return predicted
}

// trial is one form's record on prints that it had not seen.
type trial struct {
	form        Form
	predictedMM [len(holdOuts)][]float64
	losses      []float64 // each print's squared log ratio, as a mean over the hold-outs
}

func try(form Form, samples []Sample, usualFilled float64) trial {
	t := trial{form: form, losses: make([]float64, len(samples))}
	for h, by := range holdOuts {
		t.predictedMM[h] = heldOutMM(samples, by, func(seen []Sample) *thermal.Weights { return form.fit(seen, usualFilled) })
		for i, predicted := range t.predictedMM[h] {
			ratio := math.Log(measuredMM(&samples[i]) / predicted)
			t.losses[i] += ratio * ratio / float64(len(holdOuts))
		}
	}
	return t
}

func (t *trial) loss() float64 { return stat.Mean(t.losses, nil) }

// choose tries every form, and returns the one with the fewest parameters
// among those within one standard error of the best.
func choose(samples []Sample, usualFilled float64) (Form, []trial) {
	var trials []trial
	for _, form := range forms() {
		trials = append(trials, try(form, samples, usualFilled))
	}
	best := &trials[0]
	for i := range trials {
		if trials[i].loss() < best.loss() {
			best = &trials[i]
		}
	}
	chosen := best
	for i := range trials {
		t := &trials[i]
		fewer := chosen.form.parameters() - t.form.parameters()
		if (fewer > 0 || fewer == 0 && t.loss() < chosen.loss()) && t.asGoodAs(best) {
			chosen = t
		}
	}
	return chosen.form, trials
}

func (t *trial) asGoodAs(best *trial) bool {
	excess := make([]float64, len(t.losses))
	for i := range excess {
		excess[i] = t.losses[i] - best.losses[i]
	}
	mean, deviation := stat.MeanStdDev(excess, nil)
	return mean <= stat.StdErr(deviation, float64(len(excess)))
}
