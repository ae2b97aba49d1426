// Package receipts keeps one record for each print: what was printed and how,
// what the model made of it, what gproxy changed and how it came out.
package receipts

import (
	"path"
	"strings"
	"time"

	"gproxy/internal/optional"
	"gproxy/internal/status"
	"gproxy/thermal"
)

// Version is the version of the stored format. Version 2 has its risks on a new scale; see OldScale.
const Version = 2

// Ending is how a job ended.
type Ending string

// The endings.
const (
	Running   Ending = ""
	Done      Ending = "done"
	Cancelled Ending = "cancelled"
	Failed    Ending = "failed"   // the link or the controller did
	Crashed   Ending = "crashed"  // gproxy or its computer did
	Analyzed  Ending = "analyzed" // a file that is printed elsewhere
)

func (e Ending) String() string {
	if e == Running {
		return "running"
	}
	return string(e)
}

// Receipt is the record of one print. What cannot be known is null.
type Receipt struct {
	Version  int           `json:"version"`
	ID       string        `json:"id"`
	Job      *string       `json:"job"`
	Source   status.Source `json:"source"`
	Machine  *string       `json:"machine"`
	Firmware *string       `json:"firmware"`
	Started  time.Time     `json:"started"`
	Updated  time.Time     `json:"updated"` // when it ended, or was last heard of
	Ended    Ending        `json:"ended,omitempty"`
	Lines    int64         `json:"lines"`

	Geometry   Geometry   `json:"geometry"`
	Slicer     Slicer     `json:"slicer"`
	Material   Material   `json:"material"`
	Simulation Simulation `json:"simulation"`
	Outcome    Outcome    `json:"outcome"`

	SecondsAdded float64  `json:"seconds_added"` // by the waves, and the changes that were applied
	Changes      []Change `json:"changes"`
	Waves        []Waved  `json:"waves"`
}

// Geometry is what was printed. Its totals also cover regions that are not listed.
type Geometry struct {
	Model   *string  `json:"model"` // as the slicer labels it
	Label   *string  `json:"label"` // as its owner does
	AreaMM2 *float64 `json:"overhang_area_mm2"`
	SpanMM  *float64 `json:"span_mm"`
	Holes   *bool    `json:"holes"`
	Concave *bool    `json:"concave"`
	Regions []Region `json:"regions"` // at most maxRegions, the riskiest first
}

// Region is one overhang, with what the model made of it.
type Region struct {
	ZMM      float64    `json:"z"`
	Kind     string     `json:"kind"`
	BoxMM    [4]float64 `json:"box"`
	Holes    int        `json:"holes"`
	Material string     `json:"material"`
	thermal.Features
	// These stand in for the Features of their names, which version 1 lacks and must not gain as zeros.
	FaceK   *float64         `json:"top_underside_k,omitempty"`
	Strands *thermal.Strands `json:"strands,omitempty"`
	MidAir  *bool            `json:"mid_air,omitempty"`

	Gates     []string           `json:"gates"`
	Risk      float64            `json:"risk"`
	Status    string             `json:"status"`
	Deviation *thermal.Deviation `json:"expected_deviation"`
}

// Slicer is how the overhangs were laid, before gproxy's changes. Speed, fan
// and flow are measured from the moves; the rest needs a file's comments.
type Slicer struct {
	Name          *string  `json:"name"`
	LayerHeightMM *float64 `json:"layer_height_mm"`
	LineSpacingMM *float64 `json:"line_spacing_mm"`
	LineWidthMM   *float64 `json:"line_width_mm"`
	FlowRatio     *float64 `json:"flow_ratio"`
	FilamentPerMM *float64 `json:"filament_mm_per_mm"`
	Pattern       *string  `json:"pattern"`
	SpeedMMS      *float64 `json:"speed_mm_s"`
	FanPercent    *float64 `json:"fan_percent"`
	OverlapMM     *float64 `json:"overlap_mm"`
	MinWidthMM    *float64 `json:"min_width_mm"`
}

// Material is the plastic, and the temperatures that the job set for it.
type Material struct {
	Name        *string  `json:"name"`
	SlicedFor   *string  `json:"sliced_for"` // what the header says, which is often wrong about the fibre
	Polymer     *string  `json:"polymer"`
	Filler      *string  `json:"filler"`
	NozzleC     *float64 `json:"nozzle_c"`
	BedC        *float64 `json:"bed_c"`
	ChamberC    *float64 `json:"chamber_c"`
	CoolingDuct *string  `json:"cooling_duct"` // only its owner can say
}

// Simulation is the model's settings and its verdict.
type Simulation struct {
	Risk *float64 `json:"risk"` // as it was printed
	// RiskBefore is the risk as sliced. Version 1 lacks it and the Verdict, and a file that came gated does not show it.
	RiskBefore *float64         `json:"risk_before"`
	Verdict    *thermal.Verdict `json:"verdict"`
	Status     *string          `json:"status"` // the score's calibration status
	// Gated says whether the regions' heat was modelled with the changes, or for the job as it came.
	Gated bool `json:"gated"`
	*thermal.Settings
	// These stand in for Settings that version 1 lacks, as in Region.
	JetWM2K *float64         `json:"jet_w_m2k,omitempty"`
	Cooling *thermal.Cooling `json:"cooling,omitempty"`

	Boundary        *string  `json:"boundary"`
	DiffusivityMM2S *float64 `json:"diffusivity_mm2_s"`
	SourceW         *float64 `json:"source_w"` // the heat that the nozzle brought to the riskiest region
}

// Change is a run of moves that the gates treated alike. Feeds and fans are means over its length.
// Travel under a raised fan, and a fan that a file starts early, are not listed.
type Change struct {
	Line         int64      `json:"line"` // the first, counted from the job's start
	ZMM          [2]float64 `json:"z"`    // the lowest and the highest
	BoxMM        [4]float64 `json:"box"`
	Gates        []string   `json:"gates"`
	Applied      bool       `json:"applied"` // false in observe mode, and for a file that was only analyzed
	LengthMM     float64    `json:"length_mm"`
	FeedMMS      Pair       `json:"feed_mm_s"`
	FanPercent   Pair       `json:"fan_percent"`
	SecondsAdded float64    `json:"seconds_added"` // by feed alone, without acceleration
}

// Waved is an overhang whose paths gproxy replaced with waves.
type Waved struct {
	ZMM        float64    `json:"z"`
	BoxMM      [4]float64 `json:"box"`
	Order      string     `json:"order"`
	LengthMM   float64    `json:"length_mm"`
	FanPercent float64    `json:"fan_percent"`
	Seconds    float64    `json:"seconds"` // that the waves take
}

// Pair is what the job asked for and what gproxy made of it.
type Pair struct {
	Before float64 `json:"before"`
	After  float64 `json:"after"`
}

// OldScale reports whether the receipt's risks are from before slopes, ledges and bridges had a
// score of their own. They cannot be compared with later ones, nor worked out anew from the receipt.
func (r *Receipt) OldScale() bool { return r.Version < 2 }

// Summary returns the receipt's short form.
func (r *Receipt) Summary() status.Receipt {
	return status.Receipt{
		ID: r.ID, Job: optional.OrZero(r.Job), Started: r.Started, Ended: r.Ended.String(),
		Risk: r.Simulation.Risk, OldScale: r.OldScale(), Status: optional.OrZero(r.Simulation.Status), Passed: r.Outcome.Passed,
	}
}

// fileName drops the folders of a path from any operating system.
func fileName(name string) string { return path.Base(strings.ReplaceAll(name, `\`, "/")) }
