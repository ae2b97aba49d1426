package job_test

import (
	"bytes"
	"regexp"
	"slices"
	"testing"
)

// layersOf splits a file at the slicer's layer comments, without its times and gproxy's marker.
func layersOf(text []byte) []string {
	text = regexp.MustCompile(`(?m)^(M73 |;TIME|; estimated printing time|; (total )?filament (used|cost)|;Filament used|; rewritten by gproxy).*\n`).ReplaceAll(text, nil)
	return regexp.MustCompile(`(?m)^;LAYER(_CHANGE|:)`).Split(string(text), -1)
}

func changedLayers(before, after []byte) (count int) {
	layers := layersOf(after)
	for _, layer := range layersOf(before) {
		if !slices.Contains(layers, layer) {
			count++
		}
	}
	return count
}

func TestWavesChangeOnlyTheirOwnLayerWithoutCoolAbove(t *testing.T) {
	text := cantilever(t)
	for _, material := range []string{"PLA", ""} {
		if _, out := gated(t, text, "--waves", "--wave-cool-above=false", "--material="+material); changedLayers(text, out) != 1 {
			t.Errorf("with material %q, %d layers change", material, changedLayers(text, out))
		}
	}
	report, out := gated(t, text, "--waves", "--material=PLA")
	if count := changedLayers(text, out); count < 4 {
		t.Errorf("by default, %d layers change, and the events are %+v", count, report.Events)
	}
}

func TestAFileWithAnotherToolsWavesKeepsEveryByte(t *testing.T) {
	_, waved := gated(t, cantilever(t), "--waves", "--wave-cool-above=false", "--material=PLA")
	waved, _, _ = bytes.Cut(waved, []byte("; rewritten by gproxy"))
	if _, out := gated(t, waved, "--waves", "--material=PLA"); !bytes.Equal(out, waved) {
		t.Error("--waves changes it")
	}
	if _, out := gated(t, waved, "--material=PLA"); bytes.Equal(out, waved) {
		t.Error("without --waves, the gates leave it alone too")
	}
}
