//go:build !race

package wave_test

import (
	"fmt"
	"strings"
	"testing"

	"gproxy/planner/wave"
)

// It plans 220 m of waves on one goroutine, which takes the race detector 20 s.
func TestAShelfThatTheMapDrawsCoarselyIsWavedFromItsWall(t *testing.T) {
	const sideMM, pitchMM = 280.0, 0.45
	var text strings.Builder
	text.WriteString("M83\nG1 F3000\n")
	for layer, depthMM := range []float64{4, 4, 4, 4, 4, sideMM} {
		fmt.Fprintf(&text, "G0 X0 Y0 Z%.1f\n", 0.2*float64(layer+1))
		for x, y := sideMM, pitchMM; y < depthMM; x, y = sideMM-x, y+pitchMM {
			fmt.Fprintf(&text, "G1 X%g E9.3\nG1 Y%.2f E.015\n", x, y)
		}
	}
	_, result := run(t, newPass(func(p *wave.Pass) { p.Gates.WaveSpanMM = 400 }), text.String())
	if r := result.Regions[0]; r.Outcome != wave.Waved || r.PrunedMM2 > 0 {
		t.Errorf("it is %s, %q, with %+v", r.Outcome, r.Reason, r.Events())
	}
}
