package trim

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

const testLap = 100

// leastTravel tries every order and direction.
func leastTravel(places []float64, at float64, drawn uint) float64 {
	least, strokes := math.Inf(1), len(places)/2-1
	if drawn == 1<<strokes-1 {
		return math.Abs(math.Remainder(places[len(places)-1]-at, testLap))
	}
	for place := range 2 * strokes {
		if bit := uint(1) << (place / 2); drawn&bit == 0 {
			least = min(least, math.Abs(math.Remainder(places[place]-at, testLap))+leastTravel(places, places[place^1], drawn|bit))
		}
	}
	return least
}

func TestNoRouteIsShorter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		strokes := rapid.IntRange(0, 6).Draw(t, "strokes")
		places := make([]float64, 2*strokes+2)
		for i := range places {
			places[i] = float64(rapid.IntRange(0, testLap-1).Draw(t, "place"))
		}
		at, travel, drawn := places[2*strokes], 0.0, []int{}
		for _, v := range route(places, testLap) {
			from, to := places[2*v.stroke], places[2*v.stroke+1]
			if v.reversed {
				from, to = to, from
			}
			at, travel, drawn = to, travel+math.Abs(math.Remainder(from-at, testLap)), append(drawn, v.stroke)
		}
		travel += math.Abs(math.Remainder(places[2*strokes+1]-at, testLap))
		slices.Sort(drawn)
		if least := leastTravel(places, places[2*strokes], 0); travel != least || !slices.Equal(drawn, count(strokes, 0, 1)) {
			t.Fatalf("draws %v with %v of travel, and the least is %v", drawn, travel, least)
		}
	})
}
