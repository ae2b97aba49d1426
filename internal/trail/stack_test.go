package trail

import (
	"testing"

	"gproxy/internal/status"
)

func TestFinishedLayersStayBoundedAndSpreadOverThePart(t *testing.T) {
	var s stack
	for number := 1; number <= 2000; number++ {
		s.push(status.Layer{Number: number, Points: make([]status.Point, 500)})
		if s.points > status.MaxPathPoints {
			t.Fatalf("%d points after %d layers", s.points, number)
		}
	}
	last := 0
	for _, layer := range append(s.layers, status.Layer{Number: 2001}) {
		if layer.Number-last > 32 {
			t.Errorf("nothing is kept from layer %d to %d", last, layer.Number)
		}
		last = layer.Number
	}
}
