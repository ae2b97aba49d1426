package klipper

import (
	"fmt"
	"strings"
	"testing"

	"gproxy/device/moonraker"
)

// told takes reports as "clock state file elapsed", or "lost", and returns what they changed.
func told(reports string) string {
	var t tracker
	var changes []string
	for report := range strings.SplitSeq(reports, ", ") {
		s := moonraker.Status{Klipper: moonraker.Klipper{State: moonraker.Ready}}
		if _, err := fmt.Sscan(report, &s.AtS, &s.Print.State, &s.Print.Name, &s.Print.ElapsedS); err != nil {
			t.link = lost
			continue
		}
		for _, c := range t.step(s) {
			changes = append(changes, [...]string{"began", "stood", "resumed", string(c.print.ending)}[c.what])
		}
	}
	return strings.Join(changes, " ")
}

func TestEachRunOfAFileIsOnePrint(t *testing.T) {
	for _, c := range []struct{ about, reports, want string }{
		{"an old ending is no news", "1 complete a 50, 2 complete a 50", ""},
		{"a pause", "1 printing a 0, 2 paused a 1, 3 paused a 2, 4 printing a 3, 5 complete a 4, 6 complete a 4", "began stood resumed done"},
		{"over between two reports", "1 complete a 0.1, 2 complete a 0.2, 3 error a 0.1", "began done began failed"},
		{"started again between two reports", "100 printing a 90, 101 printing a 0.1", "began cancelled began"},
		{"SDCARD_RESET_FILE", "1 printing a 0, 2 standby - 0", "began cancelled"},
		{"the same run after an outage", "10 printing a 5, lost, 500 printing a 495", "began"},
		{"the next run after an outage", "10 printing a 5, lost, 500 printing a 100", "began failed began"},
		{"done during an outage", "10 printing a 5, lost, 500 complete a 100", "began done"},
	} {
		if got := told(c.reports); got != c.want {
			t.Errorf("%s: got %q, want %q", c.about, got, c.want)
		}
	}
}
