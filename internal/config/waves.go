package config

import (
	"cmp"
	"slices"
	"strings"

	"gproxy/internal/optional"
	"gproxy/planner/wave"
)

// Waves are the settings of wave overhangs.
type Waves struct {
	On         bool     `name:"waves" help:"Replace flat overhangs with wave paths."`
	Order      string   `name:"wave-order" placeholder:"ORDER" help:"The order of tracks: smart, monotonic or zigzag. Default: smart, or the best by the heat model if that trips a gate."`
	SpacingMM  *float64 `name:"wave-spacing" placeholder:"MM" help:"The distance between tracks. Default: seven eighths of their width."`
	WidthMM    *float64 `name:"wave-width" placeholder:"MM" help:"The width of a track. Default: the job's nozzle."`
	Flow       float64  `name:"wave-flow" default:"1.2" help:"The plastic in a track, as a multiple of a round strand of that width."`
	SpeedMMS   float64  `name:"wave-speed" default:"2" help:"The speed along tracks, in mm/s."`
	TravelMMS  float64  `name:"wave-travel-speed" default:"40" help:"The speed between tracks, in mm/s."`
	FanPercent float64  `name:"wave-fan" default:"100" help:"The fan on waves, in percent. The material's ceiling limits it."`
	OverlapMM  float64  `name:"wave-overlap" default:"0.1" help:"How far tracks overlap the outer wall and the edge of the support, in mm."`
	MinWidthMM float64  `name:"wave-min-width" default:"0.7" help:"Waves stop at a neck that leaves them less than this between its walls, in mm."`
	MinTimeS   float64  `name:"wave-min-time" default:"0" help:"The least time between the starts of neighbouring tracks, in seconds."`
	Weight     float64  `name:"wave-corner-weight" default:"0.9" help:"The spacing in corners and narrow arms, as a share of --wave-spacing."`
	CoolAbove  bool     `name:"wave-cool-above" default:"true" help:"Slow and cool the first millimetre above waves. With =false it stays as sliced."`
}

func (w *Waves) order() wave.Order {
	return wave.Order(strings.ReplaceAll(strings.ToLower(w.Order), "-", ""))
}

// Check returns the first setting that cannot be used.
func (w *Waves) Check() error {
	if w.Order != "" && !slices.Contains(wave.Orders(), w.order()) {
		return Invalid("wave-order", w.Order, "smart, monotonic or zigzag")
	}
	return cmp.Or(
		betweenIfSet("wave-spacing", w.SpacingMM, 0.1, 1.5),
		betweenIfSet("wave-width", w.WidthMM, 0.1, 1.5),
		between("wave-flow", w.Flow, 0.3, 3),
		between("wave-speed", w.SpeedMMS, 0.1, 100),
		between("wave-travel-speed", w.TravelMMS, 1, 1000),
		between("wave-fan", w.FanPercent, 0, 100),
		between("wave-overlap", w.OverlapMM, 0, optional.Or(w.WidthMM, 1.5)/2),
		between("wave-min-width", w.MinWidthMM, 0, 20),
		between("wave-min-time", w.MinTimeS, 0, 120),
		between("wave-corner-weight", w.Weight, 0.5, 1))
}

// Settings returns the settings for a wave.Pass.
func (w *Waves) Settings() wave.Settings {
	return wave.Settings{
		Order: w.order(), SpacingMM: optional.OrZero(w.SpacingMM), WidthMM: optional.OrZero(w.WidthMM), Flow: w.Flow, SpeedMMS: w.SpeedMMS, TravelMMS: w.TravelMMS,
		Fan: w.FanPercent / 100, OverlapMM: w.OverlapMM, MinWidthMM: w.MinWidthMM, MinTimeS: w.MinTimeS, Weight: w.Weight,
	}
}
