package wave_test

import (
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/gcode/motion"
	"gproxy/planner"
	"gproxy/planner/material"
	"gproxy/planner/wave"
)

func dumbbell(neckMM float64) part {
	low, high := complex(0, 55-neckMM/2), complex(0, 55+neckMM/2)
	return part{
		columns: []outline{box(50, 50, 6, 10)},
		plate:   polygon(50+50i, 62+50i, 62+low, 66+low, 66+51i, 74+51i, 74+59i, 66+59i, 66+high, 62+high, 62+60i, 50+60i),
	}
}

func TestEverySettingReachesTheGCode(t *testing.T) {
	p := newPass(inOrder(wave.Monotonic), func(p *wave.Pass) {
		p.SpacingMM, p.WidthMM, p.Flow, p.SpeedMMS, p.TravelMMS, p.Fan, p.OverlapMM, p.Weight = 0.45, 0.5, 1.1, 3, 55, 0.8, 0.05, 1
	})
	out, _, _ := runChecked(t, p, slicer{}.slice(cantilever(8, 10)), lineMM)
	strands := waves(out)
	s, next := strands[3], strands[4]
	for name, values := range map[string][2]float64{
		"spacing": {real(next.To - s.To), 0.45}, "speed": {s.Feed, 180}, "fan": {s.Fan, 204},
		"flow":   {s.Fed / s.Length(), 1.1 * 0.5 * 0.5 / (1.75 * 1.75)},
		"length": {s.Length(), 10 - 2*(lineMM+0.25-0.05)}, "first track": {real(strands[0].To) - 56, 0.25 - 0.05},
	} {
		if math.Abs(values[0]/values[1]-1) > 0.02 {
			t.Errorf("the %s is %.4f, want %.4f", name, values[0], values[1])
		}
	}
	if !strings.Contains(out, " F3300\n") {
		t.Error("no travel runs at 55 mm/s")
	}
}

func TestTheFrontSlowsInANarrowArm(t *testing.T) {
	text := slicer{}.slice(part{columns: []outline{box(50, 50, 6, 2.4)}, plate: box(50, 50, 26, 2.4)})
	tracks := func(weight float64) float64 {
		_, result := run(t, newPass(func(p *wave.Pass) { p.Weight = weight }), text)
		return float64(result.Regions[0].Tracks)
	}
	if ratio := tracks(1) / tracks(0.7); math.Abs(ratio-0.7) > 0.05 {
		t.Errorf("a weight of 1 gives %.2f of the tracks of 0.7", ratio)
	}
}

func TestTracksAreSmoothAndFew(t *testing.T) {
	out, _ := run(t, newPass(), slicer{}.slice(part{columns: []outline{blob(60+60i, 4)}, plate: blob(60+60i, 12)}))
	if meanMM := totalLength(waves(out)) / float64(len(waves(out))); meanMM < 0.55 {
		t.Errorf("the rings have moves of %.2f mm", meanMM)
	}
	for _, track := range tracksOf(waves(out)) {
		for i := 1; i < len(track); i++ {
			if turn := (track[i].To - track[i].From) / (track[i-1].To - track[i-1].From); math.Abs(imag(turn)) > 0.4*real(turn) {
				t.Errorf("a ring has a corner at %.2f", track[i].From)
			}
		}
	}
}

func TestWhatLiesBeyondANarrowNeckIsReportedAndKeepsItsPaths(t *testing.T) {
	for _, c := range []struct {
		neckMM, minWidthMM float64
		pruned             bool
	}{{1, 0.7, true}, {2, 0.7, false}, {2, 1.6, true}, {3, 1.6, false}} {
		text := slicer{}.slice(dumbbell(c.neckMM))
		out, result, _ := runChecked(t, newPass(func(p *wave.Pass) { p.MinWidthMM = c.minWidthMM }), text, lineMM)
		region, onPad := result.Regions[0], func(s strand) bool { return real(s.From) > 66 && real(s.To) > 66 }
		if !c.pruned {
			if len(region.Pruned) > 0 || len(filter(waves(out), onPad)) == 0 {
				t.Errorf("%+v: the waves stop at the neck", c)
			}
			continue
		}
		if events := region.Events(); math.Abs(region.PrunedMM2-64-3*c.neckMM) > 6 || len(events) != 1 || !events[0].Alarm || !slices.Contains(region.Gates, "branch") {
			t.Errorf("%+v: %.1f mm² is pruned, with %+v", c, region.PrunedMM2, events)
		}
		before, after := totalLength(filter(atZ(interpret(text), plateZ), onPad)), totalLength(filter(atZ(interpret(out), plateZ), onPad))
		if math.Abs(after-before) > 0.1 {
			t.Errorf("%+v: the pad has %.1f mm of path, and had %.1f", c, after, before)
		}
	}
}

