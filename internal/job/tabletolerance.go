package job

import (
	"math"
	"slices"

	"gproxy/classify"
	"gproxy/classify/edge"
	"gproxy/gcode"
	"gproxy/geom"
	"gproxy/internal/config"
)

const (
	// A pattern counts as clipped inside the table if it stays at most mostInsetMM from a
	// wall, and runs along it there for leastShare of its path.
	mostInsetMM = 10
	leastShare  = 0.02
	// clipMM covers the chords of a round clip.
	clipMM = 0.2
	// A stroke that keeps its distance from a wall for this long is no curve that only grazes it.
	parallelMM = 20
	// A wiper's passes are at most widestPitchMM apart, and it visits the line of its last one fewer than leastVisits times.
	widestPitchMM = 30
	leastVisits   = 3
)

// suggestToleranceMM returns the widest tolerance that reaches a line along which
// one of the patterns was clipped, and takes in a whole drawing stroke of none.
func suggestToleranceMM(shape edge.Shape, patterns []*measured) float64 {
	var wanted []float64
	for _, p := range patterns {
		p.insetsMM = p.measureInsetsMM(shape)
		reachedMM := 0.0
		for _, insetMM := range slices.Sorted(slices.Values(p.insetsMM)) {
			if toleranceMM := halfUp(insetMM + clipMM); insetMM <= mostInsetMM && toleranceMM > config.DefaultToleranceMM {
				if gain := p.widen(shape, toleranceMM); gain.clippedMM-reachedMM >= leastShare*gain.totalMM {
					wanted, reachedMM = append(wanted, toleranceMM), gain.clippedMM
				}
			}
		}
	}
	slices.Sort(wanted)
	for _, toleranceMM := range slices.Backward(slices.Compact(wanted)) {
		if !slices.ContainsFunc(patterns, func(p *measured) bool { return p.widen(shape, toleranceMM).takesStroke }) {
			return toleranceMM
		}
	}
	return config.DefaultToleranceMM
}

// measureInsetsMM returns how close the pattern comes to each wall.
func (p *measured) measureInsetsMM(shape edge.Shape) []float64 {
	if box, ok := shape.(edge.Rectangle); ok {
		low, high := p.extent.Min.Sub(box.Min), box.Max.Sub(p.extent.Max)
		return []float64{low.X, low.Y, high.X, high.Y}
	}
	return []float64{p.leastDepthMM(shape)}
}

// nearestWall returns the index in insetsMM of the wall that a point is nearest to.
func nearestWall(shape edge.Shape, p geom.Point) int {
	box, ok := shape.(edge.Rectangle)
	if !ok {
		return 0
	}
	depths := []float64{p.X - box.Min.X, p.Y - box.Min.Y, box.Max.X - p.X, box.Max.Y - p.Y}
	return slices.Index(depths, slices.Min(depths))
}

// widening is what a tolerance adds to the edge moves that the default finds.
type widening struct {
	totalMM, clippedMM float64
	takesStroke        bool
}

// wallTraffic is what a pattern does beside one wall.
type wallTraffic struct {
	visits    int // to the line where it comes closest
	clippedMM float64
	// hatched is set if another stroke runs parallel nearby, so that the line may be only the last of several.
	hatched bool
}

func (p *measured) widen(shape edge.Shape, toleranceMM float64) (w widening) {
	usual, wider := edge.Table{Shape: shape, ToleranceMM: config.DefaultToleranceMM}, edge.Table{Shape: shape, ToleranceMM: toleranceMM}
	size := usual.Outline().Extent().Size()
	var walls [4]wallTraffic
	var last *wallTraffic // whose clip line the ball is on
	var level levelRun
	nearMM := 0.0 // drawn within the tolerance, without a break
	_ = p.job.eachMove(func(m *gcode.Move, _ []geom.Point) error {
		kind, ballMM := usual.Classify(m)
		if !m.Known.Has(gcode.AxesXY) || ballMM == 0 {
			return nil
		}
		w.totalMM += ballMM
		index, depthMM := nearestWall(shape, m.At(0.5)), shape.DepthMM(m.At(0.5))
		wall, insetMM := &walls[index], p.insetsMM[index]
		widened, _ := wider.Classify(m)
		switch taken := widened == classify.Edge; {
		case kind != classify.Drawing:
			last, nearMM, level = nil, 0, levelRun{}
		case taken && depthMM <= insetMM+clipMM:
			wall.clippedMM += ballMM
			if last != wall {
				wall.visits++
			}
			last, nearMM, level = wall, 0, levelRun{}
		default:
			last, nearMM = nil, nearMM+ballMM
			if !taken {
				nearMM = 0
			}
			parallel := level.add(shape.DepthMM(m.At(0.4)), depthMM, ballMM) >= parallelMM
			wall.hatched = wall.hatched || parallel && depthMM <= insetMM+widestPitchMM
			w.takesStroke = w.takesStroke || taken && parallel || nearMM >= min(size.X, size.Y)/2
		}
		return nil
	})
	for _, wall := range walls {
		if wall.hatched && wall.visits < leastVisits {
			w.takesStroke = w.takesStroke || wall.clippedMM >= parallelMM
		} else {
			w.clippedMM += wall.clippedMM
		}
	}
	return w
}

// levelRun is the latest moves that have kept one distance from the walls.
type levelRun struct{ depthMM, lengthMM float64 }

// add takes the depth at two points of a move, and returns the run's length.
func (l *levelRun) add(firstMM, secondMM, lengthMM float64) float64 {
	if math.Abs(secondMM-l.depthMM) > clipMM {
		*l = levelRun{depthMM: secondMM}
	}
	if math.Abs(firstMM-secondMM) <= clipMM/10 {
		l.lengthMM += lengthMM
	}
	return l.lengthMM
}
