package wave

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gproxy/classify/support"
	"gproxy/geom"
	"gproxy/planner"
	"gproxy/planner/splice"
)

// Result is what a pass did.
type Result struct {
	// AlreadyWaved says that the input has waves of its own. The output is then to be thrown away.
	AlreadyWaved  bool     `json:"already_waved"`
	Regions       []Region `json:"regions"`
	splice.Change `json:"-"`

	drawn []*Waves // those that have their Paths
}

// add takes a region, and keeps the Paths of only as many as a picture has room for.
func (r *Result) add(region Region) {
	const mostDrawn = 6
	r.Regions = append(r.Regions, region)
	if region.Waves == nil {
		return
	}
	r.drawn = append(r.drawn, region.Waves)
	slices.SortStableFunc(r.drawn, func(a, b *Waves) int { return cmp.Compare(b.LengthMM, a.LengthMM) })
	if len(r.drawn) > mostDrawn {
		r.drawn[mostDrawn].Paths, r.drawn = nil, r.drawn[:mostDrawn]
	}
}

// Outcome says what became of a region.
type Outcome string

// The outcomes. All but the first keep the slicer's paths.
const (
	Waved        Outcome = "waved"
	Bridged      Outcome = "bridge"
	NeedsSupport Outcome = "needs_support"
)

// Region is a flat overhang and what was done about it.
type Region struct {
	ZMM     float64  `json:"z"`
	Box     geom.Box `json:"box"`
	SpanMM  float64  `json:"span_mm"`
	AreaMM2 float64  `json:"area_mm2"`
	Outcome Outcome  `json:"outcome"`
	Reason  string   `json:"reason,omitempty"` // why it needs support
	*Waves
	Line int `json:"-"` // of the output, where its layer starts
}

// Waves describe the tracks of a waved region. Times and heat are modelled.
type Waves struct {
	Order       Order    `json:"order"`
	Tracks      int      `json:"tracks"`
	LengthMM    float64  `json:"length_mm"`
	Seconds     float64  `json:"seconds"`
	WidthMM     float64  `json:"width_mm"`
	SpacingMM   float64  `json:"spacing_mm"`
	OverlapMM   float64  `json:"overlap_mm"`
	FanPercent  float64  `json:"fan_percent"`
	HotS        float64  `json:"hot_time_s"`
	GradientKMM float64  `json:"gradient_k_mm"`
	Gates       []string `json:"gates"` // that tripped on the first plan
	PrunedMM2   float64  `json:"pruned_mm2"`
	Pruned      []Pruned `json:"pruned"`

	// Settings are those that were used.
	Settings Settings `json:"-"`
	warnings []string // each goes on from "the waves at such a place"
	// Paths are kept for the few longest regions of a file.
	Paths *Paths `json:"-"`
}

// Paths are the lines of a waved region, for a picture.
type Paths struct {
	Tracks               [][]geom.Point // in printing order
	Below, Walls, Pruned [][]geom.Point
}

// The types of a pass's events.
const (
	EventNeedsSupport planner.EventType = "wave_needs_support"
	EventPruned       planner.EventType = "wave_pruned"
	EventSettings     planner.EventType = "wave_settings"
)

// Events returns what a person should hear about the region.
func (r *Region) Events() (events []planner.Event) {
	if r.Outcome == NeedsSupport {
		return []planner.Event{{Type: EventNeedsSupport, Alarm: true, Message: fmt.Sprintf(
			"the overhang at %s needs support: %s. It keeps the slicer's paths", place(r.ZMM, r.Box), r.Reason)}}
	}
	if r.Waves == nil {
		return nil
	}
	for _, part := range r.Pruned {
		// A bead or two past the last wave still leans on it.
		const alarmMM2 = 3
		events = append(events, planner.Event{Type: EventPruned, Alarm: part.AreaMM2 >= alarmMM2, Message: fmt.Sprintf(
			"%.1f mm² at %s is too narrow for waves, or lies beyond a neck that is. It keeps the slicer's paths, and needs support or a wider neck",
			part.AreaMM2, place(r.ZMM, part.Box))})
	}
	for _, warning := range r.warnings {
		events = append(events, planner.Event{Type: EventSettings, Message: fmt.Sprintf("the waves at %s %s", place(r.ZMM, r.Box), warning)})
	}
	return events
}

func place(zMM float64, b geom.Box) string {
	return fmt.Sprintf("Z %.2f, %s", zMM, b.Place())
}

func (p *plan) describe() *Waves {
	w := &Waves{
		Order: p.Order, Tracks: len(p.strokes), OverlapMM: p.OverlapMM, FanPercent: 100 * p.fan,
		HotS: p.heat.HotS, GradientKMM: p.heat.GradientKMM, Gates: p.tripped.Names(), Pruned: append([]Pruned{}, p.pruned...),
		WidthMM: p.WidthMM, SpacingMM: p.SpacingMM, Settings: p.Settings, Paths: p.paths(), warnings: p.warnings(),
	}
	for i, s := range p.strokes {
		w.LengthMM += s.LengthMM()
		if s.joined {
			w.LengthMM += geom.Distance(p.strokes[i-1].Last(), s.First())
		}
		w.Seconds = s.startS + s.LengthMM()/p.SpeedMMS
	}
	for _, part := range p.pruned {
		w.PrunedMM2 += part.AreaMM2
	}
	return w
}

func (p *plan) warnings() (warnings []string) {
	warn := func(format string, args ...any) { warnings = append(warnings, fmt.Sprintf(format, args...)) }
	switch {
	case p.fan >= p.Fan-0.01:
	case p.material.Known():
		warn("get only %.0f%% fan, which is the ceiling for %s", 100*p.fan, p.material.Name)
	default:
		warn("get only %.0f%% fan, since the material is unknown and the job has used no more: name it with --material", 100*p.fan)
	}
	if p.tool.Doubt != "" {
		warn("may get the wrong flow: %s", p.tool.Doubt)
	}
	if ratio := p.tool.NozzleMM / p.WidthMM; ratio > 1.4 || ratio < 0.7 {
		warn("come from a %g mm nozzle, so --wave-width and --wave-spacing are probably for another nozzle", p.tool.NozzleMM)
	}
	if strandMM := p.WidthMM * math.Sqrt(p.Flow); p.SpacingMM > 1.1*strandMM {
		warn("are strands %.2f mm thick and %g apart, which will not touch: lower --wave-spacing or raise --wave-flow", strandMM, p.SpacingMM)
	}
	if p.SpeedMMS >= support.WaveFeedMMS {
		warn("run at %g mm/s, so the gates treat them as any cantilever: lower --wave-speed to under %d", p.SpeedMMS, support.WaveFeedMMS)
	}
	return warnings
}

func (p *plan) paths() *Paths {
	lines := func(segments []geom.Segment) (lines [][]geom.Point) {
		for _, s := range segments {
			if last := len(lines) - 1; last >= 0 && geom.Path(lines[last]).Last() == s.A {
				lines[last] = append(lines[last], s.B)
			} else {
				lines = append(lines, geom.Path{s.A, s.B})
			}
		}
		return lines
	}
	paths := &Paths{Below: lines(p.below), Walls: lines(centrelines(p.walls)), Pruned: lines(centrelines(p.unreached))}
	for i, s := range p.strokes {
		if s.joined {
			s.Path = append(geom.Path{p.strokes[i-1].Last()}, s.Path...)
		}
		paths.Tracks = append(paths.Tracks, s.Path)
	}
	return paths
}