func TestAnchorsComeFirstThenWavesThenTheOuterWall(t *testing.T) {
	for _, infillFirst := range []bool{false, true} {
		out, _ := run(t, newPass(), slicer{Walls: 2, InfillFirst: infillFirst}.slice(cantilever(8, 10)))
		var stages []string
		for _, s := range atZ(interpret(out), plateZ) {
			switch {
			case s.IsWave():
				stages = append(stages, "waves as "+s.Feature)
			case max(real(s.From), real(s.To)) < 56.1:
				stages = append(stages, "anchors")
			default:
				stages = append(stages, s.Feature)
			}
		}
		if got, want := slices.Compact(stages), []string{"anchors", "waves as Overhang perimeter", "External perimeter"}; !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWavesStayInsideTheirObjectsLabel(t *testing.T) {
	other := part{columns: []outline{box(50, 61, 6, 10)}, plate: box(50, 61, 14, 10)}
	out, _, _ := runChecked(t, newPass(), slicer{Labels: true, Wipe: true, Hop: true}.slice(cantilever(8, 10), other), lineMM)
	for _, s := range atZ(interpret(out), plateZ) {
		if want := fmt.Sprintf("EXCLUDE_OBJECT_START NAME=part%d", int(imag(s.To)/60.5)); s.Label != want {
			t.Fatalf("%q follows %q, want %q", s.Text, s.Label, want)
		}
	}
}

func TestAddedTravelsRetractAndHopAsTheJobDoes(t *testing.T) {
	for _, c := range []struct {
		slicer
		want string
	}{
		{slicer{RelativeE: true}, "G1 E-0.8 F2400\nG1 X Y\nG1 E0.8 F1800\n"},
		{slicer{RelativeE: true, Wipe: true, Hop: true}, "G1 E-0.8 F2400\nG1 Z1.6 F600\nG1 X Y F2400\nG1 Z1.2 F600\nG1 E0.8 F1800\n"},
		{slicer{FirmwareRetraction: true}, "G10\nG1 X Y F2400\nG11\n"},
	} {
		out, _ := run(t, newPass(), c.slice(cantilever(8, 10)))
		block := regexp.MustCompile(`([XY])[\d.]+`).ReplaceAllString(upTo(from(out, "_START"), "_END"), "$1")
		if strings.Count(block, c.want) < 20 {
			t.Errorf("want travels such as\n%s\ngot\n%.400s", c.want, block)
		}
	}
}

func TestACommandThatNeedsTheNozzleFindsItWhereTheJobPutIt(t *testing.T) {
	text := slicer{}.slice(cantilever(8, 10))
	cut := strings.Index(text, "G1 Z1.20")
	text = text[:cut] + strings.ReplaceAll(text[cut:], "G1 F1500\n", "M400\nG1 F1500\n")
	out, _, _ := runChecked(t, newPass(), text, lineMM)
	at := func(text string) (places []string) {
		state := gcode.NewState(dialect.Unknown)
		for lines := gcode.NewReader(strings.NewReader(text)); lines.Next(); {
			state.Apply(&lines.Line)
			if lines.Line.Code == gcode.M|400 {
				places = append(places, fmt.Sprintf("%.3f E%.5f F%g", state.Position, state.EMM, state.FeedMMS))
			}
		}
		return places
	}
	if got, want := at(out), at(text); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyTheOverhangsLayerLosesItsBytes(t *testing.T) {
	text := "\ufeff" + strings.TrimSuffix(strings.ToLower(slicer{CRLF: true}.slice(cantilever(8, 10))), "\r\n")
	out, result := run(t, newPass(), text)
	head, tail := upTo(text, "g1 z1.20"), from(text, "g1 z1.40")
	if !result.Any() || !strings.HasPrefix(out, head) || !strings.HasSuffix(out, tail) {
		t.Errorf("changed is %v, or the other layers differ", result.Any())
	}
}

func TestAFileThatEndsWithinTheLayerIsStillWhole(t *testing.T) {
	text := slicer{InfillFirst: true}.slice(cantilever(8, 10))
	text = upTo(text, "\nG1 Z1.40")
	if out, _ := run(t, newPass(), text); !strings.Contains(out, "\n; WAVE_OVERHANG_START\n") || len(waves(out)) < 20 {
		t.Errorf("the output ends with\n%s", out[len(out)-300:])
	}
}

func TestOverhangsThatWavesCannotCureKeepTheirPaths(t *testing.T) {
	plain := slicer{}.slice(cantilever(8, 10))
	island := part{columns: []outline{box(30, 50, 6, 10)}, plate: box(50, 50, 10, 10)}
	layer := strings.Index(plain, "G1 Z1.20")
	for want, text := range map[string]string{
		"--max-wave-span is 60": slicer{}.slice(cantilever(65, 6)),
		"starts in mid-air":     slicer{}.slice(island),
		"wide enough":           slicer{}.slice(cantilever(8, 1)),
		"more than one":         plain[:layer] + strings.Replace(plain[layer:], ";TYPE:Solid", "; printing object b\n;TYPE:Solid", 1),
	} {
		out, result := run(t, newPass(), text)
		if out != text || len(result.Regions) != 1 {
			t.Fatalf("%s: the file is changed, or has regions %+v", want, result.Regions)
		}
		if events := result.Regions[0].Events(); len(events) != 1 || !events[0].Alarm || !strings.Contains(events[0].Message, want) {
			t.Errorf("got %+v, want an alarm with %q", events, want)
		}
	}
}

func TestTheLinesThatBridgeBesideAHoleAreNotCut(t *testing.T) {
	frame := []outline{box(50, 50, 24, 3), box(50, 71, 24, 3), box(50, 53, 3, 18), box(71, 53, 3, 18)}
	text := slicer{Walls: 2, FillRad: 0.05}.slice(part{columns: frame, plate: box(50, 50, 24, 24), holes: []hole{{62 + 62i, 4}}})
	out, _ := run(t, newPass(), text)
	spans := func(s strand) bool { return !s.IsWave() && s.Feature == "Solid infill" && s.Length() > 1 }
	for _, s := range filter(atZ(interpret(out), plateZ), spans) {
		if inCavity := func(p xy) bool { return max(math.Abs(real(p)-62), math.Abs(imag(p)-62)) < 8 }; inCavity(s.From) || inCavity(s.To) {
			t.Errorf("%q ends in the air", s.Text)
		}
	}
	if len(waves(out)) == 0 {
		t.Error("the lines that end at the hole are not replaced")
	}
}

func TestEachStepOfAShallowInclineGetsWaves(t *testing.T) {
	text := slicer{}.slice(cantilever(3, 10))
	longer := slicer{RelativeE: true}.slice(cantilever(6, 10))
	out, result := run(t, newPass(), upTo(text, "G1 Z1.40")+"M83\n"+from(longer, "G1 Z1.40"))
	upper := atZ(waves(out), plateZ+0.2)
	if len(result.Regions) != 2 || len(atZ(waves(out), plateZ)) == 0 || len(upper) == 0 || math.Abs(real(upper[0].To)-59.1) > 0.03 {
		t.Errorf("got %+v, want the second waves to start at the edge of the first", result.Regions)
	}
}

func TestABridgeStaysABridge(t *testing.T) {
	text := slicer{}.slice(part{columns: []outline{box(50, 50, 5, 10), box(70, 50, 5, 10)}, plate: box(50, 50, 25, 10)})
	if out, result := run(t, newPass(), text); out != text || len(result.Regions) != 1 || result.Regions[0].Outcome != wave.Bridged {
		t.Errorf("got %+v", result.Regions)
	}
}

func TestAFileWithWavesIsLeftAlone(t *testing.T) {
	for _, p := range []part{cantilever(8, 10), dumbbell(1)} {
		waved, _ := run(t, newPass(), slicer{}.slice(p))
		if _, result := run(t, newPass(), waved); !result.AlreadyWaved || result.Any() {
			t.Errorf("got %+v", result)
		}
		stripped := regexp.MustCompile(`;.*`).ReplaceAllString(waved, "")
		if _, result := run(t, newPass(), stripped); !result.AlreadyWaved {
			t.Errorf("without its comments, got %+v", result)
		}
	}
}

func TestASlicersSlowOverhangIsNotTakenForWaves(t *testing.T) {
	for _, fillRad := range []float64{0, 1, math.Pi / 2} {
		text := slicer{Walls: 3, FillRad: fillRad}.slice(cantilever(8, 10))
		runChecked(t, newPass(), strings.ReplaceAll(text, "F1500", "F300"), lineMM)
	}
}

func TestTheFanStaysUnderTheMaterialsCeiling(t *testing.T) {
	text := slicer{}.slice(cantilever(8, 10))
	for _, c := range []struct {
		material, nozzle string
		fan              float64
	}{
		{"PLA", "S210", 255}, {"ABS", "S250", 2.55 * material.BuiltIn().Find("ABS").FanPercent},
		{"", "S210", 128}, {"PLA", "S280", 128},
	} {
		out, result := run(t, newPass(withMaterial(c.material)), strings.Replace(text, "S210", c.nozzle, 1))
		if i := slices.IndexFunc(waves(out), func(s strand) bool { return math.Abs(s.Fan-c.fan) > 0.01 }); i >= 0 {
			t.Errorf("%+v: the fan is %g", c, waves(out)[i].Fan)
		}
		if events := result.Regions[0].Events(); len(events) == 0 != (c.fan == 255) {
			t.Errorf("%+v: got %+v", c, events)
		}
	}
}

func TestSettingsThatDoNotFitGetAWarning(t *testing.T) {
	for want, change := range map[string]func(*wave.Pass){
		"will not touch": func(p *wave.Pass) { p.SpacingMM = 0.6 },
		"any cantilever": func(p *wave.Pass) { p.SpeedMMS = 10 },
		"another nozzle": func(p *wave.Pass) { p.SpacingMM, p.WidthMM = 0.7, 0.8 },
	} {
		_, result := run(t, newPass(change), slicer{}.slice(cantilever(8, 10)))
		if events := result.Regions[0].Events(); len(events) != 1 || !strings.Contains(events[0].Message, want) {
			t.Errorf("got %+v, want one event with %q", events, want)
		}
	}
}

func TestDelaysAddUpToTheModelledTimeAtEveryProgressLine(t *testing.T) {
	// timesAt returns the time at each M73, by line, and in all.
	timesAt := func(text string) (lines []int, seconds []float64) {
		state, clock, reader := gcode.NewState(dialect.Unknown), planner.NewClock(motion.PrinterLimits()), gcode.NewReader(strings.NewReader(text))
		for reader.Next() {
			clock.Add(&planner.Decision{Effect: state.Apply(&reader.Line), State: &state}, &reader.Line)
			if reader.Line.Code == gcode.M|73 {
				now, _ := clock.Seconds()
				lines, seconds = append(lines, reader.Count), append(seconds, now)
			}
		}
		clock.Stop()
		total, _ := clock.Seconds()
		return append(lines, reader.Count), append(seconds, total)
	}
	text := slicer{}.slice(cantilever(15, 15))
	out, result := run(t, newPass(), text)
	_, before := timesAt(text)
	lines, after := timesAt(out)
	if repeats := len(after) - len(before); repeats < 4 {
		t.Fatalf("progress is repeated %d times in %.0f s of waves", repeats, result.Regions[0].Seconds)
	}
	for i, line := range lines {
		ownS := after[i]
		for _, delay := range result.Delays {
			if delay.Line <= line {
				ownS -= delay.Seconds
			}
		}
		// The repeats stand at the end of the slicer's sixth layer. Only the total is free of the look-ahead's lag.
		wantS, slackS := before[min(i, 6)], 6.0
		if i == len(lines)-1 {
			wantS, slackS = before[7], 0.2
		}
		if math.Abs(ownS-wantS) > slackS {
			t.Errorf("at line %d the job's own time is %.1f s, want %.1f", line, ownS, wantS)
		}
	}
}

func FuzzPassNeverFailsOnReadableGCode(f *testing.F) {
	text := slicer{RelativeE: true, Arcs: true}.slice(cantilever(4, 4))
	at := strings.Index(text, "G1 Z1.20")
	for i, lines := range []string{"G91", "G20", "T1", "G28", "G92 X0 Y0", "G1 X9999999 E1", "G2 I900000 E5", "G1 X58 Y52 Z1.21 E0.0001", "M82"} {
		f.Add(uint16(i*50), lines)
	}
	f.Fuzz(func(t *testing.T, offset uint16, lines string) {
		cut := strings.LastIndexByte(text[:min(at+int(offset), len(text))], '\n') + 1
		var out strings.Builder
		if result, err := surveyAndRun(newPass(), &out, text[:cut]+lines+"\n"+text[cut:]); err != nil || result.AlreadyWaved {
			return
		}
		reader := gcode.NewReader(strings.NewReader(out.String()))
		for reader.Next() {
			if reader.Line.Code == gcode.G1 && strings.Contains(string(reader.Line.Raw), "NaN") && !strings.Contains(lines, "NaN") {
				t.Fatalf("wrote %q", reader.Line.Raw)
			}
		}
		if err := reader.Err(); err != nil {
			t.Fatal(err)
		}
	})
}

// BenchmarkSquareCantilever times the whole pass, of which planning is a part. With gates, it models all three orders.
func BenchmarkSquareCantilever(b *testing.B) {
	for _, sideMM := range []float64{25, 50, 100, 158} {
		text := slicer{Walls: 2, FillRad: 1}.slice(cantilever(sideMM, sideMM))
		for _, hotS := range []float64{1e6, 1} {
			b.Run(fmt.Sprintf("%gmm/gated=%v", sideMM, hotS == 1), func(b *testing.B) {
				for b.Loop() {
					p := newPass(inOrder(""), func(p *wave.Pass) { p.Gates.WaveSpanMM, p.Gates.HotS, p.Gates.Anchor = 500, hotS, 1 })
					if result, err := surveyAndRun(p, io.Discard, text); err != nil || !result.Any() {
						b.Fatal(result, err)
					}
				}
			})
		}
	}
}
