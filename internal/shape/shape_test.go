package shape

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/splice"
)

// record takes every bead past X 100 for an overhang with a forecast risk of 50.
func record(t *testing.T, text string) *bytes.Buffer {
	var recording bytes.Buffer
	recorder := NewPrint(&recording, &splice.Firmware{Dialect: dialect.Marlin})
	for lines := gcode.NewReader(strings.NewReader("G28\nG90\nM83\nG1 X0 Y0 Z0.2 F600\n" + text)); lines.Next(); {
		stretch := planner.Stretch{End: 1, Kind: classify.Supported}
		if x, _ := lines.Line.Value('X'); x > 100 {
			stretch.Kind, stretch.Risk = classify.Cantilever, 50
		}
		recorder.Add(&lines.Line, &planner.Decision{Stretches: []planner.Stretch{stretch}})
	}
	if err := recorder.Flush(); err != nil {
		t.Fatal(err)
	}
	return &recording
}

func TestBeadsHaveTheInkOfTheirLabelAndTheRiskOfTheirRegion(t *testing.T) {
	recording := record(t, `G1 X10 E1
G1 X20
;TYPE:Support material
G1 X30 E1
;TYPE:Perimeter
; WAVE_OVERHANG_START
G1 X40 E1
; WAVE_OVERHANG_END
G1 X110 E1
G1 X150 E1
`)
	var got []string
	regions := []Region{{0.2, geom.NewBox(105, -1, 115, 1), 80}, {5, geom.NewBox(140, -1, 160, 1), 99}}
	err := Strokes(recording, regions, func(s geom.Segment, ink Ink, risk float64) { got = append(got, fmt.Sprint(s.A.X, s.B.X, ink, risk)) })
	want := []string{fmt.Sprint(0, 10, Plain, 0), fmt.Sprint(20, 30, Support, 0), fmt.Sprint(30, 40, Waves, 0), fmt.Sprint(40, 110, Overhang, 80), fmt.Sprint(110, 150, Overhang, 34)}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestALongJobLosesWholeLayers(t *testing.T) {
	var text strings.Builder
	for layer := 1; layer <= 6; layer++ {
		fmt.Fprintf(&text, "G1 Z%d\nG1 X10 E1\nG1 X0 E1\n", layer)
	}
	var thinned bytes.Buffer
	if err := Export(&thinned, record(t, text.String()), 2*MaxPoints*PointBytes, nil); err != nil {
		t.Fatal(err)
	}
	var heights []float64
	if err := Strokes(&thinned, nil, func(s geom.Segment, _ Ink, _ float64) { heights = append(heights, s.A.Z, s.B.Z) }); err != nil {
		t.Fatal(err)
	}
	if want := []float64{1, 1, 1, 1, 4, 4, 4, 4}; !slices.Equal(heights, want) {
		t.Errorf("the strokes' ends are at %v, want %v", heights, want)
	}
}
