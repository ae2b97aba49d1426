// Package wave replaces the unsupported paths of flat overhangs with wave
// tracks: level sets of a front that spreads from the layer below, so that
// each strand is laid against the side of an earlier one.
//
// A Pass holds one layer at a time. For each cantilever that the support map
// finds there it surveys the part's shape (site.go), marches the front
// (front.go), draws the tracks (tracks.go), orders them (order.go, steer.go)
// and splices them into the layer (splice.go), in the job's style as package splice has it.
// The layers above are slowed and cooled as they are written (cool.go).
package wave

import (
	"cmp"

	"gproxy/gcode"
	"gproxy/planner/splice"
)

// Order is a policy for the sequence and direction of tracks.
type Order string

// The orders.
const (
	Smart     Order = "smart"     // front by front, each track from its better-supported end
	Monotonic Order = "monotonic" // front by front, every track the same way
	ZigZag    Order = "zigzag"    // depth first, back and forth, with tracks joined
)

// Orders lists every order.
func Orders() []Order { return []Order{Smart, Monotonic, ZigZag} }

// Settings say how waves are laid.
type Settings struct {
	Order      Order   // "" starts from Smart, and lets the heat gates choose another
	SpacingMM  float64 // 0 follows the width
	WidthMM    float64 // 0 follows the nozzle
	Flow       float64 // as a share of a round strand of WidthMM
	SpeedMMS   float64
	TravelMMS  float64
	WallMMS    float64 // the most for the slicer's paths that lean on the fresh tracks; 0 leaves them their own
	Fan        float64 // from 0 to 1, before the material's ceiling
	OverlapMM  float64 // with the outer wall, and with the edge of the support
	MinWidthMM float64 // of the waves in a neck, between its walls
	MinTimeS   float64 // between the starts of neighbouring tracks
	Weight     float64 // the front's speed in corners and narrow arms, with 1 in the open
}

// forNozzle fills in what was left to follow the nozzle.
func (s Settings) forNozzle(nozzleMM float64) Settings {
	const spacingPerWidth = 0.35 / 0.4 // as in both slicer forks
	s.WidthMM = cmp.Or(s.WidthMM, nozzleMM)
	s.SpacingMM = cmp.Or(s.SpacingMM, gcode.Round(spacingPerWidth*s.WidthMM, 4))
	s.OverlapMM = min(s.OverlapMM, s.WidthMM/2)
	return s
}

func (s *Settings) volumeMM3PerMM() float64 { return s.Flow * splice.DiscAreaMM2(s.WidthMM) }

// firstTrackMM is how far from the edge of the support the first track runs.
func (s *Settings) firstTrackMM() float64 {
	return min(max(s.WidthMM/2-s.OverlapMM, 0), s.SpacingMM/2)
}
