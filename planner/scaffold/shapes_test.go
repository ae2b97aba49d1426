package scaffold_test

import (
	"flag"
	"fmt"
	"math"
	"math/cmplx"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/internal/testkit/replay"
	"gproxy/internal/testkit/slicer"
	"gproxy/planner/scaffold"
)

// shelf is a 10 mm post, from whose top a shelf sticks out along X.
func shelf(y, lengthMM, heightMM float64) slicer.Object {
	return slicer.Join(slicer.Prism(slicer.Box(50, y, 10, 10), 0, heightMM), slicer.Prism(slicer.Box(50, y, 10+lengthMM, 10), heightMM, heightMM+0.6))
}

// cone hangs point down.
func cone(tip xy, tipMM, topMM, flare float64) slicer.Object {
	return func(zMM float64) []slicer.Island {
		return slicer.Prism(slicer.Blob(tip, 0.6+flare*(zMM-tipMM)), tipMM, topMM)(zMM)
	}
}

func supportIn(text string) []*move { return beadsOf(replay.Moves(text), (*move).IsSupport) }

func drawObject(t *rapid.T, layerMM float64) (object slicer.Object, topMM float64) {
	number := func(name string, least, most int) float64 {
		// Unlike a small range, which favours its ends, this is spread evenly.
		return float64(least + int(rapid.Uint64().Draw(t, name)*0x9e3779b97f4a7c15>>33)%(most-least+1))
	}
	point := func(name string, radius float64) xy {
		return cmplx.Rect(radius*number(name, 0, 100)/100, number(name+" angle", 0, 359)*math.Pi/180)
	}
	const middle = 100 + 100i
	radiusMM, underMM := number("radius", 8, 16), layerMM*number("layers", 4, 45)
	post := middle + point("post", radiusMM/3)
	parts := []slicer.Object{slicer.Prism(slicer.Blob(post, 2.5), 0, underMM)}
	edge := slicer.Blob(middle, radiusMM, point("ripple", 0.16), point("ripple", 0.12), point("ripple", 0.06))
	var holes []slicer.Hole
	if centre := middle + point("hole", radiusMM/3); cmplx.Abs(centre-post) > 5.5 {
		holes = append(holes, slicer.Hole{Centre: centre, RadiusMM: number("hole radius", 8, 16) / 10})
	}
	// Under the plate there may be a block, a mound to stand on or get round, or a cone that hangs from it.
	beside := post + cmplx.Rect(number("beside", 8, 11), number("beside angle", 0, 359)*math.Pi/180)
	switch heightMM := layerMM * math.Floor(underMM*number("share", 10, 80)/100/layerMM); rapid.IntRange(0, 3).Draw(t, "kind") {
	case 1:
		parts = append(parts, slicer.Prism(slicer.Blob(beside, 4.5), 0, heightMM))
	case 2:
		parts = append(parts, func(zMM float64) []slicer.Island {
			return slicer.Prism(slicer.Blob(beside, 4.5-3.5*zMM/heightMM), 0, heightMM)(zMM)
		})
	case 3:
		parts = append(parts, cone(beside, underMM-heightMM, underMM, min(4/heightMM, 2)))
	}
	return slicer.Join(append(parts, slicer.Prism(edge, underMM, underMM+2*layerMM, holes...))...), underMM + 2*layerMM
}

var shapesFlag = flag.Int("shapes", 10, "how many random shapes to check")

func drawPrint(t *rapid.T) string {
	flag := func(name string) bool { return rapid.Bool().Draw(t, name) }
	s := slicer.Slicer{
		RelativeE: flag("relative E"), FirmwareRetraction: flag("G10"), Hop: flag("hop"), Wipe: flag("wipe"), Arcs: flag("arcs"),
		Labels: flag("labels"), CRLF: flag("CRLF"), InfillFirst: flag("infill first"),
		Walls: rapid.IntRange(1, 2).Draw(t, "walls"), FillRad: float64(rapid.IntRange(0, 179).Draw(t, "fill angle")) * math.Pi / 180,
		LayerMM:    rapid.SampledFrom([]float64{0.2, 0.12, 0.3}).Draw(t, "layer"),
		FilamentMM: rapid.SampledFrom([]float64{1.75, 2.85}).Draw(t, "filament"), RetractMM: rapid.SampledFrom([]float64{0.8, 5}).Draw(t, "retraction"),
	}
	object, topMM := drawObject(t, s.LayerMM)
	return s.Slice(topMM, object)
}

