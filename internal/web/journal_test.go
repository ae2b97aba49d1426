package web

import (
	"testing"

	"gproxy/internal/status"
)

func TestHowAJobEndedOutlivesTheDaemon(t *testing.T) {
	dir, name := t.TempDir(), func() string { return "vase.gcode" }
	afterRestart := func(do func(*journal)) status.EventType {
		do(openJournal(dir))
		if ending := openJournal(dir).read().Ending; ending != nil {
			return ending.Type
		}
		return ""
	}
	for _, c := range []struct{ event, want status.EventType }{{"job_started", jobCut}, {"warning", jobCut}, {"job_cancelled", "job_cancelled"}} {
		if got := afterRestart(func(j *journal) { j.record(status.Event{Type: c.event}, name) }); got != c.want {
			t.Errorf("after %s the ending is %q, want %q", c.event, got, c.want)
		}
	}
	if got := afterRestart(func(j *journal) { j.note("dismiss") }); got != "" {
		t.Errorf("a dismissed ending came back as %q", got)
	}
}

func TestGatesDoNotPushAnAlarmOutOfTheJournal(t *testing.T) {
	j := openJournal("")
	j.record(status.Event{Type: "gate_span", Alarm: true}, nil)
	for range 2 * recentEvents {
		j.record(status.Event{Type: "gate_anchor"}, nil)
	}
	if events := j.list(); len(events) != recentEvents || !events[0].Alarm {
		t.Errorf("got %d events, from %+v", len(events), events[0])
	}
}
