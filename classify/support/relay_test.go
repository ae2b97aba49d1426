package support_test

import (
	"errors"
	"math"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/geom"
)

// relayOf maps moves on another goroutine, and breaks the relay at the end unless cause is nil.
func relayOf(moves []gcode.Move, cause error) *support.Relay {
	relay, sender := support.NewRelay()
	go func() {
		defer sender.Close()
		m := support.NewFileMap(sender)
		for i := range moves {
			m.Add(&moves[i])
		}
		m.End()
		sender.Break(cause)
	}()
	return relay
}

func TestARelayGivesWhatItsMapWould(t *testing.T) {
	plate := plateOfShelves(3).moves(t)
	// The first ends just as a batch is full, and the last in a layer that hangs.
	for _, moves := range [][]gcode.Move{plate[:1024], plate, plate[:len(plate)-3]} {
		relay, m := relayOf(moves, nil), support.NewMap()
		m.Unhurried = true
		for i := range moves {
			got, want := relay.Add(&moves[i]), m.Add(&moves[i])
			if got.NewLayer != want.NewLayer || !reflect.DeepEqual(got.Stretches, want.Stretches) || !sameRegions(got.Regions, want.Regions) {
				t.Fatalf("move %d gives %+v, want %+v", i, got, want)
			}
		}
		if !sameRegions(relay.End(), m.End()) || relay.Err() != nil {
			t.Errorf("after %d moves the last regions differ, or there is an error: %v", len(moves), relay.Err())
		}
	}
}

func sameRegions(a, b []support.Region) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

func TestABreakAfterTheLastMoveStillReachesTheRelay(t *testing.T) {
	moves, cause := plateOfShelves(1).moves(t), errors.New("late")
	relay := relayOf(moves, cause)
	for i := range moves {
		relay.Add(&moves[i])
	}
	relay.End()
	if !errors.Is(relay.Err(), cause) {
		t.Errorf("got %v", relay.Err())
	}
}

func TestAnIndexFindsTheNearestLineInABoxOfAnySize(t *testing.T) {
	var index support.Index
	rapid.Check(t, func(t *rapid.T) {
		const reachMM = 0.5
		cornerMM, sideMM := rapid.Float64Range(-4000, 4000).Draw(t, "corner"), rapid.Float64Range(5, 700).Draw(t, "side")
		inBox := rapid.Custom(func(t *rapid.T) geom.Point {
			mm := rapid.Float64Range(cornerMM, cornerMM+sideMM)
			return geom.Point{X: mm.Draw(t, "x"), Y: mm.Draw(t, "y")}
		})
		index.ResetFine(reachMM, geom.NewBox(cornerMM, cornerMM, cornerMM+sideMM, cornerMM+sideMM))
		path := geom.Path(rapid.SliceOfN(inBox, 2, 10).Draw(t, "path"))
		for i := range len(path) - 1 {
			index.Add(geom.Segment{A: path[i], B: path[i+1]})
		}
		p := index.Lines[0].At(rapid.Float64Range(0, 1).Draw(t, "along")).Add(geom.Point{X: rapid.Float64Range(-1, 1).Draw(t, "off")})
		if _, wantMM := path.Nearest(p); math.Abs(index.DistanceMM(p)-min(wantMM, reachMM)) > 0.002 {
			t.Errorf("got %g mm, want %g", index.DistanceMM(p), wantMM)
		}
	})
}
