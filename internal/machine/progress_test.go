package machine

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"gproxy/gcode"
	"gproxy/internal/status"
)

func shownAfter(p *progress, lines string) string {
	var line gcode.Line
	for text := range strings.SplitSeq(lines, "|") {
		line.Parse([]byte(text))
		p.count(&line, 0)
	}
	var state status.State
	p.follow(0, 0)
	p.show(&state, 0, time.Time{})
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
		{progress{}, "M73 P40 R3|M73 P30 R2", "[2,40,120]"},
		{progress{}, "M73 P40 R3|M73 P90", "[2,90,null]"},
		{progress{over: true, lines: 9, percent: new(100.0)}, "M190 S60|G28", "[2,null,null]"},
		{progress{over: true, lines: 9, percent: new(100.0)}, "M73 P0 R10|G28", "[2,0,600]"},
	} {
		if got := shownAfter(&c.start, c.lines); got != c.want {
			t.Errorf("%s gives %s, want %s", c.lines, got, c.want)
		}
	}
}
