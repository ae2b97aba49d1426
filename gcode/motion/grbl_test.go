package motion_test

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
)

func fileSeconds(t *testing.T, path string, limits motion.Limits) float64 {
	t.Helper()
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	state := gcode.NewState(dialect.GRBL)
	state.Known = gcode.AxesXYZ
	timer := motion.NewTimer(limits.PlannerBlocks)
	var blocks motion.Path
	for r := gcode.NewReader(file); r.Next(); {
		state.Apply(&r.Line)
		var chords motion.Chords
		chords.Cut(&state.Move, &limits)
		for range chords.Count {
			if block, ok := blocks.Next(&limits, chords.Delta, chords.EMM); ok {
				timer.Add(block, state.Move.FeedMMS)
			}
			chords.Next()
		}
	}
	timer.Wait(0)
	return timer.Seconds()
}

func TestEstimateIsWithinThreePercentOfEmulatedGRBL(t *testing.T) {
	var record struct {
		Settings map[string]map[string]float64
		Runs     []struct {
			Path, Settings string
			MotionS        float64 `json:"motion_s"`
		}
	}
	text, err := os.ReadFile("testdata/grbl-run-times.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(text, &record); err != nil || len(record.Runs) == 0 {
		t.Fatalf("no runs: %v", err)
	}
	for _, run := range record.Runs {
		limits := motion.TableLimits()
		for key, value := range record.Settings[run.Settings] {
			limits.ReadReply(fmt.Appendf(nil, "%s=%.3f\r\n", key, value))
		}
		got := fileSeconds(t, filepath.Join("testdata", run.Path), limits)
		percent := 100 * (got/run.MotionS - 1)
		t.Logf("%s under %s: %.3f s against %.3f s, %+.2f%%", run.Path, run.Settings, got, run.MotionS, percent)
		if math.Abs(percent) > 3 {
			t.Error("that is more than 3% off")
		}
	}
}
