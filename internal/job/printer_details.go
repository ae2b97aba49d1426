package job

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"gproxy/internal/outlook"
	"gproxy/planner"
)

// mostRows is how many regions the details list.
const mostRows = 20

func (p *printer) summarise(w io.Writer, r *Report) {
	writeWaves(w, r.Waves)
	writeSupports(w, r.Supports)
	if len(r.Regions) == 0 {
		return
	}
	fmt.Fprintln(w)
	writeRegions(w, r.Regions, r.RegionCount)
	writeGates(w, r.Regions)
	if r.Observables["hot_time_s"] > 0 && r.ObservablesBefore != nil {
		writeObservables(w, r.ObservablesBefore, r.Observables)
	}
}

func writeRegions(w io.Writer, regions Regions, count int) {
	shown := slices.Clone(regions)
	if len(shown) > mostRows {
		slices.SortStableFunc(shown, func(a, b Region) int { return cmp.Compare(b.Risk, a.Risk) })
		shown = shown[:mostRows]
		slices.SortStableFunc(shown, func(a, b Region) int { return cmp.Compare(a.ZMM, b.ZMM) })
	}
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "Z\tKind\tPlace\tSpan mm\tArea mm²\tHot s\tAs sliced\tRisk\tGates\tExpected deviation")
	for _, r := range shown {
		gates, deviation := r.Gates.Names(), strings.ToLower(r.Status)
		if r.MidAir {
			gates = append(gates, "mid_air")
		}
		if r.Deviation != nil {
			deviation = r.Deviation.String()
		}
		fmt.Fprintf(columns, "%.2f\t%v\t%s\t%.1f\t%.0f\t%.1f\t%.0f\t%.0f\t%s\t%s\n", r.ZMM, r.Kind, r.Box.Place(),
			r.SpanMM, r.AreaMM2, r.HotS, math.Floor(r.RiskBefore), math.Floor(r.Risk), cmp.Or(strings.Join(gates, ","), "-"), deviation)
	}
	_ = columns.Flush() // like the rest of the summary
	if count > len(shown) {
		fmt.Fprintf(w, "These are the riskiest %d of %d regions; --json lists more.\n", len(shown), count)
	}
}

func writeGates(w io.Writer, regions Regions) {
	var closed planner.Gates
	for i := range regions {
		closed |= regions[i].Gates
	}
	if closed != 0 {
		fmt.Fprintln(w, "\nGates")
	}
	for _, gate := range outlook.Gates {
		if slices.Contains(closed.Names(), gate.Key) {
			fmt.Fprintf(w, "  %-9s %s\n", gate.Key, gate.Meaning)
		}
	}
}

func writeObservables(w io.Writer, before, after map[string]float64) {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "\nModelled, not measured\tAs sliced\tGated\tMeaning")
	for _, o := range outlook.Observables {
		fmt.Fprintf(columns, "%s\t%.*f\t%.*f\t%s\n", o.Label, o.Decimals, before[o.Key], o.Decimals, after[o.Key], o.Meaning)
	}
	_ = columns.Flush() // like the rest of the summary
}
