package daemon

import (
	"encoding/json"
	"strings"
	"testing"

	"gproxy/classify"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/status"
)

func shownAfter(p *progress, lines string) string {
	var line gcode.Line
	for text := range strings.SplitSeq(lines, "|") {
		line.Parse([]byte(text))
		p.count(&line, false)
	}
	var state status.State
	p.show(&state)
	shown, _ := json.Marshal([]any{state.Lines, state.Percent, state.SecondsLeft})
	return string(shown)
}

func TestAHostsPercentIsNeverInvented(t *testing.T) {
	for _, c := range []struct {
		start       progress
		lines, want string
	}{
		{progress{}, "G1 X1|M105|G1 X2", "[2,null,null]"},
		{progress{totalLines: 8}, "G1 X1|M105|G1 X2", "[2,25,null]"},
		{progress{totalLines: 1}, "G1 X1|G1 X2", "[2,99.9,null]"},
		{progress{}, "M73 P40 R3|M73 Q41 S4|M73 P400", "[3,40,180]"},
		{progress{over: true, lines: 9, percent: new(100.0)}, "M73 P100 R0|M84", "[9,100,null]"},
		{progress{}, "M73 P40 R3|M73 P90", "[2,90,null]"},
		{progress{over: true, lines: 9, percent: new(100.0)}, "M190 S60|G28", "[2,null,null]"},
		{progress{over: true, lines: 9, percent: new(100.0)}, "M73 P0 R10|G28", "[2,0,600]"},
	} {
		if got := shownAfter(&c.start, c.lines); got != c.want {
			t.Errorf("%s gives %s, want %s", c.lines, got, c.want)
		}
	}
}

func TestTheLivePathIsBoundedAndKeepsItsEnd(t *testing.T) {
	var path trail
	path.restart()
	first := path.since(0, 0)
	for i := range 1_000_000 {
		path.add(geom.Point{X: float64(3 * i)}, classify.Drawing, 0)
	}
	all := path.since(first.Epoch, 5)
	if count := len(all.Points); all.Epoch == first.Epoch || count > status.MaxPathPoints || count != all.Next || all.Points[count-1].X != 2_999_997 {
		t.Errorf("%d points in epoch %d, the last at %v", count, all.Epoch, all.Points[count-1])
	}
	if more := path.since(all.Epoch, all.Next); len(more.Points) != 0 {
		t.Errorf("%d points came twice", len(more.Points))
	}
}

func TestAnUploadsNameCannotLeaveItsFolder(t *testing.T) {
	for name, want := range map[string]string{
		"../../etc/passwd": ".._.._etc_passwd", "..": "upload", `a\b` + "\x00\n.thr": "a_b  .thr", "": "upload",
		strings.Repeat("é", 290) + ".thr": strings.Repeat("é", 98) + ".thr",
	} {
		if got := storedName(name); got != want {
			t.Errorf("%q is stored as %q, want %q", name, got, want)
		}
	}
}

func TestAFilesClockRunsOnThroughItsLastMovesAndStandsWhileItHeats(t *testing.T) {
	moments := timeline{{3, 0, true}, {30, 10, false}, {60, 20, false}, {90, 30, false}, {101, 50, false}}
	for lines, want := range map[int64][2]float64{2: {0, 0}, 3: {0, 20}, 40: {10, 30}, 100: {30, 50}} {
		if leastS, mostS := moments.between(lines); [2]float64{leastS, mostS} != want {
			t.Errorf("after %d lines, %v to %v s have passed, want %v", lines, leastS, mostS, want)
		}
	}
}
