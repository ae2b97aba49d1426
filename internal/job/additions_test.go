package job_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"slices"
	"testing"

	"gproxy/gcode"
	"gproxy/internal/job"
	"gproxy/internal/testkit"
	"gproxy/internal/testkit/slicer"
)

// with returns a print that has some lines put in at a share of its length.
func with(text []byte, share float64, lines string) []byte {
	at := bytes.LastIndexByte(text[:int(share*float64(len(text)))], '\n') + 1
	return slices.Concat(text[:at], []byte(lines), text[at:])
}

// shelf returns a post, 1.2 mm high, and as much of a shelf on it as lies under a height.
func shelf(s slicer.Slicer, topMM float64) []byte {
	return []byte(s.Slice(topMM, slicer.Join(slicer.Prism(slicer.Box(50, 50, 4, 5), 0, 1.2), slicer.Prism(slicer.Box(50, 50, 11, 5), 1.2, 2))))
}

func messages(r *job.Report) (all []string) {
	for _, event := range r.Events {
		all = append(all, event.Message)
	}
	slices.Sort(all)
	return all
}

func TestGatingBesideThePassesGivesWhatGatingAfterThemDoes(t *testing.T) {
	_, waved := gated(t, shelf(slicer.Slicer{}, 2), "--waves", "--material=PLA")
	waved, _, _ = bytes.Cut(waved, []byte("; rewritten by gproxy"))
	post, whole := shelf(slicer.Slicer{}, 1.2), shelf(slicer.Slicer{}, 2)
	for name, text := range map[string][]byte{
		"nothing to add":            slicedPrint(t, "ramp_cura_pla_abse"),
		"a shelf":                   whole,
		"a shelf in the last layer": shelf(slicer.Slicer{}, 1.4),
		"an unknown filament":       shelf(slicer.Slicer{FilamentMM: 2.2}, 2),
		"waves already":             waved,
		"a late mark of support":    with(whole, 0.95, "; SUPPORT_START\n; SUPPORT_END\n"),
		"a late mark of waves":      with(whole, 0.95, "; WAVE_OVERHANG_START\n; WAVE_OVERHANG_END\n"),
		"an arc after a macro":      with(post, 0.5, "TAKE_FRAME\nG1 F3000\nG2 I5 J0 E1\n"),
		"steps after a macro":       with(whole, 0.2, "TAKE_FRAME\nG1 F3000\nG91\nG1 X1\nG1 X-1\nG90\n"),
	} {
		for _, flags := range [][]string{{"--waves"}, {"--supports"}, {"--waves", "--supports"}} {
			t.Run(fmt.Sprint(name, flags), func(t *testing.T) {
				t.Parallel()
				after, want := gated(t, text, append(flags, "--material=PLA")...)
				beside, got := rewriteFile(t, savePrint(t, text), flags...)
				if !bytes.Equal(got, want) || !slices.Equal(messages(beside[0]), messages(after)) {
					t.Errorf("the files differ, or these do:\n%q\n%q", messages(beside[0]), messages(after))
				}
				if r := beside[0]; r.SecondsBefore != after.SecondsBefore || r.Rewritten != after.Rewritten || !reflect.DeepEqual(r.Delays, after.Delays) {
					t.Errorf("got %+v, want %+v", r, after)
				}
			})
		}
	}
}

func TestTheFileIsTheSameWhereMemoryIsShort(t *testing.T) {
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	runtime.GC()
	for _, text := range [][]byte{slicedPrint(t, "ramp_prusa_pla_rele"), cantilever(t)} {
		_, want := gated(t, text, "--waves", "--material=PLA")
		if _, got := rewriteFile(t, savePrint(t, text), "--waves"); !bytes.Equal(got, want) {
			t.Error("the files differ")
		}
	}
}

func TestAFileThatIsSentAsItStandsHasItsTotalsCorrected(t *testing.T) {
	path := savePrint(t, bracket())
	lines, err := openPrint(t, path, printerWith(t, "--supports")).Lines()
	testkit.Check(t, err)
	defer lines.Close()
	text, err := io.ReadAll(lines)
	testkit.Check(t, err)
	_, rewritten := rewriteFile(t, path, "--supports")
	if got, want := numberAfter(t, text, "used: "), numberAfter(t, rewritten, "used: "); got != want || got <= 1 {
		t.Errorf("it uses %g m, and %g rewritten", got, want)
	}
}

func TestABadLineIsNamedWhereverThePassesHaveGotTo(t *testing.T) {
	for _, share := range []float64{0.1, 0.99} {
		text := with(shelf(slicer.Slicer{}, 2), share, "G1 X1,5\n")
		before, _, _ := bytes.Cut(text, []byte("X1,5"))
		want := bytes.Count(before, []byte("\n")) + 1
		for _, flag := range []string{"--waves", "--supports"} {
			_, err := job.OpenToRewrite(t.Context(), savePrint(t, text), printerWith(t, flag))
			if at, ok := errors.AsType[*gcode.LineError](err); !ok || at.Line != want {
				t.Errorf("%s: got %v, want an error at line %d", flag, err, want)
			}
		}
	}
}
