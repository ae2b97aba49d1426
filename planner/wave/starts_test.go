package wave

import (
	"testing"

	"gproxy/geom"
)

// looseBelow is ground that hardly holds a point with Y under 1, from X 1 on.
type looseBelow struct{}

func (looseBelow) inside(geom.Point) bool { return false }

func (looseBelow) hold(p geom.Point, _ float64) float64 {
	if p.X >= 1 && p.Y < 1 {
		return 0.1
	}
	return 0.4
}

func TestSmartStartsTurnOnlyTheLooseTracksOfAnyOrder(t *testing.T) {
	var tracks []track
	for i := range 6 {
		x := 0.35 * float64(i)
		tracks = append(tracks, track{Path: geom.Path{{X: x}, {X: x, Y: 5}}, level: i})
	}
	starts := func(p policy) (ends string) {
		for _, s := range order(tracks, looseBelow{}, &Settings{SpacingMM: 0.35, SpeedMMS: 2, TravelMMS: 40}, p, geom.Point{}) {
			ends += map[float64]string{0: "_", 5: "^"}[s.First().Y]
		}
		return ends
	}
	for p, want := range map[policy]string{
		{Monotonic, false}: "______", {Monotonic, true}: "___^^^", {Smart, false}: "___^^^",
		{ZigZag, false}: "_^_^_^", {ZigZag, true}: "_^_^^^",
	} {
		if got := starts(p); got != want {
			t.Errorf("%+v starts at %s, want %s", p, got, want)
		}
	}
}
