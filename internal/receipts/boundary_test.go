package receipts

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/internal/testkit"
	"gproxy/planner"
)

// slowPastX calls what is laid beyond X100 a cantilever, and gates it to 10 mm/s and full fan.
type slowPastX struct{}

func (slowPastX) EndJob(*planner.Decision) {}

func (slowPastX) Decide(d *planner.Decision, _ *gcode.Line) {
	if d.Effect != gcode.Moved {
		return
	}
	stretch := planner.Stretch{End: 1, Kind: classify.Supported}
	if move := &d.State.Move; move.Extrudes() && move.To.X > 100 {
		if move.From.X < 100 {
			d.Stretches = append(d.Stretches, planner.Stretch{End: (100 - move.From.X) / (move.To.X - move.From.X), Kind: classify.Supported})
		}
		stretch = planner.Stretch{End: 1, Kind: classify.Cantilever, FeedMMS: 10, Fan: 1, Gates: planner.GateAnchor}
	}
	d.Stretches = append(d.Stretches, stretch)
}

// feed runs lines, parted by newlines or bars, through a planner.
func feed(rule planner.Rule, text string, watch func(*gcode.Line, *planner.Decision)) *planner.Planner {
	p := planner.New(rule, dialect.Marlin, nil)
	var line gcode.Line
	for raw := range strings.Lines(strings.ReplaceAll(text, "|", "\n")) {
		line.Parse([]byte(raw))
		p.Rewrite(nil, &line)
		watch(&line, p.Decision())
	}
	return p
}

func boundaries(text string) (string, *Detector) {
	var seen []string
	detector := &Detector{}
	feed(slowPastX{}, text, func(line *gcode.Line, d *planner.Decision) {
		b := detector.Step(line, d)
		if b.Ended != Running {
			seen = append(seen, b.Ended.String())
		}
		if b.Started {
			seen = append(seen, "start")
		}
	})
	return strings.Join(seen, " "), detector
}

func layers(first, last int) string {
	var text strings.Builder
	for layer := first; layer <= last; layer++ {
		fmt.Fprintf(&text, "G1 X10 Y10 Z%.1f F3000|G1 X30 E1|G1 Y30 E1|G1 X10 E1|G1 Y10 E1|", 0.2*float64(layer))
	}
	return text.String()
}

const (
	heatUp      = "M140 S60|M104 S210|G28|G29|M190 S60|M109 S210|G90|M83|"
	purge       = "G1 X1 Y20 Z0.3 F5000|G1 Y200 E15|G1 X1.4|G1 Y20 E15|G1 Z2|"
	slicersEnd  = "G1 E-1|G1 Z30|M104 S0|M140 S0|G28 X|M84|"
	hostsCancel = "M84|M104 T0 S0|M140 S0|M106 S0|"
)

// interruptions neither make nor split a job.
var interruptions = []string{
	"G91|G1 Z10|G1 X-5|G90|M83|",                               // jog
	"G1 E-2|G1 X0 Y200 Z20|M400|G4 P500|M240|G1 E2|",           // time-lapse
	"G1 X0 Y0 Z25|M104 S0|M84 S0|M0|M109 S210|G1 E30|G28 X Y|", // Cura's pause at height
	"G1 Z25|M104 S0|M109 S210|G1 E5|",                          // a host's pause script
	"M104 S0|M0|M84 X Y|G28 X Y|M109 S210|",                    // a pause that frees the motors
	"M600|", "M25|M24|", "PAUSE|RESUME|", "M84 E|", "M140 S0|", // the bed may go off in mid-print
	"M104 T0 S0|T1|M109 T1 S210|T0|M109 T0 S210|", "M105|M117 x|", // tool changes, polls
}

