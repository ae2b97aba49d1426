package motion

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"gproxy/gcode"
	"gproxy/gcode/dialect"
	"gproxy/geom"
)

func near(a, b float64) bool { return math.Abs(a-b) <= 1e-4*math.Max(1, math.Abs(b)) }

func seconds(limits Limits, feedMMS float64, deltas ...geom.Point) float64 {
	var path Path
	timer := NewTimer(limits.PlannerBlocks)
	for _, delta := range deltas {
		if b, ok := path.Next(&limits, delta, 0); ok {
			timer.Add(b, feedMMS)
		}
	}
	timer.Wait(0)
	return timer.Seconds()
}

func TestTimesMatchSumsDoneByHand(t *testing.T) {
	plain := Limits{AccelMMS2: 200}
	x := func(mm float64) geom.Point { return geom.Point{X: mm} }
	for name, c := range map[string]struct{ got, want float64 }{
		"trapezoid":          {seconds(plain, 50, x(100)), 2.25},
		"triangle":           {seconds(plain, 1000, x(50)), 1},
		"straight on":        {seconds(plain, 50, x(40), x(0), x(60)), 2.25},
		"reversal":           {seconds(plain, 50, x(100), x(-100)), 4.5},
		"no look-ahead":      {seconds(Limits{AccelMMS2: 200, PlannerBlocks: 1}, 50, x(100), x(100)), 4.5},
		"slow axis":          {seconds(Limits{MaxSpeedMMS: [4]float64{0, 8}}, FlatOut, geom.Point{X: 30, Y: 40}), 5},
		"corner at 10 mm/s":  {seconds(Limits{AccelMMS2: 200, CornerSpeedMMS: 10}, 50, x(100), geom.Point{Y: 100}), 4.41},
		"travel accelerates": {seconds(Limits{AccelMMS2: 1, TravelAccelMMS2: 200}, 50, x(100)), 2.25},
	} {
		if !near(c.got, c.want) {
			t.Errorf("%s takes %v s, want %v", name, c.got, c.want)
		}
	}
}

// replan is the firmware's own method: a backward pass over all that is queued.
func replan(blocks []Block, feeds []float64, entryMMS float64) (exitMMS float64) {
	exitSq := 0.0
	for i := len(blocks) - 1; i > 0; i-- {
		cruise := min(feeds[i], feeds[i-1], blocks[i].MaxSpeedMMS, blocks[i-1].MaxSpeedMMS)
		exitSq = min(exitSq+2*blocks[i].AccelMMS2*blocks[i].LengthMM, blocks[i].cornerSq, cruise*cruise)
	}
	return math.Sqrt(min(exitSq, entryMMS*entryMMS+2*blocks[0].AccelMMS2*blocks[0].LengthMM))
}

func TestQueuePlansAsABackwardPassWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		limits := PrinterLimits()
		limits.JunctionDeviationMM = rapid.Float64Range(0, 1).Draw(t, "deviation")
		q := NewQueue(rapid.IntRange(1, 17).Draw(t, "blocks"))
		q.sumSq = rebaseSq - 1e5 // so that it rebases on the way
		var path Path
		var blocks []Block
		var feeds []float64
		entryMMS := 0.0
		for range 60 {
			if q.Full() || q.Len() > 0 && rapid.IntRange(0, 5).Draw(t, "starve") == 0 {
				p := q.Profile()
				if want := replan(blocks, feeds, entryMMS); math.Abs(p.ExitMMS-want) > 0.02 {
					t.Fatalf("leaves at %v mm/s, want %v", p.ExitMMS, want)
				}
				if start, _ := p.At(0); math.Abs(start) > 1e-3 {
					t.Fatalf("%+v starts at %v mm", p, start)
				}
				if end, _ := p.At(p.Seconds); math.Abs(end-p.LengthMM) > 1e-3 || q.Pop() != p.Seconds {
					t.Fatalf("%+v ends at %v mm", p, end)
				}
				blocks, feeds, entryMMS = blocks[1:], feeds[1:], p.ExitMMS
			}
			delta := geom.Point{X: rapid.Float64Range(0.1, 5).Draw(t, "x"), Y: rapid.Float64Range(-1, 1).Draw(t, "y")}
			b, _ := path.Next(&limits, delta, 0)
			blocks, feeds = append(blocks, b), append(feeds, rapid.Float64Range(1, 400).Draw(t, "feed"))
			q.Push(b, feeds[len(feeds)-1])
		}
	})
}

func TestArcsAreCutAsEachFirmwareCutsThem(t *testing.T) {
	state := gcode.NewState(dialect.GRBL)
	var line gcode.Line
	for text, want := range map[string][2]int{"G2 I30": {272, 188}, "G2 I5": {111, 72}, "G2 I0.5": {35, 31}, "G1 X1": {1, 1}} {
		state.Position, state.Known = geom.Point{}, gcode.AxesXYZ
		line.Parse([]byte(text))
		state.Apply(&line)
		grbl, marlin := TableLimits(), PrinterLimits()
		if got := [2]int{grbl.Chords(&state.Move), marlin.Chords(&state.Move)}; got != want {
			t.Errorf("%s makes %v chords, want %v", text, got, want)
		}
	}
}

func TestKinematicsAreTheirOwnInverse(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ball := Polar{rapid.Float64Range(-3, 3).Draw(t, "theta"), rapid.Float64Range(0.01, 1).Draw(t, "rho")}
		for _, k := range []Kinematics{Disc{geom.Point{X: 5}, 250}, SCARA{6}, Rotary{50, 20, 0.1115, -22}} {
			if back := k.Ball(k.Motors(ball)); !near(back.ThetaRad, ball.ThetaRad) || !near(back.Rho, ball.Rho) {
				t.Fatalf("%T gives back %v", k, back)
			}
		}
	})
}

func BenchmarkTimer(b *testing.B) {
	limits, timer := PrinterLimits(), NewTimer(15)
	var path Path
	b.ReportAllocs()
	for i := 0; b.Loop(); i++ {
		block, _ := path.Next(&limits, geom.Point{X: 1, Y: float64(i%7) / 10}, 0.03)
		timer.Add(block, 100)
	}
}