func TestRandomShapesPassTheChecker(t *testing.T) {
	for seed := range *shapesFlag {
		t.Run(strconv.Itoa(seed), func(t *testing.T) {
			t.Parallel()
			text := rapid.Custom(drawPrint).Example(seed)
			out, result := checked(t, text)
			if result.Columns.Count() == 0 || strings.Contains(text, "\r") && strings.Count(out, "\n") != strings.Count(out, "\r\n") {
				t.Errorf("there are %d columns, or line endings are mixed", result.Columns.Count())
			}
		})
	}
}

func TestARoofReachesTheWallOfAHeadWithADent(t *testing.T) {
	checked(t, rapid.Custom(drawPrint).Example(505))
}

func TestTheCheckerFindsEachKindOfFault(t *testing.T) {
	text := slicer.Slicer{RelativeE: true, Hop: true, Labels: true}.Slice(12.6, shelf(50, 9, 12))
	out, _ := checked(t, text)
	blocks := regexp.MustCompile(`(?s); SUPPORT_START.*?; SUPPORT_END\n`)
	inLayers := func(first, last int, edit func(string) string) string {
		layer := 0
		return blocks.ReplaceAllStringFunc(out, func(block string) string {
			layer++
			if layer >= first && layer <= last {
				return edit(block)
			}
			return block
		})
	}
	replace := func(pattern, with string) func(string) string {
		return func(block string) string { return regexp.MustCompile(pattern).ReplaceAllString(block, with) }
	}
	bead := func(from, to string) func(string) string {
		return replace(`material\n`, "material\nG1 "+from+"\nG1 "+to+" E0.06\n")
	}
	for kind, spoilt := range map[string]string{
		"wall":      inLayers(55, 60, replace(`(?s).*`, "")),
		"standing":  inLayers(20, 21, replace(`(?s).*`, "")),
		"part":      inLayers(5, 5, replace(`; SUPPORT_END`, "G1 E-0.1\n$0")),
		"clearance": inLayers(5, 5, bead("X60.3 Y52", "X60.3 Y54")),
		"gap":       inLayers(59, 59, replace(`material\n`, "material\nG1 X65 Y52 Z12\nG1 X65 Y54 E0.06\nG1 Z11.8\n")),
		"slender":   inLayers(1, 40, replace(`(?s)material\n.*(; SUPPORT_END)`, "material\nG1 X64 Y53.7\nG1 X66 Y53.7 E0.06\n$1")),
		"foot": inLayers(1, 1, func(string) string {
			return strings.NewReplacer("Z0.4", "Z0.2", "Z0.8", "Z0.6").Replace(blocks.FindAllString(out, 2)[1])
		}),
		"reach": inLayers(1, 1, bead("X65 Y62", "X67 Y62")),
		"type":  inLayers(5, 5, replace(`Support material`, "Skirt")),
		"layer": inLayers(5, 5, replace(`; SUPPORT_START`, "EXCLUDE_OBJECT_END\n$0")),
		"flow":  inLayers(5, 5, replace(`E0\.0`, "E0.1")),
		"lift":  inLayers(9, 9, replace(`G1 Z.*\n`, "")),
		"wear":  inLayers(9, 9, replace(`material\n`, "$0"+strings.Repeat("G1 E-0.8\nG1 E0.8\n", 11))),
	} {
		if faults := check(text, spoilt); faults[kind] == "" {
			t.Errorf("no %s fault among %q", kind, faults)
		}
	}
}

func TestWhatHoldsItselfKeepsEveryByte(t *testing.T) {
	piers := slicer.Join(slicer.Prism(slicer.Box(50, 50, 5, 10), 0, 3), slicer.Prism(slicer.Box(80, 50, 5, 10), 0, 3))
	for name, object := range map[string]slicer.Object{
		"a block":  slicer.Prism(slicer.Box(50, 50, 10, 10), 0, 4),
		"a ledge":  shelf(50, 1, 3),
		"a slope":  cone(60+60i, 0, 4, 2),
		"a bridge": slicer.Join(piers, slicer.Prism(slicer.Box(50, 50, 35, 10), 3, 4)),
	} {
		text := slicer.Slicer{}.Slice(4, object)
		if out, result := checked(t, text); out != text || len(result.Regions) > 0 {
			t.Errorf("%s gets %+v", name, result.Regions)
		}
	}
}

