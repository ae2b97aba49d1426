package job

import (
	"fmt"
	"io"
	"time"

	"gproxy/planner"
	"gproxy/planner/scaffold"
)

// addSupports grows support if it is asked for.
func (a *additions) addSupports(j *Job) (err error) {
	m := &j.Machine
	if !m.Supports.On {
		return nil
	}
	pass := scaffold.Pass{SpanMM: m.Printer.SpanMM, BridgeSpanMM: m.Printer.BridgeSpanMM, Firmware: &a.firmware, Survey: a.survey}
	a.supports, err = pass.Plan(j.read)
	if err != nil || a.supports.Columns.Count() == 0 {
		return err
	}
	return a.apply(j, a.supports.Write)
}

// reportSupports adds what the support pass did and found.
func (a *additions) reportSupports(r *Report) {
	r.Supports = a.supports
	if a.supports == nil {
		return
	}
	if a.supports.AlreadySupported {
		r.addEvent(1, planner.Event{Type: planner.EventWarning, Message: "the file has gproxy's support already, so none is added"})
	}
	for i := range a.supports.Regions {
		region := &a.supports.Regions[i]
		if event, ok := region.Event(); ok {
			r.addEvent(region.Line, event)
		}
	}
}

func writeSupports(w io.Writer, result *scaffold.Result) {
	if result == nil || result.AlreadySupported {
		return
	}
	counts := map[scaffold.Outcome]int{}
	for _, r := range result.Regions {
		counts[r.Outcome]++
	}
	fmt.Fprintf(w, "Overhangs supported: %d; in part: %d; not at all: %d\n", counts[scaffold.Supported], counts[scaffold.Partly], counts[scaffold.Unsupported])
	if c := &result.Columns; c.Count() > 0 {
		fmt.Fprintf(w, "Support: %.2f cm³ and %v, in %d columns (on the bed %d, on another %d, on the part %d; pins %d)\n", result.PlasticMM3/1000,
			time.Duration(result.Seconds)*time.Second, c.Count(), c.OnBed, c.OnColumn, c.OnPart, c.Pins)
		fmt.Fprint(w, "This support has been checked in geometry, not yet on a printer.\n\n")
	}
}
