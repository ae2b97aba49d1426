package support_test

import (
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"

	"gproxy/classify/support"
	"gproxy/gcode"
	"gproxy/internal/testkit"
)

func BenchmarkSupportOfSlicedFiles(b *testing.B) {
	for _, pattern := range []string{"sliced/*.gcode", "study/*.gz"} {
		b.Run(filepath.Dir(pattern), func(b *testing.B) {
			paths, _ := filepath.Glob(filepath.Join(testkit.Shared(b), pattern))
			var jobs [][]gcode.Move
			moves := 0
			for _, path := range paths {
				jobs = append(jobs, movesOf(b, openJob(b, path)))
				moves += len(jobs[len(jobs)-1])
			}
			for b.Loop() {
				for _, job := range jobs {
					m := support.NewMap()
					for n := range job {
						m.Add(&job[n])
					}
					m.End()
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*moves), "ns/move")
		})
	}
}

// fullPlates are jobs that fill a 350 mm bed.
var fullPlates = map[string]func() *slicer{
	"100 shelves": func() *slicer { return plateOfShelves(10) },
	"one shelf": func() *slicer {
		s := newSlicer()
		s.layers(8, func() { s.slab(0, 0, 100, 350) })
		s.layers(8, func() { s.slab(0, 0, 350, 350) })
		return s
	},
	"sparse infill": func() *slicer {
		s := newSlicer()
		s.layers(12, func() {
			s.wall(0, 0, 350, 350)
			s.hatch(0, 0, 350, 350, 4.4)
			for x := 4.4; x < 350; x += 4.4 {
				s.travel(x, 0.4)
				s.bead(x, 349.6)
			}
		})
		return s
	},
	"1225 leaning pins": func() *slicer {
		s := newSlicer()
		s.layers(12, func() {
			for n := range 35 * 35 {
				x, y := float64(n%35)*10, float64(n/35)*10
				for _, radiusMM := range []float64{1.5, 1.95} {
					radiusMM += 3 * max(s.z-2, 0)
					s.travel(x+radiusMM, y)
					for side := range 40 {
						sin, cos := math.Sincos(float64(side+1) * math.Pi / 20)
						s.bead(x+radiusMM*cos, y+radiusMM*sin)
					}
				}
			}
		})
		return s
	},
}

// BenchmarkSupportOfAFullPlate reports the slowest move, by its best time over
// the runs so that other programs do not count, and the most heap in use.
func BenchmarkSupportOfAFullPlate(b *testing.B) {
	for name, plate := range fullPlates {
		b.Run(name, func(b *testing.B) {
			moves := append(plate().moves(b), make([]gcode.Move, 5000)...)
			best := slices.Repeat([]time.Duration{time.Hour}, len(moves))
			for b.Loop() {
				m := support.NewMap()
				for n := range moves {
					start := time.Now()
					m.Add(&moves[n])
					best[n] = min(best[n], time.Since(start))
				}
			}
			b.ReportMetric(slices.Max(best).Seconds()*1e3, "longest-ms")
			b.ReportMetric(peakMB(moves), "heap-MB")
		})
	}
}

// peakMB returns the most live heap that a map takes at the start of a layer.
func peakMB(moves []gcode.Move) float64 {
	liveMB := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapAlloc) / 1e6
	}
	before, peak, m := liveMB(), 0.0, support.NewMap()
	for n := range moves {
		if m.Add(&moves[n]).NewLayer {
			peak = max(peak, liveMB()-before)
		}
	}
	return peak
}

func TestAFullPlateOfSmallPartsFitsInMemory(t *testing.T) {
	if got := peakMB(fullPlates["1225 leaning pins"]().moves(t)); got > 35 {
		t.Errorf("the map takes %.0f MB, want at most 35", got)
	}
}
