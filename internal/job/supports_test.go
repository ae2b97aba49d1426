package job_test

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"testing"

	"gproxy/internal/testkit/slicer"
)

func numberAfter(t *testing.T, text []byte, key string) float64 {
	t.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(key) + `([\d.]+)`).FindSubmatch(text)
	if found == nil {
		t.Fatalf("the file has no %q", key)
	}
	value, _ := strconv.ParseFloat(string(found[1]), 64)
	return value
}

// bracket has a wide shelf, and an island beside its post.
func bracket() []byte {
	post, shelf := slicer.Prism(slicer.Box(50, 50, 8, 20), 0, 4), slicer.Prism(slicer.Box(50, 50, 22, 20), 4, 5)
	return []byte(";TIME:600\n;Filament used: 1.0000m\n" + slicer.Slicer{}.Slice(5, slicer.Join(post, shelf, slicer.Prism(slicer.Box(80, 55, 5, 5), 3, 5))))
}

func TestASupportedFileHasNoAlarmsAndItsOwnTimeAndTotals(t *testing.T) {
	if report, _ := gated(t, bracket(), "--material=PLA"); len(report.Alarms()) < 2 {
		t.Fatalf("as sliced, the alarms are %+v", report.Alarms())
	}
	for pins, flags := range map[bool][]string{false: {"--supports"}, true: {"--supports", "--waves"}} {
		report, out := gated(t, bracket(), append(flags, "--material=PLA")...)
		if len(report.Alarms()) > 0 || report.Risk >= 70 || report.Supports.Columns.Pins > 0 != pins {
			t.Errorf("%v: the risk is %.0f, with %+v and %+v", flags, report.Risk, report.Alarms(), report.Supports.Columns)
		}
		addedS, addedMM3 := numberAfter(t, out, ";TIME:")-600, (numberAfter(t, out, "used: ")-1)*1000*2.405
		if math.Abs(addedS-report.SecondsAfter+report.SecondsBefore) > 1 || addedS < report.Supports.Seconds-1 || !pins && math.Abs(addedMM3/report.Supports.PlasticMM3-1) > 0.02 {
			t.Errorf("%v: the header gains %.0f s and %.0f mm³ for %+v", flags, addedS, addedMM3, report.Supports)
		}
		if _, again := gated(t, out, append(flags, "--material=PLA")...); !bytes.Equal(again, out) {
			t.Errorf("%v: a second run changes the file", flags)
		}
	}
}

func TestAFileThatHasWavesAlreadyStillGetsSupport(t *testing.T) {
	_, waved := gated(t, bracket(), "--waves", "--material=PLA")
	report, out := gated(t, waved, "--waves", "--supports", "--material=PLA")
	if !report.Rewritten || len(report.Alarms()) > 0 || numberAfter(t, out, ";TIME:") <= numberAfter(t, waved, ";TIME:") {
		t.Errorf("rewritten is %v, with %+v, or the time is not corrected", report.Rewritten, report.Alarms())
	}
}