func TestALongBridgeIsProppedAndNotFilled(t *testing.T) {
	piers := slicer.Join(slicer.Prism(slicer.Box(50, 50, 5, 10), 0, 3), slicer.Prism(slicer.Box(155, 50, 5, 10), 0, 3))
	out, result := checked(t, slicer.Slicer{}.Slice(3.4, slicer.Join(piers, slicer.Prism(slicer.Box(50, 50, 110, 10), 3, 4))))
	for _, r := range regionsOf(out) {
		if r.SpanMM > 15 || result.Columns.Count() != 3 {
			t.Errorf("a span of %.0f mm is left, with %+v", r.SpanMM, result.Columns)
		}
	}
}

func TestAnIslandIsHeldUnderItsTipAndSteadiedAsItSpreads(t *testing.T) {
	post := slicer.Prism(slicer.Box(40, 40, 6, 40), 0, 8)
	for flare, causes := range map[float64][]scaffold.Cause{1: {scaffold.Island}, 5: {scaffold.Island, scaffold.Loose}} {
		out, result := checked(t, slicer.Slicer{}.Slice(8, slicer.Join(post, cone(62+60i, 5, 7.4, flare))))
		var got []scaffold.Cause
		for _, r := range result.Regions {
			got = append(got, r.Cause)
		}
		under := slices.ContainsFunc(supportIn(out), func(b *move) bool { return b.Z == 4.8 && b.Distance(62+60i) < 0.7 })
		if !slices.Equal(slices.Compact(got), causes) || !under {
			t.Errorf("with a flare of %g the causes are %v, and support under the tip is %v", flare, got, under)
		}
	}
}

func TestSupportStandsOnThePartOnlyWhereItMust(t *testing.T) {
	for baseMM, want := range map[float64]scaffold.Columns{16: {OnBed: 1}, 40: {OnPart: 1}} {
		upper := func(zMM float64) []slicer.Island {
			if zMM < 2.1 {
				return []slicer.Island{{Edge: slicer.Box(50, 55-baseMM/2, baseMM, baseMM)}}
			}
			return shelf(50, 10, 10)(zMM)
		}
		if _, result := checked(t, slicer.Slicer{}.Slice(10.6, upper)); result.Columns != want {
			t.Errorf("over a base of %g mm there is %+v, want %+v", baseMM, result.Columns, want)
		}
	}
}

func TestSupportGoesOnThroughMacrosAndToolChanges(t *testing.T) {
	for _, each := range []func(s *slicer.Slicer, layer int){
		func(s *slicer.Slicer, _ int) { s.Say("TIMELAPSE_TAKE_FRAME") },
		func(s *slicer.Slicer, _ int) { s.Say("M600") },
		func(s *slicer.Slicer, layer int) { s.Say("T%d", layer%2) },
		func(s *slicer.Slicer, layer int) { // a tower with no sparse layers, which the slicer does not name
			if layer%3 == 1 {
				was := s.MoveZ(0.2 * float64(layer/3+1))
				s.Loop(slicer.Box(100, 100, 10, 10)(0))
				s.MoveZ(was)
			}
		},
	} {
		out, _ := checked(t, slicer.Slicer{Each: each}.Slice(6.6, shelf(50, 10, 6)))
		if count := strings.Count(out, "SUPPORT_START"); count != 29 {
			t.Errorf("%d layers have support, want 29", count)
		}
		topZ := 0.0
		for _, b := range beadsOf(replay.Moves(out), func(*move) bool { return true }) {
			topZ = max(topZ, b.Z)
			if b.IsSupport() && b.Z < topZ {
				t.Fatalf("line %d lays support at Z %g beside a part that has reached %g", b.Line, b.Z, topZ)
			}
		}
	}
}

func TestEachObjectsSupportIsInsideItsLabel(t *testing.T) {
	for _, sequential := range []bool{false, true} {
		out, result := checked(t, slicer.Slicer{Labels: true, Sequential: sequential}.Slice(6.6, shelf(50, 10, 4), shelf(90, 10, 6)))
		for _, b := range supportIn(out) {
			if want := fmt.Sprintf("EXCLUDE_OBJECT_START NAME=part%d", int(imag(b.To)/75)); b.Label != want || result.Columns.OnBed != 2 {
				t.Fatalf("line %d follows %q, want %q; there is %+v", b.Line, b.Label, want, result.Columns)
			}
		}
	}
}

