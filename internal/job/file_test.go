package job_test

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"regexp"
	"strings"
	"testing"

	"gproxy/gcode/container"
	"gproxy/internal/job"
	"gproxy/internal/testkit"
)

func rewriteFile(t testing.TB, path string, flags ...string) ([]*job.Report, []byte) {
	t.Helper()
	f, err := job.OpenToRewrite(t.Context(), path, printerWith(t, append(flags, "--material", "PLA")...))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var out bytes.Buffer
	reports, err := f.Rewrite(&out)
	if err != nil {
		t.Fatal(err)
	}
	return reports, out.Bytes()
}

// The file is cant10_prusa_pla_rele.gcode.gz, converted by libbgcode as PrusaSlicer would.
func TestBinaryGCodeIsRewrittenAsItsTextIs(t *testing.T) {
	const path = "testdata/prints/cant10_prusa_pla_rele.bgcode"
	for _, flags := range [][]string{nil, {"--waves"}} {
		_, want := gated(t, readPrint(t, path), append(flags, "--material", "PLA")...)
		reports, binary := rewriteFile(t, path, flags...)
		again := savePrint(t, binary)
		if !bytes.HasPrefix(binary, []byte("GCDE")) || !reports[0].Rewritten || !bytes.Equal(readPrint(t, again), want) {
			t.Errorf("%v: the binary file does not hold the rewritten text", flags)
		}
		if reports, twice := rewriteFile(t, again, flags...); reports[0].Rewritten || !bytes.Equal(twice, binary) {
			t.Errorf("%v: it was rewritten twice", flags)
		}
	}
}

func TestEachPlateIsRewrittenAndAPrintTakesOne(t *testing.T) {
	shelf, cube := cantilever(t), slicedPrint(t, "cube_prusa_pla_abse")
	var project bytes.Buffer
	archive := zip.NewWriter(&project)
	for name, content := range map[string][]byte{
		"plate_1.gcode": cube, "plate_3.gcode": shelf,
		"slice_info.config": []byte(`<plate><metadata key="index" value="3"/><metadata key="prediction" value="1000"/><filament id="1" used_g="5.00"/></plate>`),
	} {
		w, _ := archive.Create("Metadata/" + name)
		_, _ = w.Write(content)
	}
	_ = archive.Close()
	path := savePrint(t, project.Bytes())

	reports, out := rewriteFile(t, path)
	rewritten, _ := zip.NewReader(bytes.NewReader(out), int64(len(out)))
	report, gatedShelf := gated(t, shelf, "--material", "PLA")
	for name, want := range map[string]string{
		"plate_1.gcode": string(cube), "plate_3.gcode": string(gatedShelf),
		"slice_info.config": fmt.Sprintf(`value="%.0f"`, math.Round(1000+report.SecondsAfter-report.SecondsBefore)),
	} {
		if got, err := fs.ReadFile(rewritten, "Metadata/"+name); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%s lacks %.40q: %v", name, want, err)
		}
	}
	_, out = rewriteFile(t, path, "--supports")
	supported, _ := zip.NewReader(bytes.NewReader(out), int64(len(out)))
	if info, err := fs.ReadFile(supported, "Metadata/slice_info.config"); err != nil || !regexp.MustCompile(`used_g="5\.[1-9]`).Match(info) {
		t.Errorf("support weighs nothing: %s, %v", info, err)
	}
	if len(reports) != 2 || reports[0].Plate != 1 || reports[1].Plate != 3 {
		t.Errorf("got reports %+v", reports)
	}
	for plate, want := range map[string]string{"0": "has plates 1, 3, and a print takes one", "2": "has no plate 2, only 1, 3", "3": "<nil>"} {
		j, err := job.OpenToSend(t.Context(), path, printerWith(t, "--plate", plate))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("plate %s: got %v, want %s", plate, err, want)
		} else if err == nil {
			j.Close()
		}
	}
}

func TestAnMD5LineIsRenewedButNeverOverDamage(t *testing.T) {
	text := cantilever(t)
	summed := append(fmt.Appendf(nil, "; MD5:%x\n", md5.Sum(text)), text...)
	_, out := gated(t, summed, "--material", "PLA", "--waves")
	first, rest, _ := bytes.Cut(out, []byte("\n"))
	if bytes.Equal(rest, text) || string(first) != fmt.Sprintf("; MD5:%x", md5.Sum(rest)) {
		t.Errorf("the first line is %q", first)
	}
	if _, err := job.Open(t.Context(), savePrint(t, summed[:len(summed)/2]), printerWith(t)); !errors.Is(err, container.ErrWrongSum) {
		t.Errorf("half of the file gives %v", err)
	}
}

func TestRealContainersAreRead(t *testing.T) {
	cube := testkit.Shared(t, "prints", "cube.bgcode")
	if report := analyzePrint(t, cube, job.Analysis{}); report.Lines < 20000 {
		t.Errorf("the cube has %d lines", report.Lines)
	}
	worm := testkit.Shared(t, "prints", "worm-thread.gcode.3mf")
	if !bytes.Equal(readPrint(t, worm), readPrint(t, testkit.Shared(t, "prints", "worm-thread.gcode.gz"))) {
		t.Error("the worm's plate differs from its text")
	}
}

func BenchmarkContainers(b *testing.B) {
	for _, name := range []string{"cube.bgcode", "worm-thread.gcode.3mf"} {
		file, err := os.ReadFile(testkit.Shared(b, "prints", name))
		if err != nil {
			b.Fatal(err)
		}
		content := io.NewSectionReader(bytes.NewReader(file), 0, int64(len(file)))
		format, _ := container.Detect(content)
		b.Run(name, func(b *testing.B) {
			var text bytes.Buffer
			for b.Loop() {
				text.Reset()
				archive, err := container.Open(content, format)
				if err != nil || archive.Extract(&text, 1) != nil {
					b.Fatal(err)
				}
				b.SetBytes(int64(text.Len()))
				change := container.Change{Text: io.NewSectionReader(bytes.NewReader(text.Bytes()), 0, int64(text.Len()))}
				if err := archive.Rebuild(io.Discard, map[int]container.Change{1: change}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
