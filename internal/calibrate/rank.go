package calibrate

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Interval is a statistic with its 95% bootstrap interval.
type Interval struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func (i Interval) String() string { return fmt.Sprintf("%.2f (%.2f to %.2f)", i.Value, i.Low, i.High) }

// bootstrap resamples the prints, always with the same seed.
func bootstrap(statistic func(xRanks, yRanks []float64) float64, x, y []float64) Interval {
	const resamples = 2000
	x, y = ranks(x), ranks(y)
	random := rand.New(rand.NewPCG(1, 1))
	values, drawn := make([]float64, resamples), make([]int, len(x))
	for i := range values {
		for j := range drawn {
			drawn[j] = random.IntN(len(x))
		}
		values[i] = statistic(rerank(pick(x, drawn)), rerank(pick(y, drawn)))
	}
	low, high := quantiles(values, 0.025)
	return Interval{statistic(x, y), low, high}
}

// quantiles sorts the values, and returns those that cut a share off each end.
func quantiles(values []float64, share float64) (low, high float64) {
	slices.Sort(values)
	at := func(share float64) float64 { return values[max(int(math.Ceil(share*float64(len(values))))-1, 0)] }
	return at(share), at(1 - share)
}

// ranks counts from 0, and gives tied values the mean of their places.
func ranks(values []float64) []float64 {
	sorted, order := slices.Clone(values), make([]int, len(values))
	floats.Argsort(sorted, order)
	ranked := make([]float64, len(values))
	for first, end := 0, 1; first < len(sorted); first, end = end, end+1 {
		for end < len(sorted) && sorted[end] == sorted[first] {
			end++
		}
		for _, i := range order[first:end] {
			ranked[i] = float64(first+end-1) / 2
		}
	}
	return ranked
}

// rerank is ranks, in place, for a resampling of ranks. They are whole or half numbers, so it counts and need not sort.
func rerank(drawn []float64) []float64 {
	below := make([]int32, 2*len(drawn)+1)
	for _, rank := range drawn {
		below[int(2*rank)+1]++
	}
	for i := 1; i < len(below); i++ {
		below[i] += below[i-1]
	}
	for i, rank := range drawn {
		drawn[i] = float64(below[int(2*rank)]+below[int(2*rank)+1]-1) / 2
	}
	return drawn
}

// spearman returns the rank correlation, which is 0 if either side is constant.
func spearman(x, y []float64) float64 { return spearmanOfRanks(ranks(x), ranks(y)) }

func spearmanOfRanks(x, y []float64) float64 {
	if correlation := momentsOf(x, y, nil).correlation(); !math.IsNaN(correlation) {
		return correlation
	}
	return 0
}

// auc returns the chance that a failed print, marked 1, scores above one that passed, marked 0.
func auc(scores, failed []float64) float64 { return aucOfRanks(ranks(scores), ranks(failed)) }

func aucOfRanks(scores, failed []float64) float64 {
	var failures, sum float64
	for i, rank := range failed {
		if middle := float64(len(failed)-1) / 2; rank > middle {
			failures, sum = failures+1, sum+scores[i]
		}
	}
	if failures == 0 { // or no passes: all then share the middle rank
		return 0.5
	}
	return (sum - failures*(failures-1)/2) / (failures * (float64(len(failed)) - failures))
}

// errorFactor returns the typical ratio between a prediction and its measurement, either way round.
func errorFactor(predictedMM, measuredMM []float64) float64 {
	sum := 0.0
	for i := range predictedMM {
		sum += math.Pow(math.Log(measuredMM[i]/predictedMM[i]), 2)
	}
	return math.Exp(math.Sqrt(sum / float64(len(predictedMM))))
}
