package job

import (
	"encoding/json"

	"gproxy/gcode"
	"gproxy/internal/outlook"
	"gproxy/planner/overhang"
	"gproxy/planner/splice"
	"gproxy/planner/wave"
	"gproxy/thermal"
)

// reportDecimals is more than the model can claim of any figure.
const reportDecimals = 3

// PrinterReport is a printer's part of the Report.
type PrinterReport struct {
	Outlook    *outlook.Outlook `json:"outlook,omitempty"`
	Verdict    thermal.Verdict  `json:"verdict,omitempty"`
	Risk       float64          `json:"risk"`        // as gated
	RiskBefore float64          `json:"risk_before"` // as sliced
	SlowedMM   float64          `json:"slowed_mm"`
	RiskStatus string           `json:"risk_status,omitempty"`
	Regions    Regions          `json:"regions"`
	// RegionCount includes those that are left out past overhang.MaxRegions.
	RegionCount int `json:"region_count,omitempty"`
	// The observables, as gated and as sliced.
	Observables       map[string]float64 `json:"observables,omitempty"`
	ObservablesBefore map[string]float64 `json:"observables_before_gating,omitempty"`
	Model             *thermal.Settings  `json:"heat_model,omitempty"`
	Waves             *wave.Result       `json:"waves,omitempty"`
	// Delays are the time that added paths take, by line of the prepared file.
	Delays []splice.Delay `json:"-"`

	cooling cooling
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
		Risk: total.Risk, RiskBefore: total.RiskBefore, SlowedMM: total.SlowedMM, RiskStatus: w.Status(total.Kind),
		RegionCount: total.Regions, Observables: observablesOf(total), Model: new(rule.Model()),
	}
	round(&report.Risk, &report.RiskBefore, &report.SlowedMM)
	report.Verdict = thermal.VerdictOf(report.Risk, changed)
	if compared {
		report.ObservablesBefore = observablesOf(total.Ungated())
	}
	for _, r := range rule.Regions() {
		report.Regions = append(report.Regions, Region{r, w.Status(r.Kind), w.Deviation(r.Kind, &r.Features), w.FailureChance(r.Kind, &r.Features)})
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
