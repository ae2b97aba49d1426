package uploads

import "testing"

func TestAFilesClockRunsOnThroughItsLastMovesAndStandsWhileItHeats(t *testing.T) {
	moments := Timeline{{3, 0, true}, {30, 10, false}, {60, 20, false}, {90, 30, false}, {101, 50, false}}
	for lines, want := range map[int64][2]float64{2: {0, 0}, 3: {0, 20}, 40: {10, 30}, 100: {30, 50}} {
		if leastS, mostS := moments.Between(lines, 32); [2]float64{leastS, mostS} != want {
			t.Errorf("after %d lines, %v to %v s have passed, want %v", lines, leastS, mostS, want)
		}
	}
}
