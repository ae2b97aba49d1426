package job

import (
	"fmt"
	"io"
	"time"

	"gproxy/internal/config"
	"gproxy/planner/scaffold"
	"gproxy/planner/splice"
)

func (a *additions) addSupports(w io.Writer, m *config.Machine) (_ *splice.Change, err error) {
	pass := scaffold.Pass{SpanMM: m.Printer.SpanMM, BridgeSpanMM: m.Printer.BridgeSpanMM}
	a.supports, err = pass.Run(w, &a.file)
	switch {
	case err != nil:
		return nil, err
	case a.supports.AlreadySupported:
		return nil, errUnused
	}
	return &a.supports.Change, nil
}

// reportSupports adds what the support pass did and found.
func (a *additions) reportSupports(r *Report) {
	r.Supports = a.supports
	if a.supports == nil {
		return
	}
	if a.supports.AlreadySupported {
		r.warn("the file has gproxy's support already, so none is added")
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