func TestJobsStartAndEndWhereAPersonWouldSay(t *testing.T) {
	job := heatUp + purge + layers(1, 20)
	for _, c := range []struct{ name, lines, want string }{
		{"a whole print", job + slicersEnd, "start done"},
		{"levelling, jogs and loading filament", heatUp + "G1 X30 Y30 Z0.1|G1 X200|G1 E100 F100|" + slicersEnd, ""},
		{"many purges", strings.Repeat(heatUp+purge, 40) + slicersEnd, ""},
		{"OctoPrint's cancel script", job + hostsCancel, "start cancelled"},
		{"the same from a pause", job + "G1 E-1|G1 X0 Y0 Z30|" + hostsCancel, "start cancelled"},
		{"the same after a print that reported 100%", job + slicersEnd + "M73 P100|" + job + hostsCancel, "start done start cancelled"},
		{"heaters off in mid-line", heatUp + strings.ReplaceAll(layers(1, 20), "G1 X30", "G1 E-1|G1 E1|G1 X30") + "M104 S0|M140 S0|", "start cancelled"},
		{"an emergency stop", job + "M112|", "start cancelled"},
		{"a tidy end at 40%", job + "M73 P40|" + slicersEnd, "start cancelled"},
		{"a tidy end at 99%", job + "M73 P99|" + slicersEnd + "M73 P100|", "start done"},
		{"an end that leaves the bed on", job + "M104 S0|G28 X0|M84|", "start done"},
		{"an end that frees the motors first", job + "G28 X0|M84|M104 S0|", "start done"},
		{"Klipper's macros", "PRINT_START|M83|" + layers(1, 9) + "print_end|PRINT_START|" + layers(1, 9) + "CANCEL_PRINT|", "start done start cancelled"},
		{"two prints", job + slicersEnd + job + slicersEnd, "start done start done"},
		{"a print after one that just stopped", job + job + slicersEnd, "start cancelled start done"},
		{"a print after one that only cooled its nozzle", job + "M104 S0|" + job, "start done start"},
		{"a failed first layer, tried again", heatUp + strings.Repeat(layers(1, 1), 15) + job, "start cancelled start"},
		{"objects one after another", job + "G1 Z30|" + layers(1, 20) + slicersEnd, "start done"},
		{"a purge on the bed after a cold pause", job + "G1 Z25|M104 S0|M109 S210|" + purge + layers(21, 30) + slicersEnd, "start done"},
		{"homing after a power cut in mid-print", job + "G28|" + layers(21, 30) + slicersEnd, "start done"},
	} {
		if got, _ := boundaries(c.lines); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestInterruptionsNeitherMakeNorSplitAJob(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var text string
		jobs := rapid.IntRange(0, 3).Draw(t, "jobs")
		for range jobs {
			text += rapid.SampledFrom(interruptions).Draw(t, "before") + heatUp + purge
			for layer := 1; layer <= 8; layer++ {
				text += layers(layer, layer) + rapid.SampledFrom(interruptions).Draw(t, "between")
			}
			text += layers(9, 9) + slicersEnd
		}
		text += rapid.SampledFrom(interruptions).Draw(t, "after")
		if got, _ := boundaries(text); got != strings.TrimSpace(strings.Repeat("start done ", jobs)) {
			t.Fatalf("%d jobs gave %q", jobs, got)
		}
	})
}

func TestOnlyAColdJobThatIsNotPausedLapses(t *testing.T) {
	unheatedBed := "M109 S210|G28|M83|" + layers(1, 9)
	for lines, want := range map[string]bool{
		unheatedBed:                        false,
		unheatedBed + "M104 S0|":           true,
		unheatedBed + "M104 S0|M0|":        false,
		unheatedBed + "M104 S0|M109 S210|": false,
		heatUp + layers(1, 9) + "M104 S0|": false,
	} {
		if _, detector := boundaries(lines); detector.Lapsing() != want || !detector.Active() {
			t.Errorf("after …%s: lapsing %v, active %v", lines[len(lines)-25:], detector.Lapsing(), detector.Active())
		}
	}
}

func TestEachSlicedFileSentTwiceIsTwoFinishedJobs(t *testing.T) {
	sliced, _ := filepath.Glob(testkit.Shared(t, "sliced") + "/*.gcode")
	study, _ := filepath.Glob(testkit.Shared(t, "study") + "/*.gz")
	for _, path := range slices.Concat(sliced, study) {
		if got, _ := boundaries(strings.Repeat(testkit.Text(t, path)+"\n", 2)); got != "start done start done" {
			t.Errorf("%s: got %q", filepath.Base(path), got)
		}
	}
}
