package job

import (
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"gproxy/gcode/container"
	"gproxy/planner"
	"gproxy/planner/overhang"
	"gproxy/planner/scaffold"
)

// maxEvents bounds a report. Warnings past it are dropped, then alarms past twice as many.
const maxEvents = 200

// Report is the JSON of analyze. Its times and risks are modelled.
type Report struct {
	File          string  `json:"file"`
	Plate         int     `json:"plate,omitempty"` // in a file that has several
	Lines         int64   `json:"lines"`           // commands, without comments and blank lines
	ChangedLines  int64   `json:"changed_lines"`
	SecondsBefore float64 `json:"seconds_before"`
	SecondsAfter  float64 `json:"seconds_after"`
	TableReport
	PrinterReport
	Supports *scaffold.Result `json:"supports,omitempty"`
	Events   []Event          `json:"events,omitempty"`

	// Rewritten reports whether the output differs from the input.
	Rewritten bool `json:"-"`
	Cues      Cues `json:"-"`

	totals container.Change // with only the filament
	kind   machine
}

// Event is a planner.Event at a line of the prepared file.
type Event struct {
	Line    int               `json:"line"`
	Type    planner.EventType `json:"type"`
	Message string            `json:"message"`
	Alarm   bool              `json:"alarm"`
}

func (r *Report) addEvent(line int, event planner.Event) {
	if len(r.Events) < maxEvents || event.Alarm && len(r.Events) < 2*maxEvents {
		r.Events = append(r.Events, Event{line, event.Type, event.Message, event.Alarm})
	}
}

// warn adds a warning about the whole file.
func (r *Report) warn(message string) {
	r.addEvent(1, planner.Event{Type: planner.EventWarning, Message: message})
}

// Title names the file, and the plate if it has several.
func (r *Report) Title() string { return title(r.File, r.Plate) }

// Alarms returns the events that gproxy cannot cure.
func (r *Report) Alarms() []Event {
	var alarms []Event
	for _, event := range r.Events {
		if event.Alarm {
			alarms = append(alarms, event)
		}
	}
	return alarms
}

// Remarks returns the events that the outlook does not cover.
func (r *Report) Remarks() []Event {
	return slices.DeleteFunc(slices.Clone(r.Events), func(e Event) bool {
		return e.Type.IsGate() || e.Type == overhang.EventMidAir || e.Type == overhang.EventMaterialUnknown
	})
}

// WriteSummary writes the report for a person: a print's outlook, or a pattern's figures.
func (r *Report) WriteSummary(w io.Writer) {
	const mostPlaces = 5
	if r.Outlook == nil {
		r.writeFigures(w)
		return
	}
	fmt.Fprintf(w, "%s: ", r.Title())
	r.Outlook.Write(w, mostPlaces)
}

// WriteDetails is WriteSummary with every place, and the figures behind the outlook.
func (r *Report) WriteDetails(w io.Writer) {
	if r.Outlook != nil {
		fmt.Fprintf(w, "%s: ", r.Title())
		r.Outlook.Write(w, len(r.Outlook.Places))
		fmt.Fprintln(w)
	}
	r.writeFigures(w)
}

func (r *Report) writeFigures(w io.Writer) {
	fmt.Fprintf(w, "%s: %d of %d lines changed\n", r.Title(), r.ChangedLines, r.Lines)
	fmt.Fprintf(w, "Modelled time: %s\n", DescribeTimes(r.SecondsBefore, r.SecondsAfter))
	r.kind.summarise(w, r)
}

// DescribeTimes words a change in run time, as in "22m25s before, 14m29s after (7m56s saved, 35%)".
func DescribeTimes(beforeS, afterS float64) string {
	duration := func(seconds float64) time.Duration { return time.Duration(math.Round(seconds)) * time.Second }
	if duration(beforeS) == duration(afterS) || beforeS == 0 {
		return duration(afterS).String()
	}
	verb, changeS := "saved", math.Abs(beforeS-afterS)
	if afterS > beforeS {
		verb = "added"
	}
	return fmt.Sprintf("%v before, %v after (%v %s, %.1f%%)", duration(beforeS), duration(afterS), duration(changeS), verb, 100*changeS/beforeS)
}
