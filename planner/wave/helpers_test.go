package wave_test

import (
	"cmp"
	"context"
	"io"
	"strings"

	"pgregory.net/rapid"

	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/planner/material"
	"gproxy/planner/overhang"
	"gproxy/planner/splice"
	"gproxy/planner/wave"
)

// newPass returns a pass for PLA with the default settings, and gates that nothing trips.
func newPass(changes ...func(*wave.Pass)) *wave.Pass {
	p := &wave.Pass{
		Settings: wave.Settings{
			Order: wave.Smart, SpacingMM: 0.35, WidthMM: 0.4, Flow: 1.2, SpeedMMS: 2, TravelMMS: 40, Fan: 1,
			OverlapMM: 0.1, MinWidthMM: 0.7, Weight: 0.9,
		},
		Gates:    overhang.GateSettings{HotS: 1e6, GradientKMM: 1e6, WaveSpanMM: 60},
		Filament: material.NewFilament(material.BuiltIn()),
	}
	withMaterial("PLA")(p)
	for _, change := range changes {
		change(p)
	}
	return p
}

func withMaterial(name string) func(*wave.Pass) {
	return func(p *wave.Pass) {
		if err := p.Filament.Set(material.ParseNames(name)...); err != nil {
			panic(err)
		}
	}
}

func inOrder(order wave.Order) func(*wave.Pass) { return func(p *wave.Pass) { p.Order = order } }

func surveyAndRun(p *wave.Pass, w io.Writer, text string) (*wave.Result, error) {
	firmware := &splice.Firmware{Dialect: dialect.Unknown, Limits: motion.PrinterLimits()}
	return p.Run(w, new(splice.NewFile(context.Background(), func(use func(io.Reader) error) error { return use(strings.NewReader(text)) }, firmware, 0)))
}

func run(t rapid.TB, p *wave.Pass, text string) (string, *wave.Result) {
	t.Helper()
	var out strings.Builder
	result, err := surveyAndRun(p, &out, text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return cmp.Or(out.String(), text), result
}

// runChecked waves a part that has one flat underside, and has the checker go over the result.
func runChecked(t rapid.TB, p *wave.Pass, text string, wallMM float64) (string, *wave.Result, verdict) {
	t.Helper()
	out, result := run(t, p, text)
	c := check{layerMM: 0.2, wallMM: wallMM, spacingMM: p.SpacingMM, widthMM: p.WidthMM}
	for _, region := range result.Regions {
		if region.Outcome == wave.Waved {
			c.z, c.prunedMM2 = region.ZMM, c.prunedMM2+region.PrunedMM2
			for _, part := range region.Pruned {
				c.prunedBoxes = append(c.prunedBoxes, [2]xy{complex(part.Box.Min.X, part.Box.Min.Y), complex(part.Box.Max.X, part.Box.Max.Y)})
			}
		}
	}
	if c.z == 0 {
		t.Fatalf("nothing was waved: %+v", result.Regions)
	}
	v := c.run(text, out)
	for _, fault := range v.faults {
		t.Errorf("%s", fault)
	}
	return out, result, v
}

func waves(text string) []strand {
	return filter(interpret(text), func(s strand) bool { return s.IsWave() })
}

// tracksOf groups strands that follow on without a travel.
func tracksOf(strands []strand) (tracks [][]strand) {
	for i, s := range strands {
		if i == 0 || s.From != strands[i-1].To {
			tracks = append(tracks, nil)
		}
		tracks[len(tracks)-1] = append(tracks[len(tracks)-1], s)
	}
	return tracks
}

func upTo(text, mark string) string {
	before, _, _ := strings.Cut(text, mark)
	return before
}

func from(text, mark string) string { return text[len(upTo(text, mark)):] }