func TestWhereSupportIsNotSafeThereIsNoneAndAnAlarmSaysWhy(t *testing.T) {
	under := func(feature string) slicer.Slicer {
		return slicer.Slicer{Each: func(s *slicer.Slicer, layer int) {
			s.Say(";TYPE:%s", feature)
			for insetMM := 0.0; layer < 12 && insetMM < 12; insetMM += 0.9 {
				s.Loop(slicer.Box(60.4, 42, 26, 26)(insetMM))
			}
		}}
	}
	hanging := slicer.Join(slicer.Prism(slicer.Box(50, 50, 10, 10), 0, 4), cone(68+55i, 3, 4, 1))
	spiral := "M83\nG1 X60 Y50 Z0.2 F1800\n"
	for i := 1.0; i < 30*24; i++ {
		at := 50 + 50i + cmplx.Rect(10+8*math.Floor(i/(20*24)), i*math.Pi/12)
		spiral += fmt.Sprintf("G1 X%.3f Y%.3f Z%.3f E0.1\n", real(at), imag(at), 0.2+0.2*i/24)
	}
	for want, text := range map[string]string{
		"a skirt or a shield":  under("Skirt/Brim").Slice(4, hanging),
		"a wipe tower":         under("Wipe tower").Slice(4, hanging),
		"another object":       slicer.Slicer{Labels: true}.Slice(4, hanging, slicer.Prism(slicer.Box(61, 42, 26, 26), 0, 2)),
		"could collide":        slicer.Slicer{Sequential: true}.Slice(4, slicer.Prism(slicer.Box(85, 50, 10, 10), 0, 4), hanging),
		"outside what the job": slicer.Slicer{}.Slice(40.4, slicer.Join(slicer.Prism(slicer.Box(50, 50, 5, 2), 0, 40), slicer.Prism(slicer.Box(50, 50, 15, 2), 40, 41))),
		"a vase":               spiral,
	} {
		out, result := supported(t, text)
		if out != text || len(result.Regions) == 0 {
			t.Errorf("%s: the file is changed, or has regions %+v", want, result.Regions)
			continue
		}
		if event, _ := result.Regions[0].Event(); !event.Alarm || !strings.Contains(event.Message, want) {
			t.Errorf("got %+v, want an alarm with %q", event, want)
		}
	}
}

func TestWideWavesGetPinsThatTouchTheirFarEdge(t *testing.T) {
	plate := func(lengthMM float64) string {
		return waved(t, slicer.Slicer{}.Slice(4.4, slicer.Join(slicer.Prism(slicer.Box(50, 50, 6, 26), 0, 4), slicer.Prism(slicer.Box(50, 50, 6+lengthMM, 26), 4, 5))))
	}
	if out, _ := checked(t, plate(8)); out != plate(8) {
		t.Errorf("narrow waves get support")
	}
	out, result := checked(t, plate(16))
	tips := slices.DeleteFunc(supportIn(out), func(b *move) bool { return b.Z != 4 })
	if result.Columns.Pins != 3 || result.Columns.Count() != 3 || len(tips) == 0 || slices.ContainsFunc(tips, func(b *move) bool { return real(b.To) < 70 }) {
		t.Errorf("there is %+v, with %d beads right under the waves, not all at their edge", result.Columns, len(tips))
	}
}

func TestSupportTakesWhatWavesLeave(t *testing.T) {
	pad := slicer.Polygon(50+50i, 62+50i, 62+54.5i, 66+54.5i, 66+51i, 74+51i, 74+59i, 66+59i, 66+55.5i, 62+55.5i, 62+60i, 50+60i)
	out, _ := checked(t, waved(t, slicer.Slicer{}.Slice(4.4, slicer.Join(slicer.Prism(slicer.Box(50, 50, 6, 10), 0, 4), slicer.Prism(pad, 4, 5)))))
	if beads := supportIn(out); len(beads) == 0 || slices.ContainsFunc(beads, func(b *move) bool { return b.Z > 3.7 && real(b.To) < 61.9 }) {
		t.Errorf("of %d beads of support, some are under the waves", len(beads))
	}
}

