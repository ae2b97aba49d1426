package job_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/config"
	"gproxy/internal/job"
	"gproxy/internal/testkit"
	"gproxy/planner"
	"gproxy/planner/overhang"
)

// printerWith returns the settings that these flags give.
func printerWith(t testing.TB, flags ...string) config.Machine {
	t.Helper()
	var m config.Machine
	if _, err := kong.Must(&m, config.Vars()).Parse(append(flags, "--state", t.TempDir())); err != nil {
		t.Fatal(err)
	}
	return m
}

func openPrint(t testing.TB, path string, m config.Machine) *job.Job {
	t.Helper()
	j, err := job.Open(t.Context(), path, m)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(j.Close)
	return j
}

// readPrint returns a file's text, unpacked.
func readPrint(t testing.TB, path string) []byte {
	t.Helper()
	lines, err := openPrint(t, path, printerWith(t)).Lines()
	if err != nil {
		t.Fatal(err)
	}
	defer lines.Close()
	text, err := io.ReadAll(lines)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func savePrint(t testing.TB, text []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "part.gcode")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func rewritePrint(t testing.TB, path string, m config.Machine, w io.Writer) *job.Report {
	t.Helper()
	j := openPrint(t, path, m)
	defer j.Close()
	report, err := j.Rewrite(w)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

func slicedPrint(t testing.TB, name string) []byte {
	t.Helper()
	return readPrint(t, "testdata/prints/"+name+".gcode.gz")
}

// cantilever is a PLA shelf of 10 mm at Z 8.2, from X 112.5 on, with the fan capped at 50%.
func cantilever(t testing.TB) []byte {
	t.Helper()
	return regexp.MustCompile(`(?m)^M106 S.*$`).ReplaceAll(slicedPrint(t, "cant10_prusa_pla_rele"), []byte("M106 S127.5"))
}

func gated(t testing.TB, text []byte, flags ...string) (*job.Report, []byte) {
	t.Helper()
	var out bytes.Buffer
	report := rewritePrint(t, savePrint(t, text), printerWith(t, flags...), &out)
	return report, out.Bytes()
}

func analyzePrint(t testing.TB, path string, options job.Analysis, flags ...string) *job.Report {
	t.Helper()
	options.Compare = true
	report, err := openPrint(t, path, printerWith(t, flags...)).Analyze(options)
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// printedMove is a move as the controller runs it.
type printedMove struct {
	gcode.Move
	fan float64
}

func printedMoves(text []byte) (moves []printedMove) {
	state := gcode.NewState(dialect.Marlin)
	for lines := gcode.NewReader(bytes.NewReader(text)); lines.Next(); {
		if state.Apply(&lines.Line) == gcode.Moved && (state.Move.LengthMM > 0 || state.Move.EMM != 0) {
			moves = append(moves, printedMove{state.Move, state.Fan})
		}
	}
	return moves
}

func mostFan(text []byte) float64 {
	return slices.MaxFunc(printedMoves(text), func(a, b printedMove) int { return cmp.Compare(a.fan, b.fan) }).fan
}

func TestCantileverIsSlowerWithMoreFanAndAllElseIsAsSliced(t *testing.T) {
	text := cantilever(t)
	report, out := gated(t, text, "--material", "PLA")
	ran, slowedMM := printedMoves(out), 0.0
	for _, sliced := range printedMoves(text) {
		fedMM := 0.0
		for done := false; !done; ran = ran[1:] {
			m := ran[0]
			fedMM, done = fedMM+m.EMM, m.To == sliced.To
			middle := m.At(0.5)
			// The speed comes back over 4 mm of the wall.
			hangs, ramp := m.Extrudes() && m.To.Z == 8.2 && middle.X > 113.2, m.Extrudes() && m.To.Z == 8.2 && min(m.From.X, m.To.X) > 108
			if hangs {
				slowedMM += m.LengthMM
			}
			if hangs && (m.FeedMMS != 10 || m.fan != 1) || m.FeedMMS > sliced.FeedMMS || !ramp && m.FeedMMS != sliced.FeedMMS ||
				(m.To.Z < 8 || m.To.Z > 9.9) && m.fan != sliced.fan {
				t.Fatalf("%+v runs as %+v", sliced, m)
			}
		}
		if math.Abs(fedMM-sliced.EMM) > 1e-9 {
			t.Fatalf("%+v feeds %g", sliced, fedMM)
		}
	}
	if len(ran) != 0 || slowedMM < 250 || report.Risk <= 0 {
		t.Errorf("%d moves are left over, %.0f mm were slowed, and the risk is %g", len(ran), slowedMM, report.Risk)
	}
}

func TestFilesWithoutOverhangsKeepEveryByte(t *testing.T) {
	cube := slicedPrint(t, "cube_prusa_pla_abse")
	for name, text := range map[string][]byte{"cube": cube, "with CRLF, a BOM and no last ending": bytes.TrimSpace(append([]byte("\ufeff"), bytes.ReplaceAll(cube, []byte("\n"), []byte("\r\n"))...))} {
		if report, out := gated(t, text, "--material", "PLA"); !bytes.Equal(out, text) || report.Rewritten || len(report.Events) != 0 {
			t.Errorf("%s: changed, with %+v", name, report.Events)
		}
	}
	for _, name := range []string{"cube_cura_pla_abse", "cube_lightning_prusa_pla_rele", "slab_grid5_prusa_pla_rele", "vase_prusa_pla_rele", "cant40_supported_prusa_pla_rele"} {
		t.Run(name, func(t *testing.T) {
			text := readPrint(t, testkit.Shared(t, "sliced", name+".gcode"))
			if _, out := gated(t, text, "--material", "PLA"); !bytes.Equal(out, text) {
				t.Error("changed")
			}
		})
	}
}

func TestGatingTheRampsCutsRiskAndHotTimeForLittleMoreTime(t *testing.T) {
	for _, name := range []string{"ramp_prusa_pla_rele", "ramp_cura_pla_abse"} {
		text := slicedPrint(t, name)
		r := analyzePrint(t, savePrint(t, text), job.Analysis{}, "--material", "PLA")
		hot, time := r.Observables["hot_time_s"]/r.ObservablesBefore["hot_time_s"], r.SecondsAfter/r.SecondsBefore
		t.Logf("%s: risk from %.0f to %.0f, hot time %+.1f%%, time %+.1f%%", name, r.RiskBefore, r.Risk, 100*(hot-1), 100*(time-1))
		if r.Risk >= r.RiskBefore || hot > 0.95 || time >= 1.05 {
			t.Errorf("%s misses", name)
		}
		gentle := func(text []byte) []printedMove {
			return slices.DeleteFunc(printedMoves(text), func(m printedMove) bool { return m.To.Z > 12.1 })
		}
		if _, out := gated(t, text, "--material", "PLA"); !slices.Equal(gentle(out), gentle(text)) {
			t.Errorf("%s: the 30° and 45° bands are changed", name)
		}
	}
}

func TestObservablesOfRealPrintsMoveUnderTenPercentWhenTheCellIsHalved(t *testing.T) {
	check := func(t *testing.T, path, material string) {
		coarse, fine := analyzePrint(t, path, job.Analysis{}, "--material", material), analyzePrint(t, path, job.Analysis{}, "--material", material, "--heat-cell", "0.4")
		for name, want := range fine.ObservablesBefore {
			share := 0.1
			if name == "top_underside_k" {
				share = 0.25 // it follows the sheet's thickness, which a coarse cell blurs on a slope
			}
			if got := coarse.ObservablesBefore[name]; want == 0 || math.Abs(got/want-1) >= share {
				t.Errorf("%s: %s moves from %.3f to %.3f", filepath.Base(path), name, got, want)
			}
		}
	}
	check(t, "testdata/prints/ramp_cura_pla_abse.gcode.gz", "PLA")
	check(t, "testdata/prints/holeneck_prusa_pla_rele.gcode.gz", "PLA")
	for material, name := range map[string]string{"ABS": "ABS-TS06KS1ABS", "PETG": "PETG-TS03PETGBBLA1", "PETG-CF": "PETG-CF-TS02PETGCFKS1"} {
		t.Run(name, func(t *testing.T) { check(t, testkit.Shared(t, "study", name+".gcode.gz"), material) })
	}
}

func TestARewrittenFileIsLeftAloneAndWithoutItsMarkIsNotSlowedAgain(t *testing.T) {
	for name, text := range map[string][]byte{"cantilever": cantilever(t), "ramp": slicedPrint(t, "ramp_cura_pla_abse"), "neck": slicedPrint(t, "holeneck_prusa_pla_rele")} {
		_, once := gated(t, text, "--material", "PLA")
		if report, twice := gated(t, once, "--material", "PLA", "--overhang-speed", "8"); report.Rewritten || !bytes.Equal(twice, once) {
			t.Errorf("%s: the marked file was changed", name)
		}
		unmarked, marked := bytes.CutSuffix(once, []byte("; rewritten by gproxy, format 1\n"))
		if report, _ := gated(t, unmarked, "--material", "PLA"); !marked || math.Abs(report.SecondsAfter-report.SecondsBefore) > 1 {
			t.Errorf("%s: marked: %v; %.1f s became %.1f", name, marked, report.SecondsBefore, report.SecondsAfter)
		}
	}
}

func TestSavedFormsGiveTheSameMotion(t *testing.T) {
	text := cantilever(t)
	_, want := gated(t, text, "--material", "PLA")
	for name, form := range map[string][]byte{
		"CRLF": bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")), "lower case": bytes.ToLower(text),
		"no comments": regexp.MustCompile(`;.*`).ReplaceAll(text, nil), "G01 and tabs": bytes.ReplaceAll(text, []byte("G1 "), []byte("\tG01\t")),
	} {
		_, out := gated(t, form, "--material", "pla")
		if !slices.Equal(printedMoves(out), printedMoves(want)) || name == "CRLF" && bytes.Count(out, []byte("\n")) != bytes.Count(out, []byte("\r\n")) {
			t.Errorf("%s changes the result", name)
		}
	}
}

func TestAHeaderSuppliesThePolymerOrContradictsTheMaterial(t *testing.T) {
	bare := regexp.MustCompile(`;.*`).ReplaceAll(cantilever(t), nil)
	thumbnail := strings.Repeat("; "+strings.Repeat("A", 76)+"\n", 15000)
	for _, c := range []struct {
		before, after, material string
		fan                     float64
	}{
		{"", "; filament_type = PLA\n", "unknown", 0.5},
		{"", "; filament_type = PLA-CF\n", "PLA", 1},
		{"", "; filament_type = PLA+\n", "", 1},
		{"", "; filament_type = PLA;ABS\n", "", 1},
		{"", "; filament_type = PVA\n", "", 0.5},
		{"", "; filament_type = PETG\n", "", 0.5}, // at a temperature that no PETG prints at
		{"", "", "", 0.5},
		{thumbnail, "; filament_type = ABS\n", "PLA", 0.5},
		{"; filament_type = \"ABS\"\r\n", thumbnail, "PLA", 0.5},
		{";Filament Type #1: PETG\n", "", "PLA", 0.5},
		{"; filament_type = PLA;ABS\n", "", "PLA", 1},
		{"; filament_type = ABS;PLA\n", "", "PLA", 0.5},
		{"; material used: 3 m\n", "", "PLA", 1},
	} {
		if _, out := gated(t, slices.Concat([]byte(c.before), bare, []byte(c.after)), "--material", c.material); mostFan(out) != c.fan {
			t.Errorf("%.30q…%.30q with %s: the fan reaches %g, want %g", c.before, c.after, c.material, mostFan(out), c.fan)
		}
	}
}

func TestFanStartsEarlyAndCuesReplayIt(t *testing.T) {
	text := cantilever(t)
	leadS := func(out []byte) (seconds float64) {
		for _, m := range printedMoves(out) {
			if m.FeedMMS == 10 && m.To.Z == 8.2 {
				break
			}
			if m.fan == 1 {
				seconds += m.LengthMM / m.FeedMMS
			}
		}
		return seconds
	}
	report, out := gated(t, text, "--material", "PLA")
	if _, late := gated(t, text, "--material", "PLA", "--fan-lead", "0"); leadS(out) < 2 || leadS(out) > 3 || leadS(late) != 0 {
		t.Errorf("the fan leads by %.1f s, and by %.1f when told not to", leadS(out), leadS(late))
	}
	m := printerWith(t, "--material", "PLA")
	rule, err := m.NewPrinterRule(overhang.Options{})
	if err != nil {
		t.Fatal(err)
	}
	var streamed []byte
	p, cues := planner.New(rule, m.Dialect(), nil), report.Cues
	for lines, offset := gcode.NewReader(bytes.NewReader(text)), 0; lines.Next(); offset += len(lines.Line.Raw) {
		if fan, due := cues.Due(int64(offset)); due {
			streamed = p.Cue(streamed, fan, "\n")
		}
		streamed = p.Rewrite(streamed, &lines.Line)
	}
	if !slices.Equal(printedMoves(streamed), printedMoves(out)) {
		t.Error("streaming with the cues differs from the rewritten file")
	}
}

func TestTimesInTheFileGrowByWhatIsAdded(t *testing.T) {
	text := "M220 S35\n" + string(cantilever(t))
	text = strings.Replace(text, ";Z:0.4\n", ";Z:0.4\n;TIME:600\nM73 P0 R10\nM73 Q0 S20\n; model printing time: 59m 59s; total estimated time: 1d 0h 0m 0s\n;PRINT.TIME:600\n;   Build time: 1 hour 59 minutes\n", 1)
	text = strings.Replace(text, ";Z:7\n", ";Z:7\nm73 p60 r4 ; early\n;TIME_ELAPSED:360.5\n", 1)
	text = strings.Replace(text, ";Z:9.8\n", ";Z:9.8\nM73 P80 R2\n;TIME_ELAPSED:480\n", 1) + "M73 P100 R0\n"
	report, out := gated(t, []byte(text), "--material", "PLA")
	addedS := report.SecondsAfter - report.SecondsBefore
	whole := int(math.Round(addedS))
	if addedS < 45 || addedS > 89 {
		t.Fatalf("%.0f s were added, and the lines below expect about a minute", addedS)
	}
	for _, want := range []string{
		fmt.Sprintf(";TIME:%d\nM73 P0 R11\nM73 Q0 S21\n", 600+whole),
		fmt.Sprintf("time: 1h %dm %ds; total estimated time: 1d 0h %dm %ds\n", (whole-1)/60, (whole-1)%60, whole/60, whole%60),
		fmt.Sprintf("%.0f r5 ; early\n;TIME_ELAPSED:360.5\n", 36000/(600+addedS)),
		fmt.Sprintf("M73 P%.0f R2\n;TIME_ELAPSED:%d.", 100*(480+addedS)/(600+addedS), int(480+addedS)),
		"M73 P100 R0\n",
		fmt.Sprintf(";PRINT.TIME:%d\n;   Build time: 2 hours 0 minutes\n", 600+whole),
	} {
		if !bytes.Contains(bytes.ToLower(out), bytes.ToLower([]byte(want))) {
			t.Errorf("no %q among %q", want, regexp.MustCompile(`(?im)^(m73|;time|; model).*$`).FindAll(out, -1))
		}
	}
}

func TestExportedFieldAgreesWithItsRegion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "field.csv")
	region := analyzePrint(t, savePrint(t, cantilever(t)), job.Analysis{Field: path}, "--material", "PLA").Regions[0]
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	areaMM2, hotS := 0.0, 0.0
	for _, row := range strings.Fields(string(text))[1:] {
		var z, x, y, cellMM, cover, endC, cellHotS, reheats float64
		if _, err := fmt.Sscanf(row, "1,1,%g,%g,%g,%g,%g,%g,%g,%g", &z, &x, &y, &cellMM, &cover, &endC, &cellHotS, &reheats); err != nil || endC < 30 || endC > 210 {
			t.Fatalf("%s: %v", row, err)
		}
		areaMM2, hotS = areaMM2+cover*cellMM*cellMM, hotS+cover*cellMM*cellMM*cellHotS
	}
	if math.Abs(areaMM2/region.AreaMM2-1) > 0.15 || math.Abs(hotS/areaMM2/region.HotS-1) > 0.15 {
		t.Errorf("the cells hold %.0f mm², soft for %.1f s; the region %.0f and %.1f", areaMM2, hotS/areaMM2, region.AreaMM2, region.HotS)
	}
}

func FuzzPrintHeadersAndTimes(f *testing.F) {
	f.Add("; filament_type = PLA;;\"\n;material:\n;TIME:1e400\n;TIME_ELAPSED:\nM73 P-1 R1e9\nN1 M73 Q5*3\n; estimated printing time 999999d 1s\n;   Build time: 65535 hours 1 m\n")
	text, _, _ := bytes.Cut(cantilever(f), []byte(";Z:8.4"))
	f.Fuzz(func(t *testing.T, extra string) {
		j, err := job.Open(t.Context(), savePrint(t, slices.Concat(text, []byte(extra))), printerWith(t, "--material", "PLA"))
		if err != nil {
			return
		}
		defer j.Close()
		var out bytes.Buffer
		if _, err := j.Rewrite(&out); err == nil && !bytes.Contains(out.Bytes(), []byte("rewritten by gproxy")) {
			t.Fatal("the output is not marked")
		}
	})
}

func TestAnEarlyFanStaysUnderWhatAnUnknownMaterialHasHadSoFar(t *testing.T) {
	text := slicedPrint(t, "ramp_prusa_pla_rele")
	_, out := gated(t, text, "--material", "unknown")
	own, next, usedFan := printedMoves(text), 0, 0.0
	for _, m := range printedMoves(out) {
		usedFan = max(usedFan, own[next].fan)
		if m.fan > usedFan+1e-6 {
			t.Fatalf("the fan is at %v at %v, where the job has used %v", m.fan, m.To, usedFan)
		}
		if m.To == own[next].To {
			next++
		}
	}
}

func TestAShelfOfFortyByThirtyIsSlowedAllOverByDefault(t *testing.T) {
	text := []byte("M109 S210\nG28\nM83\n")
	for layer := 1; layer <= 11; layer++ {
		for y, endMM := 0.0, 10+40*(layer/11); y < 30; y += 0.4 {
			text = fmt.Appendf(text, "G0 X0 Y%.1f Z%.1f F9000\nG1 X%d E%.3f F3000\n", y, 0.2*float64(layer), endMM, 0.034*float64(endMM))
		}
	}
	_, out := gated(t, text)
	for _, m := range printedMoves(out) {
		if m.Extrudes() && m.To.X == 50 && m.FeedMMS != 10 {
			t.Fatalf("the strand to %v runs at %v mm/s", m.To, m.FeedMMS)
		}
	}
}

func TestTheJSONHasNoLongTailsOfDigits(t *testing.T) {
	text, err := json.Marshal(analyzePrint(t, savePrint(t, cantilever(t)), job.Analysis{}, "--material", "PLA"))
	if long := regexp.MustCompile(`"\w+":\d+\.\d{4,}`).Find(text); err != nil || long != nil || !bytes.Contains(text, []byte(`"span_mm":10.05,`)) {
		t.Errorf("%s in %s: %v", long, text, err)
	}
}

// meddler changes a file as soon as it is written to.
type meddler func() error

func (m meddler) Write(p []byte) (int, error) { return len(p), m() }

func TestFileThatChangesWhileItIsRewrittenIsRefused(t *testing.T) {
	for name, body := range map[string][]byte{"gated": cantilever(t), "unchanged": slicedPrint(t, "cube_prusa_pla_abse")} {
		text := append(bytes.Repeat([]byte("; a thumbnail\n"), 30000), body...)
		path := savePrint(t, text)
		_, err := openPrint(t, path, printerWith(t, "--material", "PLA")).Rewrite(meddler(func() error {
			return os.WriteFile(path, append([]byte("; saved again\n"), text...), 0o600)
		}))
		if err == nil || !strings.Contains(err.Error(), "has changed") {
			t.Errorf("%s: the output is of another file: %v", name, err)
		}
	}
}
