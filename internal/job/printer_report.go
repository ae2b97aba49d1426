package job

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"text/tabwriter"

	"gproxy/gcode"
	"gproxy/planner/overhang"
	"gproxy/planner/splice"
	"gproxy/planner/wave"
	"gproxy/thermal"
)

const (
	// mostRows is how many regions the summary lists.
	mostRows = 20
	// reportDecimals is more than the model can claim of any figure.
	reportDecimals = 3
)

// PrinterReport is a printer's part of the Report.
type PrinterReport struct {
	Verdict    thermal.Verdict `json:"verdict,omitempty"`
	Risk       float64         `json:"risk"`        // as gated
	RiskBefore float64         `json:"risk_before"` // as sliced
	SlowedMM   float64         `json:"slowed_mm"`
	RiskStatus string          `json:"risk_status,omitempty"`
	Regions    Regions         `json:"regions"`
	// RegionCount includes those that are left out past overhang.MaxRegions.
	RegionCount int `json:"region_count,omitempty"`
	// The observables, as gated and as sliced.
	Observables       map[string]float64 `json:"observables,omitempty"`
	ObservablesBefore map[string]float64 `json:"observables_before_gating,omitempty"`
	Model             *thermal.Settings  `json:"heat_model,omitempty"`
	Waves             *wave.Result       `json:"waves,omitempty"`
	// Delays are the time that added paths take, by line of the prepared file.
	Delays []splice.Delay `json:"-"`
}

// Region is an overhang.Region with what its score means.
type Region struct {
	overhang.Region
	Status        string             `json:"status"`
	Deviation     *thermal.Deviation `json:"deviation"`
	FailureChance *float64           `json:"failure_chance"`
}

// MarshalJSON rounds the figures.
func (r Region) MarshalJSON() ([]byte, error) {
	round(&r.ZMM, &r.SpanMM, &r.AreaMM2, &r.AnchorMM, &r.NeckMM, &r.Concavity, &r.Risk, &r.RiskBefore,
		&r.Strands.LengthMM, &r.Strands.Loose, &r.Strands.SoftS, &r.Strands.TrailMM, &r.Strands.Below, &r.Strands.FaceK,
		&r.Laid.SpeedMMS, &r.Laid.Fan, &r.Laid.NozzleC, &r.Laid.FlowMM2)
	r.Observables = rounded(r.Observables)
	if r.Before != nil {
		r.Before = new(rounded(*r.Before))
	}
	if r.Deviation != nil {
		r.Deviation = new(*r.Deviation)
		round(&r.Deviation.MM, &r.Deviation.LowMM, &r.Deviation.HighMM)
	}
	if r.FailureChance != nil {
		r.FailureChance = new(gcode.Round(*r.FailureChance, reportDecimals))
	}
	type plain Region
	return json.Marshal(plain(r))
}

func rounded(o thermal.Observables) thermal.Observables {
	round(&o.LengthMM, &o.GradientKMM, &o.HotS, &o.Reheat, &o.Anchor, &o.FaceK, &o.HotAboveS, &o.LayersAbove, &o.AboveMM)
	return o
}

func round(figures ...*float64) {
	for _, figure := range figures {
		*figure = gcode.Round(*figure, reportDecimals)
	}
}

// Regions are in the order of printing.
type Regions []Region

// MarshalJSON writes [] for none.
func (r Regions) MarshalJSON() ([]byte, error) { return json.Marshal(append([]Region{}, r...)) }

func newPrinterReport(rule *overhang.Rule, compared, changed bool) PrinterReport {
	total, w := rule.Summary(), rule.Weights
	report := PrinterReport{
		Risk: total.Risk, RiskBefore: total.RiskBefore, SlowedMM: total.SlowedMM, RiskStatus: w.Status(total.Kind.String()),
		RegionCount: total.Regions, Observables: observablesOf(total), Model: new(rule.Model()),
	}
	round(&report.Risk, &report.RiskBefore, &report.SlowedMM)
	if report.Verdict = thermal.VerdictOf(report.Risk, changed); compared {
		report.ObservablesBefore = observablesOf(total.Ungated())
	}
	for _, r := range rule.Regions() {
		kind := r.Kind.String()
		report.Regions = append(report.Regions, Region{r, w.Status(kind), w.Deviation(kind, &r.Features), w.FailureChance(kind, &r.Features)})
	}
	return report
}

func observablesOf(total overhang.Summary) map[string]float64 {
	observables := total.Observables()
	for name, value := range observables {
		observables[name] = gcode.Round(value, reportDecimals)
	}
	return observables
}

func (p *printer) summarise(w io.Writer, r *Report) {
	writeWaves(w, r.Waves)
	if len(r.Regions) == 0 {
		fmt.Fprintln(w, "No overhangs.")
		return
	}
	fmt.Fprintf(w, "Verdict: %s. Modelled risk: %.0f of 100, from %.0f as sliced, %s. Slowed: %.0f mm\n\n",
		r.Verdict, math.Floor(r.Risk), math.Floor(r.RiskBefore), r.RiskStatus, r.SlowedMM)
	writeRegions(w, r.Regions, r.RegionCount)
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
		fmt.Fprintf(columns, "%.2f\t%v\t%s\t%.1f\t%.0f\t%.1f\t%.0f\t%.0f\t%s\t%s\n", r.ZMM, r.Kind, r.Place(),
			r.SpanMM, r.AreaMM2, r.HotS, math.Floor(r.RiskBefore), math.Floor(r.Risk), cmp.Or(strings.Join(gates, ","), "-"), deviation)
	}
	_ = columns.Flush() // like the rest of the summary
	if count > len(shown) {
		fmt.Fprintf(w, "These are the riskiest %d of %d regions; --json lists more.\n", len(shown), count)
	}
}

func writeObservables(w io.Writer, before, after map[string]float64) {
	columns := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintln(columns, "\nModelled, not measured\tAs sliced\tGated")
	for _, row := range [...]struct {
		label, key string
		decimals   int
	}{
		{"Gradient, K/mm", "gradient_k_mm", 0}, {"Hot time, s", "hot_time_s", 1}, {"Reheated share", "reheat", 2},
		{"Top cooler than underside, K", "top_underside_k", 1}, {"Anchor", "anchor", 2}, {"Span, mm", "span_mm", 1}, {"Curl score", "curl", 2},
	} {
		fmt.Fprintf(columns, "%s\t%.*f\t%.*f\n", row.label, row.decimals, before[row.key], row.decimals, after[row.key])
	}
	_ = columns.Flush() // like the rest of the summary
}