func TestAPurgeLineIsNeitherALayerNorAPlaceToStand(t *testing.T) {
	purge := slicer.Slicer{Each: func(s *slicer.Slicer, layer int) {
		if layer == 1 {
			s.Say(";TYPE:Custom")
			was := s.MoveZ(0.1)
			s.Loop(slicer.Box(20, 20, 80, 80)(0))
			s.MoveZ(was)
		}
	}}
	out, _ := supported(t, purge.Slice(20.6, shelf(50, 6, 20)))
	beads := supportIn(out)
	if len(beads) == 0 || slices.ContainsFunc(beads, func(b *move) bool { return b.Z < 0.2 || real(b.To) > 66 }) {
		t.Errorf("of %d beads of support, some are in the purge line's layer or beyond the part", len(beads))
	}
}

func TestASupportedFileGetsNoMore(t *testing.T) {
	once, _ := supported(t, slicer.Slicer{}.Slice(3.6, shelf(50, 10, 3)))
	if twice, result := supported(t, once); twice != once || !result.AlreadySupported {
		t.Errorf("got %+v", result)
	}
}

// TestSupportTakesAtMostHalfOfPrusaSlicers gives the manual's figures with -v.
func TestSupportTakesAtMostHalfOfPrusaSlicers(t *testing.T) {
	block := func(m slicer.Mesh, x, y, width, depth, bottom, top float64) slicer.Mesh {
		return m.Prism(slicer.Box(x, y, width, depth)(0), bottom, top)
	}
	for name, model := range map[string]slicer.Mesh{
		"shelf":    block(block(nil, 0, 0, 10, 10, 0, 20), 0, 0, 20, 10, 20, 22),
		"low slab": block(block(nil, 20, 20, 10, 10, 0, 3), 0, 0, 50, 50, 3, 4),
		"clamp":    block(block(block(nil, 0, 0, 30, 20, 0, 2), 0, 0, 5, 20, 2, 12), 0, 0, 28, 20, 12, 13),
		"mushroom": slicer.Mesh{}.Prism(slicer.Blob(0, 4)(0), 0, 10).Prism(slicer.Blob(0, 15)(0), 10, 11),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			text := model.Prusa(t, "--gcode-label-objects")
			out, _ := checked(t, text)
			ours, theirs := filamentMM(out)-filamentMM(text), filamentMM(model.Prusa(t, "--support-material"))-filamentMM(text)
			t.Logf("%.0f mm of filament against %.0f", ours, theirs)
			if ours <= 0 || ours > theirs/2 {
				t.Fail()
			}
		})
	}
}

func FuzzPassKeepsEveryLineOfReadableGCode(f *testing.F) {
	text := slicer.Slicer{RelativeE: true}.Slice(1.8, shelf(50, 6, 1.4))
	for i, lines := range []string{"G91", "G20", "T1", "G28", "G92 X0 Y0", "G1 X9999999 E1", "G2 I900000 E5", "G1 X58 Y52 Z1.21 E0.0001", "M82", "G1 Z-5"} {
		f.Add(uint16(i*900), lines)
	}
	f.Fuzz(func(t *testing.T, offset uint16, lines string) {
		cut := strings.LastIndexByte(text[:int(offset)%len(text)], '\n') + 1
		in := text[:cut] + lines + "\n" + text[cut:]
		out, _, err := tryToSupport(in)
		if err != nil || strings.Contains(lines, "NaN") {
			return
		}
		rest := out
		for line := range strings.Lines(in) {
			var found bool
			_, rest, found = strings.Cut(rest, line)
			if !found || strings.Contains(out, "NaN") {
				t.Fatalf("%q is lost, or a number is not one", line)
			}
		}
	})
}

func BenchmarkPlate(b *testing.B) {
	for _, sideMM := range []float64{30, 150} {
		text := slicer.Slicer{}.Slice(40.4, slicer.Join(slicer.Prism(slicer.Box(50, 50, 10, 10), 0, 40), slicer.Prism(slicer.Box(50, 50, sideMM, sideMM), 40, 41)))
		b.Run(fmt.Sprintf("%gmm", sideMM), func(b *testing.B) {
			for b.Loop() {
				supported(b, text)
			}
		})
	}
}
