package scaffold_test

import (
	"cmp"
	"context"
	"io"
	"strings"

	"pgregory.net/rapid"

	"gproxy/classify"
	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/internal/testkit/replay"
	"gproxy/planner/material"
	"gproxy/planner/overhang"
	"gproxy/planner/scaffold"
	"gproxy/planner/splice"
	"gproxy/planner/wave"
)

var firmware = &splice.Firmware{Dialect: dialect.Unknown, Limits: motion.PrinterLimits()}

func fileOf(text string) *splice.File {
	return new(splice.NewFile(context.Background(), func(use func(io.Reader) error) error { return use(strings.NewReader(text)) }, firmware, 0))
}

// tryToSupport runs the pass with the default limits.
func tryToSupport(text string) (string, *scaffold.Result, error) {
	var out strings.Builder
	result, err := (&scaffold.Pass{SpanMM: 5, BridgeSpanMM: 40}).Run(&out, fileOf(text))
	return cmp.Or(out.String(), text), result, err
}

func supported(t rapid.TB, text string) (string, *scaffold.Result) {
	t.Helper()
	out, result, err := tryToSupport(text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return out, result
}

// waved runs the wave pass with its defaults.
func waved(t rapid.TB, text string) string {
	t.Helper()
	pass := wave.Pass{
		Settings: wave.Settings{Order: wave.Smart, Flow: 1.2, SpeedMMS: 2, TravelMMS: 40, WallMMS: 10, Fan: 1, OverlapMM: 0.1, MinWidthMM: 0.7, Weight: 0.9},
		Gates:    overhang.GateSettings{HotS: 1e6, GradientKMM: 1e6, WaveSpanMM: 60},
		Filament: material.NewFilament(material.BuiltIn()),
	}
	var out strings.Builder
	if _, err := pass.Run(&out, fileOf(text)); err != nil {
		t.Fatalf("%v", err)
	}
	return cmp.Or(out.String(), text)
}

// checked supports a print, and wants no refusal, no fault from the checker and nothing left that would raise an alarm.
func checked(t rapid.TB, text string) (string, *scaffold.Result) {
	t.Helper()
	out, result := supported(t, text)
	for _, region := range result.Regions {
		if event, ok := region.Event(); ok {
			t.Errorf("%s", event.Message)
		}
	}
	for kind, fault := range check(text, out) {
		t.Errorf("%s: %s", kind, fault)
	}
	for _, r := range regionsOf(out) {
		if limitMM := map[classify.Kind]float64{classify.Bridge: 40, classify.Wave: 60}[r.Kind]; r.InMidAir() || r.SpanMM > max(limitMM, 5) {
			t.Errorf("a %v at Z %g, %.1f, is left with a span of %.1f mm and %.1f in mid-air; anchored is %v", r.Kind, r.ZMM, r.Box, r.SpanMM, r.MidAirMM, r.Anchored)
		}
	}
	return out, result
}

func regionsOf(text string) (regions []support.Region) {
	m, job := support.NewFileMap(nil), firmware.Start()
	for lines := gcode.NewReader(strings.NewReader(text)); lines.Next(); {
		if job.Run(&lines.Line) == gcode.Moved {
			regions = append(regions, m.Add(&job.State.Move).Regions...)
		}
	}
	return append(regions, m.End()...)
}

// filamentMM returns the filament that a file lays.
func filamentMM(text string) (mm float64) {
	for _, b := range beadsOf(replay.Moves(text), func(*move) bool { return true }) {
		mm += b.Fed
	}
	return mm
}
